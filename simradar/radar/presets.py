"""The radars that have names."""

from collections.abc import Callable

from simradar.radar.model import Radar
from simradar.ti.cfg_reader import read_cfg

# The threshold is 10 dB: at the usual 15, clutter removal leaves too little of someone squatting beyond 3 m.
IWR1443_CFG = """
channelCfg 15 7 0
profileCfg 0 77 7 7 57.14 0 0 70 1 240 4884 0 0 30
chirpCfg 0 0 0 0 0 0 0 1
chirpCfg 1 1 0 0 0 0 0 4
chirpCfg 2 2 0 0 0 0 0 2
frameCfg 0 2 16 0 50 1 0
lowPower 0 1
guiMonitor 1 0 0 0 0 1
cfarCfg 0 2 8 4 3 0 640
peakGrouping 1 0 1 1 229
multiObjBeamForming 1 0.5
clutterRemoval 1
"""


def _iwr1443() -> Radar:
    return read_cfg(IWR1443_CFG, "iwr1443")


def _idrad() -> Radar:
    """IDRad's published chirps. The mount, beam, link budget and high-pass are our own choices."""
    broad_beam = ((-90, -30), (-60, -12), (-30, -3), (0, 0), (30, -3), (60, -12), (90, -30))
    return Radar.checked(
        {
            "name": "idrad",
            "product": "spectrogram",
            "chirp": {
                "start_hz": 77e9,
                "slope_hz_per_s": 11.71875e12,
                "sample_rate_hz": 2e6,
                "samples": 256,
                "ramp_s": 128e-6,
                "idle_s": 128e-6,
                "complex_samples": False,
            },
            "frame": {"loops": 256, "period_s": 1 / 15},
            "antennas": {
                "tx_m": [(0, 0, 0)],
                "rx_m": [(0, 0, 0)],
                "two_way_gain_db": 19,
                "azimuth_pattern": broad_beam,
                "elevation_pattern": broad_beam,
            },
            "receiver": {"high_pass_hz": [40e3, 40e3]},
            "mount": {"height_m": 1.0},
        }
    )


PRESETS: dict[str, Callable[[], Radar]] = {"iwr1443": _iwr1443, "idrad": _idrad}
