"""The metrics of every single dispatch. They can outgrow memory, so the runs are read again."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from profcompare.diff.results import Comparison
from profcompare.metrics.dispatches import per_dispatch
from profcompare.metrics.evaluate import Formulas
from profcompare.model.run import Run
from profcompare.pipeline.request import Request
from profcompare.pipeline.tasks import Selected, selected_run
from profcompare.support.errors import InputError


class Dispatches:
    def __init__(self, request: Request) -> None:
        self._request = request

    def tables(self, comparison: Comparison) -> Iterator[pd.DataFrame]:
        """The selected metrics of every selected dispatch, a piece at a time."""
        for one, tasks in zip(self._request.inputs, self._request.tasks, strict=True):
            for task in tasks:
                result = selected_run(task)
                if isinstance(result, Selected):
                    yield from _tables(result.run, one.label, comparison)


def _tables(run: Run, label: str, comparison: Comparison) -> Iterator[pd.DataFrame]:
    if run.statistics is not None:
        raise InputError(f"{run.source}: a summary lacks single dispatches")
    keys = {line.metric.id: line.metric.key for line in comparison.lines}
    columns = [comparison.column[metric] for metric in keys]
    side = next(side for side in comparison.sides if side.label == label)
    chosen = np.flatnonzero(run.dispatches.kernel.isin(set(side.run.names)))
    for rows, values in per_dispatch(run, Formulas(comparison.metrics, run.system), chosen):
        ids = run.dispatches.iloc[rows][["kernel", "dispatch", "gpu", "rank"]]
        ids = ids.reset_index(drop=True).astype({"kernel": object})
        ids.insert(0, "run", label)
        metrics = pd.DataFrame(values[:, columns], columns=list(keys.values()))
        yield pd.concat([ids, metrics], axis=1)
