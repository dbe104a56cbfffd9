"""The totals per kernel that rocprof and rocprofv3 write with --stats."""

import re
from dataclasses import replace

from profcompare.model.run import Run
from profcompare.readers import totals
from profcompare.readers.amd import rocprof
from profcompare.readers.file import File
from profcompare.readers.reader import Offers, Options, Preference, Reader
from profcompare.readers.text.delimited import SUFFIXES, find_table
from profcompare.readers.text.table import Table

# API calls are summed up under the same header as kernels, and only their names tell.
_API_CALL = re.compile(
    r"(__)?(hip|cuda|roctx|rocDec|rocJpeg|[nr]ccl(?!\w*Kernel))[A-Z]\w*|(hsa|omp)_\w+"
    r"|KERNEL_DISPATCH|[A-Z_]+_API(_EXT)?"
)
# A user's ranges can be called anything, so for these the profiler's own suffix must decide.
_OF_RANGES = re.compile(r"(_marker_api|\.roctx)_stats\.csv", re.IGNORECASE)
_OF_OTHERS = re.compile(r"(hip|hsa|copy|api|domain|memory\w*)_stats\.csv", re.IGNORECASE)


def _table(file: File) -> Table | None:
    return find_table(file, "totaldurationns", beside=["name"])


def recognises(file: File) -> bool:
    table = _table(file)
    if table is None or _OF_RANGES.search(file.path.name):
        return False
    at = table.require("name")
    names = [cells[at].strip() for cells in table.preview() if len(cells) > at]
    if not names:  # there is no content to go by
        return not _OF_OTHERS.search(file.path.name)
    return not all(_API_CALL.fullmatch(name) or totals.is_operation(name) for name in names)


def read(file: File, options: Options) -> Run:
    table = _table(file)
    assert table
    run = totals.read_table(table, list(table.rows()), "rocprof statistics")
    return replace(run, system=rocprof.describe_machine(file, set())[0])


READER = Reader(
    name="rocprof statistics",
    offers=Offers.TOTALS,
    recognises=recognises,
    read=read,
    suffixes=SUFFIXES,
    preference=Preference.SUMMARY,
)
