"""Threads and processes on this machine, as executors that leave nothing running."""

import multiprocessing
import os
import signal
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

import pyarrow as pa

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
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_worker)
    others, environment = set(multiprocessing.active_children()), dict(os.environ)
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))  # read as a worker imports numpy
    try:
        yield pool
    except BaseException:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
        for name in _THREAD_VARIABLES:
            del os.environ[name]
        os.environ.update(environment)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers itself
    pa.set_cpu_count(1)
