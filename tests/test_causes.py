"""Each cause of configs/causes.yaml is named where its mechanism changed, and only there."""

import csv
import gzip
import itertools
import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from support import DATA, ROOT, as_json, cli, paths, row, shown, value
from synthetic import launch, workload, write
from synthetic_nsight import nsight

from profcompare import check, compare

CAUSES = yaml.safe_load((ROOT / "configs/causes.yaml").read_bytes())["causes"]
H100 = DATA / "h100"
M = 1_000_000
# A synthetic kernel on an MI210 that takes 100 us, in which all its compute units have 17.68
# million cycles. No unit is more than 40% busy.
USUAL = {
    "Grid_Size": M,
    "LDS_Per_Workgroup": 4096,
    "SQ_WAVES": 15_625,
    "SQ_INSTS": 12 * M,
    "SQ_INSTS_VALU": 7 * M,
    "SQ_ACTIVE_INST_VALU": 7 * M,
    "SQ_THREAD_CYCLES_VALU": 64 * 7 * M,
    "SQ_ACTIVE_INST_SCA": M,
    "SQ_VALU_MFMA_BUSY_CYCLES": 0,
    "SQ_INSTS_LDS": M,
    "SQ_LDS_IDX_ACTIVE": 4 * M,
    "SQ_LDS_BANK_CONFLICT": 0,
    "SQ_LDS_UNALIGNED_STALL": 0,
    "TA_TOTAL_WAVEFRONTS_sum": 1.2 * M,
    "TA_FLAT_READ_WAVEFRONTS_sum": M,
    "TA_FLAT_WRITE_WAVEFRONTS_sum": 0.2 * M,
    "TA_FLAT_ATOMIC_WAVEFRONTS_sum": 0,
    **{f"TA_BUFFER_{kind}_WAVEFRONTS_sum": 0 for kind in ("READ", "WRITE", "ATOMIC")},
    "TA_TA_BUSY_sum": 5 * M,
    "TCP_TOTAL_CACHE_ACCESSES_sum": 4.8 * M,
    "TCC_REQ_sum": M,
    "FETCH_SIZE": 40_000,
    "WRITE_SIZE": 10_000,
    "SQ_LEVEL_WAVES_ACCUM": 30 * 17 * M,
    "SQ_WAIT_ANY": 50 * M,
    "SQ_WAIT_INST_ANY": 30 * M,
    "SQ_ACTIVE_INST_ANY": 20 * M,
}
for precision, kind in itertools.product(("F16", "F32", "F64"), ("ADD", "MUL", "TRANS", "FMA")):
    USUAL[f"SQ_INSTS_VALU_{kind}_{precision}"] = 4 * M if kind + precision == "FMAF32" else 0
USUAL |= {f"SQ_INSTS_VALU_MFMA_MOPS_{kind}": 0 for kind in ("F16", "BF16", "F32", "F64")}


def times(factor, *names):
    return {name: USUAL[name] * factor for name in names}


