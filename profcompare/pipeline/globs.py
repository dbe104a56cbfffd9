"""The paths that a pattern such as runs/main-* stands for."""

import glob
import os
import re
from pathlib import Path

_SUFFIXES = re.compile(r"(\.[a-z][\w-]*)+$")


def is_glob(text: str) -> bool:
    """A path that exists is taken as it is, whatever characters it holds."""
    return any(mark in text for mark in "*?[") and not os.path.lexists(text)


def matches(pattern: str) -> list[Path]:
    """In natural order. Empty if it matches nothing, or is no glob."""
    if not is_glob(pattern):
        return []
    pattern = os.path.expanduser(pattern)
    folder = os.path.dirname(pattern)
    while folder and not os.path.isdir(folder) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    # The folders that exist are no glob either: job[3]/run-* looks in job[3].
    found = glob.glob(glob.escape(folder) + pattern[len(folder) :], recursive=True)
    return sorted({Path(path) for path in found}, key=_by_folder_then_name)


def natural_key(text: str) -> tuple[list[str | int], str]:
    """Sorts run2 before run10, whatever the letter case."""
    pieces = re.split(r"(\d{1,100})", text.casefold())  # every second one is a number
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)], text


def _by_folder_then_name(path: Path) -> list[tuple[list[str | int], str]]:
    # Suffixes count last, so that gemm.csv stands before gemm-2.csv.
    stem = _SUFFIXES.sub("", path.name)
    return [natural_key(part) for part in (*path.parent.parts, stem, path.name)]
