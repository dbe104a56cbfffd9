"""Why a file that no reader knows cannot be used, and what to give instead."""

import re

from profcompare.readers import databases
from profcompare.readers.file import File
from profcompare.readers.text.delimited import find_table
from profcompare.support.errors import InputError

_EXPORT_FIRST = {
    ".nsys-rep": "nsys export --type sqlite FILE",
    ".xlsx": "Save As CSV",
}
_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*(\{|\[\s*[\[\]{"])')


def refusal(file: File) -> InputError:
    if cause := _cause(file):
        return InputError(f"{file.path}: {cause}")
    return file.unrecognised("kernel results from rocprof, Omniperf or Nsight")


def _cause(file: File) -> str | None:
    if how := _EXPORT_FIRST.get(file.path.suffix.lower()):
        return f"export it first, with {how}"
    if databases.is_sqlite(file):
        return (
            "not a rocpd database, for it has no view 'kernels', nor an export of Nsight Systems; "
            "give the profiler's CSV"
        )
    if _JSON.match(file.head):
        return (
            "JSON, but not a snapshot, nor a profile of a known kind; give a profiler's results, "
            "or make a snapshot with profcompare snapshot"
        )
    if find_table(file, "invocations", beside=["metricname"]):
        return "a summary of Nsight Compute; export it without --print-summary"
    of_rocprof_v2 = find_table(file, "domain", beside=["kernelname"])
    if of_rocprof_v2 or find_table(file, "calls", "numcalls", "function", "direction"):
        return "holds API calls or memory copies; give the file of kernels"
    return None
