"""Each file in tests/golden is a command line and what it prints. To add one, write the line."""

import random
import shutil

import pytest
from goldens import expect, transcript
from support import DATA, ROOT, SAMPLE
from synthetic import launch, trace, traced, workload


def jittered(seed, *kernels):
    """Twelve rounds of these launches, each within 1% of its time."""
    rng = random.Random(seed)
    return [
        one | {"time": round(one["time"] * rng.uniform(0.99, 1.01))}
        for _ in range(12)
        for one in kernels
    ]


def write_synthetic_runs(folder):
    gemm, norm, copy = traced("gemm", 400_000), traced("norm", 30_000), traced("copy", 50_000)
    slower = traced("gemm", 480_000, Arch_VGPR=96)
    for number in (1, 2, 3):
        trace(folder / f"base{number}.csv", *jittered(number, gemm, norm, copy))
        trace(folder / f"slower{number}.csv", *jittered(10 + number, slower, norm, copy))
    renamed = traced("gemm_v2", 300_000)
    trace(folder / "edited.csv", *jittered(20, renamed, norm, norm, traced("fill", 9_000)))
    large = traced("gemm", 900_000, Grid_Size=131072)
    trace(folder / "mixed.csv", *jittered(21, gemm, large, norm, copy))
    trace(folder / "few.csv", traced("gemm", 9_000_000), gemm, traced("norm", 40_000), copy)
    for rank, time in enumerate((400_000, 404_000, 520_000)):
        trace(folder / f"job/rank{rank}/trace.csv", *jittered(rank, traced("gemm", time), norm))
    workload(folder / "lean", launch(), launch("scan"))
    spilling = launch(time=150_000, Scratch_Per_Workitem=64, SQ_INSTS_VALU=1_400_000)
    workload(folder / "heavy", spilling, launch("scan", 130_000, cycles_of=100_000))
    workload(folder / "mi100", launch(), launch("scan"), gpu_arch="gfx908", gpu_model="MI100")


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("golden")
    shutil.copytree(DATA, folder, dirs_exist_ok=True)
    for name, run in zip(("checked", "unchecked"), SAMPLE, strict=True):
        shutil.copytree(run, folder / name)
    write_synthetic_runs(folder / "synthetic")
    return folder


@pytest.mark.parametrize("golden", sorted(ROOT.glob("tests/golden/*.txt")), ids=lambda x: x.stem)
def test_golden(golden, inputs, update_goldens, monkeypatch):
    monkeypatch.chdir(inputs)
    prompt = golden.read_text(encoding="utf-8").partition("\n")[0]
    expect(golden, f"{prompt}\n{transcript(prompt.removeprefix('$ '))}", update_goldens)
