"""Each decision of docs/method.md, on both sides of its threshold. Times are in microseconds."""

import pytest
from support import as_json, paths, row
from synthetic import launch, trace, traced, workload

from profcompare import check, compare


def counted(time, cycles_of=None, kernel="gemm", **columns):
    return launch(kernel, round(1000 * time), cycles_of and round(1000 * cycles_of), **columns)


def calls(times, kernel="gemm", **columns):
    return [traced(kernel, round(1000 * time), **columns) for time in times]


def verdict(base, new, kernel="gemm"):
    return row(compare(base, new), "time.mean", kernel).verdict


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
        (100, 108, 104.1, "worse"),  # ... and 4% of the time
        (100, 108, 103.9, "unsure"),
        (100, 105.1, 100, "unsure"),  # an unconfirmed change is notable from 5%
        (100, 104.9, 100, "noise"),
    ],
)
def test_one_launch_with_cycle_counters(before, after, cycles_of, expected):
    runs = workload("a", counted(before)), workload("b", counted(after, cycles_of))
    assert verdict(*runs) == expected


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
        ([20] * 10, [24.1] * 10, "worse"),  # ... and 4 us
        ([20] * 10, [23.9] * 10, "noise"),
        ([100] * 9, [120] * 9, "unsure"),  # ten calls
        ([100, 120] * 6, [121, 141] * 6, "worse"),  # quartiles apart
        ([100, 120] * 6, [139, 119] * 6, "unsure"),
    ],
)
def test_launches_without_cycle_counters(before, after, expected):
    assert verdict(trace("a.csv", *calls(before)), trace("b.csv", *calls(after))) == expected


@pytest.mark.parametrize(
    ("level", "factor", "expected"),
    [(1000, 1.021, "worse"), (1000, 1.019, "noise"), (30, 1.034, "worse"), (30, 1.033, "noise")],
)
def test_three_repeats_confirm_2_percent_and_1_us(level, factor, expected):
    times = [level * share for share in (0.999, 1, 1.001)]
    base = repeats("a", [calls([time]) for time in times])
    assert verdict(base, repeats("b", [calls([factor * time]) for time in times])) == expected


@pytest.mark.parametrize(("others", "expected"), [(0, "worse"), (4, "noise")])
def test_repeats_allow_for_the_number_of_kernels(others, expected):
    # t = ln(1.03) / (0.01 * sqrt(2 / 3)) = 3.62 on 4 degrees of freedom, so p = 0.022.
    def run(share, factor):
        rest = [one for n in range(others) for one in calls([1000 * share], f"other{n}")]
        return calls([1000 * share * factor]) + rest

    base, new = ([run(share, factor) for share in (0.99, 1, 1.01)] for factor in (1, 1.03))
    assert verdict(repeats("a", base), repeats("b", new)) == expected


@pytest.mark.parametrize(("slowest", "expected"), [(119, "worse"), (121, "unsure")])
def test_repeats_must_not_overlap(slowest, expected):
    base = repeats("a", [[counted(time)] for time in (100, 100, slowest)])
    assert verdict(base, workload("b", counted(120))) == expected


@pytest.mark.parametrize(("cycles_of", "exit_code"), [(103, 1), (105, 0)])
def test_cycles_see_through_a_slow_baseline(cycles_of, exit_code):
    # By the timer, 108 to 115 is 6.5%. By cycles, 103 to 115 is 11.7%, and 105 to 115 is 9.5%.
    runs = workload("a", counted(108, cycles_of)), workload("b", counted(115))
    assert check(*runs).exit_code == exit_code


@pytest.mark.parametrize(
    ("removed", "added", "expected"),
    [(0, 11, "worse"), (11, 0, "better"), (0, 9, "noise"), (500, 560, "worse")],
)
def test_added_and_removed_kernels_count_in_the_total(removed, added, expected):
    steady = [counted(900), counted(100, kernel="scan")]
    base = workload("a", *steady, *([counted(removed, kernel="old")] if removed else []))
    new = workload("b", *steady, *([counted(added, kernel="fresh")] if added else []))
    if removed and added:  # in several pieces, which cannot be taken for one renamed kernel
        new = workload("b", *steady, *(counted(added / 2, kernel=name) for name in "xy"))
    assert as_json("analyze", *paths(base, new))["comparisons"][0]["verdict"] == expected


@pytest.mark.parametrize(("busy", "bound"), [(0.61, "compute"), (0.59, "latency")])
def test_a_unit_bounds_a_kernel_from_60_percent_of_its_peak(busy, bound):
    idle = {"SQ_VALU_MFMA_BUSY_CYCLES": 0, "FETCH_SIZE": 10, "WRITE_SIZE": 10}
    run = workload("a", counted(100, SQ_ACTIVE_INST_VALU=round(busy * 104 * 170_000), **idle))
    assert as_json("analyze", *paths(run, run))["comparisons"][0]["kernels"][0]["bound"] == bound
