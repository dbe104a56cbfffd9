"""Every nanosecond of both runs, in parts that are judged: the cost of calls, and other work.

Times are steady, and for captures of the baseline's length.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from profcompare.diff import thresholds
from profcompare.diff.judge import evidence, reasons, statistics
from profcompare.diff.judge.company import Overlap, collective_cells
from profcompare.diff.judge.conditions import Conditions
from profcompare.diff.judge.costs import Costs
from profcompare.diff.judge.repeats import seen_by_repeats
from profcompare.diff.judge.sums import Parts, judge_sum
from profcompare.diff.match.shapes import Matched
from profcompare.diff.match.sizes import without_counterpart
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
from profcompare.model.kernel_names import is_of_runtime
from profcompare.model.run import Array


@dataclass(frozen=True, eq=False)
class _Extra:
    """By cell, the launches that one side has and the other lacks."""

    calls: Array
    time: Array
    time_with_spikes: Array


class Account:
    def __init__(
        self, matched: Matched, costs: Costs, kernels: Sequence[Judgement], conditions: Conditions
    ) -> None:
        self._matched, self._costs, self._conditions = matched, costs, conditions
        self._rows = matched.cells.row
        names = [
            new or old or "" for old, new in zip(*(x.names for x in matched.runs), strict=True)
        ]
        self._of_runtime = np.array(list(map(is_of_runtime, names)))[self._rows]
        self._overlap = Overlap(matched)
        before, after = costs.sides
        self._shared_calls = np.minimum(before.mean_calls, after.mean_calls)
        self._cost = self._cost_parts(kernels)
        # Calls that vary as much among the repeats of one side are no change in the work.
        differ = statistics.apart(before.calls, after.calls)
        self.left_out = without_counterpart(matched, conditions.are_benchmarks)  # by row
        differ &= ~self.left_out[self._rows]
        self._lost, self._gained = (self._extra(side, differ) for side in (0, 1))

    def judge(self, rows: Sequence[int] | None = None) -> Judgement:
        """The total time of these rows, or of all."""
        return self.judge_cells(self._cells_of(rows))

    @np.errstate(all="ignore")
    def judge_cells(self, cells: Array) -> Judgement:
        if self._lacks_times(cells) or self._is_all_left_out(cells):
            return Judgement(MISSING)
        judgement = self._overlap.of_sum(cells, self._judge(cells))
        if judgement.verdict in (NOISE, SAME) and self._is_reclocked(cells):
            return replace(judgement, verdict=CHANGED, reason=reasons.OTHER_CLOCK, in_cycles=True)
        return replace(judgement, in_cycles=self._is_reclocked(cells))

    @np.errstate(all="ignore")
    def gpus(self, rows: Sequence[int] | None = None) -> list[Slice]:
        """Those whose total changed for real, the slowest first."""
        names, place = self._matched.cells.place_names, self._matched.cells.place
        if len(names) < 2:
            return []
        # A GPU whose collectives take longer is waiting for another.
        own_work = self._cells_of(rows) & ~collective_cells(self._matched)
        cells = [own_work & (place == number) for number in range(len(names))]
        totals = [self._judge(of_gpu) for of_gpu in cells]
        busiest = max(total.before for total in totals)
        found = []
        for name, of_gpu, total in zip(names, cells, totals, strict=True):
            # Work that moved to a GPU with time to spare holds nothing up.
            if total.after <= (1 + thresholds.SLICE_SHARE) * busiest:
                total = self._judge(of_gpu, with_work=False)
            total = self._overlap.of_sum(of_gpu, total)
            if total.is_confirmed:
                found.append(Slice("gpu", name, total))
        return sorted(found, key=lambda one: -one.judgement.percent)

    def rises(self) -> Array:
        """By row."""
        return np.bincount(self._rows, self.rises_of_cells(), len(self._matched.paired) - 1)

    def rises_of_cells(self) -> Array:
        return self._cost.rise + self._gained.time - self._lost.time

    @np.errstate(all="ignore")
    def parts(self, rows: Sequence[int] | None = None) -> dict[str, Judgement]:
        """The whole before and after each kind of change alone, with a verdict on that."""
        cells, matched = self._cells_of(rows), self._matched
        whole = self._judge(cells).before
        work = self._gained.time - self._lost.time
        in_baseline = np.array([name is not None for name in matched.runs[0].names])[self._rows]
        paired, reshaped = (
            matched.paired[self._rows],
            (matched.mixed | matched.reshaped)[self._rows],
        )
        kinds = {
            "added": ~in_baseline,
            "removed": in_baseline & ~paired,
            "calls": paired & ~reshaped,
            "mix": paired & reshaped,
        }
        parts = {}
        for kind, of_kind in kinds.items():
            rise = work[cells & of_kind].sum()
            alone = replace(self._work(cells & of_kind), before=np.array([whole, 0]))
            verdict, _ = judge_sum(alone, thresholds.SUM_OF_RUN)
            parts[kind] = Judgement(verdict, before=whole, after=whole + rise)
        cost = self._judge(cells, with_work=False)
        rise = cost.after - cost.before
        return parts | {"cost_per_call": Judgement(cost.verdict, before=whole, after=whole + rise)}

    @np.errstate(all="ignore")
    def has_vanished(self, rows: Sequence[int] | None = None, moved: Sequence[int] = ()) -> bool:
        """Whether nearly all the baseline's launches are gone, with nothing in their place.

        `moved` are the rows whose work is known to be done elsewhere.
        """
        cells, matched = self._cells_of(rows), self._matched
        before, after = (np.nan_to_num(side.typical_time) * cells for side in self._costs.sides)
        old_calls, summary = self._costs.sides[0].mean_calls, matched.runs[1].summary
        calls = summary.groups.calls.to_numpy() / summary.repeats  # of the capture as it is
        surplus = np.bincount(matched.cells.of_groups[1], calls, len(cells)) - old_calls
        lost = np.maximum(-surplus, 0) * ~np.isin(self._rows, moved)
        gone = lost * before
        if not gone.sum() > thresholds.VANISHED * (old_calls * before).sum():
            return False
        gained = np.maximum(surplus, 0) * (cells & ~self._of_runtime)
        takes_time = (gained * after).sum() >= thresholds.REPLACED * gone.sum()
        return not (takes_time or 2 * gained.sum() >= lost[gone.argmax()])

    def _cells_of(self, rows: Sequence[int] | None) -> Array:
        return np.ones(len(self._rows), dtype=bool) if rows is None else np.isin(self._rows, rows)

    def _judge(self, cells: Array, with_work: bool = True) -> Judgement:
        cost = self._cost.take(cells & self._costs.is_compared)
        interval = None
        if min(len(side.time) for side in self._costs.sides) >= thresholds.ENOUGH_REPEATS:
            cost, interval = self._by_repeats(cost, cells & self._costs.is_compared)
        parts = cost.followed_by(self._work(cells if with_work else np.zeros_like(cells)))
        parts = parts.take((parts.before > 0) | (parts.rise != 0))
        verdict, basis = judge_sum(parts, thresholds.SUM_OF_RUN)
        before, rise = parts.before.sum(), parts.rise.sum()
        return Judgement(
            verdict=verdict,
            before=before,
            after=before + rise,
            basis=basis,
            reason=self._why_unsure(cells, rise) if verdict == UNSURE else "",
            interval=interval if rise == cost.rise.sum() else None,
        )

    def _cost_parts(self, kernels: Sequence[Judgement]) -> Parts:
        """Each cell at the calls that both runs made. It is as real as its kernel is."""
        own = self._costs.parts
        scale = np.nan_to_num(self._shared_calls / own.calls, posinf=0)
        verdicts = np.array([one.verdict for one in kernels], dtype=object)[self._rows]
        by_slices = np.array([one.basis == "slices" for one in kernels])[self._rows]
        of_kernel = (verdicts == BETTER) | (verdicts == WORSE)
        confirmed = np.where(by_slices, own.confirmed, of_kernel)
        doubt = np.where(verdicts == UNSURE, np.where(own.doubt == 0, own.rise, own.doubt), 0)
        return Parts(
            before=scale * own.before,
            rise=scale * own.rise,
            calls=scale * own.calls,
            confirmed=confirmed & ~self._of_runtime,
            credible=own.credible & ~self._of_runtime,
            doubt=scale * np.where(confirmed & self._of_runtime, own.rise, doubt),
        )

    def _extra(self, side: int, differ: Array) -> _Extra:
        measured = self._costs.sides[side]
        calls = np.where(differ, measured.mean_calls - self._shared_calls, 0)
        calls[calls < 1e-9 * self._shared_calls] = 0  # what is left of dividing by a factor
        return _Extra(
            calls=calls,
            time=np.nan_to_num(calls * measured.typical_time),
            time_with_spikes=np.nan_to_num(calls * statistics.typical(measured.time_with_spikes)),
        )

    def _work(self, cells: Array) -> Parts:
        """What came against what went: one part for the program, and one for the runtime."""
        own = cells & ~self._of_runtime
        before, rise = self._net_work(own)
        launches = min(self._lost.calls[own].sum(), self._gained.calls[own].sum())
        has_witness = launches >= thresholds.ENOUGH_CALLS or self._cycles_show(own, before, rise)
        needed = thresholds.NOTABLE.share if has_witness else evidence.far_beyond_noise(launches)
        size, shorter = abs(rise), min(before, before + rise)
        confirmed = self._conditions.same_timer and size >= max(
            needed * shorter, thresholds.NOTABLE.nanoseconds
        )
        is_doubtful = not confirmed and thresholds.NOTABLE.is_reached(size, shorter)
        runtime_before, runtime_rise = self._net_work(cells & self._of_runtime)
        return Parts(
            before=np.array([before, runtime_before]),
            rise=np.array([rise, runtime_rise]),
            calls=np.array([launches, 0]),
            confirmed=np.array([confirmed, False]),
            credible=np.array([self._conditions.same_timer, False]),
            doubt=np.array([rise if is_doubtful else 0, runtime_rise]),
        )

    def _cycles_show(self, cells: Array, before: float, rise: float) -> bool:
        """Whether a cycle counter moved with the time, from the lost work to the gained."""
        for name in self._costs.sides[0].cycles:
            lost, gained = (
                np.nansum((extra.calls * statistics.typical(side.cycles[name]))[cells])
                for extra, side in zip((self._lost, self._gained), self._costs.sides, strict=True)
            )
            if not lost or not gained:  # work that only came or only went is a fact
                return True
            if np.log(gained / lost) / np.log1p(rise / before) >= thresholds.CYCLES_MUST_SHOW:
                return True
        return False

    def _net_work(self, cells: Array) -> tuple[float, float]:
        """Unlike launches lose unlike outliers, so only what holds with and without them counts."""
        lost, gained = self._lost, self._gained
        steady = gained.time[cells].sum() - lost.time[cells].sum()
        spiky = gained.time_with_spikes[cells].sum() - lost.time_with_spikes[cells].sum()
        return lost.time[cells].sum(), float(np.median([steady, spiky, 0]))

    def _by_repeats(self, cost: Parts, cells: Array) -> tuple[Parts, tuple[float, float] | None]:
        """The runs' totals can differ significantly although no single kernel's times do."""
        pools, weights = np.zeros(len(cells), dtype=int), self._shared_calls * cells
        totals = [side.pooled(pools, weights, 1).time for side in self._costs.sides]
        (repeats,) = seen_by_repeats(*totals)
        shorter = cost.before.sum() + min(cost.rise.sum(), 0)
        if repeats.significant and thresholds.BY_REPEATS.is_reached(abs(cost.rise.sum()), shorter):
            # As for one kernel, only another timer or cycle counters can speak against repeats.
            has_cycles = all(side.cycles for side in self._costs.sides)
            unopposed = ~self._of_runtime[cells] & (self._conditions.same_timer and not has_cycles)
            cost = replace(cost, confirmed=cost.confirmed | cost.credible | unopposed)
        return cost, repeats.interval

    def _why_unsure(self, cells: Array, rise: float) -> str:
        if not self._conditions.same_timer:
            return reasons.OTHER_TIMER
        moves = self.rises_of_cells()
        if rise and moves[cells & self._of_runtime].sum() / rise > 0.5:
            return reasons.ONLY_RUNTIME
        doubts = np.abs(self._cost.doubt) * (cells & ~self._of_runtime)
        own_reason = self._costs.of_cells[doubts.argmax()].reason if doubts.any() else ""
        return own_reason or reasons.UNCONFIRMED_PARTS

    def _is_all_left_out(self, cells: Array) -> bool:
        return bool(cells.any() and self.left_out[self._rows[cells]].all())

    def _lacks_times(self, cells: Array) -> bool:
        """Whether a run has no times for much of its work. One lost launch is not much."""
        for side, other in (self._costs.sides, self._costs.sides[::-1]):
            calls, time = side.mean_calls[cells], side.typical_time[cells]
            untimed = np.isnan(time) & (calls > 0)
            timed = np.nansum(calls * time)
            if untimed.any() and not timed:
                return True
            if calls[untimed].sum() > 1 and not self._conditions.are_benchmarks:
                guess = np.nan_to_num(other.typical_time[cells], nan=timed / calls[~untimed].sum())
                lacking = (calls * guess)[untimed].sum()
                if lacking > thresholds.MOST_UNTIMED * (lacking + timed):
                    return True
        return False

    def _is_reclocked(self, cells: Array) -> bool:
        """Whether judging in cycles moves the total."""
        after = (self._cost.before + self._cost.rise)[cells]
        own_time = after / self._conditions.clock_ratios[self._rows[cells]]
        return thresholds.BY_CYCLES.is_reached(abs(own_time.sum() - after.sum()), after.sum())
