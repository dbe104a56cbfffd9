"""A judgement on the cost of a call, for each kernel."""

from collections.abc import Sequence
from dataclasses import replace

from profcompare.diff import thresholds as limits
from profcompare.diff.judge.evidence import judge
from profcompare.diff.judge.measure import time_changes
from profcompare.diff.match.shapes import Matched
from profcompare.diff.results import NOISE, UNSURE, Judgement
from profcompare.summary.summary import Summary


def judge_kernels(matched: Matched, wholes: Sequence[Summary], same_gpu: bool) -> list[Judgement]:
    plain_means = [
        pool.mean(run.summary.means.duration.to_numpy())
        for pool, run in zip(matched.pools(), matched.runs, strict=True)
    ]
    judgements = []
    for change, before, after in zip(
        time_changes(matched, wholes, same_gpu), *plain_means, strict=True
    ):
        judgement = judge(change)
        if _warm_up_matters(judgement, before, after):
            judgement = replace(judgement, without_warm_up=True)
        judgements.append(judgement)
    return judgements


def _warm_up_matters(judgement: Judgement, plain_before: float, plain_after: float) -> bool:
    """Whether the plain means tell another story than the judged ones."""
    if judgement.verdict == UNSURE:  # which has its own reason
        return False
    gap = abs(plain_after / plain_before - judgement.after / judgement.before)
    gap_ns = abs((plain_after - plain_before) - (judgement.after - judgement.before))
    if not (gap > limits.WARM_UP.share and gap_ns > limits.WARM_UP.nanoseconds):
        return False
    return judgement.verdict == NOISE or 100 * gap > abs(judgement.percent) / 2
