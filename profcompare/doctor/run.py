"""Is this run sound, and would it make a good baseline?"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from profcompare.diff.results import TOTAL, Comparison
from profcompare.doctor.checkup import CANNOT_TELL, FAIL, PASS, Check, Checkup
from profcompare.doctor.vendors import AMD, NVIDIA
from profcompare.metrics.catalogue import Catalogue
from profcompare.metrics.evaluate import Formulas
from profcompare.metrics.selection import lines
from profcompare.metrics.values import Values
from profcompare.support.config import shipped
from profcompare.support.text import listing, plural

_SLOW_LAUNCH = 3  # times the steady mean


def examine(comparison: Comparison) -> Checkup:
    side = comparison.sides[0]
    run, summary = side.run, side.run.summary
    work = (
        f"{plural(run.columns['calls'][TOTAL], 'dispatch')} of {plural(comparison.size, 'kernel')}"
    )
    checks = [
        Check("producer", PASS, f"{summary.producer}: {work}"),
        _hardware(run),
        *_panels(run),
        *_as_baseline(run),
    ]
    if ranks := summary.ranks:
        gaps = sorted(set(range(ranks[0], min(ranks[-1], 100_000))) - set(ranks))
        detail = plural(len(ranks), "rank") + f", without {listing(gaps)}" * bool(gaps)
        remedy = "Find out why they left no results, or compare shared ranks with --rank."
        checks.append(Check("ranks", FAIL if gaps else PASS, detail, remedy * bool(gaps)))
    if side.spread and (slowest := side.spread.straggler):
        detail = f"{slowest.name} takes {slowest.above_others:.0f}% longer than the others"
        checks.append(Check("balance", FAIL, detail, "Look at it alone with --rank or --gpu-id."))
    checks += [Check("note", CANNOT_TELL, note.text) for note in comparison.notes if not note.keys]
    vendor = NVIDIA if summary.system.vendor == "NVIDIA" else AMD
    if any(check.status == FAIL for check in checks):
        return Checkup(
            side.label,
            checks,
            "For a fuller profile, run this three times:",
            next(iter(vendor.profilers.values())),
        )
    return Checkup(
        side.label,
        checks,
        "This run makes a good baseline. Three runs a side resolve smaller changes.",
    )


def _hardware(run: Values) -> Check:
    system = run.summary.system
    if system.synthetic:
        return Check("hardware", FAIL, "the data is synthetic", "Profile on a real GPU.")
    if not (system.arch or system.model):
        remedy = "Keep sysinfo.csv or agent_info.csv with the results, or use --specs-correction."
        return Check(
            "hardware",
            CANNOT_TELL,
            "the files do not name the GPU",
            remedy * (system.vendor == "AMD"),
        )
    return Check("hardware", PASS, " ".join(filter(None, (system.model, system.arch))))


def _panels(run: Values) -> Iterator[Check]:
    """A metric is supported if it would have a value, were no divisor zero."""
    metrics = Catalogue().metrics(["GRBM_COUNT"], {})
    formulas = Formulas(metrics, run.summary.system)
    present = [name for name, values in run.columns.items() if not np.isnan(values).all()]
    # Several sets of made-up counts, since any one can make a difference of two of them zero.
    trials = np.random.default_rng(0).uniform(1, 1e3, (len(present), 16))
    evaluation = formulas.on(dict(zip(present, trials, strict=True)))
    supported: dict[int, list[bool]] = defaultdict(list)
    for line in lines(metrics.values(), {formulas.family}):
        if line.place.table and line.place.table != "0.1":
            supported[int(line.place.table.split(".")[0])].append(
                not np.isnan(evaluation(line.metric.key)).all()
            )
    kinds: dict[str, list[str]] = defaultdict(list)
    for panel, found in supported.items():
        kind = "full" if np.mean(found) >= 0.8 else "partial" if any(found) else "none"
        share = f" ({sum(found)} of {len(found)})" * (0 < sum(found) < len(found))
        kinds[kind].append(f"{panel} {shipped('panels.yaml')[panel]['title']}{share}")
    producer = run.summary.producer
    remedy = "Collect more counters: rocprof-compute profile, without -b or --set, has them all."
    if run.summary.system.vendor == "NVIDIA":
        remedy = f"{'Add' if 'Compute' in producer else 'Profile with ncu'} --set full."
    for kind, name, status in (
        ("full", "panels", PASS),
        ("partial", "partial panels", CANNOT_TELL),
        ("none", "empty panels", FAIL),
    ):
        if kinds[kind]:
            yield Check(name, status, ", ".join(kinds[kind]), remedy * (status == FAIL))


def _as_baseline(run: Values) -> Iterator[Check]:
    summary, config = run.summary, shipped("verdicts.yaml")
    durations, calls = run.columns["duration"][:TOTAL], run.columns["calls"][:TOTAL]
    if untimed := int(np.isnan(durations).sum()):
        remedy = "Profile again with timestamps, and keep the files away from spreadsheets."
        yield Check("times", FAIL, f"{plural(untimed, 'kernel')} without a usable time", remedy)
    else:
        floor = config["time"]["floor_ns"]
        short = int((0.1 * durations < floor).sum())
        detail = f"; in {short:,}, a 10% slowdown is below the floor of {floor / 1000:g} us"
        yield Check("times", PASS, f"every kernel is timed{detail * bool(short)}")
    cycles = [
        name
        for name in summary.steady.columns.drop("duration")
        if summary.steady[name].notna().all()
    ]
    few = int((calls < config["time"]["trace_calls"]).sum())
    if cycles:
        yield Check("confirmation", PASS, f"{listing(cycles)} can confirm a change in time")
    elif few or summary.groups.q1.isna().any():
        cause = (
            f"{plural(few, 'kernel')} with fewer than ten calls"
            if few
            else "no distribution of times"
        )
        is_amd = summary.system.vendor == "AMD"
        wanted = "GRBM_GUI_ACTIVE and SQ_BUSY_CYCLES" if is_amd else "ncu's section SpeedOfLight"
        remedy = f"Collect {wanted}, trace more calls, or repeat the run three times."
        yield Check(
            "confirmation", FAIL, f"no cycle counters, and {cause}: changes will be unsure", remedy
        )
    else:
        yield Check("confirmation", PASS, "no cycle counters, but ten or more calls of each kernel")
    excess = summary.groups["max"] - summary.steady.duration * _SLOW_LAUNCH
    if slow := set(summary.groups.kernel[excess > 0.01 * run.columns["total_duration"][TOTAL]]):
        remedy = "Warm up before profiling, or leave it out with -d."
        yield Check(
            "warm-up",
            FAIL,
            f"in {plural(len(slow), 'kernel')}, one slow launch inflates the total",
            remedy,
        )
