"""Columns whose header ends in a unit, such as `Duration (us)`."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from profcompare.support.text import key

NANOSECONDS = {"ns": 1.0, "nsec": 1.0, "us": 1e3, "usec": 1e3, "ms": 1e6, "msec": 1e6}
NANOSECONDS |= {"s": 1e9, "sec": 1e9, "": 1.0}
BYTES = {"b": 1.0, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 2.0**10, "mib": 2.0**20, "": 1.0}


class Column(NamedTuple):
    position: int
    scale: float  # from the column's unit to the base unit


def find_column(
    header: Sequence[str], stems: Sequence[str], units: Mapping[str, float]
) -> Column | None:
    for position, name in enumerate(header):
        name = key(re.sub("[\u00b5\u03bc]", "u", name))
        for stem in stems:
            if name.startswith(stem) and name[len(stem) :] in units:
                return Column(position, units[name[len(stem) :]])
    return None
