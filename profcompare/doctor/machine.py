"""Is this machine ready to profile?"""

import os
import shlex
from collections import Counter

from profcompare.doctor import frameworks, host
from profcompare.doctor.amd import AMD
from profcompare.doctor.checkup import CANNOT_TELL, FAIL, PASS, Check, Checkup
from profcompare.doctor.nvidia import NVIDIA
from profcompare.doctor.vendor import Gpus, Mask, Vendor
from profcompare.support.cpu import cores
from profcompare.support.text import listing, plural

_VENDORS = (AMD, NVIDIA)
_THREADS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMEXPR_NUM_THREADS")
_LOCAL_RANKS = ("LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS")


def examine(with_frameworks: bool) -> Checkup:
    checks = []
    complaints = []
    present = []
    for vendor in _VENDORS:
        gpus = vendor.gpus()
        complaints += gpus.complaint.splitlines()[:1]
        if gpus.models:
            present.append(vendor)
            checks += _of_gpus(vendor, gpus)
    if not present:
        checks += _no_gpu(complaints)
    profilers: dict[str, str] = {}
    for vendor in present or _VENDORS:
        profilers |= vendor.profilers
    installed = {name: command for name, command in profilers.items() if host.program(name)}
    checks += [_profilers(list(installed), list(profilers)), _threads()]
    if with_frameworks:
        checks += frameworks.examine()
    return _concluded(checks, bool(present), installed)


def _concluded(checks: list[Check], has_gpu: bool, profilers: dict[str, str]) -> Checkup:
    subject = "This machine"
    if not (has_gpu and profilers):
        lack = "a profiler" if has_gpu else "a GPU"
        conclusion = f"Analysis works here. Profiling does not, for want of {lack}."
        return Checkup(subject, checks, conclusion)
    conclusion = "Profile here with:"
    if any(check.status == FAIL for check in checks):
        conclusion = "See to the failures, then profile here with:"
    name, command = next(iter(profilers.items()))
    return Checkup(subject, checks, conclusion, command=_as_typed_here(name, command))


def _as_typed_here(name: str, command: str) -> str:
    """With the program's whole path, unless the shell finds it."""
    if host.on_path(name):
        return command
    path = shlex.quote(host.program(name) or name)
    return " ".join(path if word == name else word for word in command.split())


def _of_gpus(vendor: Vendor, gpus: Gpus) -> list[Check]:
    models = listing(f"{count} x {model}" for model, count in Counter(gpus.models).items())
    return [
        Check("GPU", PASS, models),
        _visibility(vendor.masks(gpus)),
        _permissions(vendor),
        *vendor.checks(gpus),
    ]


def _no_gpu(complaints: list[str]) -> list[Check]:
    remedy = "Profile on a machine with a GPU and copy the results here, or install its driver."
    missing = Check("GPU", FAIL, "; ".join(["no GPU found", *complaints]), remedy)
    # A GPU that cannot be opened cannot be found either.
    return [missing, *(x for x in map(_permissions, _VENDORS) if x.status == FAIL)]


def _profilers(installed: list[str], known: list[str]) -> Check:
    if installed:
        return Check("profilers", PASS, listing(installed, 8))
    return Check("profilers", FAIL, "none found", f"Install one of {', '.join(known)}.")


def _visibility(masks: list[Mask]) -> Check:
    for mask in masks:
        if _hides_every_gpu(mask):
            ids = f"ids from 0 to {mask.among - 1}" if mask.among else "the ids of some GPUs"
            detail = f"{mask.name}='{mask.value}' hides every GPU"
            return Check("visibility", FAIL, detail, f"Unset {mask.name}, or set it to {ids}.")
    shown = listing(f"{mask.name}={mask.value}" for mask in masks)
    return Check("visibility", PASS, shown or "no *_VISIBLE_DEVICES variable hides a GPU")


def _hides_every_gpu(mask: Mask) -> bool:
    """A runtime reads the list up to the first entry that is no GPU."""
    first = mask.value.split(",")[0].strip()
    if first.isdecimal():
        return mask.among is not None and int(first) >= mask.among
    return not first.startswith(("GPU-", "MIG-"))


def _permissions(vendor: Vendor) -> Check:
    name = "device permissions"
    if not host.files(vendor.devices[0]):
        return Check(name, CANNOT_TELL, f"there is no /{vendor.devices[0]} to look at")
    closed = []
    for pattern in vendor.devices:
        files = host.files(pattern)
        # A scheduler grants only some GPUs, so one open file of each kind is enough.
        if files and not any(os.access(file, os.R_OK | os.W_OK) for file in files):
            closed.append(files[0])
    if closed:
        return Check(name, FAIL, f"this user cannot open {listing(closed)}", vendor.device_remedy)
    return Check(name, PASS, "this user can open the device files")


def _threads() -> Check:
    ranks = max([1, *_numbers(_LOCAL_RANKS).values()])
    settings = _numbers(_THREADS)
    if settings:
        variable = max(settings, key=lambda name: settings[name])
        threads = settings[variable]
        detail = f"{variable}={threads}"
    else:
        variable = _THREADS[0]
        threads = cores()
        detail = "a thread per core"
    if ranks > 1:
        detail += f" in each of {ranks} ranks"
    detail += f", on {plural(cores(), 'core')}"
    if threads * ranks > cores():
        remedy = f"Set {variable}={max(1, cores() // ranks)}, or launches will wait for a core."
        return Check("threads", FAIL, detail, remedy)
    return Check("threads", PASS, detail)


def _numbers(variables: tuple[str, ...]) -> dict[str, int]:
    """Those that are set to a number. Of OpenMP's list for nested levels, the first."""
    values = {name: os.environ.get(name, "").split(",")[0].strip() for name in variables}
    return {name: int(value) for name, value in values.items() if value.isdecimal()}
