"""Files to Runs. One module per producer; a layout's quirks end here."""

import os
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

from profcompare.model import counters
from profcompare.model.note import Note
from profcompare.model.run import Run
from profcompare.readers import omniperf, passes
from profcompare.readers.amd_csv import Wanted
from profcompare.readers.folders import Part, locate, several_runs
from profcompare.readers.formats import read_file
from profcompare.support.errors import NoKernels
from profcompare.support.text import listing, plural

__all__ = ["Part", "locate", "read"]


def read(part: Part, channels: bool = False) -> Run:
    """One process's run. The thousands of per-channel columns are read only on request."""

    def wanted(name: str) -> bool:
        return channels or counters.channel(name) is None

    path = part.paths[0]
    if path.is_dir() or omniperf.MERGED.fullmatch(path.name.lower()):
        run = omniperf.read(path, wanted)
    else:
        run = read_file(path, wanted) if len(part.paths) == 1 else _read_passes(part.paths, wanted)
    if not len(run.dispatches if run.statistics is None else run.statistics):
        raise NoKernels(
            f"{run.source}: holds no kernels; the program launched none, or a filter matched none"
        )
    if part.rank is not None:
        table = "dispatches" if run.statistics is None else "statistics"
        run = replace(run, **{table: getattr(run, table).assign(rank=float(part.rank))})
    return _without_impossible_counts(_without_impossible_times(run))


def _read_passes(paths: tuple[Path, ...], wanted: Wanted) -> Run:
    folder = Path(os.path.commonpath(paths))
    runs = [read_file(path, wanted) for path in paths]
    for one, other in combinations(runs, 2):
        ours, theirs = (set(run.dispatches.kernel.cat.categories) for run in (one, other))
        same_job = set(one.counters) == set(other.counters)
        if same_job or 2 * len(ours & theirs) < min(len(ours), len(theirs)):
            raise several_runs(folder, paths)
    # Collecting counters serialises kernels and can slow them, so a trace's times are better.
    trace = next((run for run in runs if run.counters.columns.empty), None)
    run = passes.join([run for run in runs if run is not trace], trace)
    notes = run.notes
    if all(path.parent == folder for path in paths):
        notes = (Note(f"Read {listing(path.name for path in paths)} as passes of one run."), *notes)
    producer = " and ".join(dict.fromkeys(run.producer for run in runs))
    return replace(run, source=str(folder), producer=producer, notes=notes)


def _without_impossible_times(run: Run) -> Run:
    duration = run.dispatches.duration.to_numpy()
    lost = ~(duration > 0)
    if not lost.any():
        return run
    if not lost.all():
        text = (
            f"{lost.sum():,} of {plural(len(lost), 'dispatch')} have lost or impossible "
            "timestamps. Their times are n/a, and totals count each at the mean of its like."
        )
    elif any("false times" in note.text for note in run.notes):
        return run
    elif np.isnan(duration).all() and run.dispatches.start.isna().all():
        text = "There are no usable timestamps, so times and rates are n/a. Counters are kept."
    else:
        text = (
            "Timestamps are impossible or lost (a spreadsheet rounds them to 8.1E+14), "
            "so times and rates are n/a. Counters are kept."
        )
    kernels = frozenset(() if lost.all() else run.dispatches.kernel[lost])
    dispatches = run.dispatches.assign(duration=np.where(lost, np.nan, duration))
    return replace(run, dispatches=dispatches, notes=(*run.notes, Note(text, kernels)))


def _without_impossible_counts(run: Run) -> Run:
    if run.system.vendor != "AMD":  # Nsight has metrics that are rightly negative
        return run
    negative = [name for name, values in run.counters.items() if (values.to_numpy() < 0).any()]
    if not negative:
        return run
    kept = {name: run.counters[name].where(run.counters[name] >= 0) for name in negative}
    note = Note(f"Negative values of {listing(negative)} are impossible, and count as missing.")
    return replace(run, counters=run.counters.assign(**kept), notes=(*run.notes, note))
