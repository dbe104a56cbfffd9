"""Is this machine ready to profile?"""

import os
from collections import Counter
from collections.abc import Iterator

from profcompare.doctor import frameworks, host
from profcompare.doctor.checkup import CANNOT_TELL, FAIL, PASS, Check, Checkup
from profcompare.doctor.vendors import AMD, NVIDIA, Vendor
from profcompare.support import cpu
from profcompare.support.text import listing, plural

_THREADS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMEXPR_NUM_THREADS")
_LOCAL_RANKS = ("LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS")


def examine(with_frameworks: bool) -> Checkup:
    answers = [(vendor, *vendor.gpus()) for vendor in (AMD, NVIDIA)]
    present = [(vendor, gpus) for vendor, gpus, _ in answers if gpus]
    checks = []
    for vendor, gpus in present:
        models = listing(f"{count} x {model}" for model, count in Counter(gpus).items())
        checks += [Check("GPU", PASS, models), _visibility(vendor, len(gpus)), _permissions(vendor)]
        checks += [check() for check in vendor.checks]
    if not present:
        complaints = [said.splitlines()[0] for _, _, said in answers if said]
        remedy = "Profile on a machine with a GPU and copy the results here, or install its driver."
        checks.append(Check("GPU", FAIL, "; ".join(["no GPU found", *complaints]), remedy))
        checks += [
            x
            for x in map(_permissions, (AMD, NVIDIA))
            if x.status == FAIL and host.files("dev/kfd")
        ]
    vendors = [vendor for vendor, _ in present] or [AMD, NVIDIA]
    profilers = {name: use for vendor in vendors for name, use in vendor.profilers.items()}
    installed = {name: path for name in profilers if (path := host.program(name))}
    if installed:
        checks.append(Check("profilers", PASS, listing(installed, 8)))
    else:
        checks.append(
            Check("profilers", FAIL, "none found", f"Install one of {', '.join(profilers)}.")
        )
    checks.append(_threads())
    if with_frameworks:
        checks += frameworks.examine()
    if not present or not installed:
        lack = "a profiler" if present else "a GPU"
        return Checkup(
            "This machine", checks, f"Analysis works here. Profiling does not, for want of {lack}."
        )
    name, path = next(iter(installed.items()))
    command = profilers[name] if host.on_path(name) else profilers[name].replace(name, path)
    failed = any(check.status == FAIL for check in checks)
    return Checkup(
        "This machine",
        checks,
        f"{'See to the failures, then p' if failed else 'P'}rofile here with:",
        command,
    )


def _visibility(vendor: Vendor, count: int) -> Check:
    settings = {name: os.environ[name] for name in vendor.variables if name in os.environ}
    for name, value in settings.items():
        first = value.split(",")[0].strip()
        # rocminfo has applied ROCR_VISIBLE_DEVICES itself, so its count is of what is left.
        beyond = first.isdecimal() and int(first) >= count and name != "ROCR_VISIBLE_DEVICES"
        if beyond or not (first.isdecimal() or first.startswith(("GPU-", "MIG-"))):
            remedy = f"Unset {name}, or set it to ids from 0 to {count - 1}."
            return Check("visibility", FAIL, f"{name}='{value}' hides every GPU", remedy)
    shown = listing(f"{name}={value}" for name, value in settings.items())
    return Check("visibility", PASS, shown or "no *_VISIBLE_DEVICES variable hides a GPU")


def _closed_devices(vendor: Vendor) -> Iterator[str]:
    """A scheduler grants only some GPUs, so one open file of each kind is enough."""
    for found in filter(None, map(host.files, vendor.devices)):
        if not any(os.access(path, os.R_OK | os.W_OK) for path in found):
            yield str(found[0])


def _permissions(vendor: Vendor) -> Check:
    name = "device permissions"
    if not host.files(vendor.devices[0]):
        return Check(name, CANNOT_TELL, f"there is no /{vendor.devices[0]} to look at")
    if closed := list(_closed_devices(vendor)):
        return Check(name, FAIL, f"this user cannot open {listing(closed)}", vendor.device_remedy)
    return Check(name, PASS, "this user can open the device files")


def _threads() -> Check:
    def numbers(names: tuple[str, ...]) -> dict[str, int]:
        values = {name: os.environ.get(name, "").split(",")[0].strip() for name in names}
        return {name: int(value) for name, value in values.items() if value.isdecimal()}

    cores, ranks, threads = (
        cpu.cores(),
        max([1, *numbers(_LOCAL_RANKS).values()]),
        numbers(_THREADS),
    )
    # With nothing set, each rank starts a thread for every core.
    name, most = max(threads.items(), key=lambda item: item[1], default=("", cores))
    setting = f"{name}={most}" if name else "a thread per core"
    detail = f"{setting}{f' in each of {ranks} ranks' * (ranks > 1)}, on {plural(cores, 'core')}"
    if most * ranks > cores:
        remedy = (
            f"Set {name or _THREADS[0]}={max(1, cores // ranks)}, or launches will wait for a core."
        )
        return Check("threads", FAIL, detail, remedy)
    return Check("threads", PASS, detail)
