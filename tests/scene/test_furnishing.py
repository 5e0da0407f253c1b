import math

import numpy as np
import pytest
from pytest import approx

from kinematics import Piece
from simradar import InputError, Radar, Recipe, simulate
from simradar.radar.paths import ROOM
from simradar.scene.movers import Fan
from simradar.scene.shadows import hide
from simradar.scene.solids import PASSED, Solids
from simradar.synth.simulation import Simulation

BED = Piece("bed", (0, 3), 0.0, (2.0, 1.4, 0.6))  # side on, from y = 2.3 to 3.7
TABLE = Piece("table", (0, 3), 0.3, (0.9, 1.4, 0.75))
SOFA = Piece("sofa", (0, 3), -math.pi / 2, (0.9, 2.0, 0.42))
WALL, CEILING = (0, 0, 1.5), (0, 2.5, 2.8)


def passed(solids, eye_m, targets_m):
    targets_m = np.ascontiguousarray(np.atleast_2d(targets_m).T, np.float32)
    clear = np.ones(targets_m.shape[1], np.float32)
    hide(clear, targets_m, np.array(eye_m, float), solids)
    return clear


@pytest.mark.parametrize(
    ("piece", "eye_m", "target_m", "hidden"),
    [
        (BED, WALL, (0, 4.1, 0.15), True),  # on the floor behind it
        (BED, CEILING, (0, 4.6, 0.15), False),
        (BED, WALL, (0, 3.4, 0.6), False),  # on the mattress
        (BED, WALL, (0, 2.0, 0.15), False),
        (TABLE, CEILING, (0, 3, 0.2), True),
        (TABLE, (0, 0, 0.4), (0, 3, 0.2), False),
        (SOFA, WALL, (0, 3.2, 0.7), False),  # against the back
        (SOFA, WALL, (0, 3.8, 0.4), True),
    ],
)
def test_furniture_hides_what_is_behind_it_and_not_what_rests_on_it(piece, eye_m, target_m, hidden):
    expected = PASSED[piece.kind] if hidden else 1
    assert passed(Solids.of([piece]), eye_m, target_m) == approx(expected, abs=1e-3)


def test_a_shadow_of_furniture_has_a_soft_edge():
    rising_m = np.linspace((0, 4.1, 0), (0, 4.1, 1), 1001)
    clear = passed(Solids.of([BED]), WALL, rising_m)
    assert np.diff(clear).min() >= 0 and np.diff(clear).max() < 0.03
    assert rising_m[np.argmax(clear > 0.55), 2] == approx(1.5 - 0.9 * 4.1 / 3.7, abs=0.005)


def test_furniture_blocks_a_ray_before_it_bounces_off_the_floor():
    sofa, below_m, target_m = Solids.of([SOFA]), (0, 0, -1.0), (0, 6, 0.5)
    assert passed(sofa, below_m, target_m) == 1
    assert passed(sofa.with_image(2, 0.0), below_m, target_m) < 0.11


def test_a_squatter_behind_a_sofa_echoes_less(iwr1443):
    sofa = {"kind": "sofa", "position_m": (0, 2.5), "size_m": (0.9, 2.2, 0.9)}
    spot = [(-0.1, 3.9), (0.1, 3.9), (0.1, 4.1), (-0.1, 4.1)]

    def level_db(**physics):
        recipe = Recipe().changed(room={"furniture": [sofa]}, placement={"spot_m": spot}, physics=physics)
        paths = next(
            Simulation(recipe=recipe.changed(seconds=1), radar=iwr1443, activity="squat").scene.moving(1)
        )
        return 10 * np.log10((paths.amplitude[0, paths.owner == 0] ** 2).sum() + 1e-9)

    assert level_db() < level_db(furniture_shadows=False) - 20


def test_a_sofa_echoes_from_where_it_stands(iwr1443):
    room = {"preset": "open", "reflectors": 0, "furniture": [{"kind": "sofa", "position_m": (0, 4)}]}
    points = simulate(
        iwr1443.changed(detection={"clutter_removal": False}), "empty", seconds=0.1, room=room
    ).points
    ranges_m = np.linalg.norm(points[points[:, 1] > 2, :3], axis=1)
    assert len(ranges_m) and ranges_m.min() > 3.4 and ranges_m.max() < 4.6


def test_a_fans_blades_move_at_their_tip_speed_and_repeat_as_each_passes():
    fan, eye_m = Fan.draw((0, 3), 2.5, None, False, 120.0, np.random.default_rng(0)), np.array([0, -50, 2.5])
    points_m, _ = fan.scatterers(np.arange(501) / 1000, eye_m)
    ranges_m = np.linalg.norm(points_m - eye_m, axis=-1)
    assert abs(np.diff(ranges_m, axis=0)).max() * 1000 == approx(
        4 * np.pi * abs(fan.around_m).max(), rel=0.01
    )
    assert ranges_m[-1] == approx(ranges_m[0])


@pytest.mark.parametrize("kind", ["fan", "oscillating_fan", "ceiling_fan", "curtain", "cart", "vacuum"])
def test_what_moves_in_an_empty_room_is_the_rooms(kind):
    radar = Radar.load("iwr6843-tracking")
    placed = {} if kind in ("cart", "vacuum") else {"position_m": (0.3, 3.5 if "fan" in kind else 2.5)}
    room = {"preset": "bedroom", "furniture": [{"kind": kind, **placed}]}
    empty = simulate(radar, "empty", seconds=0.4, room=room, variation={"signal_db": 10})
    assert len(empty.points) >= empty.frames and set(empty.point_owner) == {ROOM}
    if placed:
        assert np.median(empty.points[:, 1]) == approx(placed["position_m"][1], abs=0.6)


def test_a_walker_does_not_own_a_fans_points(iwr1443):
    lane = {"area_m": [(-1.5, 1.5), (-1, 1.5), (-1, 4), (-1.5, 4)], "route": "straight"}
    room = {"preset": "open", "furniture": [{"kind": "fan", "position_m": (1.2, 2.5), "turn_deg": 40}]}
    walk = simulate(iwr1443, seconds=4, placement=lane, room=room)
    owned = walk.points[walk.point_owner == 0]
    assert (walk.point_owner == ROOM).sum() > walk.frames and np.mean(owned[:, 0] < 0) > 0.9


def test_a_home_is_drawn_for_each_session_and_serves_all_its_activities(iwr1443):
    recipe = Recipe().changed(seconds=1, room={"preset": "bedroom"})
    walk, empty, other = (
        Simulation(recipe=recipe, radar=iwr1443, activity=activity, number=number).scene.furniture
        for activity, number in (("walk", 0), ("empty", 0), ("walk", 1))
    )
    assert walk == empty != other and walk[0].kind == other[0].kind == "bed"


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"kind": "piano"}, "'bed'"),
        ({}, "kind"),
        ({"kind": "bed", "rpm": 100}, "a bed has no rpm"),
        ({"kind": "bed", "size_m": (200, 90, 50)}, "must lie between"),
        ({"kind": "bed", "position_m": (9, 3)}, "beyond a wall"),
        ({"kind": "curtain", "turn_deg": 90}, "position_m"),
    ],
)
def test_wrong_furniture_is_refused(iwr1443, entry, words):
    with pytest.raises(InputError, match=words):
        simulate(iwr1443, seconds=0.1, room={"furniture": [entry]})
