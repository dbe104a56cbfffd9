"""Gathers plain data, then fills the templates. Each kernel's details are packed until opened."""

import base64
import gzip
import json
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import takewhile
from typing import Any

import jinja2

from profcompare import __version__
from profcompare.diff.explain import plots
from profcompare.diff.results import REAL, UNSURE, Comparison, Side
from profcompare.gate.outcome import Outcome
from profcompare.reports.blocks import Block, SplitTable, Table, Text, letter
from profcompare.reports.html import charts, kernel_table, step_charts, waterfall
from profcompare.reports.style import Style
from profcompare.reports.views import cycles, gate_report, operators, sentences, short_view, why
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
    environment.tests["drawn"] = lambda block: isinstance(block, waterfall.Drawn)
    return environment


def _asset(name: str) -> str:
    environment = _templates()
    assert environment.loader
    return environment.loader.get_source(environment, name)[0]


def summary(comparison: Comparison) -> str:
    """The short view, for a notebook."""
    blocks = short_view.short_view(comparison, Style(width=_WIDTH))[:-1]  # less the hint on flags
    return _templates().get_template("summary.html").render(blocks=map(_unlinked, blocks))


def _unlinked(block: Block) -> Block:
    return replace(block, links=()) if isinstance(block, Table) else replace(block, link=None)


def render(comparison: Comparison, style: Style, outcome: Outcome | None = None) -> Iterator[str]:
    view = View(comparison, replace(style, width=_WIDTH, has_links=True))
    durations = [plots.durations(side) for side in comparison.sides]
    gate = list(gate_report.findings(outcome, view)) if outcome else []
    not_yet_said = [block for block in short_view.first_screen(view) if block not in gate]
    overview = waterfall.with_bars(view, not_yet_said)
    scale = waterfall.scale(overview)
    kernels = kernel_table.rows(view)
    letters = [letter(number) for number in range(len(comparison.sides))]
    template = _templates().get_template("page.html")
    return template.generate(
        title=" vs ".join(side.label for side in comparison.sides),
        synthetic=comparison.synthetic,
        outcome=outcome,
        gate=gate,
        overview=overview,
        charts_after=_end_of_split(not_yet_said),
        operators=operators.everyone(view),
        scale=scale,
        end_of_scale=style.quantity(scale, "ns"),
        notes=view.notes(),  # only now, since they include those that the figures above cite
        metric_notes=_notes_on_metrics(comparison),
        noun=sentences.row_noun(comparison),
        capital_noun=sentences.row_noun(comparison, capital=True),
        configuration=_configuration(view, letters),
        letters=letters,
        per="in all" if comparison.rows_are_sums else "per call",
        kernels=kernels,
        verdicts=sorted(set().union(*(kernel.verdicts for kernel in kernels))),
        shared=_shared(view),
        details=(_packed(_json(_details(view, row, durations))) for row in range(comparison.size)),
        css=_asset("style.css"),
        script=_asset("charts.js") + _asset("app.js"),
        plotly=_packed_plotly(),
        version=__version__,
    )


def _end_of_split(blocks: list[Block]) -> int | None:
    """The place of the last line that goes with the first table of a step's parts."""
    for at, block in enumerate(blocks):
        if isinstance(block, SplitTable):
            return at + len(list(takewhile(lambda one: one.joined, blocks[at + 1 :])))
    return None


def _notes_on_metrics(comparison: Comparison) -> list[Text]:
    numbered = enumerate(comparison.notes, 1)
    return [Text(f"[{number}] {note.text}") for number, note in numbered if note.keys]


def _configuration(view: View, letters: list[str]) -> list[Block]:
    blocks: list[Block] = []
    for number, diff in enumerate(view.comparison.diffs, 1):
        blocks += short_view.differences(view, diff, number, _MOST_DIFFERENCES)
    system = Table(["", *letters], system_rows(view.comparison), "t" + "n" * len(letters))
    return [*blocks, system]


def _shared(view: View) -> dict[str, Any]:
    """What the script needs for every kernel."""
    lines = [
        [view.words(x.heading), x.place.title, x.metric.key, x.metric.about] for x in view.lines
    ]
    return {"lines": lines, "timeline": [[x, {"": y}] for x, y in step_charts.charts(view).items()]}


def _findings(view: View, row: int) -> Iterator[Block]:
    comparison = view.comparison
    for diff in comparison.diffs:
        if not (diff.side.run.names[row] or comparison.sides[0].run.names[row]):
            continue
        subject = "It" if len(comparison.diffs) == 1 else f"In {diff.side.label}, it"
        yield Text(sentences.kernel(comparison, diff, row, subject, view.style), heading=True)
        if interval := sentences.interval(diff, row):
            yield Text(f"95% interval: {interval}.")
        if row in diff.explanations and (lines := view.lines_of(diff.explanations[row].evidence)):
            yield view.evidence(diff, row, lines)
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
    present = [n for n, side in enumerate(view.comparison.sides) if side.run.names[row]]
    return {
        "name": printable(view.name(row)),
        "names": kernel_table.full_names(view.comparison, row),
        "findings": findings,
        "charts": list(charts.kernel_charts(view, row, durations).items()),
        "letters": list(map(letter, present)),
        "compared": len(present) > 1 and present[0] == 0,
        "metrics": _metrics(view, row, present),
    }


def _metrics(view: View, row: int, present: list[int]) -> list[list[Any]]:
    """Those that some run has a value for. Each points to its entry in the shared `lines`."""
    comparison = view.comparison
    sides = [comparison.sides[number] for number in present]
    diffs = [comparison.diffs[number - 1] for number in present if number]
    metrics = []
    for index, line in enumerate(view.lines):
        at = comparison.column[line.metric.id]
        values = [float(side.run.values[row, at]) for side in sides]
        if all(map(math.isnan, values)):
            continue
        texts, unit = view.style.numbers(values, line.metric.unit)
        changes = [view.change(diff, row, line.metric.id) for diff in diffs]
        changed = any(diff.verdicts[row, at] in (*REAL, UNSURE) for diff in diffs)
        metrics.append([index, int(changed), view.words(unit), texts, changes])
    return metrics


def _json(content: dict[str, Any]) -> str:
    return json.dumps(content, separators=(",", ":"), allow_nan=False)


@cache
def _packed_plotly() -> str:
    from plotly.offline import get_plotlyjs

    return _packed(get_plotlyjs())


def _packed(text: str) -> str:
    return base64.b64encode(gzip.compress(text.encode(), 3, mtime=0)).decode()
