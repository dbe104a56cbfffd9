"""The host's side of a trace: its events, and which of them each kernel was launched from."""

import json
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from profcompare.model.intervals import NOWHERE, innermost
from profcompare.model.run import Array
from profcompare.model.timeline import (
    NEVER,
    NO_OPERATOR,
    NO_RANGE,
    PROFILER_STEP,
    THREAD_BITS,
    Timeline,
    matching,
    no_events,
)
from profcompare.support.errors import InputError
from profcompare.support.text import clip

MAX_EVENTS = 100_000_000
NO_CORRELATION = -1

_NO_THREAD = (1 << THREAD_BITS) - 1


class Codes(dict[Any, int]):
    """Numbers distinct values in the order that they come."""

    def __missing__(self, value: Hashable) -> int:
        self[value] = code = len(self)
        return code

    def of(self, values: Iterable[Hashable]) -> Array:
        return np.fromiter(map(self.__getitem__, values), np.int64)

    def column(self, codes: Array, tidy: Callable[[Any], str] = str) -> pd.Categorical:
        """The values behind these codes, each tidied once."""
        used = np.flatnonzero(np.bincount(codes, minlength=len(self)))
        values, texts = list(self), Codes()
        recoded = np.zeros(len(self), dtype=np.int32)
        recoded[used] = texts.of(tidy(values[code]) for code in used)
        return pd.Categorical.from_codes(recoded[codes], pd.Index(list(texts), dtype=object))


def thread_ids(processes: Array | int, threads: Array) -> Array:
    return (np.asarray(processes, dtype=np.int64) << THREAD_BITS) | (threads & _NO_THREAD)


def check_events(count: int, path: object) -> None:
    if count > MAX_EVENTS:
        raise InputError(f"{path}: more than the limit of {MAX_EVENTS:,} events; trace fewer steps")


def input_shapes(sizes: str | bytes) -> str:
    """PyTorch's `[[32, 768], [768], []]` as `32x768, 768`. Scalars have no shape."""
    try:
        return clip(_shapes(json.loads(sizes)), 200)
    except (ValueError, RecursionError):
        return ""


def _shapes(sizes: Any) -> str:
    if not isinstance(sizes, list):
        return str(sizes)
    if not any(isinstance(size, list) for size in sizes):
        return "x".join(map(str, sizes))
    return ", ".join(filter(None, map(_shapes, sizes)))


@dataclass(frozen=True)
class Host:
    """Tables as in a Timeline. Calls have a `correlation` too, and operators their `inputs`."""

    calls: pd.DataFrame = field(default_factory=no_events)
    operators: pd.DataFrame = field(default_factory=no_events)
    ranges: pd.DataFrame = field(default_factory=no_events)

    def timeline(
        self, processes: Array | int, correlations: Array, copies: pd.DataFrame | None
    ) -> Timeline:
        """`processes` and `correlations` are those of the dispatches."""
        if self.calls.empty and self.ranges.empty:
            return Timeline(copies=copies)
        call = _correlated(self.calls, processes, correlations)
        unknown_thread = thread_ids(processes, np.full(len(call), _NO_THREAD))
        threads = np.where(call == NOWHERE, unknown_thread, _cells(self.calls.thread, call, 0))
        # A call's middle is inside its operator even where times are rounded to microseconds.
        middles = _cells(self.calls.start + (self.calls.end - self.calls.start) // 2, call, 0)
        operator = _around(self.operators, threads, middles)
        ranges = self.ranges[~matching(self.ranges["name"], PROFILER_STEP.fullmatch)]
        user_range = _around(ranges, threads, middles)
        # Where HIP's calls were not traced, a kernel can carry the id of its ROCTx range.
        user_range = np.where(
            call == NOWHERE, _correlated(ranges, processes, correlations), user_range
        )
        launches = {
            "thread": threads,
            "returned": _cells(self.calls.end, call, NEVER),
            "operator": _labels(self.operators, "name", operator, NO_OPERATOR),
            "inputs": _labels(self.operators, "inputs", operator, ""),
            "range": _labels(ranges, "name", user_range, NO_RANGE),
        }
        shared = list(no_events())
        return Timeline(
            copies=copies,
            launches=pd.DataFrame(launches),
            calls=self.calls[shared],
            operators=self.operators[shared],
            ranges=self.ranges[shared],
        )


def copy_table(
    gpus: Sequence[float] | Array, starts: Array, ends: Array, ranks: Array | float = np.nan
) -> pd.DataFrame:
    """Without those whose times were lost."""
    columns = {"gpu": np.asarray(gpus, dtype=float), "rank": ranks, "start": starts, "end": ends}
    return pd.DataFrame(columns)[ends >= starts]


def _correlated(events: pd.DataFrame, processes: Array | int, correlations: Array) -> Array:
    """The row of the event that has each correlation id. Each process counts its own."""
    if events.empty or "correlation" not in events:
        return np.full(len(correlations), NOWHERE)
    theirs = pd.Index(_joined(events.thread.to_numpy() >> THREAD_BITS, events.correlation))
    firsts = np.flatnonzero(~theirs.duplicated() & (events.correlation != NO_CORRELATION))
    found = theirs[firsts].get_indexer(_joined(processes, correlations))
    return np.append(firsts, NOWHERE)[found]


def _joined(processes: Array | int, correlations: Any) -> Array:
    return (np.asarray(processes, dtype=np.int64) << 38) + np.asarray(correlations)


def _around(events: pd.DataFrame, threads: Array, moments: Array) -> Array:
    """The row of the innermost event around each moment, on that moment's thread."""
    found = np.full(len(moments), NOWHERE)
    starts, ends = events.start.to_numpy(), events.end.to_numpy()
    rows_of = events.groupby("thread").indices
    for thread, asked in pd.Series(threads).groupby(threads).indices.items():
        if (rows := rows_of.get(thread)) is not None:
            inner = innermost(starts[rows], ends[rows], moments[asked])
            found[asked] = np.append(rows, NOWHERE)[inner]
    return found


def _cells(column: pd.Series, rows: Array, otherwise: int) -> Array:
    return np.append(column.to_numpy(np.int64), otherwise)[rows]


def _labels(events: pd.DataFrame, column: str, rows: Array, otherwise: str) -> pd.Categorical:
    texts = Codes()
    if column not in events:
        return texts.column(np.full(len(rows), texts[otherwise]))
    codes = texts.of(events[column].cat.categories)[events[column].cat.codes.to_numpy()]
    return texts.column(np.append(codes, texts[otherwise])[rows])
