"""Is one value beyond one limit, and how bad is that?"""

import math
from dataclasses import dataclass, replace

from profcompare.diff import thresholds
from profcompare.diff.judge import reasons
from profcompare.diff.results import (
    BETTER,
    NOISE,
    REAL,
    TOTAL,
    UNSURE,
    WORSE,
    Comparison,
    Diff,
    Judgement,
    Slice,
)
from profcompare.gate import elapsed
from profcompare.gate.outcome import Finding, Reading
from profcompare.gate.policy import FAIL, IGNORE, WARN, Limit, Rule
from profcompare.model.kernel_names import is_of_runtime
from profcompare.model.timeline import NO_OPERATOR, NO_RANGE
from profcompare.summary import timeline

_COST_PER_CALL = ("time.mean", "wave.kernel_time")
_BRANCHES, _ALL_INSTRUCTIONS = "instructions.branch", "instructions.executed"
_STEADY = "These times leave out warm-up and outliers."


@dataclass(frozen=True)
class Trial:
    """One limit of one rule, to be tried on rows."""

    comparison: Comparison
    rule: Rule
    limit: Limit
    key: str  # the rule's metric, as these runs spell it
    heeded: list[int]  # the rows that the policy does not ignore

    @property
    def diff(self) -> Diff:
        return self.comparison.diffs[0]

    def finding(self, row: int, reading: Reading) -> Finding:
        rule = self.rule
        return Finding(rule.severity, row, rule.name, reading, metric=self.key, limit=self.limit)

    def plain_reading(self, row: int) -> Reading:
        diff, at = self.diff, (row, self.comparison.column[self.key])
        return Reading(diff.verdicts[at], diff.before[at], diff.after[at], diff.change[at])


def findings_on(trial: Trial, row: int) -> list[Finding]:
    if not trial.limit.is_change:
        found = [_beyond_bound(trial, row)]
    elif trial.key in timeline.KEYS:
        return _beyond_elapsed(trial, row)
    elif trial.rule.per_iteration:
        found = _beyond_total(trial, row)
    elif trial.rule.is_default and trial.key == "time.mean" and trial.comparison.rows_are_sums:
        found = _beyond_sum(replace(trial, key="time.total"), row)
    elif trial.key in _COST_PER_CALL and trial.comparison.time_key(row) == "time.mean":
        found = _beyond_cost(trial, row)
    else:
        finding = trial.finding(row, trial.plain_reading(row))
        found = [_if_beyond(trial, finding, trial.diff.judgements[row].reason)]
    excused = [_excused(trial, finding) for finding in found if finding]
    return [finding for finding in excused if finding.severity != IGNORE]


def slower_replacements(trial: Trial) -> list[Finding]:
    """Kernels that took the place of others are held to the limit together."""
    found, heeded = [], set(trial.heeded)
    whole_run = judged_total(trial, trial.comparison.size)
    least = thresholds.REPLACEMENT_SHARE * whole_run.before
    for one in trial.diff.replacements:
        exchange, judgement = one.exchange, one.judgement
        fails_alone = any(_fails_on_its_cost(trial, row) for row in exchange.kept)
        is_due = exchange.is_located and heeded.issuperset(exchange.rows) and not fails_alone
        # If the total did not rise, the work may well have come from other kernels still.
        if is_due and min(judgement.rise, whole_run.rise) >= least:
            finding = trial.finding((exchange.added or exchange.kept)[0], _reading(judgement))
            finding = replace(finding, metric="time.total", part="with what it replaced")
            found.append(_if_beyond(trial, finding, judgement.reason))
    return [finding for finding in found if finding]


def _fails_on_its_cost(trial: Trial, row: int) -> bool:
    cost = trial.diff.judgements[row]
    return cost.verdict == WORSE and trial.limit.is_exceeded_by(cost.rise, cost.percent)


def judged_total(trial: Trial, row: int) -> Judgement:
    if row < trial.comparison.size:
        return trial.diff.account.judge([row])
    if len(trial.heeded) < trial.comparison.size:
        return trial.diff.account.judge(trial.heeded)
    return trial.diff.judgements[TOTAL]


def _reading(judgement: Judgement) -> Reading:
    return Reading(judgement.verdict, judgement.before, judgement.after, judgement.percent)


def _beyond_bound(trial: Trial, row: int) -> Finding | None:
    """A ceiling or a floor applies to the plain value, and needs no baseline."""
    comparison = trial.comparison
    before, after = (comparison.value(comparison.sides[at], row, trial.key) for at in (0, -1))
    if not trial.limit.excludes(after):
        return None
    if not comparison.diffs:
        return trial.finding(row, Reading(after=after))
    return trial.finding(row, replace(trial.plain_reading(row), before=before, after=after))


def _beyond_total(trial: Trial, row: int) -> list[Finding | None]:
    judgement = judged_total(trial, row)
    rows = [row] if row < trial.comparison.size else trial.heeded
    finding = replace(trial.finding(row, _reading(judgement)), rows=tuple(rows))
    whole = _if_beyond(trial, finding, judgement.reason)
    gpus = trial.diff.account.gpus(rows) if trial.rule.each else []
    return _or_slices(trial, row, whole, gpus)


def _beyond_elapsed(trial: Trial, row: int) -> list[Finding]:
    for judgement in elapsed.judgements(trial.comparison, trial.key):
        finding = trial.finding(row, _reading(judgement))
        if beyond := _if_beyond(trial, finding, judgement.reason):
            return [beyond]
    return []


