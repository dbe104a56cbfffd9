"""From what the user asked for to a comparison. The command line and the library share it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from profcompare import readers
from profcompare.diff.compare import compare
from profcompare.diff.results import Comparison
from profcompare.gate import check
from profcompare.gate.policy import load_policy
from profcompare.metrics import hardware, selection
from profcompare.metrics.catalogue import Catalogue
from profcompare.metrics.dispatches import per_dispatch
from profcompare.metrics.evaluate import Formulas
from profcompare.model.note import Note
from profcompare.model.run import Run
from profcompare.pipeline.filters import OPTIONS, Filter
from profcompare.pipeline.inputs import Input
from profcompare.pipeline.ranks import as_one_run
from profcompare.pipeline.tasks import Task, Unselected, selected_run
from profcompare.pipeline.workers import Workers
from profcompare.readers import Part
from profcompare.summary import snapshot
from profcompare.summary.summary import Summary
from profcompare.support.errors import InputError, UsageError
from profcompare.support.text import listing

Choices = Sequence[Sequence[str]]  # no list, one for all runs, or one for each


@dataclass(frozen=True)
class Request:
    inputs: Sequence[Input]
    catalogue: Catalogue = field(default_factory=Catalogue)
    kernels: Choices = ()
    ids: Mapping[str, Choices] = field(default_factory=dict)  # by dispatch, gpu and rank
    pairs: Sequence[str | tuple[str, str]] = ()
    blocks: Sequence[str] = ()
    corrections: hardware.Corrections = field(default_factory=dict)
    channels: bool = False  # even if no block asks for them
    extremes: bool = False
    workers: Workers = field(default_factory=Workers)

    def each(self, choices: Choices, option: str) -> list[Sequence[str]]:
        if len(choices) not in (0, 1, len(self.inputs)):
            raise UsageError(
                f"{option} is given {len(choices)} times for {len(self.inputs)} -p; "
                "give it once, or once for each"
            )
        if len(choices) > 1:
            return list(choices)
        return [choices[0] if choices else ()] * len(self.inputs)

    def tasks(self) -> list[list[Task]]:
        """For each input, one task per rank."""
        ids = {column: self.each(choices, OPTIONS[column]) for column, choices in self.ids.items()}
        channels = self.channels or selection.needs_channels(self.blocks, self.catalogue)
        extremes = self.catalogue if self.extremes else None
        corrections = hardware.parse_corrections(self.corrections)
        found = []
        for number, one in enumerate(self.inputs):
            filters = tuple(
                Filter.parse(column, x[number]) for column, x in ids.items() if x[number]
            )
            origins = _origins(one.origin, filters)
            found.append([Task(x, filters, corrections, channels, extremes) for x in origins])
        return found


def _origins(origin: Path | Run, filters: Sequence[Filter]) -> Sequence[Part | Path | Run]:
    """The chosen ranks of a run on disk. A loaded run or a snapshot is read whole."""
    if isinstance(origin, Run) or snapshot.is_snapshot(origin):
        return [origin]
    parts = readers.locate(origin)
    ranks = np.array([part.rank for part in parts], dtype=float)
    for one in filters:
        if one.column == "rank" and not np.isnan(ranks).any():
            if not one.keeps(ranks).any():
                known = listing(ranks.astype(int), 8)
                raise UsageError(f"{origin}: {one.text} selects nothing; its ranks are {known}")
            return [part for part, kept in zip(parts, one.keeps(ranks), strict=True) if kept]
    return parts


def summaries(request: Request) -> list[Summary]:
    """One for each input, with its ranks merged."""
    tasks = request.tasks()
    results = iter(request.workers.run([task for each in tasks for task in each]))
    return [
        as_one_run(one.origin, each, [next(results) for _ in each])
        for one, each in zip(request.inputs, tasks, strict=True)
    ]


def comparison(request: Request) -> Comparison:
    kernels = request.each(request.kernels, "-k")
    found = summaries(request)
    runs: dict[str, list[Summary]] = {}
    choices: dict[str, Sequence[str]] = {}
    for one, summary, chosen in zip(request.inputs, found, kernels, strict=True):
        runs.setdefault(one.label, []).append(summary)
        if choices.setdefault(one.label, chosen) != chosen:
            raise UsageError(f"-k differs among the repeats labelled {one.label}")
    each = list(choices.values()) if len(request.kernels) > 1 else request.kernels
    notes = _numbering_notes(runs) if len(request.ids.get("dispatch", ())) == 1 else []
    return compare(runs, request.catalogue, each, request.pairs, request.blocks, notes)


def _numbering_notes(runs: dict[str, list[Summary]]) -> list[Note]:
    firsts = [(label, one.first_dispatch) for label, repeats in runs.items() for one in repeats]
    if len({first for _, first in firsts}) == 1:
        return []
    starts = listing(dict.fromkeys(f"{label} from {first:g}" for label, first in firsts))
    text = (
        f"The runs number their dispatches differently ({starts}), so one -d may choose other "
        "launches in each. Give a -d for each -p."
    )
    return [Note(text)]


def gate(request: Request, source: Path | Mapping[str, Any] | None) -> check.Outcome:
    policy = load_policy(source, request.catalogue.definitions)
    if len({one.label for one in request.inputs}) > 2:
        raise UsageError(
            "check takes a baseline and one candidate; label repeats alike, "
            "as in -p base=a1 -p base=a2 -p new=b1"
        )
    if any("[" in rule.metric or rule.metric.startswith("l2_channel.") for rule in policy.rules):
        request = replace(request, channels=True)
    return check.check(comparison(request), policy)


def dispatch_tables(request: Request, result: Comparison) -> Iterator[pd.DataFrame]:
    """The selected metrics of every selected dispatch, a piece at a time. Reads the runs again."""
    lines = list({line.metric.id: line for line in result.lines}.values())
    columns = [result.column[line.metric.id] for line in lines]
    kernels = {side.label: set(side.run.names) for side in result.sides}
    for one, tasks in zip(request.inputs, request.tasks(), strict=True):
        for found in map(selected_run, tasks):
            if isinstance(found, Unselected):
                continue
            run = found[0]
            if run.statistics is not None:
                raise InputError(f"{run.source}: a summary lacks single dispatches")
            order = np.flatnonzero(run.dispatches.kernel.isin(kernels[one.label]))
            for rows, values in per_dispatch(run, Formulas(result.metrics, run.system), order):
                where = run.dispatches.iloc[rows].reset_index(drop=True)
                names = {"run": one.label, "kernel": where.kernel.astype(object)}
                ids = pd.DataFrame(
                    names | {name: where[name] for name in ("dispatch", "gpu", "rank")}
                )
                yield pd.concat(
                    [ids, pd.DataFrame(values[:, columns], columns=[x.metric.key for x in lines])],
                    axis=1,
                )
