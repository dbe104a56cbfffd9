"""The catalogue, users' own metrics, and `explain`."""

import math
import re
from pathlib import Path

import pytest
from support import ROOT, as_csv, cli, flat, notes, refusal, row, shown, value
from synthetic import launch, workload, write
from synthetic_nsight import nsight

from profcompare import compare, load


def test_a_kernels_value_is_a_ratio_of_totals_with_extremes_per_dispatch():
    hits = [launch(TCC_HIT_sum=h, TCC_MISS_sum=m) for h, m in ((90, 10), (90, 810))]
    found = row(compare(workload("a", *hits)), "l2.hit_rate", "gemm")
    assert list(found[["value", "min", "max", "peak"]]) == [18, 10, 90, 100]


def test_a_blank_cell_does_not_skew_a_kernel_with_mixed_grids():
    small, large = launch(SQ_WAVES=10, Grid_Size=640), launch(SQ_WAVES=1000, Grid_Size=64000)
    run = workload("a", small, small | {"SQ_WAVES": ""}, large, large)
    assert value(compare(run), "counter.SQ_WAVES") == 505


@pytest.mark.parametrize(
    ("unit", "divisor"),
    [("per_kernel", 1), ("per_wave", 1024), ("per_cycle", 170_000), ("per_second", 1e-4)],
)
def test_normal_units_divide_counts_and_never_raw_counters(unit, divisor):
    result = compare(workload("a"), normal_unit=unit)
    assert value(result, "instructions.scalar") == pytest.approx(500_000 / divisor)
    assert value(result, "counter.SQ_INSTS_SALU") == 500_000
    assert value(result, "l2.hit_rate") == 75


def test_bandwidth_and_its_peak_follow_the_hardware_facts():
    run = workload("a", launch(TCC_EA_RDREQ_sum=1_000_000, TCC_EA_RDREQ_32B_sum=500_000))
    found = row(compare(run), "fabric.read_bandwidth")
    assert (found.value, found.peak) == (48e6 / 100_000, 1600 * 32 * 32 / 1000)
    corrected = compare(run, specs={"max_mclk": 1000})
    assert row(corrected, "fabric.read_bandwidth").peak == 1024
    assert "Set by --specs-correction: max_mclk 1000" in notes(corrected)
    assert "did you mean 'num_xcd'" in refusal(
        "analyze", "-p", run, "--specs-correction", "numxdc:8"
    )


def test_a_ceiling_is_measured_or_else_said_to_be_theoretical():
    run = workload("a", launch(FETCH_SIZE=100, WRITE_SIZE=100))
    assert "theoretical" in shown("-p", run, "-b", 4)
    write(run / "roofline.csv", [{"device": 0, "HBMBw": 1400}])
    assert row(compare(run), "roofline.hbm_bandwidth").peak == 1400
    assert "theoretical" not in shown("-p", run, "-b", 4)


def own(text, *more):
    Path("my.yaml").write_text(text)
    return ["analyze", "-p", workload("a"), "--metrics", "my.yaml", *more]


def test_own_metrics_build_on_counters_constants_and_other_metrics():
    text = "my.misses: {count: TCC_MISS_sum / cu_per_gpu * 104}\nmy.both: my.misses + l2.hit_rate"
    found = {x["key"]: x["value"] for x in as_csv(*own(text, "-b", "my"))}
    assert found == {"my.misses": "250000", "my.both": "250075"}
    assert "needs" not in cli(*own("my.x: first(FETCH_SIZE, SQ_WAVES)", "-b", "my")).stdout


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("l2.hit_rat", "did you mean 'l2.hit_rate'?"),
        ("sq_waves", "did you mean 'SQ_WAVES'?"),
        ("SQ_WAVES +", "is not a formula"),
        ("my.x + 1", "cycle: my.x -> my.x"),
        ("mx(1, 2)", "did you mean 'max'?"),
        ("rest(1)", "takes 2 arguments"),
        ("__import__('os').getcwd()", "is not allowed"),
        ("SQ_WAVES.__class__", "is not allowed"),
        ("(lambda x=1: x)()", "is not allowed"),
        ("SQ_WAVES # + 1", "has a '#'"),
        ("1e999", "too large"),
        pytest.param("-" * 5000 + "1", "nests deeper", id="deep"),
        pytest.param("1+" * 6000 + "1", "longer than the limit", id="long"),
    ],
)
def test_a_mistake_names_the_file_the_metric_and_the_cause(formula, message):
    said = refusal(*own(f'my.x: {{formula: "{formula}"}}'))
    assert "my.yaml: metric 'my.x'" in said and message in said


