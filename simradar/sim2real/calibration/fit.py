"""From real recordings to a recipe. No label reaches the fit."""

import logging
from collections.abc import Sequence
from pathlib import Path

import joblib
import numpy as np

from kinematics import ACTIVITIES
from simradar.data.excerpts import Data, Excerpt, Label, catalogue, classes_of, with_one_name_each
from simradar.data.overlap import GAP_S, Seen, without_repeats
from simradar.data.splits import Method, split
from simradar.errors import InputError
from simradar.progress import Progress
from simradar.radar import Radar
from simradar.radar.parts import Mount
from simradar.sim2real.calibration.chip import radar_from_steps, with_detection_traits
from simradar.sim2real.calibration.closing import CLOSING_ROUNDS, closed
from simradar.sim2real.calibration.layout import contradicting_mount, placement_of, room_of, travels, widened
from simradar.sim2real.calibration.levels import fit_levels, piece_statistics
from simradar.synth.recipe import Recipe
from simradar.tracking.people import people_in
from simradar.tracking.tracks import Track

MAX_RECORDINGS = 100  # more would not move the fit
MAX_FRAMES = 100_000  # of them all
WIDENINGS = 3  # one is not enough where a lane ends in a point
CLIPS_PER_WALK = 5  # sizes the closing rounds
TRIAL_RATE_HZ = 6.0  # a walker is followed as well at this rate, and closer frames tell little more
ON_THE_SPOT = ("squat", "jump", "jumping_jack", "boxing")
# A fit is to a few people on a few days, so the recipe ranges around it.
SPREAD = {"height_m": (-0.1, 0.1), "tilt_deg": (-3.0, 3.0), "threshold_db": (-1.0, 1.0)}
# A Capon scan takes a board's errors for another direction and cancels the echo, so they set its SNR. Boards
# differ too much in that for a mix of them to resemble any one. This pattern of errors has next to no slope
# across the antennas of an ISK, ODS or AOP, so making it larger does not move the points.
ONE_BOARD = {"board": 1450, "phase_error_deg": 20.0, "gain_error_db": 1.0}
log = logging.getLogger("simradar")


