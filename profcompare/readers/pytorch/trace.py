"""Traces of torch.profiler (Kineto), from 2021 to today, on NVIDIA and AMD."""

import math
import re
from collections import defaultdict

import numpy as np
import pandas as pd

from profcompare.model import kernel_names
from profcompare.model.run import Array, Run, counter_table, dispatch_table
from profcompare.model.system import System
from profcompare.model.timeline import PROFILER_STEP, matching, no_events
from profcompare.readers.columns import Growing, check_size
from profcompare.readers.file import File
from profcompare.readers.host import (
    NO_CORRELATION,
    Codes,
    Host,
    check_events,
    copy_table,
    input_shapes,
)
from profcompare.readers.pytorch import stream
from profcompare.readers.pytorch.stream import Args, Event, EventStream, Trace
from profcompare.readers.reader import Offers, Options, Reader
from profcompare.support.errors import InputError, NoKernels

# What each category of events is. Those without an underscore are the names of 2021.
_KINDS = {
    "kernel": "kernels",
    **dict.fromkeys(("gpu_memcpy", "gpu_memset", "memcpy", "memset"), "copies"),
    **dict.fromkeys(("cuda_runtime", "cuda_driver", "runtime"), "calls"),
    **dict.fromkeys(("cpu_op", "operator"), "operators"),
    "user_annotation": "ranges",
}
_OPENS_AN_OBJECT = re.compile(rb"(\xef\xbb\xbf)?\s*\{")
_RANK = re.compile(rb'"distributedInfo"\s*:\s*\{[^{}]*?"rank"\s*:\s*(\d{1,9})')
_OPERATOR_NAME = re.compile(r"::|Backward\d*$|^[a-z_]+_$")
_LAST_MICROSECOND = 9e15  # as nanoseconds, anything later would overflow


def recognises(file: File) -> bool:
    return bool(_OPENS_AN_OBJECT.match(file.head) and stream.EVENTS_BEGIN.search(file.head))


def stated_rank(file: File) -> int | None:
    found = _RANK.search(file.head)
    return int(found[1]) if found else None


def read(file: File, options: Options) -> Run:
    if file.size > stream.MAX_BYTES:
        raise stream.too_large(file)
    events = _Events(file)
    if "kernels" not in events.columns:
        raise NoKernels(f"{file.path}: {_why_no_kernels(events.categories)}")
    kernels = events.table("kernels").sort_values("start", kind="stable")
    facts = {
        name: kernels[name].to_numpy() for name in ("gpu", "grid", "workgroup", "lds", "vgprs")
    }
    durations = (kernels.end - kernels.start).to_numpy()
    facts |= {"duration": durations.astype(float), "stream": kernels.thread.to_numpy(float)}
    # CUPTI gives the time 0 to a record that it could not complete.
    starts = kernels.start.to_numpy()
    lost = (starts == 0) & (np.median(starts) > 1e12)
    names = events.names.column(kernels["name"].to_numpy(), kernel_names.normalize)
    host = events.host()
    return Run(
        source=str(file.path),
        producer="PyTorch profiler",
        dispatches=dispatch_table(names, facts, pd.arrays.IntegerArray(starts, lost)),
        counters=counter_table(len(kernels), {}),
        system=_system(events.stream.trace, set(kernels.gpu), host),
        resolution={"duration": 1.0 if (durations % 1000).any() else 1000.0},
        timeline=host.timeline(0, kernels.correlation.to_numpy(), events.copies(starts[~lost])),
    )


