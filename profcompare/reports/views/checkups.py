"""What `doctor` found, a line per check."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from profcompare.doctor.checkup import Checkup
from profcompare.reports.blocks import Block, Table, Text
from profcompare.reports.render import terminal
from profcompare.reports.style import Style
from profcompare.support.text import printable


def as_text(checkups: Sequence[Checkup], style: Style) -> Iterator[str]:
    for number, checkup in enumerate(checkups):
        rows = [
            [x.status, x.name, ". ".join(filter(None, (x.detail, x.remedy)))]
            for x in checkup.checks
        ]
        blocks: list[Block] = [
            Text(checkup.subject, heading=True),
            Table([], rows, "vtn"),
            Text(checkup.conclusion),
        ]
        yield "\n" * bool(number)
        yield from terminal.render(blocks, style)
        if checkup.command:  # on one line, to be copied
            yield f"  {printable(checkup.command)}\n"


def as_json(checkups: Sequence[Checkup]) -> Iterator[str]:
    checks = [{"subject": one.subject, **asdict(check)} for one in checkups for check in one.checks]
    conclusions = [
        {"subject": x.subject, "text": x.conclusion, "command": x.command or None} for x in checkups
    ]
    yield (
        json.dumps({"schema_version": 1, "checks": checks, "conclusions": conclusions}, indent=2)
        + "\n"
    )
