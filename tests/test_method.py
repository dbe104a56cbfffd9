"""Each decision of docs/method.md, on both sides of its threshold. Times are in microseconds."""

import math

import pytest
from support import as_json, notes, paths, row
from synthetic import launch, trace, traced, workload

from profcompare import check, compare


def counted(time, cycles_of=None, kernel="gemm", **columns):
    return launch(kernel, round(1000 * time), cycles_of and round(1000 * cycles_of), **columns)


def calls(times, kernel="gemm", **columns):
    return [traced(kernel, round(1000 * time), **columns) for time in times]


def verdict(base, new, kernel="gemm"):
    return row(compare(base, new), "time.mean", kernel).verdict


def of_traces(base, new):
    return verdict(trace("a.csv", *base), trace("b.csv", *new))


def total(base, new):
    return as_json("analyze", *paths(base, new))["comparisons"][0]["verdict"]


def repeats(label, runs):
    return [workload(f"{label}{number}", *launches) for number, launches in enumerate(runs)]


@pytest.mark.parametrize(
    ("before", "after", "cycles_of", "expected"),
    [
        (1000, 1041, None, "worse"),  # at least 4% ...
        (1000, 1039, None, "noise"),
        (20, 24.1, None, "worse"),  # ... and 4 us
        (20, 23.9, None, "noise"),
        (100, 130, 112.1, "worse"),  # the cycles show 40% of the 30 us ...
        (100, 130, 111.9, "unsure"),
        (1000, 1400, 1101, "worse"),  # ... or 10% of the time by themselves ...
        (1000, 1400, 1099, "unsure"),
        (100, 108, 104.1, "worse"),  # ... and at least 4% of it
        (100, 108, 103.9, "unsure"),
        (100, 105.1, 100, "unsure"),  # an unconfirmed change is notable from 5%
        (100, 104.9, 100, "noise"),
        (9, 29.1, None, "worse"),  # a brief launch must change by 20 us
        (9, 28.9, None, "unsure"),
    ],
)
def test_one_launch_with_cycle_counters(before, after, cycles_of, expected):
    runs = workload("a", counted(before)), workload("b", counted(after, cycles_of))
    assert verdict(*runs) == expected


@pytest.mark.parametrize(
    ("busy", "elapsed", "expected"),
    [(127.1, 109.1, "worse"), (127.1, 108.9, "unsure"), (126.9, 111.9, "unsure")],
)
def test_where_one_counter_shows_nine_tenths_the_other_needs_three(busy, elapsed, expected):
    after = counted(130, busy, GRBM_GUI_ACTIVE=round(1700 * elapsed))
    assert verdict(workload("a", counted(100)), workload("b", after)) == expected


def test_a_brief_launch_can_be_confirmed_if_its_code_changed():
    runs = workload("a", counted(9)), workload("b", counted(14, SQ_INSTS_VALU=1_020_000))
    assert verdict(*runs) == "worse"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [(200, 301, "worse"), (200, 299, "unsure"), (40, 91, "worse"), (40, 89, "unsure")],
)
def test_elapsed_cycles_alone_confirm_beyond_half_and_50_us(before, after, expected):
    idle = {"SQ_BUSY_CYCLES": counted(before)["SQ_BUSY_CYCLES"]}
    runs = workload("a", counted(before)), workload("b", counted(after, **idle))
    assert verdict(*runs) == expected


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([100] * 10, [105.1] * 10, "worse"),  # at least 5% ...
        ([100] * 10, [104.9] * 10, "unsure"),
        ([100] * 10, [101.9] * 10, "noise"),
        ([20] * 10, [24.1] * 10, "worse"),  # ... and 4 us ...
        ([20] * 10, [23.9] * 10, "noise"),
        ([10] * 160, [11.01] * 160, "worse"),  # ... or a quarter of that for 16 times the calls
        ([10] * 160, [10.99] * 160, "noise"),
        ([100] * 9, [120] * 9, "unsure"),  # ten calls
        ([100, 120] * 6, [141, 121] * 6, "worse"),  # the launches lie clearly apart ...
        ([100, 120] * 6, [139, 119] * 6, "unsure"),
        ([100, 200] * 6, [115, 230] * 6, "worse"),  # ... or each is slower than its partner
        ([100, 200] * 6, [230, 115] * 6, "unsure"),
    ],
)
def test_launches_without_cycle_counters(before, after, expected):
    assert of_traces(calls(before), calls(after)) == expected


