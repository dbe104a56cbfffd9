"""The few figures of one run that a history follows, taken straight from a snapshot's content.

Making a Summary of each of hundreds of snapshots would take many times longer than parsing them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from profcompare.metrics.catalogue import built_in
from profcompare.metrics.evaluate import Formulas, column_name
from profcompare.model.counters import CYCLE_COUNTERS
from profcompare.model.run import LAUNCH_FACTS, Array
from profcompare.model.system import System
from profcompare.summary.snapshot.file import Content
from profcompare.summary.snapshot.read import system_of, tags_of, timeline_values
from profcompare.summary.summary import Summary

TIME, CALLS = "time.mean", "dispatch.count"
FACTS = tuple(f"launch.{fact}" for fact in LAUNCH_FACTS)
COUNTS = (
    *("instructions.vector", "instructions.scalar", "instructions.vmem_issued"),
    *("instructions.smem", "instructions.lds", "instructions.branch", "instructions.mfma"),
    *("instructions.executed", "instructions.local"),
)
# Tags that say what a run was made on, where the profiler does not record that.
_SET_UP_TAGS = ("gpu", "driver", "cuda", "rocm", "profiler")


@dataclass(frozen=True, eq=False, kw_only=True)
class Point:
    label: str
    tags: dict[str, str]
    system: System
    set_up: dict[str, str]  # all that is not the code, and could change a time
    kernels: list[str]
    values: dict[str, Array]  # by key or cycle counter, for each kernel; times are steady
    timeline: dict[str, float]
    summary: Callable[[], Summary]  # the whole run, for the few that a change lies between


def point_of(label: str, content: Content, summary: Callable[[], Summary]) -> Point:
    system, tags = system_of(content), tags_of(content)
    return Point(
        label=label,
        tags=tags,
        system=system,
        set_up=_set_up(content, system, tags),
        kernels=list(content["kernels"]),
        values=_values(content, system),
        timeline=timeline_values(content),
        summary=summary,
    )


def _set_up(content: Content, system: System, tags: dict[str, str]) -> dict[str, str]:
    chosen = content.get("selection", {})
    set_up = {
        "GPU": f"{system.name} ({system.arch})" if system.model and system.arch else system.name,
        "compute units": f"{system.facts.get('cu_per_gpu', 0):g}",
        "engine clock": f"{system.facts.get('max_sclk', 0):g} MHz",
        "ROCm version": system.details.get("rocm_version", "not recorded"),
        "profiler": content["producer"].replace("snapshot of ", ""),
        "selection": "; ".join(" ".join(words) for words in chosen.values()) or "everything",
    }
    return set_up | {f"tag {x}": value for x, value in tags.items() if x.lower() in _SET_UP_TAGS}


def _values(content: Content, system: System) -> dict[str, Array]:
    kernels = content["kernels"].values()
    groups = [group for kernel in kernels for group in kernel["groups"]]
    sizes = [len(kernel["groups"]) for kernel in kernels]
    starts = np.cumsum(sizes) - sizes
    calls = np.array([group["calls"] for group in groups], dtype=float)
    if not all(sizes) or not (calls > 0).all():
        raise ValueError("no calls")
    totals = np.add.reduceat(calls, starts)

    def table(part: str, names: list[str]) -> Array:
        return np.array([list(map(group[part].get, names)) for group in groups], dtype=float).T

    def means(part: str, names: list[str]) -> list[Array]:
        return list(np.add.reduceat(table(part, names) * calls, starts, axis=1) / totals)

    cycles = [name for name in CYCLE_COUNTERS if any(name in x["steady"] for x in groups)]
    values = dict(zip([TIME, *cycles], means("steady", ["duration", *cycles]), strict=True))
    values[CALLS] = totals / [kernel.get("runs", content.get("runs", 1)) for kernel in kernels]
    facts = np.maximum.reduceat(table("launch", list(LAUNCH_FACTS)), starts, axis=1)
    values |= dict(zip(FACTS, facts, strict=True))
    counters = tuple(max((group["counters"] for group in groups), key=len))
    formulas = Formulas(built_in(), system) if counters else None
    if formulas and (stored := _inputs(formulas, counters)):
        columns = zip(stored, means("counters", list(stored.values())), strict=True)
        evaluation = formulas.on(dict(columns))
        values |= {key: np.broadcast_to(evaluation(key), len(totals)) for key in COUNTS}
    return values


def _inputs(formulas: Formulas, counters: tuple[str, ...]) -> dict[str, str]:
    """The columns that COUNTS need, each with its name in the snapshot."""
    stored = _by_column(counters)
    return {name: stored[name] for key in COUNTS for name in formulas.inputs(key) if name in stored}


@lru_cache(maxsize=16)
def _by_column(counters: tuple[str, ...]) -> dict[str, str]:
    return {column_name(name.partition(" [")[0]): name for name in counters}
