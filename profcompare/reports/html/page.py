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
from profcompare.diff.results import REAL, UNSURE, Comparison
from profcompare.gate.check import Outcome
from profcompare.reports.blocks import Block, Table, Text, letter
from profcompare.reports.html import charts
from profcompare.reports.style import Style
from profcompare.reports.views import gate_report, sentences, short_view
from profcompare.reports.views.full_view import system_rows
from profcompare.reports.views.view import View
from profcompare.support.text import plain, printable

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
    sides, lines = comparison.sides, comparison.lines
    durations = list(map(plots.durations, sides))
    kernels = _kernel_table(view)
    headlines = [
        (sentences.headline(comparison, x), sentences.split(x, style)) for x in comparison.diffs
    ]
    configuration = [
        block
        for number, diff in enumerate(comparison.diffs, 1)
        for block in short_view.differences(view, diff, number, _MOST_DIFFERENCES)
    ]
    letters = [letter(number) for number in range(len(sides))]
    system = Table(["", *letters], system_rows(comparison), "t" + "n" * len(sides))
    shared = {
        "letters": letters,
        "lines": [[x.heading, x.place.title, x.metric.key, x.metric.about] for x in lines],
        "charts": charts.overview_charts(view),
    }
    notes = list(enumerate(comparison.notes, 1))
    return (
        _templates()
        .get_template("page.html")
        .generate(
            title=" vs ".join(side.label for side in sides),
            synthetic=comparison.synthetic,
            outcome=outcome,
            gate=list(gate_report.findings(outcome, view)) if outcome else [],
            runs=view.runs(),
            headlines=headlines,
            notes=[(number, note.text) for number, note in notes if not note.keys],
            metric_notes=[(number, note.text) for number, note in notes if note.keys],
            configuration=[*configuration, system],
            letters=letters,
            kernels=kernels,
            verdicts=sorted({word for kernel in kernels for word in kernel["verdicts"]}),
            shared=shared,
            details=(_packed(_details(view, row, durations)) for row in range(comparison.size)),
            css=_asset("style.css"),
            script=_asset("app.js"),
            plotly=get_plotlyjs(),
            version=__version__,
        )
    )


def _kernel_table(view: View) -> list[dict[str, Any]]:
    """Each cell is its text and the exact value to sort by."""
    comparison, style = view.comparison, view.style
    ranked = [row for diff in comparison.diffs for row in diff.ranking]
    kernels = []
    for row in dict.fromkeys([*ranked, *range(comparison.size)]):
        calls, means, totals = (
            [comparison.value(side, row, key) for side in comparison.sides]
            for key in ("dispatch.count", "time.mean", "time.total")
        )
        counts = " \u2192 ".join(dict.fromkeys(style.quantity(n, "calls") for n in calls if n > 0))
        cells = [(counts, next(n for n in calls if n > 0), "")]
        cells += [
            (text, x, "") for text, x in zip(style.quantities(means, "ns"), means, strict=True)
        ]
        verdicts = []
        for diff in comparison.diffs:
            percent, verdict = view.change(diff, row, "time.mean")
            verdicts.append(sentences.verdict_of(comparison, diff, row))
            cells += [
                (percent, diff.change[row, comparison.column["time.mean"]], ""),
                (verdict, math.nan, verdicts[-1]),
                (style.signed_time(diff.contribution[row]), diff.contribution[row], ""),
            ]
        if not comparison.diffs:
            share = comparison.sides[0].percent_of_time[row]
            cells += [
                (style.quantity(totals[0], "ns"), totals[0], ""),
                (style.quantity(share, "%"), share, ""),
            ]
        kernels.append(
            {
                "row": row,
                "name": view.name(row),
                "names": _names(comparison, row),
                "verdicts": verdicts,
                "cells": [(text, plain(value), verdict) for text, value, verdict in cells],
            }
        )
    return kernels


def _names(comparison: Comparison, row: int) -> list[str]:
    return list(
        dict.fromkeys(printable(x) for side in comparison.sides if (x := side.run.names[row]))
    )


def _findings(view: View, row: int) -> Iterator[Block]:
    comparison = view.comparison
    for number, diff in enumerate(comparison.diffs, 1):
        if not (diff.side.run.names[row] or comparison.sides[0].run.names[row]):
            continue
        subject = "It" if len(comparison.diffs) == 1 else f"In {diff.side.label}, it"
        yield Text(sentences.kernel(comparison, diff, row, subject), heading=True)
        if interval := sentences.interval(diff, row):
            yield Text(f"95% interval: {interval}.")
        if row in diff.explanations and (lines := view.lines_of(diff.explanations[row].evidence)):
            header = ["", "Evidence", "A", letter(number), "Change", ""]
            yield replace(view.evidence(diff, row, lines), header=header)
    if bound := sentences.bound(comparison.sides, row):
        yield Text(bound)
    for number in comparison.marks(row, "time.mean"):
        yield Text(f"[{number}] {comparison.notes[number - 1].text}")


def _details(view: View, row: int, durations: charts.Durations) -> dict[str, Any]:
    comparison, metrics = view.comparison, []
    for index, line in enumerate(comparison.lines):
        at = comparison.column[line.metric.id]
        values = [float(side.run.values[row, at]) for side in comparison.sides]
        if not all(map(math.isnan, values)):
            texts, unit = view.style.numbers(values, line.metric.unit)
            changes = [view.change(diff, row, line.metric.id) for diff in comparison.diffs]
            changed = any(diff.verdicts[row, at] in (*REAL, UNSURE) for diff in comparison.diffs)
            metrics.append([index, int(changed), unit, texts, changes])
    return {
        "name": printable(view.name(row)),
        "names": _names(comparison, row),
        "findings": _templates()
        .get_template("summary.html")
        .render(blocks=list(_findings(view, row))),
        "charts": list(charts.kernel_charts(view, row, durations).items()),
        "metrics": metrics,
    }


def _packed(content: dict[str, Any]) -> str:
    text = json.dumps(content, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
