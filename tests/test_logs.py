"""What the profilers print, as people keep it: amid other output, rounded, cut, or failed."""

import json
import math
import re
from pathlib import Path

import pytest
import synthetic_logs as logs
from hypothesis import given
from hypothesis import strategies as st
from support import DATA, notes, refusal, value
from synthetic import write
from synthetic_logs import ncu_launch, nsys_stats, printed, saved

from profcompare import InputError, compare, load
from profcompare.model.run import Timer

H100 = DATA / "h100"
KERNELS = [
    ["75.0", "3,000,000", "1,500", "2,000.0", "gemm(int, float *)"],
    ["25.0", "1,000,000", "10", "100,000.0", "void scale<(int)4>(float *)"],
]
LAUNCHES = [
    [1000, 40, "", "", "", "", "", "", "", "0.004", "[CUDA memcpy HtoD]"],
    [2000, 500, 4, 2, 1, 32, 1, 1, 16, "", "gemm(int, float *)"],
    [3000, 700, 4, 2, 1, 32, 1, 1, 16, "", "gemm(int, float *)"],
]
GEMM = "gemm(int) (2, 1, 1)x(64, 1, 1), Context 1, Stream 7, Device 0, CC 8.0"
# Each log, and the calls and total time of its kernels.
LOGS = {
    "ncu": (lambda: (H100 / "vcopy_text.txt").read_text(), 2, 13_820),
    "ncu summary": (lambda: (H100 / "vcopy_summary.txt").read_text(), 2, 13_820),
    "nsys summary": (lambda: nsys_stats(KERNELS), 1510, 4e6),
    "nsys boxed": (lambda: nsys_stats(KERNELS, boxed=True), 1510, 4e6),
    "nsys trace": (lambda: printed(logs.TRACE, LAUNCHES), 2, 1200),
    "nvprof": (lambda: logs.NVPROF_SUMMARY, 203_000, 1.6e9),
    "nvprof, old": (lambda: logs.NVPROF_OLD_SUMMARY, 203_000, 1.6e9),
    "nvprof trace": (lambda: logs.NVPROF_TRACE, 2, 1_500_900),
}


def each_line(change):
    return lambda text: "".join(change(*x) for x in enumerate(text.splitlines(True)))


WAYS = {
    "as printed": lambda text: text,
    "on Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "doubled line breaks": lambda text: text.replace("\n", "\r\r\n"),
    "amid output": lambda text: f'{{"level": 1}}\n0%\r50%\r\n{text}Max error: 0\n1  2  3\n$ ',
    "after long output": lambda text: "epoch 1, loss 0.5\n" * 70_000 + text,
    "in colour": each_line(lambda _, line: f"\x1b[1;32m{line[:-1]}\x1b[0m\n"),
    "in a CI log": each_line(lambda n, line: f"2030-01-02T03:04:{n % 60:02}.{n}Z {line}"),
    "under mpirun": each_line(lambda _, line: f"[1,0]<stdout>:{line}"),
    "quoted": each_line(lambda _, line: f"> {line}"),
    "German": lambda text: re.sub(r"(?<=\d)[.,](?=\d)", lambda x: ".,"[x[0] == "."], text),
}


def sums(path):
    run = load(path)
    if run.statistics is None:
        return len(run.dispatches), run.dispatches.duration.sum()
    return run.statistics.calls.sum(), run.statistics.total.sum()


def kernels(path):
    run = load(path)
    return list((run.dispatches if run.statistics is None else run.statistics).kernel)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("kind", LOGS)
def test_a_log_as_people_keep_it(kind, way):
    text, calls, total = LOGS[kind]
    kept = saved(WAYS[way](text()), "kept")
    assert sums(kept) == pytest.approx((calls, total))
    assert kernels(kept) == kernels(saved(text()))


@pytest.mark.parametrize("kind", LOGS)
@given(share=st.floats(0, 1))
def test_a_cut_log_is_refused_or_says_less_but_never_more(kind, share):
    text, calls, total = LOGS[kind]
    try:
        found = sums(saved(text()[: int(share * len(text()))]))
    except InputError:
        return
    assert found[0] <= calls and found[1] <= total * (1 + 1e-9)


@pytest.mark.parametrize("kind", LOGS)
def test_a_log_that_has_lost_its_indentation(kind):
    text, calls, total = LOGS[kind]
    path = saved(re.sub(r"(?m)^ +", "", text()))
    if kind == "nsys trace":  # only their places tell its blank cells
        assert "does not fit its table" in refusal("analyze", "-p", path)
    else:
        assert sums(path) == pytest.approx((calls, total))


