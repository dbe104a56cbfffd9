"""Each layout of Omniperf and rocprofiler-compute gives the same run."""

import math
from pathlib import Path

import pytest
from support import notes, refusal, row, value
from synthetic import launch, lengthened, machine, timed, workload, write

from profcompare import compare, load

LAUNCHES = [launch("copy", 10_000), launch("gemm", 90_000, SQ_WAVES=64), launch("copy", 30_000)]
PASSES = (["SQ_WAVES", "SQ_INSTS"], ["TCC_HIT_sum", "TCC_MISS_sum", "SQ_WAVES"])
VERSION_1 = {
    "Dispatch_ID": "Index",
    "Kernel_Name": "KernelName",
    "GPU_ID": "gpu-id",
    "Grid_Size": "grd",
    "Workgroup_Size": "wgr",
    "Arch_VGPR": "vgpr",
    "Start_Timestamp": "BeginNs",
    "End_Timestamp": "EndNs",
}


def version_1():
    rows = [{**x, "Kernel_Name": f"{x['Kernel_Name']} [clone .kd]"} for x in timed(LAUNCHES)]
    write("w/pmc_perf.csv", [{VERSION_1.get(k, k): x for k, x in one.items()} for one in rows])


def wide_passes():
    for number, others in enumerate(PASSES):
        rows = [{k: x for k, x in one.items() if k not in others[:1]} for one in timed(LAUNCHES)]
        write(f"w/pmc_perf_{number}.csv", rows)


def long_merged():
    passes = [lengthened(timed(LAUNCHES, 10**12 * n), x) for n, x in enumerate(PASSES, 1)]
    write("w/pmc_perf.csv", passes[0] + passes[1])


def long_passes(suffix=""):
    for number, names in enumerate(PASSES):
        write(f"w/results_pmc_perf_{number}.csv{suffix}", lengthened(timed(LAUNCHES), names))


LAYOUTS = {
    "1.x": version_1,
    "wide": lambda: workload("w", *LAUNCHES),
    "wide, gzipped": lambda: write("w/pmc_perf.csv.gz", timed(LAUNCHES)),
    "wide passes": wide_passes,
    "long": long_merged,
    "long passes": long_passes,
    "long passes, gzipped": lambda: long_passes(".gz"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_run(layout):
    LAYOUTS[layout]()
    run = load(machine("w"))
    assert list(run.dispatches.kernel) == ["copy", "gemm", "copy"]
    assert list(run.dispatches.duration) == [10_000, 90_000, 30_000]
    assert list(run.dispatches.vgprs) == [32] * 3
    assert list(run.counters.SQ_WAVES) == [1024, 64, 1024]  # in two passes, and never added
    assert value(compare(run), "l2.hit_rate") == 75


def test_time_is_the_median_over_passes():
    for number, (time, name) in enumerate(
        [(10, "SQ_WAVES"), (12, "SQ_INSTS"), (50, "TCC_HIT_sum")]
    ):
        write(f"w/results_pmc_perf_{number}.csv", lengthened(timed([launch(time=time)]), [name]))
    assert list(load(machine("w")).dispatches.duration) == [12]


def test_a_pass_that_lacks_a_launch_loses_only_that_and_is_named():
    write("w/results_pmc_perf_0.csv", lengthened(timed(LAUNCHES), ["SQ_WAVES"]))
    write("w/results_pmc_perf_1.csv", lengthened(timed(LAUNCHES[::2]), ["SQ_INSTS"]))
    result = compare(machine("w"))
    assert value(result, "counter.SQ_INSTS", "copy") == 2_000_000
    assert math.isnan(value(result, "counter.SQ_INSTS", "gemm"))
    assert value(result, "counter.SQ_WAVES", "gemm") == 64
    assert "1 absent from results_pmc_perf_1.csv" in notes(result)


def test_iteration_multiplexing_combines_launches_and_never_fills_in_zero():
    first, second = timed([launch(), launch()])
    rows = lengthened([first], ["TCC_HIT_sum"]) + lengthened([second], ["TCC_MISS_sum"])
    write("w/results_pmc_perf_0.csv", rows)
    result = compare(machine("w"))
    assert value(result, "l2.hit_rate") == 75
    assert value(result, "counter.TCC_HIT_sum") == 750_000


def test_a_side_file_names_its_accumulator():
    workload("w", launch(SQ_BUSY_CU_CYCLES=1000, SQ_ACCUM_PREV_HIRES=7))
    write("w/SQ_LEVEL_WAVES.csv", timed([launch(time=5, SQ_ACCUM_PREV_HIRES=16_000)]))
    result = compare("w")
    assert value(result, "occupancy.percent") == 50  # 16 of 32 waves
    assert value(result, "time.total") == 100_000


def test_copies_left_by_a_join_are_not_counters():
    counters = load(workload("w", launch(SQ_WAVES_13=5, SQ_WAVES_EQ_64=9, obj_1=3))).counters
    assert "SQ_WAVES_EQ_64" in counters
    assert not {"SQ_WAVES_13", "obj_1"} & set(counters)


def test_timestamps_beyond_a_float_keep_their_nanoseconds():
    write("w/pmc_perf.csv", timed([launch(time=1001)], clock=2**58 + 1))
    assert list(load(machine("w")).dispatches.duration) == [1001]


def test_both_names_of_the_fabric_counters_are_one():
    old, new = workload("a", launch(TCC_EA_RDREQ_sum=5)), workload("b", launch(TCC_EA0_RDREQ_sum=5))
    assert row(compare(old, new), "counter.TCC_EA_RDREQ_sum").verdict == "same"


def test_channels_are_read_only_on_request():
    workload("w", launch(**{"TCC_HIT[0]": 1, "TCC_MISS[0]": 3, "TCC_HIT[1]": 4, "TCC_MISS[1]": 0}))
    assert "TCC_HIT[0]" not in load("w").counters
    result = compare("w", blocks="18")
    assert value(result, "l2_channel.hit_rate[0]") == 25
    assert value(result, "l2_channel.hit_rate_all") == 62.5


def test_an_unknown_architecture_keeps_times_launch_facts_and_counters():
    result = compare(workload("w", gpu_arch="gfx1250", gpu_model="new"))
    assert value(result, "time.mean") == 100_000
    assert value(result, "launch.vgprs", "gemm") == 32
    assert value(result, "counter.SQ_WAVES") == 1024
    assert "2.1" not in set(result.table.table)


def test_a_parent_folder_must_be_unambiguous():
    workload("app/MI210")
    assert len(load("app").dispatches) == 1
    workload("app/MI300")
    assert "several runs (MI210 and MI300)" in refusal("analyze", "-p", "app")


def test_paths_that_hold_nothing_say_so():
    Path("empty").mkdir()
    assert "no kernel results here" in refusal("analyze", "-p", "empty")
    assert "absent: No such file" in refusal("analyze", "-p", "absent")
