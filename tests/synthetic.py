"""Synthetic profiles with round numbers, so that expected values can be worked out by hand."""

import csv
import gzip
from pathlib import Path

GHZ, ENGINES = 1.7, 8
SYSINFO = {
    "command": "synthetic test data",
    "gpu_model": "MI210",
    "gpu_arch": "gfx90a",
    "cu_per_gpu": 104,
    "simd_per_cu": 4,
    "se_per_gpu": ENGINES,
    "wave_size": 64,
    "max_waves_per_cu": 32,
    "max_sclk": 1700,
    "max_mclk": 1600,
    "num_xcd": 1,
    "gpu_l1": 16,
    "gpu_l2": 8192,
    "total_l2_chan": 32,
    "lds_banks_per_cu": 32,
    "sqc_per_gpu": 56,
    "pipes_per_gpu": 4,
}
FACTS = {
    "GPU_ID": 2,
    "Grid_Size": 65536,
    "Workgroup_Size": 256,
    "LDS_Per_Workgroup": 0,
    "Scratch_Per_Workitem": 0,
    "Arch_VGPR": 32,
    "Accum_VGPR": 0,
    "SGPR": 16,
}
COUNTERS = {
    "SQ_WAVES": 1024,
    "SQ_INSTS": 2_000_000,
    "SQ_INSTS_VALU": 1_000_000,
    "SQ_INSTS_SALU": 500_000,
    "SQ_INSTS_MFMA": 0,
    "TCC_HIT_sum": 750_000,
    "TCC_MISS_sum": 250_000,
}
_DESCRIBING = ("Dispatch_ID", "Kernel_Name", *FACTS, "Start_Timestamp", "End_Timestamp")


def traced(kernel="gemm", time=100_000, **columns):
    return {"Kernel_Name": kernel, **FACTS, "time": time, **columns}


def launch(kernel="gemm", time=100_000, cycles_of=None, **columns):
    """With counters. Its cycle counters agree with its time, or else with `cycles_of`."""
    cycles = round((cycles_of or time) * GHZ)
    witnesses = {"GRBM_GUI_ACTIVE": cycles, "SQ_BUSY_CYCLES": cycles * ENGINES}
    return traced(kernel, time, **COUNTERS | witnesses | columns)


def timed(launches, clock=10**12):
    """As rows of a wide table."""
    rows = []
    for number, one in enumerate(launches):
        columns = {name: cell for name, cell in one.items() if name != "time"}
        times = {"Start_Timestamp": clock, "End_Timestamp": clock + one["time"]}
        rows.append({"Dispatch_ID": number, **columns, **times})
        clock += one["time"] + 1000
    return rows


def lengthened(rows, only=None):
    """A row per dispatch and counter."""
    return [
        {**{name: one[name] for name in _DESCRIBING}, "Counter_Name": name, "Counter_Value": cell}
        for one in rows
        for name, cell in one.items()
        if name not in _DESCRIBING and (only is None or name in only)
    ]


def write(path, rows, **dialect):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "wt", newline="", encoding="utf-8") as file:
        header = list(dict.fromkeys(name for one in rows for name in one))
        writer = csv.DictWriter(file, header, **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def machine(folder, **sysinfo):
    return write(Path(folder, "sysinfo.csv"), [SYSINFO | sysinfo]).parent


def workload(folder, *launches, **sysinfo):
    write(Path(folder, "pmc_perf.csv"), timed(launches or [launch()]))
    return machine(folder, **sysinfo)


def trace(path, *launches):
    return write(path, timed(launches))
