"""A gate's outcome, failures first: as blocks and JSON."""

import json
import math
from collections.abc import Iterator
from typing import Any

from profcompare.diff.results import CHANGED, MISSING, UNSURE
from profcompare.gate.outcome import PASS, Finding, Outcome
from profcompare.gate.policy import FAIL, WARN
from profcompare.metrics.selection import Line
from profcompare.model import kernel_names
from profcompare.reports import vocabulary
from profcompare.reports.blocks import Block, Link, Text
from profcompare.reports.style import Style
from profcompare.reports.views import records, sentences, steps, why
from profcompare.reports.views.view import View
from profcompare.summary import timeline
from profcompare.support.text import plain, plural

_MOST_FAILURES, _MOST_WARNINGS = 20, 10
_NAME_WIDTH = 48
_WITHOUT_A_LIMIT = {CHANGED: "launched in new shapes", MISSING: "not timed"}


def headline(outcome: Outcome) -> str:
    counts = []
    for severity, noun in ((FAIL, "failure"), (WARN, "warning")):
        if count := sum(finding.severity == severity for finding in outcome.findings):
            counts.append(plural(count, noun))
    rows = set().union(*outcome.checked.values()) - {outcome.comparison.size}
    noun = sentences.row_noun(outcome.comparison)
    scope = f"{plural(len(outcome.checked), 'metric')} checked on {plural(len(rows), noun)}"
    details = "; ".join(filter(None, (", ".join(counts), scope if outcome.checked else "")))
    word = {FAIL: "FAILED", PASS: "PASSED"}.get(outcome.status, "COULD NOT DECIDE")
    return f"{word}: {details}." if details else f"{word}."


def _unit(outcome: Outcome, finding: Finding) -> str:
    return outcome.comparison.metrics[finding.metric].unit if finding.metric else ""


def _limit(outcome: Outcome, finding: Finding, style: Style) -> str:
    if not (limit := finding.limit):
        return ""
    amount = "" if limit.amount is None else style.quantity(limit.amount, _unit(outcome, finding))
    if not limit.is_change:
        return f"at {'most' if limit.kind == 'max' else 'least'} {amount}"
    sign = "+" if limit.kind == "max_increase" else "-"
    percent = "" if limit.percent is None else f"{limit.percent:g}%"
    return " and ".join(sign + part for part in (percent, amount) if part)


def statement(outcome: Outcome, finding: Finding, style: Style) -> str:
    """Both values, and the limit."""
    reading = finding.reading
    if not finding.limit:
        what = _WITHOUT_A_LIMIT.get(reading.verdict, reading.verdict)
        return f"the {sentences.row_noun(outcome.comparison)} was {what}."
    metric = outcome.comparison.metrics[finding.metric]
    before, after = style.quantities([reading.before, reading.after], metric.unit)
    change = style.change(reading.change, reading.before, reading.after)
    values = f"is {after}" if math.isnan(reading.before) else f"{before} -> {after} ({change})"
    has_title = metric.places and not metric.key.startswith(("time.", "timeline.", "step."))
    shown = vocabulary.reworded(outcome.comparison, Line(metric.place, metric))
    # A part can end in a number, which must not run into the values.
    title = f"({shown.place.title})" if has_title else finding.part and f"{finding.part}:"
    rule = f"rule '{finding.rule}'" if finding.rule != metric.key else "the rule"
    what = " ".join(filter(None, (metric.key, title, values)))
    return f"{what}; {rule} allows {_limit(outcome, finding, style)}."


def _cause(outcome: Outcome, finding: Finding) -> str:
    """Of a kernel, why. Of a total, where the time went."""
    comparison = outcome.comparison
    if not comparison.diffs or not finding.limit:
        return ""
    diff = comparison.diffs[0]
    if finding.metric in timeline.KEYS:
        return steps.cause(comparison, finding.metric)
    if finding.row < comparison.size and not finding.rows:
        return why.in_full(comparison, diff, finding.row, Style())
    if finding.metric != "time.total" or finding.part:
        return ""
    rows = finding.rows or diff.ranking
    names = {row: diff.side.names[row] or comparison.name(row) for row in rows}
    short = kernel_names.shorten(names.values(), _NAME_WIDTH)
    shown = {row: short[name] for row, name in names.items()}
    where = sentences.where_time_went(diff, rows, shown, Style())
    return f"{where} {sentences.of_gpus(diff)}".strip()


def remarks(outcome: Outcome, finding: Finding) -> str:
    return f"{finding.remark} {_cause(outcome, finding)}".strip()


def blocks(outcome: Outcome, style: Style) -> Iterator[Block]:
    view = View(outcome.comparison, style)
    yield from findings(outcome, view)
    yield from view.runs()
    for diff in outcome.comparison.diffs:
        yield from steps.comparison_blocks(outcome.comparison, 1, style)
        yield Text(sentences.headline(outcome.comparison, diff))
        yield from (Text(text, joined=True) for text in view.story(diff))
    yield from view.notes(None if style.everything else _MOST_WARNINGS)


