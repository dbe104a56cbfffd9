"""AMD's databases and newest workloads, as synthetic rows under the names of its own source."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import notes, refusal
from synthetic import launch, lengthened, machine, timed, trace, traced, write

from profcompare import load
from profcompare.model.run import Timer

LATE = 2**60 + 1  # which no float holds


def database(**tables):
    with closing(sqlite3.connect("results.db")) as connection, connection:
        for name, rows in tables.items():
            columns = ", ".join(f"`{column}`" for column in rows[0])
            connection.execute(f"CREATE TABLE {name} ({columns})")
            filled = [list(row.values()) for row in rows if any(row.values())]
            connection.executemany(
                f"INSERT INTO {name} VALUES ({', '.join('?' * len(rows[0]))})", filled
            )
    return "results.db"


NO_KERNELS = [{"Index": None, "KernelName": None}]


def test_the_database_of_rocprof_v1():
    one = {"Index": 0, "KernelName": '"gemm(int) [clone .kd]"', "grd": 512, "sig": "0x0"}
    run = load(database(KERN=[one | {"SQ_WAVES": 8, "BeginNs": LATE, "EndNs": LATE + 7}]))
    (found,) = run.dispatches.itertuples()
    assert (found.kernel, found.grid, found.start, found.duration) == ("gemm(int)", 512, LATE, 7)
    assert (run.counters.to_dict("list"), run.timer) == ({"SQ_WAVES": [8]}, Timer.COUNTERS)


def test_the_database_of_rocprof_v1_without_times():
    run = load(database(KERN=[{"Index": 0, "KernelName": "gemm", "SQ_WAVES": 8}]))
    assert run.dispatches.duration.isna().all() and "no usable timestamps" in notes(run)


def test_the_database_of_a_hip_trace():
    def rows(*names):
        return [{"Name": name, "dev-id": 4, "BeginNs": 10, "EndNs": 35} for name in names]

    ops = rows("gemm(int)", '"<barrier packet>"')
    run = load(
        database(KERN=NO_KERNELS, OPS=ops, HIP=rows("hipFree"), COPY=rows("CopyHostToDevice"))
    )
    assert run.dispatches[["kernel", "gpu", "duration"]].to_numpy().tolist() == [
        ["gemm(int)", 4, 25]
    ]


def test_an_empty_database_of_rocprof_v1():
    assert "holds no kernels" in refusal("analyze", "-p", database(KERN=NO_KERNELS))


def kernel(number, **columns):
    return {"guid": "a", "dispatch_id": number, "name": "gemm", "start": 10, "end": 30, **columns}


def agent(index, arch):
    described = {"name": arch, "product_name": "", "extdata": "{}"}
    return {"absolute_index": index, "type": "GPU", **described}


def test_schema_4_1_of_rocpd():
    facts = {"agent_absolute_index": 1, "lds_block_size": 1024, "arch_vgpr_count": 96}
    instance = {"guid": "a", "dispatch_id": 1, "pmc_name": "SQ_WAVES"}
    run = load(
        database(
            kernels=[kernel(1, **facts)],
            kernel_pmc_events=[instance | {"pmc_value": count} for count in (3, 5)],
            rocpd_info_agent=[agent(1, "gfx942")],
        )
    )
    assert run.dispatches[["gpu", "lds", "vgprs"]].to_numpy().tolist() == [[1, 1024, 96]]
    assert (run.counters.SQ_WAVES[0], run.system.arch) == (8, "gfx942")
    assert run.resolution == {"lds": 512}


@pytest.mark.parametrize(("used", "arch"), [([2, 2], "gfx90a"), ([1, 2], "")])
def test_rocpd_gives_no_facts_for_mixed_gpus(used, arch):
    kernels = [kernel(number, agent_abs_index=gpu) for number, gpu in enumerate(used)]
    agents = [agent(1, "gfx942"), agent(2, "gfx90a")]
    assert load(database(kernels=kernels, rocpd_info_agent=agents)).system.arch == arch


def test_renamed_kernels_of_rocpd():
    kernels = [kernel(n, region=region) for n, region in enumerate(["attention", "", None])]
    assert list(load(database(kernels=kernels)).dispatches.kernel) == ["attention", "gemm", "gemm"]


def process(name, pid, counter, time=100):
    """Two launches of the kernel with id `pid`, each counted by two instances of the hardware."""
    sizes = {
        "grid_size": 512,
        "workgroup_size": 64,
        "lds_per_workgroup": 0,
        "scratch_per_workitem": 0,
    }
    times = {"start_timestamp": LATE, "end_timestamp": LATE + time}
    registers = {"arch_vgpr": 24, "accum_vgpr": 0, "sgpr": 16}
    tables = {
        "dispatch": [
            {"dispatch_id": n, "gpu_id": 2, "kernel_id": pid, **sizes, **times} for n in (2, 1)
        ],
        "kernel_symbols": [{"kernel_id": pid, "kernel_name": "gemm(int)", **registers}],
        "counters": [
            {"dispatch_id": n, "counter_name": counter, "counter_value": 10 * n}
            for n in (1, 2, 1, 2)
        ],
    }
    for kind, rows in tables.items():
        write(f"w/{kind}_{name}_{pid}.csv.gz", rows)


def test_a_workload_with_files_for_each_pass_and_process():
    process("pmc_perf_0", 500, "SQ_WAVES", time=100)
    process("pmc_perf_1", 600, "TCC_HIT_sum", time=200)
    write("w/results_pmc_perf_0.csv.gz", lengthened(timed([launch("ignored")])))
    run = load(machine("w"))
    assert run.counters.to_dict("list") == {"SQ_WAVES": [20, 40], "TCC_HIT_sum": [20, 40]}
    facts = run.dispatches[["kernel", "vgprs", "grid", "duration"]].to_numpy().tolist()
    assert (facts, run.system.name) == ([["gemm(int)", 24, 512, 150]] * 2, "MI210")


def test_several_processes_in_a_pass_and_one_that_is_incomplete():
    for pid in (500, 501, 502):
        process("pmc_perf_0", pid, "SQ_WAVES")
    Path("w/counters_pmc_perf_0_502.csv.gz").unlink()
    run = load(machine("w"))
    assert list(run.dispatches.dispatch) == [1, 2, 3, 4]
    assert "Left out pmc_perf_0_502" in notes(run)


def test_the_ids_of_a_graph_are_no_counters():
    run = load(trace("a.csv", traced(Graph_Exec_Id=1, Graph_Node_Id=7)))
    assert run.counters.columns.empty and run.timer is Timer.TRACE
