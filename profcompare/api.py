"""The library: `load`, `compare` and `check`, on the same pipeline as the command line."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

import pandas as pd

from profcompare.diff import results as diff
from profcompare.diff.match import pairing
from profcompare.gate.check import EXIT_CODES, PASS, Outcome
from profcompare.gate.policy import FAIL, WARN
from profcompare.metrics.catalogue import Catalogue
from profcompare.model.run import Run
from profcompare.pipeline import inputs, steps
from profcompare.pipeline.inputs import Source
from profcompare.pipeline.ranks import as_one_run
from profcompare.pipeline.tasks import Unselected, selected_run
from profcompare.pipeline.workers import Workers
from profcompare.readers.passes import stack
from profcompare.reports import formats
from profcompare.reports.style import Style
from profcompare.reports.suffixes import format_of
from profcompare.reports.views import records
from profcompare.summary.summarize import summarize
from profcompare.support import files
from profcompare.support.errors import UsageError
from profcompare.support.text import nearest

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Comparison", "GateResult", "Run", "check", "compare", "load"]

File = str | os.PathLike[str]
Choice = str | int | Iterable[str | int] | Iterable[Iterable[str | int]] | None


_KERNEL_COLUMNS = ["run", "kernel", "pair", "verdict", "change_pct", "contribution_ns", "summary"]
_FINDING_COLUMNS = [
    "kernel",
    "pair",
    "rule",
    "key",
    "unit",
    "baseline",
    "value",
    "change_pct",
    "verdict",
    "message",
    "cause",
]


class _Report:
    def _text(self, form: str) -> Iterator[str]:
        raise NotImplementedError

    def render(self, format: str = "table") -> str:
        """What the command line prints with that --format."""
        return "".join(self._text(format))

    def save(self, path: str | os.PathLike[str]) -> None:
        """As -o does: the suffix picks the format."""
        files.write(Path(path), self._text(format_of(Path(path)) or "table"))

    def __str__(self) -> str:
        return self.render()


class Comparison(_Report):
    """One run, or several against the first. Made by `compare`."""

    def __init__(self, request: steps.Request, result: diff.Comparison) -> None:
        self._request, self._result = request, result

    @property
    def labels(self) -> list[str]:
        return [side.label for side in self._result.sides]

    @property
    def notes(self) -> list[str]:
        return [note.text for note in self._result.notes]

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per run, kernel and metric, with the columns of the CSV."""
        return pd.DataFrame(records.records(self._result), columns=records.COLUMNS)

    @cached_property
    def kernels(self) -> pd.DataFrame:
        """Each kernel against the baseline, by its share of the change in total time."""
        rows = [
            {"run": one.side.label, **records.describe_kernel(self._result, one, row)}
            for one in self._result.diffs
            for row in one.ranking
        ]
        return pd.DataFrame(rows, columns=_KERNEL_COLUMNS).astype(
            {"change_pct": float, "contribution_ns": float}
        )

    def per_dispatch(self) -> pd.DataFrame:
        """A row per dispatch, and a column for each selected metric."""
        return pd.concat(steps.dispatch_tables(self._request, self._result), ignore_index=True)

    def figures(self, kernel: str | int = 0) -> dict[str, Any]:
        """The HTML report's charts of the runs and of one kernel, as plotly figures by name."""
        from plotly.graph_objects import Figure

        from profcompare.reports.html import charts

        names = [self._result.name(row) for row in range(self._result.size)]
        if isinstance(kernel, int):
            kernel = pairing.by_index(str(kernel), names, "the comparison")
        found = {
            row
            for side in self._result.sides
            for name in pairing.matching(kernel, [x for x in side.run.names[:-1] if x])
            for row in [side.run.names.index(name)]
        }
        if len(found) != 1:
            raise UsageError(f"'{kernel}' matches {len(found)} kernels, not one")
        drawn = charts.every_chart(self._result, found.pop())
        return {name: Figure(chart) for name, chart in drawn.items() if isinstance(chart, dict)}

    def _text(self, form: str) -> Iterator[str]:
        return formats.of_comparison(self._result, form, Style())

    def _repr_html_(self) -> str:
        from profcompare.reports.html.page import summary

        return summary(self._result)

    def __repr__(self) -> str:
        return f"<Comparison of {', '.join(self.labels)}>"


class GateResult(_Report):
    """What a policy says of a run. Made by `check`."""

    def __init__(self, outcome: Outcome) -> None:
        self._outcome = outcome

    @property
    def status(self) -> str:
        """`pass`, `fail` or `undecided`."""
        return self._outcome.status

    @property
    def passed(self) -> bool:
        return self.status == PASS

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.status]

    @property
    def failures(self) -> pd.DataFrame:
        return self._findings(FAIL)

    @property
    def warnings(self) -> pd.DataFrame:
        return self._findings(WARN)

    @property
    def undecided(self) -> list[str]:
        return list(self._outcome.undecided)

    def assert_passed(self) -> None:
        __tracebackhide__ = True  # pytest shows the caller's line instead
        if not self.passed:
            raise AssertionError(self.render())

    def _findings(self, severity: str) -> pd.DataFrame:
        from profcompare.reports.views.gate_report import describe_finding

        found = [
            describe_finding(self._outcome, x)
            for x in self._outcome.findings
            if x.severity == severity
        ]
        return pd.DataFrame(found, columns=_FINDING_COLUMNS)

    def _text(self, form: str) -> Iterator[str]:
        return formats.of_outcome(self._outcome, form, Style())

    def __bool__(self) -> bool:
        return self.passed  # or else `assert check(...)` would always hold

    def __repr__(self) -> str:
        return f"<GateResult {self.status}>"


def load(path: File, *, channels: bool = False) -> Run:
    """A workload, a profiler's file or a folder of ranks. `channels` adds the L2's channels."""
    request = steps.Request([inputs.Input("", Path(path))], channels=channels)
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
    return Comparison(request, steps.comparison(request))


def check(
    base: Source | Sequence[Source],
    new: Source | Sequence[Source] | None = None,
    policy: File | Mapping[str, Any] | None = None,
    **options: "Unpack[Options]",
) -> GateResult:
    """Applies a policy, from a file or a mapping, or else the default one."""
    request = _request([base] if new is None else [base, new], options)
    source = Path(policy) if isinstance(policy, str | os.PathLike) else policy
    return GateResult(steps.gate(request, source))


def _request(runs: Sequence[Source | Sequence[Source]], options: Options) -> steps.Request:
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword '{name}'{nearest(name, Options.__annotations__)}")
    metrics, blocks = options.get("metrics"), options.get("blocks", ())
    return steps.Request(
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
