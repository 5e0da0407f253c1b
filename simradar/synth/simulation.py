"""One recording: draw its board, room and people from the recipe, then render it frame by frame."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeInt

import kinematics
import simradar
from kinematics import JOINTS
from kinematics.activity import Event
from kinematics.registry import ADDED, Added
from simradar.data.cubes import CubeProcessor
from simradar.data.recording import Recording, joined
from simradar.data.store import load_recording, read_header
from simradar.errors import InputError, kinematics_errors
from simradar.files import file_sha256, safe_name
from simradar.radar import Radar
from simradar.radar.model import physical_limits
from simradar.radar.paths import EchoPaths, knot_times_s
from simradar.render.receiver import Impairments, Receiver
from simradar.scene.body import Scatterers
from simradar.scene.furnishing import BuiltIn
from simradar.scene.owners import point_owners
from simradar.scene.room import draw_layout
from simradar.scene.scene import Scene
from simradar.settings import Frozen
from simradar.synth.clips import ClipFile, HeldMotion
from simradar.synth.recipe import (
    Recipe,
)
from simradar.synth.staging import Casting
from simradar.ti.limits import unmodelled

PIECE_FRAMES = 256
PIECE_SAMPLES = 1 << 22  # bounds memory when raw chirps are kept
# These only choose which recordings exist, so a data set may grow by changing them.
SELECTION = {"subjects", "first_subject", "recordings", "activities", "radars", "motion", "motion_format"}


class Simulation(Frozen):
    """Who does what in front of which radar. It is cheap to make and to send: all else is drawn on demand."""

    recipe: Recipe
    radar: Radar
    activity: str
    subject: NonNegativeInt = 0
    number: NonNegativeInt = 0  # among this subject's recordings of the activity
    clip: ClipFile | HeldMotion | None = None

    @property
    def session(self) -> str:
        """One person's visit: the room, the board's faults and the clothes serve every activity."""
        return f"s{self.subject + 1:03}-take{self.number + 1:03}"

    @property
    def file(self) -> Path:
        name = f"s{self.subject + 1:03}_{safe_name(self._name)}_take{self.number + 1:03}.h5"
        return Path(safe_name(self.radar.name), name)

    @property
    def _name(self) -> str:
        """Tells it from the session's other recordings, as two clips may show one activity."""
        return (self.clip and self.clip.name) or self.activity

    @property
    def added(self) -> dict[str, Added]:
        """The activities that it takes from the user's own code."""
        scripted = (step.activity for step in self.recipe.script)
        names = () if self.clip else (self.activity, *self.recipe.company, *scripted)
        return {name: ADDED[name] for name in names if name in ADDED}

    def _rng(self, purpose: str) -> np.random.Generator:
        """A stream for each purpose, so that switching one part of the physics changes no other."""
        key = (self.subject, self.number, zlib.crc32(purpose.encode()))
        return np.random.Generator(np.random.SFC64(np.random.SeedSequence(self.recipe.seed, spawn_key=key)))

    # Drawing

    @cached_property
    def _drawn(self) -> dict[str, float]:
        rng = self._rng("variation")
        return {name: rng.uniform(*span) for name, span in self.recipe.variation if name != "board"}

    @cached_property
    def varied_radar(self) -> Radar:
        """The radar as it is mounted and set in this session.

        A calibration undoes the errors of one real board, which the simulated board does not have.
        """
        drawn, mount = self._drawn, self.radar.assumed_mount
        detection = self.radar.detection.changed(range_bias_m=0, channel_weights=())
        return self.radar.changed(
            mount={
                "height_m": float(np.clip(mount.height_m + drawn["height_m"], 0.05, 10)),
                "tilt_deg": float(np.clip(mount.tilt_deg + drawn["tilt_deg"], -90, 90)),
            },
            detection=detection.stricter(drawn["threshold_db"]).model_dump(),
        )

    @cached_property
    def impairments(self) -> Impairments:
        drawn, physics = self._drawn, self.recipe.physics
        return Impairments(
            high_pass=physics.high_pass,
            noise_gain=physics.noise * 10 ** (drawn["noise_db"] / 20),
            leakage_db=drawn["leakage_db"] if physics.leakage else None,
            range_bias_m=physics.range_bias * drawn["range_bias_m"],
            gain_error_db=physics.channel_errors * drawn["gain_error_db"],
            phase_error_deg=physics.channel_errors * drawn["phase_error_deg"],
            phase_noise_deg=physics.phase_noise * drawn["phase_noise_deg"],
            clipping=physics.clipping,
        )

    @cached_property
    def scene(self) -> Scene:
        radar, physics, rng = self.varied_radar, self.recipe.physics, self._rng("room")
        mount = radar.assumed_mount
        eye_m = np.array([0, 0, mount.height_m])
        casting, walls = Casting(self.recipe, self.activity, self.subject, self.clip), rng.random(3).tolist()
        streams = self._rng("furniture"), self._rng(f"motion/{self._name}")
        with kinematics_errors():
            staged = casting.staged(self.radar, mount, tuple(walls), *streams)
        (plan, things, motions), floor = staged, staged.floor
        furniture = [piece for piece in floor.furniture if piece not in things.fan_stands]
        layout = draw_layout(self.recipe.room, plan, eye_m, radar.wavelength_m, rng)
        layout = layout.with_furniture(furniture, eye_m, rng)
        movers = things.movers(floor, plan.walls, layout.ceiling_m, self._rng("movers"))
        subjects = [motion.subject for motion in motions]
        specular, diffuse, arms = (
            10 ** (self._drawn[f"{kind}_db"] / 10) for kind in ("specular", "diffuse", "arms")
        )
        gains = physics.specular * specular, diffuse, arms
        return Scene(
            radar,
            layout if physics.clutter else replace(layout, reflectors_m=np.empty((0, 3)), rcs_m2=np.empty(0)),
            motions,
            Scatterers.of(subjects, physics.skin_points, *gains, self._rng("skin")) if subjects else None,
            signal_gain=10 ** (self._drawn["signal_db"] / 20),
            mirrors=[
                m for m in layout.mirrors if (physics.floor_bounce if m.axis == 2 else physics.wall_bounce)
            ],
            body_shadows=physics.body_shadows,
            room_shadows=physics.room_shadows,
            furniture=furniture,
            furniture_shadows=physics.furniture_shadows,
            movers=movers if physics.clutter else (),
        )

    @property
    def frames(self) -> int:
        seconds = self.scene.motions[0].seconds if self.clip else self.recipe.seconds
        return max(1, round(seconds * self.radar.frame_rate_hz))

    # Rendering

    def _echoes(self) -> Iterator[tuple[EchoPaths, NDArray[np.int16]]]:
        board = self.recipe.variation.board
        board_rng = self._rng("board") if board is None else np.random.default_rng(board)
        streams = board_rng, self._rng(f"noise/{self._name}")
        receiver = Receiver(self.varied_radar, self.impairments, self.scene.still, *streams)
        return ((paths, receiver.sample(paths)) for paths in self.scene.moving(self.frames))

    def cubes(self) -> Iterator[NDArray[np.int16]]:
        """Raw frames: (loop, tx, rx, sample, 2 for I and Q or 1 for real)."""
        return (adc for _, adc in self._echoes())

    def pieces(self, length: int = PIECE_FRAMES) -> Iterator[Recording]:
        """The recording in consecutive pieces, so that memory does not grow with its length."""
        recipe, radar, still = self.recipe, self.varied_radar, self.scene.still
        if recipe.raw:
            length = min(length, max(1, PIECE_SAMPLES // int(np.prod(radar.cube_shape))))
        echoes = self._echoes()
        owners: list[NDArray[np.int16]] = []
        paths, duration_s, bias_m = still, knot_times_s(radar)[-1], self.impairments.range_bias_m

        def next_cubes() -> Iterator[NDArray[np.int16]]:
            nonlocal paths
            for paths, adc in islice(echoes, length):  # noqa: B007 (claim reads it)
                yield adc

        def claim(points: NDArray[np.float32]) -> None:
            owners.append(point_owners(radar, points, paths, still, duration_s, bias_m))

        processor = CubeProcessor(radar, spectrogram=recipe.spectrogram, raw=recipe.raw)
        while processor.frames < self.frames:
            owners.clear()
            piece = processor.piece(next_cubes(), claim)
            yield replace(
                piece, point_owner=np.concatenate(owners) if owners else None, **self.truth(piece.time_s)
            )

    def recording(self) -> Recording:
        return joined(self.pieces())

    @property
    def _label(self) -> str:
        """The activity of the whole recording, if it has one. An event's covers its lead-in and aftermath."""
        motions = self.scene.motions
        if len(motions) > 1 or self.recipe.company:
            return ""
        if self.clip or isinstance(kinematics.ACTIVITIES.get(self.activity), Event):
            return self.activity
        return self.activity if all(set(m.script.activities) == {self.activity} for m in motions) else ""

    def truth(self, time_s: NDArray[np.float64]) -> dict[str, Any]:
        """The fields of a `Recording` that only a simulation knows."""
        scene = self.scene
        names = tuple(motion.subject.name for motion in scene.motions)
        truth: dict[str, Any] = {
            "source": "synthetic",
            "subject": names[0] if len(names) == 1 else "",
            "activity": self._label,
            "session": self.session,
            "intensity": self.radar.intensity,
            "recipe": self.stored,
        }
        if scene.furniture:
            drawn = [
                BuiltIn.of(piece).model_dump(mode="json", exclude_defaults=True) for piece in scene.furniture
            ]
            truth["recipe"] = self.stored | {"furniture": drawn}
        if names:
            truth |= {
                "joints_m": scene.to_radar_frame(scene.joints_m(time_s)).astype(np.float32),
                "joint_names": JOINTS,
                "person_subject": names,
                "person_activity": np.stack([m.script.activity_at(time_s) for m in scene.motions], axis=1),
            }
        return truth

    # In a file

    @cached_property
    def stored(self) -> dict[str, Any]:
        """The `recipe` attribute of its file. All in one radar's folder have the same `settings`."""
        origins = {
            name: {"function": added.function, "fingerprint": added.fingerprint}
            for name, added in self.added.items()
        }
        return {
            "settings": {
                "version": simradar.__version__,
                **self.recipe.model_dump(mode="json", exclude=SELECTION),
                "radar": self.radar.model_dump(mode="json"),
                "mesh_sha256": [file_sha256(mesh.file) for mesh in self.recipe.room.meshes],
            },
            "activity": self.activity,
            "subject": self.subject,
            "number": self.number,
            "clip": self.clip and self.clip.stored,
        } | ({"registered": origins} if origins else {})

    @classmethod
    def of_file(cls, path: str | Path) -> Self:
        """The one that made a synthetic recording."""
        stored = read_header(path).recipe or {}
        if not isinstance(stored.get("settings"), dict) or not isinstance(stored.get("clip") or {}, dict):
            raise InputError(f"{path}: has no recipe, so it cannot be rendered again.")
        settings, clip = dict(stored["settings"]), dict(stored.get("clip") or {})
        version, radar, meshes = (settings.pop(key, None) for key in ("version", "radar", "mesh_sha256"))
        if version != simradar.__version__:
            raise InputError(f"{path}: made by simradar {version}. Install that version to render it again.")
        if "in_memory" in clip:
            raise InputError(f"{path}: its motion was in no file. Simulate it again with raw=True.")
        for name, fingerprint in fingerprints(stored).items():
            if name not in ADDED or ADDED[name].fingerprint != fingerprint:
                raise InputError(f"{path}: register '{name}' as it was when this was made, and try again.")
        digest = clip.pop("sha256", None)
        who = {key: stored.get(key) for key in ("activity", "subject", "number")}
        found = cls.checked({"recipe": settings, "radar": radar, "clip": clip or None, **who}, path)
        if found.stored["settings"]["mesh_sha256"] != meshes or (
            found.clip and found.clip.stored["sha256"] != digest
        ):
            raise InputError(f"{path}: a motion or mesh file has changed since it was made.")
        return found


def fingerprints(stored: dict[str, Any]) -> dict[str, str]:
    """Those of the registered activities in a recording's `recipe`."""
    return {name: origin.get("fingerprint") for name, origin in (stored.get("registered") or {}).items()}


def check_radar(radar: Radar) -> None:
    """Refuse one that cannot exist, or whose points a simulation would get wrong."""
    if broken := [message for is_broken, message in physical_limits(radar) if is_broken]:
        raise InputError(f"radar '{radar.name}' cannot exist: {'; '.join(broken)}.")
    if left_out := unmodelled(radar):
        raise InputError(
            f"radar '{radar.name}' uses {' and '.join(left_out)}, which the simulator leaves out. "
            "Simulate a preset, or a copy of the file without that. Its captures can still be imported."
        )


def render_again(path: str | Path) -> Iterator[NDArray[np.int16]]:
    """A synthetic recording's raw frames (loop, tx, rx, sample, 1 or 2), from the recipe in its file."""
    simulation = Simulation.of_file(path)
    if simulation.scene.motions:  # the file holds neither how a clip was read nor how activities were acted
        start = load_recording(path, frames=slice(PIECE_FRAMES))
        joints_m = simulation.truth(start.time_s)["joints_m"]
        if start.joints_m is None or not np.allclose(joints_m, start.joints_m, atol=1e-4):
            changed = "its clip is now read" if simulation.clip else "its people now move"
            raise InputError(f"{path}: {changed} in another way. Generate it anew.")
    return simulation.cubes()
