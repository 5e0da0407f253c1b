"""Delimited text as people save it, to columns. NumPy reads plain numbers, and pandas all else."""

import csv
import io
import itertools
import re
import warnings
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simradar.data.options import Companion, NotData
from simradar.errors import InputError

SEPARATORS = ";\t|, "
MAX_TITLE_LINES = 200  # loggers copy a whole .cfg there
MAX_LINE_CHARACTERS = 100_000
MIN_JOINTS = 10
MISSING = ["", "nan", "na", "n/a", "#n/a", "null", "none", "-"]
UNIT_CELL = re.compile(r"(?i)[(\[]?([cdkmnuµμ]?[ms](/[sh])?|ft|in|db\w*|deg|rad|°|a\.?u\.?|[-#])?[)\]]?")
AS_REPLAY = "JSON. For a replay of TI's visualizer use `simradar import replay`; else save the points as CSV"
OTHER_FORMATS = {
    **dict.fromkeys(
        (".xlsx", ".xlsm", ".xls", ".ods"), "a workbook, which is not read. Save the points as CSV"
    ),
    **dict.fromkeys((".npy", ".npz"), "a NumPy array. Use `simradar import array`"),
    ".mat": "a MATLAB file. Use `simradar import array`",
    ".json": AS_REPLAY,
}


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    separator: str
    lines_above: int  # of the first row
    header_lines: tuple[str, ...] = field(default=(), kw_only=True)  # joined files repeat them

    def cells(self, text_columns: Collection[int] = ()) -> Cells:
        """Every row. `text_columns` stay as written, even where they look like numbers."""
        if not text_columns:
            # Loading pandas takes longer than reading most tables, so plain numbers go without it.
            with suppress(ValueError, UserWarning), warnings.catch_warnings(action="error"):
                rows = np.loadtxt(
                    self.path,
                    delimiter=self.separator.strip(" ") or None,
                    skiprows=self.lines_above,
                    comments=None,
                    ndmin=2,
                    encoding="utf-8-sig",
                )
                if rows.shape[1] == len(self.header):
                    return Cells(self, list(rows.T))
        return Cells(self, self._any_columns(text_columns))

    def _any_columns(self, text_columns: Collection[int]) -> list[NDArray[Any]]:
        import pandas as pd

        try:
            *above, body = self.path.read_text(encoding="utf-8-sig").split("\n", self.lines_above)
        except UnicodeDecodeError:
            raise _not_utf8() from None
        if len(above) < self.lines_above or not body.strip():
            return [np.empty(0)] * len(self.header)
        # Comments and repeats of the header become empty rows, so that each row keeps its line number.
        blanked = ["# .*", "```.*", *(re.escape(line.rstrip()) for line in self.header_lines)]
        body = re.sub(f"\n\ufeff?(?:{'|'.join(blanked)})[ \t,;]*(?![^\n])", "\n", "\n" + body)
        first_rows = body[:MAX_LINE_CHARACTERS].split("\n")[:50]
        width = max(len(self.header), *(len(_record([row], self.separator)[0]) for row in first_rows)) + 1
        try:
            frame = pd.read_csv(
                io.BytesIO(body.encode()),
                sep=r"\s+" if self.separator == " " else self.separator,
                names=range(width),
                dtype=dict.fromkeys(text_columns, object),
                na_values={n: [""] if n in text_columns else [*MISSING, "NaN", "NA"] for n in range(width)},
                keep_default_na=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=False,
            ).iloc[1:]
        except pd.errors.ParserError as error:
            if long := re.search(r"line (\d+), saw", str(error)):
                raise self._too_wide(self.lines_above + int(long[1]) - 1) from None
            raise InputError("a quoted cell is never closed. Correct the quotation marks") from None
        if (extra := frame.iloc[:, len(self.header) :].notna().any(axis=1).to_numpy()).any():
            raise self._too_wide(self.lines_above + 1 + int(extra.argmax()))
        columns = [frame[index].to_numpy() for index in range(len(self.header))]
        return [column.astype(np.float64 if column.dtype.kind in "iuf" else object) for column in columns]

    def _too_wide(self, line: int) -> InputError:
        return InputError(
            f"line {line} has more cells than the {len(self.header)} of the header. Keep one kind of row, "
            "and with decimal commas, separate the cells by semicolons"
        )


