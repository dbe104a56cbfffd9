"""The results that the library hands out."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from profcompare.api import pipeline
from profcompare.diff import pairing
from profcompare.diff import results as diff
from profcompare.gate.check import EXIT_CODES, PASS, Outcome
from profcompare.gate.policy import FAIL, WARN
from profcompare.model.errors import UsageError
from profcompare.reports import files, formats, records
from profcompare.reports.style import Style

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
        files.write(Path(path), self._text(files.format_of(Path(path)) or "table"))

    def __str__(self) -> str:
        return self.render()


class Comparison(_Report):
    """One run, or several against the first. Made by `compare`."""

    def __init__(self, request: pipeline.Request, result: diff.Comparison) -> None:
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
        return pd.concat(pipeline.dispatch_tables(self._request, self._result), ignore_index=True)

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
        from profcompare.reports.gate_report import describe_finding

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
