"""Findings in words, the same in every output."""

import math
from collections import Counter

from profcompare.diff.explain.attribution import REASONS
from profcompare.diff.results import (
    ADDED,
    BETTER,
    CHANGED,
    MISSING,
    NOISE,
    REMOVED,
    SAME,
    TOTAL,
    UNSURE,
    WORSE,
    Comparison,
    Diff,
    Side,
)
from profcompare.reports.style import Style
from profcompare.support.text import listing, plural

_VISIBLE = 10  # percent; a reader would not call this "the same"
_TALLY = {
    WORSE: "slower",
    BETTER: "faster",
    UNSURE: "unsure",
    ADDED: "added",
    REMOVED: "removed",
    MISSING: "without times",
    NOISE: "within noise",
    SAME: "the same",
}


def verdict_of(comparison: Comparison, diff: Diff, row: int) -> str:
    """Of a kernel, on its cost per call. Of `(all)`, on the total."""
    return str(diff.verdicts[row, comparison.column["time.total" if row == TOTAL else "time.mean"]])


def _by(percent: float) -> str:
    if percent >= 200 or percent <= -66.7:
        factor = (1 + percent / 100) ** math.copysign(1, percent)
        return f"{factor:,.1f}x {'slower' if percent > 0 else 'faster'}"
    size = f"{abs(percent):.{0 if abs(percent) >= 10 else 1}f}%"
    return f"{size} {'slower' if percent > 0 else 'faster'}"


def headline(comparison: Comparison, diff: Diff) -> str:
    label, baseline = diff.side.label, comparison.sides[0].label
    percent = diff.change[TOTAL, comparison.column["time.total"]]
    verdict = verdict_of(comparison, diff, TOTAL)
    amount = f"{abs(percent):.1f}% {'more' if percent > 0 else 'less'} GPU time than {baseline}"
    if verdict in (BETTER, WORSE) and (percent > 0) == (verdict == WORSE):
        sentence = f"{label} takes {amount}."
    elif verdict in (BETTER, WORSE):
        sentence = f"Warm-up aside, {label} is {_TALLY[verdict]} than {baseline}."
    elif verdict == CHANGED:
        sentence = f"{label} takes {amount}, but for other work."
    elif verdict == UNSURE:
        sentence = f"{label} took {amount}, but the data cannot confirm that."
    elif verdict == NOISE and abs(percent) >= _VISIBLE:
        sentence = f"{label} took {amount}, but only through noise or warm-up."
    elif verdict in (SAME, NOISE):
        sentence = (
            f"{label} takes the same GPU time as {baseline}{', within noise' * (verdict == NOISE)}."
        )
    else:
        sentence = f"The total times of {label} and {baseline} cannot be compared."
    if len(diff.ranking) == 1:
        return sentence
    tally = Counter(verdict_of(comparison, diff, row) for row in diff.ranking)
    counts = [f"{tally[verdict]:,} {word}" for verdict, word in _TALLY.items() if tally[verdict]]
    return f"{sentence} Kernels: {', '.join(counts)}."


def split(diff: Diff, style: Style) -> str:
    """Nothing when cost per call is the whole story."""
    parts = {reason: values[TOTAL] for reason, values in diff.split.items() if values[TOTAL]}
    if set(parts) <= {"cost_per_call"} or math.isnan(diff.contribution[TOTAL]):
        return ""
    ranked = sorted(parts, key=lambda reason: -abs(parts[reason]))
    terms = ", ".join(f"{style.signed_time(parts[reason])} {REASONS[reason]}" for reason in ranked)
    return f"The change of {style.signed_time(diff.contribution[TOTAL])} is {terms}."


def interval(diff: Diff, row: int) -> str:
    if not (ratios := diff.judgements[row].interval):
        return ""
    low, high = ratios
    return f"{100 * (low - 1):+.1f}% to {100 * (high - 1):+.1f}%"


def cause(diff: Diff, row: int) -> str:
    explanation = diff.explanations.get(row)
    if explanation and explanation.causes:
        return f"Likely cause: {listing(explanation.causes)}."
    return (
        "No known cause fits the collected counters." if diff.judgements[row].is_confirmed else ""
    )


def kernel(comparison: Comparison, diff: Diff, row: int, name: str) -> str:
    verdict = verdict_of(comparison, diff, row)
    explanation = diff.explanations.get(row)
    if verdict in (ADDED, REMOVED):
        return (
            f"{name} runs only in {(diff.side if verdict == ADDED else comparison.sides[0]).label}."
        )
    judgement, mean = diff.judgements[row], diff.change[row, comparison.column["time.mean"]]
    by = _by(judgement.percent if judgement.without_warm_up else mean)
    if verdict in (BETTER, WORSE):
        return f"{name} is {by}. {cause(diff, row)}"
    opening = {UNSURE: f"{name} may be {by}", MISSING: f"{name} has no time to compare"}
    aside = ", warm-up aside" if judgement.without_warm_up else ""
    same = f"{name} takes the same time{' within noise' * (verdict == NOISE)}{aside}"
    sentence = opening.get(verdict, same)
    if not explanation:
        return f"{sentence}."
    if verdict == UNSURE and explanation.causes:
        return f"{sentence}. If so, the likely cause: {listing(explanation.causes)}."
    return f"{sentence}, but {listing(explanation.causes) or 'something in it changed'}."


def bound(sides: list[Side], row: int) -> str:
    found = {side.label: side.bounds[row] for side in sides if side.bounds[row]}
    if len(found) == len(sides) and len(set(found.values())) == 1:
        return f"Likely bound by {sides[0].bounds[row]}{' in both runs' * (len(sides) == 2)}."
    return (
        f"Likely bound by {listing(f'{x} in {label}' for label, x in found.items())}."
        if found
        else ""
    )


def spread(side: Side, names: dict[str, str], style: Style) -> str:
    if not side.spread:
        return ""
    shares, straggler = side.spread.shares, side.spread.straggler
    units = plural(len(shares), shares[0].name.split()[0])
    if math.isnan(shares[-1].total):
        return f"{side.label}: {units}, not all with times."
    least, most = style.quantities([shares[-1].total, shares[0].total], "ns")
    sentence = f"{side.label}: {units} take {least} to {most} each."
    if not straggler:
        return f"{sentence} There is no straggler."
    where = f", most of all in {names[side.spread.kernel]}" if side.spread.kernel else ""
    lead = f"{straggler.above_others:.0f}% above the others"
    return f"{sentence} The straggler is {straggler.name}, {lead}{where}."