@pytest.mark.parametrize(("others", "expected"), [(14_000, "worse"), (15_000, "noise")])
def test_below_2_us_a_change_must_add_up_to_a_hundredth_of_the_run(others, expected):
    # 160 calls are 1 us longer each, in a run of 1,600 us and the others.
    rest = calls([others], "other")
    assert of_traces(calls([10] * 160) + rest, calls([11.001] * 160) + rest) == expected


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([100], [201], "worse"),  # one launch must double
        ([100], [199], "unsure"),
        ([100] * 4, [151] * 4, "worse"),  # four must grow by half
        ([100] * 4, [149] * 4, "unsure"),
        ([20], [71], "worse"),  # by 50 us in all
        ([20], [69], "unsure"),
        # They deviate by 50 us, so three standard errors are 3 * 50 * sqrt(2 / 8) = 75 us.
        ([50, 150] * 4, [226, 126] * 4, "worse"),
        ([50, 150] * 4, [224, 124] * 4, "unsure"),
    ],
)
def test_a_change_far_beyond_noise_needs_no_witness(before, after, expected):
    assert of_traces(calls(before), calls(after)) == expected


@pytest.mark.parametrize("count", [3, 9, 10, 40])
def test_both_sides_lose_their_warm_up_by_one_rule(count):
    base, new = calls([900, *[100] * 9]), calls([700, *[100] * (count - 1)])
    found = as_json("analyze", *paths(trace("a.csv", *base), trace("b.csv", *new)))
    assert found["comparisons"][0]["kernels"][0]["steady_change_pct"] == 0


@pytest.mark.parametrize(("moved", "expected"), [(96.1, "worse"), (95.9, "unsure")])
def test_unchanged_kernels_of_a_trace_show_its_noise(moved, expected):
    # Three times 3.9 / 96.1 is 12.2%, and three times 4.1 / 95.9 is 12.8%.
    def run(gemm, others):
        rest = [one for n in range(8) for one in calls([others] * 10, f"other{n}")]
        return calls([gemm] * 10) + rest

    assert of_traces(run(50, 100), run(56.25, moved)) == expected
    assert ("did not change moved" in notes(compare("a.csv", "b.csv"))) == (expected == "unsure")
    assert of_traces(run(50, 100), run(57.6, 70)) == "worse"  # which is never taken for over 15%


@pytest.mark.parametrize(
    ("other", "own", "expected"),
    [
        (counted(80, 100), {}, "unsure"),  # timer and cycles disagree: that is noise
        (counted(80), {}, "worse"),  # they agree: that is a change
        (counted(80, 100), {"Arch_VGPR": 64}, "worse"),  # and this kernel's code changed
    ],
)
def test_unchanged_kernels_with_cycles_show_the_noise_of_their_runs(other, own, expected):
    base = [counted(100, kernel=name) for name in ("gemm", *"wxyz")]
    new = [counted(130, **own), *(other | {"Kernel_Name": name} for name in "wxyz")]
    assert verdict(workload("a", *base), workload("b", *new)) == expected


@pytest.mark.parametrize(
    ("level", "factor", "expected"),
    [(1000, 1.021, "worse"), (1000, 1.019, "noise"), (30, 1.034, "worse"), (30, 1.033, "noise")],
)
def test_three_repeats_confirm_2_percent_and_1_us(level, factor, expected):
    times = [level * share for share in (0.999, 1, 1.001)]
    base = repeats("a", [calls([time]) for time in times])
    assert verdict(base, repeats("b", [calls([factor * time]) for time in times])) == expected


