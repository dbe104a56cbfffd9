"""The results.db of rocprof v1. Kernels are in KERN, or after a HIP trace in OPS."""

import sqlite3

import numpy as np
import pandas as pd

from profcompare.model import counters
from profcompare.model.run import Run, Timer, counter_table, dispatch_table
from profcompare.readers import databases, totals
from profcompare.readers.amd.passes import in_dispatch_order
from profcompare.readers.columns import MAX_DISPATCHES, check_size, kernel_column
from profcompare.readers.file import File
from profcompare.readers.reader import Offers, Options, Preference, Reader

# Each column of the dispatch table, and what it can be called.
_COLUMNS = {
    "dispatch": ("Index",),
    "gpu": ("gpu-id", "dev-id"),
    "grid": ("grd",),
    "workgroup": ("wgr",),
    "lds": ("lds",),
    "scratch": ("scr",),
    "vgprs": ("arch_vgpr", "vgpr"),
    "agprs": ("accum_vgpr",),
    "sgprs": ("sgpr",),
}
_NOT_COUNTERS = {
    *(name for names in _COLUMNS.values() for name in names),
    *("KernelName", "queue-id", "queue-index", "pid", "tid", "fbar", "wave_size", "sig", "obj"),
    *("DispatchNs", "BeginNs", "EndNs", "CompleteNs", "DurationNs"),
}


def recognises(file: File) -> bool:
    if not databases.has_table(file, "KERN"):
        return False
    with databases.opened(file) as database:
        return "KernelName" in databases.columns(database, "KERN")


def read(file: File, options: Options) -> Run:
    with databases.opened(file) as database:
        table, name = _where_kernels_are(database)
        present = databases.columns(database, table)
        facts = {
            fact: column
            for fact, names in _COLUMNS.items()
            for column in names
            if column in present
        }
        counted = sorted(present - _NOT_COUNTERS) if table == "KERN" else []
        counted = [column for column in counted if options.wants_counter(column)]
        rows = _select(database, table, [name, *facts.values(), *counted], present)
        check_size(len(rows), file.path)
        names = rows[name].fillna("").astype(str).str.strip('"')
        kept = ~names.map(totals.is_operation).to_numpy(bool)
        rows = rows[kept]
        columns = {fact: rows[column].to_numpy(float) for fact, column in facts.items()}
        values = {counters.spelling(column): rows[column].to_numpy(float) for column in counted}
    start, end = rows.BeginNs, rows.EndNs
    # A start of 0 was never written.
    columns["duration"] = (end - start.mask(start == 0)).to_numpy(float, na_value=np.nan)
    run = Run(
        source=str(file.path),
        producer="rocprof v1 database",
        dispatches=dispatch_table(kernel_column(list(names[kept])), columns, start.array),
        counters=counter_table(len(rows), values),
        timer=Timer.COUNTERS if values else Timer.TRACE,
    )
    return in_dispatch_order(run)


def _where_kernels_are(database: sqlite3.Connection) -> tuple[str, str]:
    """The table, and its column of names."""
    is_empty = database.execute("SELECT 1 FROM KERN LIMIT 1").fetchone() is None
    if is_empty and "Name" in databases.columns(database, "OPS"):
        return "OPS", "Name"
    return "KERN", "KernelName"


def _select(
    database: sqlite3.Connection, table: str, columns: list[str], present: set[str]
) -> pd.DataFrame:
    """With exact BeginNs and EndNs, which are missing unless the run had --timestamp on."""
    times = [name for name in ("BeginNs", "EndNs") if name in present]
    quoted = ", ".join("`{}`".format(name.replace("`", "``")) for name in columns + times)
    query = f"SELECT {quoted} FROM {table} LIMIT {MAX_DISPATCHES + 1}"
    chunks = pd.read_sql_query(
        query, database, chunksize=databases.CHUNK, dtype_backend="numpy_nullable"
    )
    rows = pd.concat(chunks, ignore_index=True).reindex(columns=[*columns, "BeginNs", "EndNs"])
    return rows.astype({"BeginNs": "Int64", "EndNs": "Int64"} | dict.fromkeys(columns[1:], float))


READER = Reader(
    name="rocprof v1, database",
    offers=Offers.LAUNCHES | Offers.CLOCK | Offers.COUNTERS,
    recognises=recognises,
    read=read,
    suffixes=(".db",),
    preference=Preference.DATABASE,
)
