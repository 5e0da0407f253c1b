"""Furniture from a user's mesh file, as static reflectors."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveFloat

from simradar.errors import InputError
from simradar.scene.solids import face_rcs_m2
from simradar.settings import Frozen

if TYPE_CHECKING:
    from trimesh import Trimesh

POINTS = 200
MAX_BYTES = 200_000_000
MAX_SIZE_M = 50.0


class MeshFile(Frozen):
    file: Path
    position_m: tuple[float, float] = (0.0, 0.0)  # of the mesh's origin; its lowest point rests on the floor
    turn_deg: float = 0.0
    unit_m: PositiveFloat = 1.0
    up: Literal["y", "z"] | None = None  # None means y for glTF, as that format requires, and otherwise z

    def mesh(self) -> Trimesh:
        """In the room frame."""
        from trimesh.transformations import euler_matrix

        if not self.file.is_file() or self.file.stat().st_size > MAX_BYTES:
            raise InputError(f"{self.file}: no such mesh file, or one over {MAX_BYTES // 10**6} MB.")
        mesh = _load(self.file, self.file.stat().st_mtime_ns).copy()
        up = self.up or ("y" if self.file.suffix.lower() in (".glb", ".gltf") else "z")
        mesh.apply_transform(euler_matrix(np.pi / 2 * (up == "y"), 0, np.radians(self.turn_deg)))
        mesh.apply_scale(self.unit_m)
        if not mesh.extents.max() < MAX_SIZE_M:
            raise InputError(
                f"{self.file}: {mesh.extents.max():g} m across. Set unit_m, such as 0.001 for mm."
            )
        return mesh.apply_translation([*self.position_m, -mesh.bounds[0, 2]])

    def reflectors(
        self, eye_m: NDArray[np.float64], rng: np.random.Generator
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Points on the faces that look towards the radar, and their cross-sections."""
        from trimesh.sample import sample_surface

        mesh = self.mesh()
        points, faces = sample_surface(mesh, POINTS, seed=int(rng.integers(2**31)))[:2]
        look = (eye_m - points) / np.linalg.norm(eye_m - points, axis=1, keepdims=True)
        cosine = (look * mesh.face_normals[faces]).sum(axis=1)
        rcs_m2 = face_rcs_m2(mesh.area / POINTS, cosine)
        return np.asarray(points)[cosine > 0], rcs_m2[cosine > 0]


@lru_cache(maxsize=16)
def _load(file: Path, _version: int) -> Trimesh:
    import trimesh

    try:
        mesh = trimesh.load_mesh(file, skip_materials=True)
    except Exception as error:  # each of trimesh's formats fails in its own way
        raise InputError(f"{file}: not a readable mesh ({error}). Use OBJ, STL, PLY or glTF.") from None
    if not isinstance(mesh, trimesh.Trimesh) or not mesh.area > 0:
        raise InputError(f"{file}: holds no faces. Use an OBJ, STL, PLY or glTF surface.")
    return mesh