def test_nsight_computes_text_agrees_with_its_csv():
    text, exact = load(H100 / "vcopy_text.txt"), load(H100 / "vcopy_raw.csv")
    facts = ["kernel", "gpu", "grid", "workgroup", "vgprs", "lds"]
    assert text.dispatches[facts].equals(exact.dispatches[facts])
    assert (text.timer, text.resolution, text.system.arch) == (
        Timer.REPLAY,
        {"duration": 10},
        "sm_90",
    )
    assert "rounded" in notes(text)
    shared = text.counters.columns.intersection(exact.counters.columns)
    assert len(shared) > 20
    assert text.counters[shared].to_numpy() == pytest.approx(
        exact.counters[shared].to_numpy(), rel=5e-3
    )
    assert not compare(exact, text).table.verdict.isin(["better", "worse", "changed"]).any()


def test_old_text_of_nsight_compute_with_a_unit_for_each_launch():
    line = "gemm<1, 2>(int), 2021-Mar-04 10:11:12, Context 1, Stream 7"
    name = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"
    wrapped = [(name[:40], "sector", "1,2345,6789"), (name[40:], "", "")]
    text = ncu_launch(line, ("Duration", "usecond", "2.50"), ("L2 Hit Rate", "%", "(!) 101.50"))
    run = load(saved(text + ncu_launch(line, ("Duration", "msecond", "1.25"), *wrapped)))
    assert list(run.dispatches.kernel) == ["gemm<1, 2>(int)"] * 2
    assert list(run.dispatches.duration) == [2500, 1_250_000]
    assert run.counters.max().to_dict() == {
        "gpu__time_duration.sum": 1_250_000,
        "lts__t_sector_hit_rate.pct": 101.5,
        name: 123_456_789,
    }


def test_metrics_without_a_time():
    result = compare(saved(ncu_launch(GEMM, ("dram__bytes.sum", "Kbyte", "2.50"))))
    assert (value(result, "counter.dram__bytes.sum"), value(result, "dispatch.count")) == (2500, 1)
    assert math.isnan(value(result, "time.total")) and "was not collected" in notes(result)


@pytest.mark.parametrize("name", ["vcopy_summary.txt", "vcopy_summary.csv"])
def test_a_summary_of_nsight_compute_is_calls_times_mean(name):
    text = re.sub(r'(Invocations |"9.0",")1', r"\g<1>20", (H100 / name).read_text())
    result = compare(saved(text))
    assert value(result, "dispatch.count", "vecCopy(") == 20
    assert value(result, "time.total", "vecCopy(") == pytest.approx(20 * 6910)
    assert math.isnan(value(result, "time.median", "vecCopy("))
    assert value(result, "launch.vgprs", "vecCopy(") == 16
    assert value(result, "counter.gpc__cycles_elapsed.max", "vecCopy(") == 13_692


def test_a_stray_row_of_a_summary_is_no_kernel():
    text = (H100 / "vcopy_summary.csv").read_text().replace("vecCopy(", "VecCopy(", 1)
    assert "line 2: this kernel lacks most metrics" in refusal("analyze", "-p", saved(text))


GUI = {
    "ID": ["0", "1"],
    "Function Name": ["gemm", "gemm"],
    "Demangled Name": ["gemm(float..", "gemm(float.."],
    "Original Demangled Name": ["gemm(float *)", "gemm(float *, int)"],
    "Device Name": ["NVIDIA L20"] * 2,
    "Grid Size": ["4,096,    2,    1"] * 2,
    "Block Size [block]": ["   32,    1,    1"] * 2,
    "gpu__time_duration.sum [ms]": ["3.50", "0.25"],
    "launch__registers_per_thread [register/thread]": ["40", "48"],
    "inst_executed [inst]": ["12,34,567 {20}", "{20}"],
    "breakdown:gpu__time_duration.sum": ["a,b"] * 2,
}


def exported(fields, transposed):
    if transposed:
        rows = [dict(zip(["ID", "0", "1"], [x, *fields[x]], strict=True)) for x in list(fields)[1:]]
        return write("gui.csv", rows)
    return write("gui.csv", [{name: cells[at] for name, cells in fields.items()} for at in (0, 1)])


