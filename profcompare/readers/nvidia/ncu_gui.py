"""The CSV that Nsight Compute's GUI exports: a launch to a row, or transposed, to a column."""

import re
from typing import NamedTuple

from profcompare.model.run import Run
from profcompare.readers import cut_names
from profcompare.readers.file import File
from profcompare.readers.nvidia import ncu_details, ncu_metrics
from profcompare.readers.nvidia.ncu_details import Heading
from profcompare.readers.reader import Offers, Options, Preference, Reader
from profcompare.readers.text.delimited import DelimitedTable, find_table
from profcompare.readers.text.table import ListedTable, Row, Table
from profcompare.support.errors import InputError
from profcompare.support.text import key

# The fullest first. The GUI cuts a name to the width of its column.
_NAMES = ("originaldemangledname", "demangledname", "mangledname", "functionname")
_LABEL = re.compile(r"(?P<label>.*?)(?: ?\[(?P<unit>[^\]]*)\])?(?: \([^()]*\))?", re.DOTALL)


class _Field(NamedTuple):
    line: int
    label: str
    unit: str
    cell: str


def _table(file: File) -> DelimitedTable | None:
    if not re.search(rb"(mangled|function)[ _]name", file.lowered):
        return None
    table = find_table(file, "id")
    if table is None:
        return None
    labels = table.header
    if _is_transposed(table):
        labels = ["".join(cells[table.require("id") :][:1]) for cells in table.preview()]
    has_metrics = any("__" in label or key(label).startswith("duration") for label in labels)
    return table if has_metrics and not set(map(key, labels)).isdisjoint(_NAMES) else None


def _is_transposed(table: Table) -> bool:
    ids = [name for name in table.header[table.require("id") + 1 :] if name]
    return bool(ids) and all(map(str.isdecimal, ids))


def read(file: File, options: Options) -> Run:
    table = _table(file)
    assert table
    rows = []
    for number, fields in enumerate(_launches(table)):
        rows += _detail_rows(file, number, fields)
    header = [*ncu_details.LAUNCH_COLUMNS, *ncu_details.METRIC_COLUMNS, "Metric Value"]
    details = ListedTable(file, header, rows, table.end_notes())
    run = ncu_details.as_printed(ncu_details.read(details, "GUI export", options))
    return cut_names.launches_told_apart(run, "its report has whole names")


def _launches(table: Table) -> list[list[_Field]]:
    rows, first = list(table.rows()), table.require("id")
    launches = []
    if _is_transposed(table):
        for at in range(first + 1, len(table.header)):
            fields = [_field(row.line, row.cells[first], row.cells[at]) for row in rows]
            if table.header[at]:
                launches.append([_field(1, "ID", table.header[at]), *fields])
        return launches
    for row in rows:
        pairs = zip(table.header, row.cells, strict=True)
        launches.append([_field(row.line, heading, cell) for heading, cell in pairs])
    return launches


def _field(line: int, heading: str, cell: str) -> _Field:
    """From `Duration [us]`, which the column's sum can follow in brackets."""
    found = _LABEL.fullmatch(heading.strip())
    assert found
    return _Field(line, found["label"], found["unit"] or "", cell.strip())


def _detail_rows(file: File, number: int, fields: list[_Field]) -> list[Row]:
    stated = {key(field.label): field.cell for field in fields}
    sizes = [stated.pop(size, "") for size in ("gridsize", "blocksize")]
    launch = [stated["id"] or str(number), _fullest_name(stated), *sizes, "", "", "", ""]
    rows = [Row(fields[0].line, [*launch, ncu_metrics.MODEL, "", stated.get("devicename", "")])]
    for line, label, unit, cell in fields:
        metric = ncu_details.metric_name(Heading("", label, unit))
        if metric == ncu_details.DURATION and not unit:
            raise InputError(
                f"{file.path}: '{label}' has no unit, so times cannot be scaled; give the report "
                "itself, or export it with ncu -i REPORT --csv --page raw"
            )
        if ncu_details.is_raw_name(metric) and key(label) in stated and metric != ncu_metrics.MODEL:
            rows.append(Row(line, [*launch, label, unit, ncu_details.printed_value(cell)]))
    return rows


def _fullest_name(stated: dict[str, str]) -> str:
    names = [stated[name] for name in _NAMES if stated.get(name)]
    return min(names, key=cut_names.is_cut, default="")


READER = Reader(
    name="Nsight Compute, CSV from the GUI",
    offers=Offers.LAUNCHES | Offers.COUNTERS,
    recognises=lambda file: _table(file) is not None,
    read=read,
    preference=Preference.LOG,
)
