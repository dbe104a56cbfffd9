"""Runs tasks one by one, side by side or on a cluster, behind one executor interface."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import pyarrow as pa

from profcompare.doctor.host import cores
from profcompare.pipeline.tasks import Task, Unselected, summary_of
from profcompare.readers import Part
from profcompare.summary.summary import Summary
from profcompare.support.errors import ProfcompareError, UsageError

# Threads start at once and overlap while pyarrow reads, so they suit a few large files. Processes
# cost an import of pandas each, which only many tasks repay.
_LARGE_BYTES = 8 << 20
_TASKS_PER_PROCESS, _MANY_TASKS = 4, 48
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@dataclass(frozen=True)
class Workers:
    jobs: int | None = 1  # None decides by the amount of work
    scheduler: str | None = None
    progress: bool = False

    def run(self, tasks: Sequence[Task]) -> list[Summary | Unselected]:
        sizes = [task.size for task in tasks]
        with self._executor(sizes) as executor, self._progress(sizes) as advance:
            if executor is None:
                return [advance(summary_of(task)) for task in tasks]
            tasks = list(map(_absolute, tasks)) if self.scheduler else tasks
            try:
                futures = _until_done_or_failed(executor, tasks, advance)
                return [future.result() for future in futures]  # in order, so errors are too
            except BrokenExecutor:
                raise ProfcompareError(
                    "a worker died, perhaps for want of memory; try fewer --jobs"
                ) from None

    @contextmanager
    def _executor(self, sizes: list[int]) -> Iterator[Executor | None]:
        jobs = min(self.jobs or cores(), len(sizes))
        executor: Executor
        if self.scheduler:
            with _cluster(self.scheduler) as executor:
                yield executor
            return
        if jobs > 1 and len(sizes) >= (_TASKS_PER_PROCESS * jobs if self.jobs else _MANY_TASKS):
            jobs = min(jobs, len(sizes) // _TASKS_PER_PROCESS)
            executor = ProcessPoolExecutor(
                jobs, multiprocessing.get_context("spawn"), _start_worker
            )
        elif jobs > 1 and (self.jobs or sum(sizes) >= _LARGE_BYTES * len(sizes)):
            executor = ThreadPoolExecutor(jobs)
        else:
            yield None
            return
        others, environment = set(multiprocessing.active_children()), dict(os.environ)
        os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))  # read as a worker imports numpy
        try:
            yield executor
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            executor.shutdown(wait=isinstance(executor, ProcessPoolExecutor), cancel_futures=True)
            raise
        else:
            executor.shutdown()
        finally:
            for name in _THREAD_VARIABLES:
                del os.environ[name]
            os.environ.update(environment)

    @contextmanager
    def _progress(self, sizes: list[int]) -> Iterator[Callable[[Any], Any]]:
        """Gives a function that counts a task as done, and passes its argument on."""
        is_long = sum(sizes) > 8 * _LARGE_BYTES or len(sizes) > 8
        if not (self.progress and is_long and sys.stderr.isatty()):
            yield lambda result: result
            return
        from tqdm import tqdm

        with tqdm(
            total=len(sizes),
            desc=f"Reading {sum(sizes) / 1e6:,.0f} MB",
            unit="run",
            leave=False,
            ascii=True,
        ) as bar:
            yield lambda result: (bar.update(), result)[1]


def _until_done_or_failed(
    executor: Executor, tasks: Sequence[Task], advance: Callable[[Any], Any]
) -> list[Future[Summary | Unselected]]:
    """Ctrl-C arrives as an event. Raised just anywhere, it could leave a lock of the pool held."""
    events: SimpleQueue[Future[Any] | None] = SimpleQueue()
    ours = threading.current_thread() is threading.main_thread()
    ours &= signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if ours:
        signal.signal(signal.SIGINT, lambda *_: events.put(None))
    try:
        with _interrupts_held():
            futures = [executor.submit(summary_of, task) for task in tasks]
        for future in futures:
            future.add_done_callback(events.put)
        for _ in futures:
            if (done := _next(events)) is None:
                raise KeyboardInterrupt
            if done.exception():
                break
            advance(None)
        return futures
    finally:
        if ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)


def _next(events: SimpleQueue[Future[Any] | None]) -> Future[Any] | None:
    while True:  # a signal that another thread received is only handled once this one wakes
        with suppress(Empty):
            return events.get(timeout=0.1)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Workers inherit the hold, so Ctrl-C cannot reach one that is still starting."""
    if not hasattr(signal, "pthread_sigmask"):  # Windows
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers itself
    pa.set_cpu_count(1)


def _absolute(task: Task) -> Task:
    """A cluster's workers start in other folders."""
    if isinstance(task.origin, Part):
        return replace(
            task, origin=replace(task.origin, paths=tuple(p.absolute() for p in task.origin.paths))
        )
    return replace(task, origin=task.origin.absolute()) if isinstance(task.origin, Path) else task


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        import distributed
    except ImportError:
        raise UsageError(
            "--scheduler needs the extra [dask]: pip install 'dask[distributed]'"
        ) from None
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"--scheduler {address}: cannot connect ({error})") from None
    with client:
        try:
            yield client.get_executor(pure=False)
        except distributed.KilledWorker:
            raise ProfcompareError(
                "every worker that tried a run died; give them more memory"
            ) from None
