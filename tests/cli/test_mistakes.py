from pathlib import Path

import pytest

from simradar import info

FILES = {
    "points.csv": "frame,time,x,y,v\n1,0,0,2,1\n2,0.1,0,2,1",
    "my.cfg": "sensorStop",
    "shelf.toml": 'base = "iwr1443"',
    "mount.toml": "[mount]\nheight_m = 2",
    "room.toml": '[room]\nback_m = "4 m"',
    "cupboard.toml": "[room]\nback_m = 0.5",
}


@pytest.fixture(autouse=True)
def files(cli):
    for name, text in FILES.items():
        Path(name).write_text(text)


@pytest.mark.parametrize(
    ("command", "way_out"),
    [
        ("info points.csv", "`simradar import`"),
        ("import csv points.csv --out my.cfg", "another --out"),
        ("import csv points.csv --out my.cfg/real", "another --out"),
        ("generate my.cfg", "--radar"),
        ("generate shelf.toml", "--radar"),
        ("generate .", "is a folder"),
        ("generate room.toml", "room.back_m: write a number"),
        ("generate cupboard.toml", "room.back_m"),
        ("radar room.toml", "is a recipe"),
        ("radar mount.toml", 'base = "iwr1443"'),
    ],
)
def test_a_mistake_is_told_its_way_out(cli, command, way_out):
    code, _, errors = cli(*command.split())
    assert code == 2 and way_out in errors and "Delete" not in errors


@pytest.mark.parametrize(
    ("typed", "stored"), [("Walk", "walk"), (" Jumping Jack", "jumping_jack"), ("Tai Chi", "Tai Chi")]
)
def test_a_simulated_activity_has_one_spelling(cli, typed, stored):
    cli("import", "csv", "points.csv", "--activity", typed)
    assert info("data/real")["activities"] == [stored]


@pytest.mark.parametrize(("threshold_db", "is_blind"), [(10, False), (40, True)])
def test_a_radar_that_misses_the_people_is_pointed_out(cli, threshold_db, is_blind):
    Path("mine.toml").write_text(f'base = "iwr1443"\ndetection.threshold_db = {threshold_db}')
    command = "generate --radar mine.toml --subjects 1 --recordings 1 --seconds 1 --activities walk --json"
    code, _, errors = cli(*command.split())
    assert (code, "barely sees" in errors) == (0, is_blind)
