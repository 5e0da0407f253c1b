import numpy as np
import pytest
import trimesh
from pytest import approx

import kinematics
from simradar import InputError, Recipe, simulate
from simradar.radar.paths import GHOST, ROOM
from simradar.scene.body import Scatterers
from simradar.scene.meshes import MeshFile
from simradar.scene.room import PERMITTIVITY, Mirror
from simradar.scene.shadows import DEEPEST, transmission
from simradar.synth.simulation import Simulation

UPRIGHT = np.eye(3)[None, None].copy()
PATCH = kinematics.Area.rectangle((-1, 1), (-1, 1))


@pytest.mark.parametrize(
    ("eye_m", "rcs_m2"), [((50, 0, 0), np.pi * 0.3**2), ((0, 0, 50), np.pi * 0.1**4 / 0.3**2)]
)
def test_an_ellipsoid_side_on_and_end_on(eye_m, rcs_m2):
    axes = np.array([[0.1, 0.1, 0.3]])
    ellipsoid = Scatterers(axes, np.zeros(1, np.int32), np.zeros((1, 3)), np.zeros((1, 3)), np.ones(1))
    eye_m = np.array(eye_m, float)
    points, roots = ellipsoid.seen_from(eye_m, np.eye(3), np.zeros((1, 1, 3)), UPRIGHT, True)
    assert roots.item() ** 4 == approx(rcs_m2, rel=1e-4)
    assert points[0, 0] + eye_m == approx(axes[0] * (eye_m > 0))


def test_people_average_minus_8_dbsm_and_build_matters():
    rng, levels, girths = np.random.default_rng(0), [], []
    for index in range(16):
        subject = kinematics.draw_subject(0, index)
        poses = kinematics.segment_poses(
            kinematics.perform(subject, "walk", 2, rng, PATCH).joints_m(np.linspace(0, 2, 9))
        )
        body = Scatterers.of([subject], 300, 1, 1, 0.5, rng)
        eyes = [np.array([9 * np.sin(angle), 9 * np.cos(angle), 0.9]) for angle in np.arange(8) * np.pi / 4]
        levels.append(
            np.mean([(body.seen_from(eye, np.eye(3), *poses, True)[1] ** 4).sum(axis=1) for eye in eyes])
        )
        girths.append(subject.semi_axes_m[0].prod())
    assert 10 * np.log10(np.mean(levels)) == approx(-8, abs=1)
    assert np.corrcoef(levels, girths)[0, 1] > 0.5


def test_a_shadow_is_deep_behind_a_body_and_has_a_soft_edge():
    x = np.linspace(0, 1, 501)
    targets = np.array([x, np.full_like(x, 4), np.zeros_like(x)], np.float32)
    sphere = np.array([[[0, 2.0, 0]]]), UPRIGHT, np.full((1, 3), 0.2)
    (clear,) = transmission(targets, np.zeros(3), *sphere)
    assert clear[0] == approx(DEEPEST) and (clear[x > 0.48] == 1).all()
    assert np.diff(clear).min() >= 0 and np.diff(clear).max() < 0.02
    assert (transmission(targets / np.float32(4), np.zeros(3), *sphere) == 1).all()  # in front of it


def test_shadows_make_no_clicks(idrad):
    recipe = Recipe().changed(seconds=2, physics={"floor_bounce": False, "wall_bounce": False})
    scene = Simulation(recipe=recipe, radar=idrad, activity="walk").scene
    power = np.concatenate(
        [(paths.amplitude[:-1, paths.owner == 0] ** 2).sum(axis=1) for paths in scene.moving(30)]
    )
    assert abs(np.diff(10 * np.log10(power))).max() < 1


def test_fresnel_reflection():
    floor, wall = Mirror(2, 0), Mirror(0, 1)
    assert floor.reflection(np.cos(np.arctan(PERMITTIVITY**0.5)), 1) == approx(
        0, abs=1e-9
    )  # Brewster's angle
    assert wall.reflection(1, 1) == approx((1 - PERMITTIVITY**0.5) / (1 + PERMITTIVITY**0.5), rel=1e-4)
    assert wall.reflection(0, 0.004) == floor.reflection(0, 0.004) == -1


