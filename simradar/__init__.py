"""Simulate people for mmWave FMCW radar, and train gait models that work on real recordings."""

from pathlib import Path

import lazy_loader

from kinematics.numba_cache import ensure_cache_folder

__version__ = "0.1.0"

ensure_cache_folder(Path(__file__).parent)

# The public names are listed in __init__.pyi and load on first use, so importing costs nothing.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
