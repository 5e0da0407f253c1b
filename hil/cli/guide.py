"""Telling a person across the room what to do, and when."""

import sys
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager

from hil.checks.guide import Guide, Progress
from simradar.cli.common import note, progress

COUNTDOWN_S = 5
INSTRUCTIONS = {
    "empty": "Leave the radar's view, and stay out until the bell rings twice.",
    "walk": "Walk towards the radar and away again, between 1 and 5 m.",
    "jog": "Jog towards the radar and away again, between 1 and 5 m.",
    "limp": "Walk towards the radar and away again with one stiff leg, between 1 and 5 m.",
    "stand": "Stand facing the radar, about 2 m away.",
}


class TerminalGuide(Guide):
    def __init__(self, asks: bool = True, counts_down: bool = True) -> None:
        self.asks, self.counts_down = asks and sys.stdin.isatty(), counts_down

    def say(self, text: str) -> None:
        note(text)

    def stage(self, title: str) -> AbstractContextManager[Progress | None]:
        return progress(title)

    def who_walks(self, known: Sequence[str]) -> list[str]:
        while self.asks:
            note(f"Who will walk? One or more of {', '.join(known)}, with commas, or Enter for none of them:")
            names = [name.strip() for name in sys.stdin.readline().split(",") if name.strip()]
            if set(names) <= set(known):
                return names
        return []

    def begin(self, activity: str, subject: str, seconds: float) -> None:
        instruction = INSTRUCTIONS.get(activity, "Face the radar, about 2 m away, and keep doing it.")
        title = " ".join(filter(None, [subject, activity or "unlabelled"]))
        note(f"\n{title}, {seconds:g} s. {instruction if activity else ''}")
        if self.asks:
            note(f"Press Enter; the bell rings {COUNTDOWN_S} s later.")
            sys.stdin.readline()
        if self.counts_down:
            for left_s in range(COUNTDOWN_S, 0, -1):
                print(left_s, end=" ", file=sys.stderr, flush=True)
                time.sleep(1)
            note("Go!\a")

    def end(self) -> None:
        if self.counts_down:
            note("Stop.\a")
            time.sleep(0.4)
            note("\a")
