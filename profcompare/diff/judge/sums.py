"""Is a change in a sum real? A kernel is a sum over its shapes, and a run over its kernels."""

from dataclasses import dataclass, fields

import numpy as np

from profcompare.diff import thresholds
from profcompare.diff.results import BETTER, NOISE, SAME, UNSURE, WORSE
from profcompare.diff.thresholds import Floor
from profcompare.model.run import Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Parts:
    """The terms of a sum, in ns for all their calls."""

    before: Array
    rise: Array
    calls: Array
    confirmed: Array  # the rise is real by itself
    credible: Array  # nothing speaks against it
    doubt: Array  # the rise of those that are `unsure`

    def take(self, which: Array) -> "Parts":
        return Parts(**{one.name: getattr(self, one.name)[which] for one in fields(self)})

    def followed_by(self, other: "Parts") -> "Parts":
        names = [one.name for one in fields(self)]
        return Parts(**{x: np.append(getattr(self, x), getattr(other, x)) for x in names})


def judge_sum(parts: Parts, floor: Floor) -> tuple[str, str]:
    """The verdict, and what confirms it."""
    before, rise = parts.before.sum(), parts.rise.sum()
    shorter = min(before, before + rise)
    if floor.is_reached(abs(rise), shorter):
        moves = np.sign(rise) * parts.rise
        if _by_confirmed_parts(parts, moves, shorter, floor):
            return (WORSE if rise > 0 else BETTER), "parts"
        if _by_breadth(parts, moves, shorter):
            return (WORSE if rise > 0 else BETTER), "breadth"
    is_notable = len(parts.rise) > 1 and thresholds.BY_BREADTH.is_reached(abs(rise), shorter)
    if is_notable or abs(parts.doubt.sum()) >= max(floor.share * shorter, 1):
        return UNSURE, ""
    return (NOISE if parts.rise.any() else SAME), ""


def _by_confirmed_parts(parts: Parts, moves: Array, shorter: float, floor: Floor) -> bool:
    """They account for half of the change, or for a notable share of the sum."""
    needed = min(moves.sum() / 2, thresholds.BY_BREADTH.share * shorter)
    return moves[parts.confirmed].sum() >= max(needed, floor.share * shorter)


def _by_breadth(parts: Parts, moves: Array, shorter: float) -> bool:
    """So many parts moved that the change stands without the largest unconfirmed ones."""
    if len(moves) < thresholds.FEWEST_PARTS or parts.calls.sum() < thresholds.ENOUGH_CALLS:
        return False
    counted = parts.confirmed | parts.credible | (moves < 0)
    unconfirmed = np.sort(moves[counted & ~parts.confirmed & (moves > 0)])
    assured = moves[counted].sum() - unconfirmed[-thresholds.UNTRUSTED_PARTS :].sum()
    return thresholds.BY_BREADTH.is_reached(assured, shorter)
