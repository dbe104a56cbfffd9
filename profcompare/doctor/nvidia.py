"""The checks of a machine with NVIDIA GPUs."""

import os
import re

from profcompare.doctor import host
from profcompare.doctor.checkup import CANNOT_TELL, FAIL, PASS, Check
from profcompare.doctor.vendor import Gpus, Mask, Vendor

# The defaults for clocks have changed between releases, which would read as a change in speed.
_NCU = (
    "ncu --set full --clock-control base --cache-control all "
    "--csv --page raw --log-file run.csv ./app"
)
# Unless forced, nsys keeps the files of the last run, and exits 0. By default it also hides the
# kernels of CUDA graphs, and rounds shared memory to 1,000 bytes.
_NSYS = (
    "nsys profile -f true --cuda-graph-trace=node -o run ./app && "
    "nsys stats --force-export true --force-overwrite true "
    "-r cuda_gpu_trace -f csv:mem=B -o . run.nsys-rep"
)


def _gpus() -> Gpus:
    answer = host.ask("nvidia-smi", "--query-gpu=name", "--format=csv,noheader")
    return Gpus(answer.text.strip().splitlines()) if answer.ok else Gpus([], answer.text)


def _masks(gpus: Gpus) -> list[Mask]:
    name = "CUDA_VISIBLE_DEVICES"
    return [Mask(name, os.environ[name], among=len(gpus.models))] if name in os.environ else []


def _checks(gpus: Gpus) -> list[Check]:
    return [_versions(), _counter_access(), _clocks()]


def _versions() -> Check:
    name = "driver and toolkit"
    driver = _version(r"CUDA (?:UMD )?Version\s*: *", host.ask("nvidia-smi").text)
    toolkit = _version("release ", host.ask("nvcc", "--version").text)
    if not driver:
        return Check(name, CANNOT_TELL, "nvidia-smi names no CUDA version")
    if not toolkit:
        return Check(name, CANNOT_TELL, "nvcc was not found")
    detail = "the driver supports CUDA {}.{}, and the toolkit is {}.{}".format(*driver, *toolkit)
    if toolkit[0] > driver[0]:
        remedy = f"Upgrade the driver, or install a CUDA {driver[0]} toolkit."
        return Check(name, FAIL, detail, remedy)
    if toolkit > driver:
        remedy = "Programs run, but its PTX and its profilers may need a newer driver."
        return Check(name, CANNOT_TELL, detail, remedy)
    return Check(name, PASS, detail)


def _version(lead: str, text: str) -> tuple[int, int] | None:
    found = re.search(lead + r"(\d+)\.(\d+)", text)
    return (int(found[1]), int(found[2])) if found else None


def _counter_access() -> Check:
    name = "counter access"
    parameters = "".join(host.contents("proc/driver/nvidia/params"))
    admin_only = re.search(r"RmProfilingAdminOnly: (\d)", parameters)
    if not admin_only:
        remedy = "If ncu reports ERR_NVGPUCTRPERM, allow counters for all users."
        return Check(name, CANNOT_TELL, "the driver does not say", remedy)
    if admin_only[1] == "0":
        return Check(name, PASS, "open to all users")
    if host.may_monitor_performance():
        return Check(name, PASS, "for administrators only, which this user is")
    remedy = (
        "Use sudo (in a container, --cap-add=SYS_ADMIN), or put 'options nvidia "
        "NVreg_RestrictProfilingToAdminUsers=0' in /etc/modprobe.d and reboot."
    )
    return Check(name, FAIL, "for administrators only", remedy)


def _clocks() -> Check:
    query = "--query-gpu=clocks_throttle_reasons.applications_clocks_setting"
    answer = host.ask("nvidia-smi", query, "--format=csv,noheader")
    if answer.ok and set(answer.text.strip().splitlines()) == {"Active"}:
        return Check("clocks", PASS, "held by an application clock setting")
    detail = "nvidia-smi does not report locks; ncu fixes clocks itself, but nsys does not"
    remedy = "For traces, lock them with: sudo nvidia-smi -lgc MHZ"
    return Check("clocks", CANNOT_TELL, detail, remedy)


NVIDIA = Vendor(
    gpus=_gpus,
    masks=_masks,
    devices=("dev/nvidiactl", "dev/nvidia[0-9]*"),
    device_remedy="Join the group that owns it, or start the container with --gpus all.",
    profilers={"ncu": _NCU, "nsys": _NSYS},
    checks=_checks,
)
