"""Writes the two synthetic sample workloads, in the layout of Omniperf 1.0.6.

    python sample/make_workloads.py [OUTPUT_FOLDER]

Instruction and register counts come from vcopy.cpp as hipcc compiles it for gfx90a. Everything
else comes from a simple model of a copy at memory speed on an MI210, with seeded noise.
"""

import csv
import os
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

HERE = Path(__file__).parent
ITEMS, BLOCK, WAVE, WORD = 1 << 20, 256, 64, 8
CUS, ENGINES, CHANNELS, GHZ, COPY_GB_PER_S = 104, 8, 32, 1.7, 1100
OVERHEAD_CYCLES = 4000

SYSINFO = {
    **{"workload_name": "vcopy", "command": "synthetic: modelled by sample/make_workloads.py"},
    **{"host_name": "synthetic", "host_rocmver": "5.2.3", "gpu_soc": "gfx90a", "name": "mi200"},
    **{"numSE": ENGINES, "numCU": CUS, "numSIMD": 4, "waveSize": WAVE, "maxWavesPerCU": 32},
    **{"maxWorkgroupSize": 1024, "L1": 16, "L2": 8192, "sclk": 1700, "mclk": 1600},
    **{"L2Banks": CHANNELS, "numSQC": 56, "hbmBW": 1638.4, "ip_blocks": "SQ|LDS|TA|TCP|TCC|SPI"},
}
# The first pattern that matches an instruction gives its kind.
KINDS = {
    "SMEM": "s_load",
    "BRANCH": "s_c?branch",
    "OTHER": "s_waitcnt|s_endpgm|s_nop",
    "SALU": "s_",
    "VMEM_RD": "global_load",
    "VMEM_WR": "global_store",
    "VALU": "v_",
}
# What a failed counter read leaves behind, and what Omniperf 1.0.6 could not compare.
EMPTY = {"vecCopy": ["TCC_EA_WRREQ_LEVEL_sum"], "vecCopy_nocheck": ["SQ_WAIT_INST_ANY"]}


