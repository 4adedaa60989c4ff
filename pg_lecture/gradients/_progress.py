"""A progress bar shared by several runs, and a thread pool that stops on KeyboardInterrupt."""

import sys
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from itertools import batched
from threading import Event, Lock, RLock

from tqdm import tqdm


class _ProgressBar(tqdm):
    """A bar with a thread lock. tqdm's default lock is a semaphore, which a worker would leak."""


_ProgressBar.set_lock(RLock())


class Progress:
    """Counts the episodes of all threads, and stops the threads when the caller is interrupted."""

    def __init__(self, episodes: int, enabled: bool) -> None:
        enabled &= sys.stderr.isatty() or "ipykernel" in sys.modules  # disabled if redirected
        self._bar = _ProgressBar(
            total=episodes, unit=" episodes", delay=2, leave=False, disable=not enabled
        )
        self._lock, self._stopped = Lock(), Event()

    def close(self) -> None:
        self._bar.close()

    def add_episodes(self, episodes: int) -> None:
        if self._stopped.is_set():
            raise CancelledError
        with self._lock:
            self._bar.update(episodes)

    def map_in_threads[X, Y](
        self, function: Callable[[X], Y], items: list[X], threads: int
    ) -> list[Y]:
        if threads == 1:
            return [function(item) for item in items]
        batch_size = 1 + len(items) // (32 * threads)  # batched, since waking a thread is slow
        batches = batched(items, batch_size, strict=False)
        with ThreadPoolExecutor(threads) as pool:
            try:
                results = pool.map(lambda batch: [function(item) for item in batch], batches)
                return [*batch for batch in results]
            finally:
                self._stopped.set()
                pool.shutdown(cancel_futures=True)
