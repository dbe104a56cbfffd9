"""The rows that a policy's kernel patterns stand for."""

from collections import defaultdict
from collections.abc import Iterable

from profcompare.diff.match import choice
from profcompare.diff.results import TOTAL, Comparison
from profcompare.model.kernel_names import ALL, parts
from profcompare.support.text import clip, listing, plural


def rows_named(comparison: Comparison, patterns: Iterable[str]) -> set[int]:
    """A renamed kernel answers to both of its names."""
    rows_of: dict[str, set[int]] = defaultdict(set)
    for side in comparison.sides:
        for row, name in enumerate(side.names[:TOTAL]):
            if name is not None:
                rows_of[name].add(row)
    found = set()
    for pattern in patterns:
        if pattern == ALL:
            found.add(comparison.size)
        for name in choice.matching(pattern, list(rows_of)):
            found |= rows_of[name]
    return found


def some_kernels(comparison: Comparison, rows: set[int]) -> str:
    """`2 kernels (gemm and scan)`"""
    functions = dict.fromkeys(clip(parts(comparison.name(row))[0], 40) for row in sorted(rows))
    return f"{plural(len(rows), 'kernel')} ({listing(functions, 3)})"
