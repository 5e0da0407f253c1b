"""Telling a person across the room what to do, and when."""

import sys
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager

from hil.checks.guide import Guide, Progress
from hil.checks.steps import is_fall
from simradar.cli.common import note, progress

COUNTDOWN_S = 5
INSTRUCTIONS = {
    "empty": "Leave the radar's view, and stay out until the bell rings twice.",
    "walk": "Walk towards the radar and away again, between 1 and 5 m.",
    "jog": "Jog towards the radar and away again, between 1 and 5 m.",
    "limp": "Walk towards the radar and away again with one stiff leg, between 1 and 5 m.",
    "stand": "Stand facing the radar, about 2 m away.",
    "sit": "Sit on a chair that faces the radar, about 2 m away.",
    "lie": "Lie on a mat, about 2 m from the radar.",
    "other": "Face the radar, about 2 m away, and move freely: reach, gesture and lean.",
}
# Where to wait, and what to do at the cue.
EVENT_INSTRUCTIONS = {
    "sit_down": ("Stand before a chair that faces the radar", "sit down, and stay seated"),
    "stand_up": ("Sit on a chair that faces the radar", "stand up, and stay there"),
    "bend": ("Take any chair away, and stand facing the radar", "pick something up from the floor"),
    "lie_down": ("Stand beside a mat", "lie down on it, and stay there"),
    "get_up": ("Lie on a mat", "get up, and stand there"),
    "fall": ("Stand beside the mat", "let yourself fall onto it, and stay down"),
}
FALL_WARNING = (
    "A fall can injure you. Do this only if you are fit, onto a thick mat that is clear of furniture, and "
    "with someone at hand. Ctrl-C stops."
)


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
        self._wait(activity)

    def prepare(self, event: str, subject: str, wait_s: float) -> None:
        where, what = EVENT_INSTRUCTIONS.get(event, ("Stand facing the radar", "do it once"))
        note(f"\n{f'{subject} {event}'.strip()}, once. {where}, about 2 m away, and wait there.")
        note(f"The bell rings as the recording starts, and again {wait_s:g} s later. Only then, {what}.")
        self._wait(event, "Wait.")

    def now(self, event: str) -> None:
        note(f"Now: {event}." + "\a" * self.counts_down)

    def _wait(self, activity: str, word: str = "Go!") -> None:
        if is_fall(activity):
            note(FALL_WARNING)
        if self.asks:
            note(f"Press Enter; the bell rings {COUNTDOWN_S} s later.")
            sys.stdin.readline()
        if self.counts_down:
            for left_s in range(COUNTDOWN_S, 0, -1):
                print(left_s, end=" ", file=sys.stderr, flush=True)
                time.sleep(1)
            note(f"{word}\a")

    def end(self) -> None:
        if self.counts_down:
            note("Stop.\a")
            time.sleep(0.4)
            note("\a")
