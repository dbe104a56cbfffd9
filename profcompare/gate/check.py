"""Applies a policy. A gate never passes by default: what it cannot tell, it says."""

import math
from collections.abc import Iterator

from profcompare.diff.judge import reasons
from profcompare.diff.match.pairing import BY_BEING_ALONE, BY_OPTION
from profcompare.diff.results import ADDED, CHANGED, MISSING, REMOVED, TOTAL, Comparison
from profcompare.gate.outcome import Finding, Outcome, Reading
from profcompare.gate.policy import FAIL, IGNORE, WARN, Policy
from profcompare.gate.rules import apply_rule
from profcompare.gate.scope import rows_named, some_kernels
from profcompare.model.run import Timer
from profcompare.support.text import listing

_WHOLE_RUN = "whole run"  # the default rule of that name
_IF_RENAMED = "If it was renamed, compare it with --pair OLD=NEW."


def check(comparison: Comparison, policy: Policy) -> Outcome:
    """Of the last run, against the first if there are two."""
    ignored = rows_named(comparison, policy.ignore)
    rows = [row for row in range(comparison.size) if row not in ignored]
    if why := [*_why_incomparable(comparison, policy), *_why_incomplete(comparison, policy, rows)]:
        return Outcome(comparison, undecided=why)
    outcome = Outcome(comparison)
    outcome.findings.extend(_added_and_removed(comparison, policy, rows))
    outcome.findings.extend(_renamed(comparison, policy, rows))
    if policy.added != IGNORE:
        outcome.findings.extend(_new_shapes(comparison, rows))
    _apply_rules(policy, rows, outcome)
    if "time.mean" in outcome.checked:
        _report_lost_times(comparison, rows, outcome)
    if not outcome.checked and not outcome.undecided:
        outcome.undecided.append(f"No rule could be evaluated: {_why_none(outcome, policy, rows)}.")
    if len(rows) == 1:
        _drop_what_the_total_repeats(outcome.findings)
    place = {row: at for diff in comparison.diffs for at, row in enumerate(diff.ranking)}
    outcome.findings.sort(key=lambda one: (one.severity != FAIL, place.get(one.row, one.row)))
    return outcome


def _why_incomplete(comparison: Comparison, policy: Policy, rows: list[int]) -> Iterator[str]:
    for diff in comparison.diffs:
        if policy.removed == FAIL and any(diff.side.names[row] is None for row in rows):
            return  # that failure is the plainer answer
        has_vanished = diff.judgements[TOTAL].reason == reasons.VANISHED
        if has_vanished and not policy.may_vanish and diff.account.has_vanished(rows):
            yield f"{reasons.VANISHED} If that is meant, set removed: warn in a policy."


def _report_lost_times(comparison: Comparison, rows: list[int], outcome: Outcome) -> None:
    """A kernel that crashed has no time to be slower by. One that only lost it is a warning."""
    for diff in comparison.diffs:
        side, failed = diff.side, set()
        for row in rows:
            before, after = (comparison.value(x, row, "time.mean") for x in comparison.sides)
            if not (before > 0 and math.isnan(after) and side.names[row]):
                continue
            # Nsight Compute gives a launch that failed no grid either.
            timer, has_grid = side.summary.timer, side.table.columns["grid"][row] > 0
            if timer is Timer.BENCHMARK or (timer is Timer.REPLAY and not has_grid):
                failed.add(row)
            else:
                outcome.findings.append(Finding(WARN, row, "lost times", Reading(MISSING)))
        if failed:
            outcome.undecided.append(
                f"{some_kernels(comparison, failed)} failed in {side.label}, leaving no time."
            )


def _drop_what_the_total_repeats(findings: list[Finding]) -> None:
    """With one kernel, the whole run can only say the same again."""
    said = {(one.severity, one.part) for one in findings if one.metric == "time.mean"}
    findings[:] = [x for x in findings if x.rule != _WHOLE_RUN or (x.severity, x.part) not in said]


def _why_incomparable(comparison: Comparison, policy: Policy) -> Iterator[str]:
    for diff in comparison.diffs:
        if not diff.same_gpu and not policy.allow_different_gpus:
            gpus = diff.differences[0]
            yield (
                f"The GPU models differ ({gpus.before} and {gpus.after}). "
                "To compare them, set allow_different_gpus: true in a policy."
            )
        if diff.account.left_out.all():
            yield "The runs have no size or benchmark state in common. Pair them with --pair."
        if not diff.same_ranks:
            ranks = [listing(side.summary.ranks, 6) or "none" for side in comparison.sides]
            yield (
                f"The runs have different ranks ({' against '.join(ranks)}). "
                "Choose shared ones with --rank."
            )


def _added_and_removed(
    comparison: Comparison, policy: Policy, rows: list[int]
) -> Iterator[Finding]:
    baseline, candidate = comparison.sides[0].names, comparison.sides[-1].names
    hint = _IF_RENAMED if None in candidate else ""
    for row in rows:
        if baseline[row] is None and policy.added != IGNORE:
            yield Finding(policy.added, row, "added kernels", Reading(ADDED), remark=hint)
        if candidate[row] is None and policy.removed != IGNORE:
            yield Finding(policy.removed, row, "removed kernels", Reading(REMOVED))


def _renamed(comparison: Comparison, policy: Policy, rows: list[int]) -> Iterator[Finding]:
    """A guessed pair does not get a new name past `added: fail`, nor a lost one past `removed`."""
    old, new = comparison.sides[0].names, comparison.sides[-1].names
    stated = {BY_OPTION, BY_BEING_ALONE} if comparison.kernels_chosen else {BY_OPTION}
    remark = "Its pairing is only a guess. To accept it, give --pair OLD=NEW."
    for diff in comparison.diffs:
        for row in sorted(diff.pairings.keys() & rows):
            if diff.pairings[row] in stated:
                continue
            if policy.added == FAIL and new[row] not in old:
                yield Finding(FAIL, row, "added kernels", Reading(ADDED), remark=remark)
            if policy.removed == FAIL and old[row] not in new:
                yield Finding(FAIL, row, "removed kernels", Reading(REMOVED), remark=remark)


def _new_shapes(comparison: Comparison, rows: list[int]) -> Iterator[Finding]:
    for diff in comparison.diffs:
        for row in rows:
            if unshared := diff.unshared_calls[row]:
                calls = f"{unshared:,.0f} of {diff.side.table.columns['calls'][row]:,.0f} launches"
                remark = (
                    f"{calls} have a grid that the baseline lacks, and count only in the total."
                )
                yield Finding(WARN, row, "new launch shapes", Reading(CHANGED), remark=remark)


def _apply_rules(policy: Policy, rows: list[int], outcome: Outcome) -> None:
    not_collected = []
    for rule in policy.rules:
        result = apply_rule(outcome.comparison, rule, rows)
        outcome.findings.extend(result.findings)
        outcome.undecided.extend(result.undecided)
        if result.evaluated:
            earlier = outcome.checked.get(result.key, ())
            outcome.checked[result.key] = sorted(result.evaluated.union(earlier))
        if result.not_collected:
            not_collected.append(result.not_collected)
    if not_collected:
        names = listing(not_collected, 8)
        outcome.skipped.append(f"Skipped what the baseline did not collect: {names}.")


def _why_none(outcome: Outcome, policy: Policy, rows: list[int]) -> str:
    if not policy.rules:
        return "the policy has none"
    if not rows:
        return "the policy ignores every kernel"
    if not outcome.comparison.diffs:
        return "with one run, only max and min apply"
    return "the runs share no kernel with the metrics that the rules need"
