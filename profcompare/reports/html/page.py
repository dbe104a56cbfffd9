"""Gathers plain data, then fills the templates. Each kernel's details are packed until opened."""

import base64
import gzip
import json
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import jinja2

from profcompare import __version__
from profcompare.diff.explain import plots
from profcompare.diff.results import REAL, UNSURE, Comparison, Side
from profcompare.gate.outcome import Outcome
from profcompare.reports.blocks import Block, Table, Text, letter
from profcompare.reports.html import charts, kernel_table
from profcompare.reports.style import Style
from profcompare.reports.views import cycles, gate_report, sentences, short_view, why
from profcompare.reports.views.full_view import system_rows
from profcompare.reports.views.view import View
from profcompare.support.text import printable

_WIDTH = 104  # as if for a terminal this wide, which sets the length of short names
_MOST_DIFFERENCES = 50


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("profcompare.reports.html", "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["printable"] = printable
    environment.tests["table"] = lambda block: isinstance(block, Table)
    return environment


def _asset(name: str) -> str:
    environment = _templates()
    assert environment.loader
    return environment.loader.get_source(environment, name)[0]


def summary(comparison: Comparison) -> str:
    """The short view, for a notebook."""
    blocks = short_view.short_view(comparison, Style(width=_WIDTH))[:-1]  # less the hint on flags
    return _templates().get_template("summary.html").render(blocks=blocks)


def render(comparison: Comparison, style: Style, outcome: Outcome | None = None) -> Iterator[str]:
    from plotly.offline import get_plotlyjs

    view = View(comparison, replace(style, width=_WIDTH))
    durations = [plots.durations(side) for side in comparison.sides]
    kernels = kernel_table.rows(view)
    letters = [letter(number) for number in range(len(comparison.sides))]
    template = _templates().get_template("page.html")
    return template.generate(
        title=" vs ".join(side.label for side in comparison.sides),
        synthetic=comparison.synthetic,
        outcome=outcome,
        gate=list(gate_report.findings(outcome, view)) if outcome else [],
        runs=view.runs(),
        headlines=_headlines(view),
        notes=_notes(comparison, on_metrics=False),
        metric_notes=_notes(comparison, on_metrics=True),
        configuration=_configuration(view, letters),
        letters=letters,
        kernels=kernels,
        verdicts=sorted(set().union(*(kernel.verdicts for kernel in kernels))),
        shared=_shared(view, letters),
        details=(_packed(_details(view, row, durations)) for row in range(comparison.size)),
        css=_asset("style.css"),
        script=_asset("app.js"),
        plotly=get_plotlyjs(),
        version=__version__,
    )


def _headlines(view: View) -> list[tuple[str, str]]:
    return [
        (sentences.headline(view.comparison, diff), " ".join(view.story(diff)))
        for diff in view.comparison.diffs
    ]


def _notes(comparison: Comparison, on_metrics: bool) -> list[tuple[int, str]]:
    numbered = enumerate(comparison.notes, 1)
    return [(number, note.text) for number, note in numbered if bool(note.keys) == on_metrics]


def _configuration(view: View, letters: list[str]) -> list[Block]:
    blocks: list[Block] = []
    for number, diff in enumerate(view.comparison.diffs, 1):
        blocks += short_view.differences(view, diff, number, _MOST_DIFFERENCES)
    system = Table(["", *letters], system_rows(view.comparison), "t" + "n" * len(letters))
    return [*blocks, system]


def _shared(view: View, letters: list[str]) -> dict[str, Any]:
    """What the script needs for every kernel."""
    lines = view.lines
    return {
        "letters": letters,
        "lines": [
            [view.words(x.heading), x.place.title, x.metric.key, x.metric.about] for x in lines
        ],
        "charts": charts.overview_charts(view),
    }


def _findings(view: View, row: int) -> Iterator[Block]:
    comparison = view.comparison
    for number, diff in enumerate(comparison.diffs, 1):
        if not (diff.side.run.names[row] or comparison.sides[0].run.names[row]):
            continue
        subject = "It" if len(comparison.diffs) == 1 else f"In {diff.side.label}, it"
        yield Text(sentences.kernel(comparison, diff, row, subject, view.style), heading=True)
        if interval := sentences.interval(diff, row):
            yield Text(f"95% interval: {interval}.")
        if row in diff.explanations and (lines := view.lines_of(diff.explanations[row].evidence)):
            header = ["", "Evidence", "A", letter(number), "Change", ""]
            yield replace(view.evidence(diff, row, lines), header=header)
        yield from _limit_and_code(view, diff.side, row)
    if not comparison.diffs:
        yield from _limit_and_code(view, comparison.sides[0], row)
    for number in comparison.marks(row, "time.mean"):
        yield Text(f"[{number}] {comparison.notes[number - 1].text}")


def _limit_and_code(view: View, side: Side, row: int) -> Iterator[Block]:
    if limit := why.limit(view.comparison, side, row):
        yield Text(limit)
    yield from cycles.lines_and_advice(view, side, row)


def _details(view: View, row: int, durations: charts.Durations) -> dict[str, Any]:
    findings = _templates().get_template("summary.html").render(blocks=list(_findings(view, row)))
    return {
        "name": printable(view.name(row)),
        "names": kernel_table.full_names(view.comparison, row),
        "findings": findings,
        "charts": list(charts.kernel_charts(view, row, durations).items()),
        "metrics": _metrics(view, row),
    }


def _metrics(view: View, row: int) -> list[list[Any]]:
    """Those that some run has a value for. Each points to its entry in the shared `lines`."""
    comparison = view.comparison
    metrics = []
    for index, line in enumerate(view.lines):
        at = comparison.column[line.metric.id]
        values = [float(side.run.values[row, at]) for side in comparison.sides]
        if all(map(math.isnan, values)):
            continue
        texts, unit = view.style.numbers(values, line.metric.unit)
        changes = [view.change(diff, row, line.metric.id) for diff in comparison.diffs]
        changed = any(diff.verdicts[row, at] in (*REAL, UNSURE) for diff in comparison.diffs)
        metrics.append([index, int(changed), view.words(unit), texts, changes])
    return metrics


def _packed(content: dict[str, Any]) -> str:
    text = json.dumps(content, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
