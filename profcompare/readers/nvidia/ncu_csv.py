"""Nsight Compute's CSV: the raw page, and the details page."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from profcompare.model import counters
from profcompare.model.run import Array, Run
from profcompare.readers.file import File
from profcompare.readers.nvidia import ncu_metrics
from profcompare.readers.nvidia.ncu_metrics import Report
from profcompare.readers.reader import Offers, Options, Reader
from profcompare.readers.text import numerals
from profcompare.readers.text.delimited import SUFFIXES, Row, Table, find_table
from profcompare.support.config import shipped
from profcompare.support.errors import InputError
from profcompare.support.text import key

_INSTANCES = re.compile(r"\s*[({].*")  # `12 (4; 8)` is a total followed by its parts
_WHOLE_UNITS = ("ns", "nsecond", "byte")  # in which 117.344 is a grouped number
_TEXT_METRICS = re.compile(r"name|config$|mode|policy|pcs$|^(breakdown|group):|numa__|_status")


class _Heading(NamedTuple):
    section: str
    label: str
    unit: str


def _table(file: File) -> Table | None:
    table = find_table(file, "kernelname")
    if table is None or table.find("id") is None or table.find("dispatchid") is not None:
        return None
    return table if table.find("metricname") is not None or "__" in "".join(table.header) else None


def recognises(file: File) -> bool:
    return _table(file) is not None


def read(file: File, options: Options) -> Run:
    table = _table(file)
    assert table
    table.decimal_mark = _decimal_mark(table)
    if table.find("metricname") is None:
        run = ncu_metrics.make_run(_raw_page(table), file.path, "raw page", options)
    else:
        run = ncu_metrics.make_run(_details_page(table), file.path, "details page", options)
    return replace(run, notes=table.end_notes())


def _decimal_mark(table: Table) -> str | None:
    """Ncu prints metrics as the locale does, but the compute capability as 8.9 in any."""
    values = _first_values(table)
    if mark := numerals.decimal_mark({cell for _, cell in values}):
        return mark
    if any(unit in _WHOLE_UNITS and re.search(r"\.\d{3}$", cell) for unit, cell in values):
        return ","
    return "." if table.delimiter == "," else None


def _first_values(table: Table) -> set[tuple[str, str]]:
    """Some of the metrics' cells, each after its unit."""
    unit, value = table.find("metricunit"), table.find("metricvalue")
    if unit is not None and value is not None:
        return {(row[unit], row[value]) for row in table.preview() if len(row) > max(unit, value)}
    rows = [row for row in islice(table.preview(), 20) if len(row) == len(table.header)]
    values = set()
    for row in rows[1:]:
        for name, unit_cell, cell in zip(table.header, rows[0], row, strict=True):
            if "__" in name:
                values.add((unit_cell, cell))
    return values


def _report(table: Table, launches: list[Row]) -> Report:
    """From the columns that describe a launch, on either page."""

    def cells(name: str) -> list[str]:
        position = table.find(name)
        return ["" if position is None else row.cells[position].strip() for row in launches]

    block = _sizes(cells("blocksize"))
    stated = {
        "dispatch": table.column(launches, table.require("id")),
        "gpu": np.array([float(cell) if cell.isdecimal() else np.nan for cell in cells("device")]),
        "grid": _sizes(cells("gridsize")) * block,
        "workgroup": block,
    }
    capability = re.sub(r"\D", "", "".join(cells("cc")[:1]))
    return Report(cells("kernelname"), stated, arch=capability and f"sm_{capability}")


def _sizes(cells: list[str]) -> Array:
    """`(8, 16, 1)` is 128."""
    axes = [re.findall(r"\d{1,12}", cell) for cell in cells]
    return np.array([np.prod([float(n) for n in found]) if found else np.nan for found in axes])


