"""Writes sample/nightly: sixteen synthetic runs of three invented kernels. No GPU made them."""

import csv
import random
from pathlib import Path

NIGHTS, GHZ, ENGINES = 16, 1.7, 8
MACHINE = {
    "command": "synthetic: made by sample/make_nightly.py",
    **{"gpu_model": "MI210", "gpu_arch": "gfx90a", "cu_per_gpu": 104, "se_per_gpu": ENGINES},
    **{"max_sclk": 1700, "max_mclk": 1600},
}


def kernels(night):
    """The time and the vector instructions of each."""
    more_work = 1.18 if night >= 12 else 1
    return {
        "gemm": (800_000 * more_work, 36_000_000 * more_work),
        "softmax": (200_000 * 1.02 ** min(max(night - 2, 0), 7), 4_000_000),
        "layer_norm": (90_000 * (1.6 if night == 4 else 1), 1_500_000),
    }


def launches(night):
    rng, clock = random.Random(night), 10**12
    for number, (kernel, (typical, instructions)) in enumerate(kernels(night).items()):
        time = round(typical * rng.gauss(1, 0.004))
        yield {
            **{"Dispatch_ID": number, "Kernel_Name": kernel, "GPU_ID": 0},
            **{"Grid_Size": 1 << 20, "Workgroup_Size": 256, "Arch_VGPR": 48},
            **{"Start_Timestamp": clock, "End_Timestamp": clock + time},
            "GRBM_GUI_ACTIVE": round(time * GHZ),
            "SQ_BUSY_CYCLES": round(time * GHZ * ENGINES),
            "SQ_WAVES": 1 << 14,
            "SQ_INSTS": round(instructions * 1.2),
            "SQ_INSTS_VALU": round(instructions),
        }
        clock += time + 5_000


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    for night in range(1, NIGHTS + 1):
        folder = Path(__file__).parent / f"nightly/night{night:02}"
        write(folder / "sysinfo.csv", [MACHINE])
        write(folder / "pmc_perf.csv", list(launches(night)))
