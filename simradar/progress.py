"""How long work tells its caller how far it is."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

Progress = Callable[[float, float], None]  # done, and total
Stages = Callable[[str], AbstractContextManager[Progress | None]]  # a `Progress` for each named stage


def quietly(stage: str) -> AbstractContextManager[None]:
    return nullcontext()
