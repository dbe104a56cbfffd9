"""What weakens a comparison, as notes and as differences of configuration."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from profcompare.diff.match import pairing
from profcompare.diff.match.shapes import Matched
from profcompare.diff.results import TOTAL, Diff, Difference, Side
from profcompare.metrics.hardware import NVIDIA, UNSTATED
from profcompare.metrics.metric import Metric
from profcompare.metrics.selection import Line
from profcompare.metrics.values import Values
from profcompare.model import counters
from profcompare.model.note import Note
from profcompare.model.run import LAUNCH_FACTS, Array
from profcompare.model.system import System
from profcompare.summary.summary import Summary
from profcompare.support.text import listing, nearest, plural

_DETAILS = {
    "rocm_version": "ROCm version",
    "compute_partition": "Compute partition",
    "memory_partition": "Memory partition",
}
_FACTS = {
    "cu_per_gpu": ("Compute units", ""),
    "max_sclk": ("Engine clock", "MHz"),
    "max_mclk": ("Memory clock", "MHz"),
    "hbm_bw": ("Memory bandwidth", "GB/s"),
}
_ACROSS_VENDORS = (
    "Definitions differ between the vendors: waves have 64 or 32 threads, hit rates count lines "
    "or sectors, AMD's memory traffic is all that leaves the L2, and percent of peak is of each "
    "GPU's own busiest unit. Instruction counts are not compared."
)
_MIXED = (
    "The mix of grid sizes changed. Change and verdict are for the sizes that both runs have, "
    "weighted by the baseline's calls."
)
_RESHAPED = "A new launch shape: no grid size is in both runs, so whole kernels are compared."
_WARM_UP = "One slow launch, such as the first, moves the mean. The verdict is reached without it."


def differences(
    baseline: Values, run: Values, same_gpu: bool, column: dict[str, int]
) -> list[Difference]:
    one, other = baseline.summary.system, run.summary.system
    found = [] if same_gpu else [Difference("GPU", *_told_apart(one, other))]
    for name, what in _DETAILS.items():
        values = one.details.get(name, ""), other.details.get(name, "")
        if all(values) and values[0] != values[1]:
            found.append(Difference(what, *values))
    for name, (what, unit) in _FACTS.items():
        if name in one.facts and name in other.facts and one.facts[name] != other.facts[name]:
            found.append(Difference(what, one.facts[name], other.facts[name], unit))
    keys = [f"launch.{fact}" for fact in LAUNCH_FACTS]
    before, after = (side.values[:, [column[key] for key in keys]] for side in (baseline, run))
    for row, at in zip(*np.nonzero(np.abs(after - before) > 1e-9 * before), strict=True):
        metric = baseline.formulas.metrics[keys[at]]
        found.append(
            Difference(metric.place.title, before[row, at], after[row, at], metric.unit, int(row))
        )
    return found


def _told_apart(*systems: System) -> tuple[str, str]:
    names = [f"{x.model} ({x.arch})" if x.model and x.arch else x.name for x in systems]
    if names[0] == names[1]:  # "MI200" stands for both the MI210 and the MI250
        names = [f"{x.name} with {x.facts.get('cu_per_gpu', np.nan):g} CUs" for x in systems]
    return names[0], names[1]


def _kernels(run: Values, rows: Array) -> frozenset[str]:
    return frozenset(name for row in np.flatnonzero(rows) if (name := run.names[row]))


def run_notes(side: Side, lines: Sequence[Line], column: dict[str, int]) -> Iterator[Note]:
    run = side.run
    if run.summary.system.synthetic:
        yield Note("Synthetic data: these values are modelled, not measured on a GPU.")
    yield from run.summary.notes
    shown = {line.metric.key: line.metric for line in lines}
    yield from _unknown_counters(run, [x for x in shown.values() if x.file], column)
    yield from _disagreeing_passes(run, shown, column)
    yield from _theoretical_ceilings(side, shown, column)
    from_rocprof = run.summary.producer.startswith("rocprof")  # a workload has its own note
    if run.formulas.family == UNSTATED and run.summary.counter_names and from_rocprof:
        yield Note(
            "The files do not name the GPU, so metrics that need hardware constants are n/a. "
            "Name it with --specs-correction gpu_arch:gfx90a,cu_per_gpu:110, for example."
        )


def _disagreeing_passes(
    run: Values, shown: dict[str, Metric], column: dict[str, int]
) -> Iterator[Note]:
    above = {k: run.values[:, column[k]] > 101 for k, metric in shown.items() if metric.is_share}
    below = {key: np.broadcast_to(rows, len(run.names)) for key, rows in run.excess.items()}
    for found, text in (
        (above, "Passes disagree, so that a share is above 100% in {}: {}."),
        (below, "Passes disagree, so that a difference is negative in {}, and counts as 0: {}."),
    ):
        keys = [key for key, rows in found.items() if rows[:TOTAL].any() and key in shown]
        if keys:
            rows = np.any([found[key] for key in keys], axis=0)
            count = plural(rows[:TOTAL].sum(), "kernel")
            yield Note(text.format(count, listing(keys, 3)), _kernels(run, rows), frozenset(keys))


def _theoretical_ceilings(
    side: Side, shown: dict[str, Metric], column: dict[str, int]
) -> Iterator[Note]:
    keys = set()
    for key, metric in shown.items():
        measured = metric.measured_peak in side.run.summary.system.facts
        has_peak = not np.isnan(side.percent_of_peak[:, column[key]]).all()
        if metric.measured_peak and has_peak and not measured:
            keys.add(key)
    if keys:
        yield Note("Ceilings that no roofline.csv gives are theoretical.", keys=frozenset(keys))


def _unknown_counters(run: Values, metrics: list[Metric], column: dict[str, int]) -> Iterator[Note]:
    """In users' own metrics, where it may be a slip of the pen."""
    for metric in metrics:
        formula = run.formulas.formula(metric.key)
        used = [x for x in formula.names if not run.formulas.is_metric(x)] if formula else []
        absent = [x for name in used for x in run.formulas.inputs(name) if x not in run.columns]
        if absent and np.isnan(run.values[:, column[metric.key]]).all():
            hint = nearest(absent[0], run.summary.counter_names) or "."
            yield Note(f"{metric.file}: {metric.key} needs {absent[0]}, not in this run{hint}")


