"""One of our own walks, saved as each tool would save it, must replay the same."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.spatial.transform import Rotation

from kinematics import JOINTS, PARENTS, Area, KinematicsError, draw_subject, load_clip, perform, replay

SECONDS = 3
SUBJECT, ROOM = draw_subject(0, 0), Area.rectangle((-2, 2), (1, 6))
Y_UP, Y_DOWN = (Rotation.from_euler("x", angle, degrees=True).as_matrix().T for angle in (-90, 90))


def sided(joints):
    return " ".join(f"left_{joint} right_{joint}" for joint in joints.split())


def limb(side, joints):
    return " ".join(f"{side}_{joint}" for joint in joints.split())


ARM, LEG = "shoulder elbow wrist", "hip knee ankle"
KINECT = " ".join(
    ["pelvis _ neck head", *(limb(s, j) for j in (f"{ARM} wrist", f"{LEG} toe") for s in ("left", "right"))]
)
# Each tool's joints, in its order; _ is one that we lack.
ORDERS = {
    "humanml3d": f"pelvis {sided('hip')} _ {sided('knee')} _ {sided('ankle')} _ {sided('toe')} neck _ _ head "
    + sided(ARM),
    "kit": f"pelvis _ _ neck head {limb('left', ARM)} {limb('right', ARM)} "
    + " ".join(limb(side, f"{LEG} toe toe") for side in ("left", "right")),
    "kinect1": KINECT,
    "kinect2": KINECT + " neck _ _ _ _",
    "azure": f"pelvis _ _ neck _ {limb('left', ARM)} _ _ _ _ {limb('right', ARM)} _ _ _ "
    f"{limb('left', LEG)} left_toe {limb('right', LEG)} right_toe head _ _ _ _ _",
    "mediapipe": f"{'head ' * 11} {sided(ARM)} {'_ ' * 6} {sided(LEG)} _ _ {sided('toe')}",
    "h36m": f"pelvis {limb('right', LEG)} {limb('left', LEG)} _ neck head head "
    f"{limb('left', ARM)} {limb('right', ARM)}",
    "coco": f"{'head ' * 5} {sided(ARM)} {sided(LEG)}",
    "simradar": " ".join(JOINTS),
}


def walk_m(layout="simradar", rate_hz=20):
    motion = perform(SUBJECT, "walk", 6, np.random.default_rng(0), ROOM, "loop")
    joints_m = motion.joints_m(np.arange(round(SECONDS * rate_hz) + 1) / rate_hz)
    return joints_m[:, [JOINTS.index("neck" if name == "_" else name) for name in ORDERS[layout].split()]]


def error_m(clip):
    """The worst joint's mean distance from the true walk, after a shift and a turn about the vertical."""
    motion = replay(SUBJECT, clip, np.random.default_rng(0), ROOM)
    assert clip.seconds == approx(SECONDS, abs=0.05)
    got_m, true_m = motion.joints_m(np.arange(61) / 20), walk_m()
    got, true = ((flat := joints[..., :2] @ [1, 1j]) - flat.mean() for joints in (got_m, true_m))
    apart = got * np.exp(1j * np.angle(np.vdot(got, true))) - true
    return np.hypot(np.abs(apart), (got_m - true_m)[..., 2]).mean(axis=0).max()


@pytest.mark.parametrize(("layout", "toeless"), [(name, name in ("h36m", "coco")) for name in ORDERS])
def test_every_layout_gives_the_same_walk(layout, toeless):
    axes = {"azure": 1000 * Y_DOWN, "mediapipe": Y_DOWN, "simradar": np.eye(3)}.get(layout, Y_UP)
    rate_hz = {"humanml3d": 20, "kit": 12.5}.get(layout)
    positions = walk_m(layout, rate_hz or 30) @ axes
    named = layout if positions.shape[1] == 17 else None
    clip = load_clip(positions, layout=named, frame_rate_hz=None if rate_hz else 30)
    assert error_m(clip) < (0.04 if toeless else 0.02)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.permutations(range(3)), st.permutations(range(3)), st.sampled_from([1, -1]), st.sampled_from([1, 100])
)
def test_units_axes_handedness_and_the_order_of_dimensions_do_not_matter(dimensions, axes, sign, unit):
    positions = (walk_m("humanml3d") * [sign, 1, 1] * unit)[..., axes].transpose(dimensions)
    assert error_m(load_clip(positions[None].astype(np.float32))) < 0.01