def test_repeats_may_differ_in_their_spread():
    # The logarithms deviate by 0.001 and by 0.02. Pooled, t would be 5.8 on 11 degrees of freedom.
    # By Welch it is ln(1.033) / (0.02 / sqrt(3)) = 2.8 on 2 of them, where 4.303 is needed.
    base = repeats("a", [calls([1000 * math.exp(0.00095 * sign)]) for sign in (1, -1) * 5])
    new = repeats("b", [calls([1033 * math.exp(0.02 * step)]) for step in (-1, 0, 1)])
    labelled = [f"a={run}" for run in base] + [f"b={run}" for run in new]
    (kernel,) = as_json("analyze", *paths(*labelled))["comparisons"][0]["kernels"]
    reach = math.exp(4.303 * 0.02 / math.sqrt(3))
    assert kernel["ratio_interval"] == pytest.approx([1.033 / reach, 1.033 * reach], rel=1e-3)
    assert kernel["verdict"] == "noise"


@pytest.mark.parametrize(("others", "expected"), [(0, "worse"), (4, "noise")])
def test_repeats_allow_for_the_number_of_kernels(others, expected):
    # t = ln(1.03) / (0.01 * sqrt(2 / 3)) = 3.62 on 4 degrees of freedom, so p = 0.022.
    def run(share, factor):
        rest = [one for n in range(others) for one in calls([1000 * share], f"other{n}")]
        return calls([1000 * share * factor]) + rest

    base, new = ([run(share, factor) for share in (0.99, 1, 1.01)] for factor in (1, 1.03))
    assert verdict(repeats("a", base), repeats("b", new)) == expected


@pytest.mark.parametrize(("fastest", "expected"), [(106.1, "worse"), (106, "unsure")])
def test_one_very_slow_repeat_hides_no_clear_gap(fastest, expected):
    base = repeats("a", [calls([time]) for time in (99, 100, 101)])
    assert verdict(base, repeats("b", [calls([time]) for time in (fastest, 120, 900)])) == expected


@pytest.mark.parametrize(("slowest", "expected"), [(119, "worse"), (121, "unsure")])
def test_repeats_must_not_overlap(slowest, expected):
    base = repeats("a", [[counted(time)] for time in (100, 100, slowest)])
    assert verdict(base, workload("b", counted(120))) == expected


# Their quartiles are 1% apart, so the spread is 1% / 1.35 * (1 + 1.5 / 5) = 0.963%, and the
# standard error of one more run is that times sqrt(1 + pi / 10): 1.10%.
FIVE_RUNS = [1000 * math.exp(step / 200) for step in range(-2, 3)]


@pytest.mark.parametrize(
    ("runs", "new", "expected"),
    [
        (5, counted(1039.6), "worse"),  # 3.5 standard errors
        (5, counted(1039.2), "noise"),
        (5, counted(1039.6, cycles_of=1023), "worse"),  # and 2 in the cycles
        (5, counted(1039.6, cycles_of=1022), "noise"),
        (4, counted(1037), "noise"),
    ],
)
def test_many_runs_teach_a_kernels_own_spread(runs, new, expected):
    base = repeats("a", [[counted(time)] for time in FIVE_RUNS[:runs]])
    assert verdict(base, workload("b", new)) == expected
    assert verdict("b", base) == {"worse": "better"}.get(expected, expected)


@pytest.mark.parametrize(("count", "expected"), [(10, "worse"), (9, "noise")])
def test_a_learned_spread_without_cycles_needs_ten_calls(count, expected):
    base = repeats("a", [calls([time] * count) for time in (999, 1000, 1000, 1000, 1001)])
    assert verdict(base, workload("b", *calls([1021] * count))) == expected


@pytest.mark.parametrize(("cycles_of", "exit_code"), [(103, 1), (105, 0)])
def test_cycles_see_through_a_slow_baseline(cycles_of, exit_code):
    # By the timer, 108 to 115 is 6.5%. By cycles, 103 to 115 is 11.7%, and 105 to 115 is 9.5%.
    runs = workload("a", counted(108, cycles_of)), workload("b", counted(115))
    result = check(*runs)
    assert result.exit_code == exit_code
    assert ("cycle counters put the slowdown at 11.7%" in str(result)) == bool(exit_code)