def test_a_ghost_walks_in_the_mirror(iwr1443):
    lane = {"area_m": [(0.3, 3), (0.6, 3), (0.6, 6), (0.3, 6)], "route": "straight"}
    settings = {
        "seconds": 4,
        "placement": lane,
        "room": {"right_m": 1.0, "left_m": 30},
        "variation": {"signal_db": 12},
    }
    mirrored = simulate(iwr1443, physics={"floor_bounce": False}, **settings)
    ghosts = mirrored.points[(mirrored.point_owner == GHOST) & (mirrored.points[:, 0] > 1)]
    assert len(ghosts) > 20 and np.median(ghosts[:, 0]) == approx(2 * 1.0 - 0.45, abs=0.3)
    assert (
        GHOST
        not in simulate(
            iwr1443, physics={"floor_bounce": False, "wall_bounce": False}, **settings
        ).point_owner
    )


def test_a_person_dims_the_reflector_behind_them(iwr1443):
    radar = iwr1443.changed(detection={"clutter_removal": False})
    spot = [(-0.01, 2), (0.01, 2), (0.01, 2.02), (-0.01, 2.02)]
    settings = {
        "seconds": 0.2,
        "placement": {"spot_m": spot},
        "room": {"preset": "open", "fixed": [(0, 4, 1.4, 10)]},
    }

    def level_db(activity, **physics):
        points = simulate(radar, activity, physics=physics, **settings).points
        return points[abs(points[:, 1] - 4) < 0.2, 4].max(initial=0)

    assert level_db("stand", room_shadows=False) == approx(level_db("empty"), abs=0.5)
    assert level_db("stand") < level_db("empty") - 15


def test_points_belong_to_the_nearest_person(iwr1443):
    scene = simulate(iwr1443, people=2, seconds=4)
    own = scene.point_owner >= 0
    pelvis = scene.joints_m[scene.point_frames[own], :, 0]
    nearest = np.linalg.norm(pelvis[..., :2] - scene.points[own, None, :2], axis=-1).argmin(axis=1)
    assert set(nearest) == {0, 1} and np.mean(nearest == scene.point_owner[own]) > 0.95
    assert set(
        simulate(iwr1443.changed(detection={"clutter_removal": False}), "empty", seconds=0.2).point_owner
    ) == {ROOM}


def test_furniture_echoes_from_its_near_face(iwr1443, tmp_path):
    trimesh.creation.box((1000, 600, 1500)).export(tmp_path / "cupboard.stl")
    cupboard = {"file": tmp_path / "cupboard.stl", "position_m": (0, 5), "unit_m": 0.001}
    room = {"preset": "open", "reflectors": 0, "furniture": [cupboard]}
    points = simulate(
        iwr1443.changed(detection={"clutter_removal": False}), "empty", seconds=0.1, room=room
    ).points
    points = points[points[:, 1] > 2]
    assert points[points[:, 4].argmax(), 1] == approx(4.75, abs=0.1)
    with pytest.raises(InputError, match="unit_m"):
        MeshFile(file=tmp_path / "cupboard.stl").mesh()


def test_the_corridor_is_narrow_and_a_tilt_turns_the_frame(iwr1443):
    assert abs(simulate(iwr1443, seconds=8, room={"preset": "corridor"}).joints_m[:, 0, 0, 0]).max() < 1
    level, tilted = (simulate(iwr1443.mounted(2.0, tilt), seconds=0.1).joints_m for tilt in (0, -20))
    elevation = [np.degrees(np.arctan2(joints[..., 2], joints[..., 1])) for joints in (level, tilted)]
    assert level[..., 2].min() == approx(-2.0, abs=0.08)
    assert elevation[1] - elevation[0] == approx(20, abs=1e-3)