@pytest.mark.parametrize("transposed", [True, False])
def test_the_export_of_nsight_computes_gui(transposed):
    run = load(exported(GUI, transposed))
    assert list(run.dispatches.kernel) == GUI["Original Demangled Name"]
    assert list(run.dispatches.duration) == [3.5e6, 0.25e6]
    assert (run.dispatches.grid[0], run.system.name) == (4096 * 2 * 32, "L20")
    assert list(run.counters.inst_executed.fillna(-1)) == [1_234_567, -1]
    only_cut = {x: cells for x, cells in GUI.items() if not x.startswith(("Original", "Function"))}
    assert len(set(kernels(exported(only_cut, transposed)))) == 2
    no_unit = {
        name.replace("gpu__time_duration.sum [ms]", "Duration"): x for name, x in GUI.items()
    }
    assert "'Duration' has no unit" in refusal("analyze", "-p", exported(no_unit, transposed))


@given(calls=st.integers(1, 10**7), total=st.integers(1, 10**13), by=st.sampled_from([3, 4, 99]))
def test_digits_in_groups_of_any_size(calls, total, by):
    def grouped(number):
        return re.sub(rf"(?<=\d)(?=(\d{{{by}}})+$)", ",", str(number))

    row = ["100.0", grouped(total), grouped(calls), "1.0", "gemm"]
    assert sums(saved(nsys_stats([row]))) == (calls, total)


def test_cut_names_never_merge_two_kernels():
    def log(few, many, name):
        rows = [
            ["50.0", few, 2, "1.0", "void each<\u2026"],
            ["50.0", many, 9, "1.0", "void each<\u2026"],
        ]
        return saved(nsys_stats(sorted(rows, key=lambda row: -row[1])), name)

    result = compare(log(400, 300, "a"), log(400, 900, "b"))
    assert "cut the names of 2 kernels" in notes(result)
    assert [value(result, "time.total", f"each<\u2026 ({n} of 2)") for n in (1, 2)] == [900, 400]


def test_cut_names_in_a_trace():
    rows = [
        [1000 * n, 10, 1, 1, 1, 32, 1, 1, regs, "", "each<\u2026"]
        for n, regs in enumerate([8, 9, 8])
    ]
    trace = printed(logs.TRACE, rows)
    assert kernels(saved(trace)) == [f"each<\u2026 ({n} of 2)" for n in (1, 2, 1)]
    summary = nsys_stats([["33.3", 10, 1, "10.0", "each<\u2026"]] * 3)
    assert len(set(kernels(saved(trace + summary)))) == 3


def test_a_clipped_number_is_missing():
    run = load(saved(printed(logs.TRACE, [[1000, 10, "131\u2026", 1, 1, 32, 1, 1, 8, "", "gemm"]])))
    assert math.isnan(run.dispatches.grid[0]) and "too wide for the column GrdX" in notes(run)


def test_times_in_seconds_say_how_coarse_they_are():
    header = [name.replace("ns", "sec") if "(ns" in name else name for name in logs.SUMMARY]
    run = load(saved(printed(header, [["100.0", "0.0250", 10, "0.0025", "gemm"]])))
    assert run.statistics.total[0] == pytest.approx(25e6)
    assert run.resolution == {"duration": pytest.approx(10_000)}  # 0.1 ms, over ten calls


def test_a_table_that_has_lost_rows():
    assert "add up to 75% of the time" in notes(load(saved(nsys_stats(KERNELS[:1]))))
    assert "add up" not in notes(load(saved(nsys_stats(KERNELS))))
    cut = printed(logs.SUMMARY, KERNELS).split("100,000.0")[0]
    assert "line 4: the row does not fit" in refusal("analyze", "-p", saved(cut))


def test_several_profiles_in_one_log():
    assert sums(saved(nsys_stats(KERNELS) * 2)) == (1510, 4e6)  # one profile, printed twice
    for text in (
        nsys_stats(KERNELS) + nsys_stats(KERNELS[:1]),
        logs.NVPROF_SUMMARY + logs.NVPROF_SUMMARY.replace("77", "78"),
        logs.NVPROF_SUMMARY_CSV * 2,
        logs.NVPROF_TRACE * 2,
    ):
        assert "holds several profiles" in refusal("analyze", "-p", saved(text))
    assert "has 2 processes" in notes(load(saved((H100 / "vcopy_text.txt").read_text() * 2)))


def test_nvprof_with_a_table_for_each_gpu_or_range():
    table = logs.NVPROF_OLD_SUMMARY.split("\n\n")[0].split("\n", 1)[1]
    titles = ['Device "K80 (0)"', 'Device "K80 (1)"', '      Range "step"']
    text = "".join(f"==77== {title}\n{table}\n\n" for title in titles)
    assert sums(saved(text)) == pytest.approx((2 * 203_000, 2 * 1.6e9))


