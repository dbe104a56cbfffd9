"""What to say of an error that nobody foresaw. It must work when little else can be imported."""

import os
import traceback
from pathlib import Path

from profcompare.support.text import clip, printable

TRACEBACK_VARIABLE = "PROFCOMPARE_TRACEBACK"


def summary(error: BaseException) -> str:
    what = clip(traceback.format_exception_only(error)[-1].strip(), 300)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{Path(frame.filename).name}, line {frame.lineno}"
    return printable(f"Internal error: {what} ({place})")


def describe(error: BaseException) -> str:
    lines = [summary(error)]
    if os.environ.get(TRACEBACK_VARIABLE):
        lines.insert(0, printable("".join(traceback.format_exception(error)).rstrip(), keep="\n"))
    if isinstance(error, ImportError):
        lines.append("The installation may be incomplete, so first install profcompare again.")
    lines.append(
        "This says nothing of your runs. Please report it as a bug to profcompare's maintainers, "
        f"with the version, the command, and what it prints with {TRACEBACK_VARIABLE}=1."
    )
    return "\n".join(lines)
