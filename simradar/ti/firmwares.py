"""The programs that TI's boards run: which commands each takes, what it sends, and how it detects."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from simradar.errors import InputError
from simradar.radar import Radar
from simradar.settings import unknown
from simradar.ti.boards import XWR14XX, Board, board_of
from simradar.ti.commands import BOXES, GRAMMAR, Arguments, names_in, usual_in

DB_PER_BIT = 6.0206


def _accelerator_step_db(channels: int) -> float:
    """The hardware accelerator divides its sum over channels by a power of two."""
    return DB_PER_BIT / 512 * (1 << (channels - 1).bit_length()) / channels


@dataclass(frozen=True)
class Firmware:
    """One version of the out-of-box demo, or of the people-tracking firmware."""

    version: tuple[int, int, int, int]
    commands: tuple[str, ...]  # its settings, in the order to send them
    per_subframe: tuple[str, ...] = ()  # those that begin with a sub-frame index
    chain: Literal["sdk2", "sdk3", "wall", "ceiling"] = "sdk2"  # how it detects; the last two also track
    dialect: Mapping[str, str] = field(default_factory=dict, hash=False)  # where its grammar is not the usual
    threshold_step_db: Callable[[int], float] = _accelerator_step_db  # one unit, for so many channels
    max_points: int = 100
    max_points_with_elevation: int = 64
    radar_memory_bytes: int | None = None  # if it cannot use all of the chip's
    low_power_adc: bool = True  # whether `lowPower` can turn it on

    @property
    def sdk(self) -> str:
        return "{}.{}".format(*self.version)

    @property
    def tracks(self) -> bool:
        return self.chain in ("wall", "ceiling")

    @property
    def name(self) -> str:
        if self.tracks:
            return f"the people-tracking firmware for a {self.chain}"
        return f"the out-of-box demo of SDK {self.sdk}" + " on an xWR14xx" * (not self.per_subframe)

    def knows(self, command: str) -> bool:
        return command in (*self.commands, "sensorStop", "flushCfg", "sensorStart", "version")

    def argument_names(self, command: str) -> list[str]:
        """After the sub-frame index, if it takes one."""
        return names_in(self.dialect.get(command, GRAMMAR[command]))

    def usual(self, command: str) -> Arguments:
        """The arguments that follow from no setting of a `Radar`, with their usual values."""
        return usual_in(self.dialect.get(command, GRAMMAR[command]))

    def line(self, command: str, arguments: Mapping[str, float]) -> str:
        values = {**self.usual(command), **arguments}
        words = [f"{values[name]:.9g}" for name in self.argument_names(command) if name in values]
        return " ".join([command, *["-1"] * (command in self.per_subframe), *words])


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

_NO_GROUPING = {"cfarCfg": GRAMMAR["cfarCfg"].removesuffix(" grouping")}
_BY_RECEIVER = {"adcbufCfg": GRAMMAR["adcbufCfg"].replace("by_receiver=0", "by_receiver=1")}

XWR14XX_DEMO = Firmware((2, 1, 0, 4), _EVERY_DEMO, dialect=_NO_GROUPING)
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
    dialect=_NO_GROUPING | _BY_RECEIVER,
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
    "sdk3",
    _BY_RECEIVER,
    max_points=500,
    max_points_with_elevation=500,
)
SDK_3_VERSIONS = {
    "3.2": (3, 2, 0, 4),
    "3.3": (3, 3, 0, 3),
    "3.4": (3, 4, 0, 3),
    "3.5": (3, 5, 0, 4),
    "3.6": (3, 6, 0, 0),
}
_SINCE = {"configDataPort": (3, 4), "queryDemoStatus": (3, 4), "calibData": (3, 5)}

_SCAN = (
    "dynamicRACfarCfg", "staticRACfarCfg", "dynamicRangeAngleCfg", "dynamic2DAngleCfg", "staticRangeAngleCfg",
    "fineMotionCfg", "bpmCfg", "fovCfg",
)  # fmt: skip
WALL_TRACKING = Firmware(
    (3, 5, 0, 4),
    (
        *_EVERY_DEMO[: _EVERY_DEMO.index("guiMonitor")],
        *_SCAN,
        *("antGeometry0", "antGeometry1", "antPhaseRot", "compRangeBiasAndRxChanPhase"),
        *BOXES,
        *("sensorPosition", "gatingParam", "stateParam", "allocationParam", "maxAcceleration", "trackingCfg"),
    ),
    ("adcbufCfg", *_SCAN),
    "wall",
    _BY_RECEIVER | {"trackingCfg": GRAMMAR["trackingCfg"] + " boresight_filter"},  # which may be left off
    max_points=150,
    max_points_with_elevation=150,
)
CEILING_TRACKING = replace(
    WALL_TRACKING,
    chain="ceiling",
    dialect={
        **WALL_TRACKING.dialect,
        "dynamic2DAngleCfg": "zoom neighbours=1 expansion_cells expansion_ratio expansion_snr local_maximum",
    },
    max_points=750,
    max_points_with_elevation=750,
)


def demo_for(board: Board, sdk: str | None = None) -> Firmware:
    """The out-of-box demo of this board, by default of SDK 2.1 for the xWR14xx and of 3.5 for the rest."""
    versions = XWR14XX_DEMOS if board.chip is XWR14XX else SDK_3_VERSIONS
    if sdk is not None and sdk not in versions:
        raise InputError(unknown(f"{board.chip.name} SDK", sdk, list(versions)))
    if board.chip is XWR14XX:
        return XWR14XX_DEMOS[sdk or XWR14XX_DEMO.sdk]
    version = SDK_3_VERSIONS[sdk or SDK_3_DEMO.sdk]
    known = (c for c in SDK_3_DEMO.commands if version >= _SINCE.get(c, ()))
    commands = tuple(command for command in known if command != "bpmCfg" or board.demo_uses_dsp)
    return replace(SDK_3_DEMO, version=version, commands=commands)


def firmware_of(radar: Radar, sdk: str | None = None) -> Firmware:
    """The one whose detection this radar has. `sdk` chooses among the versions of the out-of-box demo."""
    assert radar.board is not None
    board, detection = board_of(radar.board), radar.detection
    if detection.capon:
        return CEILING_TRACKING if detection.capon.ceiling else WALL_TRACKING
    return demo_for(board, sdk) if detection.sdk3 or board.chip is XWR14XX else SDK_2_DEMO


@dataclass(frozen=True)
class OtherFirmware:
    """One of which only the chirps are read."""

    name: str
    commands: tuple[str, ...]  # that give it away


STUDIO = "mmWave Studio"  # it only captures samples, so no detection of its own is left out
LOW_POWER_FIRMWARE = OtherFirmware(
    "the IWRL6432's firmware (MMWAVE-L-SDK)", ("chirpComnCfg", "chirpTimingCfg")
)
OTHER_FIRMWARES = (
    LOW_POWER_FIRMWARE,
    OtherFirmware("TI's vital-signs firmware", ("vitalSignsCfg", "vitalsign")),
    OtherFirmware("TI's vehicle-occupancy firmware", ("cuboidDef", "coeffMatrixRow")),
    OtherFirmware("TI's older people-tracking firmware", ("doaCfg",)),
    OtherFirmware("TI's area-scanner firmware", ("staticDetectionCfg", "heatmapGenCfg")),
    OtherFirmware("TI's level-sensing firmware", ("RangeLimitCfg",)),
    OtherFirmware("TI's obstacle-detection firmware", ("dbscanCfg",)),
)


def processing_s(radar: Radar, points: int) -> float:
    """The xWR14xx demo's time for a frame.

    A real board took 1.8 ms and 60 µs a point, for 256 x 16 cells on 8 channels. Larger cubes are allowed
    for in proportion. Clutter removal has not been measured, so it is allowed as long again as the cube.
    """
    cube_s = 1.8e-3 * max(1, radar.range_bins * radar.frame.loops * radar.tx * radar.rx / (256 * 16 * 8))
    return cube_s * (1 + radar.detection.clutter_removal) + 60e-6 * points
