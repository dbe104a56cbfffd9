"""The small, mergeable form of a run that everything after reading works on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from profcompare.model import counters
from profcompare.model.kernel_names import ALL
from profcompare.model.note import Note
from profcompare.model.run import Array
from profcompare.model.system import System

GROUP_KEYS = ("kernel", "grid", "workgroup", "gpu", "rank")
TIMING = ("total", "min", "q1", "median", "q3", "max")


@dataclass(frozen=True, eq=False)
class Summary:
    """A row per group of like launches in `groups`, `means`, `steady`, `low` and `high`."""

    source: str
    producer: str
    system: System
    groups: pd.DataFrame  # GROUP_KEYS, calls and TIMING
    means: pd.DataFrame  # of launch facts, duration and counters, where a dispatch has them
    steady: pd.DataFrame  # the same for duration and cycle counters, without the warm-up launch
    launches: pd.DataFrame  # dispatch, group and duration in launch order; a sample in a snapshot
    medians: dict[str, float] = field(default_factory=dict)  # of what `launches` only samples
    low: pd.DataFrame = field(default_factory=pd.DataFrame)  # of metrics, if an output shows them
    high: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: tuple[Note, ...] = ()
    units: dict[str, str] = field(default_factory=dict)
    rounding: float = 0.0
    first_dispatch: float = np.nan  # the id that the run counts from
    span: tuple[float, float] = (np.nan, np.nan)  # first and last start
    is_snapshot: bool = False

    @cached_property
    def ranking(self) -> list[str]:
        """Kernels by total time, as Omniperf's -k counts them."""
        totals = self.groups.groupby("kernel")[["total", "calls"]].sum()
        return list(totals.sort_values(["total", "calls"], ascending=False, kind="stable").index)

    @cached_property
    def ranks(self) -> list[int]:
        return sorted(int(rank) for rank in self.groups["rank"].dropna().unique())

    @cached_property
    def later_means(self) -> Array:
        """Each group's mean duration after its first launch, if it has several."""
        first = self.launches.drop_duplicates("group").set_index("group").duration
        groups = self.groups
        later = (groups.total - first.reindex(groups.index)) / (groups.calls - 1)
        return later.where(groups.calls > 1).fillna(self.steady.duration).to_numpy()

    @property
    def counter_names(self) -> list[str]:
        return list(self.means.columns[self.means.columns.get_loc("duration") + 1 :])

    def keep(self, rows: Array) -> "Summary":
        """Only the groups for which `rows` is true."""
        if rows.all():
            return self

        def kept(table: pd.DataFrame) -> pd.DataFrame:
            return table[rows].reset_index(drop=True) if len(table) else table

        launches = self.launches[rows[self.launches.group]]
        whole = set(self.groups.kernel) - set(self.groups.kernel[~rows])
        return replace(
            self,
            groups=kept(self.groups),
            means=kept(self.means),
            steady=kept(self.steady),
            low=kept(self.low),
            high=kept(self.high),
            launches=launches.assign(group=(np.cumsum(rows) - 1)[launches.group]),
            medians={name: x for name, x in self.medians.items() if name in whole},
        )

    @cached_property
    def kernel_medians(self) -> dict[str, float]:
        """Exact, or NaN. The median of a kernel cannot be put together from those of its groups."""
        codes, names = pd.factorize(self.groups.kernel)
        sampled = np.bincount(self.launches.group, minlength=len(codes)) < self.groups.calls
        alone = np.bincount(codes)[codes] == 1
        medians = dict(zip(names[codes[alone]], self.groups["median"][alone], strict=True))
        mixed = self.launches[~alone[self.launches.group]]
        unknown = set(codes[sampled])
        for code, median in mixed.duration.groupby(codes[mixed.group]).median().items():
            medians[names[code]] = np.nan if code in unknown else median
        known = self.launches.duration.dropna().to_numpy()
        medians[ALL] = np.median(known) if len(known) and not unknown else np.nan
        medians |= self.medians
        return medians | {ALL: medians.get(names[0], np.nan)} if len(names) == 1 else medians


def merge(parts: Sequence[Summary]) -> Summary:
    """The groups of all parts, side by side."""
    if len(parts) == 1:
        return parts[0]
    spelled: dict[str, str] = {}

    def stacked(name: str) -> pd.DataFrame:
        tables = [getattr(part, name) for part in parts]
        if name == "means":
            tables = [
                table.set_axis([spelled.setdefault(counters.identity(c), c) for c in table], axis=1)
                for table in tables
            ]
        if not all(map(len, tables)):
            return pd.DataFrame()
        # One block per table, since pandas joins many blocks one by one.
        tables = [
            t if name == "groups" else pd.DataFrame(t.to_numpy(), columns=t.columns) for t in tables
        ]
        return pd.concat(tables, ignore_index=True)

    starts = np.cumsum([0, *(len(part.groups) for part in parts)])
    launches = [
        p.launches.assign(group=p.launches.group + n) for p, n in zip(parts, starts, strict=False)
    ]
    return replace(
        parts[0],
        groups=stacked("groups"),
        means=stacked("means"),
        steady=stacked("steady"),
        low=stacked("low"),
        high=stacked("high"),
        launches=pd.concat(launches, ignore_index=True),
        medians={},
        system=replace(parts[0].system, synthetic=any(part.system.synthetic for part in parts)),
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        units={name: unit for part in parts for name, unit in part.units.items()},
        rounding=max(part.rounding for part in parts),
    )
