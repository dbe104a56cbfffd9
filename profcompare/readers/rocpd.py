"""rocprofv3's SQLite database, read through its views since table names carry a UUID."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from profcompare.model import counters
from profcompare.model.run import Array, Run, counter_table, dispatch_table
from profcompare.model.system import System
from profcompare.readers import hardware_files
from profcompare.readers.amd_csv import Wanted
from profcompare.readers.columns import MAX_DISPATCHES, check_size, kernel_column
from profcompare.readers.passes import in_dispatch_order
from profcompare.readers.table import File, key
from profcompare.support.errors import InputError

MAGIC = b"SQLite format 3\0"
# Each column of the dispatch table, and the columns of `kernels` whose product it is.
_COLUMNS = {
    "dispatch": ("dispatch_id",),
    "gpu": ("agent_abs_index",),
    "grid": ("grid_x", "grid_y", "grid_z"),
    "workgroup": ("workgroup_x", "workgroup_y", "workgroup_z"),
    "lds": ("lds_size",),
    "scratch": ("scratch_size",),
    "vgprs": ("vgpr_count",),
    "agprs": ("accum_vgpr_count",),
    "sgprs": ("sgpr_count",),
    "start": ("start",),
}
_CHUNK = 100_000


def recognises(file: File) -> bool:
    if not file.head.startswith(MAGIC):
        return False
    try:  # rocprof v1 and Nsight Systems leave databases of their own
        with _opened(file.path) as database:
            return bool(_columns(database, "kernels"))
    except sqlite3.Error:
        return True  # reading it tells what is wrong


def _opened(path: Path) -> closing[sqlite3.Connection]:
    # Even read-only, SQLite makes files beside a database unless it is called immutable.
    # That would hide a pending write-ahead log, though.
    pending = path.with_name(f"{path.name}-wal").exists()
    address = f"{path.resolve().as_uri()}?mode=ro&immutable={int(not pending)}"
    return closing(sqlite3.connect(address, uri=True))


def read(file: File, wanted: Wanted) -> Run:
    try:
        with _opened(file.path) as database:
            return in_dispatch_order(_read(database, file, wanted))
    except sqlite3.Error as error:
        raise InputError(f"{file.path}: the database is damaged or incomplete ({error})") from None
    except (ValueError, TypeError) as error:
        raise InputError(f"{file.path}: a column holds the wrong kind of value ({error})") from None


def _columns(database: sqlite3.Connection, view: str) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", (view,))}


def _read(database: sqlite3.Connection, file: File, wanted: Wanted) -> Run:
    present = _columns(database, "kernels")
    if not {"name", "start", "end", "dispatch_id"} <= present:
        raise InputError(f"{file.path}: not a rocpd database, for 'kernels' lacks its columns")
    chosen = {name: parts for name, parts in _COLUMNS.items() if present.issuperset(parts)}
    products = ", ".join(" * ".join(f"`{part}`" for part in parts) for parts in chosen.values())
    process = "guid" if "guid" in present else "''"
    query = f"SELECT {process}, name, {products}, `end` - `start` FROM kernels LIMIT ?"
    cursor = database.execute(query, (MAX_DISPATCHES + 1,))
    guids: dict[str, int] = {}
    distinct: dict[str, int] = {}
    blocks = [np.empty((0, len(chosen) + 3))]
    while rows := cursor.fetchmany(_CHUNK):
        coded = [
            (guids.setdefault(guid, len(guids)), distinct.setdefault(name, len(distinct)), *rest)
            for guid, name, *rest in rows
        ]
        blocks.append(np.array(coded, dtype=float))
    processes, names, *values = np.concatenate(blocks).T
    check_size(len(names), file.path)
    columns = dict(zip([*chosen, "duration"], values, strict=True))
    if len(guids) > 1:  # databases of several ranks, merged into one
        columns["rank"] = processes
    kernels = kernel_column([str(name or "") for name in distinct])[names.astype(int)]
    launches = pd.Index(processes * 2**40 + columns["dispatch"])
    counted = _counters(database, process, guids, launches, wanted)
    return Run(
        str(file.path),
        "rocprofv3 database",
        dispatch_table(kernels, columns),
        counter_table(len(names), counted),
        _system(database, set(columns.get("gpu", ()))),
    )


def _counters(
    database: sqlite3.Connection,
    process: str,
    guids: dict[str, int],
    launches: pd.Index,
    wanted: Wanted,
) -> dict[str, Array]:
    counted: dict[str, Array] = {}
    if "counter_name" not in _columns(database, "counters_collection"):
        return counted
    cursor = database.execute(
        f"SELECT {process}, dispatch_id, counter_name, value FROM counters_collection"
    )
    while rows := cursor.fetchmany(_CHUNK):
        chunk = pd.DataFrame(rows, columns=["guid", "dispatch", "name", "value"])
        chunk["row"] = launches.get_indexer(chunk.guid.map(guids) * 2.0**40 + chunk.dispatch)
        for raw, cells in chunk[chunk.row >= 0].groupby("name"):
            if wanted(name := counters.spelling(str(raw))):
                if name not in counted:
                    counted[name] = np.full(len(launches), np.nan)
                counted[name][cells.row] = cells.value.astype(float)
    return counted


def _system(database: sqlite3.Connection, gpus: set[float]) -> System:
    needed = ("absolute_index", "name", "product_name", "extdata")
    if not _columns(database, "rocpd_info_agent").issuperset(needed):
        return System()
    query = f"SELECT {', '.join(needed)} FROM rocpd_info_agent WHERE type = 'GPU'"
    for index, name, product, extdata in database.execute(query):
        if index in gpus:
            agent = {key(field): x for field, x in dict(json.loads(extdata or "{}")).items()}
            return hardware_files.agent_system(agent | {"name": name, "productname": product})
    return System()
