"""The memory hierarchy from LDS to HBM, with every run's traffic on each link."""

from collections.abc import Iterable
from typing import Any

from profcompare.metrics.metric import Metric
from profcompare.reports import vocabulary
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
# An NVIDIA GPU has no fabric between its L2 and its memory, and counts instructions into its L1.
_NVIDIA_CHAIN = (
    _CHAIN[0],
    ("", {"instructions.shared_loads": "loads", "lds.index_cycles": "busy"}),
    _CHAIN[2],
    ("", {"instructions.global_loads": "loads", "instructions.global_stores": "stores"}),
    *_CHAIN[4:8],
    _CHAIN[-1],
)

# In pixels, which are also the units of the axes.
_LINE = 17
_UNIT_WIDTH = 116
_CHARACTER = 7.3  # the mean, in the widest of the usual system fonts
_GAP = 8
_LABELS_AT = _UNIT_WIDTH + _GAP


def memory_chart(view: View, row: int) -> Chart:
    chain = _NVIDIA_CHAIN if vocabulary.is_nvidia(view.comparison) else _CHAIN
    collected = [_collected(view, row, labels) for _, labels in chain]
    if not any(collected):
        return "No memory counters were collected."
    lines: dict[str, list[str]] = {}
    for (_, labels), metrics in zip(chain, collected, strict=True):
        lines |= {x.key: _line(view, row, x, labels[x.key]) for x in metrics}
    sheet = _Sheet(list(lines.values()))
    top = _LINE + 4
    for (unit, _), metrics in zip(chain, collected, strict=True):
        least_lines = 1 if unit else 2  # an arrow needs room
        bottom = top + _LINE * max(len(metrics), least_lines) + 12
        middle = (top + bottom) / 2
        if unit:
            sheet.draw_unit(view.words(unit), top, bottom)
        else:
            sheet.draw_link(top, bottom)
            if not metrics:
                sheet.write("<i>not collected</i>", _LABELS_AT, middle, "left")
        for at, metric in enumerate(metrics):
            y = middle + _LINE * (at - (len(metrics) - 1) / 2)
            sheet.write_line(lines[metric.key], y)
        top = bottom
    return sheet.figure(height=top + 2)


def _collected(view: View, row: int, keys: Iterable[str]) -> list[Metric]:
    return [line.metric for line in view.lines_of(keys) if view.has_value(row, line)]


def _line(view: View, row: int, metric: Metric, label: str) -> list[str]:
    """The label and the baseline's value, then each other run's value and its change."""
    comparison = view.comparison
    values = [comparison.value(side, row, metric.id) for side in comparison.sides]
    unit = "" if metric.unit == "conflicts" else metric.unit  # the label says it
    if metric.per:  # said once, which keeps the columns narrow
        label, unit = f"{label} per {view.words(metric.per)}", unit.split("/")[0]
    baseline, *others = view.style.quantities(values, unit)
    texts = [label, baseline]
    for text, diff in zip(others, comparison.diffs, strict=True):
        texts += [text, " ".join(view.change(diff, row, metric.id))]
    return texts


class _Sheet:
    """Boxes and arrows on the left, then columns that are as wide as their longest text."""

    def __init__(self, lines: list[list[str]]) -> None:
        self.shapes: list[dict[str, Any]] = []
        self.annotations: list[dict[str, Any]] = []
        self.columns: list[tuple[float, str]] = []  # where each is anchored, and by which end
        self.width = _LABELS_AT
        side = 0
        for at, texts in enumerate(zip(*lines, strict=True)):
            width = round(_CHARACTER * max(map(len, texts)))
            if at == 1 or (at > 0 and at % 2 == 0):  # a run's values
                self.columns.append((self.width + width, "right"))
                self.write(f"<b>{letter(side)}</b>", self.width + width, _LINE / 2, "right")
                side += 1
            else:
                self.columns.append((self.width, "left"))
            self.width += width + _GAP

    def write_line(self, texts: list[str], y: float) -> None:
        for text, (x, anchor) in zip(texts, self.columns, strict=True):
            self.write(text, x, y, anchor)

    def write(self, text: str, x: float, y: float, anchor: str) -> None:
        annotation = {"text": text, "x": x, "y": y, "xanchor": anchor, "showarrow": False}
        self.annotations.append(annotation)

    def draw_unit(self, name: str, top: float, bottom: float) -> None:
        box = {"type": "rect", "x0": 1, "y0": top, "y1": bottom, "layer": "below"}
        band = {"x1": self.width, "fillcolor": "rgba(138,146,156,0.13)", "line": {"width": 0}}
        frame = {"x1": _UNIT_WIDTH, "line": {"color": drawing.GREY, "width": 1.5}}
        self.shapes += [box | band, box | frame]
        self.write(f"<b>{name}</b>", _UNIT_WIDTH / 2, (top + bottom) / 2, "center")

    def draw_link(self, top: float, bottom: float) -> None:
        ends = {"x": _UNIT_WIDTH / 2, "ax": _UNIT_WIDTH / 2, "y": bottom, "ay": top}
        heads = {"arrowside": "end+start", "arrowhead": 2, "startarrowhead": 2}
        self.annotations.append(drawing.arrow(**ends, **heads))

    def figure(self, height: int) -> Chart:
        fixed = {"visible": False, "fixedrange": True}
        return drawing.figure(
            [],
            height,
            width=self.width,
            margin=dict.fromkeys("lrtb", 0),
            xaxis={"range": [0, self.width], **fixed},
            yaxis={"range": [height, 0], **fixed},
            shapes=self.shapes,
            annotations=self.annotations,
        )
