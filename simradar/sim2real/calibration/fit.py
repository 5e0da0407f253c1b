"""From real recordings to a recipe. No label is read."""

from collections.abc import Callable, Sequence
from pathlib import Path

import joblib
import numpy as np

from kinematics import ACTIVITIES
from simradar.data.recording import Recording
from simradar.data.store import Paths, find_recordings, load_recording, read_header
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.sim2real.calibration.chip import radar_from_steps, with_detection_traits
from simradar.sim2real.calibration.layout import placement_of, room_of, travels
from simradar.sim2real.calibration.levels import fit_levels, piece_statistics
from simradar.synth.recipe import Recipe
from simradar.tracking.people import people_in

MAX_RECORDINGS = 100  # more would not move the fit
MAX_FRAMES = 3000
ON_THE_SPOT = ("squat", "jump", "jumping_jack", "boxing")
# A fit is to a few people on a few days, so the recipe ranges around it.
SPREAD = {"height_m": (-0.1, 0.1), "tilt_deg": (-3.0, 3.0), "threshold_db": (-1.0, 1.0)}


def calibrate(
    real: Paths | Sequence[Recording],
    radar: Radar | str | Path | None = None,
    *,
    activities: Sequence[str] = (),
    clips: int = 120,
    rounds: int = 6,
    jobs: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Recipe:
    """A recipe whose point clouds resemble those of one person at a time in `real`.

    `radar` is the starting point; without it, the recordings' own radar or their steps are used.
    `activities` says what people may be doing in them. Each of the `rounds` simulates `clips` short clips.
    """
    recipe = Recipe.checked({"activities": activities})
    recordings = _sample(real)
    people = list(people_in(recordings))
    tracks = [p.person for p in people if p.person is not None]
    if not tracks:
        raise InputError("nobody was found in these recordings. Calibration needs people moving in view.")

    start = Radar.load(radar) if radar else recordings[0].radar or radar_from_steps(recordings)
    if not radar and (mount := recordings[0].mount):
        start = start.changed(mount=mount.model_dump())
    start = start.changed(frame={"period_s": 1 / recordings[0].frame_rate_hz}, product="points")
    start = with_detection_traits(
        start, recordings, float(1 - np.concatenate([p.foreground for p in people]).mean())
    )

    groups = []
    for moving, usual in ((True, ("walk",)), (False, ON_THE_SPOT)):
        found = np.array(
            [row for track in tracks if travels(track) == moving for row in piece_statistics(track)]
        )
        named = [
            name for name in recipe.activities if name in ACTIVITIES and ACTIVITIES[name].travels == moving
        ]
        if len(found) and not np.isnan(found[:, 2]).all() and (named or not recipe.activities):
            groups.append((named or usual, found))
    if not groups:
        raise InputError("too few points of people doing these activities were found to fit anything.")

    placement = placement_of(tracks, start)
    recipe = recipe.changed(
        radars=[start],
        activities=recipe.activities or [name for names, _ in groups for name in names],
        placement=placement,
        room=room_of(people, start, placement),
    )
    as_snr = recordings[0].intensity == "snr_db"
    fitted = fit_levels(recipe, groups, as_snr, clips, rounds, jobs or joblib.cpu_count(), progress)
    pace = fitted.placement.pace[0]
    return fitted.changed(variation=SPREAD, placement={"pace": (max(0.3, 0.7 * pace), max(1.0, 1.1 * pace))})


def _sample(real: Paths | Sequence[Recording]) -> list[Recording]:
    """The middles of evenly spaced recordings, all point clouds from one radar."""
    given = [real] if isinstance(real, str | Path) else list(real)
    found = [
        one for item in given for one in ([item] if isinstance(item, Recording) else find_recordings(item))
    ]
    recordings = []
    for source in found[:: -(-len(found) // MAX_RECORDINGS) or 1]:
        frames = source.frames if isinstance(source, Recording) else read_header(source).frames
        start = max(0, frames - MAX_FRAMES) // 2
        if isinstance(source, Recording):
            recordings.append(source.cut(start, start + MAX_FRAMES))
        else:
            recordings.append(load_recording(source, frames=slice(start, start + MAX_FRAMES)))
        if recordings[-1].points is None:
            raise InputError(f"{recordings[-1].path}: holds no points, and calibrate fits point clouds.")
    kinds = {(r.radar.name if r.radar else "unknown", round(r.frame_rate_hz)) for r in recordings}
    if len(kinds) > 1:
        listed = ", ".join(f"{name} at {rate} frames/s" for name, rate in sorted(kinds))
        raise InputError(f"these recordings come from several radars ({listed}). Calibrate one at a time.")
    return recordings
