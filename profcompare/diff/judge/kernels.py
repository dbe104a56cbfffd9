"""A judgement for each kernel, and for those of its shapes and GPUs that tell another story."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from profcompare.diff import thresholds
from profcompare.diff.judge import reasons
from profcompare.diff.judge.conditions import Conditions
from profcompare.diff.judge.costs import Costs
from profcompare.diff.match.shapes import ANYWHERE, Matched, shape_name
from profcompare.diff.results import (
    BETTER,
    CHANGED,
    MISSING,
    NOISE,
    SAME,
    UNSURE,
    WORSE,
    Judgement,
    Slice,
)
from profcompare.model.run import Array, combination_codes, first_rows


def judge_kernels(matched: Matched, costs: Costs, conditions: Conditions) -> list[Judgement]:
    """On the cost of a call, over all the shapes and GPUs that both runs have."""
    size = len(matched.paired) - 1
    plain = [
        pool.mean(run.summary.means.duration.to_numpy())
        for pool, run in zip(matched.pools(), matched.runs, strict=True)
    ]
    plain[1] = plain[1] * conditions.clock_ratios
    judgements = []
    for row, judgement in enumerate(costs.of_pools(matched.cells.row, size)):
        if warm_up_matters(judgement, plain[0][row], plain[1][row]):
            judgement = replace(judgement, without_warm_up=True)
        if conditions.clock_ratios[row] != 1:
            judgement = _at_another_clock(judgement, conditions.clock_ratios[row])
        judgements.append(judgement)
    return judgements


def warm_up_matters(judgement: Judgement, plain_before: float, plain_after: float) -> bool:
    """Whether the plain figures tell another story than the steady ones."""
    if judgement.verdict == MISSING or judgement.reason == reasons.SPIKE or not judgement.before:
        return False
    gap = abs(plain_after / plain_before - judgement.after / judgement.before)
    gap_ns = abs((plain_after - plain_before) - (judgement.after - judgement.before))
    is_level = judgement.verdict in (NOISE, SAME)
    is_notable = gap > thresholds.WARM_UP.share and gap_ns > thresholds.WARM_UP.nanoseconds
    return is_notable and (is_level or 100 * gap > abs(judgement.percent) / 4)


def _at_another_clock(judgement: Judgement, clock_ratio: float) -> Judgement:
    """Level cycles at another clock are a real change in time, and no fault of the code."""
    own_time = judgement.after / clock_ratio
    moved = thresholds.BY_CYCLES.is_reached(abs(own_time - judgement.before), judgement.before)
    if judgement.verdict in (NOISE, SAME) and moved:
        judgement = replace(judgement, verdict=CHANGED, reason=reasons.OTHER_CLOCK)
    return replace(judgement, in_cycles=True, is_rescaled=True)


def judge_slices(matched: Matched, costs: Costs) -> dict[int, list[Slice]]:
    """By row, the launch shapes and the GPUs whose change is confirmed, the slowest first."""
    cells, groups = matched.cells, matched.runs[1].summary.groups
    group_of = np.zeros(len(cells), dtype=int)
    group_of[cells.of_groups[1]] = np.arange(len(groups))
    of_one_kernel = (groups.groupby(matched.runs[1].rows).member.nunique() == 1).to_dict()
    slices = defaultdict(list)
    for cell, judgement in _confirmed_pools(costs, cells.shape):
        if of_one_kernel[cells.row[cell]]:
            group = groups.iloc[group_of[cell]]
            shape = shape_name(group.grid, group.workgroup, matched.runs[1].summary.system.vendor)
            slices[int(cells.row[cell])].append(Slice("shape", shape, judgement))
    for cell, judgement in _confirmed_pools(costs, cells.place):
        if cells.place[cell] != ANYWHERE:
            name = cells.place_names[cells.place[cell]]
            slices[int(cells.row[cell])].append(Slice("gpu", name, judgement))
    return {row: sorted(x, key=lambda one: -one.judgement.percent) for row, x in slices.items()}


def _confirmed_pools(costs: Costs, part: Array) -> list[tuple[int, Judgement]]:
    """A cell of each such part of a kernel, where the kernel has several."""
    rows = costs.cells.row
    pools = combination_codes(rows, part)
    a_cell = first_rows(pools)
    is_compared = np.bincount(pools, costs.is_compared) > 0
    one_of_several = np.bincount(rows[a_cell], is_compared)[rows[a_cell]] > 1
    if not one_of_several.any():
        return []
    judged = zip(a_cell, costs.of_pools(pools, len(a_cell)), one_of_several, strict=True)
    return [(cell, judgement) for cell, judgement, due in judged if due and judgement.is_confirmed]


def with_slices(judgement: Judgement, slices: list[Slice]) -> Judgement:
    """A level mean does not hide a shape or a GPU that is far off."""
    far_off = {
        one.judgement.verdict for one in slices if one.judgement.share >= thresholds.SLICE_SHARE
    }
    if not far_off or judgement.verdict not in (NOISE, SAME, UNSURE):
        return judgement
    if far_off == {BETTER, WORSE}:
        return replace(judgement, verdict=CHANGED, basis="slices", reason=reasons.SLICES_DIFFER)
    return replace(judgement, verdict=far_off.pop(), basis="slices", reason="")
