"""Where results go: stdout and the files of -o."""

import errno
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from profcompare.reports.style import Style
from profcompare.reports.suffixes import format_of
from profcompare.support import files
from profcompare.support.errors import UsageError
from profcompare.support.text import printable

if TYPE_CHECKING:
    from profcompare.pipeline.steps import Request

_FILE_WIDTH = 120


@dataclass(frozen=True)
class Target:
    form: str
    path: Path | None = None  # None is stdout


def targets(
    form: str | None, paths: Sequence[Path], valid: Sequence[str], default: str = "table"
) -> list[Target]:
    """A suffix picks its file's format. --format is for the other files, or else for stdout."""
    found = [
        Target(format_of(path) or form or default, None if str(path) == "-" else path)
        for path in paths
    ]
    for target in found:
        if target.form not in valid:
            problem = f"this output does not come as {target.form}, only as {', '.join(valid)}"
            raise UsageError(f"-o {target.path}: {problem}")
    if not found or (form and form not in [target.form for target in found]):
        found.append(Target(form or default))
    return found


def protect_inputs(paths: Iterable[Path | None], request: "Request") -> None:
    """Checked before the work begins, so that a typo costs no time either."""
    for path in filter(None, paths):
        if not path.absolute().parent.is_dir():
            raise UsageError(f"{path}: cannot write it: there is no folder {path.parent}")
        if path.is_file() and any(
            path.samefile(x) for tasks in request.tasks() for task in tasks for x in task.files
        ):
            raise UsageError(f"{path}: that is one of the inputs; write somewhere else")


def style(given: dict[str, Any]) -> Style:
    colour = (
        sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    )
    width = max(shutil.get_terminal_size((100, 0)).columns, 40)
    return Style(
        given.get("time_unit"),
        given.get("decimal"),
        given.get("top"),
        given.get("everything", False),
        width,
        colour,
    )


def deliver(
    where: Sequence[Target], render: Callable[[str, Style], Iterable[str]], given: dict[str, Any]
) -> None:
    for target in where:
        look = style(given)
        if target.path or target.form != "table":
            look = replace(look, width=_FILE_WIDTH, colour=False)
        if target.path:
            files.write(target.path, render(target.form, look))
            tell(f"Wrote {target.path}", given)
        else:
            show(render(target.form, look), target.form)


def show(text: Iterable[str], form: str = "table") -> None:
    """Tables follow the terminal's encoding. Data is always UTF-8."""
    encoding = sys.stdout.encoding if form == "table" else "utf-8"
    to_terminal, parts = sys.stdout.isatty(), iter(text)
    try:
        while chunk := "".join(islice(parts, 512)):
            if to_terminal and form != "table":
                chunk = printable(chunk, keep="\n\t")
            if to_terminal:
                click.echo(chunk.encode(encoding, "backslashreplace").decode(encoding), nl=False)
            else:
                click.echo(chunk.encode(encoding, "backslashreplace"), nl=False)
    except OSError as error:
        # Python would otherwise try the unwritten text again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno != errno.EPIPE:  # a reader such as `head` has seen enough
            raise UsageError(f"cannot write the output: {error.strerror}") from None


def tell(message: str, given: dict[str, Any]) -> None:
    if not given.get("quiet"):
        click.echo(printable(message), err=True)
