"""Which kernels and dispatches are compared with which."""

import math
from pathlib import Path

import pytest
from support import as_json, notes, paths, refusal, row, shown, value
from synthetic import launch, timed, workload, write

from profcompare import compare


def runs(old, new):
    return [workload(x, *map(launch, names)) for x, names in (("a", old), ("b", new))]


def pairs(result):
    return {
        x.kernel: x.pair if x.verdict not in ("added", "removed") else x.verdict
        for x in result.kernels.itertuples()
    }


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("vecCopy(double*)", "vecCopy_nocheck(double*)"),
        ("void gemm<64, float>(float*)", "void gemm<128, float>(float*)"),
        ("scale(float*)", "scale(float*, int)"),
        ("__omp_offloading_3a_1f00_solve_l12", "__omp_offloading_3b_2e11_solve_l14"),
    ],
)
def test_a_renamed_kernel_is_paired_and_that_is_said(old, new):
    result = compare(*runs([old, "other"], [new, "other"]))
    assert pairs(result) == {new: old, "other": "other"}
    assert "Paired by similar name" in str(result)


def test_the_only_kernels_are_paired_whatever_their_names():
    assert pairs(compare(*runs(["naive"], ["tiled"]))) == {"tiled": "naive"}


def test_a_mangled_name_equals_its_demangled_one():
    result = compare(*runs(["_Z4copyPfi.kd", "x"], ["copy(float*, int) [clone .kd]", "x"]))
    assert pairs(result)["copy(float*, int)"] == "copy(float*, int)"
    assert "Paired" not in notes(result)


def test_an_ambiguous_match_is_not_guessed_but_can_be_stated():
    both = runs(["gemm<1>", "gemm<2>"], ["gemm<3>", "gemm<4>"])
    assert sorted(pairs(compare(*both)).values()) == ["added", "added", "removed", "removed"]
    (pairing,) = as_json("analyze", *paths(*both), "--pair", "gemm<1>=gemm<4>")["pairings"][:1]
    assert (pairing["pair"], pairing["kernel"]) == ("gemm<1>", "gemm<4>")
    assert "matches gemm<1> and gemm<2>" in refusal(
        "analyze", *paths(*both), "--pair", "gemm=gemm<3>"
    )


def test_a_one_sided_kernel_has_no_change():
    result = compare(*runs(["kept", "old"], ["kept", "fresh"]))
    for kernel, verdict in (("old", "removed"), ("fresh", "added")):
        found = row(result, "time.total", kernel)
        assert found.verdict == verdict and math.isnan(found.change_pct)


def test_a_zero_baseline_has_no_percentage():
    both = workload("a"), workload("b", launch(Scratch_Per_Workitem=96))
    found = row(compare(*both), "launch.scratch", "gemm")
    assert found.verdict == "worse" and math.isnan(found.change_pct)
    assert "from 0" in shown(*paths(*both))


def test_one_index_follows_the_pairing_and_not_each_ranking():
    a = workload("a", launch("copy", 900_000), launch("fill", 100_000))
    b = workload("b", launch("copy_v2", 50_000), launch("fill", 100_000))
    assert pairs(compare(a, b, kernels=0)) == {"copy_v2": "copy"}
    assert pairs(compare(a, b, kernels=[[0], [0]])) == {"fill": "copy"}


def test_an_exact_name_wins_over_a_glob():
    (run,) = runs(["k[0]", "k0", "k1"], [])[:1]
    assert set(compare(run, kernels="k[0]").table.kernel) == {"k[0]", "(all)"}
    assert set(compare(run, kernels="k?").table.kernel) == {"k0", "k1", "(all)"}
    assert "did you mean 'k1'" in refusal("analyze", "-p", run, "-k", "k11")


@pytest.mark.parametrize(
    ("chosen", "total"), [(0, 1), ([0, 2], 5), ("1:2", 6), ("1-3", 14), (">1", 12)]
)
def test_dispatches_by_id_and_range(chosen, total):
    run = workload("a", *(launch(time=2**n) for n in range(4)))
    assert value(compare(run, dispatches=chosen), "time.total") == total


def test_a_dispatch_for_each_run_and_a_gpu():
    run = workload("a", launch(time=10), launch(time=30, GPU_ID=3))
    found = as_json("analyze", "-p", run, "-d", 0, "-p", run, "-d", 1)
    assert [x["time_ns"] for x in found["runs"]] == [10, 30]
    assert value(compare(run, gpus=3), "time.total") == 30
    assert "gpu ids are 2, 3" in refusal("analyze", "-p", run, "--gpu-id", 7)
    assert "once for each" in refusal("analyze", *paths(run, run, run), "-d", 0, "-d", 1)


def test_one_dispatch_id_for_runs_that_count_differently_gets_a_note():
    a, b = runs(["k", "k"], ["k", "k"])
    write(
        b / "pmc_perf.csv",
        [x | {"Dispatch_ID": x["Dispatch_ID"] + 1} for x in timed([launch("k")] * 2)],
    )
    assert "number their dispatches differently" in notes(compare(a, b, dispatches=1))


def test_labels():
    for folder in ("x/MI210", "y/MI210", "bs=32"):
        workload(folder)
    assert compare("x/MI210", "y/MI210", "bs=32", "new=bs=32").labels == ["x", "y", "bs=32", "new"]
    assert len(set(compare(Path("x/MI210"), Path("x/MI210")).labels)) == 2


def test_configuration_comes_before_kernels():
    both = workload("a"), workload("b", launch(Workgroup_Size=64), max_sclk=1500)
    text = shown(*paths(*both))
    assert text.index("Engine clock 1,700 MHz 1,500 MHz") < text.index("Workgroup Size of gemm")
    assert text.index("Workgroup Size of gemm") < text.index("Kernel Calls")


def test_short_names_keep_the_template_arguments_that_differ():
    names = [f"void benchmark_function<pair<int, int>, 256, 8u, 1024, {n}u>(int*)" for n in (8, 9)]
    said = shown("-p", workload("a", *map(launch, names)))
    assert "benchmark_function<8u>" in said and "benchmark_function<9u>" in said
