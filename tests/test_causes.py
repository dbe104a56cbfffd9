"""Each rule of configs/causes.yaml fires on its sign, and only then."""

import pytest
import yaml
from support import DATA, ROOT, as_json, paths
from synthetic import launch, workload

from profcompare import check, compare

RULES = yaml.safe_load((ROOT / "configs/causes.yaml").read_text())
MILLION = 1_000_000
USUAL = {
    "SQ_INSTS_MFMA": 200_000,
    "SQ_LDS_IDX_ACTIVE": 10 * MILLION,
    "SQ_LDS_BANK_CONFLICT": MILLION,
    "TA_TOTAL_WAVEFRONTS_sum": MILLION,
    "TCP_TOTAL_ACCESSES_sum": 16 * MILLION,
    "SQ_ACTIVE_INST_VALU": MILLION,
    "SQ_THREAD_CYCLES_VALU": 64 * MILLION,
    "SQ_BUSY_CU_CYCLES": 10 * MILLION,
    "SQ_LEVEL_WAVES_ACCUM": 300 * MILLION,
    "TCP_TOTAL_CACHE_ACCESSES_sum": 10 * MILLION,
    "TCP_TCC_READ_REQ_sum": MILLION,
    **{f"TCP_TCC_{kind}_REQ_sum": 0 for kind in ("WRITE", "ATOMIC_WITH_RET", "ATOMIC_WITHOUT_RET")},
    "FETCH_SIZE": 10_000,
    "WRITE_SIZE": 10_000,
}
# For each rule: what fires it, and a move of the same counters that is too small or the wrong way.
CASES = {
    "clock": ({"max_sclk": 1100}, {"max_sclk": 1690}),
    "launch_shape": ({"Workgroup_Size": 64}, {"SGPR": 24}),
    "spills": ({"Scratch_Per_Workitem": 96}, {"Arch_VGPR": 128}),
    "matrix_cores": ({"SQ_INSTS_MFMA": 0}, {"SQ_INSTS_MFMA": 190_000}),
    "bank_conflicts": ({"SQ_LDS_BANK_CONFLICT": 8 * MILLION}, {"SQ_LDS_BANK_CONFLICT": 0}),
    "coalescing": (
        {"TCP_TOTAL_ACCESSES_sum": 64 * MILLION},
        {"TCP_TOTAL_ACCESSES_sum": 16_500_000},
    ),
    "divergence": (
        {"SQ_THREAD_CYCLES_VALU": 20 * MILLION},
        {"SQ_THREAD_CYCLES_VALU": 62 * MILLION},
    ),
    "occupancy": (
        {"SQ_LEVEL_WAVES_ACCUM": 80 * MILLION, "Arch_VGPR": 256},
        {"SQ_LEVEL_WAVES_ACCUM": 290 * MILLION, "Arch_VGPR": 40},
    ),
    "instructions": ({"SQ_INSTS_SALU": 2 * MILLION}, {"SQ_INSTS_SALU": 510_000}),
    "l1_hit_rate": ({"TCP_TCC_READ_REQ_sum": 6 * MILLION}, {"TCP_TCC_READ_REQ_sum": 1_100_000}),
    "l2_hit_rate": ({"TCC_MISS_sum": 2 * MILLION}, {"TCC_MISS_sum": 50_000}),
    "memory_traffic": ({"FETCH_SIZE": 40_000}, {"FETCH_SIZE": 10_300}),
}
WHICH = {"occupancy": " (limiter: vector registers)", "instructions": " scalar"}


def runs(change):
    columns = {name: cell for name, cell in change.items() if name != "max_sclk"}
    slow = launch(time=150_000, **USUAL | columns)
    return workload("a", launch(**USUAL)), workload(
        "b", slow, max_sclk=change.get("max_sclk", 1700)
    )


def finding(*sides):
    return as_json("analyze", *paths(*sides), "-b", 0)["comparisons"][0]["kernels"][0]


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_fires_in_both_directions(rule):
    fast, slow = runs(CASES[rule][0])
    for sides, wording in (((fast, slow), "slower"), ((slow, fast), "faster")):
        found = finding(*sides)
        assert found["causes"] == [RULES[rule][wording].format(which=WHICH.get(rule))]
        assert "Likely cause" in found["summary"] and found["evidence"]


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_does_not_fire_on_a_near_miss(rule):
    found = finding(*runs(CASES[rule][1]))
    assert found["causes"] == []
    assert "50% slower. No known cause fits" in found["summary"]


@pytest.mark.parametrize(
    ("counters", "bound"),
    [
        ({}, "latency"),
        ({"SQ_ACTIVE_INST_VALU": 16 * MILLION}, "compute"),  # of 104 x 170,000 cycles
        ({"FETCH_SIZE": 130_000}, "memory"),  # 1,434 of 1,638 GB/s
    ],
)
def test_what_bounds_a_kernel(counters, bound):
    idle = dict.fromkeys(("SQ_VALU_MFMA_BUSY_CYCLES", "SQ_ACTIVE_INST_SCA", "TCC_REQ_sum"), 0)
    run = workload("a", launch(**USUAL | idle | counters))
    assert finding(run, run)["bound"] == bound


def test_faults_built_into_real_kernels_are_named():
    result = compare(DATA / "h100/sound_1.csv.gz", DATA / "h100/faulty.csv.gz")
    summaries = {x.kernel.split("(")[0]: x.summary for x in result.kernels.itertuples()}
    for kernel, cause in {
        "gather": "its memory accesses coalesce worse",
        "banks": "it has more LDS bank conflicts",
        "branches": "its branches diverge more",
        "spills": "it spills more registers",
        "residents": "its occupancy is lower (limiter: LDS)",
    }.items():
        assert f"Likely cause: {cause}" in summaries[kernel]


def test_real_kernels_that_did_not_change_get_no_cause():
    runs = [DATA / f"h100/sound_{n}.csv.gz" for n in (1, 2)]
    assert set(compare(*runs).kernels.summary) == {"It takes the same time within noise."}
    assert check(*runs).passed
