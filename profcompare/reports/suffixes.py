"""The format that the suffix of an output file stands for."""

from pathlib import Path

SUFFIXES = {
    ".csv": "csv",
    ".json": "json",
    ".md": "markdown",
    ".markdown": "markdown",
    ".html": "html",
    ".htm": "html",
    ".xml": "junit",
}


def format_of(path: Path) -> str | None:
    return SUFFIXES.get(path.suffix.lower())
