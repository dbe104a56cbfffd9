"""The causes of a kernel's change in time, the best first. docs/causes.md has the method.

All reasoning goes from the slower run to the faster, so swapping the runs cannot change the answer.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from profcompare.diff.explain import limits
from profcompare.diff.explain.kernel import Certainty, KernelChange, Profile
from profcompare.diff.explain.rules import Rule, Sign, figures, rules

LEAST_SHARE = 0.1  # of the change in time, for a cause to be named
FURTHER_SHARE = 0.3  # for it to be named after another
ROOT_SHARE = 0.25  # of its effect's size, for a cause to take that effect's place
UNMEASURED_SHARE = 0.7  # of the time, that a unit is assumed to take if it was not measured
MOST_CAUSES, MOST_FIGURES = 3, 3
_FROM_NOTHING = 1e6  # the ratio of something to 0


@dataclass(frozen=True)
class Figure:
    key: str  # of a metric
    before: float
    after: float


@dataclass(frozen=True)
class Cause:
    key: str
    is_gain: bool  # the second run is the better one in this respect
    share: float  # of the change in time that it can account for, up to 1; NaN if time is level
    figures: tuple[Figure, ...] = ()  # the first is the one that shows it
    is_inferred: bool = False  # from stand-ins, as the counters that show it were not collected

    @property
    def words(self) -> str:
        """Such as `better coalescing`."""
        rule = rules()[self.key]
        return rule.gain if self.is_gain else rule.loss

    @property
    def is_premise(self) -> bool:
        """The runs are not alike enough for any other cause to mean much."""
        return rules()[self.key].is_premise


def rank_causes(change: KernelChange) -> list[Cause]:
    is_gain = change.after.time < change.before.time
    is_level = change.certainty is Certainty.LEVEL
    if not change.same_gpu:
        return [Cause("gpu", is_gain, share=math.nan if is_level else 1.0)]
    if is_level:
        return _differences(change, is_gain)
    # Where neither the time nor the code is known to differ, much else can move by chance.
    is_known = change.certainty is Certainty.REAL or change.other_code
    found = _Step(change, is_gain).causes([x for x in rules().values() if is_known or x.is_exact])
    return _premise(found) or _worth_naming(found)


def _premise(causes: Iterable[Cause]) -> list[Cause]:
    return [cause for cause in causes if cause.is_premise][:1]


def _worth_naming(causes: list[Cause]) -> list[Cause]:
    ranked = _without_effects([cause for cause in causes if cause.share >= LEAST_SHARE])
    named = ranked[:1]
    for cause in ranked[1:]:
        if cause.share >= FURTHER_SHARE and not rules()[cause.key].is_last_resort:
            named.append(cause)
    return named[:MOST_CAUSES]


def _differences(change: KernelChange, is_gain: bool) -> list[Cause]:
    """Level time leaves nothing to account for, but what repeats exactly is worth telling."""
    exact = [rule for rule in rules().values() if rule.is_exact]
    found: dict[str, Cause] = {}
    for direction in (is_gain, not is_gain):
        for cause in _without_effects(_Step(change, direction).causes(exact)):
            found.setdefault(cause.key, replace(cause, share=math.nan))
    return _premise(found.values()) or list(found.values())[:MOST_CAUSES]


def _without_effects(causes: list[Cause]) -> list[Cause]:
    """The largest first. They come in the file's order, in which a cause is before its effects."""
    weights: dict[Cause, float] = {}
    for cause in causes:
        for root in weights:
            if cause.key in rules()[root.key].explains and root.share >= ROOT_SHARE * cause.share:
                weights[root] = max(weights[root], cause.share)
                break
        else:
            weights[cause] = cause.share
    return sorted(weights, key=lambda cause: -weights[cause])