@dataclass(frozen=True)
class Cells:
    table: Table
    columns: list[NDArray[Any]]  # each float64, or else objects with NaN for empty cells

    def line(self, row: int) -> int:
        return self.table.lines_above + 1 + int(row)

    def is_text(self, column: int) -> bool:
        return self.columns[column].dtype == object

    def texts(self, column: int) -> tuple[NDArray[np.intp], list[str]]:
        """The column's distinct texts, the last of them empty, and which one each row holds."""
        import pandas as pd

        which, distinct = pd.factorize(self.columns[column])
        return which, [*(str(text).strip() for text in distinct), ""]

    def numbers(self, column: int) -> NDArray[np.float64]:
        """NaN for an empty cell."""
        if not self.is_text(column):
            return self.columns[column]
        which, texts = self.texts(column)
        return self._parsed(texts, column, lambda index: int((which == index).argmax()))[which]

    def holds_lists(self, column: int) -> bool:
        texts = (cell for cell in self.columns[column] if isinstance(cell, str))
        return self.is_text(column) and next(texts, "").startswith("[")

    def lists(self, column: int) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        """The numbers in cells such as `[0.1, 0.2]`, end to end, and how many each row holds."""
        which, texts = self.texts(column)
        items = [
            re.sub(r"(np\.)?(float|u?int)\d+|array|dtype=|[][(),;]", " ", text).split() for text in texts
        ]
        counts = np.array([len(item) for item in items])[which]
        ends, flat = np.cumsum(counts), [number for index in which for number in items[index]]
        return self._parsed(flat, column, lambda index: int(np.searchsorted(ends, index, "right"))), counts

    def _parsed(self, texts: list[str], column: int, row_of: Callable[[int], int]) -> NDArray[np.float64]:
        values = np.empty(len(texts))
        for index, text in enumerate(texts):
            if (value := number(text)) is None:
                raise InputError(
                    f"line {self.line(row_of(index))}, column '{self.table.header[column]}': {text[:40]!r} "
                    "is not a plain number. Correct or remove that line"
                )
            values[index] = value
        return values

    def check_decimal_mark(self, columns: Collection[int]) -> None:
        marks: dict[str, str] = {}
        for column in columns if any(map(self.is_text, columns)) else ():
            if self.is_text(column):
                marks |= {mark: text for text in self.texts(column)[1] for mark in ".," if mark in text}
            elif len(fractions := self.columns[column][np.modf(self.columns[column])[0] ** 2 > 0]):
                marks["."] = str(fractions[0])
        if len(marks) > 1:
            raise InputError(
                f"numbers such as {marks['.']} and {marks[',']} leave the decimal mark in doubt. "
                "Save the table without thousands separators"
            )

    @cached_property
    def filled(self) -> NDArray[np.bool_]:
        """The rows that hold anything."""
        return np.any([column == column for column in self.columns], axis=0)


def number(text: str) -> float | None:
    """NaN for a missing value, and None for text that is no number."""
    try:
        return float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return np.nan if text.lower() in MISSING else None


def open_table(path: Path, is_header: Callable[[list[str]], bool], wanted: str) -> Table:
    """Find the header below any title lines, and with it the separator."""
    start, found = _first_lines(path), None
    for above, line in enumerate(start):
        if separator := next((s for s in SEPARATORS if is_header(_names(start[above:], s))), None):
            found = above, separator  # a title may name the columns too, so the last before the rows counts
        elif found and re.search(r"\d", line):
            break
    if found:
        return _below_header(path, start, *found)
    if start and len(re.findall(r"[A-Za-z]{3,}[_. ][Xx]\b", start[0])) >= MIN_JOINTS:
        raise Companion("it holds a skeleton's joints, not radar points")
    if start and any(_is_row(_record(start, separator)[0], 3) for separator in SEPARATORS):
        raise InputError(
            "it has no header. Add one, or number the columns from 0 for `import csv`: "
            "--columns frame=0,x=1,y=2,z=3,velocity=4"
        )
    content = f"It starts with {start[0].strip()[:80]!r}" if start else "It is empty"
    raise NotData(f"no header line with {wanted}. {content}")