def test_a_counter_that_the_run_lacks_is_named():
    said = flat(cli(*own("my.x: SQ_WAVEZ * 2", "-b", "my")).stdout)
    assert "my.yaml: my.x needs SQ_WAVEZ, not in this run; did you mean 'SQ_WAVES'?" in said


def test_a_formula_cannot_hang():
    doubling = "".join(f"my.m{n + 1}: my.m{n} + my.m{n}\n" for n in range(45))
    rows = as_csv(
        *own(f"my.m0: '1'\n{doubling}my.huge: 9 ** 9 ** 9 ** 9", "-b", "my.m45", "my.huge")
    )
    assert {x["key"]: x["value"] for x in rows} == {"my.m45": str(2**45), "my.huge": ""}


def test_per_dispatch():
    run = workload("a", launch(TCC_MISS_sum=750_000), launch("copy"), launch(TCC_HIT_sum=""))
    rows = as_csv("analyze", "-p", run, "--per-dispatch", "-b", "l2.hit_rate", "-k", "gemm")
    assert [(x["dispatch"], x["l2.hit_rate"]) for x in rows] == [("0", "50"), ("2", "")]
    table = compare(run).per_dispatch()
    assert list(table.dispatch) == [0, 1, 2] and math.isnan(table["l2.hit_rate"][2])


@pytest.mark.parametrize("name", ["l2.hit_rate", "L2 Cache Hit Rate", "17.1 Hit Rate"])
def test_explain_shows_the_working(name):
    text = flat(cli("explain", name, "-p", workload("a")).stdout)
    assert "l2.hit_rate 75 =" in text and "TCC_MISS_sum 250,000 counter" in text


def test_explain_says_how_to_collect_what_is_lacking():
    text = flat(cli("explain", "l1.coalescing", "-p", workload("a")).stdout)
    assert "rocprofv3 --pmc TA_TOTAL_WAVEFRONTS_sum TCP_TOTAL_ACCESSES_sum" in text


def test_the_list_of_metrics_follows_the_architecture():
    assert "roofline.mfma_f6f4" in shown("--list-metrics", "gfx950")
    assert "roofline.mfma_f6f4" not in shown("--list-metrics", "gfx90a")


def arithmetic(precision, add, mul, fma):
    counts = {"ADD": add, "MUL": mul, "TRANS": 0, "FMA": fma}
    return {f"SQ_INSTS_VALU_{name}_{precision}": count for name, count in counts.items()}


@pytest.mark.parametrize("precision", ["F16", "F32", "F64"])
def test_a_fused_multiply_add_is_two_operations_in_each_of_64_lanes(precision):
    run = workload("a", launch(**arithmetic(precision, add=1000, mul=2000, fma=4000)))
    assert value(compare(run), f"ops.valu_{precision.lower()}") == 64 * 11_000


def test_a_kernels_place_on_the_roofline():
    # 12.8 million operations and 1,024,000 bytes, in 100 us.
    counters = {"FETCH_SIZE": 600, "WRITE_SIZE": 400, **arithmetic("F32", 0, 0, fma=100_000)}
    figure = compare(workload("a", launch(**counters))).figures()["Roofline: FP32 vector, HBM"]
    ceiling, point = figure.data
    assert (point.x, point.y) == ((12.5,), (128,))
    assert ceiling.y[0] / ceiling.x[0] == pytest.approx(1638.4)


def test_an_accumulator_sums_the_level_counter_on_its_left():
    columns = {
        "SQ_BUSY_CU_CYCLES": 1000,
        "SQ_ACCUM_PREV_HIRES_3": 7,  # follows no level counter, so its meaning is unknown
        "SQ_INSTS_VMEM": 10,
        "SQ_INST_LEVEL_VMEM": 1,
        "SQ_ACCUM_PREV_HIRES": 4000,
        "SQ_LEVEL_WAVES": 1,
        "SQ_ACCUM_PREV_HIRES_8": 16_000,
    }
    result = compare(workload("a", launch(**columns)))
    assert (value(result, "occupancy.per_cu"), value(result, "vmem.latency")) == (16, 400)
    assert not result.table.key.str.contains("HIRES").any()


