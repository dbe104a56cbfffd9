"""The verdict on total time."""

import math
from collections.abc import Sequence

from profcompare.diff import thresholds as limits
from profcompare.diff.results import (
    BETTER,
    CHANGED,
    MISSING,
    NOISE,
    SAME,
    TOTAL,
    UNSURE,
    WORSE,
    Judgement,
)
from profcompare.model.run import Array


def judge_total(split: dict[str, Array], kernels: Sequence[Judgement], total: float) -> str:
    """The total is as real as the kernels that it comes from. More calls are no slowdown."""
    part = {name: values[TOTAL] / total for name, values in split.items()}
    change = sum(part.values())
    if math.isnan(change):
        return MISSING
    if not any(values.any() for values in split.values()):
        return SAME
    real = unsure = 0.0
    for judgement, cost in zip(kernels, split["cost_per_call"] / total, strict=False):
        # Without its warm-up, a kernel can be slower although its mean fell.
        if judgement.verdict == (WORSE if cost > 0 else BETTER):
            real += cost
        elif judgement.verdict == UNSURE:
            unsure += cost
    replaced = part["added"] + part["removed"]
    if abs(replaced) > 2 * limits.BY_LAUNCHES.share * min(part["added"], -part["removed"]):
        real += replaced
    if min(abs(real), abs(change)) >= limits.WHOLE_RUN_SHARE and real * change > 0:
        return WORSE if real > 0 else BETTER
    if max(abs(part["calls"]), abs(part["mix"]), abs(real)) >= limits.WHOLE_RUN_SHARE:
        return CHANGED
    return UNSURE if abs(unsure) >= limits.BY_CYCLES.share else NOISE
