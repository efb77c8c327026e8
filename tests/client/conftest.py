import asyncio
import inspect
import threading
import uuid

import pytest

from answercache.client import AsyncClient, Client
from tests.support import driver
from tests.support.server import ADMIN_KEY, Server, environment


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    with Server(environment(tmp_path_factory.mktemp("service"))) as server:
        yield server


@pytest.fixture
def key():
    """In a namespace of the test's own."""
    return driver.key(namespace=f"test-{uuid.uuid4().hex}")


class Awaited:
    """Calls an `AsyncClient` as if it were a `Client`, on a loop in another thread, so that one test covers both."""

    def __init__(self, *arguments, **options):
        self._client = AsyncClient(*arguments, **options)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()

    def __getattr__(self, name):
        method = getattr(self._client, name)
        if not inspect.iscoroutinefunction(method):
            return method
        return lambda *args, **kwargs: asyncio.run_coroutine_threadsafe(method(*args, **kwargs), self._loop).result()

    def get_or_generate(self, key, query, generate, **options):
        return self.__getattr__("get_or_generate")(key, query, lambda: asyncio.to_thread(generate), **options)

    def close(self):
        self.__getattr__("close")()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


@pytest.fixture(params=[Client, Awaited], ids=["sync", "async"])
def new_client(request):
    made = []

    def make(url, api_key=ADMIN_KEY, **options):
        made.append(request.param(url, api_key, **{"timeout": 60} | options))
        return made[-1]

    yield make
    for client in made:
        client.close()


@pytest.fixture
def client(new_client, service):
    return new_client(service.url)
