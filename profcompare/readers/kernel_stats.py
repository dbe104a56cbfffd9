"""Summaries with a row per kernel, from rocprof and Nsight Systems."""

import re

import numpy as np
import pandas as pd

from profcompare.model.note import Note
from profcompare.model.run import Run, counter_table, dispatch_table
from profcompare.model.system import System
from profcompare.readers import nsys, rocprof
from profcompare.readers.amd_csv import Wanted
from profcompare.readers.columns import kernel_column
from profcompare.readers.table import File, Table
from profcompare.support.errors import InputError

_TIMES = {"total": ("totalduration", "totaltime"), "median": ("med",)}
_TIMES |= {"min": ("min", "minimum"), "max": ("max", "maximum")}
# API calls and copies are summed up under the same header, and only their names tell.
_API_CALL = re.compile(
    r"(__)?(hip|cuda|roctx|nccl|rccl)[A-Z]\w*|hsa_\w+|KERNEL_DISPATCH|[A-Z_]+_API(_EXT)?"
)
_OPERATION = re.compile(  # these can stand among kernels, too
    r"async-copy|Copy(Host|Device)To(Host|Device)\w*|MEMORY_(COPY|ALLOCATION)\w*|SCRATCH_MEMORY\w*"
    r"|\[CUDA .*|<barrier packet>"
)
_TOTALS = ("total", "totals", "grand total", "sum", "")
_OTHER_FILES = re.compile(
    r"(hip|hsa|copy|api|domain|marker|roctx|memory\w*)_stats\.csv", re.IGNORECASE
)


def _table(file: File) -> Table | None:
    return file.table("totaldurationns", "instances", beside=("name", "operation"))


def recognises(file: File) -> bool:
    table = _table(file)
    if table is None or _OTHER_FILES.search(file.path.name):
        return False
    name = table.require("name", "operation")
    names = ["".join(row[name:][:1]).strip() for row in table.preview()]
    return not names or not all(_API_CALL.fullmatch(x) or _OPERATION.fullmatch(x) for x in names)


def read(file: File, wanted: Wanted) -> Run:
    table = _table(file)
    assert table
    name, category = table.require("name", "operation"), table.find("category")
    rows = [x for x in table.rows() if category is None or "KERNEL" in x[1][category].upper()]
    found = [(line, row) for line, row in rows if not _OPERATION.fullmatch(row[name].strip())]
    lines = [line for line, _ in found]

    def column(position: int) -> np.ndarray:
        return table.numbers([row[position] for _, row in found], lines, position)

    columns = {"calls": column(table.require("calls", "instances"))}
    for statistic, stems in _TIMES.items():
        at, scale = nsys.find_scaled(table, stems, nsys.NANOSECONDS)
        columns[statistic] = np.full(len(found), np.nan) if at is None else column(at) * scale
    if not (columns["calls"] >= 1).all():
        line = lines[int(np.argmin(columns["calls"] >= 1))]
        raise InputError(f"{file.path}, line {line}: the number of calls is missing")
    kernels = kernel_column([row[name] for _, row in found])
    statistics = pd.DataFrame(
        {"kernel": np.asarray(kernels, dtype=object), "rank": np.nan, **columns}
    )
    last = found[-1][1][name].strip(" :").lower() if found else None
    if last in _TOTALS and 2 * columns["calls"][-1] == columns["calls"].sum():
        statistics = statistics[:-1].copy()  # a spreadsheet's sum of the rows above
    statistics.loc[~(statistics.total > 0), "total"] = np.nan
    from_nsys = table.find("instances") is not None
    system = System("NVIDIA") if from_nsys else rocprof.describe_machine(file, set())[0]
    others = " Its barriers and copies are left out." * (len(found) < len(rows))
    note = Note(f"A summary holds totals per kernel, and no single dispatches or counters.{others}")
    return Run(
        str(file.path),
        "Nsight Systems kernel summary" if from_nsys else "rocprof statistics",
        dispatch_table(kernels[:0], {}),
        counter_table(0, {}),
        system,
        (note, *table.end_notes()),
        statistics,
    )
