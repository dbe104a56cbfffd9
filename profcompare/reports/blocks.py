"""A report as plain data, which the terminal, Markdown and Jupyter each lay out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Text:
    text: str
    heading: bool = False
    joined: bool = False  # follows the block before it with no gap


@dataclass(frozen=True)
class Table:
    header: Sequence[str]  # empty for none
    rows: Sequence[Sequence[str]]
    kinds: str  # a letter a column: n name, which can wrap; t text; r right-aligned; v verdict
    joined: bool = False
    optional: Sequence[int] = field(default=())  # columns to drop, in order, if it is too wide

    @property
    def filled_columns(self) -> list[int]:
        """Those with something in them, which are the ones to show."""
        return [at for at in range(len(self.kinds)) if any(row[at] for row in self.rows)]


Block = Text | Table


def marked(word: str, numbers: Iterable[int]) -> str:
    marks = ",".join(map(str, numbers))
    return f"{word} [{marks}]".strip() if marks else word


def letter(side: int) -> str:
    return chr(ord("A") + side) if side < 26 else f"R{side + 1}"
