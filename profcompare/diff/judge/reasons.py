"""Why a verdict is `unsure` or `changed`, and what would settle it."""

_REPEAT = "To settle it, repeat each side three times (-p base=a1 -p base=a2 ...)."

OTHER_TIMER = "The runs were timed differently. To settle it, make both with the same profiler."
RUNS_VARY = "The repeats of a side differ as much as the sides do. Add repeats, or fix the clocks."
LEVEL_CYCLES = (
    "Time changed but the cycle counters do not confirm it, which points at clocks or a noisy "
    f"neighbour. {_REPEAT}"
)
NOISY_RUNS = f"Kernels whose code did not change moved nearly as much between these runs. {_REPEAT}"
STATED_NOISE = f"The change is within the noise that the benchmark states. {_REPEAT}"
BRIEF = f"A launch or two of a few microseconds prove nothing. {_REPEAT}"
FEW_CALLS = f"With no comparable cycle counters, fewer than ten calls cannot tell. {_REPEAT}"
CALLS_VARY = f"With no cycle counters, the calls' times vary too much or are not known. {_REPEAT}"
TOO_SMALL = f"The change is consistent, but too small for one run a side to tell. {_REPEAT}"
SPIKE = f"One slow launch other than the first moves the mean of a few. {_REPEAT}"

UNCONFIRMED_PARTS = f"The change lies in launches that are too few or vary too much. {_REPEAT}"
ONLY_RUNTIME = "The change lies in the runtime's own copy and fill kernels, which vary."
OTHER_RANKS = "The runs have different ranks, so nothing counts as a gain."
VANISHED = (
    "The launches behind over nine tenths of the baseline's time are gone, and nothing replaced "
    "them. The capture may be incomplete: the program died, or the profiler missed the kernels of "
    "a graph."
)

OTHER_CLOCK = "The clocks differ, so time is judged in cycles: as if at the baseline's clock."
REPLACEMENT = "Work moved into or out of this kernel, so its cost per call says little alone."
SLICES_DIFFER = "Some launch shapes or GPUs got slower, and others faster."

OVERLAP = (
    "Kernels on different streams overlap more in one of the runs. That lengthens each of them, "
    "so time is judged as it elapsed, and not as a sum."
)
WAITING = (
    "A collective's time holds its wait for the other GPUs. It is nearly level on the GPU that "
    "waits least, so the change lies in what the others wait for."
)
OF_COMPANY = (OVERLAP, WAITING)
ONE_CAPTURE = f"The change is too small or too uneven for one capture a side to tell. {_REPEAT}"
HOST_NOISE = (
    "Idle time depends on the host, and can differ this much between two captures of one "
    f"program. {_REPEAT}"
)
TRANSFER_NOISE = (
    f"Copies and collectives can differ this much between two captures of one program. {_REPEAT}"
)
SLOW_STEPS = (
    f"A minority of slow steps moves the mean step, which the median does not show. {_REPEAT}"
)
STEPS_DO_NOT_WAIT = (
    "The steps end before most of the work that they launch has run, so step.time is only the "
    "host's time to launch it, and whole captures are compared. Synchronise at the end of a step."
)
