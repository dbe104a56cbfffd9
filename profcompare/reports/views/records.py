"""Everything selected, at full precision: a record per run, kernel and metric."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from profcompare.diff.results import TOTAL, Comparison, Diff, Side
from profcompare.metrics.selection import chooses
from profcompare.model.kernel_names import ALL
from profcompare.model.system import FACTS
from profcompare.reports.views import sentences
from profcompare.support.text import plain

SCHEMA_VERSION = 1
COLUMNS = (
    *("run", "kernel", "pair", "dispatches", "table", "metric", "key"),
    *("unit", "value", "min", "max", "peak", "change_pct", "verdict"),
)
Record = Sequence[Any]

_FACT_UNITS = {
    "max_sclk": "MHz",
    "max_mclk": "MHz",
    "gpu_l1": "KiB",
    "gpu_l2": "KiB",
    "hbm_bw": "GB/s",
}


def records(comparison: Comparison) -> Iterator[Record]:
    lines, baseline = comparison.lines, comparison.sides[0]
    at = [comparison.column[line.metric.id] for line in lines]
    labels = [(x.place.table, x.place.title, x.metric.key, x.metric.unit) for x in lines]
    of_a_launch = [line.metric.key.startswith("launch.") for line in lines]
    for side, diff in zip(comparison.sides, [None, *comparison.diffs], strict=True):
        run = side.run
        for row, name in enumerate(run.names):
            pair = baseline.run.names[row] if diff else None
            if name is None and pair is None:
                continue
            kernel = (
                side.label,
                name or pair,
                pair or "",
                plain(np.nan_to_num(run.columns["calls"][row])),
            )
            figures = [x[row, at].tolist() for x in (run.values, run.low, run.high)]
            figures += [
                run.peaks[at].tolist(),
                diff.change[row, at].tolist() if diff else [math.nan] * len(at),
            ]
            verdicts = diff.verdicts[row, at] if diff else [""] * len(at)
            for label, skip, *values in zip(labels, of_a_launch, *figures, verdicts, strict=True):
                if not (skip and name == ALL):
                    yield (*kernel, *label, *values)
        if not comparison.blocks or chooses(comparison.blocks, "1.1"):
            yield from _system_records(kernel, side, diff)


def _system_records(kernel: Record, side: Side, diff: Diff | None) -> Iterator[Record]:
    for name in FACTS:
        value = side.run.formulas.constants[name]
        change, verdict = diff.facts[name] if diff else (math.nan, "")
        label = ("1.1", name, f"system.{name}", _FACT_UNITS.get(name, ""))
        yield (*kernel, *label, value, math.nan, math.nan, math.nan, change, verdict)


@lru_cache(maxsize=1 << 14)
def _text_cell(text: str) -> str:
    if text.startswith(("=", "+", "-", "@")):  # a spreadsheet would run it
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if any(mark in text for mark in ',"\r\n') else text


def as_csv(header: Sequence[str], rows: Iterable[Record]) -> Iterator[str]:
    yield ",".join(map(_text_cell, header)) + "\n"
    for row in rows:
        cells = [
            _text_cell(x) if isinstance(x, str) else "" if x != x else str(x).removesuffix(".0")
            for x in row
        ]
        yield ",".join(cells) + "\n"


def as_json(head: dict[str, Any], header: Sequence[str], rows: Iterable[Record]) -> Iterator[str]:
    """A row on each line, so that a million of them never have to be in memory."""
    yield json.dumps({"schema_version": SCHEMA_VERSION, **head}, indent=2, allow_nan=False)[:-2]
    separator = ',\n  "rows": [\n    '
    encode = json.JSONEncoder(allow_nan=False).encode
    for row in rows:
        yield separator + encode(
            {name: None if x == "" else plain(x) for name, x in zip(header, row, strict=True)}
        )
        separator = ",\n    "
    yield "\n  ]\n}\n" if "rows" not in separator else ',\n  "rows": []\n}\n'


def describe(comparison: Comparison) -> dict[str, Any]:
    """What JSON holds beside the records."""
    baseline = comparison.sides[0].run
    return {
        "runs": [describe_run(comparison, side) for side in comparison.sides],
        "notes": [
            {
                "number": number,
                "text": note.text,
                "kernels": sorted(note.kernels),
                "keys": sorted(note.keys),
            }
            for number, note in enumerate(comparison.notes, 1)
        ],
        "pairings": [
            {
                "run": diff.side.label,
                "kernel": diff.side.run.names[row],
                "pair": baseline.names[row],
                "by": how,
            }
            for diff in comparison.diffs
            for row, how in diff.pairings.items()
        ],
        "comparisons": [
            {
                "run": diff.side.label,
                "verdict": sentences.verdict_of(comparison, diff, TOTAL),
                "summary": sentences.headline(comparison, diff),
                "change_ns": plain(diff.contribution[TOTAL]),
                "split_ns": {reason: plain(x[TOTAL]) for reason, x in diff.split.items()},
                "differences": [
                    {
                        "what": one.what,
                        "kernel": None if one.row is None else diff.side.run.names[one.row],
                        "baseline": plain(one.before),
                        "value": plain(one.after),
                    }
                    for one in diff.differences
                ],
                "kernels": [describe_kernel(comparison, diff, row) for row in diff.ranking],
            }
            for diff in comparison.diffs
        ],
    }


def describe_run(comparison: Comparison, side: Side) -> dict[str, Any]:
    summary, spread = side.run.summary, side.spread
    system = summary.system
    return {
        "label": side.label,
        "producer": summary.producer,
        "synthetic": system.synthetic,
        "repeats": side.repeats,
        "dispatches": plain(comparison.value(side, TOTAL, "dispatch.count")),
        "time_ns": plain(comparison.value(side, TOTAL, "time.total")),
        "system": {
            "vendor": system.vendor,
            "gpu_model": system.model or None,
            "gpu_arch": system.arch or None,
            **{name: plain(value) for name, value in system.facts.items()},
            **system.details,
        },
        "ranks": summary.ranks,
        "spread": [
            {"of": x.name, "dispatches": plain(x.calls), "time_ns": plain(x.total)}
            for x in (spread.shares if spread else ())
        ],
        "straggler": spread.straggler.name if spread and spread.straggler else None,
    }


def describe_kernel(comparison: Comparison, diff: Diff, row: int) -> dict[str, Any]:
    baseline, explanation = comparison.sides[0], diff.explanations.get(row)
    low, high = map(plain, diff.timing.interval[row])
    return {
        "kernel": diff.side.run.names[row] or baseline.run.names[row],
        "pair": baseline.run.names[row],
        "verdict": sentences.verdict_of(comparison, diff, row),
        "change_pct": plain(diff.change[row, comparison.column["time.mean"]]),
        "steady_change_pct": plain(diff.timing.change[row]),
        "ratio_interval": None if low is None else [low, high],
        "contribution_ns": plain(diff.contribution[row]),
        "split_ns": {reason: plain(values[row]) for reason, values in diff.split.items()},
        "summary": sentences.kernel(comparison, diff, row, "It"),
        "causes": list(explanation.causes) if explanation else [],
        "evidence": list(explanation.evidence) if explanation else [],
        "baseline_bound": baseline.bounds[row] or None,
        "bound": diff.side.bounds[row] or None,
        "notes": comparison.marks(row, "time.mean"),
    }