def features(positions):
    """HumanML3D's, as its preparation makes them: each frame is turned to face +z."""
    across = positions[:, 1] - positions[:, 2]
    angle = np.unwrap(np.arctan2(across[:, 2], across[:, 0]))
    turns = Rotation.from_rotvec(np.outer(angle, [0, 1, 0]))
    local = np.einsum("tij,tkj->tki", turns.as_matrix(), positions - positions[:, :1] * [1, 0, 1])
    steps = np.vstack([turns[1:].apply(np.diff(positions[:, 0], axis=0)), np.zeros(3)])
    table = [np.diff(angle, append=0) / 2, steps[:, ::2], local[:, 0, 1], local[:, 1:].reshape(-1, 63)]
    return np.column_stack([*table, np.zeros((len(positions), 196))])


def with_gaps(positions):
    positions = np.concatenate([np.nan * positions[:3], positions, 0 * positions[:9]])
    positions[30, 4] = np.nan
    return positions


@pytest.mark.parametrize(
    "arrays",
    [
        lambda walk: {"motion": features(walk)[None]},
        lambda walk: {"table": walk.reshape(len(walk), -1), "text": np.array([{}], object)},
        lambda walk: {"table": walk.swapaxes(1, 2).reshape(len(walk), -1)},
        lambda walk: {"joints": with_gaps(walk), "markers": walk[:, :10]},
        lambda walk: {"joints": walk_m("humanml3d", 60) @ Y_UP, "fps": 60},
        lambda walk: {
            "joints": np.delete(walk, [5, 40], 0),
            "time_s": np.delete(np.arange(61) / 20 + 9, [5, 40]),
        },
    ],
    ids=["features", "flat", "all_x_first", "gaps_and_padding", "own_rate", "own_times"],
)
def test_other_ways_to_save_it(tmp_path, arrays):
    np.savez_compressed(tmp_path / "a.npz", **arrays(walk_m("humanml3d") @ Y_UP))
    assert error_m(load_clip(tmp_path / "a.npz")) < 0.015


def test_a_tilted_camera_is_levelled():
    tilt = Rotation.from_euler("x", 18, degrees=True).as_matrix()
    clip = load_clip((walk_m("kinect2", 30) @ Y_UP - [0, 1.2, 0]) @ tilt, frame_rate_hz=30)
    assert error_m(clip) < 0.04 and "tilted" in clip.read_as


def test_joints_about_the_pelvis_travel_by_their_feet():
    positions = walk_m("mediapipe", 30) - walk_m(rate_hz=30)[:, :1]
    clip = load_clip(positions @ Y_DOWN, frame_rate_hz=30)
    assert error_m(clip) < 0.1 and "from the feet" in clip.read_as


def test_joints_may_be_given_by_their_indices(tmp_path):
    np.save(tmp_path / "a.npy", walk_m()[:, :1:-1])
    indices = "".join(f"{name} = {index}\n" for index, name in enumerate(JOINTS[:1:-1]))
    (tmp_path / "joints.toml").write_text(indices + "frame_rate_hz = 20")
    assert error_m(load_clip(tmp_path / "a.npy")) < 0.01


def test_someone_who_lies_before_a_camera_is_not_stood_on_end():
    lying = walk_m("kinect1", 30)[:1].repeat(30, axis=0) + np.array([0, -5, 2])
    with pytest.raises(KinematicsError, match='up = "y" or up = "z"'):
        load_clip(lying, frame_rate_hz=30)


