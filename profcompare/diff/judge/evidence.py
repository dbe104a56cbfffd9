"""Is a change in the cost of a call real? A function for each step of docs/method.md."""

import math

from profcompare.diff import thresholds
from profcompare.diff.judge import reasons
from profcompare.diff.judge.change import TimeChange
from profcompare.diff.results import BETTER, MISSING, NOISE, SAME, UNSURE, WORSE, Judgement


def judge(change: TimeChange) -> Judgement:
    """The strongest evidence that the runs offer decides."""
    basis = reason = ""
    if math.isnan(change.rise):
        verdict = MISSING
    elif basis := what_confirms(change):
        verdict = WORSE if change.rise > 0 else BETTER
    elif reason := why_unsure(change):
        verdict = UNSURE
    else:
        verdict = NOISE if change.rise else SAME
    return Judgement(
        verdict=verdict,
        before=change.before,
        after=change.after,
        basis=basis,
        reason=reason,
        interval=change.repeats.interval,
        percent_by_cycles=change.cycles.percent if change.cycles else math.nan,
    )


def what_confirms(change: TimeChange) -> str:
    if change.size < thresholds.BY_REPEATS.share * change.shorter or not change.setting.same_timer:
        return ""
    if by_repeats(change):
        return "repeats"
    if what_speaks_against(change):
        return ""
    if by_stated_noise(change):
        return "stated noise"
    for basis, test in (("cycles", by_cycles), ("launches", by_launches), ("size", by_size)):
        if test(change):
            return basis
    return ""


def what_speaks_against(change: TimeChange) -> str:
    """A reason to doubt the change, whatever else shows it."""
    if not change.setting.same_timer:
        return reasons.OTHER_TIMER
    if change.repeats.overlap and not (change.cycles and change.cycles.repeats_apart):
        return reasons.RUNS_VARY
    if _has_comparable_cycles(change) and not _cycles_agree(change):
        return reasons.LEVEL_CYCLES
    if _is_within_measured_noise(change):
        return reasons.NOISY_RUNS
    if change.share <= change.stated_noise:
        return reasons.STATED_NOISE
    return ""


def by_repeats(change: TimeChange) -> bool:
    """The run is the replicate."""
    is_significant = change.repeats.significant or (change.stands_out and not _is_brief(change))
    if not (is_significant and _reaches(change, thresholds.BY_REPEATS)):
        return False
    return not _has_comparable_cycles(change) or _cycles_agree(change)


def by_stated_noise(change: TimeChange) -> bool:
    """It is more than a benchmark says that its own samples vary by."""
    return change.share > change.stated_noise and change.reaches(thresholds.BY_STATED_NOISE)


def by_cycles(change: TimeChange) -> bool:
    """A second measurement shows it too."""
    return (
        _reaches(change, thresholds.BY_CYCLES)
        and _cycles_agree(change)
        and _shown_by_cycles(change) >= thresholds.BY_CYCLES.share * change.shorter
        and not _is_brief(change)
    )


def by_launches(change: TimeChange) -> bool:
    """It is steady over many launches."""
    if not change.launches or change.launches.count < thresholds.ENOUGH_CALLS:
        return False
    needed = min(change.share / 2, thresholds.BY_LAUNCHES.share)
    return _reaches(change, thresholds.BY_LAUNCHES) and change.launches.shift >= needed


def by_size(change: TimeChange) -> bool:
    """It is far beyond what so many launches vary by."""
    if not change.launches:
        return False
    count, error = change.launches.count, change.launches.error
    if math.isnan(error):  # a summary, whose mean could hide anything
        count, error = 1, 0
    matters = (
        change.size >= thresholds.BY_SIZE.nanoseconds
        or change.share_of_run >= thresholds.MATERIAL_BY_SIZE
    )
    return (
        matters
        and change.size > far_beyond_noise(count) * change.shorter
        and change.size * change.calls >= thresholds.LARGE.nanoseconds
        and change.size >= thresholds.STANDARD_ERRORS * error
    )


def far_beyond_noise(launches: float) -> float:
    """As a share: one launch must double, and many must change by a quarter."""
    return max(1 / math.sqrt(max(launches, 1)), thresholds.BY_SIZE.share)