def diff_notes(baseline: Side, diff: Diff, matched: Matched) -> Iterator[Note]:
    run, systems = diff.side.run, [side.summary.system for side in matched.runs]
    if not diff.same_gpu:
        ours, theirs = _told_apart(*systems)
        yield Note(f"Another GPU ({theirs}, not {ours}): differences are not only the code's.")
    elif clocks := [d for d in diff.differences if d.unit == "MHz"]:
        changes = (f"{d.what.lower()} {d.after:g} MHz, not {d.before:g}" for d in clocks)
        yield Note(f"Another clock ({'; '.join(changes)}): times differ for that reason alone.")
    if (baseline.run.formulas.family == NVIDIA) != (run.formulas.family == NVIDIA):
        yield Note(_ACROSS_VENDORS)
    if not diff.same_ranks:
        ours, theirs = (listing(side.summary.ranks, 6) or "none" for side in matched.runs)
        yield Note(
            f"Other ranks ({theirs}; the baseline has {ours}): the totals are not of the same "
            "job, and nothing counts as a gain."
        )
    yield from _kernel_notes(diff, matched)


def _kernel_notes(diff: Diff, matched: Matched) -> Iterator[Note]:
    rows_by_text = defaultdict(list)
    for row, how in diff.pairings.items():
        if how != pairing.BY_OPTION:
            word = "by" if how == pairing.BY_SIMILAR_NAME else "as"
            rows_by_text[f"Paired {word} {how}; override with --pair."].append(row)
    for row, judgement in enumerate(diff.judgements[:TOTAL]):
        rows_by_text[judgement.reason].append(row)
    has_grids = ~np.isnan(sum(side.columns["grid"] for side in matched.runs))
    for text, rows in (
        (_MIXED, matched.mixed),
        (_RESHAPED, matched.reshaped & has_grids),
        (_WARM_UP, np.array([one.without_warm_up for one in diff.judgements])),
    ):
        rows_by_text[text] += np.flatnonzero(rows[:TOTAL]).tolist()
    for text, numbers in rows_by_text.items():
        if text and numbers:
            yield Note(text, frozenset(diff.side.run.names[row] or "" for row in numbers))


def counter_notes(baseline: Summary, run: Summary) -> Iterator[Note]:
    ours, theirs = (set(map(counters.identity, one.counter_names)) for one in (baseline, run))
    fewer, more = len(ours - theirs), len(theirs - ours)
    if run.system.vendor == "NVIDIA":  # a snapshot has its own note on what it leaves out
        fewer, more = fewer * (not run.is_snapshot), more * (not baseline.is_snapshot)
    if (fewer or more) and baseline.system.vendor == run.system.vendor:
        parts = [f"lacks {plural(fewer, 'counter')} that the baseline has"] * bool(fewer)
        parts += [f"has {plural(more, 'counter')} that the baseline lacks"] * bool(more)
        yield Note(f"{' and '.join(parts).capitalize()}. What needs them is missing, not zero.")


def attributed(notes: Sequence[tuple[str, Note]], runs: int) -> list[Note]:
    """One note for all the runs that share it, led by their labels."""
    shared: dict[str, list[tuple[str, Note]]] = defaultdict(list)
    for label, note in notes:
        shared[note.text].append((label, note))
    merged = []
    for text, found in shared.items():
        labels = list(dict.fromkeys(label for label, _ in found if label))
        lead = f"{listing(labels)}: " if 0 < len(labels) < runs else ""
        kernels = frozenset().union(*(note.kernels for _, note in found))
        merged.append(
            Note(lead + text, kernels, frozenset().union(*(note.keys for _, note in found)))
        )
    # The notes that are always shown come first, so that their numbers have no gaps.
    return sorted(merged, key=lambda note: (bool(note.keys), bool(note.kernels)))
