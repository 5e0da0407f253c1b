"""Render one take, frame by frame."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinematics import JOINTS, KinematicsError
from simradar.data.cubes import CubeProcessor
from simradar.data.recording import Recording, joined
from simradar.data.store import read_header
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.radar.paths import EchoPaths, knot_times_s
from simradar.render.receiver import Receiver
from simradar.scene.owners import point_owners
from simradar.synth.recipe import Recipe
from simradar.synth.staging import Stage
from simradar.synth.take import Take

PIECE_FRAMES = 256
PIECE_SAMPLES = 1 << 22  # bounds memory when raw chirps are kept


class Simulation:
    def __init__(self, take: Take) -> None:
        self.take = take
        try:
            self.stage = Stage(take)
        except KinematicsError as error:
            raise InputError(str(error)) from None

    def _frames(self) -> Iterator[tuple[EchoPaths, NDArray[np.int16]]]:
        stage, take = self.stage, self.take
        streams = take.rng("board"), take.rng("noise", per_activity=True)
        receiver = Receiver(stage.radar, stage.impairments, stage.scene.still, *streams)
        return ((paths, receiver.sample(paths)) for paths in stage.scene.moving(stage.frames))

    def cubes(self) -> Iterator[NDArray[np.int16]]:
        """Raw frames: (loop, tx, rx, sample, 2 for I and Q or 1 for real)."""
        return (adc for _, adc in self._frames())

    def pieces(self, length: int = PIECE_FRAMES) -> Iterator[Recording]:
        """The recording in consecutive pieces, so that memory does not grow with its length."""
        stage, recipe, radar = self.stage, self.take.recipe, self.stage.radar
        if recipe.raw:
            length = min(length, max(1, PIECE_SAMPLES // int(np.prod(radar.cube_shape))))
        frames = self._frames()
        owners: list[NDArray[np.int16]] = []
        paths, duration_s, bias_m = stage.scene.still, knot_times_s(radar)[-1], stage.impairments.range_bias_m

        def next_cubes() -> Iterator[NDArray[np.int16]]:
            nonlocal paths
            for paths, adc in islice(frames, length):  # noqa: B007 (claim reads it)
                yield adc

        def claim(points: NDArray[np.float32]) -> None:
            owners.append(point_owners(radar, points, paths, stage.scene.still, duration_s, bias_m))

        processor = CubeProcessor(radar, spectrogram=recipe.spectrogram, raw=recipe.raw)
        while processor.frames < stage.frames:
            owners.clear()
            piece = processor.piece(next_cubes(), claim)
            yield replace(
                piece, point_owner=np.concatenate(owners) if owners else None, **self._truth(piece.time_s)
            )

    def _truth(self, time_s: NDArray[np.float64]) -> dict[str, Any]:
        take, scene, motions = self.take, self.stage.scene, self.stage.motions
        names = tuple(motion.subject.name for motion in motions)
        truth: dict[str, Any] = {
            "source": "synthetic",
            "subject": names[0] if len(names) == 1 else "",
            "activity": take.activity if len(names) < 2 else "",
            "session": take.session,
            "recipe": take.stored,
        }
        if motions:
            doing = (
                [np.full(len(time_s), take.activity)]
                if take.clip
                else [m.activity_at(time_s) for m in motions]
            )
            truth |= {
                "joints_m": scene.to_radar_frame(scene.joints_m(time_s)).astype(np.float32),
                "joint_names": JOINTS,
                "person_subject": names,
                "person_activity": np.stack(doing, axis=1),
            }
        return truth


def _take(
    radar: Radar | str | Path,
    activity: str,
    subject: int,
    recording: int,
    recipe: Recipe | None,
    **changes: Any,
) -> Take:
    recipe = (recipe or Recipe()).changed(activities=[activity], **changes).rooted(Path())
    who = {"activity": recipe.activities[0], "subject": subject, "number": recording}
    return Take.checked({"recipe": recipe, "radar": Radar.load(radar), **who})


def simulate(
    radar: Radar | str | Path,
    activity: str = "walk",
    subject: int = 0,
    *,
    recording: int = 0,
    recipe: Recipe | None = None,
    **changes: Any,
) -> Recording:
    """One recording in memory, equal to the one that `generate` writes. `changes` apply to the recipe."""
    return joined(Simulation(_take(radar, activity, subject, recording, recipe, **changes)).pieces())


def cubes(
    radar: Radar | str | Path,
    activity: str = "walk",
    subject: int = 0,
    *,
    recording: int = 0,
    recipe: Recipe | None = None,
    **changes: Any,
) -> Iterator[NDArray[np.int16]]:
    """The raw frames behind `simulate`, one at a time."""
    return Simulation(_take(radar, activity, subject, recording, recipe, **changes)).cubes()


def render_again(path: str | Path) -> Iterator[NDArray[np.int16]]:
    """A synthetic recording's raw frames, from the recipe stored in its file."""
    return Simulation(Take.from_stored(read_header(path).recipe, path)).cubes()
