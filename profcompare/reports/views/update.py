"""What snapshot --update did."""

from collections.abc import Iterator
from pathlib import Path

from profcompare.model import kernel_names
from profcompare.pipeline.updates import Update
from profcompare.reports.blocks import Block, Table, Text

_NAME_WIDTH = 50


def blocks(path: Path, update: Update) -> Iterator[Block]:
    if update.content is None:
        yield Text(f"{path} is left as it is: nothing changed beyond its noise.")
    elif update.whole_because:
        yield Text(f"Wrote all of {path}, since {update.whole_because}.")
    else:
        yield Text(f"Updated {path}. The rest of it is as it was.")
    if update.changes:
        short = kernel_names.shorten(update.changes, _NAME_WIDTH)
        rows = [[short[kernel], what] for kernel, what in update.changes.items()]
        yield Table(["Kernel", "What changed"], rows, "nn")
    for number, text in enumerate(update.notes, 1):
        yield Text(f"[{number}] {text}", joined=number > 1)
