"""Delimited text as people save it, to columns of numbers."""

import csv
import itertools
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from simradar.errors import InputError

SEPARATORS = ",;\t| "
MAX_TITLE_LINES = 50
MAX_LINE_CHARACTERS = 100_000
BLOCK_LINES = 20_000
MISSING = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    separator: str
    header_line: int
    clock: int | None = None  # the column that may hold ISO dates and times, read as seconds

    def numbers(self, columns: Sequence[int]) -> NDArray[np.float64]:
        """(row, column), with NaN for empty cells. Empty rows and repeats of the header are passed over."""
        lines = itertools.islice(_lines(self.path), self.header_line, None)
        blocks, first_line = [np.empty((0, len(columns)))], self.header_line + 1
        while block := list(itertools.islice(lines, BLOCK_LINES)):
            blocks.append(self._block(block, columns, first_line))
            first_line += len(block)
        return np.concatenate(blocks)

    def _block(self, lines: list[str], columns: Sequence[int], first_line: int) -> NDArray[np.float64]:
        if self.separator == "," and lines[0].count(",") == len(self.header) - 1:
            with suppress(ValueError, UserWarning), warnings.catch_warnings(action="error"):
                return np.loadtxt(lines, delimiter=",", ndmin=2)[:, columns]
        rows, marks = [], dict[str, str]()
        for number, line in enumerate(lines, first_line):
            cells = _cells(line, self.separator)
            if not any(cells) or cells == self.header or cells[0].startswith(("# ", "```")):
                continue
            if any(cells[len(self.header) :]):
                raise InputError(
                    f"line {number} has {len(cells)} cells, but the header has {len(self.header)}. "
                    "With decimal commas, separate the cells by semicolons"
                )
            cells += [""] * (len(self.header) - len(cells))
            rows.append([self._number(cells[column], number, column) for column in columns])
            marks |= {mark: cells[column] for column in columns for mark in ".," if mark in cells[column]}
            if len(marks) > 1:
                raise InputError(
                    f"line {number}: numbers such as {marks['.']} and {marks[',']} leave the decimal mark in "
                    "doubt. Save the table without thousands separators"
                )
        return np.array(rows, np.float64).reshape(-1, len(columns))

    def _number(self, cell: str, line: int, column: int) -> float:
        try:
            return np.nan if cell.lower() in MISSING else float(cell.replace(",", ".").replace("−", "-"))
        except ValueError:
            if column == self.clock:
                with suppress(ValueError):
                    moment = datetime.fromisoformat(cell)
                    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
                raise InputError(
                    f"line {line}: the time {cell[:40]!r} is neither a number nor an ISO date and time. "
                    "Correct it, or use a frame column and --frame-rate"
                ) from None
            raise InputError(
                f"line {line}, column '{self.header[column]}': {cell[:40]!r} is not a plain number. "
                "Correct or remove that line"
            ) from None


def open_table(path: Path, is_header: Callable[[list[str]], bool], wanted: str) -> Table:
    """Find the header below any title lines, and with it the separator."""
    start = list(itertools.islice(_lines(path), MAX_TITLE_LINES))
    for number, line in enumerate(start, 1):
        for separator in SEPARATORS:
            if is_header(cells := _cells(line, separator)):
                return Table(path, cells, separator, number)
    found = f"It starts with {start[0].strip()[:80]!r}" if start else "It is empty"
    raise InputError(f"no header line with {wanted}. {found}")


def _lines(path: Path) -> Iterator[str]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            while line := file.readline(MAX_LINE_CHARACTERS):
                if len(line) == MAX_LINE_CHARACTERS:
                    raise InputError(f"a line is over {MAX_LINE_CHARACTERS:,} characters: this is no table")
                yield line
    except UnicodeDecodeError:
        raise InputError("not UTF-8 text. Save it as CSV in UTF-8") from None


def _cells(line: str, separator: str) -> list[str]:
    line = line.strip() if separator == " " else line
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def plain_name(cell: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", cell.lower())
