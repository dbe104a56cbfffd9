"""Merges the parts of a folder, if they really are the ranks of one job."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from profcompare.metrics import hardware
from profcompare.model.note import Note
from profcompare.model.run import Run
from profcompare.pipeline.tasks import Task, Unselected
from profcompare.readers import Part
from profcompare.readers.folders import several_runs
from profcompare.summary.summary import Summary, merge
from profcompare.support.errors import InputError, UsageError
from profcompare.support.text import plural

_PROCESSES = "Each process is taken as a rank, in the order of their names."
_IN_TURN = (
    "The numbered parts are added up as ranks, but their times do not overlap. If they are "
    "separate runs, give each its own -p."
)


def as_one_run(
    origin: Path | Run, tasks: Sequence[Task], results: Sequence[Summary | Unselected]
) -> Summary:
    summaries = [result for result in results if isinstance(result, Summary)]
    left_out = [result for result in results if isinstance(result, Unselected)]
    if not summaries:
        cause = min(left_out, key=lambda one: one.idle)
        raise (InputError if cause.idle else UsageError)(cause.reason)
    idle = sum(one.idle for one in left_out)
    texts = [f"Left out {plural(idle, 'process')} that launched no kernel."] * bool(idle)
    run = merge(summaries)
    if len(summaries) > 1:
        assert isinstance(origin, Path)
        parts = {
            task.origin: result
            for task, result in zip(tasks, results, strict=True)
            if isinstance(task.origin, Part) and isinstance(result, Summary)
        }
        texts += _doubts(origin, parts)
        run = replace(run, source=str(origin))
    return replace(run, notes=(*run.notes, *map(Note, texts))) if texts else run


def _doubts(folder: Path, parts: dict[Part, Summary]) -> list[str]:
    """Ranks run at the same time, or at least on GPUs of their own. Repeats do neither."""
    summaries = list(parts.values())
    if not all(hardware.same_gpu(summaries[0].system, one.system) for one in summaries):
        raise InputError(
            f"{folder}: its ranks ran on different GPU models; choose some with --rank"
        )
    hosts = defaultdict(list)
    for part, summary in parts.items():
        hosts[part.paths[0].parent].append(summary)
    # Each host has its own clock. Repeats on one host share its name, or their files' names.
    distinct = len({host.name for host in hosts}) == len(hosts)
    distinct &= len({part.paths[0].name for part in parts}) == len(parts)
    shared_hosts = len(hosts) < len(parts)
    clocks = hosts.values() if distinct and shared_hosts else [summaries]
    together = all(max(x.span[0] for x in one) <= min(x.span[1] for x in one) for one in clocks)
    places = {(x.paths[0].parent, *np.unique(one.groups.gpu)) for x, one in parts.items()}
    own_gpus = shared_hosts and distinct and len(places) == len(parts)
    if not next(iter(parts)).guessed:
        timed = not any(np.isnan(one.span[0]) for one in summaries)
        one_gpu = len({tuple(np.unique(one.groups.gpu)) for one in summaries}) == 1
        return [_IN_TURN] * (timed and one_gpu and not together)
    if not (together or own_gpus):
        raise several_runs(folder, [part.paths[0] for part in parts])
    return [_PROCESSES]
