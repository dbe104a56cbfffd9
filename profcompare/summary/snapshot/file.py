"""Recognises and opens a snapshot's file."""

import json
import re
from pathlib import Path
from typing import Any

from profcompare.readers import File
from profcompare.support.errors import InputError

FORMAT, VERSION = "profcompare-snapshot", 2
MAX_BYTES, MAX_RUNS = 512 << 20, 1_000
_BLOCK = 1 << 20

Content = dict[str, Any]

# It is written first, but a formatter can sort the keys.
_MARK = re.compile(rb'"format"\s*:\s*"%s"' % FORMAT.encode())


def is_snapshot(path: Path) -> bool:
    return path.is_file() and _MARK.search(File(path).head) is not None


def load(path: Path) -> Content:
    text = bytearray()
    with File(path).open() as stream:  # which may be compressed
        while len(text) <= MAX_BYTES and (block := stream.read(_BLOCK)):
            text += block
    if len(text) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of 512 MiB for a snapshot")
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON, so cut off or badly merged ({error})") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"{path}: JSON, but not a snapshot; make one with profcompare snapshot")
    if str(content.get("version")) not in map(str, range(1, VERSION + 1)):
        raise InputError(
            f"{path}: snapshot format version {content.get('version')} is newer than this release "
            f"reads ({VERSION}); upgrade profcompare"
        )
    return content


def damaged(path: Path, error: Exception) -> InputError:
    return InputError(f"{path}: the snapshot is damaged ({error!r}); make it again")


# What reading a field of the wrong kind, or one that is not there, can raise.
DAMAGE = (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError)


def selection_of(path: Path, content: Content) -> dict[str, list[str]]:
    """The -k, -d, --gpu-id and --rank with which it was made, by the column that each chooses."""
    try:
        stored = content.get("selection", {})
        return {column: [str(word) for word in words] for column, words in stored.items()}
    except DAMAGE as error:
        raise damaged(path, error) from None


def as_text(content: Content) -> str:
    """The same text for the same run, with a line per value."""
    return json.dumps(content, indent="\t", allow_nan=False) + "\n"
