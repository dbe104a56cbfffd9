"""What a gate finds."""

import math
from dataclasses import dataclass, field

from profcompare.diff.results import Comparison
from profcompare.gate.policy import FAIL, Limit

PASS, UNDECIDED = "pass", "undecided"
EXIT_CODES = {PASS: 0, FAIL: 1, UNDECIDED: 3}


@dataclass(frozen=True)
class Reading:
    """A metric of one row, as a rule sees it."""

    verdict: str = ""  # none without a baseline
    before: float = math.nan
    after: float = math.nan
    change: float = math.nan  # percent


@dataclass(frozen=True)
class Finding:
    """A kernel beyond a limit, or one that was added or removed."""

    severity: str
    row: int
    rule: str
    reading: Reading
    metric: str = ""
    limit: Limit | None = None
    part: str = ""  # what was judged, if not just the row: one of its shapes, or a replacement
    rows: tuple[int, ...] = ()  # of a total, those that it is over
    remark: str = ""


@dataclass(frozen=True, eq=False)
class Outcome:
    comparison: Comparison
    findings: list[Finding] = field(default_factory=list)  # failures first
    undecided: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    checked: dict[str, list[int]] = field(default_factory=dict)  # the rows of each metric

    @property
    def status(self) -> str:
        if any(finding.severity == FAIL for finding in self.findings):
            return FAIL
        return UNDECIDED if self.undecided else PASS

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.status]
