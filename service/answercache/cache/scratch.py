"""A real cache on a database that is thrown away."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from answercache.cache.analysis import Models
from answercache.cache.runtime import Cache, Clock
from answercache.cache.setup import open_cache
from answercache.settings import Settings, load_settings


@contextmanager
def scratch_cache(*, clock: Clock = time.time, models: Models | None = None) -> Iterator[Cache]:
    """Uses the configured encoder, and nothing else of the configuration."""
    models = models or Models.load(load_settings())
    with (
        TemporaryDirectory(prefix="answercache-") as folder,
        open_cache(Settings.isolated(data_dir=folder), clock=clock, models=models) as cache,
    ):
        yield cache
