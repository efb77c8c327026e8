"""Long work under a lock is done a batch at a time, so that lookups go on."""

import time
from collections.abc import Callable

from answercache.cache.writer import PAUSE_SECONDS


def until_done(batch: Callable[[], bool], stopping: Callable[[], bool] = lambda: False) -> None:
    """`batch` commits by itself, and says whether it was the last."""
    while not stopping() and not batch():
        time.sleep(PAUSE_SECONDS)
