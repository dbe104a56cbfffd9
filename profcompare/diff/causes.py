"""Why a kernel changed: the rules of configs/causes.yaml, and what bounds it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from profcompare.diff import noise
from profcompare.diff.results import BETTER, CHANGED, TOTAL, UNSURE, WORSE, Explanation, Timing
from profcompare.metrics.values import Values
from profcompare.model.config import shipped
from profcompare.model.run import Array

BOUND_PERCENT = 60  # below this share of every peak, a kernel is waiting rather than working
_MOST_CAUSES, _MOST_EVIDENCE = 3, 6


def bounds(run: Values, column: dict[str, int]) -> list[str]:
    if "limit.compute" not in column:
        return [""] * len(run.names)
    compute, memory = (run.values[:, column[f"limit.{unit}"]] for unit in ("compute", "memory"))
    cases = [
        (memory >= BOUND_PERCENT) & ~(compute > memory),
        compute >= BOUND_PERCENT,
        ~np.isnan(compute + memory),
    ]
    return np.select(cases, ["memory", "compute", "latency"], "").tolist()


@dataclass(frozen=True)
class _Moves:
    """One kernel's really changed metrics, from its faster side to its slower."""

    values: dict[str, tuple[float, float]]
    sizes: dict[str, float]  # of every metric, on the faster side
    slowdown: float  # percent

    def fires(self, sign: dict[str, Any]) -> bool:
        if sign["metric"] not in self.values:
            return False
        fast, slow = self.values[sign["metric"]]
        move = {"up": slow - fast, "down": fast - slow, "either": abs(slow - fast)}[sign["moves"]]
        if move <= sign.get("amount", 0) or 100 * move < sign.get("percent", 0) * fast:
            return False
        whole = self.sizes.get(sign.get("share_of", ""), np.nan)
        needed = min(self.slowdown / 4, 25) if "share_of" in sign else 0
        return 100 * move >= needed * (fast if np.isnan(whole) else whole)

    def which(self, rule: dict[str, Any]) -> tuple[str, list[str]]:
        """The phrase for a rule's {which}, and the metrics behind it."""
        spec = rule.get("which", {"metrics": {}})
        rises = {}
        for key in spec["metrics"].keys() & self.values.keys():
            fast, slow = self.values[key]
            if slow > fast:
                rises[key] = slow - fast if spec["by"] == "amount" else (slow - fast) / slow
        ranked = sorted(rises, key=lambda key: (-rises[key], key))
        keys = [key for key in ranked if rises[key] >= rises[ranked[0]] / 3][:2]
        words = " and ".join(dict.fromkeys(spec["metrics"][key] for key in keys))
        return (spec["phrase"].format(words) if words else ""), keys


def explain(
    baseline: Values,
    before: Array,
    after: Array,
    verdicts: Array,
    timing: Timing,
    mixed: Array,
    same_gpu: bool,
) -> dict[int, Explanation]:
    """For each kernel whose time really changed, or something in it that repeats exactly."""
    formulas = baseline.formulas
    keys = list(formulas.metrics)
    exact = np.array([all(map(noise.is_exact, formulas.inputs(key))) for key in keys])
    about_kernel = np.array(
        [bool(formulas.inputs(key)) and key != "dispatch.count" for key in keys]
    )
    real = (verdicts == BETTER) | (verdicts == WORSE) | (verdicts == CHANGED)
    real[np.ix_(mixed, [keys.index("launch.grid"), keys.index("launch.workgroup")])] = False
    real[:, keys.index("gpu.clock")] |= np.abs(after - before)[:, keys.index("gpu.clock")] > 0
    timed = (timing.verdicts == BETTER) | (timing.verdicts == WORSE)
    doubted = (timing.verdicts == UNSURE) & (verdicts[:, keys.index("gpu.clock")] == CHANGED)
    found = {}
    for row in np.flatnonzero(
        (timed | doubted | (real & exact & about_kernel).any(axis=1))[:TOTAL]
    ):
        changed = np.flatnonzero(real[row])
        slowdown = 100 * (
            max(timing.before[row], timing.after[row]) / min(timing.before[row], timing.after[row])
            - 1
        )
        # With time unchanged there is no telling which way to look, so both are tried.
        wordings = (
            ["slower" if timing.change[row] > 0 else "faster"]
            if timed[row]
            else ["slower", "faster"]
        )
        fired: list[tuple[str, str, list[str]]] = []
        if not same_gpu:
            fired.append(
                (
                    "gpu",
                    "it ran on another GPU",
                    ["gpu.compute_units", "gpu.clock", "memory.peak_bandwidth"],
                )
            )
        for wording in wordings if same_gpu or timed[row] else ():
            fast, slow = (
                (before[row], after[row]) if wording == "slower" else (after[row], before[row])
            )
            moves = _Moves(
                {keys[at]: (fast[at], slow[at]) for at in changed},
                dict(zip(keys, fast.tolist(), strict=True)),
                slowdown if timed[row] else 0,
            )
            fired += _fire(
                moves, wording, not timed[row] or not same_gpu, [rule for rule, _, _ in fired]
            )
        fired = fired[:_MOST_CAUSES]
        shown = {keys[at] for at in changed}
        evidence = [key for _, _, behind in fired for key in behind if key in shown]
        if not evidence:
            candidates = [at for at in changed if _is_telling(baseline, keys[at])]
            size = np.abs(after[row] - before[row]) / np.maximum(
                np.abs(before[row]), np.abs(after[row])
            )
            evidence = [
                keys[at]
                for at in sorted(
                    candidates,
                    key=lambda at: (keys[at].startswith("counter."), not exact[at], -size[at]),
                )
            ][:3]
        found[int(row)] = Explanation(
            tuple(rule for rule, _, _ in fired),
            tuple(cause for _, cause, _ in fired),
            tuple(dict.fromkeys(evidence))[:_MOST_EVIDENCE],
        )
    return found


def _fire(
    moves: _Moves, wording: str, only_exact: bool, told: list[str]
) -> list[tuple[str, str, list[str]]]:
    fired: list[tuple[str, str, list[str]]] = []
    for name, rule in shipped("causes.yaml").items():
        if only_exact and not rule.get("exact"):
            continue
        if {*told, *(done for done, _, _ in fired)} & set(rule.get("unless", ())):
            continue
        if name in told and rule["slower"] == rule["faster"]:
            continue
        signs = [sign["metric"] for sign in rule["signs"] if moves.fires(sign)]
        if signs:
            phrase, keys = moves.which(rule)
            behind = [*keys, *rule["evidence"]] if rule.get("exact") else [*rule["evidence"], *keys]
            fired.append((name, rule[wording].format(which=phrase), behind[:3] + signs[:1]))
    return fired


def _is_telling(run: Values, key: str) -> bool:
    """Not a mere consequence of the change in time, nor a normalized copy."""
    inputs = set(run.formulas.inputs(key))
    consequences = {"duration", "total_duration", "median_duration", "calls", "GRBM_COUNT"}
    consequences |= set(shipped("verdicts.yaml")["cycle_counters"])
    return bool(inputs) and not inputs & consequences and not run.formulas.metrics[key].per
