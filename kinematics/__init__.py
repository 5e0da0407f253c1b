"""People and how they move: bodies, gaits, routes, motion capture and the body surface.

Everything is in metres in the room frame: x to the right, y forward, z up from the floor.
"""

from pathlib import Path

import lazy_loader

from kinematics.numba_cache import ensure_cache_folder

ensure_cache_folder(Path(__file__).parent)

# The public names are listed in __init__.pyi and load on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
