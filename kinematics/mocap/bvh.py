"""Reads a BVH file to the positions of its joints, in the file's own unit and axes.

pybvh is not used because it refuses position channels below the root, which iClone and
Bandai Namco files have.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from kinematics.errors import KinematicsError

_MISCOUNT = 5  # exporters count a T-pose or the last frame in different ways
_CHANNELS = {axis + kind for axis in "xyz" for kind in ("position", "rotation")}


@dataclass
class Node:
    """A joint, or an end site, which has no name. Its channels start at column `first`."""

    name: str
    parent: int
    first: int
    offset: tuple[float, ...] = (0.0, 0.0, 0.0)
    channels: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Bvh:
    nodes: list[Node]
    values: np.ndarray  # (frame, channel)
    frame_s: float

    def at_rest(self) -> Bvh:
        """One frame of the skeleton as its offsets alone lay it out."""
        return Bvh([replace(node, channels=[]) for node in self.nodes], self.values[:1], self.frame_s)

    def positions(self, wanted: list[int]) -> np.ndarray:
        """(frame, node, 3) for the nodes with these indices."""
        from scipy.spatial.transform import Rotation

        needed: set[int] = set()
        for index in wanted:
            while index >= 0:
                needed.add(index)
                index = self.nodes[index].parent
        frames = len(self.values)
        placed = {-1: (np.zeros((frames, 3)), Rotation.identity(frames))}
        for index in sorted(needed):
            node = self.nodes[index]
            origin, rotation = placed[node.parent]
            offset, turned = np.tile(node.offset, (frames, 1)), rotation
            for column, channel in enumerate(node.channels, node.first):
                axis = "xyz".index(channel[0])
                if channel.endswith("position"):
                    offset[:, axis] = self.values[:, column]
                else:
                    degrees = np.outer(self.values[:, column], np.eye(3)[axis])
                    turned = turned * Rotation.from_rotvec(degrees, degrees=True)
            if node.parent >= 0 and not offset.any():  # some exporters write only the change from OFFSET
                offset += node.offset
            placed[index] = origin + rotation.apply(offset), turned
        return np.stack([placed[index][0] for index in wanted], axis=1)


def read_bvh(path: Path) -> Bvh:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    rows = _statements(text.rstrip("\0\x1a").replace(",", "."))  # some exporters follow the locale
    try:
        nodes, frames, frame_s = _read_header(rows)
        values = _read_frames(rows, nodes[-1].first + len(nodes[-1].channels))
        if frames and abs(len(values) - frames) > _MISCOUNT:  # a live recorder may leave the count at 0
            raise ValueError(f"it announces {frames} frames but holds {len(values)}")
    except ValueError as error:
        raise KinematicsError(f"{path}: not a whole BVH file: {error}; export it again, as UTF-8") from error
    return Bvh(nodes, values, frame_s)


def _statements(text: str) -> Iterator[tuple[int, list[str]]]:
    """Each line's number and words. A brace counts as a line, wherever it stands."""
    for number, line in enumerate(text.splitlines(), 1):
        for part in re.split("([{}])", line) if "{" in line or "}" in line else [line]:
            if words := part.split():
                yield number, words


def _read_header(rows: Iterator[tuple[int, list[str]]]) -> tuple[list[Node], int, float]:
    nodes: list[Node] = []
    inside, frames = -1, 0
    for number, words in rows:
        keyword, *rest = words
        if keyword.lower().startswith("frame"):  # "Frames: 9", "Frame Time: 0.1", "Frames Time:0.1"
            keyword = "time" if "time" in "".join(words).lower() else "frames"
            rest = re.findall(r"[-\d.]*\d\S*", " ".join(words))
        try:
            match keyword.lower():
                case "root" | "joint" | "end" | "endsite" as kind:
                    name = "" if kind.startswith("end") else " ".join(rest)
                    first = nodes[-1].first + len(nodes[-1].channels) if nodes else 0
                    nodes.append(Node(name, inside, first))
                    inside = len(nodes) - 1
                case "}":
                    inside = nodes[inside].parent
                case "offset":
                    x, y, z = np.asarray_chkfinite(rest, dtype=float)
                    nodes[-1].offset = (x, y, z)
                case "channels":
                    channels = [word.lower() for word in rest[1:]]
                    if len(channels) != int(rest[0]) or not _CHANNELS.issuperset(channels):
                        raise ValueError
                    nodes[-1].channels = channels
                case "frames":
                    frames = int(rest[-1])
                case "time" if nodes and inside == -1:
                    return nodes, frames, float(rest[-1])
        except ValueError, IndexError:
            raise ValueError(f"line {number} cannot be read: {' '.join(words)[:60]!r}") from None
    raise ValueError("it needs a skeleton from ROOT to its closing brace, then Frames and Frame Time")


def _read_frames(rows: Iterator[tuple[int, list[str]]], channels: int) -> np.ndarray:
    frames = []
    for number, words in rows:
        if len(words) != channels:
            raise ValueError(f"line {number} has {len(words)} values for {channels} channels")
        try:
            frames.append(np.asarray_chkfinite(words, dtype=float))
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from None
    return np.array(frames)
