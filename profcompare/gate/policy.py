"""Policies, and how they are written in YAML."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from profcompare.metrics.metric import Metric
from profcompare.model import counters
from profcompare.model.kernel_names import ALL
from profcompare.summary import timeline
from profcompare.support import config
from profcompare.support.errors import InputError
from profcompare.support.text import clip, nearest

VERSION = 1
FAIL, WARN, IGNORE = "fail", "warn", "ignore"

_KEYS = (
    "version",
    "rules",
    "defaults",
    "ignore",
    "added",
    "removed",
    "unsure",
    "allow_different_gpus",
)
_CHANGES = ("max_increase", "max_decrease")
_LIMITS = (*_CHANGES, "max", "min")
_RULE_KEYS = (
    "name",
    "kernel",
    "metric",
    *_LIMITS,
    "severity",
    "if_faster",
    "unsure",
    "each",
    "per",
)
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

    def is_exceeded_by(self, rise: float, percent: float) -> bool:
        """Of a limit on change. A rise from zero has no percentage, and passes any."""
        within_percent = self.sign * percent <= (self.percent or 0) + 1e-9
        return self.sign * rise > (self.amount or 0) and not within_percent


@dataclass(frozen=True, kw_only=True)
class Rule:
    name: str
    metric: str
    kernels: tuple[str, ...]
    limits: tuple[Limit, ...]
    severity: str
    if_faster: str
    unsure: str
    each: tuple[str, ...]  # the kinds of slice that are held to the limit one by one
    per_iteration: bool
    is_default: bool = False


@dataclass(frozen=True, kw_only=True)
class Policy:
    rules: tuple[Rule, ...]
    ignore: tuple[str, ...]
    added: str
    removed: str
    may_vanish: bool  # nearly all the baseline's launches, with nothing in their place
    allow_different_gpus: bool


def load_policy(source: Path | Mapping[str, Any] | None, metrics: Mapping[str, Metric]) -> Policy:
    default = config.shipped("default_policy.yaml")
    where = str(source) if isinstance(source, Path) else "the policy"
    entries = _entries(source, where)

    def action(key: str, valid: tuple[str, ...] = (FAIL, WARN, IGNORE)) -> str:
        return config.choice(entries.get(key, default[key]), valid, f"{where}: {key}")

    unsure = action("unsure", (FAIL, WARN))
    rules = []
    for number, entry in enumerate(entries.get("rules", []), 1):
        rules += _rules(entry, f"{where}: rule {number}", metrics, unsure)
    has_defaults = config.flag(
        entries.get("defaults", "rules" not in entries), f"{where}: defaults"
    )
    for entry in default["rules"] if has_defaults else ():
        rules += [replace(rule, is_default=True) for rule in _rules(entry, "", metrics, unsure)]
    other_gpus = entries.get("allow_different_gpus", False)
    return Policy(
        rules=tuple(rules),
        ignore=config.texts(entries.get("ignore", []), f"{where}: ignore"),
        added=action("added"),
        removed=action("removed"),
        may_vanish=action("removed") != FAIL and ("removed" in entries or not has_defaults),
        allow_different_gpus=config.flag(other_gpus, f"{where}: allow_different_gpus"),
    )


def _entries(source: Path | Mapping[str, Any] | None, where: str) -> dict[str, Any]:
    written = config.read_yaml(source) if isinstance(source, Path) else dict(source or {})
    if written is None:
        raise InputError(f"{where}: the policy is empty; leave --policy out for the default one")
    entries = config.fields(written, _KEYS, where)
    version = config.text(entries.get("version", VERSION), f"{where}: version")
    if version != str(VERSION):
        problem = f"version {clip(version)} is not known here, only {VERSION}"
        raise InputError(f"{where}: {problem}; upgrade profcompare")
    if not isinstance(entries.get("rules", []), list):
        raise InputError(f"{where}: rules: expected a list, each rule starting with '- '")
    return entries


def _rules(entry: Any, where: str, metrics: Mapping[str, Metric], unsure: str) -> list[Rule]:
    """A rule for each metric that the entry names."""
    entry = config.fields(entry, _RULE_KEYS, where)
    names = config.texts(entry.get("metric", []), f"{where}: metric")
    if not names:
        raise InputError(f"{where}: give a 'metric', such as time.mean")
    kinds = [kind for kind in _LIMITS if kind in entry]
    if not kinds:
        raise InputError(f"{where}: give a limit: one of {', '.join(_LIMITS)}")

    def choice(key: str, valid: tuple[str, ...], default: str) -> str:
        return config.choice(entry.get(key, default), valid, f"{where}: {key}")

    severity = choice("severity", (FAIL, WARN), default=FAIL)
    each = config.texts(entry.get("each", []), f"{where}: each")
    rules = []
    for name in names:
        key = _metric_key(name, metrics, where)
        known = metrics.get(re.sub(r"\[\d+\]$", "[n]", key))
        unit = known.unit if known else ""
        rule = Rule(
            name=config.text(entry.get("name", key), f"{where}: name"),
            metric=key,
            kernels=config.texts(entry.get("kernel", []), f"{where}: kernel"),
            limits=tuple(_limit(kind, entry[kind], unit, f"{where}: {kind}") for kind in kinds),
            severity=severity,
            if_faster=choice("if_faster", (FAIL, WARN, IGNORE), default=severity),
            unsure=choice("unsure", (FAIL, WARN), default=unsure),
            each=tuple(config.choice(kind, ("shape", "gpu"), f"{where}: each") for kind in each),
            per_iteration=choice("per", ("run", "iteration"), default="run") == "iteration",
        )
        _check_options(rule, where)
        rules.append(rule)
    return rules


def _check_options(rule: Rule, where: str) -> None:
    if (rule.per_iteration or rule.each) and not any(limit.is_change for limit in rule.limits):
        raise InputError(f"{where}: 'per' and 'each' are for max_increase and max_decrease")
    if rule.per_iteration and rule.metric != "time.total":
        raise InputError(f"{where}: 'per: iteration' is for the metric time.total")
    if rule.metric in timeline.KEYS and set(rule.kernels) - {ALL}:
        raise InputError(f"{where}: {rule.metric} is of the whole run; leave 'kernel' out")
    if rule.each and rule.metric != "time.mean" and not rule.per_iteration:
        raise InputError(f"{where}: 'each' is for time.mean, or time.total per iteration")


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
