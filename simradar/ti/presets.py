"""The radars that have a name, as `.cfg` files. Each is set up to see people in a room."""


def _chirps(*masks: int) -> str:
    return "\n".join(f"chirpCfg {turn} {turn} 0 0 0 0 0 {mask}" for turn, mask in enumerate(masks))


def _weights(*signs: int) -> str:
    return "compRangeBiasAndRxChanPhase 0 " + " ".join(f"{sign} 0" for sign in signs * 3)


def _sdk_3(profile: str, masks: tuple[int, ...], extra: str = "") -> str:
    """Grouping along Doppler keeps a person's points within what the serial port carries."""
    return f"""
channelCfg 15 {sum(masks)} 0
adcbufCfg -1 0 1 1 1
profileCfg 0 {profile}
{_chirps(*masks)}
frameCfg 0 {len(masks) - 1} 32 0 50 1 0
guiMonitor -1 1 0 0 0 0 1
cfarCfg -1 0 2 8 4 3 0 10 0
cfarCfg -1 1 0 4 2 3 1 6 1
multiObjBeamForming -1 1 0.5
clutterRemoval -1 1
cfarFovCfg -1 0 0.2 10
{extra}
"""


_AT_60_GHZ = "60 30 7 57.14 0 0 70 1 256 5209 0 0 158"
_TRACKING = f"""
channelCfg 15 7 0
adcbufCfg -1 0 1 1 1
{_chirps(1, 2, 4)}
"""

PRESETS = {
    # The threshold is 10 dB: at the usual 15, clutter removal leaves too little of a squat beyond 3 m.
    "iwr1443": """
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
""",
    "iwr1642": _sdk_3("77 39 7 57.14 0 0 70 1 256 5209 0 0 30", (1, 2), "lowPower 0 1"),
    "iwr1843": _sdk_3("77 7 7 57.14 0 0 70 1 256 5209 0 0 30", (1, 4, 2)),
    "iwr6843": _sdk_3(_AT_60_GHZ, (1, 4, 2)),
    "iwr6843-aop": _sdk_3(_AT_60_GHZ, (1, 2, 4), _weights(1, -1, 1, -1)),
    "iwr6843-ods": _sdk_3(_AT_60_GHZ, (1, 2, 4), _weights(1, -1, -1, 1)),
    # TI's settings for an ISK on a wall and an ODS on a ceiling, at full power: 10 dB less loses far people.
    "iwr6843-tracking": f"""{_TRACKING}
profileCfg 0 60.75 30 25 59.1 0 0 54.71 1 96 2950 2 1 36
frameCfg 0 2 96 0 55 1 0
dynamicRACfarCfg -1 4 4 2 2 8 12 4 8 5 8 0.4 1 1
dynamicRangeAngleCfg -1 0.75 0.001 1 0
dynamic2DAngleCfg -1 1.5 0.03 1 0 1 0.3 0.85 8
fovCfg -1 70 20
sensorPosition 2 0 15
""",
    "iwr6843-ceiling": f"""{_TRACKING}
profileCfg 0 61.2 60 17 50 0 0 55.27 1 64 2000 2 1 36
frameCfg 0 2 224 0 120 1 0
dynamicRACfarCfg -1 10 1 1 1 8 8 6 4 4 6 0.5 1 1
dynamicRangeAngleCfg -1 7 0.001 2 0
dynamic2DAngleCfg -1 5 1 1 1 15 2
antGeometry0 0 0 -1 -1 -2 -2 -3 -3 -2 -2 -3 -3
antGeometry1 0 -1 -1 0 0 -1 -1 0 -2 -3 -3 -2
fovCfg -1 64 64
staticBoundaryBox -3 3 -3 3 -0.5 3
boundaryBox -4 4 -4 4 -0.5 3
presenceBoundaryBox -4 4 -4 4 0.5 2.5
sensorPosition 2.9 0 90
gatingParam 3 2 2 3 4
stateParam 3 3 6 20 3 1000
allocationParam 20 20 0.05 20 1.5 20
maxAcceleration 1 0.1 1
trackingCfg 1 4 800 20 37 33 120 1
""",
}
