"""What -p names: runs, their labels, and which of them are repeats."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from profcompare.model.run import Run
from profcompare.support.errors import UsageError

Source = str | os.PathLike[str] | Run


@dataclass(frozen=True)
class Input:
    label: str
    origin: Path | Run


def resolve(sides: Sequence[Source | Sequence[Source]]) -> list[Input]:
    """Inputs with one label are repeats: those in one list, or given the same LABEL=."""
    found = []
    for side in sides:
        repeats = [side] if isinstance(side, str | os.PathLike | Run) else side
        if not repeats:
            raise UsageError("a list of repeats is empty")
        found.append([_split(source) for source in repeats])
    if not found:
        raise UsageError("give at least one run")
    stated = [next((label for label, _ in side if label), "") for side in found]
    paths = [side[0][1] for side, label in zip(found, stated, strict=True) if not label]
    defaults = iter(
        _default_labels([Path(x.source) if isinstance(x, Run) else x for x in paths], set(stated))
    )
    labels = [label or next(defaults) for label in stated]
    return [
        Input(label, origin)
        for label, side in zip(labels, found, strict=True)
        for _, origin in side
    ]


def _split(source: Source) -> tuple[str, Path | Run]:
    if isinstance(source, Run):
        return "", source
    if source == "":
        raise UsageError("-p: the path is empty")
    if isinstance(source, str) and "=" in source and not os.path.exists(source):
        # A label can hold `=` as a path can: bs=32=runs/bs=32.
        splits = [(source[:at], source[at + 1 :]) for at, mark in enumerate(source) if mark == "="]
        label, path = next(
            (x for x in splits if os.path.exists(os.path.expanduser(x[1]))), splits[0]
        )
        if label and path and ("/" not in label or os.path.exists(os.path.expanduser(path))):
            return label, Path(os.path.expanduser(path))
    return "", Path(source)


def _default_labels(paths: list[Path], taken: set[str]) -> list[str]:
    """The least part of each path that tells it from the others."""
    parts = []
    for path in map(Path, map(os.path.abspath, paths)):
        stem = Path(path.name.removesuffix(".gz")).stem if path.is_file() else path.name
        parts.append((*path.parts[1:-1], stem, *[path.suffix[1:]] * path.is_file()))
    distinct = set(parts)

    def label(path: Path, own: tuple[str, ...]) -> str:
        names = own[:-1] if path.is_file() else own
        others = distinct - {own}
        if not others:  # a workload's own folder is named after its GPU
            return (
                "/".join(names[-2:])
                if names[-1][:2].lower() == "mi" and path.is_dir()
                else names[-1]
            )
        telling = [x for x in (*names[::-1], own[-1]) if not any(x in other for other in others)]
        if telling and telling[0] in names:
            return telling[0]
        return path.name if telling else "/".join(names[-2:])

    labels, uses = [], Counter(taken)
    for path, own in zip(paths, parts, strict=True):
        text = base = label(path, own) or "run"
        while uses[text]:
            uses[base] += 1
            text = f"{base} ({uses[base]})"
        uses[text] += 1
        labels.append(text)
    return labels
