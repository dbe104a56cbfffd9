"""Nsight Compute's CSV: the raw page, and the details page."""

import re
from dataclasses import replace

import numpy as np

from profcompare.model import counters
from profcompare.model.run import Array, Run
from profcompare.model.system import System
from profcompare.readers import ncu_metrics, numerals
from profcompare.readers.amd_csv import Wanted
from profcompare.readers.table import File, Table, key
from profcompare.support.config import shipped
from profcompare.support.errors import InputError

Rows = list[tuple[int, list[str]]]

_INSTANCES = re.compile(r"\s*[({].*")  # `12 (4; 8)` is a total followed by its parts
_WHOLE_UNITS = ("ns", "nsecond", "byte")  # in which 117.344 is a grouped number
_TEXT_METRICS = re.compile(r"name|config$|mode|policy|pcs$|^(breakdown|group):|numa__|_status")


def _table(file: File) -> Table | None:
    table = file.table("kernelname")
    if table is None or table.find("id") is None or table.find("dispatchid") is not None:
        return None
    return table if table.find("metricname") is not None or "__" in "".join(table.header) else None


def recognises(file: File) -> bool:
    return _table(file) is not None


def read(file: File, wanted: Wanted) -> Run:
    table = _table(file)
    assert table
    details = table.find("metricname") is not None
    table.decimal_mark = _decimal_mark(table)
    launches, metrics, units, model = _details_page(table) if details else _raw_page(table)
    lines = [line for line, _ in launches]

    def cells(name: str) -> list[str]:
        position = table.find(name)
        return ["" if position is None else row[position].strip() for _, row in launches]

    block = _sizes(cells("blocksize"))
    stated = {
        "dispatch": table.numbers(cells("id"), lines, table.require("id")),
        "gpu": np.array([float(cell) if cell.isdecimal() else np.nan for cell in cells("device")]),
        "grid": _sizes(cells("gridsize")) * block,
        "workgroup": block,
    }
    capability = re.sub(r"\D", "", "".join(cells("cc")[:1]))
    system = System("NVIDIA", model, capability and f"sm_{capability}")
    layout = "details page" if details else "raw page"
    run = ncu_metrics.make_run(
        file.path, layout, cells("kernelname"), stated, metrics, units, system, wanted
    )
    return replace(run, notes=table.end_notes())


def _decimal_mark(table: Table) -> str | None:
    """Ncu prints metrics as the locale does, but the compute capability as 8.9 in any."""
    rows, unit, value = list(table.preview()), table.find("metricunit"), table.find("metricvalue")
    if unit is None or value is None:
        metrics = [at for at, name in enumerate(table.header) if "__" in name]
        whole = [row for row in rows[:20] if len(row) == len(table.header)]
        cells = {(whole[0][at], row[at]) for row in whole[1:] for at in metrics}
    else:
        cells = {(row[unit], row[value]) for row in rows if len(row) > max(unit, value)}
    if mark := numerals.decimal_mark({cell for _, cell in cells}):
        return mark
    if any(unit in _WHOLE_UNITS and re.search(r"\.\d{3}$", cell) for unit, cell in cells):
        return ","
    return "." if table.delimiter == "," else None


def _sizes(cells: list[str]) -> Array:
    """`(8, 16, 1)` is 128."""
    axes = [re.findall(r"\d{1,12}", cell) for cell in cells]
    return np.array([np.prod([float(n) for n in found]) if found else np.nan for found in axes])


def _values(table: Table, name: str, cells: list[str], lines: list[int], at: int) -> Array | None:
    """None for a metric whose values are words."""
    cells = [_INSTANCES.sub("", cell) if cell.endswith((")", "}")) else cell for cell in cells]
    if not numerals.is_number(cells[0]) and (
        _TEXT_METRICS.search(name) or name.startswith(("device__", "launch__")) or "__" not in name
    ):
        return None
    if _TEXT_METRICS.search(name) and not all(map(numerals.is_number, set(cells))):
        return None
    return table.numbers(cells, lines, at)


def _raw_page(table: Table) -> tuple[Rows, dict[str, Array], dict[str, str], str]:
    rows = list(table.rows())
    if rows and rows[0][1][table.require("id")].strip():
        raise InputError(
            f"{table.path}, line {rows[0][0]}: the row of units is missing, so values cannot be "
            "scaled; export again with ncu --csv --page raw"
        )
    launches, metrics, units = rows[1:], {}, {}
    lines = [line for line, _ in launches]
    for position, name in enumerate(map(str.lower, table.header) if launches else ()):
        if "__" in name or name.startswith(("inst_", "thread_inst_", "memory_", "derived_")):
            values = _values(table, name, [row[position] for _, row in launches], lines, position)
            if values is not None:
                units[name], factor = ncu_metrics.base_unit(rows[0][1][position])
                metrics[name] = values * factor
    model = table.find(key(ncu_metrics.MODEL))
    return launches, metrics, units, launches[0][1][model] if launches and model else ""


def _details_page(table: Table) -> tuple[Rows, dict[str, Array], dict[str, str], str]:
    label, unit, value = (table.require(f"metric{part}") for part in ("name", "unit", "value"))
    launch, section = table.require("id"), table.find("sectionname")
    order: dict[str, int] = {}
    launches: Rows = []
    found: dict[tuple[str, str, str], list[tuple[int, int, str]]] = {}
    # With --print-details all, there are sentences and tables of other kinds between the rows.
    item, kernel = table.find("bodyitemlabel"), table.require("kernelname")
    for line, row in table.rows(shortest=value + 1 if item is None else 1):
        if item is not None and not any(row[kernel + 1 :]):
            continue
        if row[launch] not in order:
            order[row[launch]] = len(launches)
            launches.append((line, row))
        if row[label].strip():  # the other rows hold advice
            shown = ": ".join(row[at] for at in (item, label) if at is not None and row[at])
            heading = ("" if section is None else row[section], shown, row[unit])
            found.setdefault(heading, []).append((order[row[launch]], line, row[value]))
    metrics: dict[str, Array] = {}
    units, model = {}, ""
    for (title, shown, scaled), entries in found.items():
        base, factor = ncu_metrics.base_unit(scaled)
        name = _metric_name(" ".join(title.split()), " ".join(shown.split()), base)
        rows, lines, cells = map(list, zip(*entries, strict=True))
        if name == ncu_metrics.MODEL:
            model = cells[0]
        if (values := _values(table, name, cells, lines, value)) is not None:
            metrics.setdefault(name, np.full(len(launches), np.nan))[rows] = values * factor
            units[name] = base
    return launches, metrics, units, model


def _metric_name(section: str, label: str, unit: str) -> str:
    """The raw name behind a label. One label can stand for several metrics, in other units."""
    if raw := re.search(r"\w+__[\w.]+", label):
        return counters.spelling(raw[0])
    names = {name.lower(): raw for name, raw in shipped("ncu_labels.yaml").items()}
    return names.get(f"{label} [{unit}]".lower()) or names.get(label.lower(), f"{section}: {label}")
