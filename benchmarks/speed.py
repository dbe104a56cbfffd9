"""Measures time and memory against the targets, each as a ratio within this one run.

    python benchmarks/speed.py --corpus CORPUS --grow GROW_WORKLOAD.PY --work SCRATCH [CASE ...]

The inputs are synthetic: real workloads grown by the script given to --grow, and generated traces
and ranks. They take about 4 GB in SCRATCH, and are reused when they are there. Needs a Unix.
"""

import argparse
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from plotly.offline import get_plotlyjs

PYTHON = [sys.executable]
OURS = [*PYTHON, "-m", "profcompare", "analyze"]
WIDE, LONG = "omniperf/3.x-vcopy/MI300X_A1", "relaid/3.10-gzip"
LONG_DISPATCHES = 10_100  # of about 2,000 counters each: 20 million rows

BARE_READ = """
import sys, pandas, pyarrow.csv
for path in sys.argv[1:]: pyarrow.csv.read_csv(path)
"""
STREAM = """
import sys, pandas, pyarrow.csv
for path in sys.argv[1:]:
    for batch in pyarrow.csv.open_csv(path): pass
"""
MAKE_TRACE = """
import sys, numpy as np, pyarrow as pa, pyarrow.csv
path, size, kernels, seed = sys.argv[1], *map(int, sys.argv[2:])
ids, rng = np.arange(size), np.random.default_rng(seed)
kernel = ids % kernels
names = pa.array(f"void synthetic_{n}<float, 4>(float const*, float*, int)" for n in range(kernels))
duration = ((5000 + 40 * kernel) * rng.normal(1, 0.02, size)).astype(int)
end = 10**15 + np.cumsum(duration + 2000)
columns = {"Kind": pa.repeat("KERNEL_DISPATCH", size), "Agent_Id": pa.repeat("Agent 2", size)}
columns |= {"Dispatch_Id": ids + 1, "Kernel_Id": kernel, "Kernel_Name": names.take(kernel)}
columns |= {"Correlation_Id": ids, "Start_Timestamp": end - duration, "End_Timestamp": end}
same = {"Queue_Id": 1, "Thread_Id": 4242, "LDS_Block_Size": 0, "Scratch_Size": 0, "VGPR_Count": 32}
same |= {"Accum_VGPR_Count": 0, "SGPR_Count": 48, "Workgroup_Size_X": 256, "Grid_Size_X": 65536}
same |= {f"{size}_Size_{axis}": 1 for size in ("Workgroup", "Grid") for axis in "YZ"}
pyarrow.csv.write_csv(pa.table(columns | {k: ids * 0 + v for k, v in same.items()}), path)
"""
OPEN_PAGE = """
import shutil, sys, time
from playwright.sync_api import sync_playwright
with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    start = time.perf_counter()
    page.goto(sys.argv[1])
    if page.title():  # the report, and not plotly.js alone
        page.wait_for_selector(".overview-chart .bars")
        page.fill("#search", "double")
    print(f"{time.perf_counter() - start:.2f}")
"""


