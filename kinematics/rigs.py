"""Finds our joints among those of a motion capture rig."""

import tomllib
from collections.abc import Mapping
from pathlib import Path

from kinematics.bvh import Node
from kinematics.errors import KinematicsError
from kinematics.skeleton import JOINTS, SIDES

# The pelvis and the neck are taken midway between the hips and between the shoulders.
MAPPED_JOINTS = JOINTS[2:]
_LIMB_JOINTS = ("hip", "knee", "ankle", "shoulder", "elbow", "wrist")
_RIGS = (
    "{side}UpLeg {side}Leg {side}Foot {side}Arm {side}ForeArm {side}Hand",  # CMU, Mixamo, Rokoko, FAIR
    "{side}Hip {side}Knee {side}Ankle {side}Shoulder {side}Elbow {side}Wrist",  # Biovision
    "{s}_Thigh {s}_Calf {s}_Foot {s}_Upperarm {s}_Forearm {s}_Hand",  # iClone
    "UpperLeg_{s} LowerLeg_{s} Foot_{s} UpperArm_{s} LowerArm_{s} Hand_{s}",  # Bandai Namco
    "thigh_{s} calf_{s} foot_{s} upperarm_{s} lowerarm_{s} hand_{s}",  # Unreal
    "{s}Thigh {s}Shin {s}Foot {s}Shldr {s}ForeArm {s}Hand",  # Daz and Poser
)


def find_joints(path: Path, nodes: list[Node], joint_map: Mapping[str, str] | None) -> list[int]:
    """The index in `nodes` of each of `MAPPED_JOINTS`."""
    by_name = {_plain(node.name): index for index, node in enumerate(nodes) if node.name}
    found = max((_match(rig, by_name) for rig in _RIGS), key=len)
    source = str(path)
    if joint_map is None:
        source, joint_map = _read_joint_map(path)
    for joint, name in joint_map.items():
        if joint not in MAPPED_JOINTS:
            raise KinematicsError(f"{source}: {joint!r} is not a joint; use {', '.join(MAPPED_JOINTS)}")
        if not isinstance(name, str) or _plain(name) not in by_name:
            raise KinematicsError(f"{source}: {path.name} has no joint {name!r}; it has {_listed(nodes)}")
        found[joint] = by_name[_plain(name)]

    for side in SIDES:
        children = [i for i, node in enumerate(nodes) if node.parent == found.get(f"{side}_ankle")]
        if children:
            found.setdefault(f"{side}_toe", children[0])
    missing = [joint for joint in MAPPED_JOINTS if joint not in found]
    if missing:
        needed = [joint for joint in missing if not joint.endswith("toe")] or missing
        raise KinematicsError(
            f"{path}: unknown rig. Name its joints in {path.stem}.joints.toml beside it (or in joints.toml, "
            f'for the whole folder), in lines such as {needed[0]} = "NAME", for {", ".join(needed)}. '
            f"Its joints are {_listed(nodes)}"
        )
    return [found[joint] for joint in MAPPED_JOINTS]


def _plain(name: str) -> str:
    """A joint's name without its case or an exporter's prefix."""
    return name.lower().rpartition(":")[2].removeprefix("cc_base_").removeprefix("mixamorig_")


def _match(rig: str, by_name: Mapping[str, int]) -> dict[str, int]:
    names = {"head": "head"}
    for side in SIDES:
        for joint, name in zip(_LIMB_JOINTS, rig.format(side=side, s=side[0]).lower().split(), strict=True):
            names[f"{side}_{joint}"] = name
    return {joint: by_name[name] for joint, name in names.items() if name in by_name}


def _read_joint_map(clip: Path) -> tuple[str, Mapping[str, str]]:
    for path in (clip.with_suffix(".joints.toml"), clip.with_name("joints.toml")):
        if path.is_file():
            try:
                return str(path), tomllib.loads(path.read_text(encoding="utf-8-sig"))
            except (ValueError, OSError) as error:
                raise KinematicsError(f'{path}: {error}; write lines such as left_hip = "NAME"') from error
    return str(clip), {}


def _listed(nodes: list[Node]) -> str:
    return ", ".join([repr(node.name[:40]) for node in nodes if node.name][:120])
