"""People and how they move: bodies, gaits, routes, motion capture and the body surface.

Everything is in metres in the room frame: x to the right, y forward, z up from the floor.
"""

from kinematics.activities import ACTIVITIES
from kinematics.area import Area
from kinematics.capture import Clip, load_clip, replay
from kinematics.errors import KinematicsError
from kinematics.motion import GaitTruth, Motion
from kinematics.performance import perform, perform_together
from kinematics.routes import ROUTES
from kinematics.skeleton import JOINTS, PARENTS, SEGMENTS, segment_poses
from kinematics.subject import Subject, draw_subject
from kinematics.surface import Surface, body_mesh, export_gltf, surface_points

__all__ = [
    "ACTIVITIES",
    "JOINTS",
    "PARENTS",
    "ROUTES",
    "SEGMENTS",
    "Area",
    "Clip",
    "GaitTruth",
    "KinematicsError",
    "Motion",
    "Subject",
    "Surface",
    "body_mesh",
    "draw_subject",
    "export_gltf",
    "load_clip",
    "perform",
    "perform_together",
    "replay",
    "segment_poses",
    "surface_points",
]
