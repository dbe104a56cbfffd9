"""A progress bar, for long work on a terminal."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

_LONG_BYTES = 64 << 20
_LONG_TASKS = 8

Advance = Callable[[], object]


@contextmanager
def progress(sizes: Sequence[int], wanted: bool) -> Iterator[Advance]:
    """Gives a function that counts one task as done."""
    is_long = sum(sizes) > _LONG_BYTES or len(sizes) > _LONG_TASKS
    if not (wanted and is_long and sys.stderr.isatty()):
        yield lambda: None
        return
    from tqdm import tqdm

    title = f"Reading {sum(sizes) / 1e6:,.0f} MB"
    with tqdm(total=len(sizes), desc=title, unit="run", leave=False, ascii=True) as bar:
        yield bar.update
