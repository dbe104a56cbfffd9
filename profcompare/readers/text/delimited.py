"""Delimited text as people really save it. Every CSV reader goes through here."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from profcompare.model.note import Note
from profcompare.model.run import Array
from profcompare.readers.file import MAX_LINE, File
from profcompare.readers.text import numerals
from profcompare.readers.text.units import Column
from profcompare.support.errors import InputError
from profcompare.support.text import clip, key, plural

SUFFIXES = (".csv", ".tsv", ".txt", ".log")
MAX_COLUMNS = 20_000
MAX_EMPTY_ROWS = 2_000_000  # a spreadsheet can pad a file with a million
_DELIMITERS = ",;\t|"
_LINE = re.compile(rb"[^\r\n]*(\r\n|\r|\n)?")
_NOT_A_ROW = re.compile(r"[-\s,;|\"\x00\x1a]*$|==[A-Z]+==")  # empty, a rule, or a line of a log


class Row(NamedTuple):
    line: int
    cells: list[str]


def find_table(file: File, *anchors: str, beside: Sequence[str] = ()) -> "Table | None":
    """The table under the first line that has one of these keys, and one of those `beside`."""
    for text, end in _lines_with(file, anchors):
        for delimiter in _DELIMITERS:
            header = next(_parse(text, delimiter, file.path), [])
            keys = set(map(key, header))
            if len(header) > 1 and keys & {*anchors} and keys & {*(beside or anchors)}:
                return Table(file, delimiter, [name.strip() for name in header], end)
    return None


def _lines_with(file: File, keys: Sequence[str]) -> Iterator[tuple[str, int]]:
    """Each line of the head in which one of the keys may stand, and where that line ends."""
    pattern = "|".join("[ _(-]*".join(name) for name in keys)
    end = 0
    for found in re.finditer(pattern.encode(), file.lowered):
        if found.start() < end:
            continue
        start = max(file.head.rfind(mark, end, found.start()) + 1 for mark in b"\r\n") or end
        line = _LINE.match(file.head, start)
        assert line
        end = line.end()
        if end - start > MAX_LINE:
            raise InputError(f"{file.path}: a line is longer than the limit of 1 MiB")
        yield line[0].decode("utf-8-sig", "replace"), end


def _parse(text: str | io.TextIOWrapper, delimiter: str, path: Path) -> Iterator[list[str]]:
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
    lines = io.StringIO(text, newline="") if isinstance(text, str) else text
    try:
        yield from csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    except csv.Error as error:
        raise InputError(f"{path}: not valid CSV: {error}") from None


class Table:
    def __init__(self, file: File, delimiter: str, header: list[str], offset: int) -> None:
        if len(header) > MAX_COLUMNS:
            raise InputError(f"{file.path}: more than the limit of {MAX_COLUMNS:,} columns")
        self.file, self.path = file, file.path
        self.delimiter, self.header, self.offset = delimiter, header, offset
        self.first_line = len(file.head[:offset].splitlines()) + 1
        # The last of equal names wins: a spreadsheet's own "index" column comes first.
        self.positions = {key(name): position for position, name in enumerate(header)}
        try:  # less a character that the end of the head has cut
            self._body = codecs.utf_8_decode(file.head[offset:])[0]
        except UnicodeDecodeError:
            raise self.file.not_utf8() from None

    def find(self, *keys: str) -> int | None:
        return next((self.positions[name] for name in keys if name in self.positions), None)

    def require(self, *keys: str) -> int:
        position = self.find(*keys)
        if position is None:
            raise InputError(f"{self.path}: the header lacks the column '{keys[0]}'")
        return position

    def preview(self) -> Iterator[list[str]]:
        """The first rows that are not empty."""
        rows = _parse(self._body[:MAX_LINE], self.delimiter, self.path)
        return (row for row in rows if not _NOT_A_ROW.match("".join(row)))

    def first_cell(self, name: str) -> str:
        """Empty if there is no such column, or no row."""
        position, row = self.find(name), next(self.preview(), [])
        return row[position] if position is not None and position < len(row) else ""

    @cached_property
    def decimal_mark(self) -> str | None:
        if self.delimiter == "," and not re.search(r',"[\d.]+,\d', self._body[: 1 << 16]):
            return "."
        cells = islice(chain.from_iterable(self.preview()), 50_000)
        mark = numerals.decimal_mark({cell for cell in cells if "." in cell or "," in cell})
        return mark or ("." if self.delimiter == "," else None)

    def rows(self, shortest: int = 0, until: re.Pattern[str] | None = None) -> Iterator[Row]:
        """For tables that are small, or whose rows differ in length. `until` ends the table."""
        width = len(self.header)
        with self.file.open() as stream:
            stream.read(self.offset)
            text = io.TextIOWrapper(stream, encoding="utf-8", newline="")
            size = empty = 0
            for line, row in enumerate(_parse(text, self.delimiter, self.path), self.first_line):
                size += len(joined := "".join(row)) + 1
                self.file.check_expansion(size)
                if _NOT_A_ROW.match(joined):
                    self._check_empty_rows(empty := empty + 1)
                    continue
                if until and until.match(joined):
                    return
                if len(row) < (shortest or width) or any(row[width:]):
                    raise self._ragged(line, len(row))
                if [cell.strip() for cell in row] == self.header:
                    raise self._repeated_header(line)
                yield Row(line, row + [""] * (width - len(row)))

    def batches(self, positions: Sequence[int]) -> Iterator["Batch"]:
        """Only these columns, as text, about a megabyte of the file at a time."""
        if next(self.preview(), None) is None and len(self._body) < MAX_LINE:
            return
        ragged = []

        def on_ragged_row(row: Any) -> str:
            if _NOT_A_ROW.match(row.text):
                return "skip"
            ragged.append(self._ragged(self.first_line + row.number - 1, row.actual_columns))
            return "error"

        names = [str(position) for position in dict.fromkeys(positions)]
        options = (
            pyarrow.csv.ReadOptions(
                column_names=list(map(str, range(len(self.header)))),
                block_size=MAX_LINE,
                use_threads=False,  # runs are read side by side instead
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,  # so that rows can be counted as lines
                invalid_row_handler=on_ragged_row,
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=names,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=["", "-", "--", "---"],
                strings_can_be_null=True,
            ),
        )
        with self.file.open() as stream:
            stream.read(self.offset)
            line, empty = self.first_line, 0
            try:
                for blocks, cells in enumerate(pyarrow.csv.open_csv(stream, *options)):
                    self.file.check_expansion(blocks * MAX_LINE)
                    columns = dict(zip(map(int, names), cells.columns, strict=True))
                    batch = Batch(
                        self, columns, np.arange(line, line + len(cells))
                    ).without_blanks()
                    self._check_empty_rows(empty := empty + len(cells) - len(batch.lines))
                    yield batch
                    line += len(cells)
            except pa.ArrowInvalid as error:
                raise (ragged[0] if ragged else self._unreadable(str(error))) from None

    def end_notes(self) -> tuple[Note, ...]:
        """A cut inside the very last cell leaves no trace but the lack of a line break."""
        if self.file.is_gzipped:  # which has its own check
            return ()
        with self.file.open() as stream:
            stream.seek(max(0, self.file.size - (1 << 16)))
            tail = stream.read()
        last = re.split(rb"[\r\n]", tail)[-1]
        if last.count(b'"') % 2 and not last.endswith(b'"'):
            raise InputError(f"{self.path}: cut off inside a quoted cell of its last line")
        if not last[-1:].isalnum() and not last.endswith(b"."):
            return ()
        return (Note(f"{self.path.name} has no final line break; its last cell may be cut off."),)

    def numbers(self, cells: Sequence[str], lines: Sequence[int], position: int) -> Array:
        """Cells that `rows` gave, all from one column."""
        batch = Batch(self, {position: pa.array(cells, pa.string())}, np.array(lines))
        return batch.numbers([position])[0]

    def column(self, rows: Sequence[Row], position: int) -> Array:
        cells = [row.cells[position] for row in rows]
        return self.numbers(cells, [row.line for row in rows], position)

    def bad_number(self, error: numerals.BadNumber, line: int, position: int) -> InputError:
        if error.text == self.header[position]:
            return self._repeated_header(line)
        problem = "is not a number; correct it or leave the cell empty"
        if error.ambiguous:
            problem = "could be a fraction or a grouped number; save numbers without grouping"
        cell = f"'{clip(error.text, 40)}' in column {self.header[position]}"
        return InputError(f"{self.path}, line {line}: {cell} {problem}")

    def _repeated_header(self, line: int) -> InputError:
        problem = "the header is repeated; were two files joined? Keep each in a file of its own"
        return InputError(f"{self.path}, line {line}: {problem}")

    def _ragged(self, line: int, cells: int) -> InputError:
        cause = "the row is cut off, as by a killed job; remove it or profile again"
        if cells == 1:
            cause = "this is other output, or a row that is cut off; remove it"
        elif cells > len(self.header):
            cause = f"quote the cells that hold a {self.delimiter!r}"
        counts = f"{plural(cells, 'cell')} where the header has {len(self.header)}"
        return InputError(f"{self.path}, line {line}: {counts}: {cause}")

    def _unreadable(self, message: str) -> InputError:
        if "UTF8" in message:
            return self.file.not_utf8()
        if "straddl" in message:
            message = "a line is longer than the limit of 1 MiB, or a quote is never closed"
        return InputError(f"{self.path}: {clip(message, 200)}")

    def _check_empty_rows(self, count: int) -> None:
        if count > MAX_EMPTY_ROWS:
            raise InputError(f"{self.path}: more than the limit of {MAX_EMPTY_ROWS:,} empty rows")


@dataclass(frozen=True)
class Batch:
    """Some rows of a table, still as text, with the line that each came from."""

    table: Table
    columns: dict[int, pa.Array]
    lines: Array

    def take(self, rows: Array, positions: Sequence[int] | None = None) -> "Batch":
        indices = pa.array(rows)
        columns = {at: self.columns[at].take(indices) for at in positions or self.columns}
        return Batch(self.table, columns, self.lines[rows])

    def without_blanks(self) -> "Batch":
        if any(not column.null_count for column in self.columns.values()):
            return self
        filled = [column.is_valid().to_numpy(False) for column in self.columns.values()]
        return self.take(np.flatnonzero(np.any(filled, axis=0)))

    def numbers(self, positions: Sequence[int]) -> Array:
        """A row of floats for each column. One conversion for all is much the quickest."""
        if not positions:
            return np.empty((0, len(self.lines)))
        text = pa.concat_arrays([self.columns[position] for position in positions])
        with self._locating(positions):
            values = numerals.floats(text, self.table.decimal_mark)
        return values.reshape(len(positions), len(self.lines))

    def scaled(self, column: Column) -> Array:
        return self.numbers([column.position])[0] * column.scale

    def instants(self, position: int, scale: float = 1.0) -> tuple[Array, Array]:
        """Whole nanoseconds, and a fraction that is NaN where the time is lost."""
        if scale != 1:
            times = np.round(self.scaled(Column(position, scale)))
            known = np.abs(times) < 2**62
            return np.where(known, times, 0).astype(np.int64), np.where(known, 0.0, np.nan)
        with self._locating([position]):
            return numerals.instants(self.columns[position], self.table.decimal_mark)

    @contextmanager
    def _locating(self, positions: Sequence[int]) -> Iterator[None]:
        try:
            yield
        except numerals.BadNumber as error:
            column, row = divmod(error.index, len(self.lines))
            raise self.table.bad_number(error, self.lines[row], positions[column]) from None
