"""Our gaits beside motion capture, through one radar, with the same body and speed."""

from pathlib import Path

import numpy as np

import kinematics
from simradar.data.recording import Recording
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.sim2real.spectrogram_statistics import spectrogram_statistics
from simradar.synth.clips import choose_clip
from simradar.synth.recipe import Recipe
from simradar.synth.simulation import Simulation

MEASURES = ("speed (m/s)", "upper envelope / speed", "lower envelope / speed", "torso line spread (m/s)")
SLOWEST_MPS = 0.3
OUR_LANE_M = (0.3, 10.0)  # our gait needs room to brake and turn
SECONDS = 45.0  # a slow walker has then been up the lane and down again


def _on_a_lane(
    activity: str, subject: int, lane_m: tuple[float, float], clip: Path | None = None, pace: float = 1.0
) -> Simulation:
    # Without its idle time `idrad` reaches 7.6 m/s, so that a jogger's feet do not alias.
    radar = Radar.load("idrad").changed(chirp={"idle_s": 0.0}, spectrogram={"range_m": (0.5, 10.01)})
    near_m, far_m = lane_m
    lane = ((-0.3, near_m), (0.3, near_m), (0.3, far_m), (-0.3, far_m))
    recipe = Recipe().changed(
        seconds=SECONDS,
        placement={"area_m": lane, "route": "straight", "facing_deg": 3, "pace": (pace, pace)},
        room={"preset": "open"},
        physics={"clutter": False, "noise": False, "leakage": False},
    )
    file = choose_clip(clip, None).changed(name=activity) if clip else None
    return Simulation(recipe=recipe, radar=radar, activity=activity, subject=subject, clip=file)


def _ranges_m(recording: Recording) -> np.ndarray:
    assert recording.joints_m is not None
    return recording.joints_m[:, 0, kinematics.JOINTS.index("pelvis"), 1]


def _speed_mps(recording: Recording) -> float:
    return float(np.ptp(_ranges_m(recording)) / np.ptp(recording.time_s))


def matched_pair(
    clip: Path, activity: str, subject: int, lane_m: tuple[float, float] = (2.0, 7.0)
) -> tuple[Recording, Recording]:
    """A clip of straight travel within `lane_m`, and the same subject in our gait at its speed and range."""
    if not isinstance(gait := kinematics.ACTIVITIES.get(activity), kinematics.Gait):
        raise InputError(f"'{activity}' is not a gait. Use walk, jog or limp.")
    captured = _on_a_lane(activity, subject, lane_m, clip).recording()
    if _speed_mps(captured) < SLOWEST_MPS:
        raise InputError(f"{clip}: it travels at {_speed_mps(captured):.1f} m/s. Use a straight {activity}.")
    activity, wished_mps = f"matched_{activity}", _speed_mps(captured)
    kinematics.register_activity(activity, kinematics.Gait(lambda style: wished_mps, gait.animate))
    motion = _on_a_lane(activity, subject, OUR_LANE_M).scene.motions[0]
    ranges_m = motion.joints_m(np.arange(0, SECONDS, 0.1))[:, 0, 1]
    usual_mps = np.abs(np.diff(ranges_m))[(ranges_m[1:] > 3) & (ranges_m[1:] < 7)].mean() / 0.1
    pace = _speed_mps(captured) / usual_mps
    ours = _on_a_lane(activity, subject, OUR_LANE_M, pace=pace)
    time_s = np.arange(ours.frames, dtype=np.float64) * ours.radar.frame.period_s
    within = ours.truth(time_s)["joints_m"][:, 0, 0, 1] < _ranges_m(captured).max()
    start = int(np.argmax(within[1:] & ~within[:-1])) + 1
    return captured, next(ours.pieces(start + captured.frames)).cut(start)


def measures(recording: Recording) -> list[float]:
    """The values of `MEASURES`; the envelopes are those that a tenth of the frames pass."""
    samples, speed_mps = spectrogram_statistics(recording).samples, _speed_mps(recording)
    return [
        speed_mps,
        float(np.quantile(samples["upper_envelope_mps"], 0.9)) / speed_mps,
        float(np.quantile(samples["lower_envelope_mps"], 0.1)) / speed_mps,
        float(np.ptp(np.quantile(samples["torso_mps"], [0.1, 0.9]))),
    ]
