"""Bars along a time axis. The page draws them as SVG; the library gives them as a plotly figure."""

import math
from dataclasses import dataclass, field

from profcompare.reports.html import drawing
from profcompare.reports.style import Style

_MOST_TICKS = 6
_LEGIBLE = 0.12  # of the axis, for a label to fit into a bar


@dataclass(frozen=True, kw_only=True)
class Span:
    start: float  # in ns
    length: float
    colour: str
    label: str  # inside it, if there is room
    tip: str


@dataclass(frozen=True)
class Lane:
    name: str
    spans: list[Span]  # none for a gap between groups of lanes


@dataclass(frozen=True, kw_only=True)
class Lanes:
    lanes: list[Lane]
    axis: str
    style: Style
    legend: dict[str, str] = field(default_factory=dict)  # colours by what they mean

    @property
    def reach(self) -> float:
        return max((x.start + x.length for lane in self.lanes for x in lane.spans), default=0)

    @property
    def unit(self) -> tuple[str, float]:
        return drawing.time_unit(self.style, [self.reach])

    @property
    def legible(self) -> float:
        """The length of the shortest span that shows its label."""
        return _LEGIBLE * self.reach

    def ticks(self) -> dict[float, str]:
        """Round times, with their labels."""
        decade = 10 ** math.floor(math.log10(self.reach / _MOST_TICKS))
        step = next(x * decade for x in (1, 2, 5, 10) if x * decade * _MOST_TICKS >= self.reach)
        times = [step * number for number in range(int(self.reach / step) + 1)]
        return {time: f"{time / self.unit[1]:,.10g}" for time in times}


def as_figure(chart: Lanes) -> drawing.Figure:
    (unit, scale), legible = chart.unit, chart.legible
    meanings = {colour: meaning for meaning, colour in chart.legend.items()}
    by_colour: dict[str, list[tuple[int, Span]]] = {}
    for row, lane in enumerate(chart.lanes):
        for span in lane.spans:
            by_colour.setdefault(span.colour, []).append((row, span))
    traces = []
    for colour, placed in by_colour.items():
        rows, spans = zip(*placed, strict=True)
        trace = drawing.bars(
            [span.length / scale for span in spans],
            [drawing.text(span.label) if span.length >= legible else "" for span in spans],
            y=rows,
            base=[span.start / scale for span in spans],
            name=meanings.get(colour),
            marker={"color": colour, "line": {"width": 0}},
            textposition="inside",
            insidetextanchor="middle",
            constraintext="both",
            hoverinfo="text",
            hovertext=[drawing.text(span.tip) for span in spans],
        )
        traces.append(trace)
    return drawing.figure(
        traces,
        100 + 28 * len(chart.lanes),
        barmode="overlay",
        showlegend=bool(chart.legend),
        xaxis=drawing.axis(f"{chart.axis} ({unit})", rangemode="tozero"),
        yaxis=drawing.row_axis([drawing.text(lane.name) for lane in chart.lanes]),
    )
