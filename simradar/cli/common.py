"""What every command shares: exit codes, progress and printing."""

import _thread
import json
import os
import shlex
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from types import FrameType
from typing import Annotated, Any

import typer

from simradar.errors import InputError

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
EventLines = Annotated[bool, typer.Option("--events", help="Print only events, each as a line of JSON.")]
Height = Annotated[float | None, typer.Option("--height", help="Height of the radar above the floor, in m.")]
Tilt = Annotated[
    float | None, typer.Option("--tilt", help="Tilt of the radar in degrees; positive looks up.")
]
BoardName = Annotated[
    str | None,
    typer.Option("--board", metavar="NAME", help="The board that a radar's file is for, such as IWR6843AOP."),
]
RADAR_HELP = (
    "A preset (iwr1443, iwr1642, iwr1843, iwr6843, iwr6843-aop, iwr6843-ods, iwr6843-tracking, "
    "iwr6843-ceiling, idrad), a TI .cfg, a set-up of mmWave Studio or a TOML file."
)


def new_app(about: str = "") -> typer.Typer:
    # Plain help text: rich's takes longer to import than everything else together.
    return typer.Typer(
        help=about,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def run(app: Callable[[], Any]) -> None:
    """Run a command line. Bad input exits 2 with its message and no traceback."""
    sys.unraisablehook = _interrupt_again
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt_after_imports)
    try:
        app()
    except (InputError, OSError) as error:
        note(f"Error: {error}")
        sys.exit(2)


def _interrupt_after_imports(_: int, frame: FrameType | None) -> None:
    """Some libraries swallow every exception while they load, and so would swallow a Ctrl-C."""
    if not any("<frozen importlib" in outer.f_code.co_filename for outer, _ in traceback.walk_stack(frame)):
        raise KeyboardInterrupt
    threading.Timer(0.05, _thread.interrupt_main).start()


def _interrupt_again(lost: sys.UnraisableHookArgs) -> None:
    """Python drops a Ctrl-C that lands in a callback or a finaliser, of which Numba's start has many."""
    if lost.exc_type is KeyboardInterrupt:
        threading.Timer(0.05, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(lost)


def note(message: str) -> None:
    """A line on standard error, so that it never mixes with results."""
    typer.echo(message, err=True)


def print_json(result: object) -> None:
    typer.echo(json.dumps(result, indent=2, default=str))


def print_line(result: object) -> None:
    """One line of JSON, flushed, for a program that reads as it comes."""
    typer.echo(json.dumps(result, default=str))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
    # Labels stay text, and no cell is cut short to fit a terminal.
    Console(markup=False, emoji=False, highlight=False, width=10_000).print(table)


def print_next(*command: object) -> None:
    """The command to type next, quoted for the user's shell."""
    words = [str(word) for word in command]
    typer.echo(f"Next: {subprocess.list2cmdline(words) if os.name == 'nt' else shlex.join(words)}")


def comma_list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def activity_label(typed: str) -> str:
    from simradar.data import labels  # not at the top: --help loads no NumPy

    return labels.activity_label(typed)


@contextmanager
def progress(title: str) -> Iterator[Callable[[float, float], None]]:
    """Yield `update(done, total)`: a bar on a terminal, and a line every tenth in a log."""
    if not sys.stderr.isatty():
        last_tenth = -1

        def log(done: float, total: float) -> None:
            nonlocal last_tenth
            if (tenth := int(10 * done / max(total, 1e-9))) != last_tenth:
                last_tenth = tenth
                note(f"{title}: {done:g} of {total:g}")

        yield log
        return

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(escape(title), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
