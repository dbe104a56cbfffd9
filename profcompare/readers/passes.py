"""Joining passes: executions of one program that each recorded some of its counters."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from profcompare.model.note import Note
from profcompare.model.run import Array, Run, combination_codes, counter_table, dispatch_table
from profcompare.support.text import listing, plural


def take(run: Run, rows: Array) -> Run:
    return replace(
        run,
        dispatches=run.dispatches.iloc[rows].reset_index(drop=True),
        counters=run.counters.iloc[rows].reset_index(drop=True),
    )


def in_dispatch_order(run: Run) -> Run:
    ids = run.dispatches.dispatch
    if ids.is_monotonic_increasing or ids.isna().all():
        return run
    return take(run, np.argsort(ids.to_numpy(), kind="stable"))


def match(launches: pd.DataFrame, others: pd.DataFrame) -> Array:
    """For each of the others, the row of the same launch in `launches`, or -1."""
    known = launches.kernel.cat.categories
    translated = known.get_indexer(others.kernel.cat.categories)[others.kernel.cat.codes]
    ours, theirs = [launches.kernel.cat.codes.to_numpy()], [translated]
    # GPU ids are labels, which need not be the same in every pass.
    same_gpus = np.array_equal(np.unique(launches.gpu), np.unique(others.gpu))
    for name in ("grid", "gpu") if same_gpus else ("grid",):
        if launches[name].notna().any() and others[name].notna().any():
            ours.append(launches[name].to_numpy())
            theirs.append(others[name].to_numpy())
    if all(map(np.array_equal, ours, theirs)):
        return np.arange(len(others))
    kind = combination_codes(*map(np.concatenate, zip(ours, theirs, strict=True)))

    def rows_by(position: Array) -> Array:
        codes = combination_codes(kind, position)
        rows = np.full(len(codes), -1)
        rows[codes[: len(launches)]] = np.arange(len(launches))
        return rows[codes[len(launches) :]]

    # Ids place a pass that has gaps. Where an extra launch has shifted them, order does.
    by_id = rows_by(np.concatenate([launches.dispatch, others.dispatch]))
    if (by_id >= 0).all() and pd.Index(by_id).is_unique:
        return by_id
    halves = np.split(kind, [len(launches)])
    return rows_by(np.concatenate([pd.Series(x).groupby(x).cumcount() for x in halves]))


def spread(values: Array, rows: Array, size: int) -> Array:
    """A pass's column, moved to the rows that `match` found."""
    placed = np.full(size, np.nan)
    placed[rows[rows >= 0]] = values[rows >= 0]
    return placed


def join(passes: Sequence[Run], trace: Run | None = None) -> Run:
    """Every launch that any pass saw. Times are the trace's, or else the median over passes."""
    runs = [trace, *passes] if trace else list(passes)
    if len(runs) == 1:
        return runs[0]
    launches = (trace or max(runs, key=lambda run: len(run.dispatches))).dispatches
    placed = []
    for run in runs:
        rows = match(launches, run.dispatches)
        if (new := rows < 0).any():
            rows[new] = len(launches) + np.arange(new.sum())
            launches = stack([launches, run.dispatches[new]])
        placed.append(rows)

    size, counted = len(launches), dict[str, Array]()
    for run, rows in zip(runs, placed, strict=True):
        for name, column in run.counters.items():
            values = spread(column.to_numpy(), rows, size)
            # Of a counter that several passes hold, the least disturbed value is kept.
            counted[name] = np.fmin(counted[name], values) if name in counted else values

    def across_passes(name: str) -> Array:
        pairs = zip(runs, placed, strict=True)
        return np.array([spread(run.dispatches[name].to_numpy(), at, size) for run, at in pairs])

    times = across_passes("duration")
    lost = (times <= 0).any(axis=0)
    times[times <= 0] = np.nan
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a launch that no pass timed
        duration = np.nanmedian(times, axis=0)
    if trace:
        duration = np.where(np.isnan(times[0]), duration, times[0])
    columns = {name: launches[name].to_numpy() for name in launches.columns.drop("kernel")}
    for name in [name for name, values in columns.items() if np.isnan(values).any()]:
        columns[name] = np.where(
            np.isnan(columns[name]), np.fmax.reduce(across_passes(name)), columns[name]
        )
    columns["duration"] = np.where(np.isnan(duration) & lost, 0, duration)
    notes = [note for run in runs for note in run.notes]
    notes += absence_notes({run.source: size - len(run.dispatches) for run in runs}, size)
    return replace(
        runs[0],
        dispatches=dispatch_table(launches.kernel.array, columns),
        counters=counter_table(size, counted),
        system=max((run.system for run in runs), key=lambda system: len(system.facts)),
        notes=tuple(dict.fromkeys(notes)),
        rounding=max(run.rounding for run in runs),
    )


def stack(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Dispatch tables, one below the other."""
    kernels = pd.api.types.union_categoricals([table.kernel for table in tables])
    stacked = pd.concat([table.drop(columns="kernel") for table in tables], ignore_index=True)
    return dispatch_table(kernels, {name: column.to_numpy() for name, column in stacked.items()})


def absence_notes(absent: dict[str, int], size: int) -> list[Note]:
    """One note that names the passes which did not see every launch."""
    sources, names = defaultdict(list), [Path(source).name for source in absent]
    for source, count in absent.items():
        if count:
            name = Path(source).name
            sources[count].append(name if names.count(name) == 1 else source)
    if not sources:
        return []
    whole = [source for source, count in absent.items() if not count]
    gaps = [f"{count:,} absent from {listing(found)}" for count, found in sources.items()]
    if len(whole) == 1 and len(absent) > 2:
        gaps.append(f"only {Path(whole[0]).name} has them all")
    text = f"Passes disagree on the {plural(size, 'launch')}: {'; '.join(gaps[:6])}."
    return [Note(f"{text} Each value comes from the launches that have it.")]
