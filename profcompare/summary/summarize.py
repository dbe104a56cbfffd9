"""A Run's dispatches, reduced to groups of like launches."""

import numpy as np
import pandas as pd

from profcompare.model.counters import CYCLE_COUNTERS
from profcompare.model.note import Note
from profcompare.model.run import LAUNCH_FACTS, Array, Run, combination_codes, first_rows
from profcompare.summary.summary import GROUP_KEYS, Summary
from profcompare.support.text import listing, plural

_FEW_CALLS = 10


def summarize(run: Run) -> Summary:
    if run.statistics is not None:
        return _from_statistics(run, run.statistics)
    table = run.dispatches
    keys = [table.kernel.cat.codes.to_numpy(), *(table[key].to_numpy() for key in GROUP_KEYS[1:])]
    group = combination_codes(*keys)
    firsts, calls = first_rows(group), np.bincount(group)
    columns = numeric_columns(run)
    sums, counts = np.empty((2, len(columns), len(calls)))
    for at, values in enumerate(columns.values()):
        sums[at], counts[at] = _totals(values, group, calls)
    with np.errstate(invalid="ignore", divide="ignore"):
        means = pd.DataFrame((sums / counts).T, columns=list(columns))
        timed = list(columns).index("duration")
        total = sums[timed] * (calls / counts[timed])
    groups = {key: table[key].iloc[firsts].to_numpy() for key in GROUP_KEYS}
    groups |= {"calls": calls.astype(float), "total": total}
    groups |= _quantiles(columns["duration"], group, calls, counts[timed].astype(int))
    witnesses = [name for name in CYCLE_COUNTERS if name in columns]
    steady = {
        name: _steady(columns[name], group, firsts, calls) for name in ("duration", *witnesses)
    }
    return Summary(
        run.source,
        run.producer,
        run.system,
        pd.DataFrame(groups),
        means,
        pd.DataFrame(steady),
        pd.DataFrame(
            {"dispatch": table.dispatch, "group": group, "duration": table.duration}, copy=False
        ),
        notes=run.notes + _gap_notes(list(run.counters), counts[timed + 1 :], calls),
        units=run.units,
        rounding=run.rounding,
        first_dispatch=table.dispatch.min(),
        span=_span(table.start),
    )


def _span(starts: pd.Series) -> tuple[float, float]:
    known = starts.dropna()
    return (float(known.min()), float(known.max())) if len(known) else (np.nan, np.nan)


def numeric_columns(run: Run) -> dict[str, Array]:
    columns = {name: run.dispatches[name].to_numpy() for name in (*LAUNCH_FACTS, "duration")}
    return columns | {name: values.to_numpy() for name, values in run.counters.items()}


def _totals(values: Array, group: Array, calls: Array) -> tuple[Array, Array]:
    sums = np.bincount(group, values, len(calls))
    if not np.isnan(sums).any():
        return sums, calls
    known = ~np.isnan(values)
    group, values = group[known], values[known]
    return np.bincount(group, values, len(calls)), np.bincount(group, None, len(calls))


def _quantiles(values: Array, group: Array, calls: Array, known: Array) -> dict[str, Array]:
    order = np.argsort(values)  # NaN goes last, and stays last in its group
    small = group.astype(np.min_scalar_type(len(calls)))  # which numpy sorts much faster
    ordered = values[order[np.argsort(small[order], kind="stable")]]
    starts, quantiles = np.cumsum(calls) - calls, {}
    for name, share in {"min": 0, "q1": 0.25, "median": 0.5, "q3": 0.75, "max": 1}.items():
        position = share * np.maximum(known - 1, 0)
        below, above = (ordered[starts + x(position).astype(int)] for x in (np.floor, np.ceil))
        quantiles[name] = below + (above - below) * (position % 1)
    return quantiles


def _steady(values: Array, group: Array, firsts: Array, calls: Array) -> Array:
    """The mean without the first launch. Among few, any one outlier would decide as much."""
    sums, counts = _totals(values, group, calls)
    slowest = np.full(len(calls), np.nan)
    few = (counts < _FEW_CALLS)[group]
    np.fmax.at(slowest, group[few], values[few])
    left_out = np.where(counts < _FEW_CALLS, slowest, values[firsts])
    with np.errstate(invalid="ignore", divide="ignore"):
        trimmed = (sums - left_out) / (counts - 1)
        return np.where((counts > 1) & ~np.isnan(left_out), trimmed, sums / counts)


def _gap_notes(names: list[str], counts: Array, calls: Array) -> tuple[Note, ...]:
    seen = dict(zip(names, counts.sum(axis=1), strict=True))
    empty = sorted(name for name in names if not seen[name])
    patchy = sorted(name for name in names if 0 < seen[name] < calls.sum())
    notes = []
    if empty:
        notes.append(Note(f"No dispatch has a value for {listing(empty)}; what needs it is n/a."))
    if patchy:
        which = listing(patchy) if len(patchy) < 4 else plural(len(patchy), "counter")
        text = (
            f"Some dispatches have no value for {which}, as with iteration multiplexing or an "
            "empty cell. Means use the dispatches that have one, and are n/a where none does."
        )
        notes.append(Note(text))
    return tuple(notes)


def _from_statistics(run: Run, statistics: pd.DataFrame) -> Summary:
    groups = statistics.assign(grid=np.nan, workgroup=np.nan, gpu=np.nan, q1=np.nan, q3=np.nan)
    duration = statistics.total / statistics.calls
    return Summary(
        run.source,
        run.producer,
        run.system,
        groups,
        pd.DataFrame({**dict.fromkeys(LAUNCH_FACTS, np.nan), "duration": duration}),
        pd.DataFrame({"duration": duration}),
        pd.DataFrame({"dispatch": [], "group": np.empty(0, dtype=int), "duration": []}),
        notes=run.notes,
    )
