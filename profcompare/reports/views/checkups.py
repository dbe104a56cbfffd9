"""What `doctor` found, a line per check."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from profcompare.doctor.checkup import Check, Checkup
from profcompare.reports.blocks import Block, Table, Text
from profcompare.reports.render import terminal
from profcompare.reports.style import Style
from profcompare.support.text import printable


def as_text(checkups: Sequence[Checkup], style: Style) -> Iterator[str]:
    for number, checkup in enumerate(checkups):
        if number:
            yield "\n"
        blocks: list[Block] = [
            Text(checkup.subject, heading=True),
            Table([], [_row(check) for check in checkup.checks], "vtn"),
            Text(checkup.conclusion),
        ]
        yield from terminal.render(blocks, style)
        if checkup.command:  # on one line, to be copied
            yield f"  {printable(checkup.command)}\n"


def _row(check: Check) -> list[str]:
    sentences = filter(None, (check.detail, check.remedy))
    return [check.status, check.name, ". ".join(sentences)]


def as_json(checkups: Sequence[Checkup]) -> Iterator[str]:
    checks = []
    conclusions = []
    for one in checkups:
        checks += [{"subject": one.subject, **asdict(check)} for check in one.checks]
        conclusions.append(
            {"subject": one.subject, "text": one.conclusion, "command": one.command or None}
        )
    document = {"schema_version": 1, "checks": checks, "conclusions": conclusions}
    yield json.dumps(document, indent=2) + "\n"
