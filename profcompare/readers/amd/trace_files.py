"""The CSV files that rocprofv3 writes beside a kernel trace: copies, HIP calls and ROCTx ranges."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from profcompare.model.run import Array, Run
from profcompare.model.timeline import Timeline, no_events
from profcompare.readers.amd.tracing import Traced
from profcompare.readers.columns import Names, gpu_numbers
from profcompare.readers.file import File
from profcompare.readers.host import NO_CORRELATION, check_events, thread_ids
from profcompare.readers.text.delimited import find_table
from profcompare.readers.text.table import Batch, Table
from profcompare.support.errors import InputError

_KERNEL_TRACE = re.compile(r"(.*)kernel_trace\.csv(\.gz)?", re.IGNORECASE)


def timeline(kernel_trace: Table, run: Run) -> Timeline | None:
    copies, calls, markers = (
        _table_beside(kernel_trace.path, kind) for kind in ("memory_copy", "hip_api", "marker_api")
    )
    if not (copies or calls or markers):
        return None
    traced = Traced(
        calls=_events(calls) if calls else no_events(),
        markers=_events(markers) if markers else no_events(),
        copies=_copies(copies) if copies else pd.DataFrame(),
    )
    correlations = np.full(len(run.dispatches), NO_CORRELATION)
    if calls or markers:
        correlations = _correlations(kernel_trace, run.dispatches)
    return traced.timeline(run.dispatches, 0, correlations)


def _table_beside(kernel_trace: Path, kind: str) -> Table | None:
    named = _KERNEL_TRACE.fullmatch(kernel_trace.name)
    if not named:
        return None
    for packed in ("", ".gz"):
        path = kernel_trace.with_name(f"{named[1]}{kind}_trace.csv{packed}")
        if path.is_file() and (file := File(path)).head.strip():
            if table := find_table(file, "starttimestamp"):
                return table
            raise InputError(f"{path}: the header lacks the column 'Start_Timestamp'")
    return None


def _gathered(
    table: Table, positions: list[int], columns: Callable[[Batch], dict[str, Array]]
) -> pd.DataFrame:
    """The rows whose times are known, with `start`, `end` and what `columns` makes of them."""
    start, end = table.require("starttimestamp"), table.require("endtimestamp")
    pieces, count = [], 0
    for batch in table.batches([*positions, start, end]):
        check_events(count := count + len(batch.lines), table.path)
        (starts, early), (ends, late) = batch.instants(start), batch.instants(end)
        piece = pd.DataFrame(columns(batch) | {"start": starts, "end": ends})
        pieces.append(piece[~np.isnan(early + late)])
    return pd.concat(pieces, ignore_index=True) if pieces else no_events()


def _copies(table: Table) -> pd.DataFrame:
    source, target = table.require("sourceagentid"), table.require("destinationagentid")

    def agents(batch: Batch) -> dict[str, Array]:
        ends = {"source": source, "target": target}
        return {name: gpu_numbers(batch.columns[at]) for name, at in ends.items()}

    return _gathered(table, [source, target], agents).assign(process=0)


def _events(table: Table) -> pd.DataFrame:
    function = table.require("function")
    ids = [table.require("threadid"), table.require("correlationid")]
    names = Names(str.strip)

    def identity(batch: Batch) -> dict[str, Array]:
        threads, correlations = _whole(batch.numbers(ids))
        codes = names.encode(batch.columns[function])
        return {"name": codes, "thread": thread_ids(0, threads), "correlation": correlations}

    events = _gathered(table, [function, *ids], identity)
    return events.assign(name=names.categorical(events["name"].to_numpy(np.int32)))


def _correlations(table: Table, dispatches: pd.DataFrame) -> Array:
    """Read on their own, since most traces have no use for them."""
    correlation, dispatch = table.find("correlationid"), table.find("dispatchid")
    if correlation is None:
        return np.full(len(dispatches), NO_CORRELATION)
    values = pd.Series(_column(table, correlation))
    if dispatch is not None:
        values.index = pd.Index(_column(table, dispatch))
    return _whole(values[~values.index.duplicated()].reindex(dispatches.dispatch).to_numpy())


def _column(table: Table, position: int) -> Array:
    pieces = [batch.numbers([position])[0] for batch in table.batches([position])]
    return np.concatenate([np.empty(0), *pieces])


def _whole(numbers: Array) -> Array:
    return np.where(abs(numbers) < 2**53, numbers, NO_CORRELATION).astype(np.int64)