@pytest.mark.parametrize(
    ("positions", "stated", "message"),
    [
        (lambda: walk_m("h36m"), {}, "its bones fit h36m. Say so with --layout"),
        (lambda: walk_m("coco"), {"layout": "h36m"}, "its bones are not a person's"),
        (lambda: walk_m("kinect2"), {}, "Say so with --frame-rate"),
        (lambda: walk_m("kinect2"), {"frame_rate_hz": 0}, "10 to 1000"),
        (lambda: walk_m("kinect2"), {"layout": "azure"}, "with 32 joints"),
        (lambda: walk_m("kinect2"), {"layout": "kinetic"}, "unknown layout"),
        (lambda: walk_m("humanml3d"), {"up": "w"}, "no axis"),
        (lambda: walk_m("humanml3d")[:5], {}, "lasts from 0.5"),
        (lambda: np.array([walk_m("humanml3d")] * 2), {}, "a file of its own"),
        (lambda: np.insert(walk_m("humanml3d"), [20] * 15, np.nan, 0), {}, "missing for over 0.5 s"),
        (lambda: np.random.default_rng(0).normal(size=(60, 263)), {}, "normalised"),
        (lambda: np.zeros((60, 22, 3)), {}, "not a person's"),
        (lambda: np.zeros((0, 22, 3)), {}, "shape"),
        (lambda: np.array({"motion": 1}), {}, "pickled objects"),
    ],
)
def test_what_the_data_leaves_open_is_asked_for(tmp_path, positions, stated, message):
    np.save(tmp_path / "a.npy", positions())
    with pytest.raises(KinematicsError, match=rf"a\.npy: .*{message}"):
        load_clip(tmp_path / "a.npy", **stated)


def amass(rate_hz=60):
    """One second along -y at 1 m/s with z up, while the left hip flexes and the right arm drops, by 1 rad."""
    share = np.linspace(0, 1, rate_hz + 1)
    poses = np.zeros((len(share), 52, 3))
    poses[:, 0, 0], poses[:, 1, 0], poses[:, 17, 2] = np.pi / 2, -share, share
    return {
        "poses": poses.reshape(len(share), -1),
        "trans": np.outer(share, [0, -1, 0]) + np.array([0, 0, 0.9]),
    }


@pytest.mark.parametrize(
    "arrays",
    [
        amass() | {"mocap_framerate": 60.00005, "gender": "male", "betas": np.zeros(16)},
        {
            "root_orient": amass(120)["poses"][:, :3],
            "pose_body": amass(120)["poses"][:, 3:66],
            "trans": amass(120)["trans"],
            "mocap_frame_rate": 120,
            "markers_meta": np.array([{}], object),
        },
    ],
    ids=["smpl-h", "smpl-x"],
)
def test_amass_needs_no_body_model(tmp_path, arrays):
    np.savez(tmp_path / "a.npz", **arrays)
    clip = load_clip(tmp_path / "a.npz")
    start_m, end_m = replay(SUBJECT, clip, np.random.default_rng(0), ROOM).joints_m([0, 1])
    travel_m, bones_m = end_m[0] - start_m[0], dict(zip(JOINTS, end_m - end_m[list(PARENTS)], strict=True))
    assert clip.seconds == approx(1, abs=1e-3)
    assert np.linalg.norm(travel_m) == approx(SUBJECT.leg_m / 0.785, rel=0.01)
    forward = travel_m / np.linalg.norm(travel_m)
    assert bones_m["left_knee"] @ forward / SUBJECT.thigh_m == approx(np.sin(1), abs=0.02)
    assert bones_m["right_elbow"][2] / SUBJECT.upper_arm_m == approx(-np.sin(1), abs=0.04)
    assert np.cross(forward, bones_m["left_elbow"])[2] == approx(SUBJECT.upper_arm_m, rel=0.02)


def test_real_depth_and_video_skeletons_stand_upright(real_data):
    sources = [(real_data / "transitions/h36m17_from_video.npy", {"layout": "h36m", "frame_rate_hz": 30})]
    for path in (real_data / "transitions").glob("utkinect_s*.txt"):
        sources.append((np.loadtxt(path)[:400, 1:], {"frame_rate_hz": 15}))
    for source, stated in sources:
        motion = replay(SUBJECT, load_clip(source, **stated), np.random.default_rng(0), ROOM)
        joints_m = motion.joints_m(np.arange(0, motion.seconds, 0.01))
        heights_m = joints_m[..., 2]
        assert np.linalg.norm(np.diff(joints_m, axis=0), axis=-1).max() / 0.01 < 12
        assert np.quantile(heights_m[:, 2], 0.75) > 0.8 * SUBJECT.stature_m and heights_m.min() > -0.002
