"""Which fragments are bodies, and which are their ghosts, their shadows, or clutter."""

import numpy as np

from simradar.tracking.fragments import Crowd, Fragment

FEW_POINTS, FEWER_POINTS = 0.33, 0.6  # of the source's
IN_STEP, INDEPENDENT = 0.45, 0.7  # the difference of two radial velocities: 0 if equal, 1 if unrelated
SAME_CELLS_M, SAME_BODY_M = 0.12, 0.45
LASTING_S = (3.0, 15.0)
SHADOW_DOPPLER_SHARE, BODY_DOPPLER_SHARE = 0.05, 0.4
ONE_RANGE_M, BRIEF_S = 0.35, 5.0
BOUNCE_RAD = 0.6  # between a body and its image in the floor or the ceiling
REACH_M, TOGETHER = 1.5, 0.5  # how near, and how correlated, a body's movement and what it sets moving are


def bodies_among(fragments: list[Fragment]) -> list[Fragment]:
    """`fragments` come strongest first, and each is judged beside the stronger bodies of its time."""
    everything, accepted, bodies = Crowd(fragments), Crowd(), []
    for fragment in fragments:
        span = fragment.start, fragment.stop
        if not _is_shadow(fragment, everything.during(*span)) and _is_body(fragment, accepted.during(*span)):
            accepted.add(fragment)
            bodies.append(fragment)
    return bodies


def is_passing(person: Fragment, other: Fragment) -> bool:
    """Whether it shows only for a moment of another's long stay, and is weaker or at their range.

    People do not come from nowhere and vanish again, but a ghost does whenever the geometry suits it.
    """
    start, stop = max(person.start, other.start), min(person.stop, other.stop)
    if person.seen_s > min(BRIEF_S, 0.25 * other.seen_s) or stop - start < 0.75 * len(person.counts):
        return False
    mine, theirs = (slice(start - f.start, stop - f.start) for f in (person, other))
    ranges_m = [np.hypot(*f.path[part, :2].T) for f, part in ((person, mine), (other, theirs))]
    weaker = person.strength[mine].mean() < FEWER_POINTS * other.strength[theirs].mean()
    return bool(weaker or np.median(np.abs(ranges_m[0] - ranges_m[1])) < 2 * ONE_RANGE_M)


def _is_shadow(fragment: Fragment, others: list[Fragment]) -> bool:
    """A wall's level flickers while someone moves in front of it, so it does not pass for background."""
    return fragment.doppler_share < SHADOW_DOPPLER_SHARE and any(
        other.ranges_m[1] < fragment.ranges_m[1] - SAME_BODY_M
        and (other.moves or len(other.points) > 0.2 * len(fragment.points))
        for other in others
    )


def _is_body(fragment: Fragment, others: list[Fragment]) -> bool:
    if len(fragment.points) < (0.15 if fragment.moves else 1.5) * len(fragment.counts):
        return False
    if (others and fragment.doppler_share < SHADOW_DOPPLER_SHARE) or fragment.pinned:
        return False
    explained = np.zeros(len(fragment.counts), bool)
    for other in others:
        start, stop = max(fragment.start, other.start), min(fragment.stop, other.stop)
        if _is_ghost(fragment, other, start, stop):
            explained[start - fragment.start : stop - fragment.start] = True
    return bool(fragment.counts[explained].sum() < 0.5 * len(fragment.points))


def _is_ghost(fragment: Fragment, source: Fragment, start: int, stop: int) -> bool:
    """A ghost has far fewer points than its source, or fewer and moves in step, or shares its cells."""
    mine, theirs = (slice(start - f.start, stop - f.start) for f in (fragment, source))
    margin = round(source.frame_rate_hz)  # a source can be unseen while its ghost, at another angle, is not
    around = source.strength[max(0, theirs.start - margin) : theirs.stop + margin]
    share = fragment.strength[mine].mean() / max(around.mean(), source.strength[theirs].mean(), 1e-9)
    both = (fragment.counts[mine] > 0) & (source.counts[theirs] > 0)
    apart_m = np.median(np.hypot(*(fragment.path[mine, :2] - source.path[theirs, :2]).T))
    if apart_m < SAME_BODY_M:
        return True
    if both.sum() < 3:
        return bool(share < FEW_POINTS)
    (range_m, radial_mps, stir_mps, across_m, rise_rad) = fragment.means[:, mine][:, both]
    (source_m, source_mps, source_stir_mps, source_across_m, source_rad) = source.means[:, theirs][:, both]
    farther, off_m = np.median(range_m - source_m) > 0, np.median(np.abs(range_m - source_m))
    unlike = np.sqrt(
        np.mean((radial_mps - source_mps) ** 2) / (np.mean(radial_mps**2 + source_mps**2) + 1e-9)
    )
    if unlike < IN_STEP and off_m < SAME_CELLS_M:
        return True
    # Doppler past the radar's limit spoils a point's direction, but not its range.
    misdirected = off_m < ONE_RANGE_M and fragment.seen_s < min(BRIEF_S, 0.5 * source.seen_s)
    bounced = np.median(np.abs(across_m - source_across_m)) < SAME_BODY_M
    bounced &= np.median(np.abs(rise_rad - source_rad)) > BOUNCE_RAD
    if share < FEWER_POINTS and (misdirected or (farther and (unlike < IN_STEP or bounced))):
        return True  # a detour is never shorter
    plain = fragment.doppler_share > BODY_DOPPLER_SHARE
    if apart_m < REACH_M and not (fragment.travels or source.travels):  # a door, or their image in it
        together = max(_correlation(stir_mps, source_stir_mps), abs(_correlation(radial_mps, source_mps)))
        if together > TOGETHER or (farther and share < FEWER_POINTS and not plain):
            return True
    lasting = fragment.seen_s > np.clip(0.25 * source.seen_s, *LASTING_S)
    return bool(share < FEW_POINTS and not (lasting and plain and unlike > INDEPENDENT))


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.mean((one - one.mean()) * (other - other.mean())) / (one.std() * other.std() + 1e-9))
