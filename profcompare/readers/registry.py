"""Every format that is read. A new one is a module, and a line here."""

from pathlib import Path

from profcompare.model.run import Run
from profcompare.readers.amd import omniperf, rocpd, rocprof, rocprof_json, rocprof_stats
from profcompare.readers.file import File
from profcompare.readers.nvidia import (
    ncu_csv,
    ncu_rep,
    nsys_rep,
    nsys_sqlite,
    nsys_summary,
    nsys_trace,
)
from profcompare.readers.pytorch import trace as pytorch_trace
from profcompare.readers.reader import Options, Reader
from profcompare.readers.refusals import refusal

# The first that recognises a file reads it.
READERS: tuple[Reader, ...] = (
    rocpd.READER,
    nsys_sqlite.READER,
    nsys_rep.READER,
    rocprof_json.READER,
    pytorch_trace.READER,
    ncu_rep.READER,
    ncu_csv.READER,
    omniperf.READER,
    rocprof.READER,
    rocprof_stats.READER,
    nsys_trace.READER,
    nsys_summary.READER,
)


def reader_of(file: File) -> Reader | None:
    for reader in READERS:
        takes_folders = reader.members is not None
        if (takes_folders or not file.is_folder) and reader.recognises(file):
            return reader
    return None


def read_path(path: Path, options: Options) -> Run:
    file = File(path)
    reader = reader_of(file)
    if reader is None:
        raise refusal(file)
    return reader.read(file, options)
