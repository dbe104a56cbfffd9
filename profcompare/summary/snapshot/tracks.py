"""A Summary's timeline, as a snapshot holds it."""

import math
from collections.abc import Sequence

from profcompare.summary.snapshot.file import Content
from profcompare.summary.timeline import PARTS, Picture, Segment, Split, Steps, Track
from profcompare.support.text import plain


def stored(tracks: Sequence[Track]) -> list[Content]:
    """Only the first keeps its picture, which is the one that a report draws."""
    content = list(map(_stored_track, tracks))
    if tracks and tracks[0].picture:
        content[0]["picture"] = _stored_picture(tracks[0].picture)
    return content


def _stored_track(track: Track) -> Content:
    content = {
        "gpu": plain(track.gpu),
        "rank": plain(track.rank),
        "repeat": track.repeat,
        "whole": _stored_times(track.whole.parts),
        **_stored_times({"steady_idle": track.steady_idle, "overlap": track.overlap}),
        "host": _stored_times(track.host),
    }
    if steps := track.steps:
        content["steps"] = {
            "name": steps.name,
            "count": steps.count,
            "typical": _stored_times(steps.typical.parts),
            "lengths": " ".join(f"{length:.0f}" for length in steps.lengths),
            "share_of_work": round(steps.share_of_work, 4),
            "wait_for_gpu": steps.wait_for_gpu,
        }
    return content


def _stored_times(times: dict[str, float]) -> Content:
    return {name: plain(round(float(time), 1)) for name, time in times.items()}


def _stored_picture(picture: Picture) -> Content:
    """A line for each label, with the slots that it fills."""
    lanes: Content = {}
    for lane, segments in picture.lanes.items():
        slots = lanes.setdefault(lane, {})
        for one in segments:
            slots[one.label] = f"{slots.get(one.label, '')} {one.start}:{one.end}".lstrip()
    return {"slot": plain(picture.slot), "lanes": lanes}


def restored(content: list[Content]) -> tuple[Track, ...]:
    return tuple(
        Track(
            gpu=_number(track["gpu"]),
            rank=_number(track["rank"]),
            repeat=int(track["repeat"]),
            whole=_split(track["whole"]),
            steady_idle=float(track["steady_idle"]),
            overlap=float(track["overlap"]),
            host={str(cause): float(time) for cause, time in track["host"].items()},
            steps=_steps(track["steps"]) if "steps" in track else None,
            picture=_picture(track["picture"]) if "picture" in track else None,
        )
        for track in content
    )


def _number(value: float | None) -> float:
    return math.nan if value is None else float(value)


def _split(content: Content) -> Split:
    return Split(**{part: _number(content[part]) for part in PARTS})


def _steps(content: Content) -> Steps:
    lengths = tuple(map(float, content["lengths"].split()))
    if not lengths or int(content["count"]) < 1:
        raise ValueError("no steps")
    return Steps(
        name=str(content["name"]),
        count=int(content["count"]),
        typical=_split(content["typical"]),
        lengths=lengths,
        share_of_work=float(content["share_of_work"]),
        wait_for_gpu=bool(content["wait_for_gpu"]),
    )


def _picture(content: Content) -> Picture:
    lanes = {}
    for lane in PARTS:
        segments = []
        for label, slots in content["lanes"].get(lane, {}).items():
            for start, end in (span.split(":") for span in slots.split()):
                segments.append(Segment(start=int(start), end=int(end), label=str(label)))
        if segments:
            lanes[lane] = tuple(sorted(segments, key=lambda one: one.start))
    return Picture(slot=float(content["slot"]), lanes=lanes)