def _values(table: Table, name: str, rows: list[Row], position: int) -> tuple[Array, float] | None:
    """A metric's numbers, and the step to which they are rounded. None if they are words."""
    cells = [row.cells[position] for row in rows]
    cells = [_INSTANCES.sub("", cell) if cell.endswith((")", "}")) else cell for cell in cells]
    if _holds_words(name, cells):
        return None
    values = table.numbers(cells, [row.line for row in rows], position)
    return values, numerals.step(cells, table.decimal_mark)


def _holds_words(name: str, cells: list[str]) -> bool:
    if _TEXT_METRICS.search(name):
        return not all(map(numerals.is_number, set(cells)))
    can_be_words = name.startswith(("device__", "launch__")) or "__" not in name
    return can_be_words and not numerals.is_number(cells[0])


def _raw_page(table: Table) -> Report:
    """A row of units, and then a row for each launch."""
    rows = list(table.rows())
    if rows and rows[0].cells[table.require("id")].strip():
        raise InputError(
            f"{table.path}, line {rows[0].line}: the row of units is missing, so values cannot be "
            "scaled; export again with ncu --csv --page raw"
        )
    launches = rows[1:]
    report = _report(table, launches)
    if not launches:
        return report
    for position, name in enumerate(map(str.lower, table.header)):
        is_metric = "__" in name or name.startswith(
            ("inst_", "thread_inst_", "memory_", "derived_")
        )
        if is_metric and (found := _values(table, name, launches, position)):
            report.add(name, rows[0].cells[position], slice(None), *found)
    if (model := table.find(key(ncu_metrics.MODEL))) is not None:
        report.model = launches[0].cells[model]
    return report


def _details_page(table: Table) -> Report:
    """A row for each launch and metric."""
    launch, value = table.require("id"), table.require("metricvalue")
    launches, by_heading = _detail_rows(table)
    report = _report(table, list(launches.values()))
    order = {name: number for number, name in enumerate(launches)}
    for heading, rows in by_heading.items():
        name = _metric_name(heading)
        if name == ncu_metrics.MODEL:
            report.model = rows[0].cells[value]
        if found := _values(table, name, rows, value):
            report.add(name, heading.unit, [order[row.cells[launch]] for row in rows], *found)
    return report


def _detail_rows(table: Table) -> tuple[dict[str, Row], dict[_Heading, list[Row]]]:
    """The first row of each launch, by its id, and all the rows of each metric."""
    label, unit, value = (table.require(f"metric{part}") for part in ("name", "unit", "value"))
    launch, kernel = table.require("id"), table.require("kernelname")
    section, item = table.find("sectionname"), table.find("bodyitemlabel")
    launches: dict[str, Row] = {}
    by_heading = defaultdict(list)
    # With --print-details all, there are sentences and tables of other kinds between the rows.
    for row in table.rows(shortest=value + 1 if item is None else 1):
        cells = row.cells
        if item is not None and not any(cells[kernel + 1 :]):
            continue
        launches.setdefault(cells[launch], row)
        if cells[label].strip():  # the other rows hold advice
            shown = f"{cells[item]}: {cells[label]}" if item and cells[item] else cells[label]
            title = "" if section is None else cells[section]
            by_heading[_Heading(title, shown, cells[unit])].append(row)
    return launches, by_heading


def _metric_name(heading: _Heading) -> str:
    """The raw name behind a label. One label can stand for several metrics, in other units."""
    section, label = " ".join(heading.section.split()), " ".join(heading.label.split())
    if raw := re.search(r"\w+__[\w.]+", label):
        return counters.spelling(raw[0])
    unit, _ = ncu_metrics.base_unit(heading.unit)
    names = {name.lower(): raw for name, raw in shipped("ncu_labels.yaml").items()}
    return names.get(f"{label} [{unit}]".lower()) or names.get(label.lower(), f"{section}: {label}")


READER = Reader(
    name="Nsight Compute, CSV",
    offers=Offers.LAUNCHES | Offers.COUNTERS,
    recognises=recognises,
    read=read,
    suffixes=SUFFIXES,
)
