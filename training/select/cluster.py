"""Spreads the inner GAs over Dask workers."""

import logging
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain

import numpy as np
from distributed import Client, KilledWorker, LocalCluster, Worker, WorkerPlugin, get_worker
from distributed.client import FutureCancelledError
from distributed.comm.core import CommClosedError
from numpy.typing import NDArray
from tenacity import retry, retry_if_exception_type, stop_after_attempt

from oncoserve.errors import OncoserveError
from training.select.inner import Scorer
from training.select.outer import Child, Score

# An inner GA takes milliseconds, about as long as Dask takes over a task, so they go in batches.
_BATCHES_PER_THREAD = 2

logger = logging.getLogger(__name__)


@contextmanager
def connect(scheduler: str | None, n_workers: int) -> Iterator[Client]:
    # Dask has a handler of its own, and narrates every connection.
    logging.getLogger("distributed").setLevel(logging.WARNING)
    logging.getLogger("distributed").propagate = False
    with ExitStack() as stack:
        address = scheduler or stack.enter_context(
            LocalCluster(  # type: ignore[no-untyped-call]
                n_workers=n_workers,
                threads_per_worker=1,
                memory_limit=None,
                host="127.0.0.1",
                # The scheduler serves health routes even with no dashboard; 0 is any free port.
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.ERROR,
            )
        )
        client = stack.enter_context(Client(address))  # type: ignore[no-untyped-call]
        if not client.nthreads():
            logger.info("Waiting for a worker to join %s.", scheduler)
        try:
            yield client
        except (KilledWorker, FutureCancelledError, CommClosedError) as error:
            raise OncoserveError(f"The cluster failed: {error} Run again to resume.") from error


@contextmanager
def scoring(
    client: Client, levels: NDArray[np.int8], n_inner_generations: int
) -> Iterator[Callable[[list[Child]], list[Score]]]:
    """Sends the betas to each worker once. After that only chromosomes and scores travel."""
    name = f"oncoserve-{uuid.uuid4()}"

    def score(children: list[Child]) -> list[Score]:
        n_threads = sum(client.nthreads().values())  # type: ignore[no-untyped-call]
        size = -(-len(children) // (max(n_threads, 1) * _BATCHES_PER_THREAD))
        batches = [_Batch(name, children[at : at + size]) for at in range(0, len(children), size)]
        futures = client.map(_Batch.score, batches, pure=False)
        return list(chain.from_iterable(client.gather(futures)))  # type: ignore[no-untyped-call]

    _register(client, _Betas(levels, n_inner_generations), name)
    try:
        yield score
    finally:
        with suppress(OSError):
            client.unregister_worker_plugin(name)  # type: ignore[no-untyped-call]


class _Betas(WorkerPlugin):
    """The scheduler gives a plugin to workers that join later. Scattered data would be lost
    with the last worker that held it."""

    def __init__(self, levels: NDArray[np.int8], n_inner_generations: int) -> None:
        self._arguments = levels, n_inner_generations

    def setup(self, worker: Worker) -> None:
        self.scorer = Scorer(*self._arguments)


class _Batch:
    """Opaque to Dask, which would search a list for tasks and futures."""

    def __init__(self, plugin: str, children: list[Child]) -> None:
        self._plugin = plugin
        self._children = children

    def score(self) -> list[Score]:
        plugin = get_worker().plugins[self._plugin]
        assert isinstance(plugin, _Betas)
        return plugin.scorer(self._children)


# Registration fails if a worker leaves during it.
@retry(retry=retry_if_exception_type(OSError), stop=stop_after_attempt(3), reraise=True)
def _register(client: Client, plugin: _Betas, name: str) -> None:
    client.register_plugin(plugin, name=name)
