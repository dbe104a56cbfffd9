"""Rooflines: each run's ceilings, its point, and an arrow from the baseline's."""

import math
from typing import Any

from profcompare.diff.explain.plots import DATA_TYPES, LEVELS, RooflinePoint, roofline_point
from profcompare.reports.blocks import letter
from profcompare.reports.html import drawing
from profcompare.reports.html.drawing import Figure
from profcompare.reports.views.view import View


def rooflines(view: View, row: int) -> dict[str, Figure] | str:
    """One for each data type and memory level that the kernel uses, its main type first."""
    comparison, found = view.comparison, {}
    rates = {
        key: [comparison.value(side, row, key) for side in comparison.sides] for key in DATA_TYPES
    }
    used = [key for key in DATA_TYPES if any(rate > 0 for rate in rates[key])]
    # Integer work is mostly address arithmetic, which says little about a kernel.
    for data_type in sorted(
        used, key=lambda key: (key == "valu.iops", -max(x for x in rates[key] if x > 0))
    ):
        for level, name in LEVELS.items():
            points = [
                roofline_point(comparison, side, row, data_type, level) for side in comparison.sides
            ]
            if any(points):
                unit = comparison.metrics[data_type].unit
                found[f"{DATA_TYPES[data_type]}, {name}"] = _roofline(
                    view, points, unit, data_type, level
                )
    if not found and any(rate == 0 for known in rates.values() for rate in known) and not used:
        return "The kernel does no counted arithmetic, so it has no place on a roofline."
    return (
        found or "The operation counts, memory traffic or times for a roofline were not collected."
    )


def _roofline(
    view: View, points: list[RooflinePoint | None], unit: str, data_type: str, level: str
) -> Figure:
    known = [point for point in points if point]
    across = [x for point in known for x in (point.intensity, point.ridge) if x > 0]
    left, right = min(across) / 5, max(across) * 5
    data: list[dict[str, Any]] = []
    absent, leftmost = [], min(known, key=lambda point: point.intensity)
    for number, (side, point) in enumerate(zip(view.comparison.sides, points, strict=True)):
        name = drawing.run_name(number, side.label)
        if not point:
            absent.append(letter(number))
            continue
        if point.ridge > 0:
            facts = side.run.summary.system.facts
            measured = [
                view.comparison.metrics[key].measured_peak in facts for key in (data_type, level)
            ]
            source = ("theoretical", "partly measured", "measured")[sum(measured)]
            limits = ((point.bandwidth_ceiling, "GB/s"), (point.rate_ceiling, unit))
            ceilings = ", ".join(view.style.quantity(*limit) for limit in limits)
            data.append(
                {
                    "type": "scatter",
                    "mode": "lines",
                    "name": f"{letter(number)} ceiling ({source})",
                    "x": [left, point.ridge, right],
                    "y": [left * point.bandwidth_ceiling, point.rate_ceiling, point.rate_ceiling],
                    "line": drawing.line(number),
                    "hoverinfo": "text",
                    "hovertext": ceilings,
                }
            )
        data.append(
            {
                "type": "scatter",
                "mode": "markers+text",
                "name": name,
                "x": [point.intensity],
                "y": [point.rate],
                "text": [letter(number)],
                "textposition": "top left" if point is leftmost else "bottom right",
                "marker": drawing.marker(number, 11),
                "hoverinfo": "text",
                "hovertext": f"{name}<br>{view.style.quantity(point.rate, unit)} "
                f"at {point.intensity:.3g} per byte",
            }
        )
    arrows = [_arrow(points[0], point) for point in points[1:] if points[0] and point]
    if absent:
        corner = {"xref": "paper", "yref": "paper", "x": 1, "y": 0, "showarrow": False}
        arrows.append({"text": f"No point for {', '.join(absent)}", **corner})
    heights = [y for trace in data for y in trace["y"]]
    return drawing.figure(
        data,
        360,
        xaxis=_log_axis(f"Operations per byte of {LEVELS[level]} traffic", left, right),
        yaxis=_log_axis(unit, min(heights) / 4, max(heights) * 4),
        annotations=arrows,
    )


def _log_axis(title: str, low: float, high: float) -> dict[str, Any]:
    ends = [math.log10(low), math.log10(high)]
    # Left to itself, plotly labels both 2 and 200 as "2".
    steps = (1,) if high / low > 300 else (1, 2, 5)
    ticks = [x * 10.0**n for n in range(math.floor(ends[0]), math.ceil(ends[1])) for x in steps]
    labels = [f"{tick:,.10g}" for tick in ticks]
    return drawing.axis(title, type="log", range=ends, tickvals=ticks, ticktext=labels)


def _arrow(start: RooflinePoint, end: RooflinePoint) -> dict[str, Any]:
    places = {"ax": start.intensity, "ay": start.rate, "x": end.intensity, "y": end.rate}
    # On a logarithmic axis, plotly places annotations by exponent.
    ends = {name: math.log10(value) for name, value in places.items()}
    look = {"arrowhead": 2, "arrowwidth": 1.5, "standoff": 6, "arrowcolor": drawing.GREY}
    return {"text": "", "axref": "x", "ayref": "y", **ends, **look}
