"""`doctor`, on machines made of stand-in programs and files, and on runs."""

import os
import sys
from pathlib import Path

import pytest
from support import DATA, as_json, cli, flat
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
        if name.endswith(("_DEVICES", "_THREADS", "_SIZE", "ROCM_PATH", "CUDA_HOME")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(host, "ROOT", tmp_path)


def put(path, text=""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def program(name, script=""):
    put(f"bin/{name}", f"#!/bin/sh\n{script}\n")
    os.chmod(f"bin/{name}", 0o755)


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
    program("rocminfo", f"echo '{ROCMINFO}'")
    program("rocprofv3")
    put("dev/kfd")
    put("sys/class/drm/card1/device/power_dpm_force_performance_level", "auto\n")
    checks, conclusion = examined()
    assert checks["GPU"]["detail"] == "1 x AMD Instinct MI300X (gfx942)"
    assert failing() == ["clocks"] and conclusion["command"].startswith("rocprofv3 ")
    monkeypatch.setattr(os, "access", lambda path, mode: "kfd" not in str(path))
    assert "usermod" in examined()[0]["device permissions"]["remedy"]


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
