"""A Dask cluster as an executor."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from profcompare.support.errors import ProfcompareError, UsageError

CONNECT_SECONDS = 10


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    try:
        import distributed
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
            yield client.get_executor(pure=False)
        except distributed.KilledWorker:
            raise ProfcompareError(
                "every worker that tried a run died; give them more memory"
            ) from None
