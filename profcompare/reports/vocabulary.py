"""A vendor's own words for the parts of its GPUs. Keys and data columns never change."""

import re
from dataclasses import replace
from functools import cache

from profcompare.diff.results import Comparison
from profcompare.metrics.selection import Line
from profcompare.support.config import shipped


def is_nvidia(comparison: Comparison) -> bool:
    return all(side.summary.system.vendor == "NVIDIA" for side in comparison.sides)


def words(comparison: Comparison, text: str) -> str:
    """Only for our own text: a kernel's name, or an opcode, can be LDS too."""
    return _in_nvidia_words(text) if is_nvidia(comparison) else text


def reworded(comparison: Comparison, line: Line) -> Line:
    metric = line.metric
    if metric.is_counter or metric.file:
        return line
    place = replace(line.place, title=words(comparison, line.place.title))
    name, about = words(comparison, metric.title), words(comparison, metric.about)
    return Line(place, replace(metric, title=name, about=about))


def title(line: Line) -> str:
    """Away from its table, a title such as `LDS` or `Misses` needs the key's help."""
    metric = line.metric
    if metric.title:
        return metric.title
    if line.place.table == "10.2":
        return f"{line.place.title} instructions"
    if line.place.table == "19.2":
        return f"{line.place.title} busy time"
    is_plain = line.place.table in ("", "2.1", "7.1", "7.2", "19.1")
    return line.place.title if is_plain else metric.key


@cache
def _nvidia_words() -> tuple[re.Pattern[str], dict[str, str]]:
    given = shipped("nvidia_words.yaml")
    table = {capitalized(theirs): capitalized(ours) for theirs, ours in given.items()} | given
    choices = "|".join(map(re.escape, sorted(table, key=len, reverse=True)))
    # Not within a key such as wave.count.
    return re.compile(rf"(?<![\w.])(?:{choices})(?!\w|\.\w)"), table


@cache
def _in_nvidia_words(text: str) -> str:
    pattern, table = _nvidia_words()
    translated = pattern.sub(lambda found: table[found[0]], text)
    return capitalized(translated) if text[:1].isupper() else translated


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def in_a_sentence(title: str) -> str:
    """`Grid Size` becomes `grid size`, and `L2 Cache Hit Rate` keeps its `L2`."""
    return re.sub(r"\b[A-Z](?=[a-z]+\b)", lambda initial: initial[0].lower(), title)
