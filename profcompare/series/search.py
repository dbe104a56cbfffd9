"""The shifts in one figure that stand up to scrutiny. docs/history.md gives the reasons."""

import math
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from profcompare.diff import thresholds
from profcompare.diff.thresholds import Floor
from profcompare.model.run import Array
from profcompare.series.results import DRIFT, SPIKE, STEP, Shift
from profcompare.series.shifts import shifts_in

_MEDIAN_DIFFERENCE, _MEAN_DIFFERENCE = 0.954, 1.128  # of two normal values, in deviations
_BORROWED_RUNS = 3  # the weight of the usual noise, beside a series' own runs
_NEAR = 10  # runs on either side of a shift, that give its levels


@dataclass(frozen=True, kw_only=True)
class Search:
    """How to look at one kind of series."""

    floor: Floor
    spike_floor: Floor
    least_noise: float
    usual_noise: float = 0  # of series like it, which steadies what few runs say of its own

    def shifts(self, values: Array, agreed: Array, stretches: list[slice]) -> list[Shift]:
        """`agreed` is what the timer and the cycle counters agree on. Both series must show it."""
        found = []
        for stretch in stretches:
            runs = stretch.start + np.flatnonzero(~np.isnan(values[stretch]))
            if len(runs) >= thresholds.FEWEST_RUNS:
                for one in self._in_stretch(values[runs], agreed[runs]):
                    found.append(replace(one, first=int(runs[one.first]), last=int(runs[one.last])))
        return found

    def _in_stretch(self, values: Array, agreed: Array) -> list[Shift]:
        least = math.log1p(self.floor.share) / 2
        both = [np.log1p(values), np.log1p(agreed)]  # which keeps a count of 0
        if min(map(np.ptp, both)) < least:
            return []
        noises = list(map(self._noise, both))
        suspects = shifts_in(both[np.argmin(noises)], min(noises), least)
        starts = [one.first for one in suspects if one.kind != SPIKE]
        found = []
        for one in suspects:
            start = max([one.first - _NEAR, 0, *(at for at in starts if at < one.first)])
            stop = min([one.last + _NEAR, len(values), *(at for at in starts if at > one.last)])
            suspect = replace(one, before=math.expm1(one.before), after=math.expm1(one.after))
            timed, witnessed = (_Around.of(x, suspect, start, stop) for x in (values, agreed))
            # A line fixes the ends of a drift better than the few runs there do.
            shift = suspect if one.kind == DRIFT else timed.shift
            if _stands_up(suspect, timed, witnessed) and self._is_large(shift, timed):
                found.append(shift)
        return found

    def _noise(self, logs: Array) -> float:
        own = noise_of(logs, max(self.usual_noise, self.least_noise))
        usual, runs = self.usual_noise or own, len(logs)
        variance = (runs * own**2 + _BORROWED_RUNS * usual**2) / (runs + _BORROWED_RUNS)
        return min(max(math.sqrt(variance), self.least_noise), thresholds.MOST_SPREAD)

    def _is_large(self, shift: Shift, around: "_Around") -> bool:
        size, shorter = abs(shift.rise), min(shift.before, shift.after)
        if shift.kind == SPIKE:
            return self.spike_floor.is_reached(size, shorter)
        is_brief = shift.kind == STEP and around.fewest <= thresholds.LASTING_RUNS
        return self.floor.is_reached(size / 2 if is_brief else size, shorter)


@dataclass(frozen=True, eq=False)
class _Around:
    """The runs at the two levels of a shift, in one series."""

    shift: Shift  # with their medians for its levels
    old: Array
    new: Array
    series: Array

    @classmethod
    def of(cls, series: Array, shift: Shift, start: int, stop: int) -> "_Around":
        old, new = series[start : shift.first], series[shift.last : stop]
        if shift.kind == SPIKE:
            old, new = np.concatenate([old, new[1:]]), series[shift.first : shift.last + 1]
        shift = replace(shift, before=float(np.median(old)), after=float(np.median(new)))
        return cls(shift=shift, old=old, new=new, series=series)

    @property
    def fewest(self) -> int:
        return min(len(self.old), len(self.new))

    def is_clean(self) -> bool:
        """Few runs of either level lie nearer to the other."""
        middle, sign = (self.shift.before + self.shift.after) / 2, np.sign(self.shift.rise)
        wrong = sign * (self.old - middle) > 0, sign * (self.new - middle) < 0
        return all(side.mean() <= thresholds.STRAY_RUNS for side in wrong)

    def could_be_chance(self) -> bool:
        """Some kernels flip between two times, and then a few runs in a row can be alike."""
        series = self.series
        for level, runs in ((self.shift.before, self.old), (self.shift.after, self.new)):
            reach = abs(self.shift.rise) / 4
            visits = [len(list(x)) for there, x in groupby(abs(series - level) < reach) if there]
            brief = sum(x for x in visits if x <= thresholds.LASTING_RUNS and x < max(visits))
            streak = np.count_nonzero(abs(runs - level) < 2 * reach)
            if len(series) * (brief / len(series)) ** streak > thresholds.STREAK_CHANCE:
                return True
        return False


def _stands_up(suspect: Shift, timed: _Around, witnessed: _Around) -> bool:
    shown = [one.shift.rise / suspect.rise for one in (timed, witnessed)]
    if min(shown) < thresholds.CYCLES_MUST_SHOW * max(1, *shown):
        return False
    if suspect.kind == STEP and timed.could_be_chance():
        return False
    return suspect.kind == SPIKE or witnessed.is_clean()


def noise_of(logs: Array, least: float) -> float:
    """From the differences between neighbours. Those of steps and spikes count for little."""
    differences = np.diff(logs)
    sizes = np.abs(differences - np.median(differences))
    rough = max(np.median(sizes) / _MEDIAN_DIFFERENCE, least)
    capped = np.minimum(sizes, thresholds.SPIKE_DEVIATIONS * rough)
    return float(capped.sum() / (len(capped) - 1) / _MEAN_DIFFERENCE)
