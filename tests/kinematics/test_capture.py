"""One known march, written as each family of exporter would write it, must replay the same."""

import re

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from kinematics import JOINTS, PARENTS, Area, KinematicsError, draw_subject, load_clip, replay
from kinematics.curves import ease

CMU = "{side}UpLeg {side}Leg {side}Foot {side}Arm {side}ForeArm {side}Hand"
UNKNOWN = "femur.{s} tibia.{s} talus.{s} humerus.{s} radius.{s} carpus.{s}"
SPEED_MPS, LEG_M, SWING_RAD = 1.0, 0.8, 0.4


def bvh_text(
    names=CMU,
    prefix="",
    unit_m=0.01,
    rate_hz=60,
    order="ZYX",
    z_up=False,
    t_pose=False,
    six=False,
    tumble=None,
):
    """Two seconds along +z with y up; limbs swing about x, and the head and elbows are bent sideways too.

    With `tumble(time_s)`, the body stays where it is and leans back about its heels by that angle.
    """
    time_s = np.arange(2 * rate_hz + 1) / rate_hz
    swing, lines, columns = SWING_RAD * np.sin(2 * np.pi * time_s) * (not tumble), ["HIERARCHY"], []
    world = Rotation.from_euler("x", 90 * z_up, degrees=True)

    def joint(name, offset_m, pitch=0.0, roll=0.0, root=False):
        position = np.tile(np.array(offset_m) / unit_m, (len(time_s), 1))
        lines.extend(
            [f"{'ROOT' if root else 'JOINT'} {prefix}{name}", "{", "\tOFFSET {} {} {}".format(*position[0])]
        )
        turn = Rotation.from_rotvec(np.outer(pitch + 0 * time_s, [1, 0, 0]) + np.array([0, 0, roll]))
        channels = [f"{axis}rotation" for axis in order]
        if root and tumble:
            turn = Rotation.from_rotvec(np.outer(-tumble(time_s), [1, 0, 0]))
            position = turn.apply(position - [0, 0.08 / unit_m, 0]) + np.array([0.4, 0.08, 1.5]) / unit_m
        elif root:
            position += np.outer(time_s, [0, 0, SPEED_MPS / unit_m])
        if root:
            position, turn = world.apply(position), world * turn
        if root or six:
            channels = [f"{axis}position" for axis in "XYZ"] + channels
            columns.append(position)
        lines.append(f"\tCHANNELS {len(channels)} {' '.join(channels)}")
        columns.append(turn.as_euler(order, degrees=True))

    def end(offset_m, depth):
        lines.extend(
            ["End Site", "{", "OFFSET {} {} {}".format(*np.array(offset_m) / unit_m), *"}" * (depth + 1)]
        )

    joint("Hips", (0, 0.88, 0), root=True)
    joint("Head", (0, 0.7, 0), 0.1, 0.1)
    end((0, 0.1, 0), 1)
    for side, sign in (("Left", 1), ("Right", -1)):
        hip, knee, ankle, shoulder, elbow, wrist = names.format(side=side, s=side[0]).split()
        joint(hip, (sign * 0.09, 0, 0), sign * swing)
        joint(knee, (0, -LEG_M / 2, 0), 0.2)
        joint(ankle, (0, -LEG_M / 2, 0))
        end((0, -0.05, 0.13), 3)
        joint(shoulder, (sign * 0.18, 0.5, 0), -sign * swing)
        joint(elbow, (0, -0.3, 0), -0.8, 0.5)
        joint(wrist, (0, -0.25, 0))
        end((0, -0.1, 0), 3)
    values = np.hstack(columns)
    if t_pose:
        values = np.vstack([np.zeros_like(values[0]), values])
    lines += ["}", "MOTION", f"Frames: {len(values)}", f"Frame Time: {1 / rate_hz:.7f}".replace(" 0.", " .")]
    return "\n".join(lines + [" ".join(f"{value:.5f}" for value in row) for row in values]) + "\n"


def with_frames(text, change):
    header, rate, frames = re.split(r"Frames: \d+(\n.*\n)", text)
    rows = change(frames.splitlines())
    return f"{header}Frames: {len(rows)}{rate}" + "\n".join(rows)


def replayed(path, text, joint_map=None):
    path.write_text(text, encoding="utf-8", newline="")
    clip = load_clip(path, joint_map)
    motion = replay(draw_subject(0, 0), clip, np.random.default_rng(0), Area.rectangle((-2, 2), (1, 6)), 0.0)
    assert clip.seconds == approx(2, abs=1e-4)
    return motion.joints_m(np.linspace(0, 2, 201))