# The cycles of all compute units in `launch`, and counters that leave every unit idle.
CU_CYCLES = 104 * 170_000
IDLE = dict.fromkeys(("FETCH_SIZE", "WRITE_SIZE", "TCC_REQ_sum", "TCP_TOTAL_CACHE_ACCESSES_sum"), 0)
IDLE |= dict.fromkeys(("SQ_ACTIVE_INST_VALU", "SQ_VALU_MFMA_BUSY_CYCLES", "TA_TA_BUSY_sum"), 0)


@pytest.mark.parametrize(
    ("key", "counter"),
    [("limit.memory", "SQ_LDS_IDX_ACTIVE"), ("limit.compute", "SQ_ACTIVE_INST_SCA")],
)
def test_a_unit_that_was_not_measured_is_not_taken_for_idle(key, counter):
    assert value(compare(workload("a", launch(**IDLE, **{counter: 0.9 * CU_CYCLES}))), key) == 90
    assert math.isnan(value(compare(workload("b", launch(**IDLE))), key))


def test_no_formula_takes_a_missing_value_for_zero():
    for file in (ROOT / "configs/metrics").glob("*.yaml"):
        assert not re.search(r"first\([^()]*,\s*0\)", file.read_text(encoding="utf-8")), file


def test_the_l2_of_an_mi200_moves_128_bytes_a_channel_and_cycle():
    run = workload("a", launch(TCC_REQ_sum=1000))
    assert row(compare(run), "l2.bandwidth").peak == pytest.approx(128 * 32 * 1.7)


@pytest.mark.parametrize(
    ("chip", "model", "arch", "dies", "units"),
    [
        (30120, "MI350P", "gfx950", 4, 128),
        (30130, "MI358", "gfx950", 8, 256),
        (29865, "MI300XHF", "gfx942", 8, 304),
        (29884, "MI308XHF", "gfx942", 4, 80),
    ],
)
def test_a_gpu_is_known_by_its_chip_id(chip, model, arch, dies, units):
    facts = {"num_xcd": dies, "cu_per_gpu": units, "se_per_gpu": 4 * dies}
    run = workload("a", gpu_model="", gpu_arch=arch, gpu_chip_id=chip, **facts)
    assert load(run).system.model == model


def thread_instructions(suffix="sum", **counts):
    return {
        f"smsp__sass_thread_inst_executed_op_{x}_pred_on.{suffix}": n for x, n in counts.items()
    }


def test_nvidias_operations_take_in_halves_pairs_and_tensor_cores():
    metrics = thread_instructions(
        "sum.per_cycle_elapsed", hadd=1, hmul=2, hfma=4, fadd=1, fmul=2, ffma=4
    )
    metrics |= {"smsp__cycles_elapsed.avg.per_second": 1e9}  # so 100,000 cycles
    metrics |= {f"sm__ops_path_tensor_src_fp16_dst_{x}.sum": 5e6 for x in ("fp16", "fp32")}
    result = compare(nsight("a.csv", metrics))
    assert value(result, "ops.valu_f16") == (2 * 3 + 4 * 4) * 100_000
    assert value(result, "roofline.valu_f32") == 3 + 2 * 4
    assert value(result, "roofline.mfma_f16") == 100
    packed = thread_instructions("sum.per_cycle_elapsed", fadd2=10, fmul2=20, ffma2=40)
    assert value(compare(nsight("b.csv", metrics | packed)), "roofline.valu_f32") == 11 + 220


def test_nvidias_ceilings_follow_the_clocks_that_the_run_had():
    metrics = thread_instructions(fadd=0, fmul=0, ffma=1000) | {
        "sm__sass_thread_inst_executed_op_ffma_pred_on.sum.peak_sustained": 7168,
        "sm__cycles_elapsed.avg.per_second": 1.05e9,
        "device__attribute_max_gpu_frequency_khz": 1_650_000,
        "dram__bytes.sum": 1e6,
        "dram__bytes.sum.peak_sustained": 80,
        "dram__cycles_elapsed.avg.per_second": 7.5e9,
    }
    result = compare(nsight("a.csv", metrics))
    assert row(result, "roofline.valu_f32").peak == pytest.approx(2 * 7168 * 1.05)
    assert row(result, "roofline.hbm_bandwidth").peak == 600


def test_a_block_that_does_not_fill_its_last_warp_still_takes_it():
    run = nsight("a.csv", {"launch__grid_size": 10, "launch__block_size": 48})
    assert value(compare(run), "wave.count", "gemm") == 20


def test_nvidias_compute_limit_leaves_out_the_load_and_store_unit(corpus):
    result = compare(corpus / "nvidia/ncu-attention/before.csv")
    assert value(result, "limit.compute") == pytest.approx(5.5, abs=0.05)