def findings(outcome: Outcome, view: View) -> Iterator[Block]:
    yield Text(headline(outcome), heading=True)
    listed = _Listed(outcome, view)
    yield from listed.of_severity(FAIL, _MOST_FAILURES)
    for reason in outcome.undecided[:_MOST_FAILURES]:
        yield Text(f"UNDECIDED  {reason}")
    yield from listed.of_severity(WARN, _MOST_WARNINGS)
    yield from map(Text, outcome.skipped)


class _Listed:
    """Lists findings, and says nothing twice."""

    def __init__(self, outcome: Outcome, view: View) -> None:
        self._outcome, self._view = outcome, view
        self._explained: set[int] = set()
        self._said: set[str] = set()

    def of_severity(self, severity: str, most: int) -> Iterator[Block]:
        found = [one for one in self._outcome.findings if one.severity == severity]
        found.sort(key=lambda one: one.row != self._outcome.comparison.size)  # the whole run leads
        shown = found if self._view.style.everything else found[:most]
        for number, finding in enumerate(shown):
            yield self._line(finding, joined=number > 0 and severity == WARN)
            yield from self._details(finding)
        if len(shown) < len(found):
            yield Text(f"... and {len(found) - most:,} more; see --all or --format json.")

    def _line(self, finding: Finding, joined: bool) -> Text:
        view, lead = self._view, finding.severity.upper()
        if finding.reading.verdict == UNSURE:
            lead += f" ({UNSURE})"
        lead, name = f"{lead}  ", view.name(finding.row)
        link = Link(finding.row, start=len(lead), end=len(lead + name))
        name = view.marked(name, finding.row, finding.metric or "time.mean")
        text = f"{lead}{name}: {statement(self._outcome, finding, view.style)}"
        return Text(text, joined=joined, link=link if finding.row < view.comparison.size else None)

    def _details(self, finding: Finding) -> Iterator[Block]:
        comparison, is_first = self._outcome.comparison, finding.row not in self._explained
        if finding.metric not in timeline.KEYS:
            self._explained.add(finding.row)
        is_first |= finding.metric in timeline.KEYS  # which has a cause of its own
        is_a_note = any(finding.remark in note.text for note in comparison.notes)
        is_repeated = not finding.limit and finding.remark in self._said
        self._said.add(finding.remark)
        remark = "" if is_a_note or is_repeated else finding.remark
        cause = _cause(self._outcome, finding) if is_first else ""
        if remark or cause:
            yield Text("      " + f"{remark} {cause}".strip(), joined=True)
        if is_first and finding.severity == FAIL:
            yield from self._evidence(finding)

    def _evidence(self, finding: Finding) -> Iterator[Block]:
        for diff in self._outcome.comparison.diffs:
            explanation = diff.explanations.get(finding.row)
            keys = explanation.evidence if explanation else ()
            if lines := self._view.lines_of(key for key in keys if key != finding.metric):
                yield self._view.evidence(diff, finding.row, lines)


def describe_finding(outcome: Outcome, finding: Finding) -> dict[str, Any]:
    baseline, candidate = (outcome.comparison.sides[at].table for at in (0, -1))
    limit = finding.limit
    return {
        "severity": finding.severity,
        "kernel": candidate.names[finding.row] or baseline.names[finding.row],
        "pair": baseline.names[finding.row] if outcome.comparison.diffs else None,
        "rule": finding.rule,
        "part": finding.part or None,
        "key": finding.metric or None,
        "unit": _unit(outcome, finding) or None,
        "baseline": plain(finding.reading.before),
        "value": plain(finding.reading.after),
        "change_pct": plain(finding.reading.change),
        "verdict": finding.reading.verdict or None,
        "limit": limit
        and {"kind": limit.kind, "percent": plain(limit.percent), "amount": plain(limit.amount)},
        "message": f"{statement(outcome, finding, Style())} {finding.remark}".strip(),
        "cause": _cause(outcome, finding) or None,
    }


def as_json(outcome: Outcome) -> Iterator[str]:
    comparison = outcome.comparison
    found = [describe_finding(outcome, finding) for finding in outcome.findings]
    content = {
        "schema_version": records.SCHEMA_VERSION,
        "status": outcome.status,
        "exit_code": outcome.exit_code,
        "failures": [one for one in found if one["severity"] == FAIL],
        "undecided": outcome.undecided,
        "warnings": [one for one in found if one["severity"] == WARN],
        "checked": {key: len(rows) for key, rows in outcome.checked.items()},
        "notes": [*(note.text for note in comparison.notes), *outcome.skipped],
        "runs": [records.describe_run(comparison, side) for side in comparison.sides],
    }
    yield json.dumps(content, indent=2, allow_nan=False) + "\n"
