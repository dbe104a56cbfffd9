"""Input that can be read only once. Readers look at a file more often, so it is saved first."""

import atexit
import shutil
import sys
import tempfile
from pathlib import Path
from typing import BinaryIO

from profcompare.support.errors import InputError, UsageError

STDIN = "-"
MAX_BYTES = 32 << 30
_BLOCK = 1 << 20


def saved_stdin() -> Path:
    if sys.stdin is None or sys.stdin.isatty():
        raise UsageError("-p -: nothing is piped to standard input")
    return _saved(sys.stdin.buffer, "stdin")


def on_disk(path: Path) -> Path:
    """The path itself, or if it is a pipe, a copy of what comes through."""
    try:
        if not path.is_fifo():
            return path
        with path.open("rb") as pipe:
            # The shell's <(...) is named after a file descriptor, which tells a reader nothing.
            return _saved(pipe, "pipe" if path.name.isdecimal() else path.name)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _saved(stream: BinaryIO, name: str) -> Path:
    # The folder is its own, so that no other file is taken for a part of the run. It stays until
    # the end, since a result reads its files again to give single dispatches.
    try:
        folder = tempfile.mkdtemp(prefix="profcompare-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        with Path(folder, name).open("wb") as copy:
            while block := stream.read(_BLOCK):
                copy.write(block)
                if copy.tell() > MAX_BYTES:
                    raise InputError(f"{name}: more than the limit of 32 GiB for a pipe")
    except OSError as error:
        raise InputError(f"{name}: cannot save it to a temporary file: {error.strerror}") from None
    return Path(folder, name)
