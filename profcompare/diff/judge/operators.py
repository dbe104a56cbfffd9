"""Rows that are operators or ranges. Their kernels come and go, so only their totals compare."""

from dataclasses import replace

import numpy as np

from profcompare.diff.judge.account import Account
from profcompare.diff.match.shapes import Matched, input_codes
from profcompare.diff.results import MISSING, Judgement, Slice

_MOST_SHAPES = 8


def judge_totals(matched: Matched, account: Account) -> list[Judgement]:
    """On each row's time per iteration."""
    judgements = []
    for row, is_paired in enumerate(matched.paired[:-1]):
        judgement = account.judge([row]) if is_paired else Judgement(MISSING)
        is_rescaled = judgement.is_rescaled or matched.capture.factor != 1
        judgements.append(replace(judgement, is_rescaled=is_rescaled))
    return judgements


def judge_inputs(matched: Matched, account: Account) -> dict[int, list[Slice]]:
    """By row, the input shapes that both runs have and that moved most, whatever the verdict."""
    cells, (codes, names) = matched.cells, input_codes(matched.runs)
    old, new = np.full((2, len(cells)), -1)
    for inputs, of_groups, own in zip((old, new), cells.of_groups, codes, strict=True):
        inputs[of_groups] = own
    rises, slices = account.rises_of_cells(), {}
    for row in np.flatnonzero(matched.paired[:-1]).tolist():
        in_row = cells.row == row
        shared = [x for x in np.intersect1d(old[in_row], new[in_row]) if x >= 0 and names[x]]
        cells_of = {code: in_row & ((old == code) | (new == code)) for code in shared}
        moved_most = sorted(shared, key=lambda code: -abs(rises[cells_of[code]].sum()))
        if len(np.setdiff1d([old[in_row], new[in_row]], [-1])) > 1:
            slices[row] = [
                Slice("shape", names[code], account.judge_cells(cells_of[code]))
                for code in moved_most[:_MOST_SHAPES]
            ]
    return slices