def why_unsure(change: TimeChange) -> str:
    """Nothing if the unconfirmed change is only noise."""
    if change.share > change.stated_noise and change.reaches(thresholds.BY_REPEATS):
        return what_speaks_against(change) or reasons.TOO_SMALL
    if _reaches(change, thresholds.NOTABLE):
        few_calls = change.calls < thresholds.ENOUGH_CALLS
        if doubt := what_speaks_against(change):
            return doubt
        if _is_brief(change):
            return reasons.BRIEF
        if _has_comparable_cycles(change):
            return reasons.LEVEL_CYCLES
        return reasons.FEW_CALLS if few_calls else reasons.CALLS_VARY
    if _is_consistent_but_small(change):
        return reasons.TOO_SMALL
    return reasons.SPIKE if _has_a_spike_among_few(change) else ""


def _reaches(change: TimeChange, floor: thresholds.Floor) -> bool:
    """Many calls can show a change that is too few nanoseconds for one to show."""
    nanoseconds = floor.nanoseconds
    if change.calls >= thresholds.ENOUGH_CALLS:
        is_material = change.share_of_run >= thresholds.MATERIAL
        least = thresholds.SHORTEST_MATERIAL_NS if is_material else thresholds.SHORTEST_NS
        scaled = nanoseconds * math.sqrt(thresholds.ENOUGH_CALLS / change.calls)
        nanoseconds = min(nanoseconds, max(scaled, least))
    return change.size >= max(nanoseconds, floor.share * change.shorter)


def _is_brief(change: TimeChange) -> bool:
    """A launch or two of a few microseconds prove nothing, unless the code is seen to differ."""
    return (
        not change.new_code
        and max(change.shorter, change.size) * change.calls < thresholds.BRIEF_NS
    )


def _has_comparable_cycles(change: TimeChange) -> bool:
    return change.cycles is not None and change.setting.same_gpu


def _shown_by_cycles(change: TimeChange) -> float:
    """The least of the change, in ns, that every counter shows."""
    if change.cycles is None:
        return math.nan
    # Cycles that count only busy units follow the shape of the work as well as its duration.
    elapsed_alone = change.new_shape or change.reaches(thresholds.LARGE)
    by_all = min(change.direction * rise for rise in change.cycles.rises)
    if elapsed_alone and not math.isnan(change.cycles.elapsed_rise):
        return max(by_all, change.direction * change.cycles.elapsed_rise)
    return by_all


def _cycles_agree(change: TimeChange) -> bool:
    if change.cycles is None:
        return False
    shown = [change.direction * rise for rise in change.cycles.rises]
    if min(shown) >= max(thresholds.CYCLES_SUFFICE * change.shorter, thresholds.BRIEF_NS):
        return True
    # Each counter has a pass of its own, which can be disturbed like the timer's.
    is_seconded = max(shown) >= thresholds.ONE_SHOWS_ALL * change.size
    needed = thresholds.OTHER_MUST_SHOW if is_seconded else thresholds.CYCLES_MUST_SHOW
    return _shown_by_cycles(change) >= needed * change.size


def _is_within_measured_noise(change: TimeChange) -> bool:
    setting = change.setting
    noise = setting.noise_if_slower if change.rise > 0 else setting.noise_if_faster
    is_within = change.size < noise.nanoseconds and change.size < noise.share * change.shorter
    return is_within and not change.new_code


def _is_consistent_but_small(change: TimeChange) -> bool:
    if not change.launches or change.launches.count < thresholds.ENOUGH_CALLS:
        return False
    floor = thresholds.Floor(
        share=thresholds.BY_REPEATS.share, nanoseconds=thresholds.NOTABLE.nanoseconds
    )
    is_steady = change.launches.shift >= change.share / 2
    return is_steady and change.reaches(floor) and not what_speaks_against(change)


def _has_a_spike_among_few(change: TimeChange) -> bool:
    """Among so few launches, one slow one cannot be called wild."""
    if not change.launches or change.calls >= thresholds.ENOUGH_CALLS:
        return False
    return thresholds.LARGE.is_reached(abs(change.launches.rise_with_spikes), change.shorter)
