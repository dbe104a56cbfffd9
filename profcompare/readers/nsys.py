"""The GPU trace of Nsight Systems (`nsys stats -r cuda_gpu_trace`)."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from profcompare.model import kernel_names
from profcompare.model.run import Run, counter_table, dispatch_table
from profcompare.model.system import System
from profcompare.readers.amd_csv import Wanted
from profcompare.readers.columns import Growing, Names, check_size, gpu_numbers
from profcompare.readers.table import File, Table, key
from profcompare.support.errors import InputError

NANOSECONDS = {"ns": 1.0, "nsec": 1.0, "us": 1e3, "usec": 1e3, "ms": 1e6, "msec": 1e6}
NANOSECONDS |= {"s": 1e9, "sec": 1e9, "": 1.0}
_BYTES = {"b": 1.0, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 2.0**10, "mib": 2.0**20, "": 1.0}


def find_scaled(
    table: Table, stems: Sequence[str], units: Mapping[str, float]
) -> tuple[int | None, float]:
    """A column whose header ends in its unit, and the factor to the base unit."""
    for position, name in enumerate(table.header):
        name = key(re.sub("[\u00b5\u03bc]", "u", name))
        for stem in stems:
            if name.startswith(stem) and name[len(stem) :] in units:
                return position, units[name[len(stem) :]]
    return None, 1.0


def recognises(file: File) -> bool:
    return file.table("grdx") is not None


def read(file: File, wanted: Wanted) -> Run:
    table = file.table("grdx")
    assert table
    shape = [table.require(stem + axis) for stem in ("grd", "blk") for axis in "xyz"]
    name, device = table.require("name"), table.find("device")
    scaled = {
        "start": find_scaled(table, ["start"], NANOSECONDS),
        "duration": find_scaled(table, ["duration"], NANOSECONDS),
        "vgprs": (table.find("regtrd"), 1.0),
        "lds": find_scaled(table, ["stcsmem"], _BYTES),
        "dynamic": find_scaled(table, ["dymsmem"], _BYTES),
    }
    found = {column: (at, scale) for column, (at, scale) in scaled.items() if at is not None}
    if "duration" not in found:
        raise InputError(f"{file.path}: the header lacks the column 'Duration (ns)'")
    names = Names(
        lambda raw: None if raw.strip().startswith("[CUDA ") else kernel_names.normalize(raw)
    )
    kernels, columns = Growing(np.int32), defaultdict[str, Growing](Growing)
    count, models = 0, set[str]()
    positions = [*shape, name, *(at for at, _ in found.values())]
    for batch in table.batches(positions if device is None else [*positions, device]):
        codes = names.encode(batch.columns[name])
        batch = batch.take(np.flatnonzero(codes >= 0))  # the rest are copies and fills
        count += len(batch.lines)
        check_size(count, file.path)
        kernels.add(codes[codes >= 0])
        sizes = batch.numbers(shape)
        columns["grid"].add(sizes.prod(axis=0))
        columns["workgroup"].add(sizes[3:].prod(axis=0))
        for column, (at, scale) in found.items():
            columns[column].add(batch.numbers([at])[0] * scale)
        if device is not None:
            columns["gpu"].add(gpu_numbers(batch.columns[device]))
            models |= set(batch.columns[device].drop_null().unique().to_pylist())
    arrays = {column: values.array() for column, values in columns.items()}
    if "lds" in arrays:
        arrays["lds"] = np.round(arrays["lds"] + arrays.pop("dynamic", 0))
    models = {re.sub(r"^NVIDIA |\s*\(\d+\)$", "", model.strip()) for model in models}
    return Run(
        str(file.path),
        "Nsight Systems GPU trace",
        dispatch_table(names.categorical(kernels.array()), arrays),
        counter_table(count, {}),
        System("NVIDIA", " and ".join(sorted(models))),
        table.end_notes(),
    )
