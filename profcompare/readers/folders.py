"""Finds the one run that a path stands for, and its ranks."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from profcompare.readers import amd_csv, kernel_stats, ncu_csv, ncu_rep, omniperf, rocpd, rocprof
from profcompare.readers.formats import Reader, reader_of
from profcompare.readers.table import File
from profcompare.support.errors import InputError
from profcompare.support.text import listing

MAX_DEPTH = 4

_SUFFIXES = (".csv", ".csv.gz", ".tsv", ".txt", ".log", ".db", ".ncu-rep")
_RANK_FOLDER = re.compile(r"(?:^(?=\d+$)|rank[-_.]?)(\d+)", re.IGNORECASE)
_PASS_FOLDER = re.compile(r"(pmc|pass)_\d+")
_KIND = re.compile(
    r"[._]?(stats|kernel_(stats|trace)|counter_collection|results|cuda_gpu_\w+|gpu\w+)?"
    r"\.(csv|tsv|txt|log|db|ncu-rep)(\.gz)?$"
)
_PROCESS = re.compile(
    r"(?:^|[-_.])(\d+)_(?:kernel_trace|counter_collection|results)\.|^(\d+)_kernel_stats\."
)
_NOT_A_RANK = re.compile(r"(run|step|rep|repeat|iter|try|trial|v|version|pmc|pass|set)[-_.]?$")


@dataclass(frozen=True)
class Part:
    """What one process left: a workload, or files that are passes of one program."""

    paths: tuple[Path, ...]
    rank: int | None = None
    guessed: bool = False  # its name does not tell a rank from another run, so its times must


def locate(path: Path, depth: int = 0) -> list[Part]:
    """The parts of the run at `path`. Below the top, a folder with no run gives none."""
    try:
        if not path.is_dir():
            path.stat()
            return [Part((path,))]
        if omniperf.is_workload(path):
            return [Part((path,))]
        entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    parts = _in_files(path, entries)
    if not parts and depth < MAX_DEPTH:
        parts = _in_folders(path, [entry for entry in entries if entry.is_dir()], depth)
    if not parts and not depth:
        raise InputError(
            f"{path}: no kernel results here: no pmc_perf.csv, and no file of rocprof or Nsight "
            "that holds kernels"
        )
    return parts


def several_runs(folder: Path, candidates: Iterable[Path]) -> InputError:
    names = listing((os.path.relpath(path, folder) for path in candidates), 12)
    return InputError(
        f"{folder}: holds several runs ({names}); give one of them to -p. Ranks of one job "
        "belong in folders named rank0, rank1 and so on"
    )


def _in_folders(path: Path, folders: list[Path], depth: int) -> list[Part]:
    try:
        found = {folder: parts for folder in folders if (parts := locate(folder, depth + 1))}
    except InputError:
        if len(folders) == 1:
            raise
        raise several_runs(path, folders) from None
    ranks = [_RANK_FOLDER.search(folder.name) for folder in found]
    sizes = {len(parts) for parts in found.values()}
    numbers = [int(rank[1]) for rank in ranks if rank]
    if len(set(numbers)) == len(found) and sizes == {1} and (len(found) > 1 or numbers == [0]):
        # Folders named 128, 256 and 512 are more likely a sweep.
        sparse = min(numbers) > 0 and max(numbers) - min(numbers) >= 2 * len(numbers)
        parts = [Part(x.paths, n, sparse) for n, (x,) in zip(numbers, found.values(), strict=True)]
        return sorted(parts, key=lambda part: part.rank or 0)
    if len(found) <= 1:
        return next(iter(found.values()), [])
    if all(_PASS_FOLDER.fullmatch(folder.name) for folder in found) and len(sizes) == 1:
        return [
            Part(tuple(p for one in same for p in one.paths), same[0].rank, same[0].guessed)
            for same in zip(*found.values(), strict=True)
        ]
    # rocprofv3 makes a folder for each host of a job.
    files = [part.paths for parts in found.values() for part in parts]
    if all(_PROCESS.search(paths[0].name) for paths in files) and _named_alike(list(found)):
        return [Part(paths, rank, guessed=True) for rank, paths in enumerate(files)]
    raise several_runs(path, found)


def _named_alike(folders: list[Path]) -> bool:
    stems = {re.sub(r"\d+", "", folder.name.lower()) for folder in folders}
    return len(stems) == 1 and not _NOT_A_RANK.search(stems.pop())


def _in_files(folder: Path, entries: list[Path]) -> list[Part]:
    readers: dict[Path, Reader] = {}
    layouts: dict[Path, object] = {}
    for path in entries:
        if path.name.lower().endswith(_SUFFIXES) and path.is_file():
            file = File(path)
            if reader := reader_of(file):
                readers[path], layouts[path] = reader, _layout(file, reader)
    paths = _without_exports(readers)
    if len(paths) <= 1:
        return [Part(tuple(paths))] if paths else []
    if parts := max(_as_ranks(paths, layouts), _as_processes(paths, layouts), key=len):
        return parts
    if all(readers[path] in (rocprof, rocpd) for path in paths):
        return [Part(tuple(paths))]  # reading shows whether they are passes of one program
    raise several_runs(folder, paths)


def _layout(file: File, reader: Reader) -> object:
    """Equal for the files of two ranks, and different for those of two passes."""
    table = amd_csv.find_table(file) if reader is rocprof else None
    if table is None:
        return reader
    counter = table.find("countername")
    first = next(table.preview(), [])[counter:][:1] if counter is not None else []
    return (*table.header, *first)


def _without_exports(readers: dict[Path, Reader]) -> list[Path]:
    """Of the files that say the same of one run, those that say the most."""
    rank = {kernel_stats: 0, ncu_rep: 1, rocpd: 2, ncu_csv: 3}
    stems = {path: _KIND.sub("", path.name.lower()) for path in readers}
    worth = {path: rank.get(reader, 3) for path, reader in readers.items()}  # type: ignore[call-overload]
    best: dict[str, int] = defaultdict(int)
    for path, stem in stems.items():
        best[stem] = max(best[stem], worth[path])
    # rocprof v1 writes results.stats.csv beside results.csv.
    best["results"] = best[""] = max(best["results"], best[""])
    return [path for path in readers if worth[path] == best[stems[path]]]


def _as_ranks(paths: list[Path], layouts: dict[Path, object]) -> list[Part]:
    """Files whose names differ in one number, which counts from 0 or is called a rank."""
    names = [path.name.lower() for path in paths]
    numbers = [list(re.finditer(r"\d+", name)) for name in names]
    for position in range(min(map(len, numbers))):
        files = defaultdict(list)
        for path, found in zip(paths, numbers, strict=True):
            files[int(found[position][0])].append(path)
        if not _alike(files, layouts):
            continue
        stems = {
            name[: found[position].start()] for name, found in zip(names, numbers, strict=True)
        }
        stem, ordered = min(stems), sorted(files.items())
        counts_up = sorted(files) == list(range(len(files))) and not _NOT_A_RANK.search(stem)
        if len(stems) == 1 and (counts_up or re.search(r"rank[-_.]?$", stem)):
            return [Part(tuple(same), rank) for rank, same in ordered]
    return []


def _as_processes(paths: list[Path], layouts: dict[Path, object]) -> list[Part]:
    """Files of rocprofv3 whose names end in a process id."""
    files, stems = defaultdict(list), set()
    for path in paths:
        if not (found := _PROCESS.search(path.name.lower())):
            return []
        files[int(found[1] or found[2])].append(path)
        stems.add(re.sub(r"\d+", "", path.name.lower()[: found.start()]))
    if len(stems) > 1 or _NOT_A_RANK.search(stems.pop()) or not _alike(files, layouts):
        return []
    return [Part(tuple(files[pid]), rank, guessed=True) for rank, pid in enumerate(sorted(files))]


def _alike(files: dict[int, list[Path]], layouts: dict[Path, object]) -> bool:
    kinds = {tuple(layouts[path] for path in same) for same in files.values()}
    return len(files) > 1 and len(kinds) == 1
