"""One rule on the rows that it covers: what it finds, and what it could not evaluate."""

import math
from dataclasses import dataclass, field

from profcompare.diff import thresholds
from profcompare.diff.results import MISSING, UNSURE, Comparison
from profcompare.gate import elapsed
from profcompare.gate.limits import Trial, findings_on, judged_total, slower_replacements
from profcompare.gate.outcome import Finding
from profcompare.gate.policy import Rule
from profcompare.gate.scope import rows_named, some_kernels
from profcompare.metrics.catalogue import built_in
from profcompare.model import counters
from profcompare.model.kernel_names import parts
from profcompare.summary import timeline
from profcompare.support.text import clip, nearest


@dataclass
class RuleResult:
    key: str  # the rule's metric, as these runs spell it
    findings: list[Finding] = field(default_factory=list)
    evaluated: set[int] = field(default_factory=set)
    baseline_lacks: set[int] = field(default_factory=set)
    candidate_lacks: set[int] = field(default_factory=set)
    undecided: list[str] = field(default_factory=list)
    not_collected: str = ""  # what a default rule skipped, since the baseline lacks it


def apply_rule(comparison: Comparison, rule: Rule, heeded: list[int]) -> RuleResult:
    """`heeded` are the rows that the policy does not ignore."""
    result = RuleResult(_as_spelled(comparison, rule.metric))
    if rule.is_default and not (heeded and _applies_by_default(comparison, rule.metric)):
        return result
    rows = [comparison.size] if rule.metric in timeline.KEYS else heeded
    named = {pattern: rows_named(comparison, [pattern]) for pattern in rule.kernels}
    if named:
        result.undecided += [_no_match(comparison, rule, x) for x in named if not named[x]]
        covered = set().union(*named.values())
        if not covered:
            return result
        rows = [row for row in (*heeded, comparison.size) if row in covered]
    for limit in rule.limits:
        trial = Trial(comparison=comparison, rule=rule, limit=limit, key=result.key, heeded=heeded)
        for row in rows:
            _evaluate(trial, row, result)
        if rule.is_default:
            _account_for_all_time(trial, result)
    _report_missing(comparison, rule, result)
    if not rule.is_default:
        result.undecided += _why_idle(comparison, rule, named, result)
    return result


def _as_spelled(comparison: Comparison, metric: str) -> str:
    spelled = {counters.identity(key): key for key in comparison.column}
    return spelled.get(counters.identity(metric), metric)


def _applies_by_default(comparison: Comparison, metric: str) -> bool:
    """The default rules name the metrics of both vendors, and of timelines, which few runs have."""
    if metric in timeline.KEYS or not comparison.diffs:
        return elapsed.applies_by_default(comparison, metric)
    families = built_in()[metric].formulas
    return any(side.table.formulas.family in families for side in comparison.sides)


def _no_match(comparison: Comparison, rule: Rule, pattern: str) -> str:
    functions = {parts(comparison.name(row))[0] for row in range(comparison.size)}
    hint = nearest(pattern, functions) or "."
    return f"Rule '{rule.name}': no kernel matches '{clip(pattern)}'{hint}"


def _evaluate(trial: Trial, row: int, result: RuleResult) -> None:
    comparison, is_change = trial.comparison, trial.limit.is_change
    baseline, candidate = comparison.sides[0], comparison.sides[-1]
    if candidate.names[row] is None:
        return
    if is_change and (not comparison.diffs or baseline.names[row] is None):
        return
    is_judged = (
        is_change and trial.rule.per_iteration and judged_total(trial, row).verdict != MISSING
    )
    if not is_judged and is_change and math.isnan(comparison.value(baseline, row, result.key)):
        result.baseline_lacks.add(row)
    elif not is_judged and math.isnan(comparison.value(candidate, row, result.key)):
        result.candidate_lacks.add(row)
    else:
        result.evaluated.add(row)
        result.findings += findings_on(trial, row)


def _account_for_all_time(trial: Trial, result: RuleResult) -> None:
    """What the default rules on time do beyond their limits."""
    if trial.key == "time.mean":
        result.findings += slower_replacements(trial)
        result.candidate_lacks.clear()  # whether too much lacks a time is for the total to say
    if trial.key == timeline.STEP_TIME:
        result.undecided += elapsed.why_undecided(trial.comparison)
    if not trial.rule.per_iteration:
        return
    result.baseline_lacks.clear()
    result.candidate_lacks.clear()
    total = judged_total(trial, trial.comparison.size)
    if total.verdict == MISSING:
        result.undecided.append(
            f"Time cannot be judged: {_untimed(trial.comparison)} no times for much of the work."
        )
    elif total.verdict == UNSURE and total.percent > thresholds.NEVER_A_PASS:
        result.undecided.append(
            f"The whole run looks {total.percent:.0f}% slower, and nothing can confirm that. "
            f"{total.reason}"
        )


def _untimed(comparison: Comparison) -> str:
    labels = [x.label for x in comparison.sides if x.summary.groups.total.isna().any()]
    return f"{labels[0]} has" if len(labels) == 1 else "the runs have"


def _report_missing(comparison: Comparison, rule: Rule, result: RuleResult) -> None:
    key, gaps = result.key, [(comparison.sides[-1], result.candidate_lacks)]
    if not rule.is_default:
        gaps.append((comparison.sides[0], result.baseline_lacks))
    elif result.baseline_lacks and result.evaluated:
        result.not_collected = f"{key} of {some_kernels(comparison, result.baseline_lacks)}"
    elif result.baseline_lacks:
        result.not_collected = key
    maybe_misspelt = key.startswith("counter.") and key not in comparison.column
    hint = nearest(key, comparison.column) if maybe_misspelt else ""
    for side, rows in gaps:
        if rows:
            where = f"in {side.label} for {some_kernels(comparison, rows)}"
            if key in timeline.KEYS:
                where = f"in {side.label}, which must be a whole trace, with steps for step.*"
            result.undecided.append(f"Rule '{rule.name}': {key} is missing {where}{hint or '.'}")


def _why_idle(
    comparison: Comparison, rule: Rule, named: dict[str, set[int]], result: RuleResult
) -> list[str]:
    """A user's rule, or one of its patterns, that had nothing to judge."""
    lead = f"Rule '{rule.name}'"
    if not comparison.diffs and any(limit.is_change for limit in rule.limits):
        return [f"{lead} matches nothing: it needs a baseline."]
    reached = result.evaluated | result.baseline_lacks | result.candidate_lacks
    if not reached:
        return [f"{lead} matches nothing: its kernels are ignored, or not in both runs."]
    idle = [pattern for pattern, rows in named.items() if rows and not rows & reached]
    return [f"{lead}: '{clip(pattern)}' is ignored, or not in both runs." for pattern in idle]
