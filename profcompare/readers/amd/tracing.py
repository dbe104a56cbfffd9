"""What rocprofv3 traces beside kernels. Its CSV, JSON and database hold the same records."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from profcompare.model.run import Array
from profcompare.model.timeline import Timeline
from profcompare.readers.host import Host, copy_table

_CONTROL_CALLS = ("roctxProfilerPause", "roctxProfilerResume", "roctxGetThreadId")


@dataclass(frozen=True)
class Traced:
    """A table is empty if its records were not traced."""

    calls: pd.DataFrame  # into HIP: name, thread, correlation, start and end
    markers: pd.DataFrame  # of ROCTx, with the same columns
    copies: pd.DataFrame  # process, source and target agents, start and end

    def timeline(
        self, dispatches: pd.DataFrame, processes: Array | int, correlations: Array
    ) -> Timeline:
        # A mark has no length, and the calls that pause the profiler are no ranges either.
        markers = self.markers[self.markers.end > self.markers.start]
        markers = markers[~markers["name"].astype(object).isin(_CONTROL_CALLS)]
        host = Host(calls=_categorised(self.calls), ranges=_categorised(markers))
        return host.timeline(processes, correlations, self._copies(dispatches))

    def _copies(self, dispatches: pd.DataFrame) -> pd.DataFrame | None:
        """Each on the GPU that receives it, or else on the one that sends it."""
        if self.copies.empty:
            return None
        has_ranks = dispatches["rank"].notna().any()
        places = set(dispatches[["rank", "gpu"]].fillna(0).drop_duplicates().itertuples(False))
        copies = self.copies.assign(rank=self.copies.process if has_ranks else 0)

        def runs_kernels(agent: str) -> Array:
            return pd.MultiIndex.from_frame(copies[["rank", agent]].astype(float)).isin(places)

        copies["gpu"] = np.where(runs_kernels("target"), copies.target, copies.source)
        copies = copies[runs_kernels("gpu")]
        ranks = copies["rank"].to_numpy(float) if has_ranks else np.nan
        return copy_table(copies.gpu, copies.start.to_numpy(), copies.end.to_numpy(), ranks)


def _categorised(events: pd.DataFrame) -> pd.DataFrame:
    return events.reset_index(drop=True).astype({"name": "category"})
