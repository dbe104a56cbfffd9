"""A file whose format is not yet known."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

from profcompare.support.errors import InputError

MAX_LINE = 1 << 20  # also how far into a file its header may start
MAX_EXPANSION = 250  # real counter files shrink by up to about 100 to 1
_FREE_EXPANSION = 256 << 20
_GZIP = b"\x1f\x8b"


class File:
    """Readers recognise it by its `head`, which is decompressed. A folder's is empty."""

    def __init__(self, path: Path) -> None:
        self.path, self.is_folder = path, path.is_dir()
        self.head, self.size, self.is_gzipped = b"", 0, False
        if self.is_folder:
            return
        with self._explaining(), pa.OSFile(str(path)) as raw:
            self.size, self.is_gzipped = raw.size(), raw.read(2) == _GZIP
        with self.open() as stream:
            self.head = stream.read(2 * MAX_LINE)

    @cached_property
    def lowered(self) -> bytes:
        """Where to look for a header, in any letter case."""
        return self.head[:MAX_LINE].lower()

    @contextmanager
    def open(self) -> Iterator[Any]:
        """The decompressed content, as a binary stream."""
        with self._explaining(), pa.OSFile(str(self.path)) as raw:
            yield pa.input_stream(raw, "gzip" if self.is_gzipped else None)

    def check_expansion(self, bytes_read: int) -> None:
        """To be called now and then by whoever reads all of `open`."""
        if bytes_read > max(_FREE_EXPANSION, MAX_EXPANSION * self.size):
            raise InputError(
                f"{self.path}: decompresses to more than the limit of {MAX_EXPANSION} times its "
                "size; if it is a real profile, gunzip it first"
            )

    def not_utf8(self) -> InputError:
        return InputError(f"{self.path}: not UTF-8 text; save it with the encoding UTF-8")

    def unrecognised(self, expected: str) -> InputError:
        if not self.head.strip():
            return InputError(f"{self.path}: the file is empty; the profiler probably failed")
        if self.head.startswith((b"\xff\xfe", b"\xfe\xff")):
            return self.not_utf8()
        return InputError(f"{self.path}: its first MiB has no header of {expected}")

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            damaged = "compress" in str(error) or "zlib" in str(error)
            cause = "the gzip data is cut off or damaged; copy it again" if damaged else error
            raise InputError(f"{self.path}: {cause}") from None
        except UnicodeDecodeError:
            raise self.not_utf8() from None
