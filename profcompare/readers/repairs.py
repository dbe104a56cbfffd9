"""Values that no GPU can have produced become missing, with a note, whichever file held them."""

from dataclasses import replace

import numpy as np

from profcompare.model.note import Note
from profcompare.model.run import Run
from profcompare.support.text import listing, plural


def without_impossible_values(run: Run) -> Run:
    return _without_negative_counts(_without_impossible_times(run))


def _without_impossible_times(run: Run) -> Run:
    duration = run.dispatches.duration.to_numpy()
    # A file that rounds its times gives the shortest kernels none.
    lost = ~(duration >= 0) if "duration" in run.resolution else ~(duration > 0)
    if not lost.any():
        return run
    if not lost.all():
        text = (
            f"{lost.sum():,} of {plural(len(lost), 'dispatch')} have lost or impossible "
            "timestamps. Their times are n/a, and totals count each at the mean of its like."
        )
    elif any("times and rates are n/a" in note.text for note in run.notes):
        return run  # its reader has said why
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


def _without_negative_counts(run: Run) -> Run:
    if run.system.vendor != "AMD":  # Nsight has metrics that are rightly negative
        return run
    negative = [name for name, values in run.counters.items() if (values.to_numpy() < 0).any()]
    if not negative:
        return run
    kept = {name: run.counters[name].where(run.counters[name] >= 0) for name in negative}
    note = Note(f"Negative values of {listing(negative)} are impossible, and count as missing.")
    return replace(run, counters=run.counters.assign(**kept), notes=(*run.notes, note))
