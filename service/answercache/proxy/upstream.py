"""Talking to the provider, with the route's credential and none of the caller's."""

from collections.abc import Mapping

import httpx2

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
# A shorter credential is a placeholder for a server that needs none, and could well occur in an answer.
_SHORTEST_SECRET = 8

RawHeaders = list[tuple[bytes, bytes]]


class BadGateway(Problem):
    status = 502


class GatewayTimeout(Problem):
    status = 504


def new_client() -> httpx2.AsyncClient:
    # No limit: a slow stream must never make another request wait for a connection.
    return httpx2.AsyncClient(
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=64, keepalive_expiry=30)
    )


class Upstream:
    def __init__(self, route: Route, client: httpx2.AsyncClient) -> None:
        self.route = route
        self._client = client
        self._secret = route.credential().encode()
        self._headers = route.credential_header() | {"content-type": "application/json", "accept-encoding": "identity"}
        self._timeout = httpx2.Timeout(route.timeout_seconds, connect=_CONNECT_SECONDS).as_dict()

    async def send(self, method: str, target: str, headers: Mapping[str, str], body: bytes) -> httpx2.Response:
        """Never retries, as the SDKs do that. The caller closes the response."""
        forwarded = {name: headers[name].encode("latin-1") for name in _FORWARDED if name in headers}
        # Built apart from the client, which would add the cookies that another tenant's reply had set.
        request = httpx2.Request(
            method,
            self.route.upstream + target,
            headers=[(name.encode(), value) for name, value in forwarded.items()]
            + [(name.encode(), value.encode()) for name, value in self._headers.items()],
            content=body or None,
            extensions={"timeout": self._timeout},
        )
        response = await self._client.send(request, stream=True)
        if 300 <= response.status_code < 400:
            # The SDK would follow it, with the caller's key.
            await response.aclose()
            raise BadGateway(f"the provider answered with a redirect: check routes.{self.route.name}.upstream")
        return response

    def reply_headers(self, response: httpx2.Response) -> RawHeaders:
        named = ((name.lower(), value) for name, value in response.headers.raw)
        return [(name, self.redact(value)) for name, value in named if not name.startswith(_NOT_PASSED_BACK)]

    def redact(self, content: bytes) -> bytes:
        """Some servers quote the credential that they refused."""
        return content.replace(self._secret, b"[redacted]") if len(self._secret) >= _SHORTEST_SECRET else content


def as_problem(error: httpx2.HTTPError) -> Problem:
    """Names only the kind of failure: its message could hold the address or a header."""
    if isinstance(error, httpx2.TimeoutException):
        return GatewayTimeout(f"the provider did not answer in time ({type(error).__name__})")
    return BadGateway(f"the connection to the provider failed ({type(error).__name__})")
