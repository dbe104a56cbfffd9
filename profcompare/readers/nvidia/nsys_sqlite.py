"""The SQLite export of Nsight Systems. A table that would have no rows can be absent."""

import re
import sqlite3
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from profcompare.model import kernel_names
from profcompare.model.note import Note
from profcompare.model.run import Run, counter_table, dispatch_table
from profcompare.model.system import System
from profcompare.model.timeline import THREAD_BITS, matching, no_events
from profcompare.readers import databases
from profcompare.readers.columns import MAX_DISPATCHES, check_size
from profcompare.readers.databases import UNKNOWN
from profcompare.readers.file import File
from profcompare.readers.host import (
    MAX_EVENTS,
    Codes,
    Host,
    check_events,
    copy_table,
    input_shapes,
)
from profcompare.readers.reader import Offers, Options, Preference, Reader
from profcompare.support.errors import InputError, NoKernels
from profcompare.support.text import plural

_KERNELS, _CALLS = "CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_RUNTIME"
_COPIES = ("CUPTI_ACTIVITY_KIND_MEMCPY", "CUPTI_ACTIVITY_KIND_MEMSET")
_GRAPHS = "CUPTI_ACTIVITY_KIND_GRAPH_TRACE"
_TIMES = {"start": "`start`", "end": "`end`"}
_FACTS = {
    "gpu": "deviceId",
    "stream": "streamId",
    "grid": "gridX * gridY * gridZ * blockX * blockY * blockZ",
    "workgroup": "blockX * blockY * blockZ",
    "lds": "staticSharedMemory + dynamicSharedMemory",
    "vgprs": "registersPerThread",
}
# A global id has 24 bits for the thread, 24 for the process, and the machine's above them.
_THREAD = "globalTid & 0xFFFFFFFFFFFF"
_PROCESS = f"globalPid >> {THREAD_BITS} & 0xFFFFFF"
# What torch.autograd.profiler.emit_nvtx adds to an operator's name.
_OPERATOR_SUFFIX = re.compile(r", (?:(?:stashed )?seq|op_id) ?= ?-?\d+")
_SIZES = re.compile(r", sizes ?= ?(\[[][\d, ]*\])")
_NODES_ADVICE = "profile with --cuda-graph-trace=node"


def recognises(file: File) -> bool:
    return databases.has_table(file, "StringIds")


def read(file: File, options: Options) -> Run:
    return read_export(file, source=str(file.path))


def read_export(file: File, source: str) -> Run:
    """`source` is the file that messages name."""
    with databases.opened(file) as database:
        return _Export(database, source).run()


