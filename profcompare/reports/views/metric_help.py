"""The catalogue for readers: --list-metrics, `explain`, and the reference in docs/."""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from profcompare.diff.results import Comparison
from profcompare.metrics import hardware, selection
from profcompare.metrics.catalogue import COLUMNS, Catalogue, built_in
from profcompare.metrics.evaluate import Formulas
from profcompare.metrics.metric import Metric
from profcompare.reports.blocks import Block, Table, Text
from profcompare.reports.render import markdown
from profcompare.reports.style import Style
from profcompare.reports.views.view import View
from profcompare.support.config import shipped
from profcompare.support.text import listing, plural

_MOST_KERNELS = 3
_OTHER_FAMILIES = {
    hardware.UNSTATED: "",
    hardware.OTHER_AMD: "other AMD",
    hardware.NVIDIA: "NVIDIA",
}


def _gpus(families: Collection[str]) -> str:
    known = shipped("gpus.yaml")["families"]
    names = [
        x for f in families for x in (known[f]["archs"] if f in known else [_OTHER_FAMILIES[f]])
    ]
    text = ", ".join(filter(None, names)).replace("gfx940, gfx941, gfx942", "gfx94x")
    return text.replace("gfx908, gfx90a, gfx94x, gfx950", "CDNA").replace("CDNA, other AMD", "AMD")


def _formulas(metric: Metric) -> dict[str, str]:
    """Each distinct formula, by the GPUs that use it."""
    users: dict[str, list[str]] = {}
    for family in hardware.FAMILIES:
        if family in metric.formulas:
            users.setdefault(metric.formulas[family], []).append(family)
    return {_gpus(families): text for text, families in users.items()}


def metric_list(catalogue: Catalogue, families: Collection[str]) -> Iterator[Block]:
    aliases = {str(n): panel["aliases"][0] for n, panel in shipped("panels.yaml").items()}
    lines = selection.lines(catalogue.definitions.values(), families)
    for heading, group in groupby(lines, lambda line: line.heading):
        rows = [
            [
                f"{x.place.table}.{x.place.row}".strip("."),
                x.place.title,
                x.metric.key,
                x.metric.unit,
            ]
            for x in group
        ]
        alias = aliases.get(heading.split(".")[0])
        yield Text(f"{heading} (in -b {alias})" if alias else heading, heading=True)
        yield Table([], rows, "tntt", joined=True, optional=(3,))
    yield Text("-b takes any number, alias or key above, and counter.NAME for a raw counter.")


def definition(metric: Metric) -> Iterator[Block]:
    yield Text(metric.key, heading=True)
    if metric.about:
        yield Text(metric.about, joined=True)
    rows = [[f"Formula ({gpus})", text] for gpus, text in _formulas(metric).items()]
    facts = {
        "Unit": metric.unit + ", divided as -n says" * metric.is_count,
        "Peak": metric.peak,
        "Better": {1: "higher", -1: "lower", 0: ""}[metric.better],
        "Shown as": "; ".join(f"{place.table} {place.title}" for place in metric.places),
    }
    if rows := rows + [[name, text] for name, text in facts.items() if text]:
        yield Table([], rows, "tn")


def working(comparison: Comparison, metric: Metric, style: Style) -> Iterator[Block]:
    """The counters and constants that went into a metric, or what is lacking."""
    view, key = View(comparison, style), metric.key
    metric = next((line.metric for line in view.lines_of([key])), metric)
    # A run without counters has left out the metrics that need them.
    metrics = {**built_in(), **comparison.metrics, metric.id: metric}
    rows = range(
        comparison.size if comparison.kernels_chosen else min(_MOST_KERNELS, comparison.size)
    )
    for side in comparison.sides:
        run = side.run
        formulas = Formulas(metrics, run.summary.system)
        for row in (row for row in rows if run.names[row]):
            yield Text(f"{side.label}: {view.short[run.names[row] or '']}", heading=True)
            if not formulas.formula(metric.id):
                yield Text(f"{key} is not defined for the {run.summary.system.name}.", joined=True)
                continue
            evaluation = formulas.on({name: x[row] for name, x in run.columns.items()})
            steps = _steps(formulas, metric.id)
            values = {name: float(evaluation(name)) for name in steps}
            cells = [
                [name.removeprefix("counter."), _exact(values[name]), kind]
                for name, kind in steps.items()
            ]
            yield Table([], cells, "nrn", joined=True)
            if math.isnan(values[metric.id]):
                lacking = [
                    name
                    for name, kind in steps.items()
                    if math.isnan(values[name]) and kind[0] != "="
                ]
                yield Text(_remedy(metric, lacking, steps, formulas.family), joined=True)
    if rest := comparison.size - len(rows):
        yield Text(f"{plural(rest, 'more kernel')}; choose with -k.")
    yield from view.notes()


