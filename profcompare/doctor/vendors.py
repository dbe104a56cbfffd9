"""What differs between AMD and NVIDIA machines."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from profcompare.doctor import host
from profcompare.doctor.checkup import CANNOT_TELL, FAIL, PASS, Check

_SYS_ADMIN, _PERFMON = 1 << 21, 1 << 38


@dataclass(frozen=True)
class Vendor:
    gpus: Callable[[], tuple[list[str], str]]  # the models, or else what went wrong
    variables: tuple[str, ...]
    devices: tuple[str, ...]
    device_remedy: str
    profilers: dict[str, str]  # with the command that makes a file for us, the best first
    checks: tuple[Callable[[], Check], ...]


def _nvidia_gpus() -> tuple[list[str], str]:
    ran, said = host.ask("nvidia-smi", "--query-gpu=name", "--format=csv,noheader")
    return (said.strip().splitlines(), "") if ran else ([], said)


def _nvidia_versions() -> Check:
    name = "driver and toolkit"
    driver = re.search(r"CUDA (?:UMD )?Version\s*: *(\d+)\.(\d+)", host.ask("nvidia-smi")[1])
    toolkit = re.search(r"release (\d+)\.(\d+)", host.ask("nvcc", "--version")[1])
    if not driver or not toolkit:
        return Check(
            name,
            CANNOT_TELL,
            "nvcc was not found" if driver else "nvidia-smi names no CUDA version",
        )
    supported, installed = (".".join(version.groups()) for version in (driver, toolkit))
    detail = f"the driver supports CUDA {supported}, and the toolkit is {installed}"
    if int(toolkit[1]) > int(driver[1]):
        return Check(
            name, FAIL, detail, f"Upgrade the driver, or install a CUDA {driver[1]} toolkit."
        )
    if toolkit[1] == driver[1] and int(toolkit[2]) > int(driver[2]):
        return Check(
            name,
            CANNOT_TELL,
            detail,
            "Programs run, but its PTX and its profilers may need a newer driver.",
        )
    return Check(name, PASS, detail)


def _nvidia_counters() -> Check:
    name = "counter access"
    setting = re.search(
        r"RmProfilingAdminOnly: (\d)", "".join(host.contents("proc/driver/nvidia/params"))
    )
    if not setting:
        return Check(
            name,
            CANNOT_TELL,
            "the driver does not say",
            "If ncu reports ERR_NVGPUCTRPERM, allow counters for all users.",
        )
    if setting[1] == "0":
        return Check(name, PASS, "open to all users")
    powers = re.search(r"CapEff:\s*(\w+)", "".join(host.contents("proc/self/status")))
    if powers and int(powers[1], 16) & (_SYS_ADMIN | _PERFMON):
        return Check(name, PASS, "for administrators only, which this user is")
    return Check(
        name,
        FAIL,
        "for administrators only",
        "Use sudo (in a container, --cap-add=SYS_ADMIN), or put 'options nvidia "
        "NVreg_RestrictProfilingToAdminUsers=0' in /etc/modprobe.d and reboot.",
    )


def _nvidia_clocks() -> Check:
    query = "--query-gpu=clocks_throttle_reasons.applications_clocks_setting"
    ran, said = host.ask("nvidia-smi", query, "--format=csv,noheader")
    if ran and set(said.strip().splitlines()) == {"Active"}:
        return Check("clocks", PASS, "held by an application clock setting")
    return Check(
        "clocks",
        CANNOT_TELL,
        "nvidia-smi does not report locks; ncu fixes clocks itself, but nsys does not",
        "For traces, lock them with: sudo nvidia-smi -lgc MHZ",
    )


def _amd_gpus() -> tuple[list[str], str]:
    ran, said = host.ask("rocminfo")
    agents = [x for x in re.split(r"\nAgent \d+", said)[1:] if re.search(r"Device Type:\s*GPU", x)]
    names = [
        re.findall(r"(?m)^\s*(?:Marketing )?Name:[ \t]*(\S.*?)\s*$", agent)[:2] for agent in agents
    ]
    if ran and agents:
        return [f"{found[-1]} ({found[0]})" if found else "AMD GPU" for found in names], ""
    # rocminfo comes with the compiler too, so its failure alone does not mean that there is a GPU.
    nodes = host.contents("sys/class/kfd/kfd/topology/nodes/*/properties")
    gpus = ["AMD GPU" for node in nodes if re.search(r"simd_count [1-9]", node)]
    return gpus, said if host.files("dev/kfd") else ""


def _amd_versions() -> Check:
    name = "driver and toolkit"
    rocm = next(iter(host.contents("opt/rocm/.info/version")), "of unknown version")
    driver = next(iter(host.contents("sys/module/amdgpu/version")), "of the kernel")
    ran, said = host.ask("rocminfo")
    if ran:
        return Check(name, PASS, f"ROCm {rocm} opens the amdgpu driver {driver}")
    if not said:
        return Check(name, CANNOT_TELL, "rocminfo was not found", "Install ROCm, or set ROCM_PATH.")
    remedy = "Check device permissions, then install the amdgpu driver that goes with this ROCm."
    return Check(name, FAIL, f"rocminfo fails: {said.splitlines()[-1]}", remedy)


def _amd_counters() -> Check:
    if host.ask("rocminfo")[0]:
        return Check("counter access", PASS, "AMD needs no right beyond access to the device")
    return Check("counter access", CANNOT_TELL, "the device could not be opened")


def _amd_clocks() -> Check:
    levels = host.contents("sys/class/drm/card*/device/power_dpm_force_performance_level")
    levels = levels or re.findall(
        r"Performance Level: (\w+)", host.ask("rocm-smi", "--showperflevel")[1]
    )
    detail = f"the performance level is {', '.join(sorted(set(levels)))}"
    if not levels:
        return Check("clocks", CANNOT_TELL, "the performance level could not be read")
    if "auto" in levels:
        return Check(
            "clocks", FAIL, detail, "Fix them with: sudo rocm-smi --setperfdeterminism MHZ"
        )
    return Check("clocks", PASS, detail)


NVIDIA = Vendor(
    _nvidia_gpus,
    ("CUDA_VISIBLE_DEVICES",),
    ("dev/nvidiactl", "dev/nvidia[0-9]*"),
    "Join the group that owns it, or start the container with --gpus all.",
    {
        "ncu": "ncu --set full --csv --page raw --log-file run.csv ./app",
        "nsys": "nsys profile -o run ./app && "
        "nsys stats -r cuda_gpu_trace -f csv -o . run.nsys-rep",
    },
    (_nvidia_versions, _nvidia_counters, _nvidia_clocks),
)
AMD = Vendor(
    _amd_gpus,
    ("ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"),
    ("dev/kfd", "dev/dri/renderD*"),
    "Run 'sudo usermod -aG render,video $USER' and log in again.",
    {
        "rocprof-compute": "rocprof-compute profile -n run -- ./app",
        "omniperf": "omniperf profile -n run -- ./app",
        "rocprofv3": "rocprofv3 --kernel-trace -d run -- ./app",
        "rocprofv2": "rocprofv2 --kernel-trace -d run ./app",
        "rocprof": "rocprof --timestamp on -o run.csv ./app",
    },
    (_amd_versions, _amd_counters, _amd_clocks),
)
