"""The charts of a comparison: the waterfall, and those of one kernel."""

import math
from collections.abc import Mapping, Sequence

from profcompare.diff.explain import plots
from profcompare.diff.results import ADDED, BETTER, REMOVED, TOTAL, WORSE, Comparison, Diff
from profcompare.reports.blocks import letter
from profcompare.reports.html import cycle_bars, drawing, duration_charts, metric_bars
from profcompare.reports.html.drawing import Chart
from profcompare.reports.html.memory_chart import memory_chart
from profcompare.reports.html.roofline import rooflines
from profcompare.reports.style import Style
from profcompare.reports.views import sentences
from profcompare.reports.views.view import View
from profcompare.support.text import plural

_MOST_BARS = 8
_NO_TIMES = "There are no usable times to draw."

Durations = Sequence[Mapping[int, plots.Durations]]


def overview_charts(view: View) -> list[Chart]:
    """One for each run after the first, or the longest kernels of a single run."""
    if not view.comparison.diffs:
        return [_longest(view)]
    return [_waterfall(view, diff, number) for number, diff in enumerate(view.comparison.diffs, 1)]


def kernel_charts(view: View, row: int, durations: Durations) -> dict[str, dict[str, Chart]]:
    """By title. Where a chart has several variants, the reader chooses among them."""
    launches = [of_side.get(row) for of_side in durations]
    return {
        "Stalls": {"": cycle_bars.stalls(view, row)},
        "Speed of light": {"": metric_bars.speed_of_light(view, row)},
        "Roofline": rooflines(view, row),
        "Memory": {"": memory_chart(view, row)},
        "Instruction mix": {"": metric_bars.instruction_mix(view, row)},
        "Durations": {"": duration_charts.distribution(view, launches)},
        "Durations in launch order": {"": duration_charts.in_launch_order(view, launches)},
    }


def every_chart(comparison: Comparison, row: int) -> dict[str, Chart]:
    view = View(comparison, Style())
    first, *others = overview_charts(view)
    charts = {"Total time": first}
    for number, chart in enumerate(others, 2):
        charts[f"Total time: {letter(number)}"] = chart
    durations = [plots.durations(side) for side in comparison.sides]
    for title, variants in kernel_charts(view, row, durations).items():
        for variant, chart in variants.items():
            charts[f"{title}: {variant}" if variant else title] = chart
    return charts


def _waterfall(view: View, diff: Diff, number: int) -> Chart:
    comparison, style = view.comparison, view.style
    sides = (comparison.sides[0], diff.side)
    totals = [comparison.value(side, TOTAL, "time.total") for side in sides]
    if math.isnan(sum(totals)):
        return _NO_TIMES
    steps = plots.waterfall(comparison, diff, _MOST_BARS)
    unit, scale = drawing.time_unit(view.style, totals)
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
    bars = drawing.bars(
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
    unit, scale = drawing.time_unit(view.style, totals)
    labels = [view.style.quantity(total, "ns") for total in totals]
    return drawing.figure(
        [drawing.bars([total / scale for total in totals], labels, marker=drawing.fill(0))],
        70 + 26 * len(totals),
        xaxis=drawing.axis(f"Total GPU time of the longest kernels ({unit})"),
        yaxis=drawing.row_axis([drawing.text(view.name(row)) for row in rows]),
        margin={"l": 8, "r": 60, "t": 4, "b": 8},
    )
