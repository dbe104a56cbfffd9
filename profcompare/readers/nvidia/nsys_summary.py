"""The kernel summary of Nsight Systems as CSV (`nsys stats -r cuda_gpu_kern_sum`)."""

import re
from dataclasses import replace

from profcompare.model.run import Run
from profcompare.model.system import System
from profcompare.readers import totals
from profcompare.readers.file import File
from profcompare.readers.reader import Offers, Options, Preference, Reader
from profcompare.readers.text.delimited import SUFFIXES, Table, find_table

_NEXT_REPORT = re.compile(r"Processing \[.*\] with \[")  # nsys prints several in a row


def _table(file: File) -> Table | None:
    return find_table(file, "instances", beside=("name", "operation"))


def recognises(file: File) -> bool:
    table = _table(file)
    return table is not None and totals.lists_kernels(table)


def read(file: File, options: Options) -> Run:
    table = _table(file)
    assert table
    rows = list(table.rows(until=_NEXT_REPORT))
    if (category := table.find("category")) is not None:
        rows = [row for row in rows if "KERNEL" in row.cells[category].upper()]
    run = totals.read_table(table, rows, "Nsight Systems kernel summary")
    return replace(run, system=System("NVIDIA"))


READER = Reader(
    name="Nsight Systems summary, CSV",
    offers=Offers.TOTALS,
    recognises=recognises,
    read=read,
    suffixes=SUFFIXES,
    preference=Preference.SUMMARY,
)
