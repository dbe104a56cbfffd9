from dataclasses import dataclass

PASS, FAIL, CANNOT_TELL = "pass", "fail", "cannot tell"


@dataclass(frozen=True)
class Check:
    name: str
    status: str
    detail: str
    remedy: str = ""


@dataclass(frozen=True)
class Checkup:
    subject: str
    checks: list[Check]
    conclusion: str
    command: str = ""
