"""Lets a long read say how far it is, to whoever is listening in this process."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

listeners: list[Callable[[int], object]] = []


def advance(bytes_read: int) -> None:
    for listener in tuple(listeners):
        listener(bytes_read)


@contextmanager
def reported_to(listener: Callable[[int], object]) -> Iterator[None]:
    listeners.append(listener)
    try:
        yield
    finally:
        listeners.remove(listener)
