"""The charts of a timeline: the parts of a step, and one typical step of each run."""

from profcompare.reports.blocks import letter
from profcompare.reports.html.lanes import Lane, Lanes, Span
from profcompare.reports.views import steps
from profcompare.reports.views.view import View
from profcompare.summary import timeline
from profcompare.summary.timeline import Picture
from profcompare.support.text import clip

_MOST_RUNS = 6  # drawn side by side in time
# Paler than those of the runs, and light enough for dark labels in either theme.
_COLOURS = {
    "compute": "#8fa3e8",
    "communication": "#e6a3c8",
    "copies": "#cdbb5a",
    "idle": "#c4c9cf",
}
_LANES = {"compute": "compute", "communication": "collectives", "copies": "copies", "idle": "idle"}


def charts(view: View) -> dict[str, Lanes]:
    """By title. None if the runs have no timeline worth telling."""
    comparison = view.comparison
    if not steps.is_telling(comparison):
        return {}
    per_step = steps.has_steps(comparison)
    found = {"Parts of a step" if per_step else "Parts of the capture": _split(view, per_step)}
    # A picture is of a step if its own run has steps.
    if len({timeline.have_steps(side.tracks) for side in comparison.sides}) == 1:
        found["A typical step" if per_step else "The whole capture"] = _pictures(view)
    return {title: chart for title, chart in found.items() if chart.reach}


def _split(view: View, per_step: bool) -> Lanes:
    lanes, legend = [], {}
    for number, side in enumerate(view.comparison.sides):
        parts = timeline.typical_split(side.tracks, per_step).parts
        start, spans = 0.0, []
        for part, title in steps.TITLES.items():
            if not (time := parts[part]) > 0:
                continue
            text, colour = view.style.quantity(time, "ns"), _COLOURS[part]
            spans.append(
                Span(start=start, length=time, colour=colour, label=text, tip=f"{title}: {text}")
            )
            legend[title] = colour
            start += time
        lanes.append(Lane(f"{letter(number)} {clip(side.label, 28)}", spans))
    axis = f"{'Median step' if per_step else 'Elapsed time'} of a GPU"
    return Lanes(lanes=lanes, axis=axis, legend=legend, style=view.style)


def _pictures(view: View) -> Lanes:
    lanes = []
    for number, side in enumerate(view.comparison.sides[:_MOST_RUNS]):
        picture = side.tracks[0].picture
        if not (picture and picture.lanes):
            continue
        for part in picture.lanes:
            lanes.append(Lane(f"{letter(number)} {_LANES[part]}", _spans(picture, part)))
        lanes.append(Lane("", []))
    return Lanes(lanes=lanes[:-1], axis="Time from its start, on the first GPU", style=view.style)


def _spans(picture: Picture, part: str) -> list[Span]:
    return [
        Span(
            start=one.start * picture.slot,
            length=(one.end - one.start) * picture.slot,
            colour=_COLOURS[part],
            label=one.label,
            tip=one.label,
        )
        for one in picture.lanes[part]
    ]
