"""Moving bytes. urllib3 and aiohttp take far less CPU for a request than httpx: see eval/benchmarks/client.py."""

import asyncio
import importlib
import os
from collections.abc import Coroutine, Mapping
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import urllib3

from answercache.contract.errors import Misconfigured, Unavailable

if TYPE_CHECKING:
    import aiohttp

T = TypeVar("T")

_KEPT_CONNECTIONS = 100


class Transport(Protocol):
    async def send(
        self, method: str, path: str, body: bytes | None, headers: Mapping[str, str], timeout: float
    ) -> tuple[int, bytes]:
        """The reply's status and body. Raises `Unavailable` when none came. Never retries or follows a redirect."""

    async def close(self) -> None: ...


class BlockingTransport:
    """Blocks instead of suspending, so a coroutine that awaits nothing else runs under `run_blocking`."""

    def __init__(self, url: str) -> None:
        self._address = _address(url)
        self._connect()

    async def send(
        self, method: str, path: str, body: bytes | None, headers: Mapping[str, str], timeout: float
    ) -> tuple[int, bytes]:
        # Forked workers that shared a connection would read one another's answers.
        if self._process != os.getpid():
            self._connect()
        target, limit = (self._address.path or "") + path, urllib3.Timeout(total=timeout)
        try:
            reply = self._pool.urlopen(method, target, body, headers, retries=False, redirect=False, timeout=limit)
        except urllib3.exceptions.HTTPError as error:
            raise Unavailable(f"no reply from {self._address}: {error}") from error
        return reply.status, reply.data

    async def close(self) -> None:
        self._pool.close()

    def _connect(self) -> None:
        self._pool = urllib3.connection_from_url(self._address.url, maxsize=_KEPT_CONNECTIONS)
        self._process = os.getpid()


class AsyncTransport:
    def __init__(self, url: str) -> None:
        # Slow to import, so only an async client pays, and not while it serves a request.
        importlib.import_module("aiohttp")
        self._url = _address(url).url
        self._sessions: dict[asyncio.AbstractEventLoop, aiohttp.ClientSession] = {}

    async def send(
        self, method: str, path: str, body: bytes | None, headers: Mapping[str, str], timeout: float
    ) -> tuple[int, bytes]:
        import aiohttp

        request = (await self._session()).request
        try:
            async with (
                asyncio.timeout(timeout),
                request(method, self._url + path, data=body, headers=headers, allow_redirects=False) as reply,
            ):
                return reply.status, await reply.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unavailable(f"no reply from {self._url}: {str(error) or 'timed out'}") from error

    async def close(self) -> None:
        if session := self._sessions.pop(asyncio.get_running_loop(), None):
            await session.close()

    async def _session(self) -> "aiohttp.ClientSession":
        """Connections belong to one event loop, and a client made at import time may see several."""
        import aiohttp

        loop = asyncio.get_running_loop()
        if loop not in self._sessions:
            # With a limit, callers that wait for an answer could take every connection from the one that stores it.
            connector = aiohttp.TCPConnector(limit=0)
            self._sessions[loop] = aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout())
            for ended in [other for other in list(self._sessions) if other.is_closed()]:
                if session := self._sessions.pop(ended, None):
                    await session.close()
        return self._sessions[loop]


def run_blocking(coroutine: Coroutine[Any, Any, T]) -> T:
    """Needs no event loop, and does not mind one that is running."""
    try:
        coroutine.send(None)
    except StopIteration as finished:
        result: T = finished.value
        return result
    coroutine.close()
    raise RuntimeError("a blocking call tried to wait for an event loop")


def _address(url: str) -> urllib3.util.Url:
    try:
        address = urllib3.util.parse_url(url.strip().rstrip("/"))
    except ValueError:
        address = urllib3.util.Url()
    if address.scheme not in ("http", "https") or not address.host or address.auth or address.query:
        raise Misconfigured("the service's URL must look like http://HOST:PORT or https://HOST/PATH")
    return address
