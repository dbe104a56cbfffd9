"""What Nsight Compute says of a kernel's code: opcodes, source lines and its own advice."""

import math

from support import value
from synthetic import write

from profcompare import compare

EXCESS = "counter.derived__memory_l2_theoretical_sectors_global_excessive"
UNCOALESCED = (
    "UncoalescedGlobalAccess",
    "OPT",
    "Synthetic: a total of 7000 excessive sectors (88% of the total 8000 sectors).",
)
BOTTLENECK = ("SOLBottleneck", "INF", "Synthetic: nothing to say.")


def details(path, time, *advice, sections=("GPU Speed Of Light", "Source Counters")):
    """A synthetic details page."""
    about = {"ID": 7, "Kernel Name": "gather", "Block Size": "(256, 1, 1)"}
    metrics = zip(
        sections, (("Duration", "ns", time), ("Branch Instructions", "inst", 5)), strict=False
    )
    rows = []
    for section, cells in metrics:
        names = ("Metric Name", "Metric Unit", "Metric Value")
        rows.append(about | {"Section Name": section} | dict(zip(names, cells, strict=True)))
    for cells in advice:
        names = ("Rule Name", "Rule Type", "Rule Description")
        rows.append(about | dict(zip(names, cells, strict=True)))
    return write(path, rows)


def test_figures_are_taken_from_the_advice_of_a_details_page():
    assert value(compare(details("a.csv", 900_000, UNCOALESCED)), EXCESS) == 7000
    assert value(compare(details("b.csv", 900_000, BOTTLENECK)), EXCESS) == 0


def test_silence_means_nothing_where_a_rule_was_not_run():
    no_rules = details("a.csv", 900_000)
    no_section = details("b.csv", 900_000, BOTTLENECK, sections=["GPU Speed Of Light"])
    result = compare(details("c.csv", 900_000, UNCOALESCED), no_rules, no_section)
    assert math.isnan(value(result, EXCESS, run=1)) and math.isnan(value(result, EXCESS, run=2))
