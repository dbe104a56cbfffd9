"""Blocks as text for a terminal: within its width, and readable without colour."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

import click
from tabulate import tabulate

from profcompare.reports.blocks import Block, Table, Text
from profcompare.reports.style import Style
from profcompare.support.text import printable

_COLOURS = {"worse": "red", "fail": "red", "better": "green", "pass": "green"}
_COLOURS |= dict.fromkeys(("unsure", "warn", "missing", "cannot"), "yellow")
_COLOURS |= dict.fromkeys(("changed", "added", "removed"), "cyan")
_NARROWEST_NAME = 22
_GAP = 2


def render(blocks: Iterable[Block], style: Style) -> Iterator[str]:
    for number, block in enumerate(blocks):
        text = _text(block, style) if isinstance(block, Text) else _table(block, style)
        yield "\n" * bool(number and not block.joined) + text + "\n"


def _plain(text: str) -> str:
    return printable(text).replace("\u2192", "->")


def _text(block: Text, style: Style) -> str:
    lead = re.match(r"\[\d+\] | +", block.text)
    indent = " " * (lead.end() if lead else 0)
    lines = textwrap.wrap(
        _plain(block.text), style.width, subsequent_indent=indent, break_on_hyphens=False
    )
    return "\n".join(
        click.style(x, bold=True) if block.heading and style.colour else x for x in lines
    )


def _table(table: Table, style: Style) -> str:
    header, rows = list(map(_plain, table.header)), [list(map(_plain, row)) for row in table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, *[header] * bool(header), strict=True)]
    least = [
        min(w, _NARROWEST_NAME) if k == "n" else w
        for w, k in zip(widths, table.kinds, strict=False)
    ]
    kept = [at for at in range(len(widths)) if any(row[at] for row in rows)]

    def needs(columns: Sequence[int], sizes: Sequence[int] = least) -> int:
        return sum(sizes[at] + _GAP for at in columns) + _GAP * (table.joined - 1)

    for at in table.optional:
        if needs(kept) > style.width and at in kept:
            kept.remove(at)
    # What is still too wide continues in a second table, under the same names.
    leading = [at for at in kept if at <= table.kinds.find("n")]
    parts: list[list[int]] = [list(leading)]
    for at in kept[len(leading) :]:
        if needs([*parts[-1], at]) > style.width and len(parts[-1]) > len(leading):
            parts.append(list(leading))
        parts[-1].append(at)
    texts = []
    for part in parts:
        sizes = list(widths)
        names = [at for at in part if table.kinds[at] == "n"] or part
        while (
            needs(part, sizes) > style.width
            and sizes[widest := max(names, key=sizes.__getitem__)] > 8
        ):
            sizes[widest] -= max(1, min(needs(part, sizes) - style.width, sizes[widest] // 8))
        cells = [[_cell(row[at], table.kinds[at], sizes[at], style) for at in part] for row in rows]
        titles = [[_cell(header[at], "h", sizes[at], style) for at in part]] if header else []
        alignment = ["right" if table.kinds[at] == "r" else "left" for at in part]
        text = tabulate(titles + cells, tablefmt="plain", colalign=alignment, disable_numparse=True)
        texts.append("\n".join(("  " * table.joined + line).rstrip() for line in text.split("\n")))
    return "\n\n".join(texts)


def _cell(text: str, kind: str, width: int, style: Style) -> str:
    if len(text) > width:
        return "\n".join(textwrap.wrap(text, width, break_on_hyphens=False))
    if style.colour and text and kind == "h":
        return click.style(text, bold=True)
    colour = _COLOURS.get(text.split(" ")[0].lower()) if style.colour and kind == "v" else None
    return click.style(text, fg=colour) if colour else text
