"""All metrics: those in configs/metrics, the user's own, and a run's raw counters."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from profcompare.metrics import hardware
from profcompare.metrics.formula import FormulaError, parse
from profcompare.metrics.metric import Metric, Place, define
from profcompare.model import counters
from profcompare.model.run import LAUNCH_FACTS
from profcompare.support import config
from profcompare.support.errors import InputError, UsageError
from profcompare.support.text import clip, nearest

MAX_CHAIN = 50
DIVISORS = {
    "per_kernel": "",
    "per_wave": "wave.count",
    "per_cycle": "gpu.cycles",
    "per_second": "(duration / 1e9)",
}
COLUMNS = (*LAUNCH_FACTS, "duration", "calls", "total_duration", "median_duration")

_KEY = re.compile(r"[a-z][a-z0-9_]*(\.[a-z][a-z0-9_]*)*(\[n\])?", re.IGNORECASE)
_COUNTER_UNITS = {"FETCH_SIZE": "KiB", "WRITE_SIZE": "KiB"}


@cache
def built_in() -> dict[str, Metric]:
    return {key: define(key, entry, key) for key, entry in config.metric_entries().items()}


def is_per_channel(metric: Metric) -> bool:
    return any("[" in formula for formula in metric.formulas.values())


@dataclass(frozen=True)
class Catalogue:
    """Small enough to send to a worker, which reads the built-in metrics itself."""

    own: tuple[Metric, ...] = ()
    normal_unit: str = "per_kernel"

    @classmethod
    def load(cls, files: Sequence[Path], normal_unit: str = "per_kernel") -> "Catalogue":
        if normal_unit not in DIVISORS:
            raise UsageError(f"unknown normal unit '{normal_unit}'{nearest(normal_unit, DIVISORS)}")
        own: dict[str, Metric] = {}
        for path in files:
            own |= _read_metrics(path, built_in() | own)
        return cls(tuple(own.values()), normal_unit)

    @property
    def definitions(self) -> dict[str, Metric]:
        return built_in() | {metric.key: metric for metric in self.own}

    def metrics(self, names: Iterable[str], units: Mapping[str, str]) -> dict[str, Metric]:
        """By id, all that can be shown of runs with these counters."""
        spelled: dict[str, str] = {}
        for name in names:
            spelled.setdefault(counters.identity(name), name)
        channels = sorted({n for n in map(counters.channel, spelled) if n is not None})
        found = {m.id: m for one in self.definitions.values() for m in _per_channel(one, channels)}
        if not spelled:  # a trace would be all n/a, with thousands of kernels at that
            found = {key: m for key, m in found.items() if m.file or _needs_no_counter(m)}
        if divisor := DIVISORS[self.normal_unit]:
            counts = [metric for metric in found.values() if metric.is_count]
            found |= {m.id: m for m in (_divided(x, divisor, self.normal_unit) for x in counts)}
        for name in sorted(
            spelled.values(), key=lambda x: (x.split("[")[0], counters.channel(x) or 0)
        ):
            found[f"counter.{name}"] = raw_counter(name, units.get(name, ""))
        return found


def raw_counter(name: str, unit: str = "") -> Metric:
    about = "A raw counter, as its mean per dispatch."
    return Metric(f"counter.{name}", {}, unit or _COUNTER_UNITS.get(name, ""), about)


def _needs_no_counter(metric: Metric) -> bool:
    return metric.key == "gpu.clock" or all(text in COLUMNS for text in metric.formulas.values())


def _per_channel(metric: Metric, channels: list[int]) -> Iterator[Metric]:
    if metric.key.endswith("[n]"):
        for n in map(str, channels):
            yield replace(
                metric,
                key=metric.key.replace("[n]", f"[{n}]"),
                formulas={f: text.replace("[n]", f"[{n}]") for f, text in metric.formulas.items()},
                places=tuple(Place(p.table, n, p.title.replace("[n]", n)) for p in metric.places),
            )
    elif not any("[*]" in text for text in metric.formulas.values()):
        yield metric
    elif channels:
        spread = {family: _all_channels(text, channels) for family, text in metric.formulas.items()}
        yield replace(metric, formulas=spread)


def _all_channels(formula: str, channels: Sequence[int]) -> str:
    return re.sub(r"(\w+)\[\*\]", lambda x: ", ".join(f"{x[1]}[{n}]" for n in channels), formula)


def _divided(metric: Metric, divisor: str, normal_unit: str) -> Metric:
    per = normal_unit.removeprefix("per_")
    return replace(
        metric,
        formulas={family: f"({text}) / {divisor}" for family, text in metric.formulas.items()},
        unit=f"{metric.unit}/{'s' if per == 'second' else per}",
        better=metric.better if per == "wave" else 0,  # the same work done sooner is a higher rate
        peak="",
        per=per,
    )


def _read_metrics(path: Path, known: Mapping[str, Metric]) -> dict[str, Metric]:
    entries = config.read_yaml(path)
    if not isinstance(entries, dict) or not entries:
        raise InputError(f"{path}: expected metric keys, each with a 'formula' below it")
    own = {}
    reserved = {*known, *COLUMNS, *hardware.constant_names()}
    for key, entry in entries.items():
        where = f"{path}: metric '{clip(key)}'"
        if not _KEY.fullmatch(key) or key.startswith("counter.") or counters.is_known(key):
            raise InputError(f"{where}: a key is lower-case words joined by dots, such as my.ratio")
        if key in reserved:
            raise InputError(f"{where}: that key is taken; choose another")
        entry = {"formula": entry} if isinstance(entry, str) else entry
        own[key] = define(key, entry, where, path.name)
    uses = {key: _names_in(metric, reserved | set(own), path) for key, metric in own.items()}
    depths: dict[str, int] = {}

    def depth(key: str, chain: tuple[str, ...]) -> int:
        if key in chain:
            circle = " -> ".join((*chain[chain.index(key) :], key))
            raise InputError(f"{path}: metric '{key}': it is defined in a cycle: {circle}")
        if key not in depths and len(chain) <= MAX_CHAIN:
            depths[key] = 1 + max(
                (depth(x, (*chain, key)) for x in uses[key] if x in own), default=0
            )
        if depths.get(key, MAX_CHAIN + 1) > MAX_CHAIN:
            raise InputError(
                f"{path}: metric '{key}': builds on more than {MAX_CHAIN} others in a row"
            )
        return depths[key]

    for key in own:
        depth(key, ())
    return own


def _names_in(metric: Metric, valid: set[str], path: Path) -> set[str]:
    where, names = f"{path}: metric '{metric.key}'", set()
    for text in {*metric.formulas.values(), metric.peak} - {""}:
        channel = "[0]" if metric.key.endswith("[n]") else "[n]"
        try:
            names |= set(parse(_all_channels(text, [0, 1]).replace("[n]", channel)).names)
        except FormulaError as error:
            raise InputError(f"{where}: {error}") from None
    names = {re.sub(r"\[\d+\]$", "[n]", name) for name in names}
    for name in sorted(names - valid):
        stem = name.removesuffix("[n]")
        candidates = {counters.spelling(stem)} if counters.is_known(stem) else valid
        if not name.startswith("counter.") and stem not in candidates:
            hint = nearest(stem, candidates)
            raise InputError(f"{where}: '{clip(name)}' is no metric, constant or counter{hint}")
    return names
