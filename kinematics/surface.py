"""The body's skin: a mesh of its parts, points sampled on it, and glTF export."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kinematics.body.skeleton import SEGMENTS, segment_poses
from kinematics.body.subject import Subject
from kinematics.errors import KinematicsError
from kinematics.motion import Motion
from kinematics.pose import Pose, solve_joints

if TYPE_CHECKING:
    from trimesh import Trimesh

_Z_UP_TO_Y_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


@dataclass(frozen=True, eq=False)
class Surface:
    """Points on the skin, each fixed in its segment's frame and standing for `area_m2` of it."""

    segment: np.ndarray
    position_m: np.ndarray
    normal: np.ndarray
    area_m2: np.ndarray


def surface_points(subject: Subject, count: int, rng: np.random.Generator) -> Surface:
    """`count` points spread evenly over the skin that no other part covers."""
    if count < 0:
        raise KinematicsError(f"the number of surface points must be 0 or more, not {count}")
    sphere = _unit_sphere()
    cumulative_m2 = np.cumsum(_exposed_area_m2(subject))
    share_m2 = cumulative_m2[-1] / max(count, 1)
    # One point per equal share of the area gives every limb its due, however few there are.
    chosen = np.searchsorted(cumulative_m2, (np.arange(count) + rng.random(count)) * share_m2)
    segment, face = np.divmod(chosen, len(sphere.faces))
    on_sphere = np.einsum("nk,nkd->nd", rng.dirichlet(np.ones(3), count), sphere.triangles[face])
    on_sphere /= np.linalg.norm(on_sphere, axis=1, keepdims=True)
    semi_axes_m = subject.semi_axes_m[segment]
    normal = on_sphere / semi_axes_m
    normal /= np.linalg.norm(normal, axis=1, keepdims=True)
    return Surface(segment, on_sphere * semi_axes_m, normal, np.full(count, share_m2))


def body_mesh(motion: Motion, time_s: float) -> Trimesh:
    """The body at one instant, in the room frame: one closed ellipsoid per segment."""
    return _posed_mesh(motion.subject, motion.joints_m(np.array([time_s])))


def export_gltf(
    path: str | os.PathLike[str], motions: Motion | Sequence[Motion], time_s: float = 0.0
) -> None:
    """Write posed people to one self-contained `.glb` or `.gltf` file, with glTF's y up."""
    import trimesh

    path = Path(path)
    if path.suffix.lower() not in (".glb", ".gltf"):
        raise KinematicsError(f"{path}: a glTF file's name ends in .glb or .gltf")
    scene = trimesh.Scene()
    for motion in [motions] if isinstance(motions, Motion) else motions:
        mesh = body_mesh(motion, time_s).apply_transform(_Z_UP_TO_Y_UP)
        scene.add_geometry(mesh, geom_name=motion.subject.name)
    if path.suffix.lower() == ".glb":
        content = trimesh.exchange.gltf.export_glb(scene, include_normals=True)
    else:
        files = trimesh.exchange.gltf.export_gltf(scene, include_normals=True, embed_buffers=True)
        content = files["model.gltf"]
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        raise KinematicsError(f"{path}: {error.strerror}; choose another place") from error


@cache
def _unit_sphere() -> Trimesh:
    from trimesh.creation import icosphere

    return icosphere(subdivisions=2)


def _posed_mesh(subject: Subject, joints_m: np.ndarray) -> Trimesh:
    from trimesh import Trimesh

    (centre_m,), (rotation,) = segment_poses(joints_m)
    sphere = _unit_sphere()
    vertices_m = (sphere.vertices * subject.semi_axes_m[:, None]) @ rotation.transpose(0, 2, 1)
    vertices_m += centre_m[:, None]
    faces = sphere.faces + len(sphere.vertices) * np.arange(len(SEGMENTS))[:, None, None]
    return Trimesh(vertices_m.reshape(-1, 3), faces.reshape(-1, 3), process=False)


@lru_cache(maxsize=16)
def _exposed_area_m2(subject: Subject) -> np.ndarray:
    """The area of each face of the body mesh, or 0 for a face inside another part."""
    pose = Pose(subject, 1)
    pose.arm_outward[:] = 0.5  # away from the trunk, whose sides they do not always cover
    joints_m = solve_joints(subject, np.ascontiguousarray(pose.channels.T))
    mesh = _posed_mesh(subject, joints_m)
    (centre_m,), (rotation,) = segment_poses(joints_m)
    local = (mesh.triangles_center - centre_m[:, None]) @ (rotation / subject.semi_axes_m[:, None])
    inside = np.einsum("sfd,sfd->sf", local, local) < 1
    owner = np.repeat(np.arange(len(SEGMENTS)), len(_unit_sphere().faces))
    inside[owner, np.arange(len(owner))] = False
    return np.where(inside.any(axis=0), 0.0, mesh.area_faces)
