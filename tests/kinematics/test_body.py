from dataclasses import replace

import numpy as np
import pytest
import trimesh
from pytest import approx

from kinematics import (
    SEGMENTS,
    KinematicsError,
    body_mesh,
    draw_subject,
    export_gltf,
    perform,
    segment_poses,
    surface_points,
)


def test_subjects_are_keyed_by_seed_and_index():
    assert draw_subject(3, 7) == draw_subject(3, 7)
    assert len({draw_subject(seed, index).stature_m for seed in range(5) for index in range(5)}) == 25
    assert draw_subject(3, 0).name == "s001"


def test_frailty_and_stroke_are_drawn_as_asked_and_change_no_size():
    people = [draw_subject(3, index, frailty=(0.5, 1.0), stroke=0.3) for index in range(100)]
    assert np.quantile([person.frailty for person in people], [0, 1]) == approx([0.5, 1.0], abs=0.03)
    assert np.mean([person.stroke for person in people]) == approx(0.3, abs=0.1)
    assert replace(people[7], frailty=0.0, stroke=False) == draw_subject(3, 7)
    with pytest.raises(KinematicsError, match="between 0 and 1"):
        draw_subject(0, 0, frailty=80)


def test_the_population_has_adult_sizes_and_one_build_per_person():
    people = [draw_subject(0, index) for index in range(300)]
    stature_m = np.array([person.stature_m for person in people])
    assert (stature_m.mean(), stature_m.std()) == approx((1.69, 0.093), abs=0.015)
    girths = np.array([(person.chest_depth_m, person.thigh_radius_m) for person in people]).T / stature_m
    assert np.corrcoef(girths)[0, 1] == approx(0.72, abs=0.1)


@pytest.mark.parametrize("activity", ["jog", "jumping_jack", "boxing"])
def test_segment_frames_are_rotations(subject, rng, room, activity):
    _, rotation = segment_poses(perform(subject, activity, 2, rng, room).joints_m(np.linspace(0, 2, 50)))
    assert np.abs(rotation @ rotation.swapaxes(-1, -2) - np.eye(3)).max() < 1e-9
    assert np.linalg.det(rotation).min() > 0


def test_a_standing_mesh_is_as_tall_as_its_subject(subject, rng, room):
    mesh = body_mesh(perform(subject, "stand", 1, rng, room), 0.5)
    assert mesh.bounds[:, 2] == approx([0, subject.stature_m], abs=0.03)
    assert mesh.is_watertight


def test_surface_points_lie_on_uncovered_skin(subject, rng, room):
    surface = surface_points(subject, 2000, rng)
    scaled = surface.position_m / subject.semi_axes_m[surface.segment]
    assert np.linalg.norm(scaled, axis=1) == approx(1)
    assert np.linalg.norm(surface.normal, axis=1) == approx(1)
    assert np.all((surface.normal * surface.position_m).sum(axis=1) > 0)
    assert set(surface.segment) == set(range(len(SEGMENTS)))
    all_parts_m2 = body_mesh(perform(subject, "stand", 1, rng, room), 0).area
    assert 1.2 < surface.area_m2.sum() < 0.9 * all_parts_m2
    assert len(surface_points(subject, 0, rng).segment) == 0


@pytest.mark.parametrize("name", ["people.glb", "people.gltf"])
def test_gltf_holds_everyone_upright_in_one_file(rng, room, tmp_path, name):
    motions = [perform(draw_subject(0, index), "walk", 1, rng, room) for index in range(2)]
    export_gltf(tmp_path / name, motions, 0.5)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    scene = trimesh.load(tmp_path / name)
    for motion in motions:
        assert scene.geometry[motion.subject.name].extents[1] == approx(motion.subject.stature_m, abs=0.08)


def test_gltf_needs_its_suffix(subject, rng, room, tmp_path):
    with pytest.raises(KinematicsError, match=r"\.glb"):
        export_gltf(tmp_path / "person.obj", perform(subject, "stand", 1, rng, room))