def _beyond_sum(trial: Trial, row: int) -> list[Finding | None]:
    """An operator or a range. Where it takes other launches, a small one fails nothing."""
    judgement = trial.diff.judgements[row]
    whole = _if_beyond(trial, trial.finding(row, _reading(judgement)), judgement.reason)
    found = _or_slices(trial, row, whole, trial.diff.slices.get(row, []))
    if trial.diff.verdicts[row, trial.comparison.column["time.mean"]] == WORSE:
        return found
    least = thresholds.REPLACEMENT_SHARE * trial.diff.judgements[TOTAL].before
    if trial.comparison.name(row) in (NO_OPERATOR, NO_RANGE):
        least = math.inf  # it holds whatever was launched before the capture began
    return [
        one if one.reading.after - one.reading.before >= least else replace(one, severity=WARN)
        for one in found
        if one
    ]


def _beyond_cost(trial: Trial, row: int) -> list[Finding | None]:
    judgement, plain = trial.diff.judgements[row], trial.plain_reading(row)
    finding = trial.finding(row, _reading(judgement))
    times = ((judgement.before, plain.before), (judgement.after, plain.after))
    if judgement.reason == reasons.SPIKE:  # which the steady figures leave out
        finding = replace(finding, reading=plain)
    elif judgement.in_cycles:
        finding = replace(finding, remark=reasons.OTHER_CLOCK)
    elif not all(math.isclose(*pair, rel_tol=0.005) for pair in times):
        finding = replace(finding, remark=_STEADY)
    pooled = _if_beyond(trial, finding, judgement.reason) or _by_cycles(trial, finding, judgement)
    return _or_slices(trial, row, pooled, trial.diff.slices.get(row, []))


def _by_cycles(trial: Trial, finding: Finding, judgement: Judgement) -> Finding | None:
    """A slow outlier in the baseline hides a slowdown from the timer, but not from cycles."""
    percent = judgement.percent_by_cycles
    is_shown = judgement.verdict == WORSE and percent > 0
    if is_shown and trial.limit.is_exceeded_by(judgement.rise, percent):
        return replace(finding, remark=f"The cycle counters put the slowdown at {percent:.1f}%.")
    return None


def _or_slices(
    trial: Trial, row: int, pooled: Finding | None, slices: list[Slice]
) -> list[Finding | None]:
    """Where the row as a whole is not confirmed beyond the limit, its shapes and GPUs can be."""
    if pooled and pooled.reading.verdict in REAL:
        return [pooled]
    found = []
    for one in slices:
        if one.kind in trial.rule.each:
            finding = replace(trial.finding(row, _reading(one.judgement)), part=f"on {one.name}")
            found.append(_if_beyond(trial, finding, ""))
    return found if any(found) else [pooled]


def _if_beyond(trial: Trial, finding: Finding, reason: str) -> Finding | None:
    """A change beyond the limit has the rule's severity only if it is real."""
    reading = finding.reading
    if not trial.limit.is_exceeded_by(reading.after - reading.before, reading.change):
        return None
    if reading.verdict in REAL:
        return finding
    if reading.verdict == UNSURE:
        severity = finding.severity if trial.rule.unsure == FAIL else WARN
        return replace(finding, severity=severity, remark=reason or "The data cannot confirm it.")
    if reading.verdict == NOISE and not trial.rule.is_default:
        return replace(finding, severity=WARN, remark="That is within this metric's noise.")
    return None


def _excused(trial: Trial, finding: Finding) -> Finding:
    """The default rules also allow for the runtime's own kernels, and for fusions and batching."""
    rule, row = trial.rule, finding.row
    if not trial.comparison.diffs:
        return finding
    is_faster = trial.diff.judgements[row].verdict == BETTER
    if is_faster and rule.if_faster != rule.severity and not finding.part:
        remark = "It is confirmed faster, so this does not fail."
        return replace(finding, severity=rule.if_faster, remark=remark)
    if not rule.is_default:
        return finding
    judgement = trial.diff.judgements[row]
    is_per_call = finding.metric == "time.mean"
    if judgement.reason == reasons.WAITING or (judgement.reason == reasons.OVERLAP and is_per_call):
        return replace(finding, severity=WARN, remark=judgement.reason)
    if finding.metric == _BRANCHES and _has_level_instructions(trial, row):
        remark = "Its instructions in all did not rise, so this does not fail."
        return replace(finding, severity=WARN, remark=remark)
    if is_of_runtime(trial.comparison.name(row)):
        remark = "It is the runtime's own kernel, so it fails nothing alone."
        return replace(finding, severity=WARN, remark=remark)
    if any(row in one.exchange.kept and not one.is_slower for one in trial.diff.replacements):
        remark = "It took over other work and their total did not rise, so this does not fail."
        return replace(finding, severity=WARN, remark=remark)
    return finding


def _has_level_instructions(trial: Trial, row: int) -> bool:
    """A kernel that spins on a lock, as cuBLAS's split-K ones do, branches a varying amount."""
    if _ALL_INSTRUCTIONS not in trial.comparison.column:
        return False
    change = trial.diff.change[row, trial.comparison.column[_ALL_INSTRUCTIONS]]
    return bool(change <= 100 * thresholds.SAME_INSTRUCTIONS)
