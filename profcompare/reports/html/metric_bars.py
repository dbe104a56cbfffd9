"""A few metrics of one kernel, with a bar for each run."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from profcompare.metrics.metric import Metric
from profcompare.reports.blocks import letter
from profcompare.reports.html import cycle_bars, drawing
from profcompare.reports.html.drawing import Chart, Figure, Trace
from profcompare.reports.views.view import View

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
    "instructions.global_loads": "Global loads",
    "instructions.global_stores": "Global stores",
    "instructions.shared_loads": "LDS loads",
    "instructions.local": "Local memory",
    "instructions.lds": "LDS",
    "instructions.scalar": "Scalar",
    "instructions.smem": "Scalar memory",
    "instructions.branch": "Branch",
}


def speed_of_light(view: View, row: int) -> Chart:
    figure = _figure(view, row, _OF_PEAK, "Percent of peak")
    return figure or "No utilization counters were collected."


def instruction_mix(view: View, row: int) -> Chart:
    figure = cycle_bars.opcodes(view, row) or _figure(view, row, _INSTRUCTIONS, "Instructions")
    return figure or "No instruction counters were collected."


def _figure(view: View, row: int, titles: Mapping[str, str], axis_title: str) -> Figure | None:
    metrics = [line.metric for line in view.lines_of(titles) if view.has_value(row, line)]
    if not metrics:
        return None
    sides = view.comparison.sides
    traces = []
    gaps = []
    reach: float = 100 if metrics[0].unit == "%" else 1
    for number, side in enumerate(sides):
        values = [view.comparison.value(side, row, metric.id) for metric in metrics]
        traces.append(_bars_of_run(view, number, metrics, values))
        gaps += _gaps(values, number, len(sides))
        reach = max([value for value in values if value >= reach], default=reach)
    if metrics[0].per:
        axis_title += f" per {metrics[0].per}"
    return drawing.figure(
        traces,
        height=90 + len(metrics) * (10 + 14 * len(sides)),
        xaxis=drawing.axis(axis_title, range=[0, reach]),
        yaxis=drawing.row_axis([view.words(titles[metric.key]) for metric in metrics]),
        margin={"l": 8, "r": 56, "t": 12, "b": 8},
        annotations=gaps,
        showlegend=True,
    )


def _bars_of_run(view: View, side: int, metrics: list[Metric], values: Sequence[float]) -> Trace:
    labels = []
    for metric, value in zip(metrics, values, strict=True):
        labels.append(view.style.quantity(value, metric.unit.split("/")[0]))  # the axis says "per"
    name = drawing.run_name(side, view.comparison.sides[side].label)
    return drawing.bars(values, labels, name=name, marker=drawing.fill(side))


def _gaps(values: Sequence[float], side: int, sides: int) -> list[dict[str, Any]]:
    """Says n/a where a run's bar would be, since no bar would read as 0."""
    offset = 0.8 * ((side + 0.5) / sides - 0.5)  # plotly's bars share 0.8 of a row
    label = {"text": f"{letter(side)}: n/a", "x": 0, "xanchor": "left", "showarrow": False}
    return [label | {"y": at + offset} for at, value in enumerate(values) if math.isnan(value)]