class _Events:
    """The events that matter, as a table of numbers for each kind."""

    def __init__(self, file: File) -> None:
        self.file, self.stream = file, EventStream(file)
        self.names, self.threads, self.inputs = Codes(), Codes(), Codes()
        self.columns: dict[str, dict[str, Growing]] = defaultdict(dict)
        self.counts: dict[str, int] = defaultdict(int)
        self.categories: set[str | None] = set()
        for events in self.stream:
            by_category = defaultdict(list)
            for event in events:
                if event.ph == "X":
                    by_category[event.cat].append(event)
            self.categories.update(by_category)
            for category, same in by_category.items():
                if kind := _kind(category):
                    self._add(kind, same)

    def _add(self, kind: str, events: list[Event]) -> None:
        self.counts[kind] += len(events)
        check_size(self.counts["kernels"], self.file.path)
        check_events(sum(self.counts.values()), self.file.path)
        starts = self._nanoseconds([event.ts for event in events])
        columns = {
            "name": self.names.of([event.name or "" for event in events]),
            "thread": self.threads.of([(event.pid, event.tid) for event in events]),
            "start": starts,
            "end": starts + self._nanoseconds([event.dur for event in events]),
        }
        if kind != "ranges":
            columns |= self._from_args(kind, events, self.stream.args(events))
        for name, values in columns.items():
            self.columns[kind].setdefault(name, Growing(values.dtype.type)).add(values)

    def _from_args(self, kind: str, events: list[Event], args: list[Args]) -> dict[str, Array]:
        if kind == "operators":
            return {"inputs": self.inputs.of([bytes(one.input_dims) for one in args])}
        ids = np.array([one.correlation for one in args], dtype=float)
        columns = {"correlation": np.where(abs(ids) < 2**53, ids, NO_CORRELATION).astype(np.int64)}
        if kind != "calls":
            columns["gpu"] = np.array(list(map(_gpu, events, args)), dtype=float)
        if kind == "kernels":
            columns["workgroup"] = np.array([_size(one.block) for one in args])
            columns["grid"] = np.array([_size(one.grid) for one in args]) * columns["workgroup"]
            columns["lds"] = np.array([one.shared_memory for one in args], dtype=float)
            columns["vgprs"] = np.array([one.registers for one in args], dtype=float)
        return columns

    def _nanoseconds(self, microseconds: list[float | None]) -> Array:
        values = np.array(microseconds, dtype=float)
        if not (abs(values) < _LAST_MICROSECOND).all():
            raise InputError(
                f"{self.file.path}: an event's ts or dur is missing, or is not in microseconds"
            )
        whole = np.floor(values)  # a float has too few digits for the product
        return whole.astype(np.int64) * 1000 + np.rint((values - whole) * 1000).astype(np.int64)

    def table(self, kind: str) -> pd.DataFrame:
        columns = {name: column.array() for name, column in self.columns.pop(kind).items()}
        return pd.DataFrame(columns, copy=False)

    def copies(self, kernel_starts: Array) -> pd.DataFrame:
        table = self.table("copies") if "copies" in self.columns else no_events().assign(gpu=0)
        if kernel_starts.min() > 0:
            table = table[table.start != 0]
        return copy_table(table.gpu, table.start.to_numpy(), table.end.to_numpy())

    def host(self) -> Host:
        calls, operators, ranges = map(self._named, ("calls", "operators", "ranges"))
        if "inputs" in operators:
            operators["inputs"] = self.inputs.column(operators.inputs.to_numpy(), input_shapes)
        steps = matching(operators["name"], PROFILER_STEP.fullmatch)
        if ranges.empty and (steps.any() or "Kernel" in self.categories):
            # Until 2022 steps and ranges were operators, which only their names set apart.
            ranges = operators[~matching(operators["name"], _OPERATOR_NAME.search)]
            operators = operators[~matching(operators["name"], lambda name: "#" in name)]
        return Host(calls=calls, operators=operators, ranges=ranges)

    def _named(self, kind: str) -> pd.DataFrame:
        if kind not in self.columns:
            return no_events()
        table = self.table(kind)
        return table.assign(name=self.names.column(table["name"].to_numpy()))


def _kind(category: str | None) -> str | None:
    return _KINDS.get((category or "").strip().lower())


def _gpu(event: Event, args: Args) -> float | None:
    """A copy between two GPUs names no device, but is drawn under one."""
    if args.device is None and isinstance(event.pid, int):
        return event.pid
    return args.device


def _size(axes: tuple[float, ...] | str) -> float:
    return math.prod(axes) if axes and not isinstance(axes, str) else math.nan


def _why_no_kernels(categories: set[str | None]) -> str:
    if "cuda_profiler_range" in categories:
        return (
            "holds no kernels, as CUPTI collected counters instead; profile again without "
            "profiler_metrics in experimental_config"
        )
    kinds = set(map(_kind, categories)) - {None}
    if not kinds:
        return (
            "a trace for Chrome's viewer, but with no events of the PyTorch profiler; give the "
            "profiler's own results, such as the results.csv of rocprof"
        )
    if "calls" in kinds:
        return (
            "holds calls to the GPU but no kernels; either none ran while it was recorded, or "
            "the profiler could not trace the GPU (see its warnings about CUPTI or roctracer)"
        )
    return (
        "holds no kernels, as no NVIDIA or AMD GPU was traced; profile with "
        "activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]"
    )


def _system(trace: Trace, gpus: set[float], host: Host) -> System:
    devices = trace.device_properties or []
    # On AMD, a kernel's device counts the CPUs too.
    used = [device for device in devices if device.id in gpus] or devices
    names = {(device.name or "").strip() for device in used}
    is_amd = any(name.startswith("hip") for name in host.calls["name"].cat.categories)
    is_amd |= any(device.warp_size == 64 or "AMD" in (device.name or "") for device in used)
    models = {re.sub(r"^(NVIDIA |AMD (Instinct )?)", "", name) for name in names}
    units = {device.num_sms for device in used}
    unit_count = units.pop() if len(units) == 1 else None
    return System(
        vendor="AMD" if is_amd else "NVIDIA",
        model=" and ".join(sorted(models - {"", "Radeon Graphics"})),
        facts={"cu_per_gpu": unit_count} if unit_count else {},
        synthetic=trace.synthetic,
    )


READER = Reader(
    name="PyTorch profiler, JSON",
    offers=Offers.LAUNCHES | Offers.CLOCK,
    recognises=recognises,
    read=read,
    rank_of=stated_rank,
)
