"""Rules on the keys of the timeline. They are of the whole run, and a change is one per step."""

from dataclasses import replace

from profcompare.diff import thresholds
from profcompare.diff.results import UNSURE, WORSE, Comparison, Judgement
from profcompare.summary.timeline import SPAN, STEP_TIME


def applies_by_default(comparison: Comparison, key: str) -> bool:
    """The step, where there is one. Without, copies that made the whole capture longer."""
    for elapsed in filter(None, (diff.elapsed for diff in comparison.diffs)):
        if key == STEP_TIME:
            return elapsed.per_step
        span = elapsed.keys[SPAN]
        is_material = elapsed.keys[key].rise > thresholds.SLICE_SHARE * span.before
        return not elapsed.per_step and span.verdict == WORSE and is_material
    return False


def judgements(comparison: Comparison, key: str) -> list[Judgement]:
    """Those to hold to a limit on that key, of which the first beyond it is reported."""
    elapsed = comparison.diffs[0].elapsed
    if elapsed is None:
        return []
    if key != STEP_TIME:
        return [elapsed.keys[key]]
    found = filter(None, (elapsed.keys[key], elapsed.slow_steps))
    return [replace(one, after=one.after - elapsed.ignored) for one in found]


def why_undecided(comparison: Comparison) -> list[str]:
    """A step that looks far longer never passes."""
    for one in judgements(comparison, STEP_TIME):
        if one.verdict == WORSE and one.percent > thresholds.NEVER_A_PASS:
            break  # which is a failure already
        if one.verdict == UNSURE and one.percent > thresholds.NEVER_A_PASS:
            looks = f"A step looks {one.percent:.0f}% longer, and nothing can confirm that."
            return [f"{looks} {one.reason}"]
    return []
