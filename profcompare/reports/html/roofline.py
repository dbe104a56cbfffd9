"""Rooflines: each run's ceilings, its point, and an arrow from the baseline's."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, product
from typing import Any

from profcompare.diff.explain.plots import DATA_TYPES, LEVELS, RooflinePoint, roofline_point
from profcompare.diff.results import Comparison
from profcompare.reports.blocks import letter
from profcompare.reports.html import drawing
from profcompare.reports.html.drawing import Chart, Figure, Trace
from profcompare.reports.views.view import View

Points = Sequence[RooflinePoint | None]  # one for each run

_FEW_RUNS = 3  # with more, the names of all their ceilings would crowd out the chart
_NOT_COLLECTED = "The operation counts, memory traffic or times for a roofline were not collected."


def rooflines(view: View, row: int) -> dict[str, Chart]:
    """One for each data type and memory level that the kernel uses, its main type first."""
    comparison = view.comparison
    rates = _highest_rates(comparison, row)
    used = [data_type for data_type, rate in rates.items() if rate > 0]
    if rates and not used:
        return {"": "The kernel does no counted arithmetic, so it has no place on a roofline."}
    # Integer work is mostly address arithmetic, which says little about a kernel.
    used.sort(key=lambda data_type: (data_type == "valu.iops", -rates[data_type]))
    charts: dict[str, Chart] = {}
    for data_type, level in product(used, LEVELS):
        points = [roofline_point(comparison, x, row, data_type, level) for x in comparison.sides]
        if any(points):
            title = f"{DATA_TYPES[data_type]}, {LEVELS[level]}"
            charts[title] = _Roofline(view, data_type, level).figure(points)
    return charts or {"": _NOT_COLLECTED}


def _highest_rates(comparison: Comparison, row: int) -> dict[str, float]:
    """For each data type that some run has counted."""
    highest = {}
    for data_type in DATA_TYPES:
        rates = [comparison.value(side, row, data_type) for side in comparison.sides]
        if counted := [rate for rate in rates if rate >= 0]:
            highest[data_type] = max(counted)
    return highest


@dataclass(frozen=True)
class _Roofline:
    view: View
    data_type: str  # the key of a rate of operations
    level: str  # the key of a bandwidth

    @property
    def unit(self) -> str:
        return self.view.comparison.metrics[self.data_type].unit

    def figure(self, points: Points) -> Figure:
        known = {side: point for side, point in enumerate(points) if point}
        left, right = _span(known.values())
        intensity = f"Operations per byte of {LEVELS[self.level]} traffic"
        leftmost = min(known, key=lambda side: known[side].intensity)
        traces = []
        for side, point in known.items():
            if point.ridge > 0:
                traces.append(self._ceiling(side, point, left, right))
            traces.append(self._dot(side, point, label_on_left=side == leftmost))
        heights = list(chain.from_iterable(trace["y"] for trace in traces))
        return drawing.figure(
            traces,
            height=360,
            xaxis=_log_axis(self.view.words(intensity), left, right),
            yaxis=_log_axis(self.unit, min(heights) / 4, max(heights) * 4),
            annotations=_annotations(points),
        )

    def _ceiling(self, side: int, point: RooflinePoint, left: float, right: float) -> Trace:
        comparison, style = self.view.comparison, self.view.style
        facts = comparison.sides[side].summary.system.facts
        peaks = [comparison.metrics[key].measured_peak for key in (self.data_type, self.level)]
        source = ("theoretical", "partly measured", "measured")[sum(x in facts for x in peaks)]
        bandwidth = style.quantity(point.bandwidth_ceiling, "GB/s")
        return {
            "type": "scatter",
            "mode": "lines",
            "name": f"{letter(side)} ceiling ({source})",
            "x": [left, point.ridge, right],
            "y": [left * point.bandwidth_ceiling, point.rate_ceiling, point.rate_ceiling],
            "line": drawing.line(side),
            "showlegend": side == 0 or len(comparison.sides) <= _FEW_RUNS,
            "hoverinfo": "text",
            "hovertext": f"{bandwidth}, {style.quantity(point.rate_ceiling, self.unit)}",
        }

    def _dot(self, side: int, point: RooflinePoint, label_on_left: bool) -> Trace:
        name = drawing.run_name(side, self.view.comparison.sides[side].label)
        rate = self.view.style.quantity(point.rate, self.unit)
        return {
            "type": "scatter",
            "mode": "markers+text",
            "name": name,
            "x": [point.intensity],
            "y": [point.rate],
            "text": [letter(side)],
            "textposition": "top left" if label_on_left else "bottom right",
            "marker": drawing.marker(side, 11),
            "hoverinfo": "text",
            "hovertext": f"{name}<br>{rate} at {point.intensity:.3g} per byte",
        }


def _span(points: Iterable[RooflinePoint]) -> tuple[float, float]:
    """The intensities to draw: around every point, and every ridge that is known."""
    intensities = []
    for point in points:
        intensities.append(point.intensity)
        if point.ridge > 0:
            intensities.append(point.ridge)
    return min(intensities) / 5, max(intensities) * 5


def _annotations(points: Points) -> list[dict[str, Any]]:
    baseline, *others = points
    annotations = [_arrow(baseline, point) for point in others if baseline and point]
    if absent := [letter(side) for side, point in enumerate(points) if not point]:
        corner = {"xref": "paper", "yref": "paper", "x": 1, "y": 0, "showarrow": False}
        annotations.append({"text": f"No point for {', '.join(absent)}", **corner})
    return annotations


def _log_axis(title: str, low: float, high: float) -> dict[str, Any]:
    ends = [math.log10(low), math.log10(high)]
    # Left to itself, plotly labels both 2 and 200 as "2".
    steps = (1,) if high / low > 300 else (1, 2, 5)
    decades = range(math.floor(ends[0]), math.ceil(ends[1]))
    ticks = [step * 10.0**decade for decade, step in product(decades, steps)]
    labels = [f"{tick:,.10g}" for tick in ticks]
    return drawing.axis(title, type="log", range=ends, tickvals=ticks, ticktext=labels)


def _arrow(start: RooflinePoint, end: RooflinePoint) -> dict[str, Any]:
    places = {"ax": start.intensity, "ay": start.rate, "x": end.intensity, "y": end.rate}
    # On a logarithmic axis, plotly places annotations by exponent.
    ends = {name: math.log10(value) for name, value in places.items()}
    return drawing.arrow(**ends, arrowhead=2, arrowwidth=1.5, standoff=6)
