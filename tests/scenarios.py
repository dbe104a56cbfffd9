"""A synthetic program in a loop, and the edits that real commits make to one."""

import random
import tempfile
from pathlib import Path

from synthetic import trace, traced

ROUNDS = 20
# 500 us a round.
LOOP = [
    traced("embed", 20_000, Grid_Size=4096),
    traced("gemm", 300_000),
    traced("bias", 50_000, Grid_Size=8192),
    traced("norm", 100_000, Grid_Size=16384),
    traced("store", 30_000, Grid_Size=2048),
]
PROGRAM = LOOP * ROUNDS


def slower(launch, factor, **changes):
    return launch | {"time": round(launch["time"] * factor)} | changes


def edited(launches, kernel, edit):
    """`edit` turns that kernel's nth launch into a list of launches."""
    result, seen = [], 0
    for launch in launches:
        if launch["Kernel_Name"] == kernel:
            result += edit(launch, seen)
            seen += 1
        else:
            result.append(launch)
    return result


def scaled(launches, kernel, factor, **changes):
    return edited(launches, kernel, lambda launch, _: [slower(launch, factor, **changes)])


def without(launches, *kernels):
    return [launch for launch in launches if launch["Kernel_Name"] not in kernels]


def recorded(*programs, jitter=0.01):
    """A trace of each, in which every launch is off by up to that share."""
    rng, folder = random.Random(1), Path(tempfile.mkdtemp(dir="."))
    files = []
    for name, launches in zip("abcdefghijklmnop", programs, strict=False):
        noisy = [slower(launch, 1 + rng.uniform(-jitter, jitter)) for launch in launches]
        files.append(trace(folder / f"{name}.csv", *noisy))
    return files
