"""What a validation tells the person in front of the board, and asks of them."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

Progress = Callable[[float, float], None]


class Guide:
    """Says nothing and waits for nobody: for scripts."""

    def say(self, text: str) -> None:
        """Something that the person should know."""

    def stage(self, title: str) -> AbstractContextManager[Progress | None]:
        return nullcontext()

    def who_walks(self, known: Sequence[str]) -> list[str]:
        return []

    def begin(self, activity: str, subject: str, seconds: float) -> None:
        """Returns when recording should start."""

    def end(self) -> None:
        """Recording has stopped."""
