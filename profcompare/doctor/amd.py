"""The checks of a machine with AMD GPUs."""

import os
import re

from profcompare.doctor import host
from profcompare.doctor.checkup import CANNOT_TELL, FAIL, PASS, Check
from profcompare.doctor.vendor import Gpus, Mask, Vendor

# From gfx1100 up to gfx1250, some counters stay at 0 outside the levels meant for profiling.
_GATES_COUNTERS = re.compile(r"gfx(11[0-9a-f]|12[0-4])[0-9a-f]\b")
_FOR_PROFILING = {"profile_standard", "profile_peak", "profile_min_sclk", "profile_min_mclk"}
_STEADY = {"perf_determinism", *_FOR_PROFILING}


def _gpus() -> Gpus:
    answer = host.ask("rocminfo")
    agents = re.split(r"\nAgent \d+", answer.text)[1:] if answer.ok else []
    models = [_model(agent) for agent in agents if re.search(r"Device Type:\s*GPU", agent)]
    # rocminfo comes with the compiler too, so its failure alone does not mean that there is a GPU.
    has_failed = not answer.ok and host.files("dev/kfd")
    return Gpus(models or _drivers_gpus(), complaint=answer.text if has_failed else "")


def _model(agent: str) -> str:
    """Its first name is the architecture, and the second, if any, the one it is sold under."""
    names = re.findall(r"(?m)^\s*(?:Marketing )?Name:[ \t]*(\S.*?)\s*$", agent)[:2]
    return f"{names[-1]} ({names[0]})" if names else "AMD GPU"


def _drivers_gpus() -> list[str]:
    """All of them, whatever a variable hides."""
    models = []
    for node in host.contents("sys/class/kfd/kfd/topology/nodes/*/properties"):
        if not re.search(r"simd_count [1-9]", node):  # a CPU
            continue
        version = re.search(r"gfx_target_version (\d+)(\d\d)(\d\d)", node)
        arch = f" (gfx{version[1]}{int(version[2]):x}{int(version[3]):x})" if version else ""
        models.append(f"AMD GPU{arch}")
    return models


def _masks(gpus: Gpus) -> list[Mask]:
    """ROCr's applies first, and rocminfo has applied it. HIP chooses from what is left."""
    masks = []
    name = "ROCR_VISIBLE_DEVICES"
    if name in os.environ:
        masks.append(Mask(name, os.environ[name], among=len(_drivers_gpus()) or None))
    for name in ("HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"):
        if os.environ.get(name):  # HIP takes the first that is not empty
            masks.append(Mask(name, os.environ[name], among=len(gpus.models)))
            break
    return masks


def _checks(gpus: Gpus) -> list[Check]:
    rocminfo = host.ask("rocminfo")
    return [_versions(rocminfo), _counter_access(rocminfo), _clocks(gpus)]


def _versions(rocminfo: host.Answer) -> Check:
    name = "driver and toolkit"
    if rocminfo.ok:
        driver = "".join(host.contents("sys/module/amdgpu/version")) or "of the kernel"
        return Check(name, PASS, f"ROCm {_rocm_version()} opens the amdgpu driver {driver}")
    if not rocminfo.text:
        return Check(name, CANNOT_TELL, "rocminfo was not found", "Install ROCm, or set ROCM_PATH.")
    remedy = "Check device permissions, then install the amdgpu driver that goes with this ROCm."
    return Check(name, FAIL, f"rocminfo fails: {rocminfo.text.splitlines()[-1]}", remedy)


def _rocm_version() -> str:
    for folder in host.rocm_folders():
        if version := host.read(folder / ".info/version"):
            return version
    return "of unknown version"


def _counter_access(rocminfo: host.Answer) -> Check:
    name = "counter access"
    if not rocminfo.ok:
        return Check(name, CANNOT_TELL, "the device could not be opened")
    if host.may_monitor_performance():
        return Check(name, PASS, "with CAP_PERFMON, the profiler has the GPU's counters to itself")
    detail = "counters work, but without CAP_PERFMON another profiler on this GPU can skew them"
    remedy = "On a shared GPU, use sudo (in a container, --cap-add=PERFMON)."
    return Check(name, CANNOT_TELL, detail, remedy)


def _clocks(gpus: Gpus) -> Check:
    name = "clocks"
    levels = _performance_levels()
    if not levels:
        return Check(name, CANNOT_TELL, "the performance level could not be read")
    detail = f"the performance level is {', '.join(sorted(levels))}"
    gated = _GATES_COUNTERS.search(" ".join(gpus.models))
    if gated and not levels <= _FOR_PROFILING:
        detail += f", at which some counters of {gated[0]} stay at 0"
        return Check(name, FAIL, detail, "Set it with: sudo amd-smi set --perf-level STABLE_STD")
    if levels <= _STEADY:
        return Check(name, PASS, detail)
    remedy = "Fix them with: sudo amd-smi set --perf-determinism MHZ"
    if "auto" in levels:
        return Check(name, FAIL, detail, remedy)
    return Check(name, CANNOT_TELL, f"{detail}, which need not hold them steady", remedy)


def _performance_levels() -> set[str]:
    """Under the driver's names for them."""
    if levels := host.contents("sys/class/drm/card*/device/power_dpm_force_performance_level"):
        return set(levels)
    text = host.ask("amd-smi", "metric", "--perf-level").text.lower()
    text = text.replace("stable_std", "profile_standard").replace("stable_", "profile_")
    text = text.replace("level_determinism", "level_perf_determinism")
    return set(re.findall(r"amdsmi_dev_perf_level_(\w+)", text)) - {"unknown"}


AMD = Vendor(
    gpus=_gpus,
    masks=_masks,
    devices=("dev/kfd", "dev/dri/renderD*"),
    device_remedy="Run 'sudo usermod -aG render,video $USER' and log in again.",
    profilers={
        "rocprof-compute": "rocprof-compute profile -n run -- ./app",
        "omniperf": "omniperf profile -n run -- ./app",
        "rocprofv3": "rocprofv3 --kernel-trace -d run -- ./app",
        "rocprofv2": "rocprofv2 --kernel-trace -d run ./app",
        "rocprof": "rocprof --timestamp on -o run.csv ./app",
    },
    checks=_checks,
)
