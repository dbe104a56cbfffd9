"""Applies a policy. A gate never passes by default: what it cannot tell, it says."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from profcompare.diff.match import pairing
from profcompare.diff.results import BETTER, CHANGED, NOISE, REAL, TOTAL, UNSURE, WORSE, Comparison
from profcompare.gate.policy import FAIL, IGNORE, WARN, Limit, Policy, Rule
from profcompare.metrics.catalogue import built_in
from profcompare.model import counters
from profcompare.model.kernel_names import ALL, parts
from profcompare.support.text import clip, listing, nearest, plural

PASS, UNDECIDED = "pass", "undecided"
EXIT_CODES = {PASS: 0, FAIL: 1, UNDECIDED: 3}
_COST_PER_CALL = ("time.mean", "wave.kernel_time")


@dataclass(frozen=True)
class Finding:
    """A kernel beyond a limit, or one that was added or removed."""

    severity: str
    row: int
    verdict: str
    rule: str
    metric: str = ""
    limit: Limit | None = None
    before: float = math.nan
    after: float = math.nan
    change: float = math.nan  # percent
    remark: str = ""


@dataclass(frozen=True, eq=False)
class Outcome:
    comparison: Comparison
    findings: list[Finding] = field(default_factory=list)  # failures first
    undecided: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    checked: dict[str, list[int]] = field(default_factory=dict)  # the rows of each metric
    incomparable: bool = False  # the runs are not of the same job, so no failure counts

    @property
    def status(self) -> str:
        if not self.incomparable and any(finding.severity == FAIL for finding in self.findings):
            return FAIL
        return UNDECIDED if self.undecided else PASS


def check(comparison: Comparison, policy: Policy) -> Outcome:
    """Of the last run, against the first if there are two."""
    if reasons := list(_incomparable(comparison, policy)):
        return Outcome(comparison, undecided=reasons, incomparable=True)
    outcome = Outcome(comparison)
    ignored = _rows_named(comparison, policy.ignore)
    rows = [row for row in range(comparison.size) if row not in ignored]
    baseline, candidate = comparison.sides[0].run, comparison.sides[-1].run
    some_removed = None in candidate.names
    for row in rows:
        for absent, what, action in (
            (baseline, "added", policy.added),
            (candidate, "removed", policy.removed),
        ):
            if absent.names[row] is None and action != IGNORE:
                renamed = what == "added" and some_removed
                remark = "If it was renamed, compare it with --pair OLD=NEW." * renamed
                outcome.findings.append(
                    Finding(action, row, what, f"{what} kernels", remark=remark)
                )
    if policy.added != IGNORE:
        outcome.findings.extend(_new_shapes(comparison, rows))
    not_collected = [gap for rule in policy.rules if (gap := _apply(rule, rows, outcome))]
    if not_collected:
        names = listing(not_collected, 8)
        outcome.skipped.append(f"Skipped what the baseline did not collect: {names}.")
    if not outcome.checked:
        reasons_by_case = {
            "the policy has none": not policy.rules,
            "the policy ignores every kernel": not rows,
            "with one run, only max and min apply": not comparison.diffs,
            "the runs share no kernel with the metrics that the rules need": True,
        }
        why = next(reason for reason, applies in reasons_by_case.items() if applies)
        outcome.undecided.append(f"No rule could be evaluated: {why}.")
    order = {row: place for diff in comparison.diffs for place, row in enumerate(diff.ranking)}
    outcome.findings.sort(
        key=lambda finding: (finding.severity != FAIL, order.get(finding.row, finding.row))
    )
    return outcome


def _incomparable(comparison: Comparison, policy: Policy) -> Iterator[str]:
    ours, theirs = (comparison.sides[at].run.summary for at in (0, -1))
    for diff in comparison.diffs:
        if not diff.same_gpu and not policy.allow_different_gpus:
            gpus = diff.differences[0]
            yield (
                f"The GPU models differ ({gpus.before} and {gpus.after}). "
                "To compare them, set allow_different_gpus: true in a policy."
            )
        if not diff.same_ranks:
            ranks = " against ".join(listing(one.ranks, 6) or "none" for one in (ours, theirs))
            yield f"The runs have different ranks ({ranks}). Choose shared ones with --rank."


def _new_shapes(comparison: Comparison, rows: list[int]) -> Iterator[Finding]:
    for diff in comparison.diffs:
        for row in (row for row in rows if diff.unshared_calls[row]):
            calls = f"{diff.unshared_calls[row]:,.0f} of {diff.side.run.columns['calls'][row]:,.0f}"
            remark = f"{calls} launches have a grid that the baseline lacks, and are not compared."
            yield Finding(WARN, row, CHANGED, "new launch shapes", remark=remark)


def _rows_named(comparison: Comparison, patterns: tuple[str, ...]) -> set[int]:
    """A renamed kernel answers to both of its names."""
    rows: dict[str, set[int]] = {}
    for side in comparison.sides:
        for row, name in enumerate(side.run.names[:TOTAL]):
            if name is not None:
                rows.setdefault(name, set()).add(row)
    found = {
        row for x in patterns for name in pairing.matching(x, list(rows)) for row in rows[name]
    }
    return found | ({comparison.size} if ALL in patterns else set())


def _apply(rule: Rule, rows: list[int], outcome: Outcome) -> str:
    """Returns what a default rule had to skip, since the baseline lacks it."""
    comparison = outcome.comparison
    baseline, candidate = comparison.sides[0], comparison.sides[-1]
    where = f"Rule '{rule.name}'"
    matches = [(pattern, _rows_named(comparison, (pattern,))) for pattern in rule.kernels]
    if matches:
        for pattern, found in matches:
            if not found:
                functions = {parts(comparison.name(row))[0] for row in range(comparison.size)}
                hint = nearest(pattern, functions) or "."
                outcome.undecided.append(f"{where}: no kernel matches '{clip(pattern)}'{hint}")
        named = {row for _, found in matches for row in found}
        rows = [row for row in (*rows, comparison.size) if row in named]
        if not named:
            return ""
    if rule.is_default and not any(
        side.run.formulas.family in built_in()[rule.metric].formulas for side in comparison.sides
    ):
        return ""  # the other vendor's metric
    spelled = {counters.identity(key): key for key in comparison.column}
    key = spelled.get(counters.identity(rule.metric), rule.metric)
    lacking: dict[str, list[int]] = {candidate.label: [], baseline.label: []}
    evaluated = set()
    for limit in rule.limits:
        relative = limit.is_change
        for row in rows if comparison.diffs or not relative else ():
            if candidate.run.names[row] is None or (relative and baseline.run.names[row] is None):
                continue
            before, after = (comparison.value(side, row, key) for side in (baseline, candidate))
            if relative and math.isnan(before):
                lacking[baseline.label].append(row)
            elif math.isnan(after):
                lacking[candidate.label].append(row)
            else:
                evaluated.add(row)
                if finding := _judge(comparison, rule, limit, key, row):
                    outcome.findings.append(finding)
    if evaluated:
        outcome.checked[key] = sorted(evaluated.union(outcome.checked.get(key, ())))
    for label, gaps in lacking.items():
        if gaps and not (rule.is_default and label == baseline.label):
            outcome.undecided.append(f"{where}: {_missing(comparison, key, label, set(gaps))}")
    if rule.is_default:
        gaps = lacking[baseline.label] if comparison.diffs else []
        return key + f" of {_kernels(comparison, set(gaps))}" * bool(evaluated) if gaps else ""
    if not comparison.diffs and any(limit.is_change for limit in rule.limits):
        outcome.undecided.append(f"{where} matches nothing: it needs a baseline.")
    elif not evaluated and not any(lacking.values()):
        why = "its kernels are ignored, or not in both runs"
        outcome.undecided.append(f"{where} matches nothing: {why}.")
    else:
        reached = evaluated.union(*lacking.values())
        for pattern, found in matches:
            if found and not found & reached:
                why = "is ignored, or not in both runs"
                outcome.undecided.append(f"{where}: '{clip(pattern)}' {why}.")
    return ""


def _kernels(comparison: Comparison, rows: set[int]) -> str:
    functions = dict.fromkeys(clip(parts(comparison.name(row))[0], 40) for row in sorted(rows))
    return f"{plural(len(rows), 'kernel')} ({listing(functions, 3)})"


def _missing(comparison: Comparison, key: str, label: str, rows: set[int]) -> str:
    maybe_misspelt = key.startswith("counter.") and key not in comparison.column
    hint = nearest(key, comparison.column) if maybe_misspelt else ""
    return f"{key} is missing in {label} for {_kernels(comparison, rows)}{hint or '.'}"


def _judge(comparison: Comparison, rule: Rule, limit: Limit, key: str, row: int) -> Finding | None:
    at, diff = comparison.column[key], next(iter(comparison.diffs), None)
    verdict, remark = diff.verdicts[row, at] if diff else "", ""
    faster = bool(diff and diff.timing.verdicts[row] == BETTER)
    severity = rule.if_faster if faster else rule.severity
    if faster and severity != rule.severity:
        remark = "It is confirmed faster, so this does not fail."
    if not limit.is_change:
        before, after = (comparison.value(comparison.sides[side], row, key) for side in (0, -1))
        assert limit.amount is not None
        beyond = after > limit.amount if limit.kind == "max" else after < limit.amount
        before, change = (before, diff.change[row, at]) if diff else (math.nan, math.nan)
    else:
        assert diff
        before, after, change = diff.before[row, at], diff.after[row, at], diff.change[row, at]
        timing, sign = diff.timing, 1 if limit.kind == "max_increase" else -1
        percent = sign * change
        spikes = verdict == UNSURE and percent > sign * timing.change[row]
        if key in _COST_PER_CALL and row < comparison.size and not spikes:
            if (
                max(abs(timing.before[row] / before - 1), abs(timing.after[row] / after - 1))
                > 0.005
            ):
                remark = f"These times leave out warm-up and outliers. {remark}".strip()
            before, after, change = timing.before[row], timing.after[row], timing.change[row]
            percent = sign * change
            # A slow outlier in the baseline hides a slowdown from the timer, but not from cycles.
            hidden = percent <= (limit.percent or 0) < timing.by_cycles[row]
            if hidden and sign > 0 and verdict == WORSE:
                percent = timing.by_cycles[row]
                remark = f"The cycle counters put the slowdown at {percent:.1f}%."
        move = sign * (after - before)
        beyond = move > (limit.amount or 0) and not percent <= (limit.percent or 0) + 1e-9
        if beyond and verdict == UNSURE:
            severity, remark = WARN, timing.reasons[row] or "The data cannot confirm it."
        elif beyond and verdict not in REAL:
            beyond, severity = verdict == NOISE and not rule.is_default, WARN
            remark = "That is within this metric's noise."
    if not beyond or severity == IGNORE:
        return None
    return Finding(severity, row, verdict, rule.name, key, limit, before, after, change, remark)
