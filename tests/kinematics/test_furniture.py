import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from kinematics import ROUTES, Area, KinematicsError, Piece
from kinematics.navigation.arranging import AISLE_M, arrange, place
from kinematics.navigation.errands import walk_to
from kinematics.navigation.floor import Floor
from kinematics.navigation.steering import Intent, steer

WALLS = Area.rectangle((-2, 2.5), (0, 4.5))
AREA = WALLS.inset(0.4)
TABLE = Piece("table", (0, 2.2), math.pi / 2, (0.8, 1.4, 0.75))


def furnished(seed):
    rng = np.random.default_rng(seed)
    return Floor(AREA, arrange(["bed", "chair", "table"], AREA, rng, walls=WALLS)), rng


def test_a_piece_knows_its_outline():
    assert np.ptp(TABLE.outline_m(), axis=0) == approx([1.4, 0.8])
    assert TABLE.clearance_m(np.array([[0, 2.2], [1.0, 2.2], [1.0, 3.0]])) == approx([-0.4, 0.3, 0.5])


@pytest.mark.parametrize(
    ("changes", "words"),
    [({"kind": "desk"}, "use bed"), ({"size_m": (2, 0, 1)}, "width"), ({"heading_rad": math.nan}, "finite")],
)
def test_an_impossible_piece_is_refused(changes, words):
    with pytest.raises(KinematicsError, match=words):
        replace(TABLE, **changes)


@settings(max_examples=12, deadline=None)
@given(st.integers(0, 10**6))
def test_arranged_furniture_stands_within_the_walls_with_aisles_between(seed):
    floor, _ = furnished(seed)
    assert floor.furniture[0].kind == "bed"
    assert min(WALLS.clearance_m(piece.outline_m()).min() for piece in floor.furniture) >= 0
    for one, other in combinations(floor.furniture, 2):
        assert one.clearance_m(other.outline_m()).min() >= AISLE_M


def test_a_piece_that_has_no_room_is_left_out():
    cupboard, rng = Area.rectangle((0, 1), (0, 1)), np.random.default_rng(0)
    assert arrange(["bed"], cupboard, rng) == ()
    assert not place(Piece.draw("bed", rng), cupboard, rng)[1]


@pytest.mark.parametrize("route", ["free", "straight", "loop"])
@pytest.mark.parametrize("seed", range(3))
def test_walkers_keep_going_and_keep_off_the_furniture(route, seed):
    floor, rng = furnished(seed)
    planned = replace(ROUTES[route](AREA, 40, rng), start_m=floor.sample_m(1, rng)[0])
    intent = Intent(planned, 0.0, np.full(4000, 1.2), 1.0)
    (path,) = steer([intent], AREA, np.arange(4000) / 100, floor.furniture)
    assert floor.clearance_m(path.position_m.T).min() > 0.19
    assert path.speed_mps[-1000:].mean() > 0.4


@pytest.mark.parametrize("end_m", [(0.1, 3.5), (0.2, 1.0), (0.0, 1.0)])
def test_an_errand_ends_at_rest_in_the_wanted_place_and_heading(end_m):
    path = walk_to(Floor(AREA, (TABLE,)), np.array([0.0, 1.0]), 7.0, np.array(end_m), -2.0, 1.1)
    assert path.position_m[:, [0, -1]] == approx(np.transpose([(0, 1), end_m]), abs=1e-4)
    assert path.heading_rad[0] == approx(7.0)
    assert math.remainder(path.heading_rad[-1] + 2.0, 2 * math.pi) == approx(0, abs=1e-4)
    assert path.speed_mps[[0, -1]] == approx(0, abs=1e-3)
    assert path.speed_mps.max() <= 1.1001
    assert TABLE.clearance_m(path.position_m.T).min() > 0.25
