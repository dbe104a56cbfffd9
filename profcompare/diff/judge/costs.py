"""Judgements on the cost of a call: of each cell, and of any pool of cells."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from profcompare.diff import thresholds
from profcompare.diff.judge import evidence, learned, reasons, statistics
from profcompare.diff.judge.change import Setting, TimeChange
from profcompare.diff.judge.conditions import Conditions
from profcompare.diff.judge.control import measured_noise
from profcompare.diff.judge.cycles import Witnesses
from profcompare.diff.judge.launches import Distributions
from profcompare.diff.judge.measure import Sides, measure
from profcompare.diff.judge.repeats import seen_by_repeats
from profcompare.diff.judge.stated import stated_noise
from profcompare.diff.judge.sums import Parts, judge_sum
from profcompare.diff.match.shapes import Matched
from profcompare.diff.results import BETTER, MISSING, UNSURE, WORSE, Judgement
from profcompare.model.run import Array
from profcompare.summary.summary import Summary


class Costs:
    """`wholes` are the two runs before any choice of kernels."""

    def __init__(self, matched: Matched, wholes: Sequence[Summary], conditions: Conditions) -> None:
        self.cells = matched.cells
        self.sides = measure(matched, conditions.clock_ratios)
        self.distributions = Distributions(matched, self.sides, conditions.clock_ratios)
        self._new_code = conditions.new_code[self.cells.row]
        self._stated_noise = stated_noise(matched) if conditions.are_benchmarks else None
        self._witnesses = Witnesses(wholes, conditions.same_gpu)
        before, after = self.sides
        self.is_compared = ~np.isnan(after.typical_time - before.typical_time)
        self._weights = np.where(self.is_compared, before.mean_calls, 0)

        self._setting = Setting(
            run_time=np.nansum(wholes[0].steady.duration * wholes[0].groups.calls)
            / wholes[0].repeats,
            same_gpu=conditions.same_gpu,
            same_timer=conditions.same_timer,
        )
        changes = self._cell_changes()
        compared = [changes[cell] for cell in np.flatnonzero(self.is_compared)]
        # Nothing says of a benchmark that its code is unchanged, so none is a control.
        if conditions.same_gpu and not conditions.are_benchmarks:
            self._setting = replace(
                self._setting,
                noise_if_slower=measured_noise(compared, against=1),
                noise_if_faster=measured_noise(compared, against=-1),
            )
            changes = self._cell_changes()
        self.of_cells = list(map(evidence.judge, changes))
        self.parts = self._parts(changes)

    def of_pools(self, pools: Array, size: int) -> list[Judgement]:
        """Like for like: each cell weighs as much as the baseline called it."""
        compared = np.flatnonzero(self.is_compared)
        members = pd.Series(compared).groupby(pools[compared]).indices
        changes: list[TimeChange] = []
        if len(members) < len(compared):
            pooled = [side.pooled(pools, self._weights, size) for side in self.sides]
            is_whole = np.bincount(pools, self.cells.is_whole_kernel, size) > 0
            changes = self._changes(pooled, is_whole, np.bincount(pools, self._new_code, size) > 0)
        judgements = [Judgement(MISSING)] * size
        for pool, at in members.items():
            cells = compared[at]
            if len(cells) == 1:
                judgements[pool] = self.of_cells[cells[0]]
            else:
                judgements[pool] = self._of_pool(changes[pool], cells)
        return judgements

    def _of_pool(self, change: TimeChange, cells: Array) -> Judgement:
        launches = self.distributions.of_pool(cells, change.rise > 0)
        judgement = evidence.judge(replace(change, launches=launches))
        if judgement.is_confirmed:
            return judgement
        parts = self.parts.take(cells)
        verdict, basis = judge_sum(parts, thresholds.SUM_OF_KERNEL)
        if verdict in (BETTER, WORSE):
            return replace(judgement, verdict=verdict, basis=basis, reason="")
        if verdict == UNSURE and parts.doubt.any():
            most_doubtful = self.of_cells[cells[np.abs(parts.doubt).argmax()]]
            return replace(judgement, verdict=UNSURE, reason=most_doubtful.reason)
        return judgement

    def _changes(
        self, sides: Sides, new_shape: Array, new_code: Array, of_cells: bool = False
    ) -> list[TimeChange]:
        before, after = sides
        cycles, repeats = self._witnesses.seen(sides), seen_by_repeats(before.time, after.time)
        stands_out = learned.stands_out(sides)
        calls = np.minimum(before.mean_calls, after.mean_calls).tolist()
        spiky = [statistics.typical(side.time_with_spikes) for side in sides]
        times = zip(before.typical_time.tolist(), after.typical_time.tolist(), strict=True)
        changes = []
        for at, (old, new) in enumerate(times):
            launches = None
            if of_cells:
                launches = self.distributions.of(at, new > old, spiky[1][at] - spiky[0][at])
            changes.append(
                TimeChange(
                    before=old,
                    after=new,
                    calls=calls[at],
                    launches=launches,
                    cycles=cycles[at],
                    repeats=repeats[at],
                    stands_out=stands_out[at],
                    new_shape=new_shape[at],
                    new_code=new_code[at],
                    setting=self._setting,
                )
            )
        return changes

    def _cell_changes(self) -> list[TimeChange]:
        whole = self.cells.is_whole_kernel
        changes = self._changes(self.sides, whole, self._new_code, of_cells=True)
        if self._stated_noise is None:
            return changes
        stated = zip(changes, self._stated_noise, strict=True)
        return [replace(change, stated_noise=noise) for change, noise in stated]

    def _parts(self, changes: list[TimeChange]) -> Parts:
        """Each cell at the baseline's calls."""
        doubt = np.zeros(len(changes))
        for cell, (change, judgement) in enumerate(zip(changes, self.of_cells, strict=True)):
            if judgement.reason == reasons.SPIKE and change.launches:
                doubt[cell] = change.launches.rise_with_spikes
            elif judgement.verdict == UNSURE:
                doubt[cell] = change.rise
        before, after = (np.nan_to_num(side.typical_time) for side in self.sides)
        return Parts(
            before=self._weights * before,
            rise=self._weights * (after - before),
            calls=self._weights,
            confirmed=np.array([one.is_confirmed for one in self.of_cells], dtype=bool),
            credible=np.array([not evidence.what_speaks_against(x) for x in changes], dtype=bool),
            doubt=self._weights * doubt,
        )
