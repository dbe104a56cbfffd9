"""All the judgements on time, in the order in which they build on one another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from profcompare.diff import thresholds
from profcompare.diff.judge import operators, reasons
from profcompare.diff.judge.account import Account
from profcompare.diff.judge.company import with_company
from profcompare.diff.judge.conditions import Conditions
from profcompare.diff.judge.costs import Costs
from profcompare.diff.judge.kernels import judge_kernels, judge_slices, warm_up_matters, with_slices
from profcompare.diff.match.replacements import exchanges_of
from profcompare.diff.match.shapes import Matched
from profcompare.diff.question import Question
from profcompare.diff.results import (
    BETTER,
    CHANGED,
    TOTAL,
    UNSURE,
    WORSE,
    Judgement,
    Replacement,
    Slice,
)
from profcompare.model.run import Array
from profcompare.model.timeline import ENCLOSING
from profcompare.summary.summary import Summary


@dataclass(frozen=True, eq=False, kw_only=True)
class Times:
    judgements: list[Judgement]  # of each row's cost per call, and last of the total
    slices: dict[int, list[Slice]]
    replacements: list[Replacement]
    account: Account
    shifts: tuple[Array, Array]  # by row, how far many launches of one shape went up, and down
    rows_are_sums: bool  # so that their judgements are on totals as well


def judge_times(
    matched: Matched, wholes: Sequence[Summary], conditions: Conditions, question: Question
) -> Times:
    costs = Costs(matched, wholes, conditions)
    kernels = judge_kernels(matched, costs, conditions)
    slices = judge_slices(matched, costs)
    for row, of_kernel in slices.items():
        kernels[row] = with_slices(kernels[row], of_kernel)
    account = Account(matched, costs, kernels, conditions)
    rows_are_sums = question.by in ENCLOSING
    if rows_are_sums:
        kernels = operators.judge_totals(matched, account)
        slices = operators.judge_inputs(matched, account)
    kernels, slices = with_company(matched, costs, kernels, slices, rows_are_sums)

    replacements = []
    if question.by == "kernel" and not conditions.are_benchmarks:
        for exchange in exchanges_of(matched, wholes, _growth(matched, kernels, conditions)):
            replacements.append(Replacement(exchange, account.judge(exchange.rows)))
    for replacement in replacements:
        for row in replacement.exchange.kept:
            kernels[row] = _as_part_of(replacement, kernels[row])

    total = _total(matched, account)
    moved = [row for one in replacements if one.exchange.kept for row in one.exchange.rows]
    if not question.chooses_for_each_run and account.has_vanished(moved=moved):
        total = replace(total, verdict=UNSURE, basis="", reason=reasons.VANISHED)
    judgements = [*kernels, total]
    if not conditions.same_ranks:
        judgements = list(map(_without_gain, judgements))
    return Times(
        judgements=judgements,
        slices=slices,
        replacements=replacements,
        account=account,
        shifts=_shifts(costs, len(judgements)),
        rows_are_sums=rows_are_sums,
    )


def _growth(matched: Matched, kernels: list[Judgement], conditions: Conditions) -> Array:
    """+1 where a call does more than it did, going by its time or else by its instructions."""
    by_time = [{WORSE: 1, BETTER: -1}.get(one.verdict, 0) for one in kernels]
    return np.where([*by_time, 0], [*by_time, 0], conditions.instructions_moved) * matched.paired


def _as_part_of(replacement: Replacement, kernel: Judgement) -> Judgement:
    """A call that took on other work is slower only if all of that work together is."""
    together = replacement.judgement
    moved_alike = (together.percent > 0) == (kernel.verdict == WORSE)
    if not kernel.is_confirmed or (moved_alike and together.share >= thresholds.NOTABLE.share):
        return kernel
    return replace(kernel, verdict=CHANGED, reason=reasons.REPLACEMENT)


def _total(matched: Matched, account: Account) -> Judgement:
    total = account.judge()
    before, after = (run.columns["total_duration"][TOTAL] for run in matched.runs)
    lacks_times = any(run.summary.groups.total.isna().any() for run in matched.runs)
    if matched.capture.factor != 1 or lacks_times or total.in_cycles or account.left_out.any():
        return replace(total, is_rescaled=True)
    return replace(total, without_warm_up=warm_up_matters(total, before, after))


def _without_gain(judgement: Judgement) -> Judgement:
    if judgement.verdict != BETTER:
        return judgement
    return replace(judgement, verdict=UNSURE, basis="", reason=reasons.OTHER_RANKS)


def _shifts(costs: Costs, size: int) -> tuple[Array, Array]:
    up, down = np.zeros((2, size))
    credible = costs.parts.credible & (costs.distributions.count >= thresholds.ENOUGH_CALLS)
    np.maximum.at(up, costs.cells.row[credible], costs.distributions.shift_up[credible])
    np.maximum.at(down, costs.cells.row[credible], costs.distributions.shift_down[credible])
    return up, down
