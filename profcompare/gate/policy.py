"""Policies, and how they are written in YAML."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from profcompare.metrics.metric import Metric
from profcompare.model import counters
from profcompare.support import config
from profcompare.support.errors import InputError
from profcompare.support.text import clip, nearest

VERSION = 1
FAIL, WARN, IGNORE = "fail", "warn", "ignore"

_KEYS = ("version", "rules", "defaults", "ignore", "added", "removed", "allow_different_gpus")
_CHANGES = ("max_increase", "max_decrease")
_LIMITS = (*_CHANGES, "max", "min")
_RULE_KEYS = ("name", "kernel", "metric", *_LIMITS, "severity", "if_faster")
_AMOUNT = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?) ?(\S*)", re.IGNORECASE)
_SCALES: dict[str, dict[str, float]] = {
    "ns": {"ns": 1.0, "us": 1e3, "\u00b5s": 1e3, "\u03bcs": 1e3, "ms": 1e6, "s": 1e9},
    "B": {"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 2**10, "mib": 2**20, "gib": 2**30},
}


@dataclass(frozen=True)
class Limit:
    kind: str  # one of _LIMITS
    percent: float | None = None  # a change must pass both this and `amount`
    amount: float | None = None

    @property
    def is_change(self) -> bool:
        return self.kind in _CHANGES

    @property
    def sign(self) -> int:
        """+1 if it bounds from above, -1 if from below."""
        return 1 if self.kind in ("max_increase", "max") else -1

    def excludes(self, value: float) -> bool:
        """Of a ceiling or a floor."""
        return self.sign * (value - (self.amount or 0)) > 0

    def is_passed_by(self, rise: float, percent: float) -> bool:
        """Of a limit on change. A rise from zero has no percentage, and passes any."""
        within_percent = self.sign * percent <= (self.percent or 0) + 1e-9
        return self.sign * rise > (self.amount or 0) and not within_percent


@dataclass(frozen=True)
class Rule:
    name: str
    metric: str
    kernels: tuple[str, ...]
    limits: tuple[Limit, ...]
    severity: str
    if_faster: str
    is_default: bool


@dataclass(frozen=True)
class Policy:
    rules: tuple[Rule, ...]
    ignore: tuple[str, ...]
    added: str
    removed: str
    allow_different_gpus: bool


def load_policy(source: Path | Mapping[str, Any] | None, metrics: Mapping[str, Metric]) -> Policy:
    default = config.shipped("default_policy.yaml")
    where = str(source) if isinstance(source, Path) else "the policy"
    written = config.read_yaml(source) if isinstance(source, Path) else dict(source or {})
    if written is None:
        raise InputError(f"{where}: the policy is empty; leave --policy out for the default one")
    entries = config.fields(written, _KEYS, where)
    version = config.text(entries.get("version", VERSION), f"{where}: version")
    if version != str(VERSION):
        problem = f"version {clip(version)} is not known here, only {VERSION}"
        raise InputError(f"{where}: {problem}; upgrade profcompare")
    if not isinstance(own := entries.get("rules", []), list):
        raise InputError(f"{where}: rules: expected a list, each rule starting with '- '")
    rules = [
        r
        for n, entry in enumerate(own, 1)
        for r in _rules(entry, f"{where}: rule {n}", metrics, False)
    ]
    if config.flag(entries.get("defaults", "rules" not in entries), f"{where}: defaults"):
        rules += [rule for entry in default["rules"] for rule in _rules(entry, "", metrics, True)]
    added, removed = (
        config.choice(entries.get(key, default[key]), (FAIL, WARN, IGNORE), f"{where}: {key}")
        for key in ("added", "removed")
    )
    return Policy(
        tuple(rules),
        config.texts(entries.get("ignore", []), f"{where}: ignore"),
        added,
        removed,
        config.flag(entries.get("allow_different_gpus", False), f"{where}: allow_different_gpus"),
    )


def _rules(entry: Any, where: str, metrics: Mapping[str, Metric], is_default: bool) -> list[Rule]:
    """A rule for each metric that the entry names."""
    entry = config.fields(entry, _RULE_KEYS, where)
    names = config.texts(entry.get("metric", []), f"{where}: metric")
    if not names:
        raise InputError(f"{where}: give a 'metric', such as time.mean")
    if not any(kind in entry for kind in _LIMITS):
        raise InputError(f"{where}: give a limit: one of {', '.join(_LIMITS)}")
    severity = config.choice(entry.get("severity", FAIL), (FAIL, WARN), f"{where}: severity")
    rules = []
    for name in names:
        key = _metric_key(name, metrics, where)
        known = metrics.get(re.sub(r"\[\d+\]$", "[n]", key))
        unit = known.unit if known else ""
        limits = (
            _limit(kind, entry[kind], unit, f"{where}: {kind}") for kind in _LIMITS if kind in entry
        )
        rules.append(
            Rule(
                config.text(entry.get("name", key), f"{where}: name"),
                key,
                config.texts(entry.get("kernel", []), f"{where}: kernel"),
                tuple(limits),
                severity,
                config.choice(
                    entry.get("if_faster", severity), (FAIL, WARN, IGNORE), f"{where}: if_faster"
                ),
                is_default,
            )
        )
    return rules


def _metric_key(name: str, metrics: Mapping[str, Metric], where: str) -> str:
    spelled = {key.lower(): key for key in metrics}
    stem = re.sub(r"\[\d+\]$", "[n]", name.lower())
    if stem in spelled:
        return spelled[stem] if stem == name.lower() else name.lower()
    if name.lower().startswith("counter."):
        return f"counter.{counters.spelling(name[len('counter.') :])}"
    if counters.is_known(name):
        return f"counter.{counters.spelling(name)}"
    raise InputError(f"{where}: unknown metric '{clip(name)}'{nearest(name, metrics)}")


def _limit(kind: str, written: Any, unit: str, where: str) -> Limit:
    """`10%`, `5us` or `[10%, 5us]`. For a ceiling or floor, `%` is only a unit."""
    is_change, parts = kind in _CHANGES, dict[str, float]()
    scales = {"": 1.0, unit.lower(): 1.0, **_SCALES.get(unit, {})}
    for text in config.texts(written, where):
        found = _AMOUNT.fullmatch(text)
        suffix = found[2].lower() if found else ""
        relative = is_change and suffix == "%"
        if not found or not (relative or suffix in scales):
            units = ", ".join(filter(None, dict.fromkeys(["%"] * is_change + list(scales))))
            raise InputError(
                f"{where}: '{clip(text)}' is not a number with a decimal point and no grouping"
                + (f", optionally in {units}" if units else "")
            )
        if is_change and float(found[1]) < 0:
            raise InputError(f"{where}: '{text}' must not be negative")
        part = "percent" if relative else "amount"
        if part in parts:
            raise InputError(f"{where}: give at most one percentage and one amount")
        parts[part] = float(found[1]) * (1 if relative else scales[suffix])
    if not parts:
        raise InputError(f"{where}: expected a value")
    return Limit(kind, **parts)
