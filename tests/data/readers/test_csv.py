import pytest
from pytest import approx

from simradar import InputError, import_recordings, load_recording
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


@pytest.mark.parametrize("cell", ["", "NaN", "inf"])
def test_a_missing_time_does_not_hide_the_frame_rate(table, cell):
    recording, _ = table(f"frame,time,x,y,v\n1,{cell},0,2,1\n2,0.1,0,2,1\n4,0.3,0,2,1", frame_rate_hz=None)
    assert (recording.frame_rate_hz, recording.point_counts.tolist()) == (10, [1, 1, 0, 1])


def test_the_mount_is_kept_without_a_radar(tmp_path):
    source = write(tmp_path / "a.csv", CLEAN)

    def mount(out, **options):
        imported = import_recordings("csv", source, tmp_path / out, frame_rate_hz=10, **options)
        return load_recording(imported.recordings[0]).mount

    assert mount("given", height_m=2, tilt_deg=-15).model_dump() == {"height_m": 2, "tilt_deg": -15}
    assert mount("radar", radar="idrad").height_m == 1
    assert mount("unknown") is None


@pytest.mark.parametrize("counter", ["frame", "row"])
@pytest.mark.parametrize(("true_hz", "read_hz"), [(30, 30), (10, 10), (20.5, 20)])
def test_the_clock_overrules_a_radar_with_another_frame_rate(table, iwr1443, counter, true_hz, read_hz):
    rows = "".join(f"\n{frame},{frame / true_hz},0,2,0,1,9" for frame in range(40))
    recording, notes = table(f"{counter},time,x,y,z,v,snr{rows}", frame_rate_hz=None, radar=iwr1443)
    assert (recording.frame_rate_hz, recording.frames) == (approx(read_hz), 40)
    assert ("time follows the column" in notes) == (read_hz != 20)


def test_beside_a_radar_the_time_need_not_be_a_number(table, iwr1443):
    recording, _ = table("frame,time,x,y,v\n1,12:00:00,0,2,1", frame_rate_hz=None, radar=iwr1443)
    assert recording.frame_rate_hz == approx(20)


def test_milliseconds_are_not_taken_for_seconds(table):
    with pytest.raises(InputError, match="time_ms"):
        table("time,x,y,v\n0,0,2,1\n100,0,2,1\n200,0,2,1")


def test_dates_are_times_unless_they_are_whole_seconds(table):
    rows = "".join(f"\n2024-05-01 {time},0,2,1" for time in ("11:59:59.9", "12:00:00", "12:00:00.100"))
    recording, _ = table("timestamp,x,y,v" + rows, frame_rate_hz=None)
    assert (recording.frame_rate_hz, recording.frames) == (10, 3)
    with pytest.raises(InputError, match="Add a frame column"):
        table("timestamp,x,y,v" + rows.replace(".9", "").replace(".100", ""), frame_rate_hz=None)


def test_labels_in_the_table_are_not_passed_over_in_silence(table):
    assert "activity column is not read" in table("frame,x,y,v,Activity\n1,0,2,1,walk")[1]
