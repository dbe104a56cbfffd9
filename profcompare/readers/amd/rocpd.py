"""rocprofv3's SQLite database, read through its views since table names carry a UUID."""

import json
import sqlite3
from collections.abc import Iterable

import numpy as np
import pandas as pd

from profcompare.model import counters
from profcompare.model.run import Array, Run, Timer, counter_table, dispatch_table
from profcompare.model.system import System
from profcompare.readers import databases
from profcompare.readers.amd import hardware_files
from profcompare.readers.amd.passes import in_dispatch_order
from profcompare.readers.columns import MAX_DISPATCHES, check_size, kernel_column
from profcompare.readers.file import File
from profcompare.readers.reader import Offers, Options, Preference, Reader
from profcompare.support.errors import InputError
from profcompare.support.text import key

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
}
_CHUNK = 100_000


def recognises(file: File) -> bool:
    return databases.has_table(file, "kernels")


def read(file: File, options: Options) -> Run:
    with databases.opened(file) as database:
        present = databases.columns(database, "kernels")
        if not {"name", "start", "end", "dispatch_id"} <= present:
            raise InputError(f"{file.path}: not a rocpd database, for 'kernels' lacks its columns")
        launches = _Launches(database, present)
        check_size(len(launches.table), file.path)
        counted = _counters(database, launches, options)
        run = Run(
            source=str(file.path),
            producer="rocprofv3 database",
            dispatches=launches.table,
            counters=counter_table(len(launches.table), counted),
            system=_system(database, set(launches.table.gpu.unique())),
            timer=Timer.COUNTERS if counted else Timer.TRACE,
        )
    return in_dispatch_order(run)


class _Launches:
    """The view `kernels` as a dispatch table. A launch is known by its process and dispatch id."""

    def __init__(self, database: sqlite3.Connection, present: set[str]) -> None:
        self.process = "guid" if "guid" in present else "''"
        self._guids: dict[str, int] = {}
        chosen = {name: parts for name, parts in _COLUMNS.items() if present.issuperset(parts)}
        products = ", ".join(" * ".join(parts) for parts in chosen.values())
        cursor = database.execute(
            f"SELECT {self.process}, name, `start`, {products}, `end` - `start` FROM kernels "
            f"LIMIT {MAX_DISPATCHES + 1}"
        )
        names: dict[str, int] = {}
        blocks, starts = [np.empty((len(chosen) + 3, 0))], [pd.Series([], dtype="Int64")]
        while rows := cursor.fetchmany(_CHUNK):
            guids, kernels, begins, *numbers = zip(*rows, strict=True)
            codes = [_coded(guids, self._guids), _coded(kernels, names)]
            blocks.append(np.array([*codes, *numbers], dtype=float))
            starts.append(pd.Series(begins, dtype="Int64"))
        processes, name_codes, *values = np.concatenate(blocks, axis=1)
        columns = dict(zip([*chosen, "duration"], values, strict=True))
        if len(self._guids) > 1:  # databases of several ranks, merged into one
            columns["rank"] = processes
        column = kernel_column([str(name or "") for name in names])[name_codes.astype(int)]
        self.table = dispatch_table(column, columns, pd.concat(starts).array)
        self._ids = pd.Index(processes * 2**40 + columns["dispatch"])

    def rows_of(self, guids: pd.Series, dispatches: pd.Series) -> Array:
        """-1 for a launch that is not there."""
        return self._ids.get_indexer(guids.map(self._guids) * 2.0**40 + dispatches)


def _coded(texts: Iterable[str], codes: dict[str, int]) -> list[int]:
    return [codes.setdefault(text, len(codes)) for text in texts]


def _counters(
    database: sqlite3.Connection, launches: _Launches, options: Options
) -> dict[str, Array]:
    counted: dict[str, Array] = {}
    if "counter_name" not in databases.columns(database, "counters_collection"):
        return counted
    cursor = database.execute(
        f"SELECT {launches.process}, dispatch_id, counter_name, value FROM counters_collection"
    )
    while rows := cursor.fetchmany(_CHUNK):
        chunk = pd.DataFrame(rows, columns=["guid", "dispatch", "name", "value"])
        chunk["row"] = launches.rows_of(chunk.guid, chunk.dispatch)
        for raw, cells in chunk[chunk.row >= 0].groupby("name"):
            if options.wants_counter(name := counters.spelling(str(raw))):
                if name not in counted:
                    counted[name] = np.full(len(launches.table), np.nan)
                counted[name][cells.row] = cells.value.astype(float)
    return counted


def _system(database: sqlite3.Connection, gpus: set[float]) -> System:
    needed = ("absolute_index", "name", "product_name", "extdata")
    if not databases.columns(database, "rocpd_info_agent").issuperset(needed):
        return System()
    query = f"SELECT {', '.join(needed)} FROM rocpd_info_agent WHERE type = 'GPU'"
    for index, name, product, extdata in database.execute(query):
        if index in gpus:
            agent = {key(field): x for field, x in dict(json.loads(extdata or "{}")).items()}
            return hardware_files.agent_system(agent | {"name": name, "productname": product})
    return System()


READER = Reader(
    name="rocprofv3, database",
    offers=Offers.LAUNCHES | Offers.CLOCK | Offers.COUNTERS,
    recognises=recognises,
    read=read,
    suffixes=(".db",),
    preference=Preference.DATABASE,
    pass_of=lambda file: None,  # only reading it shows its counters
)