def calibrate(
    real: Data,
    radar: Radar | str | Path | None = None,
    *,
    activities: Sequence[str] = (),
    split_by: Method = "auto",
    clips: int = 120,
    rounds: int = 6,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Recipe:
    """A recipe whose point clouds resemble those of one person at a time in `real`.

    `radar` is the starting point; without it, the recordings' own radar or their steps are used.
    `activities` says what people may be doing in them. Each of the `rounds` simulates `clips` short clips.
    The part that `train` would hold out by `split_by` is left for its test; "none" fits to everything.
    """
    recipe = Recipe.checked({"activities": activities})
    sample = _sample(_not_for_testing(catalogue(real), split_by))
    recordings = [excerpt.load() for excerpt in sample]
    people = list(people_in(recordings))
    tracks = [p.person for p in people if p.person is not None]
    if not tracks:
        raise InputError("nobody was found in these recordings. Calibration needs people moving in view.")

    start = Radar.load(radar) if radar else recordings[0].radar or radar_from_steps(recordings)
    walkers, stayers = ([track for track in tracks if travels(track) == moving] for moving in (True, False))
    mount, held = _mount(recordings[0].mount, start, walkers)
    start = start.changed(mount=mount.model_dump())
    start = start.changed(frame={"period_s": 1 / recordings[0].frame_rate_hz}, product="points")
    start = with_detection_traits(
        start, recordings, float(1 - np.concatenate([p.foreground for p in people]).mean())
    )

    groups = {}
    for moving, some, usual in ((True, walkers, ("walk",)), (False, stayers, ON_THE_SPOT)):
        found = np.array([row for track in some for row in piece_statistics(track)])
        named = [
            name for name in recipe.activities if name in ACTIVITIES and ACTIVITIES[name].travels == moving
        ]
        if len(found) and not np.isnan(found[:, 2]).all() and (named or not recipe.activities):
            groups[moving] = named or usual, found
    if not groups:
        raise InputError("too few points of people doing these activities were found to fit anything.")

    placement = placement_of(walkers, stayers, start)
    recipe = recipe.changed(
        radars=[start],
        activities=recipe.activities or [name for names, _ in groups.values() for name in names],
        placement=placement,
        room=room_of(people, start, placement),
        variation=ONE_BOARD if start.detection.capon else {},
    )
    as_snr = recordings[0].intensity == "snr_db"
    has_snr_chain = as_snr and start.intensity == "snr_db"
    gaits: Sequence[str] = groups[True][0] if has_snr_chain and True in groups else ()
    if has_snr_chain:  # an SNR cannot tell noise from signal, and the file states the threshold
        held += ("noise_db", "threshold_db")
    for _ in range(WIDENINGS if gaits else 0):
        placement["area_m"] = widened(recipe, gaits[0], walkers)
        recipe = recipe.changed(placement=placement, room=room_of(people, start, placement))

    def report(before: int) -> Progress:
        return lambda done, _: (
            progress(before + done, rounds + CLOSING_ROUNDS * bool(gaits)) if progress else None
        )

    jobs = jobs or joblib.cpu_count()
    stride = max(1, int(start.frame_rate_hz / TRIAL_RATE_HZ)) if gaits and len(groups) == 1 else 1
    recipe = _with_period(recipe, stride * start.frame.period_s)
    fitted = fit_levels(recipe, list(groups.values()), as_snr, held, clips, rounds, jobs, report(0))
    pace = fitted.placement.pace[0]
    fitted = fitted.changed(
        variation=SPREAD, placement={"pace": (max(0.3, 0.7 * pace), max(1.0, 1.1 * pace))}
    )
    if gaits:
        walks = max(2, stride * clips // CLIPS_PER_WALK)
        fitted = closed(fitted, gaits, walkers, walks, jobs, report(rounds))
    seen = Seen.of(sample, every_s=2 * GAP_S)  # as few marks as leave no frame between them unseen
    return _with_period(fitted, start.frame.period_s).changed(fitted_to=seen.spans, fitted_marks=seen.marks)


def _with_period(recipe: Recipe, period_s: float) -> Recipe:
    return recipe.changed(radars=[recipe.radars[0].changed(frame={"period_s": period_s})])


def _mount(stated: Mount | None, start: Radar, walkers: Sequence[Track]) -> tuple[Mount, tuple[str, ...]]:
    """Where the fit starts, and the knobs that may not move it.

    Training measures real heights from the stated mount, so it is kept unless it cannot be true.
    """
    stated = None if stated == Mount() else stated
    mount = stated or start.assumed_mount
    if shown := contradicting_mount(walkers, mount):
        log.warning(
            "The walkers' points do not fit a radar %g m high and tilted %g°. The recipe has the mount that "
            "they show. Before training on them, import them again with --height %g --tilt %g.",
            *(value for one in (mount, shown) for value in (one.height_m, one.tilt_deg)),
        )
    return shown or mount, ("height_m", "tilt_deg") if stated else ()


def _not_for_testing(excerpts: Sequence[Excerpt], split_by: Method) -> list[Excerpt]:
    """Without the part that `train` holds out of the same recordings."""
    excerpts = without_repeats(with_one_name_each(excerpts))
    labels: list[Label] = ["activity", "subject"]
    if label := next((label for label in labels if len(classes_of(excerpts, label)) > 1), None):
        excerpts = Seen.of(split(excerpts, label, split_by).test).rest_of(excerpts)
    elif split_by not in ("auto", "none"):
        raise InputError(f"these recordings have no classes to split by {split_by}. Leave --split out.")
    return excerpts


def _sample(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    """The middles of evenly spaced recordings, all point clouds from one radar."""
    for other in (excerpt for excerpt in excerpts if "points" not in excerpt.products):
        raise InputError(f"{other.name}: holds no points, and calibrate fits point clouds.")
    kinds = {(e.radar.name if e.radar else "unknown", round(e.frame_rate_hz)) for e in excerpts}
    if len(kinds) > 1:
        listed = ", ".join(f"{name} at {rate} frames/s" for name, rate in sorted(kinds))
        raise InputError(f"these recordings come from several radars ({listed}). Calibrate one at a time.")
    spaced, sample = excerpts[:: -(-len(excerpts) // MAX_RECORDINGS) or 1], []
    for excerpt in spaced:
        most = MAX_FRAMES // len(spaced)
        start = excerpt.start + max(0, excerpt.stop - excerpt.start - most) // 2
        sample.append(excerpt.cut(start, min(excerpt.stop, start + most)))
    return sample
