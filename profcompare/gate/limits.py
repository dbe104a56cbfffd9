"""Is one value beyond one limit, and how bad is that?"""

from dataclasses import replace

from profcompare.diff.results import BETTER, NOISE, REAL, UNSURE, WORSE, Comparison
from profcompare.gate.outcome import Finding, Reading
from profcompare.gate.policy import IGNORE, WARN, Limit, Rule

_COST_PER_CALL = ("time.mean", "wave.kernel_time")


def beyond_limit(
    comparison: Comparison, rule: Rule, limit: Limit, key: str, row: int
) -> Finding | None:
    reading = _read(comparison, limit, key, row)
    finding = Finding(rule.severity, row, rule.name, reading, metric=key, limit=limit)
    faster = any(diff.judgements[row].verdict == BETTER for diff in comparison.diffs)
    if faster and rule.if_faster != rule.severity:
        remark = "It is confirmed faster, so this does not fail."
        finding = replace(finding, severity=rule.if_faster, remark=remark)
    if limit.is_change:
        found = _as_change(comparison, rule, limit, finding)
    else:
        found = finding if limit.excludes(reading.after) else None
    return found if found and found.severity != IGNORE else None


def _read(comparison: Comparison, limit: Limit, key: str, row: int) -> Reading:
    """A change is like for like. A ceiling or a floor applies to the plain value."""
    plain = comparison.value(comparison.sides[-1], row, key)
    if not comparison.diffs:
        return Reading(after=plain)
    diff, at = comparison.diffs[0], comparison.column[key]
    before, after = diff.before[row, at], diff.after[row, at]
    if not limit.is_change:
        before, after = comparison.value(comparison.sides[0], row, key), plain
    return Reading(diff.verdicts[row, at], before, after, change=diff.change[row, at])


def _as_change(
    comparison: Comparison, rule: Rule, limit: Limit, finding: Finding
) -> Finding | None:
    judgement, reading = comparison.diffs[0].judgements[finding.row], finding.reading
    percent = reading.change
    spikes = reading.verdict == UNSURE and limit.sign * (percent - judgement.percent) > 0
    if finding.metric in _COST_PER_CALL and finding.row < comparison.size and not spikes:
        moved = abs(judgement.before / reading.before - 1), abs(judgement.after / reading.after - 1)
        if max(moved) > 0.005:
            remark = f"These times leave out warm-up and outliers. {finding.remark}".strip()
            finding = replace(finding, remark=remark)
        percent = judgement.percent
        reading = Reading(reading.verdict, judgement.before, judgement.after, change=percent)
        finding = replace(finding, reading=reading)
        # A slow outlier in the baseline hides a slowdown from the timer, but not from cycles.
        hidden = percent <= (limit.percent or 0) < judgement.percent_by_cycles
        if hidden and limit.sign > 0 and reading.verdict == WORSE:
            percent = judgement.percent_by_cycles
            remark = f"The cycle counters put the slowdown at {percent:.1f}%."
            finding = replace(finding, remark=remark)
    if not limit.is_passed_by(reading.after - reading.before, percent):
        return None
    if reading.verdict in REAL:
        return finding
    if reading.verdict == UNSURE:
        remark = judgement.reason or "The data cannot confirm it."
        return replace(finding, severity=WARN, remark=remark)
    if reading.verdict == NOISE and not rule.is_default:
        return replace(finding, severity=WARN, remark="That is within this metric's noise.")
    return None
