"""Talking to the provider, with the route's credential and none of the caller's."""

import io
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

import aiohttp
from yarl import URL

from answercache.contract.errors import Problem
from answercache.providers.routes import Route
from answercache.proxy.call import KEYED_HEADERS

_FORWARDED = (*KEYED_HEADERS, "accept", "user-agent", "x-client-request-id", "traceparent", "tracestate")
_NOT_PASSED_BACK = (
    *(b"connection", b"keep-alive", b"transfer-encoding", b"te", b"trailer", b"upgrade", b"proxy-", b"date", b"server"),
    *(b"content-length", b"content-encoding", b"set-cookie", b"alt-svc", b"strict-transport-security"),
    *(b"authorization", b"api-key", b"x-api-key", b"x-goog-api-key", b"access-control-", b"answercache-"),
)
_CONNECT_SECONDS = 10
_SENT_AT_ONCE = 2**20
# A shorter credential is a placeholder for a server that needs none, and could well occur in an answer.
_SHORTEST_SECRET = 8

RawHeaders = list[tuple[bytes, bytes]]


class BadGateway(Problem):
    status = 502


class GatewayTimeout(Problem):
    status = 504


class Upstream:
    def __init__(self, route: Route) -> None:
        self.route = route
        self._secret = route.credential().encode()
        self._headers = route.credential_header() | {"content-type": "application/json", "accept-encoding": "identity"}
        self._client: aiohttp.ClientSession | None = None

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        """aiohttp, since httpx adds milliseconds to a miss's first token."""
        self._client = aiohttp.ClientSession(
            # No limit: a slow stream must never make another request wait for a connection.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=30),
            # A cookie that one tenant's reply set must not go out with another's request.
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(connect=_CONNECT_SECONDS, sock_read=self.route.timeout_seconds),
            proxy=self.route.outbound_proxy(),
        )
        async with self._client:
            yield

    async def send(self, method: str, target: str, headers: Mapping[str, str], body: bytes) -> aiohttp.ClientResponse:
        """Never retries a generation, as the SDKs do that. The caller releases the response."""
        assert self._client is not None
        response = await self._client.request(
            method,
            URL(self.route.upstream + target, encoded=True),
            headers={name: headers[name] for name in _FORWARDED if name in headers} | self._headers,
            data=io.BytesIO(body) if len(body) > _SENT_AT_ONCE else body or None,
            allow_redirects=False,
        )
        if 300 <= response.status < 400:
            # The SDK would follow it, with the caller's key.
            response.close()
            raise BadGateway(f"the provider answered with a redirect: check routes.{self.route.name}.upstream")
        return response

    def reply_headers(self, response: aiohttp.ClientResponse) -> RawHeaders:
        named = ((name.lower(), value) for name, value in response.raw_headers)
        return [(name, self.redact(value)) for name, value in named if not name.startswith(_NOT_PASSED_BACK)]

    def redact(self, content: bytes) -> bytes:
        """Some servers quote the credential that they refused."""
        return content.replace(self._secret, b"[redacted]") if len(self._secret) >= _SHORTEST_SECRET else content


def as_problem(error: aiohttp.ClientError) -> Problem:
    """Names only the kind of failure: its message could hold the address or a header."""
    if isinstance(error, TimeoutError):
        return GatewayTimeout(f"the provider did not answer in time ({type(error).__name__})")
    return BadGateway(f"the connection to the provider failed ({type(error).__name__})")
