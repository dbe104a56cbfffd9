"""A metric's definition, and how it is written in YAML."""

import re
from dataclasses import dataclass
from typing import Any

from profcompare.metrics.hardware import CDNA, FAMILIES, NVIDIA, OTHER_AMD, UNSTATED
from profcompare.support import config
from profcompare.support.errors import InputError
from profcompare.support.text import clip

_FIELDS = ("about", "at", "formula", "count", "unit", "peak", "better", "share", "only", "title")
_GROUPS = {"amd": (*CDNA, UNSTATED, OTHER_AMD), **{name: (name,) for name in FAMILIES}}
_PLACE = re.compile(r"(\d{1,3}\.\d{1,3})\.(\d{1,4}|\[n\]) (.+)")


@dataclass(frozen=True)
class Place:
    """Where Omniperf shows a metric. A metric that it does not show has an empty table."""

    table: str
    row: str
    title: str


@dataclass(frozen=True)
class Metric:
    key: str
    formulas: dict[str, str]  # for each family of GPUs that has the metric
    unit: str = ""
    about: str = ""
    places: tuple[Place, ...] = ()
    peak: str = ""
    better: int = 0  # +1 for higher, -1 for lower
    is_count: bool = False  # an amount per dispatch, which -n divides
    is_share: bool = False  # a part of a whole, so above 100% means that passes disagree
    title: str = ""
    file: str = ""  # of a user's own metric
    per: str = ""  # what this copy of a count is divided by

    @property
    def id(self) -> str:
        return f"{self.key}/{self.per}" if self.per else self.key

    @property
    def is_counter(self) -> bool:
        return self.key.startswith("counter.")

    @property
    def measured_peak(self) -> str:
        """The fact from roofline.csv that the peak prefers to a theoretical one, if any."""
        found = re.search(r"measured_\w+", self.peak)
        return found[0] if found else ""

    @property
    def place(self) -> Place:
        """The most telling place. The memory chart's titles are only labels on a picture."""
        ranked = sorted(self.places, key=lambda place: place.table == "3.1")
        return (
            ranked[0] if ranked else Place("", "", self.title or self.key.removeprefix("counter."))
        )


def define(key: str, entry: Any, where: str, file: str = "") -> Metric:
    """A metric from its YAML. Unless it says otherwise, ours are for CDNA and users' for all."""
    entry = config.fields(entry, (*_FIELDS, *FAMILIES), where)
    if ("formula" in entry) == ("count" in entry):
        raise InputError(f"{where}: give either 'formula' or, for an amount per dispatch, 'count'")

    def text(name: str) -> str:
        return config.text(entry[name], f"{where}: {name}") if name in entry else ""

    families: tuple[str, ...] = FAMILIES if file else (*CDNA, UNSTATED)
    if "only" in entry:
        names = config.texts(entry["only"], f"{where}: only")
        families = tuple(f for n in names for f in _GROUPS[config.choice(n, _GROUPS, where)])
    formulas = dict.fromkeys(families, text("formula") or text("count"))
    if "only" not in entry and not file and any(name in entry for name in CDNA):
        del formulas[UNSTATED]  # there is no telling which formula is right
    if OTHER_AMD in entry:
        formulas[UNSTATED] = text(OTHER_AMD)
    formulas |= {name: text(name) for name in (*CDNA, OTHER_AMD, NVIDIA) if name in entry}
    places = []
    for place in config.texts(entry.get("at", []), f"{where}: at"):
        if not (found := _PLACE.fullmatch(place)):
            raise InputError(f"{where}: at: '{clip(place)}' is not like '17.3.40 Row title'")
        places.append(Place(*found.groups()))
    better = text("better") and config.choice(
        text("better"), ("higher", "lower"), f"{where}: better"
    )
    is_share = "share" in entry and config.flag(entry["share"], f"{where}: share")
    return Metric(
        key,
        formulas,
        text("unit"),
        text("about"),
        tuple(places),
        "100" if is_share else text("peak"),
        {"higher": 1, "lower": -1, "": 0}[better],
        "count" in entry,
        is_share,
        text("title"),
        file,
    )
