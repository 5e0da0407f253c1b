"""Check models and the simulator against a live TI board, or against its emulator."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