@pytest.mark.parametrize("text", [logs.NVPROF_SUMMARY, logs.NVPROF_SUMMARY_CSV])
def test_nvprofs_summary_has_a_unit_for_each_value(text):
    times = load(saved(text)).statistics[["calls", "total", "min", "max"]].to_numpy()
    assert times.ravel() == pytest.approx([3000, 1.5e9, 4e5, 1.2e6, 200_000, 1e8, 480, 2000])


@pytest.mark.parametrize("text", [logs.NVPROF_TRACE, logs.NVPROF_TRACE_CSV])
def test_nvprofs_trace(text):
    run = load(saved(text))
    assert list(run.dispatches.duration) == pytest.approx([1.5e6, 900])
    facts = run.dispatches[["kernel", "gpu", "grid", "workgroup", "vgprs", "lds"]]
    assert facts.to_numpy().tolist() == [["gemm(int)", 1, 1024, 128, 20, 4096 + 64]] * 2
    assert (run.system.vendor, run.system.name) == ("NVIDIA", "Tesla K80")


def test_nvprofs_csv_without_its_units():
    text = logs.NVPROF_SUMMARY_CSV.replace(",%,s,,ms,us,ms,\n", "")
    assert "in column Time has no known unit" in refusal("analyze", "-p", saved(text))


def test_calls_that_could_be_read_in_two_ways():
    text = logs.NVPROF_SUMMARY_CSV.replace(",3000,", ",3.000,")
    assert "line 4: the number of calls" in refusal("analyze", "-p", saved(text))


FAILED = ncu_launch(
    "lost(int) (0, 0, 0)x(0, 0, 0), Context 1, Stream 7, Device 0, CC 8.0",
    ("Duration", "nsecond", "(!) nan"),
)
ONLY_API_CALLS = logs.NVPROF_OLD_SUMMARY.split("\n\n")[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("==ERROR== ERR_NVGPUCTRPERM - no\n==WARNING== No kernels were profiled.", "PERM.*as root"),
        (f"==ERROR== LaunchFailed\n{FAILED}", "LaunchFailed.*compute-sanitizer"),
        ("==ERROR== The application returned an error code (11).", r"code \(11\).*run without"),
        ("==ERROR== New. Sorry.\n==ERROR== An error code (1).", 'says "New" and .*; mend'),
        (f"No kernels were profiled.\n\n{ONLY_API_CALLS}", "No kernels were profiled.*filter"),
        ("======== Warning: nvprof is not supported on this.", "with nsys or ncu"),
        ("SKIPPED: a.sqlite does not contain CUDA kernel data.", "CUDA kernel data.*launches"),
        ("==PROF== Report: out/a.ncu-rep", "give the report that it names, out/a.ncu-rep"),
        ("==77== Metric result:", "metrics or events, and no times"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9", "LFS.*git lfs pull"),
    ],
)
def test_a_log_without_kernels_gives_the_profilers_reason(text, message):
    assert re.search(message, refusal("analyze", "-p", saved(f"{text}\n", "out/run.nsys-rep")))
    if "Metric result" not in text:
        assert re.search(message, refusal("analyze", "-p", "out"))


def test_a_failed_launch_among_sound_ones():
    sound = ncu_launch(GEMM, ("Duration", "us", "2.00"))
    run = load(saved(f"==ERROR== LaunchFailed\n{sound}{FAILED}"))
    assert list(run.dispatches.kernel) == ["gemm(int)"]
    assert '"LaunchFailed"' in notes(run) and "Left out 1 launch" in notes(run)


def test_a_log_is_a_folders_run_only_if_nothing_else_is():
    saved(logs.NVPROF_SUMMARY, "out/slurm-1.out")
    assert load("out").producer == "nvprof summary"
    Path("out/run.csv").write_bytes((H100 / "vcopy_raw.csv").read_bytes())
    assert load("out").producer == "Nsight Compute (raw page)"


def test_a_log_in_a_notebook_is_refused_as_such():
    log = ncu_launch("gemm, Context 1, Stream 7", ("Duration", "usecond", "900"))
    notebook = {"cells": [{"outputs": [{"text": log.splitlines(keepends=True)}]}]}
    assert "a Jupyter notebook" in refusal("analyze", "-p", saved(json.dumps(notebook, indent=1)))