def once(command):
    """Seconds, and peak resident megabytes of the largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {shlex.join(map(str, command))[:300]}")
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def seconds_to_open(page):
    return float(subprocess.check_output([*PYTHON, "-c", OPEN_PAGE, page.as_uri()]))


class Bench:
    def __init__(self, options):
        self.options, self.work, self.missed = options, options.work, 0
        self.work.mkdir(parents=True, exist_ok=True)

    def ratio(self, title, ours, reference, limit, memory=None, repeats=None):
        """The two commands take turns, so that a drifting machine slows both."""
        trials = [(once(ours), once(reference)) for _ in range(repeats or self.options.repeats)]
        time_ours, time_reference = (
            statistics.median(t[side][0] for t in trials) for side in (0, 1)
        )
        peak, ratio = max(trial[0][1] for trial in trials), time_ours / time_reference
        met = ratio <= limit and peak <= (memory or peak)
        self.missed += not met
        figures = f"{time_ours:.2f} s / {time_reference:.2f} s = {ratio:.3g} (at most {limit})"
        print(f"{title}: {figures}, {peak:.0f} MB{'' if met else '  MISSED'}", flush=True)

    def grown(self, source, dispatches, kernels=200, seeds=(1, 2)):
        paths = [self.work / f"{Path(source).name}-{dispatches}-{kernels}-{s}" for s in seeds]
        for path, seed in zip(paths, seeds, strict=True):
            if not (path / "sysinfo.csv").exists():
                sizes = ["--dispatches", dispatches, "--kernels", kernels, "--seed", seed]
                once([*PYTHON, self.options.grow, self.options.corpus / source, path, *sizes])
        return paths

    def traces(self, dispatches, kernels):
        paths = [self.work / f"{dispatches}-{kernels}-{seed}_kernel_trace.csv" for seed in (1, 2)]
        for seed, path in enumerate(paths):
            if not path.exists():
                once([*PYTHON, "-c", MAKE_TRACE, path, dispatches, kernels, seed])
        return paths

    def ranks(self, count):
        folder = self.work / f"ranks-{count}"
        (source,) = self.grown(WIDE, 200, 20, seeds=[1])
        for rank in range(count):
            if not (folder / str(rank)).exists():
                shutil.copytree(source, folder / str(rank), copy_function=os.link)
        return [folder, folder]

    def case_small(self):
        runs = [self.options.corpus / WIDE] * 2
        self.ratio(
            "2 x 3 dispatches", analyze(runs), [*PYTHON, "-c", "import pandas"], 2, repeats=11
        )

    def case_wide(self):
        for dispatches, limit, memory in ((10_000, 1.5, None), (100_000, 0.5, 1000)):
            runs = self.grown(WIDE, dispatches)
            bare = [*PYTHON, "-c", BARE_READ, *(run / "pmc_perf.csv" for run in runs)]
            self.ratio(f"2 x {dispatches:,} dispatches", analyze(runs), bare, limit, memory)

    def case_long(self):
        runs = self.grown(LONG, LONG_DISPATCHES)
        stream = [*PYTHON, "-c", STREAM, *(file for run in runs for file in run.glob("*.gz"))]
        self.ratio("2 x 20 million long rows", analyze(runs), stream, 1.5, 500)

    def case_trace(self):
        runs = self.traces(2_000_000, 5000)
        self.ratio(
            "2 x 2 million traced", analyze(runs), [*PYTHON, "-c", BARE_READ, *runs], 3, 1000
        )

    def case_scaling(self):
        one_run = self.grown(WIDE, 2000, seeds=[1])
        for title, small, large in (
            ("dispatches", self.grown(WIDE, 10_000), self.grown(WIDE, 100_000)),
            ("kernels, counters", self.grown(WIDE, 10_000), self.grown(WIDE, 10_000, 2000)),
            ("kernels, trace", self.traces(200_000, 5000), self.traces(200_000, 50_000)),
            ("runs", one_run * 4, one_run * 40),
            ("ranks", self.ranks(20), self.ranks(200)),
        ):
            self.ratio(f"10 x the {title}", analyze(large), analyze(small), 11)

    def case_jobs(self):
        for title, runs in (
            ("2 x 3 dispatches", [self.options.corpus / WIDE] * 2),
            ("2 x 10,000 dispatches", self.grown(WIDE, 10_000)),
            ("2 x 20 ranks", self.ranks(20)),
            ("2 x 200 ranks", self.ranks(200)),
        ):
            # Where the default is one job too, the two differ by timing noise alone.
            self.ratio(
                f"default over --jobs 1, {title}", analyze(runs), analyze(runs, "-j", 1), 1.1
            )

    def case_html(self):
        mixbench = [
            self.options.corpus / "omniperf/1.0-mixbench" / gpu for gpu in ("mi100", "mi200")
        ]
        page, bare = (self.work.resolve() / name for name in ("report.html", "plotly.html"))
        bare.write_text(f"<meta charset=utf-8><script>{get_plotlyjs()}</script>", "utf-8")
        for title, runs, limit in (
            ("mixbench", mixbench, 8),
            ("100,000", self.grown(WIDE, 100_000), 12),
        ):
            once(analyze(runs, "-o", page))
            size = page.stat().st_size / 1e6
            trials = [(seconds_to_open(page), seconds_to_open(bare)) for _ in range(7)]
            opened, least = map(statistics.median, zip(*trials, strict=True))
            met = size < limit and opened < 2
            self.missed += not met
            figures = f"{size:.1f} MB (under {limit}), usable in {opened} s (under 2)"
            figures += f", {opened / least:.2f} times plotly.js alone"
            print(f"HTML, {title}: {figures}{'' if met else '  MISSED'}")

    def case_peer(self):
        for dispatches in (3, 1000) if self.options.peer else ():
            runs = self.grown(WIDE, dispatches)
            copies = [self.work / f"peer-{run.name}" for run in runs]  # it writes into its input
            for run, copy in zip(runs, copies, strict=True):
                shutil.copytree(run, copy, dirs_exist_ok=True)
            peer = [*shlex.split(self.options.peer), *analyze(copies)[len(OURS) - 1 :]]
            self.ratio(
                f"over the peer, 2 x {dispatches:,}", analyze(runs, "--all"), peer, 1, repeats=1
            )


def analyze(runs, *flags):
    return [*OURS, *(word for run in runs for word in ("-p", run)), *flags]


def main():
    cases = [name.removeprefix("case_") for name in vars(Bench) if name.startswith("case_")]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", default=cases, help=f"among {', '.join(cases)}")
    for name in ("corpus", "grow", "work"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--peer", metavar="COMMAND", help="such as rocprof-compute")
    bench = Bench(parser.parse_args())
    for case in bench.options.cases:
        getattr(bench, f"case_{case}")()
    sys.exit(bool(bench.missed))


if __name__ == "__main__":
    main()