def test_a_replay_has_the_clips_angles_and_the_subjects_bones(tmp_path, subject, room):
    joints_m = replayed(tmp_path / "march.bvh", bvh_text())
    bones_m = joints_m - joints_m[:, PARENTS]
    thigh_m = bones_m[:, JOINTS.index("left_knee")]
    assert np.linalg.norm(thigh_m, axis=1) == approx(subject.thigh_m)
    assert np.arccos(-thigh_m[:, 2] / subject.thigh_m).max() == approx(SWING_RAD, abs=0.005)
    travel_m = joints_m[-1, 0] - joints_m[0, 0]
    assert np.linalg.norm(travel_m) / 2 == approx(SPEED_MPS * subject.leg_m / LEG_M, rel=0.005)
    assert np.cross(travel_m, bones_m[0, JOINTS.index("left_hip")])[2] > 0, "mirrored"
    assert travel_m @ joints_m[100, 0] < 0, "does not face the origin"
    assert joints_m[:, JOINTS.index("left_ankle"), 2].min() == approx(subject.ankle_height_m, abs=0.01)
    assert room.clearance_m(joints_m[:, 0, :2]).min() > 0


@pytest.mark.parametrize(
    "text",
    [
        bvh_text(unit_m=0.056444, rate_hz=120, t_pose=True),
        bvh_text("{side}Hip {side}Knee {side}Ankle {side}Shoulder {side}Elbow {side}Wrist", rate_hz=30),
        bvh_text(unit_m=0.0254, order="XYZ", z_up=True),
        bvh_text(rate_hz=100, order="YXZ"),
        bvh_text("{s}_Thigh {s}_Calf {s}_Foot {s}_Upperarm {s}_Forearm {s}_Hand", "CC_Base_", six=True),
        bvh_text(
            "UpperLeg_{s} LowerLeg_{s} Foot_{s} UpperArm_{s} LowerArm_{s} Hand_{s}", order="ZXY", six=True
        ),
        bvh_text("thigh_{s} calf_{s} foot_{s} upperarm_{s} lowerarm_{s} hand_{s}"),
        bvh_text("{s}Thigh {s}Shin {s}Foot {s}Shldr {s}ForeArm {s}Hand"),
        bvh_text(prefix="mixamorig:", unit_m=1.0),
        bvh_text("{s}hip {s}knee {s}foot {s}shoulder {s}elbow {s}hand"),
        bvh_text("{side}_hip {side}_knee {side}_ankle {side}_shoulder {side}_elbow {side}_wrist"),
        bvh_text("{side}Leg {side}Shin {side}Foot {side}Arm {side}ForeArm {side}Hand"),
        bvh_text("thigh.{s} shin.{s} foot.{s} upper_arm.{s} forearm.{s} hand.{s}"),
        bvh_text("{s}_Thigh {s}_Calf {s}_Foot {s}_UpperArm {s}_Forearm {s}_Hand", "Bip01 "),
        bvh_text().replace("Frames: 121", "Frames:123").replace("Frame Time", "Frames Time"),
        "\ufeff" + bvh_text().lower().replace("\n", "\r\n\r\n"),
        bvh_text().replace(".", ",").replace("Frames: 121", "Frames: 0") + "\x1a",
        bvh_text().replace("\n{\n", " { ").replace("\n}", " }").replace("End Site", "EndSite"),
        re.sub(r"JOINT (\w+)", r'JOINT "\1_JNT"', bvh_text()),
        bvh_text(six=True).replace(" 0.00000 -40.00000 0.00000", " 0 0 0"),
        with_frames(bvh_text(t_pose=True), lambda rows: [rows[0]] * 20 + rows + [rows[0]] * 2),
    ],
    ids=[
        *("cmu", "biovision", "fair", "rokoko", "iclone", "bandai", "unreal", "daz", "mixamo"),
        *("short", "smpl", "soma", "blender", "biped", "miscounted", "retyped"),
        *("locale", "braces", "maya", "relative", "held_t_poses"),
    ],
)
def test_every_rig_gives_the_same_motion(tmp_path, text):
    expected_m = replayed(tmp_path / "plain.bvh", bvh_text())
    assert np.abs(replayed(tmp_path / "other.bvh", text) - expected_m).max() < 0.006


