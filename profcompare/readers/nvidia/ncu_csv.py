"""Nsight Compute's CSV: the raw page, and the details page."""

import re
from itertools import islice

from profcompare.model.run import Run
from profcompare.readers.file import File
from profcompare.readers.nvidia import ncu_details, ncu_metrics
from profcompare.readers.nvidia.ncu_metrics import Report
from profcompare.readers.reader import Offers, Options, Reader
from profcompare.readers.text import numerals
from profcompare.readers.text.delimited import SUFFIXES, DelimitedTable, find_table
from profcompare.readers.text.table import Table
from profcompare.support.errors import InputError
from profcompare.support.text import key

_WHOLE_UNITS = ("ns", "nsecond", "byte")  # in which 117.344 is a grouped number


def _table(file: File) -> DelimitedTable | None:
    table = find_table(file, "kernelname")
    if table is None or table.find("id") is None or table.find("dispatchid") is not None:
        return None
    if table.find("invocations") is not None:
        return None
    return table if table.find("metricname") is not None or "__" in "".join(table.header) else None


def recognises(file: File) -> bool:
    return _table(file) is not None


def read(file: File, options: Options) -> Run:
    table = _table(file)
    assert table
    if table.find("metricname") is not None:
        return ncu_details.read(details_page(table), "details page", options)
    table.decimal_mark = _decimal_mark(table)
    return ncu_details.checked_run(_raw_page(table), table, "raw page", options)


def details_page(table: DelimitedTable) -> Table:
    """Its rows of metrics are shorter than the header, which goes on with columns for advice."""
    table.decimal_mark = _decimal_mark(table)
    # With --print-details all, there are sentences and tables of other kinds between the rows.
    has_other_rows = table.find("bodyitemlabel") is not None
    table.shortest_row = 1 if has_other_rows else table.require("metricvalue", "average") + 1
    return table


def _decimal_mark(table: DelimitedTable) -> str | None:
    """Ncu prints metrics as the locale does, but the compute capability as 8.9 in any."""
    values = _first_values(table)
    if mark := numerals.decimal_mark({cell for _, cell in values}):
        return mark
    if any(unit in _WHOLE_UNITS and re.search(r"\.\d{3}$", cell) for unit, cell in values):
        return ","
    return "." if table.delimiter == "," else None


def _first_values(table: Table) -> set[tuple[str, str]]:
    """Some of the metrics' cells, each after its unit."""
    unit, value = table.find("metricunit"), table.find("metricvalue", "average")
    if unit is not None and value is not None:
        return {(row[unit], row[value]) for row in table.preview() if len(row) > max(unit, value)}
    rows = [row for row in islice(table.preview(), 20) if len(row) == len(table.header)]
    values = set()
    for row in rows[1:]:
        for name, unit_cell, cell in zip(table.header, rows[0], row, strict=True):
            if "__" in name:
                values.add((unit_cell, cell))
    return values


def _raw_page(table: Table) -> Report:
    """A row of units, and then a row for each launch."""
    rows = list(table.rows())
    if rows and rows[0].cells[table.require("id")].strip():
        raise InputError(
            f"{table.path}, line {rows[0].line}: the row of units is missing, so values cannot be "
            "scaled; export again with ncu --csv --page raw"
        )
    launches = rows[1:]
    report = ncu_details.describe(table, launches)
    if not launches:
        return report
    for position, name in enumerate(map(str.lower, table.header)):
        if ncu_details.is_raw_name(name) and (
            found := ncu_details.values(table, name, launches, position)
        ):
            report.add(name, rows[0].cells[position], slice(None), *found)
    if (model := table.find(key(ncu_metrics.MODEL))) is not None:
        report.model = launches[0].cells[model]
    return report


READER = Reader(
    name="Nsight Compute, CSV",
    offers=Offers.LAUNCHES | Offers.COUNTERS,
    recognises=recognises,
    read=read,
    suffixes=SUFFIXES,
)
