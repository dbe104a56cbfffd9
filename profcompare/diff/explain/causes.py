"""Why a kernel changed: the rules of configs/causes.yaml, and what bounds it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from profcompare.diff.judge import tolerances as noise
from profcompare.diff.match.shapes import Matched
from profcompare.diff.results import BETTER, CHANGED, TOTAL, WORSE, Explanation, Judgement
from profcompare.metrics.evaluate import Formulas
from profcompare.metrics.values import Values
from profcompare.model import counters
from profcompare.model.run import Array
from profcompare.support.config import shipped

BOUND_PERCENT = 60  # below this share of every peak, a kernel is waiting rather than working
_MOST_CAUSES, _MOST_EVIDENCE = 3, 6
_FOLLOW_TIME = (
    "duration",
    "total_duration",
    "median_duration",
    "p95_duration",
    "calls",
    "GRBM_COUNT",
)


def bounds(run: Values, column: dict[str, int]) -> list[str]:
    if "limit.compute" not in column:
        return [""] * len(run.names)
    compute, memory = (run.values[:, column[f"limit.{unit}"]] for unit in ("compute", "memory"))
    cases = {
        "memory": (memory >= BOUND_PERCENT) & ~(compute > memory),
        "compute": compute >= BOUND_PERCENT,
        "latency": ~np.isnan(compute + memory),
    }
    return np.select(list(cases.values()), list(cases), "").tolist()


class _Cause(NamedTuple):
    rule: str
    text: str
    evidence: list[str]


@dataclass(frozen=True)
class _Moves:
    """One kernel's metrics, from its faster side to its slower."""

    fast: dict[str, float]
    slow: dict[str, float]
    changed: set[str]  # for real
    slowdown: float  # percent

    def rose(self, key: str) -> bool:
        return key in self.changed and self.slow[key] > self.fast[key]

    def fires(self, sign: dict[str, Any]) -> bool:
        key, backed = sign["metric"], any(map(self.rose, sign.get("backed_by", ())))
        if key not in self.fast or not (backed if "backed_by" in sign else key in self.changed):
            return False
        fast, rise = self.fast[key], self.slow[key] - self.fast[key]
        move = {"up": rise, "down": -rise, "either": abs(rise)}[sign["moves"]]
        whole = self.fast.get(sign.get("share_of", key), np.nan)
        needed = min(self.slowdown / 4, 25) if "share_of" in sign else 0
        return (
            move > sign.get("amount", 0)
            and 100 * move >= sign.get("percent", 0) * fast
            and 100 * move >= needed * (fast if np.isnan(whole) else whole)
        )

    def which(self, spec: dict[str, Any]) -> tuple[str, list[str]]:
        """The phrase for a rule's {which}, and the metrics behind it."""
        rises = {
            key: (self.slow[key] - self.fast[key])
            / (1 if spec["by"] == "amount" else self.slow[key])
            for key in filter(self.rose, spec.get("metrics", ()))
        }
        ranked = sorted(rises, key=lambda key: -rises[key])
        keys = [key for key in ranked if rises[key] >= rises[ranked[0]] / 3][:2]
        words = " and ".join(dict.fromkeys(spec["metrics"][key] for key in keys))
        return (spec["phrase"].format(words) if words else ""), keys

    def causes(self, wording: str, rules: dict[str, Any]) -> list[_Cause]:
        found: list[_Cause] = []
        for name, rule in rules.items():
            signs = [sign["metric"] for sign in rule["signs"] if self.fires(sign)]
            if signs and not any(cause.rule in rule.get("unless", ()) for cause in found):
                phrase, keys = self.which(rule.get("which", {}))
                behind = [key for key in (*keys, *rule["evidence"]) if key in self.changed]
                text = rule[wording].format(which=phrase)
                found.append(_Cause(name, text, [signs[0], *behind[:3]]))
        return found


def explain(
    matched: Matched,
    before: Array,
    after: Array,
    verdicts: Array,
    judgements: Sequence[Judgement],
    same_gpu: bool,
) -> dict[int, Explanation]:
    """For each kernel whose time really changed, or something in it that repeats exactly."""
    formulas = matched.runs[0].formulas
    keys = list(formulas.metrics)
    exact = np.array([all(map(noise.is_exact, formulas.inputs(key))) for key in keys])
    telling = np.array([_is_telling(formulas, key) for key in keys])
    real = (verdicts == BETTER) | (verdicts == WORSE) | (verdicts == CHANGED)
    for key in ("launch.grid", "launch.workgroup"):  # another mix of shapes is no cause
        real[matched.mixed, keys.index(key)] = False
    timed = np.array([one.is_confirmed for one in judgements])
    percents = np.array([one.percent for one in judgements])
    # Another clock is worth telling wherever time moved, since the cycles stay level.
    reclocked = real[:, keys.index("gpu.clock")] & (np.abs(percents) > 3)
    real[:, keys.index("gpu.clock")] &= reclocked & same_gpu
    rows = timed | (same_gpu & (reclocked | (real & exact & telling).any(axis=1)))

    every_rule = shipped("causes.yaml")
    exact_rules = {name: rule for name, rule in every_rule.items() if rule.get("exact")}
    slowdowns = np.where(timed, np.maximum(percents, -100 * percents / (100 + percents)), 0)
    found = {}
    for row in np.flatnonzero(rows[:TOTAL]).tolist():
        changed = np.flatnonzero(real[row])
        sides = [dict(zip(keys, values[row].tolist(), strict=True)) for values in (before, after)]
        rules = every_rule if timed[row] and same_gpu else exact_rules
        causes = [] if same_gpu else [_Cause("gpu", "it ran on another GPU", [])]
        # With time unchanged there is no telling which way to look, so both are tried.
        for wording, (fast, slow) in (("slower", sides), ("faster", sides[::-1])):
            if not timed[row] or (wording == "slower") == (percents[row] > 0):
                moves = _Moves(fast, slow, {keys[at] for at in changed}, slowdowns[row])
                causes += moves.causes(wording, rules)
        causes = list({cause.text: cause for cause in causes}.values())[:_MOST_CAUSES]
        evidence = [key for cause in causes for key in cause.evidence]
        if not causes:  # show what moved most, and let the reader judge
            larger = np.fmax(np.abs(before[row]), np.abs(after[row]))
            size = np.abs(after[row] - before[row]) / larger
            order = sorted(
                changed[telling[changed]],
                key=lambda at: ("counter." in keys[at], not exact[at], -size[at]),
            )
            evidence = [keys[at] for at in order[:3]]
        found[row] = Explanation(
            tuple(cause.text for cause in causes), tuple(dict.fromkeys(evidence))[:_MOST_EVIDENCE]
        )
    return found


def _is_telling(formulas: Formulas, key: str) -> bool:
    """About the kernel: not about the machine, nor a mere consequence of the change in time."""
    inputs = formulas.inputs(key)
    consequences = (*_FOLLOW_TIME, *counters.CYCLE_COUNTERS)
    of_kernel = not any(name in consequences or counters.OF_MACHINE.match(name) for name in inputs)
    return bool(inputs) and of_kernel and not formulas.metrics[key].per
