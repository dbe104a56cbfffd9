"""Synthetic Nsight Compute profiles, as its raw page."""

from synthetic import write

_LAUNCH = {"gpu__time_duration.sum": 100_000, "launch__grid_size": 256, "launch__block_size": 256}


def nsight(path, metrics, kernel="gemm"):
    """One launch, of 100 us unless the metrics say otherwise."""
    launch = {"ID": 0, "Process ID": 1, "Kernel Name": kernel, **_LAUNCH, **metrics}
    units = dict.fromkeys(launch, "") | {"gpu__time_duration.sum": "ns"}
    return write(path, [units, launch])