def test_an_unknown_rig_is_explained_and_can_be_mapped(tmp_path):
    path, text = tmp_path / "odd.bvh", bvh_text(UNKNOWN)
    with pytest.raises(KinematicsError, match=r"odd\.joints\.toml.*left_hip.*femur\.L"):
        replayed(path, text)
    joint_map = {
        f"{side}_{ours}": theirs.format(s=side[0].upper())
        for side in ("left", "right")
        for ours, theirs in zip(
            ("hip", "knee", "ankle", "shoulder", "elbow", "wrist"), UNKNOWN.split(), strict=True
        )
    }
    expected_m = replayed(tmp_path / "plain.bvh", bvh_text())
    assert np.allclose(replayed(path, text, joint_map), expected_m)
    (tmp_path / "odd.joints.toml").write_text(
        "\n".join(f'{key} = "{name}"' for key, name in joint_map.items())
    )
    assert np.allclose(replayed(path, text), expected_m)
    with pytest.raises(KinematicsError, match="has no joint 'nose'"):
        replayed(path, text, {"head": "nose"})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: "", "needs a skeleton"),
        (lambda text: text[:-50], r"line \d+ has \d+ values"),
        (lambda text: text.replace("Frames: 121", "Frames: 500"), "announces 500 frames but holds 121"),
        (lambda text: text.replace("88.00000", "nan"), r"line \d+"),
        (lambda text: text.replace("Yrotation", "Wrotation"), "line 5 cannot be read"),
        (lambda text: text.replace(".0166667", "0"), "Frame Time"),
        (lambda text: text.replace("-30.0 ", "0 "), "left_elbow has no length"),
        (lambda text: with_frames(text, lambda rows: rows * 2), "leaps 2.5 leg lengths after frame 121"),
        (
            lambda text: with_frames(
                re.sub("(?s)(ROOT.*)MOTION", r"\1\1MOTION", text), lambda rows: [f"{r} {r}" for r in rows]
            ),
            "2 skeletons",
        ),
    ],
)
def test_a_damaged_file_is_named_with_its_fault(tmp_path, damage, message):
    with pytest.raises(KinematicsError, match=rf"bad\.bvh.*{message}"):
        replayed(tmp_path / "bad.bvh", damage(bvh_text()))


def test_a_rig_needs_neither_toes_nor_a_head(tmp_path):
    text = bvh_text().replace("Head", "Neck1").replace("0.0 -5.0 13.0", "0 0 0.01")
    plain_m, bare_m = replayed(tmp_path / "plain.bvh", bvh_text()), replayed(tmp_path / "bare.bvh", text)
    assert "0 0 0.01" in text and np.abs(bare_m - plain_m).max() < 0.02


@pytest.mark.parametrize("z_up", [False, True])
@pytest.mark.parametrize(
    ("tumble", "head_is_up"),
    [
        (lambda time_s: np.pi / 2 * ease(time_s / 0.6), [True, False]),
        (lambda time_s: np.pi / 2 * ease((2 - time_s) / 0.6), [False, True]),
    ],
    ids=["fall", "rise"],
)
def test_a_clip_spent_mostly_lying_is_not_stood_on_end(tmp_path, z_up, tumble, head_is_up):
    joints_m = replayed(tmp_path / "a.bvh", bvh_text(tumble=tumble, z_up=z_up))
    assert joints_m[[0, -1], JOINTS.index("head"), 2] == approx(np.where(head_is_up, 1.5, 0.15), abs=0.15)
    assert joints_m[..., 2].min() > -0.002


def test_someone_who_only_lies_is_left_lying_or_asked_about(tmp_path):
    text = bvh_text(tumble=lambda time_s: np.pi / 2 + 0 * time_s)
    assert replayed(tmp_path / "a.bvh", text)[..., 2].max() < 0.5
    # With the soles against the plane z = 0, someone lying face down also stands in a world with z up.
    text = bvh_text(tumble=lambda time_s: -np.pi / 2 + 0 * time_s).replace(" 8.00000 230.00000 ", " 25 88 ")
    with pytest.raises(KinematicsError, match='with up = "y" or up = "z"'):
        replayed(tmp_path / "a.bvh", text)
    (tmp_path / "a.joints.toml").write_text('up = "z"')
    assert replayed(tmp_path / "a.bvh", text)[..., 2].max() > 1.3


def test_other_formats_and_huge_notes_are_refused(tmp_path):
    with pytest.raises(KinematicsError, match=r"\.fbx is not read"):
        load_clip(tmp_path / "walk.fbx")
    (tmp_path / "joints.toml").write_text("a." * 40_000 + "a = 1")
    with pytest.raises(KinematicsError, match=r"joints\.toml: over"):
        replayed(tmp_path / "a.bvh", bvh_text())


def test_real_people_who_lie_down_end_on_the_floor(real_data, subject, rng, room):
    paths = sorted((real_data / "transitions").glob("hdm05_lieDownFloor*.bvh"))
    assert paths
    for path in paths:
        motion = replay(subject, load_clip(path), rng, room)
        heights_m = motion.joints_m(np.arange(0, motion.seconds, 0.01))[..., 2]
        assert heights_m[0].max() > 1.3 and heights_m[-1, JOINTS.index("head")] < 0.3, path
        assert heights_m.min() > -0.002, path


def test_real_exporters_give_upright_people_at_human_speeds(real_data, subject, rng, room):
    paths = [
        *sorted((real_data / "mocap" / "formats").glob("*.bvh")),
        real_data / "mocap" / "cmu" / "07_01.bvh",
    ]
    for path in paths:
        motion = replay(subject, load_clip(path), rng, room)
        joints_m = motion.joints_m(np.arange(0, motion.seconds, 0.01))
        assert np.median(joints_m[:, JOINTS.index("head"), 2]) > 0.8 * subject.stature_m, path
        assert np.linalg.norm(np.diff(joints_m, axis=0), axis=-1).max() / 0.01 < 10, path