LOADS = ("TA_TOTAL_WAVEFRONTS_sum", "TA_FLAT_READ_WAVEFRONTS_sum", "TA_FLAT_WRITE_WAVEFRONTS_sum")
L1 = ("TCP_TOTAL_CACHE_ACCESSES_sum", "TA_TA_BUSY_sum")
VALU = ("SQ_INSTS", "SQ_INSTS_VALU", "SQ_ACTIVE_INST_VALU")
LANES = "SQ_THREAD_CYCLES_VALU"
SPILLED = {"TA_BUFFER_READ_WAVEFRONTS_sum": M, "TA_BUFFER_WRITE_WAVEFRONTS_sum": M}
WAITING = {"SQ_WAIT_ANY": 150 * M}
# For each cause, two slower runs: one for that reason, and one that only looks so.
CASES = {
    "gpu": ({"gpu_model": "MI250X", "cu_per_gpu": 110}, {"hostname": "another"}),
    "other_work": (
        times(2, *USUAL) | {"LDS_Per_Workgroup": 4096},
        times(2, "Grid_Size", "SQ_WAVES", *VALU, LANES),  # the same data, over more threads
    ),
    "debug_build": (
        times(10, "SQ_INSTS") | {"Scratch_Per_Workitem": 400},
        times(10, "SQ_INSTS"),
    ),
    "clock": ({"max_sclk": 850}, {"max_sclk": 1690}),
    "matrix_cores": ({"SQ_VALU_MFMA_BUSY_CYCLES": 0}, {"SQ_VALU_MFMA_BUSY_CYCLES": 19 * M}),
    "precision": (
        times(2, "SQ_ACTIVE_INST_VALU", LANES, "FETCH_SIZE")
        | {"SQ_INSTS_VALU_FMA_F32": 0, "SQ_INSTS_VALU_FMA_F64": 4 * M},
        {"SQ_INSTS_VALU_FMA_F64": 1000},
    ),
    "atomics": ({"TA_FLAT_ATOMIC_WAVEFRONTS_sum": M}, {"TA_FLAT_ATOMIC_WAVEFRONTS_sum": 100}),
    "spills": (
        times(3, *L1) | SPILLED | {"Scratch_Per_Workitem": 96, "TA_TOTAL_WAVEFRONTS_sum": 3.2 * M},
        {"Scratch_Per_Workitem": 96},  # allocated, and never accessed
    ),
    "lds_misalignment": (
        {"SQ_LDS_UNALIGNED_STALL": 20 * M, "SQ_LDS_IDX_ACTIVE": 24 * M},
        {"SQ_LDS_UNALIGNED_STALL": 0.1 * M, "SQ_LDS_IDX_ACTIVE": 4.1 * M},
    ),
    "bank_conflicts": (
        {"SQ_LDS_BANK_CONFLICT": 20 * M, "SQ_LDS_IDX_ACTIVE": 24 * M},
        {"SQ_LDS_BANK_CONFLICT": 0.1 * M, "SQ_LDS_IDX_ACTIVE": 4.1 * M},
    ),
    "parallelism": (
        {"Grid_Size": 52 * 256, "SQ_BUSY_CU_CYCLES": 17 * M},
        {"Grid_Size": M // 2},
    ),
    "divergence": (times(2, *VALU), {LANES: 62 * 7 * M}),
    "coalescing": (times(6, *L1), times(1.1, *L1)),
    "data_reuse": (times(5, *LOADS, *L1), times(5, *LOADS, "TA_TA_BUSY_sum")),
    "wider_access": (times(4, *LOADS, "TA_TA_BUSY_sum"), times(4, *LOADS, *L1)),
    "occupancy": (
        {"Arch_VGPR": 256, "SQ_LEVEL_WAVES_ACCUM": 8 * 34 * M} | WAITING,
        {"Arch_VGPR": 40},
    ),
    "cache_hits": (
        {"TCC_HIT_sum": 0.2 * M, "TCC_MISS_sum": 0.8 * M, "FETCH_SIZE": 160_000},
        {"TCC_HIT_sum": 0.2 * M, "TCC_MISS_sum": 0.8 * M},  # but no more comes from memory
    ),
    "memory_traffic": ({"WRITE_SIZE": 150_000}, {"WRITE_SIZE": 11_000}),
    "instructions": (times(3, *VALU, LANES), {"SQ_INSTS_SALU": 510_000}),
    "latency_hiding": (WAITING | {"Arch_VGPR": 24}, WAITING),  # the second is the same code
}
FACTS = ("gpu_model", "cu_per_gpu", "hostname", "max_sclk")


def run(folder, time, change):
    busy = {"SQ_BUSY_CU_CYCLES": 170 * time, "SQ_LEVEL_WAVES_ACCUM": 30 * 170 * time}
    columns = USUAL | busy | {name: x for name, x in change.items() if name not in FACTS}
    facts = {name: x for name, x in change.items() if name in FACTS}
    return workload(folder, launch(time=time, **columns), **facts)


def runs(key, change):
    usual = {"SQ_VALU_MFMA_BUSY_CYCLES": 20 * M} if key == "matrix_cores" else {}
    return run("a", 100_000, usual), run("b", M if key == "debug_build" else 200_000, change)


def finding(*sides):
    return as_json("analyze", *paths(*sides), "-b", 0)["comparisons"][0]["kernels"][0]


def keys(found):
    return found["cause_keys"]


@pytest.mark.parametrize("key", CAUSES)
def test_a_cause_is_named_first_in_both_directions(key):
    fast, slow = runs(key, CASES[key][0])
    for sides, way in (((fast, slow), "loss"), ((slow, fast), "gain")):
        found = finding(*sides)
        assert keys(found)[0] == key
        assert CAUSES[key][way] in found["summary"]


@pytest.mark.parametrize("key", CAUSES)
def test_a_cause_is_not_named_for_a_near_miss(key):
    assert key not in keys(finding(*runs(key, CASES[key][1])))


def test_where_nothing_fits_the_report_says_so():
    found = finding(run("a", 100_000, {}), run("b", 200_000, {}))
    assert not found["causes"] and "No known cause fits" in found["summary"]


def test_causes_are_ranked_by_size_and_effects_are_left_out():
    # Of 100 us, the conflicts take 34 and the L1's extra work 80. The traffic follows from that.
    conflicts = {"SQ_LDS_BANK_CONFLICT": 6 * M, "SQ_LDS_IDX_ACTIVE": 10 * M}
    slow = times(4, *L1) | {"TA_TA_BUSY_sum": 19 * M, "FETCH_SIZE": 160_000} | conflicts
    found = finding(run("a", 100_000, {}), run("b", 200_000, slow))
    assert keys(found) == ["coalescing", "bank_conflicts"]


def test_an_impossible_value_is_no_evidence():
    # The LDS cannot be busy for 1,600% of the time.
    slow = {"SQ_LDS_BANK_CONFLICT": 0, "SQ_LDS_IDX_ACTIVE": 16 * 35.36 * M}
    found = finding(run("a", 100_000, {}), run("b", 200_000, slow))
    assert found["bound"] is None and "lds.utilization" not in found["evidence"]


@settings(max_examples=10, deadline=None, derandomize=True)
@given(
    st.dictionaries(st.sampled_from(sorted(USUAL)), st.sampled_from([0.2, 0.5, 2, 4]), max_size=9)
)
def test_swapping_the_runs_keeps_the_causes(factors):
    slow = {name: USUAL[name] * factor for name, factor in factors.items()}
    sides = run("a", 100_000, {}), run("b", 200_000, slow)
    assert keys(finding(*sides)) == keys(finding(*sides[::-1]))


def test_a_cause_is_only_explained_by_one_before_it():
    order = list(CAUSES)
    for at, entry in enumerate(CAUSES.values()):
        assert set(entry.get("explains", ())) <= set(order[at + 1 :])


def test_the_rules_name_only_metrics_and_figures_that_exist():
    text = (ROOT / "configs/causes.yaml").read_text(encoding="utf-8")
    text += (ROOT / "configs/limits.yaml").read_text(encoding="utf-8")
    text = re.sub(r"#.*", "", text)
    known = {
        key for x in (ROOT / "configs/metrics").iterdir() for key in yaml.safe_load(x.read_bytes())
    }
    known |= {*yaml.safe_load(text)["figures"], "time", "busiest", "counter.LDSBankConflict"}
    for name in re.findall(r"\b[a-z]\w*(?:\.[a-zA-Z]\w*)+", text):
        assert re.sub(r"^(slow|fast|ratio)\.", "", name) in known


FAULTS = {
    "gather": "coalescing",
    "banks": "bank_conflicts",
    "branches": "divergence",
    "spills": "spills",
    "residents": "occupancy",
}


def first_causes(*sides):
    kernels = as_json("analyze", *paths(*sides), "-b", 0)["comparisons"][0]["kernels"]
    return {found["kernel"].split("(")[0]: keys(found)[0] for found in kernels}


def test_faults_built_into_real_kernels_are_named_from_a_run_or_its_snapshot():
    assert first_causes(H100 / "faulty.csv.gz", H100 / "sound_1.csv.gz") == FAULTS
    cli("snapshot", "-p", H100 / "sound_1.csv.gz", "-o", "sound.json")
    assert first_causes("sound.json", H100 / "faulty.csv.gz") == FAULTS


def test_real_kernels_that_did_not_change_get_no_cause():
    sound = [H100 / f"sound_{n}.csv.gz" for n in (1, 2)]
    assert set(compare(*sound).kernels.summary) == {"It takes the same time within noise."}
    assert check(*sound).passed


def test_a_counter_that_only_one_run_has_is_no_cause():
    # The same conflicts, by a counter that takes in other replays as well, and by an exact one.
    both = {"l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum": 5 * M}
    exact = {"derived__memory_l1_wavefronts_shared_excessive": 0}
    slow = {"gpu__time_duration.sum": 900_000}
    assert keys(finding(nsight("a.csv", both | exact), nsight("b.csv", both | slow))) == []


@pytest.mark.parametrize(
    ("change", "bound"),
    [
        ({}, "latency"),
        ({"SQ_ACTIVE_INST_VALU": 16 * M}, "compute"),
        ({"FETCH_SIZE": 130_000}, "memory"),  # 1,434 of 1,638 GB/s
        ({"TA_TA_BUSY_sum": 17 * M}, "memory"),
        ({"TCC_REQ_sum": ""}, None),  # the L2 could be the limit
    ],
)
def test_what_bounds_a_kernel(change, bound):
    one = run("a", 100_000, change)
    assert finding(one, one)["bound"] == bound


def test_a_unit_is_the_limit_from_60_percent_of_its_peak():
    for busy, bound in ((0.61, "compute"), (0.59, "latency")):
        one = run("a", 100_000, {"SQ_ACTIVE_INST_VALU": round(busy * 17.68 * M)})
        assert finding(one, one)["bound"] == bound


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"TA_TA_BUSY_sum": 0.97 * 17.68 * M}, "limited by the address unit, at 97% of peak"),
        # The address unit is only held up by the memory behind it.
        ({"TA_TA_BUSY_sum": 17 * M, "FETCH_SIZE": 130_000}, "memory bandwidth, at 88% of peak"),
        # 512 registers hold 4 waves of 128, of a SIMD's 8.
        ({"Arch_VGPR": 128}, "capped at 50% by registers. Next step: use fewer registers"),
        # 64 KB hold 2 workgroups of 4 waves, of a compute unit's 32.
        ({"LDS_Per_Workgroup": 32768}, "capped at 25% by LDS. Next step: use less LDS"),
        ({"Grid_Size": 2560}, "Next step: launch more workgroups"),
    ],
)
def test_a_single_run_is_told_its_limit_and_a_next_step(change, said):
    assert said in shown("-p", run("a", 100_000, change))


