"""A Dask cluster as an executor."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from typing import Any

from profcompare.support.errors import ProfcompareError, UsageError
from profcompare.support.text import clip, printable

CONNECT_SECONDS = 10
WAIT_SECONDS = 30  # for a worker, where there is none
WAIT_VARIABLE = "PROFCOMPARE_WORKER_WAIT"
_POLL_SECONDS = 0.5


class Cluster(Executor):
    def __init__(self, client: Any, address: str, patience: float, quiet: bool) -> None:
        self._client = client
        self._executor = client.get_executor(pure=False)
        self._name = f"--scheduler {address}"
        self._patience = patience
        self._quiet = quiet
        self._next_poll = 0.0
        self._empty_since: float | None = None

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return self._executor.submit(function, *args, **kwargs)

    def require_workers(self) -> None:
        """To be called while tasks wait. A cluster can start its workers late, or lose them all."""
        now = time.monotonic()
        if now < self._next_poll:
            return
        self._next_poll = now + _POLL_SECONDS
        if self._client.nthreads():
            self._empty_since = None
        elif self._empty_since is None:
            self._empty_since = now
            if not self._quiet:
                waiting = f"{self._name} has no workers; waiting up to {self._patience:g} s."
                print(printable(waiting), file=sys.stderr)
        elif now - self._empty_since >= self._patience:
            raise ProfcompareError(
                f"{self._name}: no workers for {self._patience:g} s; start some with "
                f"'dask worker', or set {WAIT_VARIABLE} to wait more seconds"
            )


@contextmanager
def connect(address: str, quiet: bool) -> Iterator[Cluster]:
    patience = _patience()
    try:
        import distributed
        from distributed.comm import CommClosedError
    except ImportError:
        raise UsageError(
            "--scheduler needs the extra [dask]: pip install 'dask[distributed]'"
        ) from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"--scheduler {address}: cannot connect ({error})") from None
    with client:
        try:
            yield Cluster(client, address, patience, quiet)
        except distributed.KilledWorker:
            raise ProfcompareError(
                "every worker that tried a run died; give them more memory"
            ) from None
        except Exception as error:
            # What Dask raises on losing its scheduler depends on the moment.
            if client.status != "running" or isinstance(error, CancelledError | CommClosedError):
                raise ProfcompareError(f"--scheduler {address}: the connection was lost") from None
            raise


def _patience() -> float:
    text = os.environ.get(WAIT_VARIABLE) or str(WAIT_SECONDS)
    if not text.isdecimal():
        raise UsageError(f"{WAIT_VARIABLE}: expected a whole number of seconds, not '{clip(text)}'")
    return float(text)
