"""The charts of a timeline: the parts of a step, and one typical step of each run."""

import math

from profcompare.diff.results import Side
from profcompare.reports.blocks import letter
from profcompare.reports.html import drawing
from profcompare.reports.html.drawing import Chart, Trace
from profcompare.reports.views import steps
from profcompare.reports.views.view import View
from profcompare.summary import timeline
from profcompare.summary.timeline import Picture

_MOST_RUNS = 6  # drawn side by side in time
_FILLS = {
    "compute": {"color": "#2f86c5"},
    "communication": {"color": "#cc79a7"},
    "copies": {"color": "#e69f00"},
    "idle": {"color": "#b6bcc4"},
}
_LANES = {"compute": "compute", "communication": "collectives", "copies": "copies", "idle": "idle"}
_LEGIBLE = 0.12  # of the axis, for a label to fit into a bar


def charts(view: View) -> dict[str, Chart]:
    """By title. None if the runs have no timeline worth telling."""
    comparison = view.comparison
    if not steps.is_telling(comparison):
        return {}
    per_step = steps.has_steps(comparison)
    found = {"Parts of a step" if per_step else "Parts of the capture": _split(view, per_step)}
    # A picture is of a step if its own run has steps.
    if len({timeline.have_steps(side.tracks) for side in comparison.sides}) == 1:
        found["A typical step" if per_step else "The whole capture"] = _pictures(view)
    return found


def _split(view: View, per_step: bool) -> Chart:
    sides, style = view.comparison.sides, view.style
    splits = [timeline.typical_split(side.tracks, per_step) for side in sides]
    totals = [split.total for split in splits]
    unit, scale = drawing.time_unit(style, totals)
    data = []
    for part, title in steps.TITLES.items():
        times = [0 if math.isnan(time := split.parts[part]) else time for split in splits]
        if not any(times):
            continue
        texts = [style.quantity(time, "ns") for time in times]
        fit = [
            x if time >= _LEGIBLE * max(totals) else ""
            for x, time in zip(texts, times, strict=True)
        ]
        hover = {"hoverinfo": "text", "hovertext": [f"{title}: {text}" for text in texts]}
        settings = {"name": title, "marker": _FILLS[part], "textposition": "inside", **hover}
        data.append(drawing.bars([time / scale for time in times], fit, **settings))
    figure = drawing.figure(
        data,
        100 + 34 * len(sides),
        barmode="stack",
        showlegend=True,
        xaxis=drawing.axis(f"{'Median step' if per_step else 'Elapsed time'} of a GPU ({unit})"),
        yaxis=drawing.row_axis([drawing.run_name(n, x.label) for n, x in enumerate(sides)]),
    )
    figure["layout"]["legend"]["traceorder"] = "normal"
    return figure


def _pictures(view: View) -> Chart:
    pictures = dict(enumerate(map(_picture_of, view.comparison.sides[:_MOST_RUNS])))
    drawn = {number: picture for number, picture in pictures.items() if picture}
    if not drawn:
        return "These runs hold no picture of their time."
    lengths = [x.slot * max(lane[-1].end for lane in x.lanes.values()) for x in drawn.values()]
    unit, scale = drawing.time_unit(view.style, lengths)
    rows: list[str] = []
    data = []
    for number, picture in drawn.items():
        for lane in picture.lanes:
            data.append(_lane(picture, lane, len(rows), scale, max(lengths)))
            rows.append(f"<b>{letter(number)}</b> {_LANES[lane]}")
        rows.append("")
    rows.pop()
    return drawing.figure(
        data,
        64 + 24 * len(rows),
        barmode="overlay",
        bargap=0.12,
        showlegend=False,
        xaxis=drawing.axis(f"Time from its start, on the first GPU ({unit})", rangemode="tozero"),
        yaxis=drawing.row_axis(rows),
    )


def _picture_of(side: Side) -> Picture | None:
    picture = side.tracks[0].picture
    return picture if picture and picture.lanes else None


def _lane(picture: Picture, lane: str, row: int, scale: float, longest: float) -> Trace:
    segments = picture.lanes[lane]
    lengths = [(one.end - one.start) * picture.slot for one in segments]
    labels = [drawing.text(one.label) for one in segments]
    return drawing.bars(
        [round(length / scale, 6) for length in lengths],
        [x if time >= _LEGIBLE * longest else "" for x, time in zip(labels, lengths, strict=True)],
        y=[row] * len(segments),
        base=[round(one.start * picture.slot / scale, 6) for one in segments],
        marker=_FILLS[lane] | {"line": {"width": 0}},
        textposition="inside",
        insidetextanchor="middle",
        constraintext="both",
        hoverinfo="text",
        hovertext=labels,
    )
