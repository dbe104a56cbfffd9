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
        texts = [part.strip() for word in words for part in str(word).split(",")]
        ranges: list[tuple[float, float]] = []
        for text in texts:
            if (found := _RANGE.fullmatch(text)) and int(found[1]) <= int(found[2] or found[1]):
                ranges.append((int(found[1]), int(found[2] or found[1])))
            elif found := _OPEN_RANGE.fullmatch(text):
                edge, step = int(found[3]), not found[2]
                ranges.append((edge + step, math.inf) if found[1] == ">" else (0, edge - step))
            else:
                expected = "an id, or a range such as 2:5 or '>5'"
                raise UsageError(f"{OPTIONS[column]} {clip(text)}: expected {expected}")
        return cls(column, tuple(ranges), f"{OPTIONS[column]} {clip(' '.join(texts))}")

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


def kept_rows(table: pd.DataFrame, filters: Sequence[Filter]) -> Array:
    kept = np.ones(len(table), dtype=bool)
    for one in filters:
        kept &= one.keeps(table[one.column].to_numpy(dtype=float))
    return kept


def nothing_matched(table: pd.DataFrame, filters: Sequence[Filter]) -> str:
    has = []
    for one in filters:
        ids = np.unique(table[one.column].dropna()).astype(int)
        known = (
            f"{ids[0]} to {ids[-1]}" if len(ids) > 8 else ", ".join(map(str, ids)) or "not recorded"
        )
        has.append(f"{one.column} ids are {known}")
    return f"{' '.join(one.text for one in filters)} selects nothing; its {' and '.join(has)}"
