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

    def prepare(self, event: str, subject: str, wait_s: float) -> None:
        """As `begin`, for something that is done once, `wait_s` into the recording."""

    def now(self, event: str) -> None:
        """The moment for it has come. Returns at once, as the recording goes on."""

    def end(self) -> None:
        """Recording has stopped."""
