"""One worker's job: from a process's files to its Summary."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from profcompare import readers
from profcompare.metrics import hardware
from profcompare.metrics.catalogue import Catalogue
from profcompare.metrics.dispatches import with_extremes
from profcompare.model.note import Note
from profcompare.model.run import Run
from profcompare.pipeline.filters import Filter, kept_rows, nothing_matched
from profcompare.readers import Part, omniperf
from profcompare.readers.passes import take
from profcompare.summary import snapshot
from profcompare.summary.summarize import summarize
from profcompare.summary.summary import Summary
from profcompare.support.errors import InputError, NoKernels, UsageError
from profcompare.support.text import listing


@dataclass(frozen=True)
class Task:
    origin: Part | Run | Path  # a path is a snapshot
    filters: tuple[Filter, ...]
    corrections: hardware.Corrections
    channels: bool
    extremes: Catalogue | None

    @property
    def files(self) -> list[Path]:
        if not isinstance(self.origin, Part):
            return [self.origin] if isinstance(self.origin, Path) else []
        return [
            x
            for path in self.origin.paths
            for x in (omniperf.files(path) if path.is_dir() else [path])
        ]

    @property
    def size(self) -> int:
        """Roughly the bytes to read."""
        return sum(file.stat().st_size * (20 if file.suffix == ".gz" else 1) for file in self.files)


@dataclass(frozen=True)
class Unselected:
    """The filters left nothing of a part. That is only an error if it holds for all of them."""

    reason: str
    idle: bool = False  # there was nothing to begin with


def selected_run(task: Task) -> tuple[Run, float] | Unselected:
    """The run with its hardware facts completed, and the first id of all its dispatches."""
    if isinstance(task.origin, Path):
        raise InputError(f"{task.origin}: a snapshot lacks single dispatches; give the run itself")
    if isinstance(task.origin, Run):
        run = task.origin
    else:
        try:
            run = readers.read(task.origin, task.channels)
        except NoKernels as error:
            if task.origin.guessed:  # a launcher or a data loader
                return Unselected(str(error), idle=True)
            raise
    if isinstance(task.origin, Part) or task.corrections:
        system, notes = hardware.complete(run.system, task.corrections)
        run = replace(run, system=system, notes=tuple(dict.fromkeys(run.notes + notes)))
    first, filters = run.dispatches.dispatch.min(), task.filters
    if run.statistics is not None:
        if any(one.column != "rank" for one in filters):
            raise UsageError(
                f"{run.source}: a summary has no single dispatches or GPUs to choose from"
            )
    elif filters:
        rows = np.flatnonzero(kept_rows(run.dispatches, filters))
        if not len(rows):
            return Unselected(f"{run.source}: {nothing_matched(run.dispatches, filters)}")
        absent = [
            n
            for one in filters
            if one.column == "dispatch"
            for n in one.absent(run.dispatches.dispatch.to_numpy())
        ]
        notes = (Note(f"There is no dispatch {listing(absent)}."),) * bool(absent)
        run = replace(take(run, rows), notes=run.notes + notes)
    return run, first


def summary_of(task: Task) -> Summary | Unselected:
    if isinstance(task.origin, Path):
        return _snapshot(task.origin, task)
    found = selected_run(task)
    if isinstance(found, Unselected):
        return found
    run, first_dispatch = found
    summary = replace(summarize(run), first_dispatch=first_dispatch)
    return with_extremes(summary, run, task.extremes) if task.extremes else summary


def _snapshot(path: Path, task: Task) -> Summary | Unselected:
    if any(one.column == "dispatch" for one in task.filters):
        raise UsageError(f"{path}: a snapshot lacks single dispatches, so -d cannot apply to it")
    summary = snapshot.read_snapshot(path)
    if not (rows := kept_rows(summary.groups, task.filters)).any():
        return Unselected(f"{path}: {nothing_matched(summary.groups, task.filters)}")
    system, notes = (
        hardware.complete(summary.system, task.corrections)
        if task.corrections
        else (summary.system, ())
    )
    if task.channels:
        notes += (Note("A snapshot lacks the L2's single channels; they are n/a."),)
    if task.extremes:
        notes += (Note("A snapshot lacks single dispatches, so only times have a min and max."),)
    return replace(summary.keep(rows), system=system, notes=summary.notes + notes)
