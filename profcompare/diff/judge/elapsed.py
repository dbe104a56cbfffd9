"""Verdicts on what the user waits for: the step, or else the span, and the parts of either.

The steps of one capture share its host and its neighbours, so they are no independent samples.
With one capture a side, a part is real only beyond what whole captures differ by.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from profcompare.diff import thresholds
from profcompare.diff.judge import reasons
from profcompare.diff.judge.repeats import seen_by_repeats
from profcompare.diff.match import choice
from profcompare.diff.match.shapes import Matched
from profcompare.diff.question import Question
from profcompare.diff.results import (
    BETTER,
    CHANGED,
    MISSING,
    NOISE,
    SAME,
    TOTAL,
    UNSURE,
    WORSE,
    Elapsed,
    Judgement,
)
from profcompare.model.run import Array
from profcompare.summary import timeline
from profcompare.summary.summary import Summary
from profcompare.summary.timeline import BUSY, IDLE, PARTS, SPAN, STEP_COUNT, STEP_TIME, Track

_COMPUTE, _COMMUNICATION, _COPIES, _ = _PART_KEYS = tuple(f"timeline.{part}" for part in PARTS)


@dataclass(frozen=True, eq=False)
class _Side:
    tracks: Sequence[Track]
    per_step: bool
    scale: float  # to a capture as long as the baseline's

    def of_captures(self, key: str) -> list[float]:
        captures = timeline.by_repeat(self.tracks)
        scale = 1 if self.per_step or key in (STEP_COUNT, STEP_TIME) else self.scale
        return [scale * timeline.key_values(one, self.per_step)[key] for one in captures]

    @property
    def lengths(self) -> list[float]:
        """Of the steps of its first GPU in each capture. Ranks keep in step with each other."""
        firsts = [capture[0].steps for capture in timeline.by_repeat(self.tracks)]
        return [length for steps in firsts if steps for length in steps.lengths]

    @property
    def host(self) -> dict[str, float]:
        if timeline.have_steps(self.tracks) != self.per_step:  # it is of the other stretch
            return {}
        scale = 1 if self.per_step else self.scale
        return {cause: scale * time for cause, time in timeline.host_time(self.tracks).items()}


def judge_elapsed(matched: Matched, kernels: Judgement) -> Elapsed | None:
    """`kernels` is the judgement on the sum of all kernel times. None without two timelines."""
    old, new = (run.summary.tracks for run in matched.runs)
    if not (old and new):
        return None
    per_step = timeline.have_steps(old) and timeline.have_steps(new)
    before, after = _Side(old, per_step, 1), _Side(new, per_step, 1 / matched.capture.factor)
    change = _Change(before, after, kernels)
    keys = {key: change.of_part(key) for key in _PART_KEYS}
    keys[BUSY] = change.of_sum(BUSY, [keys[_COMPUTE], keys[_COMMUNICATION], keys[_COPIES]])
    keys[SPAN] = change.of_sum(SPAN, [keys[key] for key in _PART_KEYS])
    keys[STEP_TIME] = keys[SPAN] if per_step else change.of_steps_that_do_not_wait()
    keys[STEP_COUNT] = change.of_count()
    return Elapsed(
        per_step=per_step,
        keys=keys,
        host=(before.host, after.host),
        slow_steps=change.of_slow_steps(keys[STEP_TIME]) if per_step else None,
    )


def with_ignored(elapsed: Elapsed, wholes: Sequence[Summary], question: Question) -> Elapsed:
    """With how much longer the kernels or rows that a policy ignores make a step."""
    if not (elapsed.per_step and question.ignored):
        return elapsed
    times = []
    for whole in wholes:
        ignored = np.zeros(len(whole.groups), dtype=bool)
        for column in {"kernel", question.by}.intersection(whole.groups):
            names = whole.groups[column]
            for pattern in question.ignored:
                ignored |= names.isin(choice.matching(pattern, list(names.unique()))).to_numpy()
        steps = sum(track.steps.count for track in whole.tracks if track.steps)
        times.append(whole.groups.total[ignored].sum() / steps)
    # What ran outside the steps, or beside other kernels, made no step longer.
    elapsed_rise = elapsed.keys[_COMPUTE].rise + elapsed.keys[_COMMUNICATION].rise
    return replace(elapsed, ignored=max(min(times[1] - times[0], elapsed_rise), 0))


def fill_in(
    elapsed: Elapsed, matched: Matched, figures: tuple[Array, Array], verdicts: Array
) -> None:
    """Puts the verdicts among those of the other metrics, and their values at one length."""
    before, after = figures
    for key, judgement in elapsed.keys.items():
        at = (TOTAL, matched.runs[0].column[key])
        if key not in (STEP_COUNT, STEP_TIME):
            after[at] /= matched.capture.factor
        # The values are of whole captures, and can differ from those of a typical step.
        is_against = judgement.is_confirmed and not judgement.rise * (after[at] - before[at]) > 0
        verdicts[at] = CHANGED if is_against else judgement.verdict
        if judgement.verdict in (NOISE, SAME):
            verdicts[at] = SAME if math.isclose(before[at], after[at], abs_tol=0.5) else NOISE


class _Change:
    def __init__(self, before: _Side, after: _Side, kernels: Judgement) -> None:
        self.sides, self.kernels, self.per_step = (before, after), kernels, before.per_step
        self.whole = self._plain(SPAN)
        self.shorter = min(self.whole.before, self.whole.after)
        steps = min(len(side.lengths) for side in self.sides)
        self.has_many_steps = self.per_step and steps >= thresholds.ENOUGH_STEPS

    def of_part(self, key: str) -> Judgement:
        plain = self._plain(key)
        if plain.verdict != NOISE:
            return plain
        if not thresholds.PART_OF_ELAPSED.is_reached(abs(plain.rise), self.shorter):
            return plain
        if key == _COMPUTE:
            return self._decided(key, plain, self._confirms_compute(plain), reasons.ONE_CAPTURE)
        if key == IDLE:
            return self._decided(key, plain, self._confirms_idle(plain), reasons.HOST_NOISE)
        is_real = abs(plain.rise) > thresholds.TRANSFER_NOISE * max(plain.before, plain.after)
        is_real &= self._steps_allow(plain)
        return self._decided(key, plain, "size" if is_real else "", reasons.TRANSFER_NOISE)

    def of_sum(self, key: str, parts: list[Judgement]) -> Judgement:
        """Real as far as its confirmed parts account for it, whatever moved against them."""
        plain = self._plain(key)
        if plain.verdict != NOISE:
            return plain
        direction = math.copysign(1, plain.rise)
        moves = [(direction * x.rise, x) for x in parts if x.verdict != MISSING]
        assured = sum(move for move, part in moves if part.is_confirmed or move < 0)
        is_real = thresholds.ELAPSED.is_reached(assured, min(plain.before, plain.after))
        doubted = [(move, part.reason) for move, part in moves if part.reason]
        reason = max(doubted)[1] if doubted else reasons.ONE_CAPTURE
        return self._decided(key, plain, "parts" if is_real else "", reason)

    def of_steps_that_do_not_wait(self) -> Judgement:
        plain = self._plain(STEP_TIME)
        if plain.verdict == NOISE and plain.share >= thresholds.NOTABLE.share:
            return replace(plain, verdict=UNSURE, reason=reasons.STEPS_DO_NOT_WAIT)
        return plain

    def of_count(self) -> Judgement:
        plain = self._plain(STEP_COUNT)
        return replace(plain, verdict=CHANGED) if plain.verdict == NOISE else plain

    def of_slow_steps(self, median: Judgement) -> Judgement | None:
        """A median does not see a stall in every fourth step. One slow step is an accident."""
        if not self.has_many_steps:
            return None
        before, after = (fmean(sorted(side.lengths)[:-1]) for side in self.sides)
        if abs(after - before - median.rise) < thresholds.SLICE_SHARE * self.shorter:
            return None
        return Judgement(UNSURE, before=before, after=after, reason=reasons.SLOW_STEPS)

    def _plain(self, key: str) -> Judgement:
        before, after = (fmean(side.of_captures(key)) for side in self.sides)
        if math.isnan(after - before):
            return Judgement(MISSING, before=before, after=after)
        is_same = math.isclose(before, after, abs_tol=0.5)  # a snapshot rounds
        return Judgement(SAME if is_same else NOISE, before=before, after=after)

    def _decided(self, key: str, plain: Judgement, basis: str, doubt: str) -> Judgement:
        """Repeats, where there are some, have the last word."""
        times = (np.array(side.of_captures(key))[:, None] for side in self.sides)
        (repeats,) = seen_by_repeats(*times)
        plain = replace(plain, interval=repeats.interval)
        if repeats.significant and plain.share >= thresholds.BY_REPEATS.share:
            basis = "repeats"
        elif repeats.overlap:
            basis, doubt = "", reasons.RUNS_VARY
        if basis:
            return replace(plain, verdict=WORSE if plain.rise > 0 else BETTER, basis=basis)
        matters = thresholds.NOTABLE_IN_ELAPSED.is_reached(abs(plain.rise), self.shorter)
        if matters and plain.share >= thresholds.NOTABLE.share:
            return replace(plain, verdict=UNSURE, reason=doubt)
        return plain

    def _confirms_compute(self, plain: Judgement) -> str:
        """The kernels' own verdict, so that the two tell one story; or else many steps."""
        kernels = self.kernels
        is_real = kernels.is_confirmed or kernels.verdict == CHANGED
        if is_real and kernels.rise * plain.rise > 0 and plain.share >= thresholds.SUM_OF_RUN.share:
            return "kernels"
        is_steady = self.has_many_steps and self._steps_lie_apart(plain.rise)
        return "steps" if is_steady and plain.share >= thresholds.NOTABLE.share else ""

    def _confirms_idle(self, plain: Judgement) -> str:
        size, noise = abs(plain.rise), thresholds.IDLE_NOISE * max(plain.before, plain.after)
        if not self.per_step:
            return "gaps" if size > noise and self._is_in_many_gaps(plain) else ""
        if not self.has_many_steps:
            return "size" if size > self.shorter else ""
        noise = min(noise, thresholds.MOST_IDLE_NOISE * self.shorter)
        return "steps" if size > noise and self._steps_allow(plain) else ""

    def _is_in_many_gaps(self, idle: Judgement) -> bool:
        """And not in the few long ones of a program's start."""
        before, after = (
            side.scale * fmean(track.steady_idle for track in side.tracks) for side in self.sides
        )
        return (after - before) / idle.rise > 0.5

    def _steps_allow(self, part: Judgement) -> bool:
        """A part that moved the step must have moved most steps."""
        moved_it = self.whole.rise / part.rise > 0.5
        return not (self.has_many_steps and moved_it) or self._steps_lie_apart(part.rise)

    def _steps_lie_apart(self, rise: float) -> bool:
        shorter, longer = self.sides if rise > 0 else self.sides[::-1]
        return bool(np.quantile(shorter.lengths, 0.75) < np.quantile(longer.lengths, 0.25))
