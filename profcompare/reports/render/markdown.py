"""Blocks as GitHub-flavoured Markdown."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence

from profcompare.reports.blocks import Block, Text
from profcompare.support.text import printable

# An underscore inside a word is no markup. `@`, `#` and `://` would notify people or make links.
_MARKUP = re.compile(
    r"[\\`*|~$\[\]#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=^\d)[.)](?= )|:(?=//)|(?<=www)\."
)


def escape(text: str) -> str:
    text = _MARKUP.sub(r"\\\g<0>", printable(text.strip()))
    return html.escape(text, quote=False).replace("@", "@&#8203;")


def render(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        if isinstance(block, Text):
            yield f"**{escape(block.text)}**\n\n" if block.heading else f"{escape(block.text)}\n\n"
            continue
        kept = [at for at in range(len(block.kinds)) if any(row[at] for row in block.rows)]
        yield _row([escape(block.header[at]) if block.header else "" for at in kept])
        yield _row(["---:" if block.kinds[at] == "r" else "---" for at in kept])
        yield from (_row([escape(row[at]) for at in kept]) for row in block.rows)
        yield "\n"


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |\n"
