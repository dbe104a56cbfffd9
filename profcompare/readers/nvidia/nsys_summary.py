"""The kernel summary of Nsight Systems as CSV (`nsys stats -r cuda_gpu_kern_sum`)."""

import re
from dataclasses import replace

from profcompare.model.run import Run
from profcompare.model.system import System
from profcompare.readers import totals
from profcompare.readers.file import File
from profcompare.readers.reader import Offers, Options, Preference, Reader
from profcompare.readers.text.delimited import SUFFIXES, DelimitedTable, find_table
from profcompare.readers.text.table import Row, Table

NEXT_REPORT = re.compile(r"Processing \[.*\] with \[")  # nsys prints several in a row


def is_of_kernels(table: Table) -> bool:
    """The reports of ranges, MPI calls and Windows queues count `Instances` too."""
    is_summary = table.find("instances") is not None and table.find("name", "operation") is not None
    return is_summary and table.find("source", "qtype") is None


def read_rows(table: Table, rows: list[Row], producer: str) -> Run:
    if (category := table.find("category")) is not None:
        rows = [row for row in rows if "KERNEL" in row.cells[category].upper()]
    return replace(totals.read_table(table, rows, producer), system=System("NVIDIA"))


def _table(file: File) -> DelimitedTable | None:
    return find_table(file, "instances", beside=("name", "operation"))


def recognises(file: File) -> bool:
    table = _table(file)
    return table is not None and is_of_kernels(table)


def read(file: File, options: Options) -> Run:
    table = _table(file)
    assert table
    return read_rows(table, list(table.rows(until=NEXT_REPORT)), "Nsight Systems kernel summary")


READER = Reader(
    name="Nsight Systems summary, CSV",
    offers=Offers.TOTALS,
    recognises=recognises,
    read=read,
    suffixes=SUFFIXES,
    preference=Preference.SUMMARY,
)
