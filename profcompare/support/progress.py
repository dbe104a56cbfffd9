"""Lets a long read say how far it is, to whoever is listening."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[int], object] | None] = ContextVar("listener", default=None)


def advance(bytes_read: int) -> None:
    if listener := _listener.get():
        listener(bytes_read)


@contextmanager
def reported_to(listener: Callable[[int], object]) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
