"""The totals per kernel that rocprof and rocprofv3 write with --stats."""

import re
from dataclasses import replace

from profcompare.model.run import Run
from profcompare.readers import totals
from profcompare.readers.amd import rocprof
from profcompare.readers.file import File
from profcompare.readers.reader import Offers, Options, Preference, Reader
from profcompare.readers.text.delimited import SUFFIXES, Table, find_table

_OTHER_FILES = re.compile(
    r"(hip|hsa|copy|api|domain|marker|roctx|memory\w*)_stats\.csv", re.IGNORECASE
)


def _table(file: File) -> Table | None:
    return find_table(file, "totaldurationns", beside=["name"])


def recognises(file: File) -> bool:
    table = _table(file)
    return bool(table and not _OTHER_FILES.search(file.path.name) and totals.lists_kernels(table))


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