def test_a_cause_comes_with_a_figure_and_its_size():
    # 8 million cycles of conflicts are 45 us on each compute unit, of the 100 us lost.
    slow = {"SQ_LDS_BANK_CONFLICT": 8 * M, "SQ_LDS_IDX_ACTIVE": 12 * M}
    table = compare(run("a", 100_000, {}), run("b", 200_000, slow)).kernels
    assert table.cause_keys[0] == ["bank_conflicts"]
    assert table.summary[0] == (
        "It is 100% slower. Likely cause: bank conflicts. Bank conflict cycles rose from 0 to "
        "8.00 M, which can account for about 50% of the loss."
    )


@pytest.mark.parametrize(
    ("key", "said"),
    [("gpu", "different GPUs"), ("other_work", "the same work"), ("debug_build", "built alike")],
)
def test_that_the_runs_are_not_alike_is_said_first(key, said):
    sides = runs(key, CASES[key][0])
    assert keys(finding(*sides)) == [key]
    assert said in shown(*paths(*sides)).partition(" Kernel ")[0]


def test_cycles_that_stay_level_at_another_clock_are_put_down_to_the_clock():
    def at(ghz):
        cycles = dict.fromkeys(("gpc__cycles_elapsed.max", "sm__cycles_active.avg"), 2 * M)
        clock = {"gpc__cycles_elapsed.avg.per_second": ghz * 1e9}
        return nsight(f"{ghz}.csv", cycles | clock | {"gpu__time_duration.sum": 2 * M / ghz})

    for sides in ((at(2), at(1)), (at(1), at(2))):
        assert keys(finding(*sides)) == ["clock"]
        assert "Likely cause" in finding(*sides)["summary"]


