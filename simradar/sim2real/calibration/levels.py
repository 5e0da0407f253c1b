"""Match the simulator's levels to the real people's points.

Each round simulates short clips with settings scattered around the current guess, regresses their
statistics on those settings, and moves to where the regression gives the real statistics.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from simradar.errors import InputError
from simradar.radar import Radar
from simradar.synth.in_memory import simulate
from simradar.synth.recipe import Recipe
from simradar.tracking.people import people_in
from simradar.tracking.tracks import Track

CLIP_S, PIECE_S = 3.0, 1.5
MIN_POINTS = 8
RANGE_BANDS = 3
FIRST_SUBJECT = 10**6  # people who appear in no ordinary data set


@dataclass(frozen=True)
class Knob:
    probe: float  # how far the clips of one round scatter
    prior: float  # how far from the starting recipe it may plausibly lie
    limits: tuple[float, float]


KNOBS = {
    "signal_db": Knob(3.0, 20.0, (-40, 40)),
    "noise_db": Knob(2.0, 2.0, (-40, 30)),
    "threshold_db": Knob(2.0, 8.0, (-9, 25)),
    "diffuse_db": Knob(3.0, 3.0, (-12, 12)),
    "arms_db": Knob(3.0, 3.0, (-12, 6)),
    "clutter_db": Knob(5.0, 8.0, (-20, 20)),
    "log_beam": Knob(0.15, 0.1, (-0.4, 0.6)),
    "height_m": Knob(0.15, 0.25, (-0.7, 1.5)),
    "tilt_deg": Knob(3.0, 2.0, (-25, 25)),
    "log_pace": Knob(0.15, 0.3, (-0.7, 0.4)),
    "log_phase_error": Knob(0.3, 0.3, (-1.5, 1.5)),
}
# Each statistic of a clip, with the mismatch that counts as one unit of error.
TOLERANCES = {
    "log points per frame": 0.03,
    "intensity, 10%": 0.5,
    "intensity, 50%": 0.4,
    "intensity, 90%": 0.5,
    "weakest moving points": 0.5,  # noise sets their threshold, where clutter sets that of still points
    "median height": 0.02,
    "log vertical spread": 0.08,
    "log sideways spread": 0.08,
    "log depth spread": 0.08,
    "share moving": 0.03,
    "mean speed": 0.04,
}


def turned(recipe: Recipe, setting: NDArray[np.float64]) -> Recipe:
    """The recipe with each knob moved by `setting`."""
    by = {name: round(float(value), 3) for name, value in zip(KNOBS, setting, strict=True)}
    radar, variation = recipe.radars[0], recipe.variation

    def shifted(span: tuple[float, float], add: float = 0.0, log_factor: float = 0.0) -> list[float]:
        return [round(end * float(np.exp(log_factor)) + add, 3) for end in span]

    radar = radar.changed(
        receiver={
            "losses_db": radar.receiver.losses_db - by["signal_db"],
            "noise_figure_db": radar.receiver.noise_figure_db + by["noise_db"],
        },
        antennas={"elevation_pattern": _stretched(radar.antennas.elevation_pattern, by["log_beam"])},
        detection=radar.detection.stricter(
            max(3 - radar.detection.threshold_db, by["threshold_db"])
        ).model_dump(),
        mount={
            "height_m": max(0.1, radar.assumed_mount.height_m + by["height_m"]),
            "tilt_deg": np.clip(radar.assumed_mount.tilt_deg + by["tilt_deg"], -90, 90),
        },
    )
    # Known reflectors were measured as echoes in the radar's frame, so they keep both level and place.
    fixed = np.reshape(recipe.room.fixed, (-1, 4)) - [
        0,
        0,
        recipe.radars[0].assumed_mount.height_m,
        by["signal_db"],
    ]
    fixed[:, :3] = (
        fixed[:, :3]
        @ np.transpose(recipe.radars[0].assumed_mount.rotation)
        @ np.array(radar.assumed_mount.rotation)
    )
    return recipe.changed(
        radars=[radar],
        room={
            "reflector_dbsm": shifted(recipe.room.reflector_dbsm, by["clutter_db"]),
            "fixed": (fixed + np.array([0, 0, radar.assumed_mount.height_m, 0])).round(3).tolist(),
        },
        placement={
            "pace": np.clip(shifted(recipe.placement.pace, log_factor=by["log_pace"]), 0.3, 2).tolist()
        },
        variation={
            "diffuse_db": shifted(variation.diffuse_db, by["diffuse_db"]),
            "arms_db": shifted(variation.arms_db, by["arms_db"]),
            "phase_error_deg": shifted(variation.phase_error_deg, log_factor=by["log_phase_error"]),
        },
    )


def _stretched(pattern: Sequence[tuple[float, float]], log_factor: float) -> list[tuple[float, float]]:
    """The same pattern with a wider or narrower main lobe; straight up and down stay as they are."""
    angles, gains_db = np.transpose(pattern)
    angles = np.degrees(np.arctan(np.tan(np.radians(angles.clip(-90, 90))) * np.exp(log_factor)))
    return list(dict(zip(angles.round(1).tolist(), gains_db.tolist(), strict=True)).items())


def piece_statistics(track: Track, intensity_offset_db: float = 0.0) -> NDArray[np.float64]:
    """(piece, statistic): log range, then each of TOLERANCES; NaN where too few points show."""
    length = max(1, int(PIECE_S * track.frame_rate_hz))
    rows = np.full((track.frames // length, 1 + len(TOLERANCES)), np.nan)
    for index, row in enumerate(rows):
        piece = track.cut(index * length, (index + 1) * length)
        if not len(piece.points):  # more likely a gap in the recording than a faint person
            continue
        row[0] = np.log(np.linalg.norm(piece.centre_m[:, :2], axis=1).clip(0.3)).mean()
        row[1] = np.log(len(piece.points) / length + 0.5)
        if len(piece.points) >= MIN_POINTS:
            speed, level_db = abs(piece.points[:, 3]), piece.points[:, 4] + intensity_offset_db
            across, along, up = np.diff(np.quantile(piece.offsets_m, [0.1, 0.9], axis=0), axis=0)[0]
            fast = level_db[speed > 1.5 * speed[speed > 0].min(initial=np.inf)]  # clear of the clutter's bins
            row[2:] = (
                *np.quantile(level_db, [0.1, 0.5, 0.9]),
                np.quantile(fast, 0.1) if len(fast) >= MIN_POINTS else np.nan,
                np.median(piece.points[:, 2]),
                *np.log(np.array([up, across, along]) + 0.02),
                np.mean(speed > 0),
                speed.mean(),
            )
    return rows


def noise_level_db(radar: Radar) -> float:
    """In the units of intensity: what the range and Doppler windows leave of the thermal noise."""
    loops, samples = radar.frame.loops, radar.chirp.samples
    gain = np.linalg.norm(np.blackman(samples)) / 4 * np.linalg.norm(np.hanning(loops)) / loops
    return float(20 * np.log10(radar.noise_counts * gain))


def _probe(recipe: Recipe, setting: NDArray[np.float64], activity: str, subject: int, as_snr: bool) -> Any:
    recipe = turned(recipe, setting)
    clip = simulate(recipe.radars[0], activity, FIRST_SUBJECT + subject, recipe=recipe, seconds=CLIP_S)
    person = next(people_in([clip])).person
    rows = np.full((round(CLIP_S / PIECE_S), 1 + len(TOLERANCES)), np.nan)
    if person is not None:
        offset_db = -noise_level_db(recipe.radars[0]) if as_snr and clip.intensity == "peak_db" else 0.0
        found = piece_statistics(person, offset_db)[: len(rows)]
        rows[: len(found)] = found
    return rows


def fit_levels(
    recipe: Recipe,
    groups: Sequence[tuple[Sequence[str], NDArray[np.float64]]],
    as_snr: bool,
    held: Sequence[str],
    clips: int,
    rounds: int,
    jobs: int,
    progress: Callable[[int, int], None],
) -> Recipe:
    """Each group pairs activities to simulate with the `piece_statistics` of real tracks of that kind.

    The knobs in `held` stay where the recipe has them.
    """
    rng = np.random.default_rng(recipe.seed)
    probe, prior = (np.array([getattr(knob, name) for knob in KNOBS.values()]) for name in ("probe", "prior"))
    low, high = np.transpose([knob.limits for knob in KNOBS.values()])
    guess = np.zeros(len(KNOBS))
    is_held = np.isin(list(KNOBS), held)
    low[is_held], high[is_held], prior[is_held] = 0, 0, 1e-3
    real_share_seen = np.mean([np.isfinite(real[:, 2]).mean() for _, real in groups])
    history: list[tuple[NDArray[Any], ...]] = []
    with joblib.Parallel(jobs) as parallel:
        for round_ in range(rounds):
            progress(round_, rounds)
            # Mirrored pairs share a person and a room, so their difference shows the knobs alone.
            steps = rng.uniform(-1, 1, (clips // 2, len(KNOBS))) * probe
            settings = guess + np.stack([steps, -steps], axis=1).reshape(-1, len(KNOBS))
            pair = np.arange(len(settings)) // 2 + round_ * clips
            group = pair % len(groups)
            kinds = [groups[index][0] for index in group.tolist()]
            names = [kind[p // len(groups) % len(kind)] for kind, p in zip(kinds, pair.tolist(), strict=True)]
            cases = zip(settings, names, pair.tolist(), strict=True)
            found = np.array(parallel(joblib.delayed(_probe)(recipe, *case, as_snr) for case in cases))
            if np.isfinite(found[..., 2]).mean() < 0.4 * real_share_seen:  # too faint to follow
                guess[0] += 2 * probe[0]
                continue
            history = [*history[-2:], (settings, group, found)]
            settings, group, found = (np.concatenate(column) for column in zip(*history, strict=True))
            rows = [
                _equations(settings[group == g], found[group == g], real)
                for g, (_, real) in enumerate(groups)
            ]
            slopes, wanted = (np.concatenate(side) for side in zip(*rows, strict=True))
            best = least_squares(_misfit, guess, loss="soft_l1", args=(slopes, wanted, prior)).x
            guess = np.clip(
                guess + (best - guess) / max(1, np.max(abs(best - guess) / (2 * probe))), low, high
            )
    progress(rounds, rounds)
    if not history:
        raise InputError("this radar sees no simulated person where the real ones were. Check --radar.")
    return turned(recipe, guess)


def _misfit(setting: Any, slopes: Any, wanted: Any, prior: Any) -> Any:
    """Fitted with a robust loss, so that a statistic which no knob can match does not bend the rest."""
    return np.r_[slopes @ setting - wanted, setting / prior]


def _equations(
    settings: NDArray[np.float64], found: NDArray[np.float64], real: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Rows of `slopes @ setting = wanted`, in tolerances: one per statistic and real range band.

    `found` is (clip, piece, statistic), with the clips of a mirrored pair next to each other.
    """
    real = real[~np.isnan(real[:, 0])]
    first, second = (side.reshape(-1, found.shape[2]) for side in (found[::2], found[1::2]))
    steps = (settings[::2] - settings[1::2]).repeat(found.shape[1], axis=0)
    centres = (settings[::2] + settings[1::2]).repeat(found.shape[1], axis=0) / 2
    means, width = (first + second) / 2, max(0.08, 0.6 * real[:, 0].std())
    slopes, wanted = [np.empty((0, len(KNOBS)))], []
    for band in np.array_split(real[np.argsort(real[:, 0])], min(RANGE_BANDS, len(real))):
        for column, tolerance in enumerate(TOLERANCES.values(), 1):
            known, target = ~np.isnan(means[:, column]), band[~np.isnan(band[:, column])]
            if len(target) < len(band) / 10 or known.sum() < 2 * len(KNOBS):
                continue
            offset = means[known, 0] - target[:, 0].mean()
            weight = np.exp(-((offset / width) ** 2) / 4) + 0.05  # near in range counts most
            change = (first - second)[known, column]
            # A wider view of the slopes than of the level: they vary less with range, and are noisier.
            slope = np.linalg.lstsq(steps[known] * weight[:, None] ** 0.5, change * weight**0.5)[0]
            level = np.polyfit(offset, means[known, column] - centres[known] @ slope, 1, w=weight)[1]
            slopes.append(slope[None] / tolerance)
            wanted.append((target[:, column].mean() - level) / tolerance)
    return np.concatenate(slopes), np.array(wanted)