@pytest.mark.parametrize(
    ("removed", "added", "expected"),
    [
        (0, 11, "worse"),  # a hundredth of the run
        (11, 0, "better"),
        (0, 9, "noise"),
        (500, 526, "worse"),  # and a twentieth of what was replaced
        (500, 524, "noise"),
    ],
)
def test_added_and_removed_kernels_count_in_the_total(removed, added, expected):
    steady = [counted(900), counted(100, kernel="scan")]
    old = [counted(removed, kernel="old")] if removed else []
    fresh = [counted(added / 2, kernel=name) for name in "xy"] if added else []
    assert total(workload("a", *steady, *old), workload("b", *steady, *fresh)) == expected


@pytest.mark.parametrize(
    ("kernels", "after", "expected"),
    [(10, 106.3, "worse"), (10, 106.2, "unsure"), (9, 120, "unsure"), (10, 104.9, "noise")],
)
def test_many_unconfirmed_kernels_confirm_the_total(kernels, after, expected):
    # Without the two largest, eight of ten must add up to 5%.
    base, new = ([x for n in range(kernels) for x in calls([t], f"k{n}")] for t in (100, after))
    assert total(trace("a.csv", *base), trace("b.csv", *new)) == expected


@pytest.mark.parametrize(("confirmed", "expected"), [(111, "worse"), (109, "unsure")])
def test_confirmed_kernels_must_carry_the_total(confirmed, expected):
    # Of 200 us, 30 more are not confirmed, and those that are must be 5%.
    base = workload("a", counted(100), counted(100, kernel="scan"))
    assert total(base, workload("b", counted(confirmed), counted(130, 100, "scan"))) == expected


@pytest.mark.parametrize(("after", "expected"), [(111, "worse"), (109, "noise")])
def test_a_shape_decides_a_level_kernel_from_a_tenth(after, expected):
    large = counted(10_000, Grid_Size=64)
    assert (
        verdict(workload("a", counted(100), large), workload("b", counted(after), large))
        == expected
    )


@pytest.mark.parametrize(("shared", "expected"), [(60, "better"), (70, "same")])
def test_shared_grids_stand_for_a_kernel_from_a_quarter_of_its_time(shared, expected):
    """A reduction whose first pass halves its grid: 60 is 23% of 260 us, and 70 is 26% of 270."""
    last_pass = counted(shared, Grid_Size=256)
    base = workload("a", counted(400, Grid_Size=1 << 20), last_pass)
    new = workload("b", counted(200, Grid_Size=1 << 19), last_pass)
    assert verdict(base, new) == expected


@pytest.mark.parametrize(("factor", "expected"), [(1.03, "worse"), (1.015, "noise")])
def test_repeats_confirm_a_total_whose_kernels_each_vary_too_much(factor, expected):
    def run(number, scale):
        """The kernels trade 60 us among themselves, so that only their sum is steady."""
        times = [1000 + 60 * ((kernel + number) % 3 - 1) + number for kernel in range(3)]
        return [traced(f"k{n}", round(1000 * scale * time)) for n, time in enumerate(times)]

    base = [trace(f"a{number}.csv", *run(number, 1)) for number in range(3)]
    new = [trace(f"b{number}.csv", *run(number, factor)) for number in range(3)]
    result = compare(base, new)
    assert "worse" not in set(result.kernels.verdict)
    assert row(result, "time.total").verdict == expected


@pytest.mark.parametrize(("after", "expected"), [(1090, "unsure"), (1070, "noise")])
def test_an_unsure_shape_makes_its_kernel_unsure_from_4_percent(after, expected):
    level = calls([1000], Grid_Size=64)
    assert of_traces(level + calls([1000]), level + calls([after])) == expected


@pytest.mark.parametrize(
    ("counts", "is_a_longer_capture"),
    [
        ((200, 200, 200, 209), True),  # within 5% of the factor
        ((200, 200, 200, 215), True),  # most follow it, and the rest is more work
        ((200, 300, 400, 500), False),
    ],
)
def test_a_longer_capture_is_one_that_most_kernels_follow(counts, is_a_longer_capture):
    def program(counts):
        return [x for n, count in enumerate(counts) for x in calls([10] * count, f"k{n}")]

    runs = trace("a.csv", *program([100] * 4)), trace("b.csv", *program(counts))
    (found,) = as_json("analyze", *paths(*runs))["comparisons"]
    assert ("per iteration" in found["summary"]) == is_a_longer_capture
    assert (found["verdict"] == "same") == (counts[-1] == 209)