class _Export:
    def __init__(self, database: sqlite3.Connection, source: str) -> None:
        self.database, self.source = database, source

    def run(self) -> Run:
        kernels = self._kernels()
        names = self._strings(kernels["name"], kernel_names.normalize)
        facts = {name: kernels[name].where(kernels[name] != UNKNOWN) for name in _FACTS}
        columns = {name: values.to_numpy(float) for name, values in facts.items()}
        columns["duration"] = (kernels.end - kernels.start).to_numpy(float)
        host = self._host()
        processes = kernels.process.to_numpy()
        if (processes == UNKNOWN).all() and len(host.calls):  # an export that names none has one
            processes = host.calls.thread.iloc[0] >> THREAD_BITS
        return Run(
            source=self.source,
            producer="Nsight Systems",
            dispatches=dispatch_table(names, columns, kernels.start.astype("Int64").array),
            counters=counter_table(len(kernels), {}),
            system=self._system(set(kernels.gpu)),
            notes=self._graph_notes(),
            timeline=host.timeline(processes, kernels.correlation.to_numpy(), self._copies()),
        )

    def _select(self, table: str, columns: Mapping[str, str], most: int) -> pd.DataFrame:
        return databases.integers(self.database, table, _TIMES | dict(columns), most + 1)

    def _events(self, table: str, columns: Mapping[str, str]) -> pd.DataFrame:
        events = self._select(table, columns, MAX_EVENTS)
        check_events(len(events), self.source)
        return events

    def _kernels(self) -> pd.DataFrame:
        present = databases.columns(self.database, _KERNELS)
        name = "demangledName" if "demangledName" in present else "shortName"
        if present and not {"start", "end", name} <= present:
            raise InputError(f"{self.source}: {_KERNELS} lacks the kernels' times or names")
        identity = {"name": name, "process": _PROCESS, "correlation": "correlationId"}
        kernels = self._select(_KERNELS, _FACTS | identity, MAX_DISPATCHES)
        check_size(len(kernels), self.source)
        if kernels.empty:
            raise NoKernels(f"{self.source}: holds no kernels; {self._why_no_kernels()}")
        return kernels.sort_values("start", kind="stable", ignore_index=True)

    def _why_no_kernels(self) -> str:
        if len(self._events(_GRAPHS, {})):
            return f"its CUDA graphs were traced whole, so {_NODES_ADVICE}"
        if databases.columns(self.database, _CALLS):
            return (
                "CUDA calls were traced, but either no kernel ran or nsys could not trace the GPU "
                "(see the report's diagnostics)"
            )
        return "CUDA was not traced, or not used; profile with nsys profile -t cuda,nvtx"

    def _strings(self, ids: pd.Series, tidy: Callable[[str], str] = str) -> pd.Categorical:
        distinct = Codes()
        codes, used = pd.factorize(ids)
        distinct.of(used.tolist())
        return distinct.column(codes, lambda number: tidy(self._string(number)))

    def _string(self, number: int) -> str:
        found = self.database.execute("SELECT value FROM StringIds WHERE id = ?", (number,))
        return str(next(found, ("",))[0] or "")

    def _copies(self) -> pd.DataFrame:
        copies = pd.concat([self._events(table, {"gpu": "deviceId"}) for table in _COPIES])
        return copy_table(copies.gpu, copies.start.to_numpy(), copies.end.to_numpy())

    def _host(self) -> Host:
        columns = {"name": "nameId", "thread": _THREAD, "correlation": "correlationId"}
        calls = self._events(_CALLS, columns)
        calls["name"] = self._strings(calls["name"], lambda name: re.sub(r"_v\d{4,}$", "", name))
        ranges = self._ranges()
        if "inputs" not in ranges:
            return Host(calls=calls, ranges=ranges)
        # PyTorch marks its steps and some ranges as it does operators.
        is_operator = ranges.is_operator & ~matching(ranges["name"], lambda name: "#" in name)
        return Host(calls=calls, operators=ranges[is_operator], ranges=ranges)

    def _ranges(self) -> pd.DataFrame:
        present = databases.columns(self.database, "NVTX_EVENTS")
        if not {"start", "end", "text", "globalTid"} <= present:
            return no_events()
        stored = "(SELECT value FROM StringIds WHERE id = textId)" if "textId" in present else "''"
        cursor = self.database.execute(
            f"SELECT coalesce(text, {stored}, ''), {_THREAD}, `start`, `end` FROM NVTX_EVENTS "
            "WHERE `end` > `start` AND globalTid IS NOT NULL"  # marks have no end
        )
        names, inputs, count = Codes(), Codes(), 0
        blocks = [np.empty((6, 0), dtype=np.int64)]
        while rows := cursor.fetchmany(databases.CHUNK):
            check_events(count := count + len(rows), self.source)
            texts, *numbers = zip(*rows, strict=True)
            own, sizes, is_operator = zip(*map(_range_parts, texts), strict=True)
            blocks.append(np.array([names.of(own), inputs.of(sizes), is_operator, *numbers]))
        name, shapes, operator, thread, start, end = np.concatenate(blocks, axis=1)
        table = {"name": names.column(name), "inputs": inputs.column(shapes, input_shapes)}
        times = {"thread": thread, "start": start, "end": end}
        return pd.DataFrame(table | times | {"is_operator": operator.astype(bool)})

    def _graph_notes(self) -> tuple[Note, ...]:
        graphs = self._events(_GRAPHS, {})
        if graphs.empty:
            return ()
        milliseconds = (graphs.end - graphs.start).sum() / 1e6
        text = (
            f"{plural(len(graphs), 'launch')} of CUDA graphs ({milliseconds:,.1f} ms) were traced "
            f"whole, so their kernels are missing and count as idle time; {_NODES_ADVICE}."
        )
        return (Note(text),)

    def _system(self, gpus: set[int]) -> System:
        present = databases.columns(self.database, "TARGET_INFO_GPU")
        if not {"id", "name"} <= present:
            return System("NVIDIA")
        number = "cuDevice" if "cuDevice" in present else "id"
        devices = self.database.execute(f"SELECT {number}, name FROM TARGET_INFO_GPU").fetchall()
        names = [name for gpu, name in devices if gpu in gpus] or [name for _, name in devices]
        models = {str(name).removeprefix("NVIDIA ") for name in names if name}
        return System("NVIDIA", " and ".join(sorted(models)))


def _range_parts(text: object) -> tuple[str, str, bool]:
    """Its name, the sizes of its inputs, and whether it is an operator of PyTorch."""
    name = str(text)
    suffix = _OPERATOR_SUFFIX.search(name)
    if not suffix:
        return name, "", False
    sizes = _SIZES.search(name, suffix.end())
    return name[: suffix.start()], sizes[1] if sizes else "", True


READER = Reader(
    name="Nsight Systems, SQLite",
    offers=Offers.LAUNCHES | Offers.CLOCK,
    recognises=recognises,
    read=read,
    preference=Preference.DATABASE,
)
