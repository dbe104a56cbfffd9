"""Synthetic profiles of any size. They are good for time and memory, not for verdicts."""

import csv
import gzip
import os
import re
import shutil
import zlib
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

_METRICS = Path(__file__).resolve().parents[1] / "configs/metrics"
_COUNTER = re.compile(r"\b(?:SQC?|T[AD]|TC[CP]|SPI|CP[CF]|GRBM)_\w+(?:\[\w+\])?")
_CHANNELS = 128
_PASSES = 12
_ROWS_AT_ONCE = 2000
_MI300X = {
    "command": "synthetic: made by benchmarks/profiles.py",
    **{"gpu_model": "MI300X", "gpu_arch": "gfx942", "num_xcd": 8, "total_l2_chan": _CHANNELS},
    **{"cu_per_gpu": 304, "se_per_gpu": 32, "max_sclk": 2100, "max_mclk": 1300},
}
_LAUNCH = {
    **{"GPU_ID": 2, "Grid_Size": 1 << 20, "Workgroup_Size": 256, "LDS_Per_Workgroup": 0},
    **{"Scratch_Per_Workitem": 0, "Arch_VGPR": 32, "Accum_VGPR": 0, "SGPR": 48},
}
_TRACED_LAUNCH = {
    **{"Kind": "KERNEL_DISPATCH", "Agent_Id": "Agent 2", "Queue_Id": 1, "Thread_Id": 4242},
    **{"LDS_Block_Size": 0, "Scratch_Size": 0, "VGPR_Count": 32, "Accum_VGPR_Count": 0},
    **{"SGPR_Count": 48, "Workgroup_Size_X": 256, "Workgroup_Size_Y": 1, "Workgroup_Size_Z": 1},
    **{"Grid_Size_X": 65536, "Grid_Size_Y": 1, "Grid_Size_Z": 1},
}


def made_up_counters():
    """All that the catalogue names, on every channel, each with a value that its name fixes."""
    named = set()
    for file in _METRICS.glob("*.yaml"):
        named.update(_COUNTER.findall(file.read_text(encoding="utf-8")))
    names = []
    for name in sorted(named):
        if name.endswith("[n]"):
            names += [name.replace("[n]", f"[{channel}]") for channel in range(_CHANNELS)]
        elif "[" not in name:
            names.append(name)
    return {name: zlib.crc32(name.encode()) % 10_000 for name in names}


def counters_of(workload):
    """Those of a real workload's first dispatch."""
    with open(workload / "pmc_perf.csv", newline="", encoding="utf-8") as file:
        first = next(csv.DictReader(file))
    return {name: float(text) for name, text in first.items() if _COUNTER.fullmatch(name)}


def write_trace(path, dispatches, kernels, seed):
    """A kernel trace of rocprofv3."""
    launches = _launches(dispatches, kernels, _TRACED_LAUNCH, np.random.default_rng(seed))
    launches = launches.rename_columns({"Dispatch_ID": "Dispatch_Id"})
    launches = launches.append_column("Correlation_Id", launches["Dispatch_Id"])
    launches = launches.append_column("Kernel_Id", pa.array(np.arange(dispatches) % kernels))
    pyarrow.csv.write_csv(launches, path)


def write_wide(folder, counters, dispatches, kernels, seed):
    """A workload of rocprofiler-compute with a column for each counter."""
    rng = np.random.default_rng(seed)
    _write_machine(folder)
    launches = _launches(dispatches, kernels, _LAUNCH, rng)
    names = [*launches.column_names, *counters]
    with open(folder / "pmc_perf.csv", "wb") as file:
        for batch in launches.to_batches(_ROWS_AT_ONCE):
            columns = [*batch.columns, *_noisy(counters, len(batch), rng).T]
            _append(file, pa.table(columns, names))


def write_long(folder, counters, dispatches, kernels, seed):
    """A workload with a row for each dispatch and counter, in a gzipped file for each pass."""
    rng = np.random.default_rng(seed)
    _write_machine(folder)
    launches = _launches(dispatches, kernels, _LAUNCH, rng)
    for number in range(_PASSES):
        of_pass = dict(list(counters.items())[number::_PASSES])
        with gzip.open(folder / f"results_pmc_perf_{number}.csv.gz", "wb", compresslevel=1) as file:
            for batch in launches.to_batches(_ROWS_AT_ONCE):
                rows = batch.take(np.repeat(np.arange(len(batch)), len(of_pass)))
                rows = rows.append_column("Counter_Name", pa.array(list(of_pass) * len(batch)))
                values = _noisy(of_pass, len(batch), rng).ravel()
                _append(file, rows.append_column("Counter_Value", pa.array(values)))


def write_ranks(folder, workload, ranks):
    for rank in range(ranks):
        shutil.copytree(workload, folder / f"rank{rank}", copy_function=os.link)


def _write_machine(folder):
    folder.mkdir()
    pyarrow.csv.write_csv(pa.Table.from_pylist([_MI300X]), folder / "sysinfo.csv")


def _launches(count, kernels, facts, rng):
    """The kernels take turns, each with a time of its own."""
    ids = np.arange(count)
    kernel = ids % kernels
    names = pa.array(f"void synthetic_{n}<float, 4>(float const*, float*)" for n in range(kernels))
    duration = ((5000 + 40 * kernel) * rng.normal(1, 0.02, count)).astype(int)
    end = 10**15 + np.cumsum(duration + 2000)
    columns = {"Dispatch_ID": ids + 1, "Kernel_Name": names.take(kernel)}
    columns |= {name: pa.repeat(value, count) for name, value in facts.items()}
    return pa.table(columns | {"Start_Timestamp": end - duration, "End_Timestamp": end})


def _noisy(counters, dispatches, rng):
    """A row for each dispatch, within about 2% of the counters' values."""
    noise = rng.normal(1, 0.02, (dispatches, len(counters)))
    return np.rint(noise * list(counters.values())).astype(np.int64)


def _append(file, rows):
    settings = pyarrow.csv.WriteOptions(include_header=file.tell() == 0)
    pyarrow.csv.write_csv(rows, file, settings)
