import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from simradar import InputError, explain
from simradar.ti.cfg_reader import read_cfg

LUA = """
-- ar1.FrameConfig(0, 0, 1, 8, 40, 0, 0, 1)
local SAMPLES = 2 * 64 -- per chirp
setup.loops = 0x40
ar1.ChanNAdcConfig(1, 0, 1, 1, 1, 1, 1, 2, 1, 0)
if (ar1.ProfileConfig(0, 77, 20, 6, 50, 0, 0, 0, 0, 0, 0, 50, 0, SAMPLES, 4000, 0, 131072, 30) == 0) then
    WriteToLog("the end\\n", "green")
end
ar1.ChirpConfig(0, 0, 0, 0, 0, 0, 0, 1, 0, 0)
ar1.ChirpConfig(1, 1, 0, 0, 0, 0, 0, 0, 0, 1)
ar1.FrameConfig(0, 1, frames_from_the_user, setup.loops,
                50, 0, 0, 1)
"""
PROFILE = {"startFreqConst": 77, "idleTimeConst": 20, "adcStartTimeConst": 6, "rampEndTime": 50}
PROFILE |= {"freqSlopeConst": 50, "numAdcSamples": 128, "digOutSampleRate": 4000}
RF = {
    "rlChanCfg_t": {"rxChannelEn": "0xF", "txChannelEn": "0x5"},
    "rlProfiles": [{"rlProfileCfg_t": {f"{k}_unit": v for k, v in PROFILE.items()} | {"rxGain_dB": "0x1E"}}],
    "rlChirps": [
        {"rlChirpCfg_t": {"chirpStartIdx": n, "chirpEndIdx": n, "txEnable": mask}}
        for n, mask in enumerate(("0x1", "0x4"))
    ],
    "rlFrameCfg_t": {"chirpStartIdx": 0, "chirpEndIdx": 1, "numLoops": 64, "framePeriodicity_msec": 50},
}
JSON = json.dumps({"mmWaveDevices": [{"rfConfig": RF}]}, indent=1)
TABLES = {
    "channel": dict.fromkeys(("tx0En", "tx2En", "rx0En", "rx1En", "rx2En", "rx3En"), 1),
    "adc": {"formatVal": 1, "IQSwap": 0},
    "profile": PROFILE,
    "chirp": {"chirpStartIdx": 1, "chirpEndIdx": 1, "tx3Enable": 1},
    "frame": {"fchirpStartIdx": 0, "fchirpEndIdx": 1, "loopCount": 64, "periodicity": 50},
}
XML = "<setup>{}</setup>".format(
    "".join(
        f"<apiname_{name}_cfg>"
        + "".join(f'<param name="{k}" value="{v}" />' for k, v in table.items())
        + f"</apiname_{name}_cfg>"
        for name, table in TABLES.items()
    )
)


@pytest.mark.parametrize("text", [LUA, JSON, XML], ids=["lua", "json", "xml"])
def test_each_kind_of_set_up_gives_the_same_radar(text, caplog):
    radar = read_cfg(text)
    assert radar.cube_shape == (64, 2, 4, 128) and radar.board.tx_masks == (1, 4)
    assert (radar.frame_rate_hz, radar.range_bin_m, radar.max_speed_mps) == approx(
        (20, 0.0937, 6.85), rel=2e-3
    )
    assert radar.problems() == explain(radar)["not_simulated"] == [] and "--board" in caplog.text
    assert read_cfg(text, board="iwr1843").board.chip == "xWR18xx"


def test_a_scripts_branch_for_each_chip_needs_the_board():
    branches = "if (partId == 1642) then SAMPLES = 64 elseif (partId == 1843) then\n"
    branches += "SAMPLES = 96\nelse\nSAMPLES = 100\nend\n"
    script = LUA.replace("ar1.Chan", branches + "ar1.Chan")
    assert [read_cfg(script, board=board).chirp.samples for board in ("iwr1843", "iwr1443")] == [96, 100]
    with pytest.raises(InputError, match=r"samples.*--board"):
        read_cfg(script)


@pytest.mark.parametrize(
    "text",
    [
        LUA.replace("2 * 64", "io.read()"),
        LUA + "for loops = 16, 64 do ar1.FrameConfig(0, 1, 1, loops, 50, 0, 0, 1) end",
        LUA + "if fast then ar1.FrameConfig(0, 1, 1, 16, 50, 0, 0, 1) end",
        json.dumps({"mmWaveDevices": [{"rfConfig": RF | {"rlProfiles": []}}]}),
        XML[:-20],
    ],
    ids=["input", "loop", "branch", "empty", "cut"],
)
def test_what_a_set_up_leaves_open_is_refused(text):
    with pytest.raises(InputError, match="mmWave Studio"):
        read_cfg(text)


@given(
    st.sampled_from([LUA, JSON, XML]),
    st.floats(0, 1),
    st.integers(0, 9),
    st.text('0-19e."(), \n', max_size=4),
)
def test_a_damaged_set_up_loads_or_gets_a_clear_error(text, place, cut, junk):
    start = int(place * len(text))
    try:
        assert read_cfg(text[:start] + junk + text[start + cut :], "mine").range_bin_m > 0
    except InputError as error:
        assert str(error).startswith("mine: ")
