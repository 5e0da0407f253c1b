"""Finds our joints among those of a motion capture rig, by their names and their order along each limb."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice, pairwise
from pathlib import Path

from kinematics.body.skeleton import SIDES
from kinematics.mocap.bvh import Node, read_bvh
from kinematics.mocap.capture import MAPPED_JOINTS, Capture, checked_frame_s, our_joints
from kinematics.mocap.notes import Notes

# Each limb from its end inwards, with what rigs call each joint or the bone that starts there. One rig's
# "Leg" is the knee and another's the hip, so a joint is only looked for above the one before it.
_LIMBS = (
    {"ankle": "ankle foot", "knee": "knee shin calf lower_?leg leg", "hip": "hip thigh up(per)?_?leg leg"},
    {
        "wrist": "wrist hand",
        "elbow": "elbow fore_?arm lower_?arm",
        "shoulder": "up(per)?_?arm arm shldr shoulder",
    },
)
_LONGEST_LIMB = 8  # joints, with those that only twist the skin


def read_rig(path: Path, notes: Notes) -> Capture:
    """Our joints in a BVH file."""
    notes.refuse("a BVH file has a skeleton of its own", "layout", "array", "mirrored")
    bvh = read_bvh(path)
    frame_s = checked_frame_s(notes, bvh.frame_s, len(bvh.values), "its Frame Time")
    nodes = _find_joints(path, bvh.nodes, notes)
    wanted = [nodes.get(joint, nodes[joint.replace("toe", "ankle")]) for joint in MAPPED_JOINTS]
    rest = our_joints(bvh.at_rest().positions(wanted))[0]
    return Capture("BVH", our_joints(bvh.positions(wanted)), frame_s, rest)


def _find_joints(path: Path, nodes: list[Node], notes: Notes) -> dict[str, int]:
    """The index in `nodes` of each of `MAPPED_JOINTS`, less the toes that the rig lacks.

    The notes overrule what the names suggest.
    """
    names = [_plain(node.name) for node in nodes]
    found = {}
    for joint, name in notes.joints.items():
        if joint not in MAPPED_JOINTS:
            raise notes.error(f"in its notes, {joint!r} is not a joint; use {', '.join(MAPPED_JOINTS)}")
        if not isinstance(name, str) or not name or _plain(name) not in names:
            raise notes.error(f"it has no joint {name!r}; it has {_listed(nodes)}")
        found[joint] = names.index(_plain(name))

    roots = [index for index, node in enumerate(nodes) if node.parent < 0]
    bodies = sum(after - root >= len(MAPPED_JOINTS) for root, after in pairwise([*roots, len(nodes)]))
    if bodies > 1 and not found:  # a prop has a root too, but few joints
        raise notes.error(f"holds {bodies} skeletons; export each to a file of its own")

    first_child = {node.parent: index for index, node in reversed(list(enumerate(nodes)))}
    heads = [i for i, name in enumerate(names) if re.search(r"(^|_)head$", name)]
    above_necks = [first_child.get(i, i) for i, name in enumerate(names) if re.search(r"neck_?\d*$", name)]
    if likely := heads + above_necks[::-1]:
        found.setdefault("head", likely[0])
    for side in SIDES:
        for limb in _LIMBS:
            found |= _find_limb(
                {f"{side}_{joint}": words for joint, words in limb.items()}, nodes, names, found
            )
        if (ankle := found.get(f"{side}_ankle")) in first_child:
            found.setdefault(f"{side}_toe", first_child[ankle])

    if missing := [joint for joint in MAPPED_JOINTS if joint not in found and not joint.endswith("toe")]:
        raise notes.error(
            f"unknown rig. Name its joints in {path.stem}.joints.toml beside it (or in joints.toml, "
            f'for the whole folder), in lines such as {missing[0]} = "NAME", for {", ".join(missing)}. '
            f"Its joints are {_listed(nodes)}"
        )
    return found


def _find_limb(
    limb: Mapping[str, str], nodes: list[Node], names: list[str], given: Mapping[str, int]
) -> dict[str, int]:
    """The longest chain of the limb's joints. Rigs also have handles that are named like a foot or a hand."""
    end, *inner = limb
    ends = [i for word in limb[end].split() for i, name in enumerate(names) if _is_called(name, end, word)]
    chains: list[dict[str, int]] = [{}]
    for index in [given[end]] if end in given else ends:
        chain = {end: index}
        for joint in inner:
            above = islice(_ancestors(nodes, index), _LONGEST_LIMB)
            named = (i for i in above if any(_is_called(names[i], joint, w) for w in limb[joint].split()))
            if (index := given.get(joint, next(named, -1))) < 0:
                break
            chain[joint] = index
        chains.append(chain)
    return max(chains, key=len)


def _ancestors(nodes: list[Node], index: int) -> Iterator[int]:
    while (index := nodes[index].parent) >= 0:
        yield index


def _is_called(name: str, joint: str, word: str) -> bool:
    """Whether a name is this word with the joint's side before or after it, behind any prefix."""
    side = joint.partition("_")[0]
    before, after = rf"({side}|(^|_){side[0]})_?{word}(_?bend)?$", rf"(^|_){word}_?({side}|{side[0]})$"
    return bool(re.search(f"{before}|{after}", name))


def _plain(name: str) -> str:
    """A joint's name without its case, quotes, namespace or Maya's `_JNT`, and with one kind of separator."""
    return re.sub(r"[\W_]+", "_", name.lower().rpartition(":")[2]).strip("_").removesuffix("_jnt")


def _listed(nodes: list[Node]) -> str:
    return ", ".join([repr(node.name[:40]) for node in nodes if node.name][:120])
