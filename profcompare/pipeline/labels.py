"""Labels for runs that were given none."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

_TIMESTAMPED = re.compile(r".*\.\d{13,}")  # as PyTorch names a trace


def default_labels(paths: Sequence[Path], taken: set[str]) -> list[str]:
    """The least part of each path that tells it from the others. Equal ones get a number."""
    words = [_words(path) for path in paths]
    distinct = set(words)
    paths_with = Counter(word for own in distinct for word in set(own))
    uses = Counter(taken)
    labels = []
    for path, own in zip(paths, words, strict=True):
        plain = _label(path, own, paths_with, alone=len(distinct) == 1) or "run"
        label = plain
        while uses[label]:
            uses[plain] += 1
            label = f"{plain} ({uses[plain]})"
        uses[label] += 1
        labels.append(label)
    return labels


def _words(path: Path) -> tuple[str, ...]:
    """The names of its folders and its own, with a file's suffix as a word apart."""
    path = Path(os.path.abspath(path))
    folders = path.parts[1:-1]
    if not path.is_file():
        return (*folders, path.name)
    stem = Path(path.name.removesuffix(".gz")).stem.removesuffix(".pt.trace")
    return (*folders, stem, path.suffix[1:])


def _label(path: Path, words: tuple[str, ...], paths_with: Counter[str], alone: bool) -> str:
    names = words[:-1] if path.is_file() else words
    with_its_folder = "/".join(names[-2:])
    if alone:
        named_after_gpu = path.is_dir() and names[-1].lower().startswith("mi")  # as workloads are
        return with_its_folder if named_after_gpu else names[-1]
    innermost_first = names[::-1]
    for name in sorted(innermost_first, key=lambda name: bool(_TIMESTAMPED.fullmatch(name))):
        if paths_with[name] == 1:
            return name
    only_suffix_differs = paths_with[words[-1]] == 1
    return path.name if only_suffix_differs else with_its_folder
