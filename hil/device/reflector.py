"""Calibrating a board against a corner reflector, with the firmware's own measurement."""

import itertools
import re
import time
from pathlib import Path

import numpy as np

from hil.device.board import Board
from hil.device.calibration import Calibration, as_simulated
from hil.device.console import halt_cause
from hil.errors import BoardError
from simradar.dsp.point_cloud import point_cloud
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.render.points import render_points
from simradar.ti.boards import board_of, decoded_masks
from simradar.ti.points import packet_points

REPORT = re.compile(r"compRangeBiasAndRxChanPhase((?: +-?\d+\.?\d*){17,25}) *[\r\n]")
MEASURE = "measureRangeBiasAndRxChanPhase"
REPORTS = 20
TIMEOUT_S = 10.0
WINDOW_M = 0.4  # the whole width that the firmware searches
MAX_BIAS_SPREAD_M = 0.01
MIN_RCS_M2 = 0.3  # a corner with 5 cm edges has six times as much
MIN_SNR_DB = 18.0  # as SDK 3 reports it
MAX_AZIMUTH_DEG = 10.0
MIN_COHERENCE = 0.95
MIN_WEIGHT = 0.3  # the channels of a working board lie within 10 dB of each other


def calibrate(board: Board, distance_m: float = 1.5, radar: str | Path | Radar | None = None) -> Calibration:
    """Measure against a still reflector on the boresight, and keep the result for this board.

    A board on SDK 1 has no name to keep it under, so there it is only returned.
    """
    radar = measuring_radar(board, distance_m, radar)
    assert radar.board is not None
    board.cue(f"reflector {distance_m:.3f}")
    board.start(radar, calibrated=False)
    heard, deadline = "", time.monotonic() + TIMEOUT_S
    while len(reports := REPORT.findall(heard)) < REPORTS:
        heard += board.console.unprompted()
        if cause := halt_cause(heard):
            raise BoardError(f"{board.device}: {cause}")
        if time.monotonic() > deadline:
            raise BoardError(f"{board.device} printed no measurements. This needs SDK 1.1 or later.")
    packets = [arrival.packet for arrival in itertools.islice(board.arrivals(), board.stream.backlog)]
    board.stop()
    calibration = _average(
        np.array([report.split() for report in reports], float), board_of(radar.board).rx_signs
    )
    if calibration is None or not _shows_reflector(radar, packet_points(packets, radar), distance_m):
        raise BoardError(
            f"found no strong, steady echo at {distance_m:g} m, so nothing was kept. Put a corner reflector "
            "straight ahead at the antennas' height, clear of other things, and keep still."
        )
    if board.identity:
        calibration.store(board.identity)
    return calibration


def measuring_radar(board: Board, distance_m: float, source: str | Path | Radar | None) -> Radar:
    """That radar or the board's preset, set up to measure. Slow frames leave time for a printed line."""
    if not 1 <= distance_m <= 8:
        raise InputError(f"the reflector must be 1 to 8 m away, not {distance_m:g}. Check --distance.")
    if board.firmware.tracks:
        raise BoardError(
            f"{board.device}: the people-tracking firmware has no command to measure, and sees nothing that "
            "is still. Flash the out-of-box demo, run `hil calibrate`, and flash this one again: the "
            "calibration is kept for the chip, and is sent to either firmware."
        )
    asked = {"on": 1, "distance_m": round(distance_m, 3), "window_m": WINDOW_M}
    preset = as_simulated(board.radar_for(source))  # without any calibration of its own
    assert preset.board is not None
    if len(set(decoded_masks(preset.board))) * preset.rx != 4 * len(board_of(preset.board).tx):
        raise InputError(
            f"radar '{preset.name}' leaves antennas off, and all must be measured. Leave out --radar."
        )
    others = (pair for pair in preset.board.arguments if not pair[0].startswith(MEASURE))
    arguments = [*others, *((f"{MEASURE}.{name}", value) for name, value in asked.items())]
    return preset.changed(
        detection={"clutter_removal": False},
        frame={"period_s": max(0.1, preset.frame.period_s)},
        board={"arguments": arguments},
    )


def _shows_reflector(radar: Radar, points: np.ndarray, distance_m: float) -> bool:
    """The firmware measures whatever is strongest in its window, and furniture would spoil every angle."""
    near = points[np.abs(np.linalg.norm(points[:, :3], axis=1) - distance_m) < WINDOW_M / 2]
    if not len(near):
        return False
    x_m, y_m, _, _, level_db = near[near[:, 4].argmax()]
    if radar.intensity == "snr_db":  # against the still room around it, which is what spoils a measurement
        least_db = MIN_SNR_DB
    else:
        weakest = render_points(radar, [[0, distance_m, 0]], [[0, 0, 0]], [MIN_RCS_M2])
        least_db = float(point_cloud(radar, weakest)[:, 4].max())
    return bool(level_db >= least_db and abs(np.degrees(np.arctan2(x_m, y_m))) <= MAX_AZIMUTH_DEG)


def _average(reports: np.ndarray, rx_signs: tuple[int, ...]) -> Calibration | None:
    """None unless the measurements agree with each other."""
    bias_m, weights = reports[:, 0], reports[:, 1::2] + 1j * reports[:, 2::2]
    weights *= np.resize(rx_signs, weights.shape[1])
    weights *= np.exp(-1j * np.angle(weights[:, :1]))  # a phase common to all channels means nothing
    mean = weights.mean(axis=0)
    coherence = np.abs(mean).sum() / max(np.abs(weights).mean(axis=0).sum(), 1e-9)
    at_edge = abs(np.median(bias_m)) > 0.4 * WINDOW_M
    if (
        bias_m.std() > MAX_BIAS_SPREAD_M
        or coherence < MIN_COHERENCE
        or at_edge
        or np.abs(mean).min() < MIN_WEIGHT
    ):
        return None
    return Calibration(
        range_bias_m=round(float(np.median(bias_m)), 4),
        weights=tuple(
            (round(weight.real, 4), round(weight.imag, 4))
            for weight in [*mean.tolist(), *[1] * (12 - len(mean))]
        ),
    )
