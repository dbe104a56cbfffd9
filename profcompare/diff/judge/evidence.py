"""Is a change in time real? A function for each step of docs/method.md."""

import math

from profcompare.diff import thresholds as limits
from profcompare.diff.judge.change import TimeChange
from profcompare.diff.results import BETTER, MISSING, NOISE, SAME, UNSURE, WORSE, Judgement

_REPEAT = "To settle it, repeat each side three times (-p base=a1 -p base=a2 ...)."
_LEVEL_CYCLES = (
    "Time changed but the cycle counters do not confirm it, which points at clocks or a noisy "
    f"neighbour. {_REPEAT}"
)
_FEW_CALLS = f"With no comparable cycle counters, fewer than ten calls cannot tell. {_REPEAT}"
_NO_SPREAD = f"With no cycle counters, the calls' times vary too much or are not known. {_REPEAT}"
_TOO_SMALL = f"The change is consistent, but too small for one run a side to tell. {_REPEAT}"
_SPIKES = f"A few slow launches other than the first move the mean. {_REPEAT}"
_RUNS_VARY = "The repeats of a side differ as much as the sides do. Add repeats, or fix the clocks."


def judge(change: TimeChange) -> Judgement:
    """The strongest evidence that the runs offer decides."""
    reason = ""
    if math.isnan(change.rise):
        verdict = MISSING
    elif by_repeats(change) or by_cycles(change) or by_launches(change):
        verdict = WORSE if change.rise > 0 else BETTER
    elif reason := why_unsure(change):
        verdict = UNSURE
    else:
        verdict = NOISE if change.rise else SAME
    return Judgement(
        verdict=verdict,
        before=change.before,
        after=change.after,
        reason=reason,
        interval=change.repeats.interval,
        percent_by_cycles=change.cycles.percent if change.cycles else math.nan,
    )


def by_repeats(change: TimeChange) -> bool:
    if not change.repeats.significant:
        return False
    if not limits.BY_REPEATS.is_reached(change.size, change.shorter):
        return False
    return _lacks_cycles(change) or _cycles_agree(change)


def by_cycles(change: TimeChange) -> bool:
    return (
        limits.BY_CYCLES.is_reached(change.size, change.shorter)
        and _cycles_agree(change)
        and _shown_by_cycles(change) >= limits.BY_CYCLES.share * change.shorter
        and _sides_lie_apart(change)
    )


def by_launches(change: TimeChange) -> bool:
    return (
        _lacks_cycles(change)
        and limits.BY_LAUNCHES.is_reached(change.size, change.shorter)
        and change.launches.calls >= limits.ENOUGH_CALLS
        and change.launches.quartiles_apart
        and _sides_lie_apart(change)
    )


def why_unsure(change: TimeChange) -> str:
    """Nothing if the unconfirmed change is only noise."""
    notable = limits.NOTABLE.is_reached(change.size, change.shorter)
    if not ((notable and not _only_outliers(change)) or _is_consistent(change)):
        earlier, later = change.launches.later_means
        spikes = limits.LARGE.is_reached(abs(later - earlier), min(earlier, later))
        return _SPIKES if spikes else ""
    if change.repeats.overlap:
        return _RUNS_VARY
    if not notable:
        return _TOO_SMALL
    if not _lacks_cycles(change):
        return _LEVEL_CYCLES
    return _FEW_CALLS if change.launches.calls < limits.ENOUGH_CALLS else _NO_SPREAD


def _lacks_cycles(change: TimeChange) -> bool:
    return change.cycles is None or not change.same_gpu


def _shown_by_cycles(change: TimeChange) -> float:
    """The least of the change, in ns, that every counter shows."""
    if change.cycles is None:
        return math.nan
    # Cycles that count only busy units follow the shape of the work as well as its duration.
    elapsed_alone = change.new_shape or limits.LARGE.is_reached(change.size, change.shorter)
    if elapsed_alone and not math.isnan(change.cycles.elapsed_rise):
        return change.direction * change.cycles.elapsed_rise
    return min(change.direction * rise for rise in change.cycles.rises)


def _cycles_agree(change: TimeChange) -> bool:
    return _shown_by_cycles(change) >= limits.CYCLES_MUST_SHOW * change.size


def _sides_lie_apart(change: TimeChange) -> bool:
    return not change.repeats.overlap or bool(change.cycles and change.cycles.repeats_apart)


def _only_outliers(change: TimeChange) -> bool:
    """Many calls whose middle has not moved: a few of them moved the mean."""
    launches, level = change.launches, limits.NOTABLE.share
    if _lacks_cycles(change) and not launches.quartiles_apart:
        level *= 2
    return launches.calls >= limits.ENOUGH_CALLS and launches.median_share < level


def _is_consistent(change: TimeChange) -> bool:
    """Too small to confirm, but many calls show it."""
    if change.launches.calls < limits.ENOUGH_CALLS or not change.launches.quartiles_apart:
        return False
    if not (_lacks_cycles(change) or _cycles_agree(change)):
        return False
    if change.size >= limits.NOTABLE.nanoseconds:
        share = limits.BY_REPEATS.share
    elif _lacks_cycles(change):
        share = limits.CONSISTENT_WITHOUT_CYCLES
    else:
        share = limits.CONSISTENT_WITH_CYCLES
    return change.size >= share * change.shorter
