"""Every threshold behind a verdict. docs/method.md gives the reasons and the error rates.

A share is of the shorter of the two times, so that swapping the runs swaps the verdict.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Floor:
    """A change must reach both."""

    share: float
    nanoseconds: float

    def is_reached(self, size: float, shorter: float) -> bool:
        return size >= self.nanoseconds and size >= self.share * shorter


# The least change in a call that each kind of evidence can confirm.
BY_REPEATS = Floor(share=0.02, nanoseconds=1_000)
BY_CYCLES = Floor(share=0.04, nanoseconds=4_000)
BY_LAUNCHES = Floor(share=0.05, nanoseconds=4_000)
BY_SIZE = Floor(share=0.25, nanoseconds=20_000)
BY_STATED_NOISE = Floor(share=0.05, nanoseconds=250)
# A change this large is `unsure`, and not `noise`, when nothing confirms it.
NOTABLE = Floor(share=0.05, nanoseconds=4_000)
# Beyond this, the counter of elapsed cycles confirms alone.
LARGE = Floor(share=0.5, nanoseconds=50_000)

# Repeats
ENOUGH_REPEATS = 3
SIGNIFICANCE = 0.05
FAR_APART = 0.05  # a gap between the sides that needs no test, if it is twice their range too

# A learned baseline, in standard errors: the time, the cycle counters' mean and each of them.
ENOUGH_TO_LEARN = 5
LEARNED_TIME, LEARNED_CYCLES, LEARNED_EACH = 3.5, 2, 1
LEARNED_ALONE = 5  # the time, without cycle counters
LEAST_SPREAD = 0.002

# Cycles must show this share of the change in time, or else this share of the time itself.
CYCLES_MUST_SHOW, CYCLES_SUFFICE = 0.4, 0.1
# Where one counter shows nearly all of it, the other needs less.
ONE_SHOWS_ALL, OTHER_MUST_SHOW = 0.9, 0.3
# Below this, a launch or two of unchanged code can be confirmed only by as much again.
BRIEF_NS = 20_000
# Measured clocks further apart than this are different clocks.
OTHER_CLOCK = 0.05
# From this percentage of its bandwidth, memory sets a kernel's time, whatever the engine clock.
MEMORY_BOUND = 60

# Launches
ENOUGH_CALLS = 10
STANDARD_ERRORS = 3
PAIRS_AGREE = 0.9  # of the launches, each against the one in its place
# Many calls lower the floors in ns, if their changes add up to this share of the run.
MATERIAL, MATERIAL_BY_SIZE = 0.01, 0.05
SHORTEST_NS, SHORTEST_MATERIAL_NS = 2_000, 250
STANDS_OUT = 2  # times the ordinary launches
SPIKES_RECUR = 0.05  # of the launches; so many are not wild
# Warm-up is mentioned when leaving it out moves the change in the mean by this much.
WARM_UP = Floor(share=0.05, nanoseconds=1_000)

# The control group: the noise is this many times the upper quartile of its moves.
CONTROL_REACH = 3
FEWEST_CONTROLS, FEWEST_CONTROLS_IN_A_TRACE = 4, 8
MOST_NOISE_IN_A_TRACE = 0.15  # where launch facts are all that says that code is unchanged
SAME_INSTRUCTIONS = 0.01

# Sums: a kernel over its shapes and GPUs, and the whole run.
SUM_OF_KERNEL = Floor(share=0.04, nanoseconds=4_000)
SUM_OF_RUN = Floor(share=0.01, nanoseconds=1_000)
BY_BREADTH = Floor(share=0.05, nanoseconds=10_000)
FEWEST_PARTS, UNTRUSTED_PARTS = 3, 2
SLICE_SHARE = 0.1  # one shape or GPU that moves this far decides a kernel whose mean is level
MOST_UNTIMED = 0.1  # of a run's time, for its total to be judged

# Other work
OTHER_SIZE = 1.5  # times the time, from which runs that differ in a numeric tag are no repeats
SHARED_SHAPES = 0.25  # of a kernel's time in either run, for them to stand for the kernel
CAPTURE_TOLERANCE = 0.05
SET_UP_SHARE = 0.1
BATCHING, BATCH_KEEPS = 1.5, 0.25  # times the calls; and the share of the total time that stays
NEIGHBOUR_CALLS = 0.9  # of a fused kernel's calls, for a neighbour to have taken over its work
VANISHED, REPLACED = 0.9, 0.01  # of the baseline's time; and of that, what must take its place
REPLACEMENT_SHARE = 0.02  # of the run, from which a slower replacement fails the gate
NEVER_A_PASS = 25  # percent, for a slowdown of the whole run that nothing confirms

# Timelines, as docs/timelines.md explains. A part's floors are shares of the whole step or span.
ELAPSED = Floor(share=0.02, nanoseconds=10_000)  # what the confirmed parts must add up to
PART_OF_ELAPSED = Floor(share=0.002, nanoseconds=4_000)
NOTABLE_IN_ELAPSED = Floor(share=0.01, nanoseconds=4_000)
ENOUGH_STEPS = 3
# What two captures of one program can differ by, as a share of the larger time.
IDLE_NOISE, TRANSFER_NOISE = 0.5, 0.25
MOST_IDLE_NOISE = 0.25  # of the step, if there are enough steps
OVERLAP_MOVED = 0.03  # of the kernels' time
STRAGGLER = 0.05  # of a rank's time, for which the others wait

# The least change, in points, of a percentage that does not repeat exactly.
PERCENT_POINTS = 0.5

# A history. Deviations and errors are those of the series' own noise.
FEWEST_RUNS, LASTING_RUNS = 4, 2
SPIKE_DEVIATIONS, STEP_ERRORS = 5, 6
MOST_SPREAD = 0.2  # runs that differ by more than this differ for a reason
PARAMETER_COST = 6  # variances that each further step must explain, to beat a drift
SAME_PROGRAM = 0.5  # of its kernels or their time, that a run shares with its neighbour
HISTORY_SPIKE = Floor(share=0.1, nanoseconds=4_000)
# The timeline's keys depend on the host, which is less steady than the GPU.
HOST_STEP, HOST_SPIKE = 0.05, 0.25  # of a step, or of the span
LEAST_HOST_SPREAD = 0.01
STRAY_RUNS = 0.2  # of those at one level, that may lie nearer to the other
STREAK_CHANCE = 0.02  # that a kernel which flips between two times stays at one for so long
