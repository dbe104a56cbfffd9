"""A Summary as a small JSON file that can be committed. docs/ci.md describes the format."""

import json
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from profcompare.model.kernel_names import ALL
from profcompare.model.note import Note
from profcompare.model.run import LAUNCH_FACTS, Array
from profcompare.model.system import System
from profcompare.summary.summary import GROUP_KEYS, TIMING, Summary
from profcompare.support.errors import InputError
from profcompare.support.text import plain

FORMAT, VERSION = "profcompare-snapshot", 1
MAX_BYTES = 512 << 20
SAMPLE = 32

# We write the format first, but a tool that sorts keys or lays JSON out may have moved it a little.
_MARK, _HEAD = re.compile(rb'"format"\s*:\s*"%s"' % FORMAT.encode()), 4096
_SHAREABLE = ("rocm_version", "gpu_chip_id", "compute_partition", "memory_partition")
_WITH_UNIT = re.compile(r"(.+) \[(.+)\]")
_PATH = re.compile(r"(?<!\S)(?:[A-Za-z]:)?[\w.~-]*[/\\]\S*[/\\]")


def is_snapshot(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return _MARK.search(file.read(_HEAD)) is not None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _numbers(names: Any, values: Array) -> dict[str, Any]:
    return {
        name: plain(x) for name, x in zip(names, values.tolist(), strict=True) if not math.isnan(x)
    }


def dump(summary: Summary, counters: Sequence[str]) -> str:
    """The same text for the same run, with a line per value."""
    groups, system, notes = summary.groups, summary.system, summary.notes
    kept = sorted(counters)
    if len(kept) < len(summary.counter_names):
        counts = f"{len(kept):,} of {len(summary.counter_names):,}"
        notes += (Note(f"The snapshot keeps {counts} Nsight metrics; snapshot --all keeps all."),)
    with_units = {name: f"{name} [{unit}]" for name, unit in summary.units.items()}
    tables = {
        "launch": summary.means[[*LAUNCH_FACTS, "duration"]],
        "time": groups[list(TIMING)],
        "steady": summary.steady,
        "counters": summary.means[kept].rename(columns=with_units),
    }
    arrays = {name: table.to_numpy(dtype=float) for name, table in tables.items()}
    identity = groups[[*GROUP_KEYS[1:], "calls"]]
    samples = summary.launches.groupby("group").indices
    launches, shapes = (
        summary.launches[["dispatch", "duration"]].to_numpy(),
        identity.to_numpy(dtype=float),
    )
    kernels: dict[str, Any] = {}
    for row, name in groups.sort_values(list(GROUP_KEYS)).kernel.items():
        rows = samples.get(row, np.empty(0, dtype=int))
        rows = rows[np.linspace(0, len(rows) - 1, min(SAMPLE, len(rows))).astype(int)]
        group = _numbers(identity.columns, shapes[row])
        group |= {
            part: _numbers(tables[part].columns, values[row]) for part, values in arrays.items()
        }
        group["sample"] = " ".join(
            f"{plain(at)}:{plain(x)}" for at, x in launches[rows].tolist() if not math.isnan(at + x)
        )
        median = plain(float(summary.kernel_medians.get(name, math.nan)))
        kernels.setdefault(name, {"median": median, "groups": []})["groups"].append(group)
    content = {
        "format": FORMAT,
        "version": VERSION,
        "producer": summary.producer,
        "system": {
            "vendor": system.vendor,
            "model": system.model,
            "arch": system.arch,
            "synthetic": system.synthetic,
            "facts": {name: plain(float(value)) for name, value in sorted(system.facts.items())},
            "details": {
                name: system.details[name] for name in _SHAREABLE if name in system.details
            },
        },
        "notes": [
            {"text": _PATH.sub("", note.text), "kernels": sorted(note.kernels)} for note in notes
        ],
        "rounding": summary.rounding,
        "median": plain(float(summary.kernel_medians[ALL])),
        "kernels": kernels,
    }
    return json.dumps(content, indent="\t", allow_nan=False) + "\n"


def read_snapshot(path: Path) -> Summary:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of 512 MiB for a snapshot")
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON, so cut off or badly merged ({error})") from None
    if content.get("format") != FORMAT:
        raise InputError(f"{path}: JSON, but not a snapshot; make one with profcompare snapshot")
    if str(content.get("version")) != str(VERSION):
        raise InputError(
            f"{path}: snapshot format version {content.get('version')} is newer than this release "
            f"reads ({VERSION}); upgrade profcompare"
        )
    try:
        return _from_version_1(path, content)
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"{path}: the snapshot is damaged ({error!r}); make it again") from None


def _from_version_1(path: Path, content: dict[str, Any]) -> Summary:
    kernels, system = content["kernels"], content["system"]
    names = [name for name, kernel in kernels.items() for _ in kernel["groups"]]
    found = [group for kernel in kernels.values() for group in kernel["groups"]]

    def table(rows: list[Any], columns: list[str] | None = None) -> pd.DataFrame:
        columns = columns or list(dict.fromkeys(name for row in rows for name in row))
        values = np.array([[row.get(name) for name in columns] for row in rows], dtype=float)
        if np.isinf(values).any():
            raise ValueError("an infinite value")
        return pd.DataFrame(values.reshape(len(rows), len(columns)), columns=columns)

    def part(name: str, columns: list[str] | None = None) -> pd.DataFrame:
        return table([group[name] for group in found], columns)

    groups = pd.concat(
        [table(found, [*GROUP_KEYS[1:], "calls"]), part("time", list(TIMING))], axis=1
    )
    if not len(groups) or not (groups.calls > 0).all():
        raise ValueError("no calls")
    steady, counted = part("steady"), part("counters")
    units = {x[1]: x[2] for x in map(_WITH_UNIT.fullmatch, counted) if x}
    counted = counted.rename(columns={f"{name} [{unit}]": name for name, unit in units.items()})
    launches = [
        (*map(float, x.split(":")), row)
        for row, group in enumerate(found)
        for x in group["sample"].split()
    ]
    medians = {name: kernel["median"] for name, kernel in kernels.items()} | {
        ALL: content["median"]
    }
    return Summary(
        str(path),
        f"snapshot of {content['producer']}",
        System(
            str(system["vendor"]),
            str(system["model"]),
            str(system["arch"]),
            table([system["facts"]]).iloc[0].dropna().to_dict(),
            {name: str(value) for name, value in system["details"].items()},
            bool(system["synthetic"]),
        ),
        groups.assign(kernel=names),
        pd.concat([part("launch", [*LAUNCH_FACTS, "duration"]), counted], axis=1),
        steady if "duration" in steady else steady.assign(duration=np.nan),
        pd.DataFrame(
            sorted(launches), columns=["dispatch", "duration", "group"], dtype=float
        ).astype({"group": int}),
        {name: math.nan if value is None else float(value) for name, value in medians.items()},
        notes=tuple(
            Note(str(note["text"]), frozenset(note["kernels"])) for note in content["notes"]
        ),
        units=units,
        rounding=float(content["rounding"]),
        is_snapshot=True,
    )
