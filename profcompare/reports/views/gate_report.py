"""A gate's outcome, failures first: as blocks, JSON and JUnit XML."""

import json
import math
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from profcompare.diff.results import CHANGED, UNSURE
from profcompare.gate.outcome import PASS, Finding, Outcome
from profcompare.gate.policy import FAIL, WARN
from profcompare.reports.blocks import Block, Text
from profcompare.reports.style import Style
from profcompare.reports.views import records, sentences
from profcompare.reports.views.view import View
from profcompare.support.text import plain, plural, printable

_MOST_FAILURES, _MOST_WARNINGS = 20, 10


def headline(outcome: Outcome) -> str:
    failures, warnings = (sum(f.severity == x for f in outcome.findings) for x in (FAIL, WARN))
    kernels = len({row for rows in outcome.checked.values() for row in rows})
    scope = f"{plural(len(outcome.checked), 'metric')} checked on {plural(kernels, 'kernel')}"
    counts = ", ".join(plural(n, x) for n, x in ((failures, "failure"), (warnings, "warning")) if n)
    word = {FAIL: "FAILED", PASS: "PASSED"}.get(outcome.status, "COULD NOT DECIDE")
    return f"{word}: {'; '.join(filter(None, (counts, scope)))}."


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
    if not finding.limit:
        what = (
            "launched in new shapes"
            if finding.reading.verdict == CHANGED
            else finding.reading.verdict
        )
        return f"the kernel was {what}."
    metric = outcome.comparison.metrics[finding.metric]
    before, after = style.quantities([finding.reading.before, finding.reading.after], metric.unit)
    change = style.change(finding.reading.change, finding.reading.before, finding.reading.after)
    values = (
        f"is {after}" if math.isnan(finding.reading.before) else f"{before} -> {after} ({change})"
    )
    title = f" ({metric.place.title})" * bool(metric.places and not metric.key.startswith("time."))
    rule = f"rule '{finding.rule}'" if finding.rule != metric.key else "the rule"
    return f"{metric.key}{title} {values}; {rule} allows {_limit(outcome, finding, style)}."


def _cause(outcome: Outcome, finding: Finding) -> str:
    diffs = outcome.comparison.diffs
    return sentences.cause(diffs[0], finding.row) if diffs and finding.limit else ""


def remarks(outcome: Outcome, finding: Finding) -> str:
    return f"{finding.remark} {_cause(outcome, finding)}".strip()


def blocks(outcome: Outcome, style: Style) -> Iterator[Block]:
    view = View(outcome.comparison, style)
    yield from findings(outcome, view)
    yield from view.runs()
    yield from view.notes(None if style.everything else _MOST_WARNINGS)


def findings(outcome: Outcome, view: View) -> Iterator[Block]:
    comparison, style = outcome.comparison, view.style
    yield Text(headline(outcome), heading=True)
    explained, said = set(), set()
    for severity, most in ((FAIL, _MOST_FAILURES), (WARN, _MOST_WARNINGS)):
        found = [finding for finding in outcome.findings if finding.severity == severity]
        for number, finding in enumerate(found[: None if style.everything else most]):
            name = view.marked(view.name(finding.row), finding.row, finding.metric or "time.mean")
            joined = bool(number) and severity == WARN
            lead = severity.upper() + f" ({UNSURE})" * (finding.reading.verdict == UNSURE)
            yield Text(f"{lead}  {name}: {statement(outcome, finding, style)}", joined=joined)
            remark = finding.remark if finding.row in explained else remarks(outcome, finding)
            repeated = not finding.limit and remark in said
            said.add(remark)
            if remark and not repeated and not any(remark in x.text for x in comparison.notes):
                yield Text(f"      {remark}", joined=True)
            for diff in (
                comparison.diffs if severity == FAIL and finding.row not in explained else ()
            ):
                keys = (
                    diff.explanations[finding.row].evidence
                    if finding.row in diff.explanations
                    else ()
                )
                if lines := view.lines_of(key for key in keys if key != finding.metric):
                    yield view.evidence(diff, finding.row, lines)
            explained.add(finding.row)
        if len(found) > most and not style.everything:
            yield Text(f"... and {len(found) - most:,} more; see --all or --format json.")
        for reason in outcome.undecided[:_MOST_FAILURES] if severity == FAIL else ():
            yield Text(f"UNDECIDED  {reason}")
    yield from map(Text, outcome.skipped)


def describe_finding(outcome: Outcome, finding: Finding) -> dict[str, Any]:
    baseline, candidate = (outcome.comparison.sides[at].run for at in (0, -1))
    limit = finding.limit
    return {
        "severity": finding.severity,
        "kernel": candidate.names[finding.row] or baseline.names[finding.row],
        "pair": baseline.names[finding.row] if outcome.comparison.diffs else None,
        "rule": finding.rule,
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


def as_junit(outcome: Outcome) -> Iterator[str]:
    """A test case per kernel, and one with an error for each thing that could not be decided."""
    comparison, style = outcome.comparison, Style()
    by_row: dict[int, list[Finding]] = {}
    for finding in outcome.findings:
        by_row.setdefault(finding.row, []).append(finding)
    checked = sorted({row for rows in outcome.checked.values() for row in rows})
    suite = ElementTree.Element("testsuite", name="profcompare")

    def add(
        parent: ElementTree.Element, tag: str, text: str = "", **attributes: str
    ) -> ElementTree.Element:
        element = ElementTree.SubElement(
            parent, tag, {k: printable(x) for k, x in attributes.items()}
        )
        element.text = printable(text, keep="\n")
        return element

    for row in dict.fromkeys([*by_row, *checked]):
        name = comparison.sides[-1].run.names[row] or comparison.name(row)
        case = add(suite, "testcase", classname="profcompare", name=name)
        for severity in (FAIL, WARN):
            found = [finding for finding in by_row.get(row, ()) if finding.severity == severity]
            texts = [f"{statement(outcome, x, style)} {remarks(outcome, x)}".strip() for x in found]
            if texts and severity == FAIL:
                add(case, "failure", "\n".join(texts), message=texts[0])
            elif texts:
                add(case, "system-out", "\n".join(f"Warning: {text}" for text in texts))
    for number, reason in enumerate(outcome.undecided, 1):
        add(
            add(suite, "testcase", classname="profcompare", name=f"undecided {number}"),
            "error",
            reason,
            message=reason,
        )
    for count, path in (("tests", "testcase"), ("failures", "*/failure"), ("errors", "*/error")):
        suite.set(count, str(len(suite.findall(path))))
    add(
        suite,
        "system-out",
        "\n".join([*(note.text for note in comparison.notes), *outcome.skipped]),
    )
    suites = ElementTree.Element("testsuites", suite.attrib)
    suites.append(suite)
    ElementTree.indent(suites)
    yield (
        '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(suites, "unicode") + "\n"
    )
