"""configs/causes.yaml as types. That file says what each field means."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from profcompare.metrics.formula import Formula, parse
from profcompare.support.config import shipped


@dataclass(frozen=True)
class Condition:
    """`larger > smaller`."""

    larger: Formula
    smaller: Formula

    def holds(self, lookup: Callable[[str], float]) -> bool:
        """It does not where a figure is missing."""
        return bool(self.larger.evaluate(lookup) > self.smaller.evaluate(lookup))


@dataclass(frozen=True)
class Sign:
    figure: str
    is_raised: bool  # the faster run has more of it, not less
    factor: float
    when: tuple[Condition, ...]
    unless: tuple[Condition, ...]
    without: tuple[str, ...]
    removes: Formula | None
    through: tuple[str, ...]  # metrics
    at_most: Formula | None
    show: tuple[str, ...]
    parts: tuple[str, ...]


@dataclass(frozen=True)
class Rule:
    key: str
    gain: str
    loss: str
    signs: tuple[Sign, ...]
    explains: frozenset[str]
    is_exact: bool
    is_premise: bool
    is_last_resort: bool


@cache
def figures() -> dict[str, list[str]]:
    return dict(shipped("causes.yaml")["figures"])


@cache
def rules() -> dict[str, Rule]:
    return {key: _rule(key, entry) for key, entry in shipped("causes.yaml")["causes"].items()}


@cache
def exact_metrics() -> frozenset[str]:
    """Those that can show a cause even where time is level."""
    found: set[str] = set()
    for rule in rules().values():
        for sign in rule.signs if rule.is_exact else ():
            found.update(figures().get(sign.figure, [sign.figure]))
    return frozenset(found)


def _rule(key: str, entry: dict[str, Any]) -> Rule:
    return Rule(
        key=key,
        gain=entry["gain"],
        loss=entry["loss"],
        signs=tuple(map(_sign, entry.get("signs", ()))),
        explains=frozenset(entry.get("explains", ())),
        is_exact=entry.get("exact", False),
        is_premise=entry.get("premise", False),
        is_last_resort=entry.get("last_resort", False),
    )


def _sign(entry: dict[str, Any]) -> Sign:
    paths = shipped("causes.yaml")["paths"]
    return Sign(
        figure=entry.get("cut") or entry["raised"],
        is_raised="raised" in entry,
        factor=entry["by"],
        when=tuple(map(condition, entry.get("when", ()))),
        unless=tuple(map(condition, entry.get("unless", ()))),
        without=tuple(entry.get("without", ())),
        removes=parse(str(entry["removes"])) if "removes" in entry else None,
        through=tuple(paths[entry["through"]]) if "through" in entry else (),
        at_most=parse(entry["at_most"]) if "at_most" in entry else None,
        show=tuple(entry.get("show", ())),
        parts=tuple(entry.get("parts", ())),
    )


@cache
def condition(text: str) -> Condition:
    left, operator, right = re.split(r" ([<>]) ", text)
    larger, smaller = (left, right) if operator == ">" else (right, left)
    return Condition(larger=parse(larger), smaller=parse(smaller))
