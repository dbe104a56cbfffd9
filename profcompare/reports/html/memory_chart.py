"""The memory hierarchy from LDS to HBM, with every run's traffic on each link."""

from typing import Any

from profcompare.reports.blocks import letter
from profcompare.reports.html import drawing
from profcompare.reports.html.drawing import Chart
from profcompare.reports.views.view import View

# From the top down: a unit with what is known of it, then the link to the next.
_CHAIN = (
    ("LDS", {"lds.conflicts_per_access": "conflicts"}),
    ("", {"instructions.lds": "instructions", "lds.bandwidth": "bandwidth"}),
    ("Compute units", {"occupancy.percent": "occupancy"}),
    ("", {"l1.reads": "reads", "l1.writes": "writes", "l1.bandwidth": "bandwidth"}),
    ("Vector L1", {"l1.hit_rate": "hit rate"}),
    ("", {"l1.l2_reads": "reads", "l1.l2_writes": "writes", "l1.l2_bandwidth": "bandwidth"}),
    ("L2", {"l2.hit_rate": "hit rate"}),
    (
        "",
        {
            "fabric.read_bytes": "read",
            "fabric.write_bytes": "written",
            "memory.bandwidth": "bandwidth",
        },
    ),
    ("Fabric", {"fabric.read_latency": "read latency"}),
    ("", {"fabric.hbm_reads": "reads", "fabric.hbm_writes": "writes"}),
    ("HBM", {"memory.bandwidth_percent": "of peak"}),
)
_LINE, _UNIT_WIDTH, _LABEL_WIDTH, _VALUE_WIDTH, _CHANGE_WIDTH = 17, 116, 175, 90, 135


def memory_chart(view: View, row: int) -> Chart:
    sides = view.comparison.sides
    shown = [[x for x in view.lines_of(keys) if view.has_value(row, x)] for _, keys in _CHAIN]
    if not any(shown):
        return "No memory counters were collected."
    notes: list[dict[str, Any]] = []
    shapes: list[dict[str, Any]] = []
    rights = [
        _UNIT_WIDTH + _LABEL_WIDTH + n * (_VALUE_WIDTH + _CHANGE_WIDTH) for n in range(len(sides))
    ]
    rights = [rights[0], *(right - _CHANGE_WIDTH for right in rights[1:])]
    width = rights[-1] + (_CHANGE_WIDTH if len(sides) > 1 else 10)

    def write(words: str, x: float, y: float, anchor: str) -> None:
        notes.append({"text": words, "x": x, "y": y, "xanchor": anchor, "showarrow": False})

    for number, right in enumerate(rights):
        write(f"<b>{letter(number)}</b>", right, _LINE / 2, "right")
    top = _LINE + 4
    for (unit, labels), lines in zip(_CHAIN, shown, strict=True):
        bottom = top + _LINE * max(len(lines), 1 if unit else 2) + 12
        middle = (top + bottom) / 2
        if unit:
            box = {"type": "rect", "x0": 1, "y0": top, "y1": bottom, "layer": "below"}
            shapes.append(
                box | {"x1": width, "fillcolor": "rgba(138,146,156,0.13)", "line": {"width": 0}}
            )
            shapes.append(box | {"x1": _UNIT_WIDTH, "line": {"color": drawing.GREY, "width": 1.5}})
            write(f"<b>{unit}</b>", _UNIT_WIDTH / 2, middle, "center")
        else:
            ends = {"x": _UNIT_WIDTH / 2, "ax": _UNIT_WIDTH / 2, "y": bottom, "ay": top}
            arrow = {
                "arrowside": "end+start",
                "arrowhead": 2,
                "startarrowhead": 2,
                "arrowcolor": drawing.GREY,
            }
            notes.append({"text": "", "axref": "x", "ayref": "y", **ends, **arrow})
            if not lines:
                write("<i>not collected</i>", _UNIT_WIDTH + 8, middle, "left")
        for at, line in enumerate(lines):
            y, metric = middle + _LINE * (at - (len(lines) - 1) / 2), line.metric
            write(labels[metric.key], _UNIT_WIDTH + 8, y, "left")
            values = [view.comparison.value(side, row, metric.id) for side in sides]
            unit_text = "" if metric.unit == "conflicts" else metric.unit
            for right, value in zip(rights, view.style.quantities(values, unit_text), strict=True):
                write(value, right, y, "right")
            for right, diff in zip(rights[1:], view.comparison.diffs, strict=True):
                write(" ".join(view.change(diff, row, metric.id)), right + 8, y, "left")
        top = bottom
    fixed = {"visible": False, "fixedrange": True}
    return drawing.figure(
        [],
        top + 2,
        width=width,
        margin=dict.fromkeys("lrtb", 0),
        xaxis={"range": [0, width], **fixed},
        yaxis={"range": [top + 2, 0], **fixed},
        shapes=shapes,
        annotations=notes,
    )
