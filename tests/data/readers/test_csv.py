import pytest
from pytest import approx

from simradar import InputError
from tests.data.outside_files import read, write

CLEAN = "frame,x,y,z,velocity,intensity\n7,0.5,2.25,-0.1,-1.5,40\n7,0.25,2,0,0.5,20\n9,0,3,1,0,60\n"
POINTS = [0.5, 2.25, -0.1, -1.5, 40, 0.25, 2, 0, 0.5, 20, 0, 3, 1, 0, 60]
HEADER, *ROWS = CLEAN.splitlines()


@pytest.fixture
def table(tmp_path):
    return lambda text, **options: read(
        "csv", write(tmp_path / "a.csv", text), **{"frame_rate_hz": 10} | options
    )


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        "My walk, take 2\n\n" + CLEAN.replace("\n9", f"\n,,,,,\n\n{HEADER}\n9"),
        CLEAN.replace(HEADER, '"Frame #", X [m], Y (m), pos_z, Doppler (m/s), Intensity dB'),
        "\n".join(",".join(["note", *line.split(",")[::-1]]) for line in CLEAN.splitlines()),
        "\n".join([HEADER, ROWS[2], *ROWS[:2]]),
        "Frame,x_cm,y_cm,z_cm,v,peakVal\n7,50,225,-10,-1.5,100\n7,25,200,0,0.5,10\n9,0,300,100,0,1000",
    ],
)
def test_tables_as_people_save_them(table, text):
    recording, notes = table(text)
    assert recording.points.ravel() == approx(POINTS)
    assert (recording.point_counts.tolist(), notes) == ([2, 0, 1], "")


def test_flags_say_what_the_file_cannot(table):
    text = CLEAN.replace("velocity", "snelheid")
    options = {"forward": "x", "unit": "cm", "positive": "approaching", "intensity": "snr_tenths"}
    recording, _ = table(text, columns={"velocity": "Snelheid"}, **options)
    assert recording.points[0] == approx([-0.0225, 0.005, -0.001, 1.5, 4])
    assert recording.intensity == "snr_db"


@pytest.mark.parametrize("header", ["time (ms),x,y,v", "time (ms),x,y,v,frame"])
def test_time_gives_the_frame_rate(table, header):
    rows = "".join(
        f"\n{50 * frame},0,2,1" + f",{frame}" * ("frame" in header) for frame in (0, 1, 2, 2, 3, 5)
    )
    recording, notes = table(header + rows, frame_rate_hz=None)
    assert (recording.frame_rate_hz, recording.point_counts.tolist()) == (20, [1, 1, 2, 1, 0, 1])
    assert "no z column" in notes


def test_incomplete_points_are_counted_and_empty_frames_kept(table):
    recording, notes = table(CLEAN + "9,NaN,1,1,1,1\n11,,,,,\n")
    assert (recording.point_counts.tolist(), notes) == (
        [2, 0, 1, 0, 0],
        "dropped 1 points with missing values",
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("velocity", "foo"), "--columns velocity=NAME"),
        (CLEAN.replace("2.25", "two"), "line 2, column 'y'"),
        (CLEAN.replace(".", ","), "decimal commas"),
        (CLEAN.replace(",60", ',"1,200"'), "decimal mark"),
        (CLEAN.replace("intensity", "X"), "could each be x"),
        (CLEAN.replace("\n9", "\n99999999999"), "frame numbers span"),
        (f"{HEADER}\n1,500,2250,0,0,1", "--unit"),
        (HEADER + "\n1,2,-1,0,0,1" * 100, "--forward"),
        ("\n".join(ROWS), "no header"),
        (HEADER, "no points"),
    ],
)
def test_doubt_is_an_error_that_names_the_way_out(table, text, message):
    with pytest.raises(InputError, match=message):
        table(text)


def test_the_frame_rate_is_never_guessed(table):
    with pytest.raises(InputError, match="--frame-rate"):
        table(CLEAN, frame_rate_hz=None)
