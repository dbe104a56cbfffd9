"""snapshot --update: rewrites only the kernels that really changed, so noise cannot creep in."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from profcompare.diff import thresholds
from profcompare.diff.compare import compare
from profcompare.diff.judge import reasons
from profcompare.diff.question import Question
from profcompare.diff.results import REAL, TOTAL, UNSURE, Comparison, Diff
from profcompare.model.kernel_names import ALL, is_of_runtime
from profcompare.pipeline.request import Request
from profcompare.pipeline.selections import with_selection
from profcompare.pipeline.snapshots import snapshot_of
from profcompare.series.point import COUNTS, FACTS
from profcompare.summary.snapshot import file
from profcompare.summary.snapshot.file import Content
from profcompare.summary.snapshot.read import summary_of
from profcompare.summary.snapshot.write import content_of
from profcompare.support import files
from profcompare.support.errors import UsageError
from profcompare.support.text import clip, listing


@dataclass(frozen=True, kw_only=True)
class Update:
    content: Content | None  # None if the file stays as it is
    changes: dict[str, str] = field(default_factory=dict)  # what changed, by kernel
    whole_because: str = ""  # why all of it was written, if it was
    notes: list[str] = field(default_factory=list)


def apply(path: Path, request: Request, tags: Mapping[str, object], everything: bool) -> Update:
    if path.exists():
        stored = file.load(path)
        request = with_selection(request, file.selection_of(path, stored))
        update = _update(path, stored, snapshot_of(request, tags, everything))
    else:
        content = snapshot_of(request, tags, everything)
        update = Update(content=content, whole_because="there was none")
    if update.content is not None:
        files.write(path, [file.as_text(update.content)])
    return update


def _update(path: Path, stored: Content, fresh: Content) -> Update:
    old, new = summary_of(path, stored), summary_of(path, fresh)
    comparison = compare({"snapshot": [old], "run": [new]}, Question())
    _require_the_same_job(path, comparison, stored, fresh)
    diff = comparison.diffs[0]
    changed = {row: what for row in diff.ranking if (what := _what_changed(comparison, row))}
    old_names, new_names = comparison.sides[0].names, diff.side.names
    changes = {new_names[row] or old_names[row] or "": what for row, what in changed.items()}
    taken, notes = set(changes), list(_doubts(comparison, changed))
    if moved := _timeline_changes(diff):
        changes[ALL] = moved
    if not changes:
        return Update(content=None, notes=notes)
    tags = old.tags | new.tags
    if diff.capture_factor != 1:
        because = "the captures differ in length"
        return Update(content=fresh | {"tags": tags}, changes=changes, whole_because=because)
    if stored["version"] != file.VERSION:
        stored = content_of(old, old.counter_names, fresh["selection"])
    kept = {old_names[row] or "" for row in diff.ranking if row not in changed}
    content = _joined(stored, kept, fresh, taken) | {"tags": tags}
    if moved:
        content["timeline"] = fresh["timeline"]
    return Update(content=content, changes=changes, notes=notes)


def _timeline_changes(diff: Diff) -> str:
    keys = diff.elapsed.keys if diff.elapsed else {}
    return ", ".join(key for key, judgement in keys.items() if judgement.is_confirmed)


def _require_the_same_job(
    path: Path, comparison: Comparison, stored: Content, fresh: Content
) -> None:
    diff = comparison.diffs[0]
    old, new = (side.summary for side in comparison.sides)
    problem = ""
    if not (diff.same_gpu and diff.same_ranks and old.timer is new.timer):
        problem = "is of another GPU, other ranks or another profiler"
    elif stored.get("selection", fresh["selection"]) != fresh["selection"]:  # version 1 has none
        problem = "was made with another -k, -d, --gpu-id or --rank"
    elif diff.judgements[TOTAL].reason == reasons.VANISHED:
        problem = "has far more launches than the run, which may be incomplete"
    if problem:
        raise UsageError(f"{path} {problem}; if that is meant, replace it with -o")


def _doubts(comparison: Comparison, changed: Collection[int]) -> Iterator[str]:
    diff = comparison.diffs[0]
    unsure = [row for row in diff.ranking if diff.judgements[row].verdict == UNSURE]
    if names := [clip(comparison.name(row), 40) for row in unsure if row not in changed]:
        yield (
            f"Kept {listing(names, 3)}: the time moved, but nothing confirms that. Update from "
            "repeats to settle it, or replace the file with -o."
        )


def _what_changed(comparison: Comparison, row: int) -> str:
    diff = comparison.diffs[0]
    old, new = (side.names[row] for side in comparison.sides)
    if not (old and new):
        return "added" if new else "removed"
    found = ["renamed"] if old != new else []
    if _time_changed(diff, row) and not is_of_runtime(comparison.name(row)):
        found.append(f"time {diff.judgements[row].percent:+.1f}%")
    if _work_changed(diff, row):
        found.append("calls or launch shapes")
    for key in filter(comparison.column.__contains__, (*FACTS, *COUNTS)):
        at = (row, comparison.column[key])
        is_small = key in COUNTS and abs(diff.change[at]) <= 100 * thresholds.SAME_INSTRUCTIONS
        if diff.verdicts[at] in REAL and not is_small:
            found.append(key)
    return ", ".join(found)


def _time_changed(diff: Diff, row: int) -> bool:
    judgement, total = diff.judgements[row], diff.judgements[TOTAL]
    if judgement.verdict == UNSURE:  # many such kernels can confirm the total between them
        return total.basis == "breadth" and total.rise * judgement.rise > 0
    return judgement.verdict in REAL


def _work_changed(diff: Diff, row: int) -> bool:
    if not (diff.split["calls"][row] or diff.split["mix"][row]):
        return False
    parts = diff.account.parts([row])
    return parts["calls"].is_confirmed or parts["mix"].is_confirmed


def _joined(stored: Content, kept: set[str], fresh: Content, taken: set[str]) -> Content:
    """The stored snapshot, with those kernels of its own and these of the fresh one."""
    runs = max(stored["runs"], fresh["runs"])

    def joined(of_stored: Content, of_fresh: Content) -> Content:
        kernels = {}
        for source, its_kernels, names in ((stored, of_stored, kept), (fresh, of_fresh, taken)):
            for name in names & its_kernels.keys():
                kernel = {"runs": source["runs"], **its_kernels[name]}
                kernels[name] = {k: x for k, x in kernel.items() if (k, x) != ("runs", runs)}
        return dict(sorted(kernels.items()))

    content = stored | {"runs": runs, "kernels": joined(stored["kernels"], fresh["kernels"])}
    if kept != stored["kernels"].keys() or taken:
        # The quantiles of all launches cannot be had from those of the kernels.
        content |= {"median": None, "p95": None}
    if "enclosed" in stored:
        views = fresh.get("enclosed", {})
        both = stored["enclosed"].keys() & views.keys()
        content["enclosed"] = {by: joined(stored["enclosed"][by], views[by]) for by in sorted(both)}
    return content
