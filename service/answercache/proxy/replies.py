"""Writing to the caller, and saying in headers what the cache did."""

import json
from collections.abc import Iterable

from starlette.types import Send

from answercache.contract.lookup import Hit, Miss
from answercache.contract.reasons import Reason
from answercache.providers.formats.base import Format, Json
from answercache.proxy.ledger import Verdict
from answercache.proxy.upstream import RawHeaders

EVENT_STREAM = b"text/event-stream"
JSON = b"application/json"

# RFC 9211's words for why a request went forward.
_FORWARD_REASONS = {Reason.TOO_OLD: "request", Reason.EXPIRED: "stale", Reason.INVALIDATED: "stale"}


class Outlet:
    def __init__(self, send: Send, error_format: Format) -> None:
        self.error_format = error_format
        # What the cache did, as far as is known. It goes last, as the cache nearest the caller.
        self.ours: RawHeaders = []
        self._send = send
        self._started = False

    async def start(self, status: int, headers: Iterable[tuple[bytes, bytes]]) -> None:
        self._started = True
        await self._send({"type": "http.response.start", "status": status, "headers": [*headers, *self.ours]})

    async def write(self, content: bytes) -> None:
        if content:
            await self._send({"type": "http.response.body", "body": content, "more_body": True})

    async def end(self, content: bytes = b"") -> None:
        await self._send({"type": "http.response.body", "body": content})

    async def whole(self, status: int, headers: RawHeaders, content: bytes) -> None:
        await self.start(status, [*headers, (b"content-length", b"%d" % len(content))])
        await self.end(content)

    async def fail(self, status: int, message: str) -> None:
        """In the provider's shape. In a stream it is an event, on which the SDK raises and gives no half answer."""
        message = f"answercache: {message}"
        if self._started:
            await self.end(self.error_format.error_event(status, message))
            return
        # No provider answers 422.
        status = 400 if status == 422 else status
        retry = [(b"retry-after", b"1")] if status == 503 else []
        await self.whole(status, [(b"content-type", JSON), *retry], encode(self.error_format.error(status, message)))


def encode(body: Json) -> bytes:
    # A lone surrogate becomes the escape that it came as.
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def status_headers(verdict: Verdict, now: float, *, waited: bool = False, stored: bool = False) -> RawHeaders:
    headers = {"answercache-decision-id": verdict.decision_id}
    if isinstance(verdict, Hit):
        entry = verdict.provenance
        seconds_left = max(0, int(entry.expires_at.timestamp() - now))
        status = f"hit; detail={verdict.reason}; ttl={seconds_left}{'; collapsed' * waited}"
        headers |= {"age": str(max(0, int(now - entry.created_at.timestamp()))), "answercache-entry-id": entry.entry_id}
    else:
        forward = _FORWARD_REASONS.get(verdict.reason, "miss") if isinstance(verdict, Miss) else "bypass"
        status = f"fwd={forward}{'; stored' * stored}; detail={verdict.reason}"
    headers["cache-status"] = f"answercache; {status}"
    return [(name.encode(), value.encode()) for name, value in headers.items() if value]
