"""The library: `load`, `compare` and `check`, on the same pipeline as the command line."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

import pandas as pd

from profcompare.api import inputs, pipeline
from profcompare.api.inputs import Source
from profcompare.api.ranks import as_one_run
from profcompare.api.results import Comparison, GateResult
from profcompare.api.tasks import Unselected, selected_run
from profcompare.api.workers import Workers
from profcompare.metrics.catalogue import Catalogue
from profcompare.metrics.summarize import summarize
from profcompare.model.run import Run
from profcompare.model.text import nearest
from profcompare.readers.passes import stack

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Comparison", "GateResult", "Run", "check", "compare", "load"]

File = str | os.PathLike[str]
Choice = str | int | Iterable[str | int] | Iterable[Iterable[str | int]] | None


def load(path: File, *, channels: bool = False) -> Run:
    """A workload, a profiler's file or a folder of ranks. `channels` adds the L2's channels."""
    request = pipeline.Request([inputs.Input("", Path(path))], channels=channels)
    (tasks,) = request.tasks()
    found = list(map(selected_run, tasks))
    runs = [one[0] for one in found if not isinstance(one, Unselected)]
    if len(runs) == len(tasks) == 1:
        return runs[0]
    summaries = [one if isinstance(one, Unselected) else summarize(one[0]) for one in found]
    whole = as_one_run(Path(path), tasks, summaries)
    statistics = [run.statistics for run in runs if run.statistics is not None]
    return replace(
        runs[0],
        source=str(path),
        dispatches=stack([run.dispatches for run in runs]),
        counters=pd.concat([run.counters for run in runs], ignore_index=True),
        statistics=pd.concat(statistics, ignore_index=True) if statistics else None,
        notes=whole.notes,
    )


class Options(TypedDict, total=False):
    """The keywords of `compare` and `check`, which mirror the command line's options."""

    kernels: Choice
    dispatches: Choice
    gpus: Choice
    ranks: Choice
    pairs: Mapping[str, str]
    blocks: str | Iterable[str]
    normal_unit: str
    metrics: File
    specs: Mapping[str, str | float]
    jobs: int
    scheduler: str


def compare(*runs: Source | Sequence[Source], **options: "Unpack[Options]") -> Comparison:
    """One run, or several against the first.

    A run is a path, "LABEL=PATH" or a loaded Run. Among several, a list holds repeats of one side.
    """
    if len(runs) == 1 and isinstance(runs[0], list | tuple):
        runs = tuple(runs[0])
    request = replace(_request(runs, options), extremes=True)
    return Comparison(request, pipeline.comparison(request))


def check(
    base: Source | Sequence[Source],
    new: Source | Sequence[Source] | None = None,
    policy: File | Mapping[str, Any] | None = None,
    **options: "Unpack[Options]",
) -> GateResult:
    """Applies a policy, from a file or a mapping, or else the default one."""
    request = _request([base] if new is None else [base, new], options)
    source = Path(policy) if isinstance(policy, str | os.PathLike) else policy
    return GateResult(pipeline.gate(request, source))


def _request(runs: Sequence[Source | Sequence[Source]], options: Options) -> pipeline.Request:
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword '{name}'{nearest(name, Options.__annotations__)}")
    metrics, blocks = options.get("metrics"), options.get("blocks", ())
    return pipeline.Request(
        inputs.resolve(runs),
        Catalogue.load(
            [Path(metrics)] if metrics else [], options.get("normal_unit", "per_kernel")
        ),
        _choices(options.get("kernels")),
        {
            "dispatch": _choices(options.get("dispatches")),
            "gpu": _choices(options.get("gpus")),
            "rank": _choices(options.get("ranks")),
        },
        list(options.get("pairs", {}).items()),
        [block for listed in _choices(blocks) for block in listed],
        options.get("specs", {}),
        workers=Workers(options.get("jobs", 1), options.get("scheduler")),
    )


def _choices(given: Choice) -> list[list[str]]:
    """One list for all runs, or a list of lists with one for each."""
    items: list[Any] = [] if given is None else list(given) if _is_list(given) else [given]  # type: ignore[arg-type]
    lists = items if any(map(_is_list, items)) else [items] * bool(items)
    return [list(map(str, one if _is_list(one) else [one])) for one in lists]


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)