class _Step:
    """From the slower run to the faster."""

    def __init__(self, change: KernelChange, is_gain: bool) -> None:
        self.change, self.is_gain = change, is_gain
        self.slow, self.fast = change.before, change.after
        if not is_gain:
            self.slow, self.fast = self.fast, self.slow

    def causes(self, candidates: list[Rule]) -> list[Cause]:
        """Each with the sign that gives it the largest size."""
        found = []
        for rule in candidates:
            sized = [(self.share(sign), sign) for sign in rule.signs if self.shows(sign)]
            if sized:
                share, sign = max(sized, key=lambda entry: entry[0])
                found.append(
                    Cause(
                        key=rule.key,
                        is_gain=self.is_gain,
                        share=share,
                        figures=self.evidence(sign),
                        is_inferred=bool(sign.without),
                    )
                )
        return found

    def metric(self, figure: str) -> str | None:
        """The first of a figure's metrics that both runs have, and that is not 0 in both."""
        known = [
            key
            for key in figures().get(figure, [figure])
            if key in self.slow.values and key in self.fast.values
        ]
        for key in known:
            if self.slow[key] or self.fast[key]:
                return key
        return known[0] if known else None

    def lookup(self, name: str) -> float:
        """The value of `slow.FIGURE`, `fast.FIGURE` or `ratio.FIGURE` in a formula."""
        if name in ("renamed", "other_code"):
            return float(getattr(self.change, name))
        which, figure = name.split(".", 1)
        slow, fast = (self.value(profile, figure) for profile in (self.slow, self.fast))
        return {"slow": slow, "fast": fast, "ratio": _ratio(slow, fast)}[which]

    def value(self, profile: Profile, figure: str) -> float:
        if figure == "time":
            return profile.time
        if figure == "busiest":
            return limits.busiest_share(profile)
        key = self.metric(figure)
        return profile[key] if key else math.nan

    def factor(self, sign: Sign) -> float:
        slow, fast = (self.value(profile, sign.figure) for profile in (self.slow, self.fast))
        return _ratio(fast, slow) if sign.is_raised else _ratio(slow, fast)

    def shows(self, sign: Sign) -> bool:
        key = self.metric(sign.figure)
        if not key or not self.moved(key) or self.factor(sign) < sign.factor:
            return False
        if any(self.metric(figure) for figure in sign.without):
            return False
        holds = all(condition.holds(self.lookup) for condition in sign.when)
        return holds and not any(condition.holds(self.lookup) for condition in sign.unless)

    def moved(self, key: str) -> bool:
        """Where both the code and the time are known to differ, noise is no likely reason."""
        is_other_kernel = self.change.other_code and self.change.certainty is not Certainty.LEVEL
        return is_other_kernel or key in self.change.changed

    def share(self, sign: Sign) -> float:
        """Of the change in time."""
        removed = 1 - 1 / self.factor(sign)
        if sign.removes:
            removed = float(sign.removes.evaluate(self.lookup))
        saved = self.saved(removed, sign.through) if sign.through else removed
        if sign.at_most:
            saved = min(saved, float(sign.at_most.evaluate(self.lookup)))  # NaN sets no bound
        if not saved > 0:
            return 0.0
        if self.change.certainty is Certainty.LEVEL:
            return saved
        gained = 1 - self.fast.time / self.slow.time
        return min(saved / gained, 1.0) if gained > 0 else 0.0

    def saved(self, removed: float, path: tuple[str, ...]) -> float:
        """The share of the slower run's time that taking this much off a path's work can save.

        A unit or a stall saves no more than it took, nor more than it was seen to lose.
        """
        savings = [0.0 if self.metric(path[0]) else removed * UNMEASURED_SHARE]
        shorter = _ratio(self.fast.time, self.slow.time)
        for key in filter(self.metric, path):
            took, takes = (limits.share_where_used(side, key) for side in (self.slow, self.fast))
            takes *= shorter
            savings.append(min(removed * took, took - takes))
        return max(savings)

    def lifted_cap(self) -> str:
        """The launch fact that caps the slower run's occupancy, if the faster has a higher cap."""
        is_lifted = self.fast["occupancy.possible"] > self.slow["occupancy.possible"]
        return limits.capping_fact(self.slow) if is_lifted else ""

    def with_largest_part(self, sign: Sign) -> list[str]:
        """The figure, and its part that fell most. The part leads if it is most of the fall."""
        falls = {x: self.slow[x] - self.fast[x] for x in sign.parts if self.metric(x)}
        if not falls:
            return [sign.figure]
        part = max(falls, key=falls.__getitem__)
        whole = self.value(self.slow, sign.figure) - self.value(self.fast, sign.figure)
        return [part, sign.figure] if falls[part] > whole / 2 else [sign.figure, part]

    def evidence(self, sign: Sign) -> tuple[Figure, ...]:
        shown = [self.lifted_cap() if x == "limiter" else x for x in sign.show]
        keys = dict.fromkeys(map(self.metric, (*self.with_largest_part(sign), *shown)))
        before, after = self.change.before, self.change.after
        moved = [key for key in keys if key and _differ(before[key], after[key])]
        return tuple(Figure(key, before[key], after[key]) for key in moved[:MOST_FIGURES])


def _ratio(above: float, below: float) -> float:
    if below == 0 and not math.isnan(above):
        return _FROM_NOTHING if above else 1.0
    return above / below


def _differ(one: float, other: float) -> bool:
    return not math.isclose(one, other, rel_tol=0.005)
