"""-d, --gpu-id and --rank."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from profcompare.model.run import Array
from profcompare.support.errors import UsageError
from profcompare.support.text import clip

_RANGE = re.compile(r"([0-9]{1,15})(?: ?(?:[-:]|\.\.) ?([0-9]{1,15}))?")
_OPEN_RANGE = re.compile(r"([<>])(=?) ?([0-9]{1,15})")
OPTIONS = {"dispatch": "-d", "gpu": "--gpu-id", "rank": "--rank"}


@dataclass(frozen=True)
class Filter:
    """Ids of one column, as inclusive ranges."""

    column: str
    ranges: tuple[tuple[float, float], ...]
    text: str

    @classmethod
    def parse(cls, column: str, words: Iterable[object]) -> "Filter":
        option = OPTIONS[column]
        texts = [text.strip() for text in ",".join(map(str, words)).split(",")]
        ranges = tuple(_range(text, option) for text in texts)
        return cls(column=column, ranges=ranges, text=f"{option} {clip(' '.join(texts))}")

    def keeps(self, ids: Array) -> Array:
        kept = np.isin(ids, [low for low, high in self.ranges if low == high])
        for low, high in self.ranges:
            if low < high:
                kept |= (low <= ids) & (ids <= high)
        return kept

    def absent(self, ids: Array) -> list[int]:
        """The single ids that it names and these lack."""
        named = np.array([low for low, high in self.ranges if low == high], dtype=int)
        return named[~np.isin(named, ids)].tolist()


def _range(text: str, option: str) -> tuple[float, float]:
    if found := _RANGE.fullmatch(text):
        low, high = int(found[1]), int(found[2] or found[1])
        if low <= high:
            return low, high
    if found := _OPEN_RANGE.fullmatch(text):
        sign, or_equal, edge = found[1], found[2], int(found[3])
        step = 0 if or_equal else 1
        return (edge + step, math.inf) if sign == ">" else (0, edge - step)
    raise UsageError(f"{option} {clip(text)}: expected an id, or a range such as 2:5 or '>5'")


def kept_rows(table: pd.DataFrame, filters: Sequence[Filter]) -> Array:
    kept = np.ones(len(table), dtype=bool)
    for one in filters:
        kept &= one.keeps(table[one.column].to_numpy(dtype=float))
    return kept


def nothing_matched(table: pd.DataFrame, filters: Sequence[Filter]) -> str:
    asked = " ".join(one.text for one in filters)
    present = [f"{one.column} ids are {_known_ids(table[one.column])}" for one in filters]
    return f"{asked} selects nothing; its {' and '.join(present)}"


def _known_ids(column: pd.Series) -> str:
    ids = np.unique(column.dropna()).astype(int)
    if len(ids) > 8:
        return f"{ids[0]} to {ids[-1]}"
    return ", ".join(map(str, ids)) or "not recorded"
