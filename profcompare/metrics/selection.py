"""-b: panels, tables and metrics, by number, alias or key."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from profcompare.metrics.catalogue import Catalogue, is_per_channel, raw_counter
from profcompare.metrics.hardware import OTHER_AMD
from profcompare.metrics.metric import Metric, Place
from profcompare.model import counters
from profcompare.readers.table import key
from profcompare.support.config import shipped
from profcompare.support.errors import UsageError
from profcompare.support.text import clip, listing, nearest

OTHER, COUNTERS = "Other Metrics", "Raw Counters"


@dataclass(frozen=True)
class Line:
    """A metric at one of its places."""

    place: Place
    metric: Metric

    @property
    def heading(self) -> str:
        if not self.place.table:
            return COUNTERS if self.metric.is_counter else OTHER
        panel, table = map(int, self.place.table.split("."))
        title = shipped("panels.yaml").get(panel, {}).get("tables", {}).get(table, "")
        return f"{self.place.table} {title}".strip()


def _aliases() -> dict[str, str]:
    return {a: str(n) for n, panel in shipped("panels.yaml").items() for a in panel["aliases"]}


def _plain(name: str) -> str:
    return counters.identity(name.upper()).lower()


def _matches(block: str, line: Line) -> bool:
    number, key = f"{line.place.table}.{line.place.row}.", _plain(line.metric.key)
    if number.startswith(f"{_aliases().get(block, block)}."):
        return True
    if block in (key, key.removeprefix("counter."), key.split("[")[0]) or fnmatchcase(key, block):
        return True
    # An alias takes in the metrics of that name which have no table.
    return key.startswith(f"{block}.") and not (block in _aliases() and line.place.table)


def chooses(blocks: Sequence[str], table: str) -> bool:
    """Whether the blocks take in one of the tables that hold no metrics."""
    return any(f"{table}.".startswith(f"{_aliases().get(b.lower(), b)}.") for b in blocks)


def lines(metrics: Iterable[Metric], families: Collection[str]) -> list[Line]:
    """In the order of Omniperf's tables. Where -n has divided a count, only that copy."""
    shown = {
        m.key: m for m in metrics if m.is_counter or not m.formulas.keys().isdisjoint(families)
    }
    found = []
    for metric in shown.values():
        places = metric.places
        if set(families) == {OTHER_AMD}:  # CDNA's tables would promise CDNA's definitions
            places = tuple(place for place in places if place.table[0] in "07")
        nowhere = Place("", "", metric.title or metric.key.removeprefix("counter."))
        found += [Line(place, metric) for place in places or (nowhere,)]

    def order(line: Line) -> list[int]:
        numbers = re.findall(r"\d+", f"{line.place.table}.{line.place.row}")
        return list(map(int, numbers)) or [1000 + line.metric.is_counter]

    return sorted(found, key=order)


def needs_channels(blocks: Sequence[str], catalogue: Catalogue) -> bool:
    per_channel = [metric for metric in catalogue.definitions.values() if is_per_channel(metric)]
    candidates = [Line(p, m) for m in per_channel for p in m.places or (m.place,)]
    return any(map(is_per_channel, catalogue.own)) or any(
        "[" in block or block.startswith("18.") or any(_matches(block, line) for line in candidates)
        for block in map(_plain, blocks)
    )


def select(
    metrics: Mapping[str, Metric],
    families: Collection[str],
    blocks: Sequence[str],
    catalogue: Catalogue,
) -> tuple[list[Line], list[str]]:
    """The lines that the blocks name, and the valid blocks for which these runs have none."""
    everything = lines(metrics.values(), families)
    if not blocks:
        return [line for line in everything if not _only_on_request(line.metric.key)], []
    chosen, empty = set(), []
    for block in blocks:
        plain = _plain(block.strip())
        found = {at for at, line in enumerate(everything) if _matches(plain, line)}
        chosen |= found
        if not found and not chooses([block], "1.1") and not chooses([block], "0.2"):
            _check_exists(block, everything, catalogue)
            empty.append(block)
    return [everything[at] for at in sorted(chosen)], empty


def _only_on_request(key: str) -> bool:
    """The L2's channels, which take thousands of rows."""
    return key.startswith("l2_channel.") or (key.startswith("counter.") and "[" in key)


def _check_exists(block: str, everything: list[Line], catalogue: Catalogue) -> None:
    known = [Line(p, m) for m in catalogue.definitions.values() for p in m.places or (m.place,)]
    if not any(_matches(_plain(block), line) for line in known):
        names = [*_aliases(), *(line.metric.key for line in (*known, *everything))]
        hint = "" if block[:1].isdigit() else nearest(block, names)
        raise UsageError(
            f"-b {clip(block)}: no such panel, table, metric or collected counter"
            f"{hint or '; see --list-metrics'}"
        )


def find(name: str, catalogue: Catalogue) -> Metric:
    """The one metric that a key, a row's number or title, or a counter's name stands for."""
    metrics = catalogue.definitions
    if channel := re.fullmatch(r"(.+)\[(\d{1,4})\]", name):
        metrics = catalogue.metrics([f"TCC_HIT[{channel[2]}]"], {})
    if name.lower() in metrics or name in metrics:
        return metrics.get(name) or metrics[name.lower()]
    wanted = key(name)
    found = {
        metric.key: metric
        for metric in metrics.values()
        for place in metric.places or (metric.place,)
        if name == f"{place.table}.{place.row}"
        or wanted in (key(place.title), key(place.table + place.title))
    }
    found = {k: x for k, x in found.items() if x.place.table == "2.1"} or found
    if len(found) > 1:
        raise UsageError(
            f"'{clip(name)}' is the title of {listing(found, 8)}; give one of these keys"
        )
    if found:
        return found.popitem()[1]
    if name.startswith("counter.") or counters.is_known(name):
        return raw_counter(counters.spelling(name.removeprefix("counter.")))
    titles = [place.title for metric in metrics.values() for place in metric.places]
    raise UsageError(f"unknown metric '{clip(name)}'{nearest(name, [*metrics, *titles])}")
