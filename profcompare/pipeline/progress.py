"""A progress bar, for long work on a terminal."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from profcompare.support.progress import reported_to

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
    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(total=sum(sizes), desc=title, bar_format=layout, leave=False, ascii=True) as bar:
        position = _Position(bar, len(sizes))
        with reported_to(position.read):
            yield position.end_task


class _Position:
    """Only some readers report their bytes, so the bar follows bytes or tasks, whichever leads."""

    def __init__(self, bar: Any, tasks: int) -> None:
        self._bar, self._task_size = bar, bar.total / tasks
        self._bytes = self._ended = 0

    def read(self, size: int) -> None:
        self._bytes += size
        self._show()

    def end_task(self) -> None:
        self._ended += 1
        self._show()

    def _show(self) -> None:
        done = max(self._bytes, self._ended * self._task_size)
        self._bar.update(min(done, self._bar.total) - self._bar.n)
