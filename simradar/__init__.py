"""Simulate people for mmWave FMCW radar, and train gait models that work on real recordings."""

import lazy_loader

__version__ = "0.1.0"

# The public names are listed in __init__.pyi and load on first use, so importing costs nothing.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
