"""A verdict for every kernel and metric."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from profcompare.diff import thresholds as limits
from profcompare.diff.judge import statistics, tolerances
from profcompare.diff.match.shapes import Matched
from profcompare.diff.results import (
    ADDED,
    BETTER,
    CHANGED,
    MISSING,
    NOISE,
    REMOVED,
    SAME,
    TOTAL,
    UNSURE,
    WORSE,
    Judgement,
)
from profcompare.model.counters import CYCLE_COUNTERS
from profcompare.model.run import Array
from profcompare.model.system import FACTS

_WORDS = np.array([MISSING, SAME, NOISE, BETTER, WORSE, CHANGED], dtype=object)
_PLAIN = ("grid", "workgroup")  # the mix itself, which must not be weighed away


@dataclass(frozen=True, eq=False)
class Figures:
    """A run's inputs and metrics, weighted to be like for like."""

    columns: dict[str, Array]
    values: Array


def like_for_like(matched: Matched) -> list[Figures]:
    figures = []
    for run, pool in zip(matched.runs, matched.pools(), strict=True):
        columns, values = run.columns, run.values
        if matched.mixed.any():
            weighted = pool.columns(run.summary.means.drop(columns=list(_PLAIN)))
            weighted["median_duration"] = pool.mean(run.summary.groups["median"].to_numpy())
            # Scratch that the baseline never uses is new, on whichever grid.
            never = matched.runs[0].columns["scratch"] == 0
            weighted["scratch"] = np.where(never, columns["scratch"], weighted["scratch"])
            columns = columns | {
                n: np.where(matched.mixed, x, columns[n]) for n, x in weighted.items()
            }
            values = np.where(
                matched.mixed[:, None], run.formulas.on(columns).matrix(len(values)), values
            )
        figures.append(Figures(columns, values))
    return figures


def percent_change(before: Array, after: Array) -> Array:
    """NaN from a zero baseline, unless the value is still zero."""
    change = np.where(_equal(before, after), 0.0, 100 * (after - before) / np.abs(before))
    return np.where(np.isinf(change), np.nan, change)


def _equal(before: Array, after: Array) -> Array:
    return np.abs(after - before) <= 1e-13 * np.abs(before)  # sums in another order


def judge_metrics(
    matched: Matched, figures: list[Figures], judgements: Sequence[Judgement]
) -> Array:
    before, after = (one.values for one in figures)
    metrics = matched.runs[0].formulas.metrics
    rise = after - before
    real = np.abs(rise) > _tolerances(matched, figures, judgements)
    real &= _repeats_agree(matched, rise.shape)
    gain = rise * np.array([metric.better for metric in metrics.values()])
    cases = [np.isnan(rise), _equal(before, after), ~real, gain > 0, gain < 0]
    verdicts = _WORDS[np.select(cases, range(len(cases)), len(cases))]

    timed = ["duration" in matched.runs[0].formulas.inputs(name) for name in metrics]
    notable = np.abs(rise) >= limits.NOTABLE.share * np.abs(before)
    verdicts[
        np.outer([one.verdict == UNSURE for one in judgements], timed)
        & notable
        & (verdicts == NOISE)
    ] = UNSURE
    _judge_times(matched, judgements, before, after, verdicts)

    present = [~np.isnan(run.columns["calls"]) for run in matched.runs]
    verdicts[present[1] & ~present[0]] = ADDED
    verdicts[present[0] & ~present[1]] = REMOVED
    return verdicts


def judge_facts(ours: dict[str, float], theirs: dict[str, float]) -> dict[str, tuple[float, str]]:
    before, after = (np.array([facts[name] for name in FACTS]) for facts in (ours, theirs))
    words = np.select([np.isnan(after - before), before == after], [MISSING, SAME], CHANGED)
    changes = zip(percent_change(before, after).tolist(), words.tolist(), strict=True)
    return dict(zip(FACTS, changes, strict=True))


def _tolerances(matched: Matched, figures: list[Figures], judgements: Sequence[Judgement]) -> Array:
    # What follows from time is as real as the time is, and that has been judged already.
    confirmed = np.array([one.is_confirmed for one in judgements])
    observed = np.abs(figures[1].columns["duration"] - figures[0].columns["duration"])
    rounding = max(run.summary.rounding for run in matched.runs)
    errors = []
    for run, one in zip(matched.runs, figures, strict=True):
        tight = {
            name: limits.BY_REPEATS.share * one.columns[name]
            for name in ("duration", *CYCLE_COUNTERS)
            if name in one.columns
        }
        known = {name: np.where(confirmed, slack, np.nan) for name, slack in tight.items()}
        known["duration"] = tight["duration"] + np.where(confirmed, 0, np.nan_to_num(observed))
        errors.append(tolerances.errors(run.formulas, one.columns, one.values, known, rounding))
    error = np.maximum(*errors)
    # A hit rate that doubles from 0.01% has not changed in any way that matters.
    is_percent = [metric.unit == "%" for metric in matched.runs[0].formulas.metrics.values()]
    return np.where((error > 0) & is_percent, np.maximum(error, limits.PERCENT_POINTS), error)


def _repeats_agree(matched: Matched, shape: tuple[int, ...]) -> Array:
    """False where a repeat of one side lies among those of the other."""
    replicates = [matched.replicates(side) for side in (0, 1)]
    agree = np.ones(shape, dtype=bool)
    if max(map(len, replicates)) > 1:
        before, after = (
            np.array(
                [
                    run.formulas.on(run.columns | pool.columns(run.summary.means)).matrix(shape[0])
                    for pool in pools
                ]
            )
            for run, pools in zip(matched.runs, replicates, strict=True)
        )
        varies = np.ptp(before, axis=0) + np.ptp(after, axis=0) > 0  # not if a repeat lacks it
        agree[:TOTAL] = (statistics.apart(before, after) | ~varies)[:TOTAL]
    return agree


def _judge_times(
    matched: Matched,
    judgements: Sequence[Judgement],
    before: Array,
    after: Array,
    verdicts: Array,
) -> None:
    """The time metrics take the verdict on time, as far as it holds for each."""
    cost = np.array([NOISE if one.verdict == SAME else one.verdict for one in judgements])
    keys = list(matched.runs[0].formulas.metrics)
    direction = (cost == WORSE).astype(int) - (cost == BETTER)
    same_calls = _equal(*(run.columns["calls"] for run in matched.runs))
    mixed, several = matched.mixed.copy(), np.zeros(len(cost), dtype=bool)
    if len(cost) == 2 and matched.paired[0]:  # `(all)` is that one kernel again
        mixed[TOTAL] = mixed[0]
    else:
        several[TOTAL] = True
    for name in ("time.mean", "wave.kernel_time", "time.median", "time.total"):
        at = keys.index(name)
        rise = after[:, at] - before[:, at]
        if name == "time.total":
            other_work = ~several & (~same_calls | mixed)
            found = np.where(other_work & (direction * rise <= 0), CHANGED, cost)
        else:
            found = np.where(several & ~same_calls, CHANGED, cost)
        if name == "time.median":
            moved = np.abs(rise) >= limits.BY_CYCLES.share * before[:, at]
            found = np.where(moved & (direction * rise >= 0), found, NOISE)
        decided = np.isnan(rise) | (_equal(before[:, at], after[:, at]) & (direction == 0))
        verdicts[:, at] = np.where(decided, verdicts[:, at], found)
