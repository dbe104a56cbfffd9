"""Tables that were printed for the eye: columns over dashes, in a box, or only spaced apart."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice, pairwise

from profcompare.model.note import Note
from profcompare.readers.file import File
from profcompare.readers.text import log, numerals
from profcompare.readers.text.table import Row, Table, cut_off_note
from profcompare.support.errors import InputError
from profcompare.support.text import listing

_RULE = re.compile(r"[ +]*--+[ +]+--[- +]*")
_GAP = re.compile(r"\s*\|\s*|\s{2,}|\t")
_GROUP = re.compile(r"\s*([A-Za-z][\w ()]{,40}):\s")
_ROW = re.compile(r"[\s|]*\d\S*( \d\S*){,5}([\s|]{2,}|\t)[\d-]")  # it begins with two numbers
_CLIPPED_NUMBER = re.compile(r"[\d.,]+\u2026")
_LETTER = re.compile(r"[^\W\d]")


class Rule:
    """A line of dashes, which shows where the columns are even if cells are blank."""

    def __init__(self, text: str) -> None:
        self.spans = [dashes.span() for dashes in re.finditer("-+", text)]
        self._gaps = [(0, self.spans[0][0])]
        self._gaps += [(end, start) for (_, end), (start, _) in pairwise(self.spans)]

    @classmethod
    def of(cls, text: str) -> "Rule | None":
        return cls(text) if _RULE.fullmatch(text) else None

    def cut(self, text: str) -> list[str] | None:
        """None if the line does not keep to the columns."""
        for start, end in self._gaps:
            if text[start:end].strip(" |"):
                return None
        cells = [text[start:end].strip() for start, end in self.spans[:-1]]
        return [*cells, text[self.spans[-1][0] :].strip(" |")]


def split(text: str, most: int = 0) -> list[str]:
    """Cells that are set apart by bars or by several spaces. The last can hold either."""
    return _GAP.split(text.strip(" |\t"), maxsplit=max(most - 1, 0))


def find_tables(file: File, header: re.Pattern[str]) -> Iterator["PrintedTable"]:
    """Those whose header matches. The pattern must begin where the header does."""
    if not log.search(file, header):
        return
    title = ""
    for line in log.lines(file, header):
        if header.match(line.text.lstrip(" |\t")):
            yield PrintedTable(file, header, line, title)
        elif line.text and not Rule.of(line.text):
            title = line.text


class PrintedTable(Table):
    """Its rows begin with numbers and end in a name.

    If its first column is `Type`, that names a group of rows, and only on the first of them.
    """

    def __init__(self, file: File, pattern: re.Pattern[str], header: log.Line, title: str) -> None:
        super().__init__(file, split(header.text))
        self.title, self.line = title, header.number  # the title is the last text above it
        self._pattern = pattern
        self._clipped: set[str] = set()
        self._ends_abruptly = False

    @cached_property
    def decimal_mark(self) -> str | None:
        rows = islice(self._printed_rows(), 100)
        return numerals.printed_mark(cell for row in rows for cell in row.cells)

    def rows(self) -> Iterator[Row]:
        for row in self._printed_rows():
            for position, cell in enumerate(row.cells[:-1]):
                if _CLIPPED_NUMBER.fullmatch(cell):
                    self._clipped.add(self.header[position])
                    row.cells[position] = ""
                elif self.decimal_mark == ".":
                    row.cells[position] = numerals.without_groups_of_four(cell)
            yield row

    def end_notes(self) -> tuple[Note, ...]:
        notes = [cut_off_note(self.file)] if self._ends_abruptly else []
        if self._clipped:
            columns = listing(sorted(self._clipped))
            notes.append(Note(f"Some numbers were too wide for the column {columns}, and are n/a."))
        return tuple(notes)

    def _printed_rows(self) -> Iterator[Row]:
        group = [""] if self.header[0] == "Type" else []
        width = len(self.header) - len(group)
        after_other_output = False
        for line, rule in self._body():
            text = line.text
            if group and (label := _GROUP.match(text)):
                group, text = [label[1]], text[label.end() :]
            cells = (rule and rule.cut(text)) or split(text, width)
            if not _ROW.match(text):
                after_other_output = True
            elif len(cells) == width and _LETTER.search(cells[-1]):
                self._ends_abruptly = not line.is_whole
                yield Row(line.number, group + cells)
            elif not after_other_output:
                raise InputError(
                    f"{self.path}, line {line.number}: the row does not fit its table; it is cut "
                    "off or mixed with other output, so remove it or profile again"
                )

    def _body(self) -> Iterator[tuple[log.Line, Rule | None]]:
        """The lines up to the next table or message, each with the rule under the header."""
        rule, has_begun = None, False
        for line in islice(log.lines(self.file, self._pattern), self.line, None):
            if not line.text:
                continue
            found = Rule.of(line.text)
            if found and not has_begun:
                rule = found if len(found.spans) == len(self.header) else None
            elif (
                found
                or re.match(r"\s*==(\d+|====)==", line.text)
                or self._pattern.search(line.text)
            ):
                return
            else:
                yield line, rule
            has_begun = True
