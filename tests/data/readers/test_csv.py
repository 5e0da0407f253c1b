import pytest
from pytest import approx

from simradar import InputError, import_recordings, load_recording
from simradar.data.summary import info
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
        "# " + CLEAN.replace(",", " "),
        CLEAN.replace(",", " ").replace("frame x y", "Frame # x (m) y [m]"),
        "\n".join([HEADER, *(f'"{number}",{row}' for number, row in enumerate(ROWS, 1))]),
        "% chirpCfg 0 0 0\n" * 70 + "Points: x, y, z, velocity, intensity\n" + CLEAN,
        "frame,x_m,y,z,v,intensity\n,m,cm,[dm],m/s,dB\n7,.5,225,-1,-1.5,40\n7,.25,200,0,.5,20\n9,0,300,10,0,60",
        CLEAN.replace("intensity", "SNR (0.1 dB)").replace("0\n", "00\n"),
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
        ("frame;x;y;v\n1;-709;4.385;1\n1;120;4.412;1", "decimal mark"),
        (CLEAN.replace(",z,", ",z_cm,"), "only z states a unit"),
        (CLEAN.replace(",", " ").replace("frame", "frame no"), "spaces out of the names"),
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


def test_inches_are_not_taken_for_another_unit(table):
    recording, _ = table("frame,x (in),y (in),v (ft/s)\n1,10,100,1")
    assert recording.points[0, :4] == approx([0.254, 2.54, 0, 0.3048])


def test_an_empty_column_is_a_missing_one(table):
    recording, notes = table("frame,x,y,z,v,snr,subject\n1,0,2,,1,,NA\n2,0,2,,1,,Ann")
    assert recording.points.tolist() == [[0, 2, 0, 1, 0]] * 2 and recording.subject == "Ann"
    assert "'snr' is empty" in notes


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


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("\n".join(ROWS), dict(zip(HEADER.split(","), range(6), strict=True))),
        (
            "\n".join(ROWS).replace(",", ";").replace(".", ","),
            dict(zip(HEADER.split(","), "012345", strict=True)),
        ),
        (CLEAN.replace("intensity", "intensity,note").replace(",40", ',40,"two\nlines"'), None),
        ("y,Frame,X,Y,Z,v,intensity\n" + "".join(f"2019,{row}\n" for row in ROWS), None),
        (
            "y,Y,Frame,X,Z,v,intensity\n1,2.25,7,0.5,-0.1,-1.5,40\n1,2,7,0.25,0,0.5,20\n1,3,9,0,1,0,60",
            {"y": "Y"},
        ),
        (
            CLEAN.replace("velocity", "D (km/h)").replace("-1.5", "-5.4").replace("0.5,20", "1.8,20"),
            {"velocity": "D (km/h)"},
        ),
        (CLEAN.replace("\n9", "\n8,0,0,0,0,0\n9"), None),
        (CLEAN.replace("\n9", "\n8,-999,-999,-999,-999,-999\n9"), None),
        *(
            ("\n".join([title, *ROWS, ",,,,,"]), dict(zip(HEADER.split(","), range(6), strict=True)))
            for title in ("0,1,2,3,4,5", "7")
        ),
        (
            "posx,x1,y1,z1,v1,snr1,x2,y2,z2,v2,snr2\n9,0.5,2.25,-0.1,-1.5,40,0.25,2,0,0.5,20\n"
            "9,,,,,,,,,,\n9,0,3,1,0,60,0,0,0,0,0",
            None,
        ),
        (
            'x,y,z,v,snr\n"[0.5, 0.25]","[2.25, 2]",[-0.1 0.],"[-1.5, 0.5]","[40, 20]"\n'
            "[],[],[],[],[]\n[0],[3],[1],[0],[np.int16(60)]",
            None,
        ),
    ],
)
def test_other_layouts(table, text, columns):
    recording, _ = table(text, columns=columns)
    assert recording.points.ravel() == approx(POINTS)
    assert recording.point_counts.tolist() == [2, 0, 1]


def test_a_number_in_brackets_is_no_list(table):
    with pytest.raises(InputError, match="line 2, column 'x'"):
        table(CLEAN.replace("7,0.5", "7,(0.5)"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mat", b"\x89\xff", "MATLAB"),
        ("a.npz", b"PK", "NumPy"),
        ("a.xlsx", b"PK", "workbook"),
        ("a.csv", '{\n "cfg": []}', "JSON"),
    ],
)
def test_other_formats_are_named(tmp_path, name, content, cause):
    write(tmp_path / "in" / name, content)
    for source in (tmp_path / "in", tmp_path / "in" / name):
        with pytest.raises(InputError, match=cause):
            import_recordings("csv", source, tmp_path / "out")


def test_a_unit_flag_that_a_name_contradicts_is_refused(table):
    with pytest.raises(InputError, match="Leave --unit out"):
        table(CLEAN.replace(",x,", ",x_mm,"), unit="cm")


def test_a_label_column_gives_timed_labels(tmp_path):
    rows = ["1,Walk,Ann", "2,walk ,ann ", "4,walk,Ann", "5,,Ann", "6,Wave,", "7,wave,Ann"]
    source = write(
        tmp_path / "a.csv", "x,y,v,frame,Label,subject" + "".join(f"\n0,2,1,{row}" for row in rows)
    )
    recording = load_recording(
        import_recordings("csv", source, tmp_path / "out", frame_rate_hz=1).recordings[0]
    )
    assert recording.person_activity.T.tolist() == [["walk"] * 4 + ["", "Wave", "Wave"]]
    assert (recording.subject, recording.person_subject, recording.activity) == ("Ann", ("Ann",), "")
    assert info(tmp_path / "out")["groups"][0]["seconds_by_activity"] == {"": 1, "Wave": 2, "walk": 4}


def test_one_label_is_the_activity_and_a_flag_replaces_the_column(table):
    text = "frame,x,y,v,class\n1,0,2,1,01\n2,0,2,1,01"
    recording, _ = table(text)
    assert (recording.activity, recording.person_subject) == ("01", ("",))
    recording, notes = table(text, activity="jog")
    assert (recording.activity, recording.person_activity) == ("jog", None) and "replaces the column" in notes


def test_labels_of_points_and_of_several_people_are_not_taken(table):
    text = "frame,x,y,v,label" + "".join(f"\n{row // 2},0,2,1,{row % 2}" for row in range(8))
    recording, notes = table(text)
    assert recording.person_activity is None and "not read as the activity" in notes
    with pytest.raises(InputError, match="2 people"):
        table(text.replace("label", "subject"))
