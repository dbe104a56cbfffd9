"""`doctor`, on machines made of stand-in programs and files, and on runs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import DATA, as_json, cli, edit, flat
from synthetic import launch, trace, traced, workload

from profcompare.doctor import frameworks, host

posix = pytest.mark.skipif(os.name != "posix", reason="the stand-ins are shell scripts")

ROCMINFO = """ROCk module is loaded
Agent 1
  Name:                    Some CPU
  Device Type:             CPU
Agent 2
  Name:                    gfx942
  Marketing Name:          AMD Instinct MI300X
  Device Type:             GPU
"""


@pytest.fixture(autouse=True)
def _bare_machine(monkeypatch, tmp_path):
    for name in os.environ:
        if name.endswith(("_DEVICES", "_THREADS", "_SIZE", "CUDA_HOME")) or "ROCM_" in name:
            monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(host, "ROOT", tmp_path)


def put(path, text=""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def program(name, script="", folder="bin"):
    put(f"{folder}/{name}", f"#!/bin/sh\n{script}\n")
    os.chmod(f"{folder}/{name}", 0o755)


def amd(level="perf_determinism", arch="gfx942"):
    program("rocminfo", f"echo '{ROCMINFO.replace('gfx942', arch)}'")
    program("rocprofv3")
    put("dev/kfd")
    put("sys/class/kfd/kfd/topology/nodes/0/properties", "simd_count 0\n")
    put("sys/class/kfd/kfd/topology/nodes/1/properties", "simd_count 1216\n")
    if level:
        put("sys/class/drm/card1/device/power_dpm_force_performance_level", f"{level}\n")


def nvidia(toolkit="13.0", admin_only=0):
    table = (DATA / "h100/nvidia-smi.txt").read_text()
    answers = f"*=name) echo NVIDIA H100;; *clocks*) echo Not Active;; *) echo '{table}';;"
    program("nvidia-smi", f'case "$1" in {answers} esac')
    program("nvcc", f"echo 'Cuda compilation tools, release {toolkit}, V{toolkit}.88'")
    program("ncu")
    put("dev/nvidiactl")
    put("proc/driver/nvidia/params", f"RmProfilingAdminOnly: {admin_only}\n")


def examined(*args):
    found = as_json("doctor", *args)
    assert all(x["remedy"] for x in found["checks"] if x["status"] == "fail")
    return {x["name"]: x for x in found["checks"]}, found["conclusions"][0]


def failing(*args):
    return [name for name, x in examined(*args)[0].items() if x["status"] == "fail"]


def test_with_no_gpu_analysis_works_and_profiling_does_not():
    assert "Analysis works here. Profiling does not" in cli("doctor").stdout
    assert failing() == ["GPU", "profilers"] and os.listdir() == []


@posix
def test_a_sound_nvidia_machine():
    nvidia()
    checks, conclusion = examined()
    assert failing() == [] and checks["GPU"]["detail"] == "1 x NVIDIA H100"
    assert checks["clocks"]["status"] == "cannot tell"
    assert conclusion["command"].startswith("ncu ")
    assert " --clock-control base --cache-control all " in conclusion["command"]


@posix
def test_the_nsys_command_runs_as_printed_and_replaces_the_last_run():
    nvidia()
    os.remove("bin/ncu")
    program("nsys", 'echo "$@" >> calls', folder="usr/local/cuda/bin")  # not on the PATH
    subprocess.run(examined()[1]["command"], shell=True, check=True)
    assert Path("calls").read_text().splitlines() == [
        "profile -f true --cuda-graph-trace=node -o run ./app",
        "stats --force-export true --force-overwrite true -r cuda_gpu_trace -f csv:mem=B "
        "-o . run.nsys-rep",
    ]


@posix
@pytest.mark.parametrize(
    ("machine", "environment", "failure"),
    [
        ({"toolkit": "14.1"}, {}, "driver and toolkit"),
        ({"admin_only": 1}, {}, "counter access"),
        ({}, {"CUDA_VISIBLE_DEVICES": ""}, "visibility"),
        ({}, {"CUDA_VISIBLE_DEVICES": "3"}, "visibility"),
        ({}, {"OMP_NUM_THREADS": "4096"}, "threads"),
    ],
)
def test_each_fault_of_a_machine(machine, environment, failure, monkeypatch):
    nvidia(**machine)
    for name, setting in environment.items():
        monkeypatch.setenv(name, setting)
    assert failing() == [failure]


@posix
def test_a_driver_that_does_not_answer_is_quoted():
    program(
        "nvidia-smi", "echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18"
    )
    assert "version mismatch" in examined()[0]["GPU"]["detail"]


@posix
def test_an_amd_machine(monkeypatch):
    amd(level="auto")
    checks, conclusion = examined()
    assert checks["GPU"]["detail"] == "1 x AMD Instinct MI300X (gfx942)"
    assert failing() == ["clocks"] and conclusion["command"].startswith("rocprofv3 ")
    monkeypatch.setattr(os, "access", lambda path, mode: "kfd" not in str(path))
    assert "usermod" in examined()[0]["device permissions"]["remedy"]


@posix
@pytest.mark.parametrize(
    ("arch", "level", "status", "remedy"),
    [
        ("gfx942", "auto", "fail", "amd-smi set --perf-determinism MHZ"),
        ("gfx942", "manual", "cannot tell", "amd-smi set --perf-determinism MHZ"),
        ("gfx942", "high", "cannot tell", "amd-smi set --perf-determinism MHZ"),
        ("gfx942", "perf_determinism", "pass", ""),
        ("gfx1030", "perf_determinism", "pass", ""),
        ("gfx1100", "auto", "fail", "amd-smi set --perf-level STABLE_STD"),
        ("gfx1151", "high", "fail", "amd-smi set --perf-level STABLE_STD"),
        ("gfx1201", "perf_determinism", "fail", "amd-smi set --perf-level STABLE_STD"),
        ("gfx1201", "profile_standard", "pass", ""),
        ("gfx1250", "perf_determinism", "pass", ""),
    ],
)
def test_amd_clocks(arch, level, status, remedy):
    amd(level, arch)
    found = examined()[0]["clocks"]
    assert (found["status"], found["remedy"].partition("sudo ")[2]) == (status, remedy)


@posix
@pytest.mark.parametrize(
    ("level", "arch", "status"),
    [
        ("AUTO", "gfx942", "fail"),
        ("DETERMINISM", "gfx942", "pass"),
        ("STABLE_STD", "gfx1100", "pass"),
        ("UNKNOWN", "gfx1100", "cannot tell"),
    ],
)
def test_amd_smi_is_asked_where_the_driver_does_not_say(level, arch, status):
    amd(level=None, arch=arch)
    answer = f"GPU: 0\n    PERF_LEVEL: AMDSMI_DEV_PERF_LEVEL_{level}"
    program("amd-smi", f"[ \"$*\" = 'metric --perf-level' ] && echo '{answer}'")
    assert examined()[0]["clocks"]["status"] == status


@posix
def test_without_rocminfo_the_driver_names_the_architecture():
    node = "simd_count 192\ngfx_target_version 110501\n"
    put("sys/class/kfd/kfd/topology/nodes/1/properties", node)
    assert examined()[0]["GPU"]["detail"] == "1 x AMD GPU (gfx1151)"


@posix
@pytest.mark.parametrize(
    ("capabilities", "status"),
    [(0, "cannot tell"), (1 << 37, "cannot tell"), (1 << 38, "pass"), (1 << 21, "pass")],
)
def test_amd_counters_are_locked_only_with_cap_perfmon(capabilities, status):
    amd()
    put("proc/self/status", f"CapPrm:\t{2**41 - 1:016x}\nCapEff:\t{capabilities:016x}\n")
    found = examined()[0]["counter access"]
    assert found["status"] == status and "CAP_PERFMON" in found["detail"]


@posix
@pytest.mark.parametrize(
    ("masks", "culprit"),
    [
        ({"HIP": "", "CUDA": ""}, None),
        ({"HIP": "0", "CUDA": "-1"}, None),
        ({"ROCR": "0", "HIP": "0,7"}, None),
        ({"ROCR": "GPU-5d2f"}, None),
        ({"HIP": "", "CUDA": "-1"}, "CUDA"),
        ({"HIP": "-1", "CUDA": "0"}, "HIP"),
        ({"HIP": "1"}, "HIP"),
        ({"ROCR": ""}, "ROCR"),
        ({"ROCR": "1"}, "ROCR"),
    ],
    ids=str,
)
def test_amd_visibility(masks, culprit, monkeypatch):
    amd()
    for runtime, value in masks.items():
        monkeypatch.setenv(f"{runtime}_VISIBLE_DEVICES", value)
    found = examined()[0]["visibility"]
    assert found["status"] == ("fail" if culprit else "pass")
    assert not culprit or found["detail"].startswith(culprit)


@posix
@pytest.mark.parametrize("named_by", ["ROCM_PATH", "ROCM_HOME", "ROCM_DIR", "rocprofv3", None])
def test_rocm_is_found_wherever_it_is_installed(named_by, monkeypatch, tmp_path):
    amd()
    os.rename("bin", "programs")
    for folder, version in {"opt/rocm": "6.4.1", "apps/rocm": "7.2.0"}.items():
        put(f"{folder}/.info/version", f"{version}\n")
        shutil.copytree("programs", f"{folder}/bin")
    if named_by == "rocprofv3":
        os.mkdir("bin")
        os.symlink("../apps/rocm/bin/rocprofv3", "bin/rocprofv3")
    elif named_by:
        monkeypatch.setenv(named_by, str(tmp_path / "apps/rocm"))
    detail = examined()[0]["driver and toolkit"]["detail"]
    assert detail.startswith("ROCm 7.2.0 " if named_by else "ROCm 6.4.1 ")


TORCH = """
import numpy, types
print("noisy log")
__version__, cuda = "9.9", types.SimpleNamespace(is_available=lambda: {available})
tensor = lambda rows, device: numpy.array(rows) * {scale}
"""


@pytest.mark.parametrize(
    ("module", "status", "detail"),
    [
        (TORCH.format(available=True, scale=1), "pass", "multiplies correctly"),
        (TORCH.format(available=True, scale=2), "fail", "wrong"),
        (TORCH.format(available=False, scale=1), "fail", "sees no GPU"),
        ("raise ImportError('libamdhip64.so')", "fail", "libamdhip64.so"),
        ("import time; time.sleep(600)", "fail", "no answer"),
    ],
    ids=["sound", "wrong", "no GPU", "broken", "hung"],
)
def test_frameworks(module, status, detail, monkeypatch, tmp_path):
    put("site/torch.py", module)
    put("site/tensorflow.py", "raise ImportError")
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.setattr(frameworks, "TIME_LIMIT", 1 if "sleep" in module else 60)
    found = examined("--frameworks")[0]["PyTorch"]
    assert found["status"] == status and detail in found["detail"]
    assert "torch" not in sys.modules


def test_a_run_is_examined_as_a_baseline():
    run = workload("a", launch(time=900_000), launch(), command="./app")
    assert failing("-p", run) == ["empty panels", "warm-up"]
    assert "Omniperf or rocprofiler-compute (2.0 or later, wide)" in flat(
        cli("doctor", "-p", run).stdout
    )
    assert "confirmation" in failing("-p", trace("t.csv", traced()))


@pytest.mark.parametrize(
    "counters",
    [
        {"GRBM_GUI_ACTIVE": 0, "SQ_BUSY_CYCLES": 0, "SQ_INSTS_VALU": 0},
        {"GRBM_GUI_ACTIVE": 0, "SQ_INSTS_VALU": 500},
        {"SQ_LDS_BANK_CONFLICT": 0, "SQ_INSTS_LDS": 0},
    ],
    ids=["nothing counted", "no cycles", "only zeros that are possible"],
)
def test_counters_written_as_zeros_are_objected_to_also_in_a_snapshot(counters):
    run = trace("zeros.csv", traced(**counters), traced(**counters))
    cli("snapshot", "-p", run, "-o", "zeros.json")
    for path in (run, "zeros.json"):
        checks, _ = examined("-p", path)
        assert checks["counters"]["status"] == checks["confirmation"]["status"] == "fail"
        assert "zeros.csv" in checks["counters"]["detail"]


def test_a_zero_among_other_counts_is_sound():
    run = trace("t.csv", traced(GRBM_GUI_ACTIVE=170_000, SQ_LDS_BANK_CONFLICT=0))
    assert "counters" not in failing("-p", run)


@pytest.mark.parametrize(
    "source", ["v3-llama-gfx1151/decode_stall_counter_collection.csv", "v3-lds-gfx950/tile-32x16"]
)
def test_a_real_run_is_objected_to_once_its_counters_are_zeros(source, copy):
    folder, name = source.split("/")
    run = copy(f"rocprof/{folder}") / name
    assert "counters" not in failing("-p", run)
    for file in list(run.rglob("*counter_collection.csv")) or [run]:
        edit(file, "Counter_Value", "0")
    assert "counters" in failing("-p", run)
    assert "can confirm" not in examined("-p", run)[0]["confirmation"]["detail"]