def _exact(value: float) -> str:
    return "n/a" if math.isnan(value) else f"{value:,.0f}" if abs(value) >= 1e6 else f"{value:,.7g}"


def _steps(formulas: Formulas, name: str) -> dict[str, str]:
    """The name and all that it builds on, each with what it is."""
    steps: dict[str, str] = {}
    waiting = [name]
    for name in waiting:
        if name in steps:
            continue
        if formulas.is_metric(name):
            formula = formulas.formula(name)
            steps[name] = f"= {formula.text if formula else 'n/a on this GPU'}"
            waiting += formula.names if formula else []
        elif name in formulas.constants:
            steps[name] = "constant"
        else:
            steps[name] = "from the dispatches" if name in COLUMNS else "counter, mean per dispatch"
    return steps


def _remedy(metric: Metric, lacking: Sequence[str], steps: dict[str, str], family: str) -> str:
    counters = [x.removeprefix("counter.") for x in lacking if steps[x].startswith("counter")]
    constants = [name for name in lacking if steps[name] == "constant"]
    # rocprof's derived values are only stand-ins for the counters.
    counters = [name for name in counters if "_" in name.removesuffix("_SIZE")] or counters
    sentences = []
    if counters:
        panel = metric.place.table.split(".")[0]
        how = f"rocprof-compute profile{f' -b {panel}' * bool(panel)} -n NAME -- APP"
        if not any(name.endswith("_ACCUM") for name in counters):
            how += f", or rocprofv3 --pmc {' '.join(counters[:8])} -- APP"
        if family == hardware.NVIDIA:
            how = f"ncu --metrics {','.join(counters[:8])} APP"
        sentences.append(f"It lacks {listing(counters, 8)}. Collect with: {how}")
    if constants:
        sentences.append(f"Unknown constants: {listing(constants)}; see --specs-correction.")
    if facts := [name for name in lacking if name in COLUMNS]:
        sentences.append(f"The profile has no usable {listing(facts)}.")
    return " ".join(sentences) or "It is n/a because a divisor is zero."


def reference() -> str:
    """docs/metric-reference.md"""
    pages = [
        "# Metric reference\n\n"
        "Generated from `configs/metrics` by `profcompare explain --reference`. "
        "[Metrics](metrics.md) explains the notation.\nA metric is listed once, under its first "
        "table; * marks a count that `-n` divides.\n"
    ]
    metrics = Catalogue().definitions.values()
    lines = [x for x in selection.lines(metrics, hardware.FAMILIES) if x.place == x.metric.place]
    for heading, group in groupby(lines, lambda line: line.heading):
        pages.append(
            f"\n## {heading}\n\n| Key | Shown as | Unit | Meaning | Formula |\n{'| --- ' * 5}|\n"
        )
        for metric in (line.metric for line in group):
            places = "<br>".join(markdown.escape(f"{x.table} {x.title}") for x in metric.places)
            formulas = [f"{gpus}: `{text}`" for gpus, text in _formulas(metric).items()]
            formulas += [f"Peak: `{metric.peak}`"] * (metric.peak not in ("", "100"))
            cells = (
                f"`{metric.key}`",
                places,
                metric.unit + " *" * metric.is_count,
                markdown.escape(metric.about),
                "<br>".join(formulas),
            )
            pages.append(f"| {' | '.join(cells)} |\n")
    return "".join(pages)
