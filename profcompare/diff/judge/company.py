"""A kernel's time depends on its company: kernels beside it, and ranks that it waits for."""

from dataclasses import replace

import numpy as np

from profcompare.diff import thresholds
from profcompare.diff.judge import reasons
from profcompare.diff.judge.costs import Costs
from profcompare.diff.match.shapes import Matched
from profcompare.diff.results import CHANGED, MISSING, UNSURE, Judgement, Slice
from profcompare.model.run import Array
from profcompare.model.timeline import is_collective
from profcompare.summary import timeline
from profcompare.summary.summary import Summary


class Overlap:
    """Streams that run side by side share the time that passes. Each is judged on its share."""

    def __init__(self, matched: Matched) -> None:
        self._rows, self._matched = matched.cells.row, matched
        self._shared = [self._by_cell(side, "shared") for side in (0, 1)]
        self._calls = [self._by_cell(side, "calls") for side in (0, 1)]
        self._is_present = any(shared.any() for shared in self._shared)
        self._direction = self._change_in_busy_time() if self._is_present else 0

    def of_kernel(self, row: int, judgement: Judgement) -> Judgement:
        """A call that takes longer only since it has company is no slower."""
        if not (self._is_present and (judgement.is_confirmed or judgement.verdict == UNSURE)):
            return judgement
        cells = self._rows == row
        shared = [self._shared[x][cells].sum() / self._calls[x][cells].sum() for x in (0, 1)]
        net = _less(judgement, *shared)
        if not _has_moved(judgement, *shared) or _agrees(net, judgement):
            return judgement
        verdict = CHANGED if judgement.is_confirmed else UNSURE
        return replace(judgement, verdict=verdict, basis="", reason=reasons.OVERLAP)

    def of_sum(self, cells: Array, judgement: Judgement) -> Judgement:
        """Where the overlap changed, the figures become those of the time that passed."""
        if not self._is_present or judgement.verdict == MISSING:
            return judgement
        shared = [float(side[cells].sum()) for side in self._shared]
        if not _has_moved(judgement, *shared):
            return judgement
        net = replace(_less(judgement, *shared), reason=reasons.OVERLAP, is_rescaled=True)
        is_notable = net.share >= thresholds.NOTABLE.share
        if _agrees(net, judgement) and (judgement.is_confirmed or not self._direction):
            return net if judgement.is_confirmed or judgement.verdict == UNSURE else judgement
        if is_notable and net.rise * self._direction > 0:
            return replace(net, verdict=CHANGED, basis="overlap")
        if judgement.is_confirmed or judgement.verdict == UNSURE:
            return replace(net, verdict=UNSURE if is_notable else CHANGED, basis="")
        return judgement

    def _by_cell(self, side: int, column: str) -> Array:
        """In one capture as long as the baseline's."""
        matched = self._matched
        summary = matched.runs[side].summary
        if column not in summary.groups:
            return np.zeros(len(self._rows))
        values = summary.groups[column].fillna(0).to_numpy() / summary.repeats
        values = values / matched.factors if side else values
        return np.bincount(matched.cells.of_groups[side], values, len(self._rows))

    def _change_in_busy_time(self) -> int:
        """+1 or -1 if kernels ran for longer or shorter, beyond noise and over many launches."""
        tracks = [run.summary.tracks for run in self._matched.runs]
        if not all(tracks) or min(calls.sum() for calls in self._calls) < thresholds.ENOUGH_CALLS:
            return 0
        old, new = (timeline.typical_split(side, per_step=False) for side in tracks)
        new = new.times(1 / self._matched.capture.factor)
        rise = (new.compute + new.communication) - (old.compute + old.communication)
        noise = thresholds.NOTABLE.share * min(old.compute, new.compute)
        noise += thresholds.TRANSFER_NOISE * max(old.communication, new.communication)
        return int(np.sign(rise)) if abs(rise) > noise else 0


def _less(judgement: Judgement, before: float, after: float) -> Judgement:
    """Steady times are capped, which the shared time is not."""
    return replace(
        judgement,
        before=max(judgement.before - before, 0),
        after=max(judgement.after - after, 0),
        interval=None,
    )


def _has_moved(judgement: Judgement, before: float, after: float) -> bool:
    """Whether the overlap is another share of the time. Both grow if the kernels just slow down."""
    if not (judgement.before > 0 and judgement.after > 0):
        return False
    return abs(after / judgement.after - before / judgement.before) >= thresholds.OVERLAP_MOVED


def _agrees(net: Judgement, plain: Judgement) -> bool:
    return net.rise * plain.rise > 0 and net.share >= thresholds.NOTABLE.share


def collective_groups(summary: Summary) -> Array:
    kernels = summary.own_kernels
    return kernels.isin(list(filter(is_collective, kernels.unique()))).to_numpy()


def collective_cells(matched: Matched) -> Array:
    found = np.zeros(len(matched.cells), dtype=bool)
    for run, cell in zip(matched.runs, matched.cells.of_groups, strict=True):
        found[cell[collective_groups(run.summary)]] = True
    return found


class Waiting:
    """A collective ends on all GPUs at once, so on all but the last to arrive it holds a wait."""

    def __init__(self, matched: Matched, costs: Costs) -> None:
        self._cells, self._sides = matched.cells, costs.sides
        self._is_collective = collective_cells(matched)
        self._rows = set(self._cells.row[self._is_collective].tolist())

    def of_row(self, row: int, judgement: Judgement) -> Judgement:
        """It is no slower if its time is nearly level on the GPU that waits least."""
        if row not in self._rows or not judgement.is_confirmed:
            return judgement
        cells = self._cells.row == row
        places = self._cells.place[cells]
        if not self._is_collective[cells].all() or len(set(places)) < 2 or places.min() < 0:
            return judgement
        least = []
        for side in self._sides:
            calls = np.bincount(places, side.mean_calls[cells])
            times = np.bincount(places, np.nan_to_num(side.mean_calls * side.typical_time)[cells])
            least.append((times[calls > 0] / calls[calls > 0]).min())
        own = replace(judgement, before=least[0], after=least[1])
        if _agrees(own, judgement) and own.share >= min(
            judgement.share / 2, thresholds.BY_SIZE.share
        ):
            return judgement
        return replace(judgement, verdict=CHANGED, basis="", reason=reasons.WAITING)


def with_company(
    matched: Matched,
    costs: Costs,
    judgements: list[Judgement],
    slices: dict[int, list[Slice]],
    are_sums: bool,
) -> tuple[list[Judgement], dict[int, list[Slice]]]:
    """A row whose company explains its change is `changed`, and its shapes and GPUs with it."""
    overlap, waiting = Overlap(matched), Waiting(matched, costs)
    revised = []
    for row, judgement in enumerate(judgements):
        judgement = waiting.of_row(row, judgement)
        revised.append(judgement if are_sums else overlap.of_kernel(row, judgement))
    explained = {row for row, one in enumerate(revised) if one.reason in reasons.OF_COMPANY}
    return revised, {row: found for row, found in slices.items() if row not in explained}
