"""The readers of single files. A new one is a module, and a line in READERS."""

from pathlib import Path
from typing import Protocol

from profcompare.model.run import Run
from profcompare.readers import kernel_stats, ncu_csv, ncu_rep, nsys, rocpd, rocprof
from profcompare.readers.amd_csv import Wanted
from profcompare.readers.table import File
from profcompare.support.errors import InputError


class Reader(Protocol):
    def recognises(self, file: File) -> bool: ...

    def read(self, file: File, wanted: Wanted) -> Run: ...


READERS: tuple[Reader, ...] = (
    rocpd,
    ncu_rep,
    ncu_csv,
    rocprof,
    nsys,
    kernel_stats,
)

_EXPORT_FIRST = {
    ".nsys-rep": "nsys stats -r cuda_gpu_trace -f csv -o . FILE",
    ".xlsx": "Save As CSV",
}


def reader_of(file: File) -> Reader | None:
    return next((reader for reader in READERS if reader.recognises(file)), None)


def read_file(path: Path, wanted: Wanted) -> Run:
    file = File(path)
    if reader := reader_of(file):
        return reader.read(file, wanted)
    if how := _EXPORT_FIRST.get(path.suffix.lower()):
        raise InputError(f"{path}: export it first, with {how}")
    if file.head.startswith(rocpd.MAGIC):
        raise InputError(
            f"{path}: not a rocpd database, for it has no view 'kernels'; give the profiler's CSV"
        )
    if file.table("invocations", beside=["metricname"]):
        raise InputError(f"{path}: a summary of Nsight Compute; export it without --print-summary")
    of_rocprof_v2 = file.table("domain", beside=["kernelname"])
    if of_rocprof_v2 or file.table("calls", "numcalls", "function", "direction"):
        raise InputError(f"{path}: holds API calls or memory copies; give the file of kernels")
    raise file.unrecognised("kernel results from rocprof, Omniperf or Nsight")
