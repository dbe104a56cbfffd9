"""What -p names: runs, their labels, and which of them are repeats."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from profcompare.model.run import Run
from profcompare.pipeline import pipes
from profcompare.pipeline.labels import default_labels
from profcompare.support.errors import UsageError

Source = str | os.PathLike[str] | Run


@dataclass(frozen=True)
class Input:
    label: str
    origin: Path | Run

    @property
    def path(self) -> Path:
        return Path(self.origin.source) if isinstance(self.origin, Run) else self.origin


def resolve(sides: Sequence[Source | Sequence[Source]]) -> list[Input]:
    """Inputs with one label are repeats: those in one list, or given the same LABEL=."""
    if not sides:
        raise UsageError("give at least one run")
    given = [_repeats(side) for side in sides]
    stated = [_stated_label(repeats) for repeats in given]
    unlabelled = [repeats[0].path for repeats in given if not _stated_label(repeats)]
    defaults = iter(default_labels(unlabelled, taken=set(stated)))
    inputs = []
    for repeats, label in zip(given, stated, strict=True):
        label = label or next(defaults)
        inputs += [Input(label, one.origin) for one in repeats]
    return inputs


def _repeats(side: Source | Sequence[Source]) -> list[Input]:
    sources = [side] if isinstance(side, str | os.PathLike | Run) else side
    if not sources:
        raise UsageError("a list of repeats is empty")
    return [_parse(source) for source in sources]


def _stated_label(repeats: list[Input]) -> str:
    return next((one.label for one in repeats if one.label), "")


def _parse(source: Source) -> Input:
    """The label is empty where none is stated."""
    if isinstance(source, Run):
        return Input("", source)
    if source == "":
        raise UsageError("-p: the path is empty")
    if isinstance(source, str) and "=" in source and not os.path.exists(source):
        label, path = _split(source)
        if label and path and ("/" not in label or os.path.exists(path)):
            return Input(label, _path(path))
    return Input("", _path(source))


def _path(source: str | os.PathLike[str]) -> Path:
    return pipes.saved_stdin() if source == pipes.STDIN else pipes.on_disk(Path(source))


def _split(text: str) -> tuple[str, str]:
    """At the first `=` that a path follows, since both can hold one: bs=32=runs/bs=32."""
    splits = []
    for mark in re.finditer("=", text):
        splits.append((text[: mark.start()], os.path.expanduser(text[mark.end() :])))
    for label, path in splits:
        if os.path.exists(path):
            return label, path
    return splits[0]
