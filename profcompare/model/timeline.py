"""What a trace records beside its kernels: the GPU's copies, and what the host was doing."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

NO_OPERATOR, NO_RANGE = "(no operator)", "(no range)"
# What can enclose a launch, and the columns of `launches` that tell it, with their empty values.
ENCLOSING = {"operator": {"operator": NO_OPERATOR, "inputs": ""}, "range": {"range": NO_RANGE}}
PROFILER_STEP = re.compile(r"ProfilerStep#\d+")
# A thread's id has its process's number above these bits, as in Nsight Systems.
THREAD_BITS = 24
NEVER = np.iinfo(np.int64).max  # when a call returned that was not traced

_COLLECTIVE = re.compile(
    r"nccl|rccl|msccl|nvshmem|rocshmem|deep_ep::|cross_device_reduce"
    r"|all_?reduce|all_?gather|reduce_?scatter|all_?to_?all",
    re.IGNORECASE,
)


def no_events() -> pd.DataFrame:
    none = np.empty(0, dtype=np.int64)
    return pd.DataFrame({"name": pd.Categorical([]), "thread": none, "start": none, "end": none})


@dataclass(frozen=True, eq=False)
class Timeline:
    """Times are whole nanoseconds, on the clock of the run's dispatches.

    `calls`, `operators` and `ranges` have the columns name, thread, start and end. Steps are among
    the ranges. `launches` has a row for each dispatch: the `thread` that launched it, when that
    call `returned`, and the `operator`, its `inputs` and the `range` around the call.
    """

    copies: pd.DataFrame | None = None  # gpu, rank, start and end; None if they were not traced
    launches: pd.DataFrame | None = None  # None if the host was not traced
    calls: pd.DataFrame = field(default_factory=no_events)  # into CUDA or HIP
    operators: pd.DataFrame = field(default_factory=no_events)
    ranges: pd.DataFrame = field(default_factory=no_events)


def of_ranks(timelines: Sequence[Timeline | None], ranks: Sequence[float]) -> Timeline | None:
    """One for the dispatches of them all, in order. What any of them lacks, it lacks."""
    known = [timeline for timeline in timelines if timeline]
    if len(known) < len(timelines):
        return None

    def stacked(name: str) -> pd.DataFrame | None:
        tables = [getattr(timeline, name) for timeline in known]
        if any(table is None for table in tables):
            return None
        table = pd.concat(list(map(_of_rank, tables, ranks)), ignore_index=True)
        return table.astype(dict.fromkeys(tables[0].select_dtypes("category"), "category"))

    return Timeline(**{one.name: stacked(one.name) for one in fields(Timeline)})


def _of_rank(table: pd.DataFrame, rank: float) -> pd.DataFrame:
    if "thread" not in table:
        return table.assign(rank=rank)
    return table.assign(thread=table.thread + (int(rank) << 2 * THREAD_BITS))


def matching(names: pd.Series, test: Callable[[str], object]) -> NDArray[np.bool_]:
    """Whether each name of a categorical column passes the test, which sees each only once."""
    passed = np.array([bool(test(name)) for name in names.cat.categories], dtype=bool)
    return passed[names.cat.codes.to_numpy()]


@lru_cache(maxsize=1 << 16)
def is_collective(kernel: str) -> bool:
    """Whether a kernel exchanges data with other GPUs, so that its time includes waiting."""
    if kernel.startswith("triton_"):  # named after the operators beside it as well
        return False
    function = re.split(r"[<(]", kernel.replace("(anonymous namespace)", ""), maxsplit=1)[0]
    return bool(_COLLECTIVE.search(function))
