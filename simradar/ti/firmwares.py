"""The programs that TI's boards run: which commands each takes, what it sends, and how it detects."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from simradar.radar import Radar
from simradar.ti.commands import NAMES

DB_PER_BIT = 6.0206


def _accelerator_step_db(channels: int) -> float:
    """The hardware accelerator divides its sum over channels by a power of two."""
    return DB_PER_BIT / 512 * (1 << (channels - 1).bit_length()) / channels


@dataclass(frozen=True)
class Firmware:
    """One version of the out-of-box demo."""

    version: tuple[int, int, int, int]
    commands: tuple[str, ...]  # its settings, in the order to send them
    per_subframe: tuple[str, ...] = ()  # those that begin with a sub-frame index
    groups_in_cfar: bool = False  # `cfarCfg` ends with a grouping flag, and takes its threshold in dB
    threshold_step_db: Callable[[int], float] = _accelerator_step_db  # one unit, for so many channels
    max_points: int = 100
    max_points_with_elevation: int = 64
    radar_memory_bytes: int = 393_216
    low_power_adc: bool = True  # whether `lowPower` can turn it on

    @property
    def sdk(self) -> str:
        return "{}.{}".format(*self.version)

    def knows(self, command: str) -> bool:
        return command in (*self.commands, "sensorStop", "flushCfg", "sensorStart", "version")

    def argument_names(self, command: str) -> list[str]:
        """After the sub-frame index, if it takes one."""
        return [name for name in NAMES[command] if name != "grouping" or self.groups_in_cfar]


_EVERY_DEMO = (
    "dfeDataOutputMode", "channelCfg", "adcCfg", "adcbufCfg", "profileCfg", "chirpCfg", "frameCfg",
    "lowPower", "guiMonitor", "cfarCfg", "peakGrouping", "multiObjBeamForming", "clutterRemoval",
    "calibDcRangeSig", "compRangeBiasAndRxChanPhase", "measureRangeBiasAndRxChanPhase", "CQRxSatMonitor",
    "CQSigImgMonitor", "analogMonitor",
)  # fmt: skip
_SINCE_SDK_1_2 = ("lowPower", "CQRxSatMonitor", "CQSigImgMonitor", "analogMonitor")
_AFTER_XWR14XX = ("bpmCfg", "extendedMaxVelocity", "lvdsStreamCfg")
_PER_SUBFRAME = (
    "guiMonitor", "cfarCfg", "peakGrouping", "multiObjBeamForming", "clutterRemoval", "adcbufCfg",
    "calibDcRangeSig", "nearFieldCfg", "cfarFovCfg", "aoaFovCfg", *_AFTER_XWR14XX,
)  # fmt: skip

XWR14XX_DEMO = Firmware((2, 1, 0, 4), _EVERY_DEMO)
_ES2_DEMO = replace(XWR14XX_DEMO, version=(1, 2, 0, 5), radar_memory_bytes=262_144, low_power_adc=False)
XWR14XX_DEMOS = {
    "1.1": replace(
        _ES2_DEMO, version=(1, 1, 0, 2), commands=tuple(c for c in _EVERY_DEMO if c not in _SINCE_SDK_1_2)
    ),
    "1.2": _ES2_DEMO,
    "2.1": XWR14XX_DEMO,
}
SDK_2_DEMO = Firmware(
    (2, 1, 0, 4),
    (*_EVERY_DEMO, *_AFTER_XWR14XX, "nearFieldCfg"),
    _PER_SUBFRAME,
    threshold_step_db=lambda channels: DB_PER_BIT / (256 * channels),
)
SDK_3_DEMO = Firmware(
    (3, 5, 0, 4),
    (
        *(command for command in _EVERY_DEMO if command != "peakGrouping"),
        *_AFTER_XWR14XX,
        *("cfarFovCfg", "aoaFovCfg", "calibData", "configDataPort", "queryDemoStatus"),
    ),
    _PER_SUBFRAME,
    groups_in_cfar=True,
    max_points=500,
    max_points_with_elevation=500,
)


@dataclass(frozen=True)
class OtherFirmware:
    """One that is only recognised, so that it can be refused by name."""

    name: str
    commands: tuple[str, ...]  # that give it away
    tlvs: tuple[int, ...] = ()  # that it sends in place of the demo's points


OTHER_FIRMWARES = (
    OtherFirmware("TI's people-tracking firmware", ("dynamicRACfarCfg", "antGeometry0"), (1000, 1020, 1021)),
    OtherFirmware("the IWRL6432's firmware (MMWAVE-L-SDK)", ("chirpComnCfg", "chirpTimingCfg"), (301,)),
    OtherFirmware("one of TI's tracking firmwares", ("trackingCfg", "gatingParam", "gtrack")),
    OtherFirmware("TI's vital-signs firmware", ("vitalSignsCfg", "vitalsign")),
    OtherFirmware("TI's level-sensing firmware", ("RangeLimitCfg",)),
    OtherFirmware("TI's obstacle-detection firmware", ("dbscanCfg", "occStateMach")),
    OtherFirmware("the demo for an AWR294x or a cascade", ("intfMitg", "intfMitigCfg")),
)


def processing_s(radar: Radar, points: int) -> float:
    """The xWR14xx demo's time for a frame.

    A real board took 1.8 ms and 60 µs a point, for 256 x 16 cells on 8 channels. Larger cubes are allowed
    for in proportion. Clutter removal has not been measured, so it is allowed as long again as the cube.
    """
    cube_s = 1.8e-3 * max(1, radar.range_bins * radar.frame.loops * radar.tx * radar.rx / (256 * 16 * 8))
    return cube_s * (1 + radar.detection.clutter_removal) + 60e-6 * points
