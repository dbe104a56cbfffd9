"""What changed in a kernel's code: its opcodes, its lines, and the profiler's own advice."""

import math
from dataclasses import dataclass

from profcompare.model.code import Code, Spot

LEAST_SHARE = 0.02  # of the time or the instructions, for a change to be listed


@dataclass(frozen=True)
class OpcodeChange:
    opcode: str
    before: float
    after: float


@dataclass(frozen=True)
class SpotChange:
    text: str
    before: Spot | None  # None where that run does not have it
    after: Spot | None

    def times(self) -> list[float]:
        return [spot.time if spot else 0.0 for spot in (self.before, self.after)]

    def executions(self) -> list[float]:
        return [spot.executed if spot else 0.0 for spot in (self.before, self.after)]

    @property
    def costlier(self) -> Spot:
        spots = [spot for spot in (self.after, self.before) if spot]
        return max(spots, key=lambda spot: spot.time)


@dataclass(frozen=True)
class CodeChange:
    """Each list has the largest change first."""

    opcodes: list[OpcodeChange]
    spots: list[SpotChange]
    are_lines: bool  # or else instructions
    new_advice: list[str]
    gone_advice: list[str]


def compare_code(before: Code, after: Code) -> CodeChange:
    are_lines = bool(before.lines and after.lines)
    if are_lines:
        spots = _spots(before.lines, after.lines)
    else:
        spots = _spots(before.instructions, after.instructions)
    # A rule cannot be said to have gone if the counters that it reads were not collected.
    comparable = before.sections and before.sections == after.sections
    return CodeChange(
        opcodes=_opcodes(before.opcodes, after.opcodes),
        spots=spots,
        are_lines=are_lines,
        new_advice=sorted(after.advice - before.advice) if comparable else [],
        gone_advice=sorted(before.advice - after.advice) if comparable else [],
    )


def _opcodes(before: dict[str, float], after: dict[str, float]) -> list[OpcodeChange]:
    if not (before and after):
        return []
    least = LEAST_SHARE * max(sum(before.values()), sum(after.values()))
    changes = [OpcodeChange(x, before.get(x, 0.0), after.get(x, 0.0)) for x in before | after]
    changes.sort(key=lambda change: -abs(change.after - change.before))
    return [change for change in changes if abs(change.after - change.before) >= least]


def _spots(before: dict[str, Spot], after: dict[str, Spot]) -> list[SpotChange]:
    if not (before and after):
        return []
    time = max(sum(spot.time for spot in side.values()) for side in (before, after))
    executed = max(sum(spot.executed for spot in side.values()) for side in (before, after))

    def size(change: SpotChange) -> float:
        """Instructions count for less than time, and rank the lines alone only without samples."""
        by_time, by_count = _moved(change.times(), time), _moved(change.executions(), executed)
        return by_time + by_count / 4 if time > 0 else by_count

    changes = [SpotChange(text, before.get(text), after.get(text)) for text in before | after]
    return sorted((x for x in changes if size(x) >= LEAST_SHARE), key=size, reverse=True)


def _moved(values: list[float], whole: float) -> float:
    share = abs(values[1] - values[0]) / whole if whole > 0 else 0.0
    return 0.0 if math.isnan(share) else share
