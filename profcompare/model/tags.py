"""The parameters of a kernel's work. They end its name, as in `copy [T=U8, Elements=2^20]`.

So two sizes of one benchmark are never taken for each other, in a snapshot either.
"""

import math
import re
from collections.abc import Mapping

Tags = Mapping[str, str]

IN_A_NAME = r" \[[^][=]{0,200}[^][=\s]=\S.{0,2000}\]$"
_IN_A_NAME = re.compile(IN_A_NAME)
_BETWEEN = re.compile(r", (?=[^,=]+=)")  # a value such as pair<int, int> has commas too
_POWER_OF_TWO = re.compile(r"2\^(\d{1,2})")


def tagged(name: str, tags: Tags) -> str:
    """The name with these tags after those that it has."""
    name, own = split(name)
    text = ", ".join(f"{key}={value}" for key, value in {**own, **tags}.items())
    return f"{name} [{text}]" if text else name


def split(name: str) -> tuple[str, dict[str, str]]:
    """The name without its tags, and the tags."""
    found = _IN_A_NAME.search(name)
    if not found:
        return name, {}
    pairs = (one.partition("=") for one in _BETWEEN.split(found[0][2:-1]))
    return name[: found.start()], {key: value for key, _, value in pairs}


def size_of(name: str) -> frozenset[tuple[str, str]]:
    """Its tags, in a form that tells like work from unlike. Empty for most kernels."""
    return frozenset(split(name)[1].items())


def as_number(value: str) -> float:
    """NaN if the value is no number."""
    if power := _POWER_OF_TWO.fullmatch(value):
        return 2.0 ** int(power[1])
    try:
        number = float(value)
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan
