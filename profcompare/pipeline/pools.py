"""Threads and processes on this machine, as executors that leave nothing running."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection

from profcompare.support import progress

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@contextmanager
def threads(count: int) -> Iterator[Executor]:
    pool = ThreadPoolExecutor(count)
    try:
        yield pool
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)  # a thread cannot be stopped
        raise
    pool.shutdown()


@contextmanager
def processes(count: int) -> Iterator[Executor]:
    context = multiprocessing.get_context("spawn")
    stop_signal, stop = context.Pipe(duplex=False)
    reports, report = context.Pipe(duplex=False)
    threading.Thread(target=_relay, args=(reports,), daemon=True).start()
    pool = ProcessPoolExecutor(count, context, _start_worker, (stop_signal, report))
    with stop_signal, stop, report:
        try:
            yield pool
        except BaseException:
            stop.send_bytes(b"stop")
            raise
        finally:
            pool.shutdown(cancel_futures=True)


def _relay(reports: Connection) -> None:
    """Passes the workers' progress on, until the last of them has closed the pipe."""
    with reports, suppress(EOFError, OSError):
        while True:
            progress.advance(reports.recv())


def _start_worker(stop_signal: Connection, report: Connection) -> None:
    progress.listeners.append(report.send)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers itself
    threading.Thread(target=_exit_on, args=(stop_signal,), daemon=True).start()
    # The workers fill the cores between them. numpy reads these as it is imported, so this module
    # must not import it.
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
    import pyarrow

    pyarrow.set_cpu_count(1)


def _exit_on(stop_signal: Connection) -> None:
    """The pipe stirs when the parent writes to it, and also when the parent dies."""
    try:
        stop_signal.poll(None)
    finally:
        os._exit(1)
