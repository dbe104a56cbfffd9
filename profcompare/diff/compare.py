"""The steps of a comparison, in order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from profcompare.diff.explain import attribution, causes, caveats
from profcompare.diff.explain.spread import spread
from profcompare.diff.judge import metrics as verdicts
from profcompare.diff.judge.kernels import judge_kernels
from profcompare.diff.judge.whole_run import judge_total
from profcompare.diff.match.alignment import align
from profcompare.diff.match.shapes import Matched, match_shapes
from profcompare.diff.results import BETTER, NOISE, TOTAL, UNSURE, Comparison, Diff, Side
from profcompare.metrics import hardware, selection
from profcompare.metrics.catalogue import Catalogue
from profcompare.metrics.values import Values, kernel_values
from profcompare.model.note import Note
from profcompare.summary.summary import Summary, merge
from profcompare.support.errors import InputError
from profcompare.support.text import listing


@np.errstate(all="ignore")  # a missing value is NaN throughout, and no cause for a warning
def compare(
    runs: dict[str, list[Summary]],
    catalogue: Catalogue,
    kernels: Sequence[Sequence[str]] = (),
    pairs: Sequence[str | tuple[str, str]] = (),
    blocks: Sequence[str] = (),
    notes: Sequence[Note] = (),
) -> Comparison:
    """`runs` holds the repeats of each side under its label, the baseline first."""
    summaries = [_as_one_side(label, repeats) for label, repeats in runs.items()]
    aligned = align(summaries, list(runs), kernels, pairs)
    metrics = catalogue.metrics(
        (name for summary in summaries for name in summary.counter_names),
        {name: unit for summary in summaries for name, unit in summary.units.items()},
    )
    families = {hardware.family(summary.system) for summary in summaries}
    lines, empty = selection.select(metrics, families, blocks, catalogue)
    column = {name: position for position, name in enumerate(metrics)}
    sides = [
        _side(
            label,
            kernel_values(summary, metrics, names, len(repeats)),
            whole.ranking,
            len(repeats),
            column,
        )
        for (label, repeats), whole, summary, names in zip(
            runs.items(), summaries, aligned.summaries, aligned.names, strict=True
        )
    ]
    if empty:
        notes = [*notes, Note(f"These runs have no data for -b {listing(empty)}.")]
    found = [("", note) for note in notes]
    found += [
        (side.label, note) for side in sides for note in caveats.run_notes(side, lines, column)
    ]
    diffs = []
    for side, whole, how in zip(sides[1:], summaries[1:], aligned.how, strict=True):
        matched = match_shapes(sides[0].run, side.run)
        diffs.append(_diff(side, matched, (summaries[0], whole), how, column))
        label = side.label if len(sides) > 2 else ""
        found += [(label, x) for x in caveats.diff_notes(sides[0], diffs[-1], matched)]
        both = (run.summary for run in matched.runs)
        found += [(side.label, x) for x in caveats.counter_notes(*both)]
    return Comparison(
        sides,
        diffs,
        metrics,
        lines,
        caveats.attributed(found, len(sides)),
        tuple(blocks),
        bool(kernels),
    )


def _as_one_side(label: str, repeats: list[Summary]) -> Summary:
    first = repeats[0]
    for other in repeats[1:]:
        if not hardware.same_gpu(first.system, other.system) or first.ranks != other.ranks:
            raise InputError(
                f"{first.source} and {other.source} are both labelled {label}, but their GPUs or "
                "ranks differ, so they are not repeats; give each its own label"
            )
    side = merge(
        [replace(one, groups=one.groups.assign(repeat=n)) for n, one in enumerate(repeats)]
    )
    if len({frozenset(one.groups.kernel) for one in repeats}) > 1:
        note = Note("The repeats launched different kernels; each is judged on those that have it.")
        side = replace(side, notes=(*side.notes, note))
    return side


def _side(
    label: str, run: Values, ranking: list[str], repeats: int, column: dict[str, int]
) -> Side:
    total = run.columns["total_duration"]
    return Side(
        label,
        run,
        repeats,
        causes.bounds(run, column),
        np.where(run.peaks > 0, 100 * run.values / run.peaks, np.nan),
        100 * total / total[TOTAL],
        spread(run.summary, repeats),
        {name: index for index, name in enumerate(ranking)},
    )


def _diff(
    side: Side,
    matched: Matched,
    wholes: Sequence[Summary],
    how: dict[str, str],
    column: dict[str, int],
) -> Diff:
    baseline, run = matched.runs
    same_gpu = hardware.same_gpu(baseline.summary.system, run.summary.system)
    same_ranks = (baseline.summary.ranks or [0]) == (run.summary.ranks or [0])
    same_ranks |= len(baseline.summary.ranks) + len(run.summary.ranks) < 2
    figures = verdicts.like_for_like(matched)
    before, after = (one.values for one in figures)
    split = attribution.split_total(
        matched, figures[1].columns["duration"] / figures[0].columns["duration"]
    )
    judgements = judge_kernels(matched, wholes, same_gpu)
    if len(run.names) == 2 and matched.paired[0]:
        judgements[TOTAL] = judgements[0]
    else:
        verdict = judge_total(split, judgements[:TOTAL], baseline.columns["total_duration"][TOTAL])
        judgements[TOTAL] = replace(judgements[TOTAL], verdict=verdict)
    found = verdicts.judge_metrics(matched, figures, judgements)
    if not same_ranks:
        found[found == BETTER] = UNSURE
        judgements = [replace(x, verdict=UNSURE) if x.verdict == BETTER else x for x in judgements]
    explanations = causes.explain(matched, before, after, found, judgements, same_gpu)
    for row, explanation in explanations.items():  # what backs a cause is more than noise
        cited = [column[key] for key in explanation.evidence]
        found[row, cited] = np.where(found[row, cited] == NOISE, UNSURE, found[row, cited])
    contribution = np.sum(list(split.values()), axis=0)
    rows = [row for row in range(len(run.names) - 1) if run.names[row] or baseline.names[row]]
    sizes = np.nan_to_num(np.abs(contribution)).tolist()
    return Diff(
        side=side,
        before=before,
        after=after,
        change=verdicts.percent_change(before, after),
        verdicts=found,
        judgements=judgements,
        split=split,
        contribution=contribution,
        ranking=sorted(rows, key=lambda row: -sizes[row]),
        pairings={row: how[name] for row, name in enumerate(run.names) if name in how},
        explanations=explanations,
        differences=caveats.differences(baseline, run, same_gpu, column),
        facts=verdicts.judge_facts(baseline.formulas.constants, run.formulas.constants),
        unshared_calls=matched.unshared_calls / side.repeats,
        same_gpu=same_gpu,
        same_ranks=same_ranks,
    )