def compiled_kernels():
    """By name: the count of each kind of instruction, and the registers."""
    command = ["hipcc", "--offload-arch=gfx90a", "-O2", "-S", "--cuda-device-only", "-o", "-"]
    assembly = subprocess.check_output(
        [*command, HERE / "vcopy.cpp"], env=os.environ | {"HIP_PLATFORM": "amd"}, text=True
    )
    pattern = r"^_Z\d+(vecCopy\w*?)PKdPdi:(.*?s_endpgm).*?NumSgprs: (\d+).*?NumVgprs: (\d+)"
    kernels = {}
    for name, body, sgprs, vgprs in re.findall(pattern, assembly, re.DOTALL | re.MULTILINE):
        opcodes = re.findall(r"^\t([a-z]\w+)", body, re.MULTILINE)
        kinds = Counter(next(k for k, x in KINDS.items() if re.match(x, op)) for op in opcodes)
        kinds["INT64"] = sum(op.startswith("v_") and op.endswith("64") for op in opcodes)
        kinds["INT32"] = sum(bool(re.match(r"v_.*_[iu]32", op)) for op in opcodes)
        # Registers are allocated in blocks of 8 and 16.
        kernels[name] = kinds, -(-int(vgprs) // 8) * 8, -(-int(sgprs) // 16) * 16
    return kernels


def counters(kinds, noisy):
    """Every work-item is in bounds, so each wave runs each instruction once."""
    waves, size = ITEMS // WAVE, ITEMS * WORD
    busy = 2 * size / COPY_GB_PER_S * GHZ
    executed = {kind: waves * kinds[kind] for kind in (*KINDS, "INT32", "INT64")}
    total, memory = sum(executed[kind] for kind in KINDS), executed["VMEM_RD"] + executed["VMEM_WR"]
    resident = busy * CUS * 27  # of 32 wave slots
    cycles, requests = noisy(busy + OVERHEAD_CYCLES), size // 64
    floats = [f"{op}_F{bits}" for op in ("ADD", "MUL", "FMA", "TRANS") for bits in (16, 32, 64)]
    matrix = [f"MFMA_MOPS_{kind}" for kind in ("I8", "F16", "BF16", "F32", "F64")]
    unused = [f"SQ_INSTS_VALU_{name}" for name in (*floats, *matrix, "CVT")]
    unused += ["SQ_INSTS_MFMA", "SQ_INSTS_LDS", "SQ_INSTS_FLAT_LDS_ONLY", "SQ_LDS_IDX_ACTIVE"]
    unused += ["SQ_LDS_BANK_CONFLICT", "SQ_VALU_MFMA_BUSY_CYCLES", "SQ_ACTIVE_INST_VMEM"]
    unused += ["SQ_WAVES_SAVED", "SQ_WAVES_RESTORED", "TA_BUFFER_WAVEFRONTS_sum"]
    unused += ["TCP_TCC_ATOMIC_WITH_RET_REQ_sum", "TCP_TCC_ATOMIC_WITHOUT_RET_REQ_sum"]
    return dict.fromkeys([*unused, "TCC_EA_RDREQ_32B_sum"], 0) | {
        **{f"SQ_INSTS_{kind}": executed[kind] for kind in KINDS if kind != "OTHER"},
        **{f"SQ_INSTS_VALU_{kind}": executed[kind] for kind in ("INT32", "INT64")},
        **dict.fromkeys(["SQ_WAVES", "SPI_CSN_WAVE"], waves),
        **dict.fromkeys(["GRBM_GUI_ACTIVE", "GRBM_COUNT"], cycles),
        **dict.fromkeys(["SQ_INSTS", "SQ_ACTIVE_INST_ANY"], total),
        **dict.fromkeys(
            ["SQ_INSTS_VMEM", "SQ_ACTIVE_INST_FLAT", "TA_TOTAL_WAVEFRONTS_sum"], memory
        ),
        **dict.fromkeys(["TCP_TCC_READ_REQ_sum", "TCP_TCC_WRITE_REQ_sum"], requests),
        **dict.fromkeys(["TCC_EA_RDREQ_sum", "TCC_EA_RDREQ_DRAM_sum"], requests),
        **dict.fromkeys(["TCC_EA_WRREQ_sum", "TCC_EA_WRREQ_64B_sum"], requests),
        "SPI_CSN_NUM_THREADGROUPS": ITEMS // BLOCK,
        "SQ_BUSY_CYCLES": noisy(busy * ENGINES),
        "SQ_BUSY_CU_CYCLES": noisy(busy * CUS * 0.97),
        "SQ_WAVE_CYCLES": noisy(resident / 4),
        "SQ_WAIT_ANY": noisy(resident / 4 * 0.9),
        "SQ_WAIT_INST_ANY": noisy(resident / 4 * 0.07),
        "SQ_ACTIVE_INST_VALU": executed["VALU"],
        "SQ_ACTIVE_INST_SCA": executed["SALU"] + executed["SMEM"],
        "SQ_ACTIVE_INST_MISC": executed["BRANCH"],
        "SQ_THREAD_CYCLES_VALU": executed["VALU"] * WAVE,
        "TCP_TOTAL_ACCESSES_sum": 2 * ITEMS,
        "TCP_TOTAL_CACHE_ACCESSES_sum": 4 * requests,
        "TCC_REQ_sum": 1.5 * requests,
        "TCC_HIT_sum": noisy(0.5 * requests, 0.001),
        "TCC_MISS_sum": noisy(requests, 0.001),
        "TCC_EA_RDREQ_LEVEL_sum": noisy(550 * requests),
        "TCC_EA_WRREQ_LEVEL_sum": noisy(250 * requests),
        "SQ_ACCUM_PREV_HIRES": noisy(resident),
        "ns": noisy(busy / GHZ + 1000),
    }


def write(path, row):
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([row, row.values()])


def main(output):
    rng = random.Random(65)
    for name, (kinds, vgprs, sgprs) in compiled_kernels().items():
        values = counters(kinds, lambda value, spread=0.01: value * rng.gauss(1, spread))
        values = {counter: round(value) for counter, value in values.items()}
        launch = {"Index": 0, "KernelName": f"{name}(double const*, double*, int) [clone .kd]"}
        launch |= {"gpu-id": 0, "grd": ITEMS, "wgr": BLOCK, "lds": 0, "scr": 0}
        launch |= {"vgpr": vgprs, "sgpr": sgprs}
        times = {"BeginNs": 10**12, "EndNs": 10**12 + values.pop("ns")}
        level = {"SQ_ACCUM_PREV_HIRES": values.pop("SQ_ACCUM_PREV_HIRES")}
        folder = output / f"vcopy_{name}" / "mi200"
        folder.mkdir(parents=True, exist_ok=True)
        write(folder / "sysinfo.csv", SYSINFO)
        write(folder / "timestamps.csv", launch | times)
        write(folder / "SQ_LEVEL_WAVES.csv", launch | level)
        write(folder / "pmc_perf.csv", launch | values | dict.fromkeys(EMPTY[name], "") | times)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else HERE / "workloads")
