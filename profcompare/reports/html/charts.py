"""The charts of a comparison: the waterfall, and those of one kernel."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from profcompare.diff.explain import plots
from profcompare.diff.results import ADDED, BETTER, REMOVED, TOTAL, WORSE, Comparison, Diff
from profcompare.reports.blocks import letter
from profcompare.reports.html import drawing
from profcompare.reports.html.drawing import Chart
from profcompare.reports.html.memory_chart import memory_chart
from profcompare.reports.html.roofline import rooflines
from profcompare.reports.style import TIME_UNITS, Style
from profcompare.reports.views import sentences
from profcompare.reports.views.view import View
from profcompare.support.text import plural

_MOST_BARS = 8
_NO_TIMES = "There are no usable times to draw."
_OF_PEAK = {
    "limit.compute": "Compute, overall",
    "valu.utilization": "Vector units",
    "mfma.utilization": "Matrix cores",
    "salu.utilization": "Scalar units",
    "valu.active_percent": "Active lanes",
    "occupancy.percent": "Occupancy",
    "limit.memory": "Memory, overall",
    "lds.utilization": "LDS",
    "l1.bandwidth_percent": "L1 bandwidth",
    "l2.bandwidth_percent": "L2 bandwidth",
    "memory.bandwidth_percent": "HBM bandwidth",
}
_INSTRUCTIONS = {
    "instructions.executed": "All",
    "instructions.vector": "Vector, with matrix",
    "instructions.mfma": "Matrix",
    "instructions.vmem_issued": "Vector memory",
    "instructions.local": "Local memory",
    "instructions.lds": "LDS",
    "instructions.scalar": "Scalar",
    "instructions.smem": "Scalar memory",
    "instructions.branch": "Branch",
}
Durations = Sequence[Mapping[int, plots.Durations]]


def overview_charts(view: View) -> list[Chart]:
    """One for each run after the first, or the longest kernels of a single run."""
    return [_waterfall(view, diff, n) for n, diff in enumerate(view.comparison.diffs, 1)] or [
        _longest(view)
    ]


def kernel_charts(view: View, row: int, durations: Durations) -> dict[str, dict[str, Chart]]:
    """By title. Where a chart has several variants, the reader chooses among them."""
    roofs = rooflines(view, row)
    found = [of_side.get(row) for of_side in durations]
    return {
        "Speed of light": {"": _bars(view, row, _OF_PEAK, "Percent of peak", "utilization")},
        "Roofline": {"": roofs} if isinstance(roofs, str) else dict(roofs),
        "Memory": {"": memory_chart(view, row)},
        "Instruction mix": {"": _bars(view, row, _INSTRUCTIONS, "Instructions", "instruction")},
        "Durations": {"": _durations(view, found, in_order=False)},
        "Durations in launch order": {"": _durations(view, found, in_order=True)},
    }


def every_chart(comparison: Comparison, row: int) -> dict[str, Chart]:
    view = View(comparison, Style())
    totals = overview_charts(view)
    found = {"Total time" + f": {letter(n)}" * (n > 1): chart for n, chart in enumerate(totals, 1)}
    for title, variants in kernel_charts(
        view, row, list(map(plots.durations, comparison.sides))
    ).items():
        found |= {f"{title}: {name}" if name else title: chart for name, chart in variants.items()}
    return found


def _time_axis(view: View, times: Sequence[float]) -> tuple[str, float]:
    unit = view.style.numbers(times, "ns")[1]
    return unit, TIME_UNITS[unit]


def _bar(values: Sequence[float], labels: list[str], **settings: Any) -> dict[str, Any]:
    return {
        "type": "bar",
        "orientation": "h",
        "x": list(map(drawing.number, values)),
        "y": list(range(len(values))),
        "text": labels,
        "textposition": "outside",
        "constraintext": "none",
        "cliponaxis": False,
        "hoverinfo": "skip",
        **settings,
    }


def _waterfall(view: View, diff: Diff, number: int) -> Chart:
    comparison, style = view.comparison, view.style
    sides = (comparison.sides[0], diff.side)
    totals = [comparison.value(side, TOTAL, "time.total") for side in sides]
    if math.isnan(sum(totals)):
        return _NO_TIMES
    steps = plots.waterfall(comparison, diff, _MOST_BARS)
    unit, scale = _time_axis(view, totals)
    levels = [*totals, *(step.start for step in steps)]
    # From zero, the steps between two similar totals would be too small to see.
    margin = max(3 * (max(levels) - min(levels)), 0.01 * min(levels))
    floor = max(0.0, min(levels) - margin) if len(steps) > 1 else 0.0
    names, labels, colours = [], [], []
    for step in steps:
        verdict = "" if step.row is None else sentences.verdict_of(comparison, diff, step.row)
        rest = plural(len(diff.ranking) - _MOST_BARS, "other kernel")
        names.append(
            drawing.text(rest if step.row is None else view.name(step.row, diff)).replace(
                " -&gt; ", "<br>\u2192 "
            )
        )
        labels.append(f"{style.signed_time(step.change)} {verdict}")
        known = {
            WORSE: drawing.WORSE,
            ADDED: drawing.WORSE,
            BETTER: drawing.BETTER,
            REMOVED: drawing.BETTER,
        }
        colours.append(known.get(verdict, drawing.GREY))
    first, last = style.quantities(totals, "ns")
    starts = [floor, *(min(step.start, step.start + step.change) for step in steps), floor]
    sizes = [totals[0] - floor, *(abs(step.change) for step in steps), totals[1] - floor]
    bars = _bar(
        [size / scale for size in sizes],
        [first, *labels, last],
        base=[start / scale for start in starts],
        marker={"color": [drawing.colour(0), *colours, drawing.colour(number)]},
    )
    ends = [
        f"<b>{drawing.run_name(n, side.label)}</b>"
        for n, side in zip((0, number), sides, strict=True)
    ]
    title = f"Total GPU time ({unit})" + ", not from 0" * bool(floor)
    return drawing.figure(
        [bars],
        70 + 26 * len(sizes),
        # A bar that reaches the very end of the axis would lose its label.
        xaxis=drawing.axis(title, range=[floor / scale, max(levels) / scale * (1 + 1e-6)]),
        yaxis=drawing.row_axis([ends[0], *names, ends[1]]),
        margin={"l": 8, "r": 125, "t": 4, "b": 8},
    )


def _longest(view: View) -> Chart:
    comparison = view.comparison
    rows = range(min(_MOST_BARS, comparison.size))
    totals = [comparison.value(comparison.sides[0], row, "time.total") for row in rows]
    if all(map(math.isnan, totals)):
        return _NO_TIMES
    unit, scale = _time_axis(view, totals)
    labels = [view.style.quantity(total, "ns") for total in totals]
    return drawing.figure(
        [_bar([total / scale for total in totals], labels, marker=drawing.fill(0))],
        70 + 26 * len(totals),
        xaxis=drawing.axis(f"Total GPU time of the longest kernels ({unit})"),
        yaxis=drawing.row_axis([drawing.text(view.name(row)) for row in rows]),
        margin={"l": 8, "r": 60, "t": 4, "b": 8},
    )


def _bars(view: View, row: int, titles: dict[str, str], what: str, kind: str) -> Chart:
    comparison = view.comparison
    metrics = [line.metric for line in view.lines_of(titles) if view.has_value(row, line)]
    if not metrics:
        return f"No {kind} counters were collected."
    data, gaps, largest, count = [], [], 0.0, len(comparison.sides)
    for number, side in enumerate(comparison.sides):
        values = [comparison.value(side, row, metric.id) for metric in metrics]
        labels = [
            view.style.quantity(x, m.unit.split("/")[0])
            for x, m in zip(values, metrics, strict=True)
        ]
        data.append(
            _bar(
                values,
                labels,
                name=drawing.run_name(number, side.label),
                marker=drawing.fill(number),
            )
        )
        largest = max([largest, *(value for value in values if value > 0)])
        offset = 0.8 * ((number + 0.5) / count - 0.5)
        words = {"text": f"{letter(number)}: n/a", "x": 0, "xanchor": "left", "showarrow": False}
        gaps += [words | {"y": at + offset} for at, value in enumerate(values) if math.isnan(value)]
    reach = max(largest, 100 if metrics[0].unit == "%" else 1)
    return drawing.figure(
        data,
        90 + len(metrics) * (10 + 14 * count),
        xaxis=drawing.axis(
            what + f" per {metrics[0].per}" * bool(metrics[0].per), range=[0, reach]
        ),
        yaxis=drawing.row_axis([titles[metric.key] for metric in metrics]),
        margin={"l": 8, "r": 56, "t": 12, "b": 8},
        annotations=gaps,
        showlegend=True,
    )


def _durations(view: View, found: Sequence[plots.Durations | None], in_order: bool) -> Chart:
    known = [one for one in found if one]
    if not known:
        return "The times of single launches were not recorded."
    if in_order and all(len(one.times) == 1 for one in known):
        return "A single launch has no order."
    unit, scale = _time_axis(view, [one.quartiles[2] for one in known])
    data: list[dict[str, Any]] = []
    for number, (side, one) in enumerate(zip(view.comparison.sides, found, strict=True)):
        if not one:
            continue
        times = [time / scale for time in one.times]
        name = drawing.run_name(number, side.label)
        points = {
            "type": "scatter",
            "name": name,
            "marker": drawing.marker(number, 5 if len(times) > 9 else 9),
        }
        if in_order:
            data.append(
                points
                | {
                    "mode": "lines+markers",
                    "x": one.launches,
                    "y": times,
                    "line": drawing.line(number, 1),
                }
            )
            continue
        if len(times) >= 5:
            parts = ("lowerfence", "q1", "median", "q3", "upperfence")
            box = {part: [x / scale] for part, x in zip(parts, one.quartiles, strict=True)}
            data.append(
                {
                    "type": "box",
                    "orientation": "h",
                    "y": [number - 0.15],
                    "width": 0.3,
                    "name": name,
                    "line": {"color": drawing.colour(number)},
                    **box,
                }
            )
        level = number + 0.2 * (len(times) >= 5)
        data.append(
            points
            | {
                "mode": "markers",
                "x": times,
                "y": [level] * len(times),
                "opacity": 0.7,
                "hoverinfo": "x",
            }
        )
    sampled = " (points are a sample)" * any(one.is_sample for one in known)
    if in_order:
        launches = drawing.axis(
            f"Launch{sampled}", **({"dtick": 1} if max(x.launches[-1] for x in known) < 10 else {})
        )
        return drawing.figure(
            data, 280, xaxis=launches, yaxis=drawing.axis(unit, rangemode="tozero"), showlegend=True
        )
    labels = [letter(number) + ": n/a" * (not one) for number, one in enumerate(found)]
    duration = drawing.axis(f"Duration in {unit}{sampled}", rangemode="tozero")
    return drawing.figure(
        data, 80 + 70 * len(found), xaxis=duration, yaxis=drawing.row_axis(labels), showlegend=False
    )