def test_few_metrics_give_a_possible_cause():
    def basic(name):
        """Only what Nsight Compute's default set of sections has."""
        kept = r"launch__|device__|gpu__|gpc__|(?!smsp).*\.avg\.pct|sm__(cycles|max)|[A-Z]"
        with gzip.open(H100 / f"{name}.csv.gz", "rt", encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        return write(f"{name}.csv", [{x: r[x] for x in r if re.match(kept, x)} for r in rows])

    table = compare(basic("sound_1"), basic("faulty")).kernels
    found = {row.kernel.split("(")[0]: row for row in table.itertuples()}
    for kernel in ("gather", "banks"):
        assert found[kernel].cause_keys[0] == FAULTS[kernel]
        assert "Possible cause" in found[kernel].summary


def default_sections(path, us, sm, l1, l2, lds):
    """The units' times are in us."""
    shares = {"sm__throughput": sm, "l1tex__throughput": l1, "lts__throughput": l2}
    metrics = {f"{x}.avg.pct_of_peak_sustained_elapsed": 100 * shares[x] / us for x in shares}
    launch = {"launch__shared_mem_per_block_static": lds, "launch__shared_mem_per_block_dynamic": 0}
    return nsight(path, metrics | launch | {"gpu__time_duration.sum": 1000 * us})


@pytest.mark.parametrize(
    ("slow", "fast", "key"),
    [
        ((200, 900, 90, 0), (200, 250, 40, 0), "coalescing"),
        ((200, 900, 90, 4096), (200, 250, 90, 4096), "bank_conflicts"),
        ((900, 900, 90, 0), (250, 250, 60, 4096), "data_reuse"),
    ],
)
def test_nsights_default_sections_give_a_possible_cause(slow, fast, key):
    found = finding(default_sections("a.csv", 1000, *slow), default_sections("b.csv", 300, *fast))
    assert keys(found)[0] == key and "Possible cause" in found["summary"]


def test_stalls_are_weighted_to_time():
    result = compare(run("a", 100_000, {}), run("b", 200_000, WAITING), blocks="stall")
    # Half of the wave cycles, and then three quarters.
    assert [value(result, "stall.dependency", run=at) for at in (0, 1)] == [50_000, 150_000]
    real = compare(H100 / "faulty.csv.gz", blocks=["19.1", "time.mean"]).table
    for _, rows in real[real.kernel != "(all)"].groupby("kernel"):
        stalls = rows.value[rows.key.str.startswith("stall.")].sum()
        assert stalls == pytest.approx(rows.value[rows.key == "time.mean"].item(), rel=0.1)


def test_a_ratio_whose_base_changed_is_neither_better_nor_worse():
    conflicts = {"SQ_LDS_BANK_CONFLICT": 2 * M}
    fast = run("a", 100_000, conflicts)
    misaligned = compare(fast, run("b", 200_000, conflicts | CASES["lds_misalignment"][0]))
    assert row(misaligned, "lds.conflicts_per_access", "gemm").verdict == "changed"
    narrower = compare(fast, run("c", 200_000, CASES["wider_access"][0]))
    assert row(narrower, "l1.lines_per_instruction", "gemm").verdict == "changed"
    scattered = compare(fast, run("d", 200_000, CASES["coalescing"][0]))
    assert row(scattered, "l1.lines_per_instruction", "gemm").verdict == "worse"


AMD_WORDS = r"\b(VGPRs?|LDS|MFMA|vL1D|VALU|CUs?|[Ww]ave(front)?s?|[Ww]orkgroups?)\b(?!\.\w)"


@pytest.mark.parametrize(
    "command",
    [["analyze"], ["analyze", "--all"], ["analyze", "--by", "shape"], ["check", "--all"]],
    ids=" ".join,
)
def test_nvidia_runs_are_described_in_nvidias_words(command):
    sides = paths(H100 / "sound_1.csv.gz", H100 / "faulty.csv.gz")
    text = cli(*command, *sides, code=int(command[0] == "check")).stdout
    assert not re.findall(AMD_WORDS, text)
    assert "shared memory" in text.lower()


def test_keys_and_data_columns_keep_their_words():
    found = row(compare(H100 / "sound_1.csv.gz"), "launch.vgprs", "banks")
    assert (found.metric, found.unit) == ("VGPR", "registers")


def test_real_repeats_are_offered_no_cause(corpus):
    for folder in (corpus / "repeats").iterdir():
        if repeats := sorted(folder.glob("*/")):
            assert not any(compare(*repeats).kernels.cause_keys), folder