def _names(lines: list[str], separator: str) -> list[str]:
    """A header's cells. Between spaces, neither a comment mark nor the end of `x (m)` is a column."""
    if separator == " ":
        lines = [re.sub(r" +(?=[(\[]|# )", "", line.lstrip("#%/ ")) for line in lines[:1]]
    return _record(lines, separator)[0]


def _below_header(path: Path, start: list[str], above: int, separator: str) -> Table:
    header = _names(start[above:], separator)
    end = above + _record(start[above:], separator)[1]
    units = _record(start[end:], separator)[0]
    if len(units) == len(header) and any(units) and all(map(UNIT_CELL.fullmatch, units)):
        header = [
            name if plain_name(name).endswith(plain_name(unit)) else f"{name} ({unit})"
            for name, unit in zip(header, units, strict=True)
        ]
        end += 1
    rows = [_record([line], separator)[0] for line in start[end : end + 6] if line.strip()]
    rows = [row for row in rows if _is_row(row, 3)]
    if len(rows) > 2 and all(len(row) == len(header) + 1 and row[-1] for row in rows):
        if [row[0] for row in rows] in ([str(n + first) for n in range(len(rows))] for first in (0, 1)):
            header = ["", *header]  # R gives its row numbers no name
    elif separator == " " and rows and max(map(len, rows)) < len(header):
        raise InputError(
            f"its header has {len(header)} words, but its rows have {len(rows[0])} cells. "
            "Take the spaces out of the names, or number the columns with --columns frame=0,x=1,..."
        )
    return Table(path, header, separator, end, header_lines=tuple(start[above:end]))


def open_numbered_table(path: Path, width: int) -> Table:
    """Find the first row of numbers with at least `width` cells. Without a header, names are numbers."""
    start = _first_lines(path)
    for above, line in enumerate(start):
        for separator in SEPARATORS:
            if _is_row(cells := _record([line], separator)[0], width):
                numbers = [str(index) for index in range(len(cells))]
                if cells in (numbers, ["", *numbers[:-1]]):  # pandas' header for columns without names
                    return Table(path, numbers, separator, above + 1, header_lines=(line,))
                written = [title for title in start[:above] if title.strip()][-1:]
                header = _names(written, separator)
                fits = len(header) == len(cells) if separator == " " else len(header) >= width
                return Table(path, header if fits else numbers, separator, above, header_lines=tuple(written))
    raise NotData(f"no row of numbers has a column {width - 1}. --columns counts them from 0")


def _is_row(cells: list[str], width: int) -> bool:
    return len(cells) >= width and sum(bool(cell) and number(cell) is not None for cell in cells) >= 3


def _first_lines(path: Path) -> list[str]:
    if kind := OTHER_FORMATS.get(path.suffix.lower()):
        raise InputError(f"{path.suffix} is {kind}")
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = iter(lambda: file.readline(MAX_LINE_CHARACTERS), "")
            start = list(itertools.islice(lines, MAX_TITLE_LINES))
    except UnicodeDecodeError:
        raise _not_utf8() from None
    if re.match(r'\s*(\[\s*)?\{\s*"', "".join(start[:3])):
        raise InputError(f"it holds {AS_REPLAY}")
    if any(len(line) == MAX_LINE_CHARACTERS for line in start):
        raise InputError(f"a line is over {MAX_LINE_CHARACTERS:,} characters: this is no table")
    return start


def _not_utf8() -> InputError:
    return InputError("not UTF-8 text. Save it as CSV in UTF-8")


def _record(lines: list[str], separator: str) -> tuple[list[str], int]:
    """The first row's cells, and the number of lines that they take."""
    reader = csv.reader(
        map(str.strip, lines) if separator == " " else lines, delimiter=separator, skipinitialspace=True
    )
    try:
        return [cell.strip() for cell in next(reader, [])], reader.line_num
    except csv.Error:  # a quotation mark that never closes
        return [], 1


def plain_name(cell: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", cell.lower())
