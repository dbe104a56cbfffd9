"""The times of one kernel's single launches."""

from collections.abc import Sequence

from profcompare.diff.explain.plots import Durations
from profcompare.reports.blocks import letter
from profcompare.reports.html import drawing
from profcompare.reports.html.drawing import Chart, Trace
from profcompare.reports.views.view import View

Runs = Sequence[Durations | None]  # None for a run that lacks the kernel, or its single launches

_NOT_RECORDED = "The times of single launches were not recorded."
_LEAST_FOR_A_BOX = 5
_BOX_PARTS = ("lowerfence", "q1", "median", "q3", "upperfence")


def distribution(view: View, runs: Runs) -> Chart:
    if not any(runs):
        return _NOT_RECORDED
    unit, scale = _time_unit(view, runs)
    traces = []
    labels = []
    for side, run in enumerate(runs):
        labels.append(letter(side) if run else f"{letter(side)}: n/a")
        if not run:
            continue
        level = float(side)
        if len(run.times) >= _LEAST_FOR_A_BOX:
            traces.append(_box(view, side, run, scale))
            level += 0.2
        dots = {
            "mode": "markers",
            "x": [time / scale for time in run.times],
            "y": [level] * len(run.times),
            "opacity": 0.7,
            "hoverinfo": "x",
        }
        traces.append(_points(view, side, run) | dots)
    return drawing.figure(
        traces,
        height=80 + 70 * len(runs),
        xaxis=drawing.axis(_title(f"Duration in {unit}", runs), rangemode="tozero"),
        yaxis=drawing.row_axis(labels),
        showlegend=False,
    )


def in_launch_order(view: View, runs: Runs) -> Chart:
    known = {side: run for side, run in enumerate(runs) if run}
    if not known:
        return _NOT_RECORDED
    if all(len(run.times) == 1 for run in known.values()):
        return "A single launch has no order."
    unit, scale = _time_unit(view, runs)
    traces = []
    for side, run in known.items():
        curve = {
            "mode": "lines+markers",
            "x": run.launches,
            "y": [time / scale for time in run.times],
            "line": drawing.line(side, 1),
        }
        traces.append(_points(view, side, run) | curve)
    launch_axis = drawing.axis(_title("Launch", runs))
    if max(run.launches[-1] for run in known.values()) < 10:
        launch_axis["dtick"] = 1  # there is no launch 1.5
    return drawing.figure(
        traces,
        height=280,
        xaxis=launch_axis,
        yaxis=drawing.axis(unit, rangemode="tozero"),
        showlegend=True,
    )


def _time_unit(view: View, runs: Runs) -> tuple[str, float]:
    medians = [run.quartiles[2] for run in runs if run]
    return drawing.time_unit(view.style, medians)


def _title(text: str, runs: Runs) -> str:
    is_sample = any(run.is_sample for run in runs if run)
    return f"{text} (points are a sample)" if is_sample else text


def _name(view: View, side: int) -> str:
    return drawing.run_name(side, view.comparison.sides[side].label)


def _points(view: View, side: int, run: Durations) -> Trace:
    size = 5 if len(run.times) > 9 else 9
    return {"type": "scatter", "name": _name(view, side), "marker": drawing.marker(side, size)}


def _box(view: View, side: int, run: Durations, scale: float) -> Trace:
    return {
        "type": "box",
        "orientation": "h",
        "y": [side - 0.15],
        "width": 0.3,
        "name": _name(view, side),
        "line": {"color": drawing.colour(side)},
        **{part: [time / scale] for part, time in zip(_BOX_PARTS, run.quartiles, strict=True)},
    }
