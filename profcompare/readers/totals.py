"""What the summaries of all profilers share: a row per kernel, and no single launches."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from profcompare.model.note import Note
from profcompare.model.run import Array, Run, counter_table, dispatch_table
from profcompare.readers.columns import kernel_column
from profcompare.readers.text import units
from profcompare.readers.text.delimited import Row, Table
from profcompare.support.errors import InputError

# Each statistic, and how the headers of its column begin.
_TIMES = {
    "total": ("totalduration", "totaltime"),
    "median": ("med",),
    "min": ("min", "minimum"),
    "max": ("max", "maximum"),
}
# API calls and copies are summed up under the same header as kernels, and only their names tell.
_API_CALL = re.compile(
    r"(__)?(hip|cuda|roctx|nccl|rccl)[A-Z]\w*|hsa_\w+|KERNEL_DISPATCH|[A-Z_]+_API(_EXT)?"
)
_OPERATION = re.compile(  # these can stand among kernels, too
    r"async-copy|Copy(Host|Device)To(Host|Device)\w*|MEMORY_(COPY|ALLOCATION)\w*|SCRATCH_MEMORY\w*"
    r"|\[CUDA .*|<barrier packet>"
)
_SUM_ROW = ("total", "totals", "grand total", "sum", "")


def lists_kernels(table: Table) -> bool:
    name = table.require("name", "operation")
    names = [row[name].strip() for row in table.preview() if len(row) > name]
    return not names or not all(_API_CALL.fullmatch(x) or _OPERATION.fullmatch(x) for x in names)


def read_table(table: Table, rows: Sequence[Row], producer: str) -> Run:
    """From rows with a name, a number of calls and times whose unit is in the header."""
    name = table.require("name", "operation")
    kernels = [row for row in rows if not _OPERATION.fullmatch(row.cells[name].strip())]
    columns = {"calls": table.column(kernels, table.require("calls", "instances"))}
    if not (columns["calls"] >= 1).all():
        line = kernels[int(np.argmin(columns["calls"] >= 1))].line
        raise InputError(f"{table.path}, line {line}: the number of calls is missing")
    for statistic, stems in _TIMES.items():
        if found := units.find_column(table.header, stems, units.NANOSECONDS):
            columns[statistic] = table.column(kernels, found.position) * found.scale
    names = [row.cells[name] for row in kernels]
    if _ends_in_a_sum(names, columns["calls"]):
        names, columns = names[:-1], {key: values[:-1] for key, values in columns.items()}
    text = "A summary holds totals per kernel, and no single dispatches or counters."
    if len(kernels) < len(rows):
        text += " Its barriers and copies are left out."
    return make_run(str(table.path), producer, names, columns, (Note(text), *table.end_notes()))


def _ends_in_a_sum(names: list[str], calls: Array) -> bool:
    """As a spreadsheet adds one."""
    return bool(names) and names[-1].strip(" :").lower() in _SUM_ROW and 2 * calls[-1] == sum(calls)


def make_run(
    source: str, producer: str, names: list[str], columns: dict[str, Array], notes: Sequence[Note]
) -> Run:
    kernels = kernel_column(names)
    statistics = pd.DataFrame({"kernel": np.asarray(kernels, dtype=object), "rank": np.nan})
    for name in ("calls", *_TIMES):
        statistics[name] = columns.get(name, np.nan)
    statistics["total"] = statistics.total.where(statistics.total > 0)
    return Run(
        source=source,
        producer=producer,
        dispatches=dispatch_table(kernels[:0], {}),
        counters=counter_table(0, {}),
        notes=tuple(notes),
        statistics=statistics,
    )
