"""What stands in front of the emulated board: a simulated room, or recordings played again."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from hil.emulator.routine import acting_once, as_asked
from kinematics import ACTIVITIES, EVENTS
from kinematics.activity import Routine
from simradar.data.recording import EMPTY
from simradar.data.store import find_recordings, load_recording, read_header
from simradar.dsp.point_cloud import point_cloud
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.synth.in_memory import cubes
from simradar.synth.recipe import Recipe, as_ordered, known_activity
from simradar.synth.scripts import SCRIPT
from simradar.ti.boards import board_of, calibration_slots

# Far beyond what `generate` makes by default, so that no model has met this person or this room.
STRANGER, TAKE = "s9001", 9000
TAKE_S = 300.0
REFLECTOR_DBSM = 5.0


class Frame(NamedTuple):
    points: NDArray[np.float32]
    adc: NDArray[np.int16] | None = None


class Scene(Protocol):
    """A scene that cannot show whatever is asked for also has `activities`, the list of what it can."""

    def frames(self, radar: Radar, cue: tuple[str, str] | None) -> Iterator[Frame]:
        """Endless frames, given the activity and the subject that the host last asked for."""


class Simulated:
    """A person who does what the host asks, unless `activity` fixes what they do.

    Until the host asks, they follow the `recipe`'s script or take turns at its activities, or else walk.
    An event that the host asks for happens once, at its cue. Any other keeps coming, between walks.
    """

    def __init__(self, activity: str | None = None, recipe: Recipe | str | Path | None = None) -> None:
        self.recipe = None if recipe is None else as_ordered(recipe, {})
        self.activity = activity and known_activity(activity)
        self.activities = None if activity else [*ACTIVITIES, EMPTY]
        if self.recipe and self.recipe.motion:
            raise InputError(
                "the emulator acts no motion files. Generate the recipe, and use `hil emulate --replay`."
            )

    def frames(self, radar: Radar, cue: tuple[str, str] | None) -> Iterator[Frame]:
        asked, subject = cue or ("", "")
        activity, recipe = self._acting(radar, asked)
        index = int((subject if is_simulated(subject) else STRANGER)[1:]) - 1
        seconds = max(TAKE_S, recipe.seconds) if activity == SCRIPT else TAKE_S
        while True:
            for adc in cubes(radar, activity, index, recording=TAKE, recipe=recipe, seconds=seconds):
                yield Frame(point_cloud(radar, adc), adc)

    def _acting(self, radar: Radar, asked: str) -> tuple[str, Recipe]:
        asked, own = "" if self.activity else asked, self.recipe or Recipe()
        if asked in EVENTS:
            return SCRIPT, acting_once(asked, radar, self.recipe)
        names = [named] if (named := self.activity or asked) else list(own.activities)
        first, *others = names or [SCRIPT if own.script else "walk"]
        if first in EVENTS:
            others.append("walk")
        roams = others or isinstance(
            ACTIVITIES.get(first), Routine
        )  # the guide's lane is too narrow for that
        recipe = own if self.recipe or roams else as_asked(radar)
        if reflector := re.fullmatch(r"reflector (\d\.\d+)", first):
            fixed = (0, float(reflector[1]), radar.assumed_mount.height_m, REFLECTOR_DBSM)
            return EMPTY, recipe.changed(room={"fixed": [fixed]})
        if first == SCRIPT:
            return first, recipe
        company = [name for name in (*others, *own.company) if name in ACTIVITIES and not asked]
        return first if first in ACTIVITIES else EMPTY, recipe.changed(
            script=(), activities=(), company=company
        )


class Replay:
    """Recordings in a loop, at the configured frame rate: those with the labels asked for, if any."""

    def __init__(self, recordings: str | Path, activity: str | None = None) -> None:
        headers = map(read_header, find_recordings(recordings))
        self.headers = [h for h in headers if "points" in h.arrays and activity in (None, h.activity)]
        if not self.headers:
            raise InputError(f"{recordings}: holds no point clouds{f' of {activity}' if activity else ''}.")
        labels = {header.activity for header in self.headers} - {""}
        self.activities = sorted({*labels, EMPTY}) if labels and not activity else None

    def frames(self, radar: Radar, cue: tuple[str, str] | None) -> Iterator[Frame]:
        activity, subject = cue or (None, None)
        doing = [header for header in self.headers if header.activity == activity]
        if activity == EMPTY and not doing:
            yield from itertools.repeat(Frame(np.empty((0, 5), np.float32)))
        chosen = [header for header in doing if header.subject == subject] or doing or self.headers
        for header in itertools.cycle(chosen):
            recording = load_recording(header.path)
            for frame in np.arange(0, recording.frames, recording.frame_rate_hz / radar.frame_rate_hz):
                yield Frame(recording.frame_points(min(int(frame + 1e-6), recording.frames - 1)))


def is_simulated(subject: str) -> bool:
    return bool(re.fullmatch(r"s(?!0+$)\d{3,8}", subject))


def measurement_line(radar: Radar, adc: NDArray[np.int16], distance_m: float, window_m: float) -> str:
    """What the firmware prints while it calibrates: the strongest echo in the window, and its inverse."""
    assert radar.board is not None
    chirps = (adc[..., 0] + 1j * adc[..., 1]).mean(axis=0).reshape(radar.tx * radar.rx, -1)
    fine = 8  # in place of the firmware's interpolation
    spectrum = np.fft.fft(chirps * np.blackman(radar.chirp.samples), fine * radar.range_bins)
    offset_m = np.arange(spectrum.shape[1]) * radar.range_bin_m / fine - distance_m
    peak = np.argmax((np.abs(spectrum) ** 2).sum(axis=0) * (np.abs(offset_m) <= window_m / 2))
    weights, echo = np.ones(12, complex), spectrum[:, peak] + 1e-9
    weights[calibration_slots(radar.board)] = np.abs(echo).min() / echo
    board = board_of(radar.board)
    signed = (weights * (board.rx_signs * 3))[: 4 * len(board.tx)]  # simulated samples have no signs
    pairs = " ".join(f"{weight.real:.5f} {weight.imag:.5f}" for weight in signed)
    return f"compRangeBiasAndRxChanPhase {offset_m[peak]:.7f} {pairs}"
