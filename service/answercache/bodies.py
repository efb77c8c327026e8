"""Reading request bodies within limits, for the API and the proxy alike."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from starlette.requests import Request

from answercache.contract.errors import Invalid, Malformed, TooLarge, Unavailable
from answercache.contract.values import TOO_DEEP

UPLOAD_SECONDS = 60
# Every ordinary request is under this, so large ones cannot crowd them out.
_UNCOUNTED_BYTES = 64 * 1024


class BodyBudget:
    """Bounds the memory that large bodies hold at any one time. Used from one event loop."""

    def __init__(self, total_bytes: int = 128 * 2**20) -> None:
        self._free = total_bytes

    @asynccontextmanager
    async def read(self, request: Request, limit: int) -> AsyncIterator[bytes]:
        too_large = f"the body is over the limit of {limit // 2**20} MiB"
        if int(request.headers.get("content-length", 0)) > limit:
            raise TooLarge(too_large)
        chunks: list[bytes] = []
        size = held = 0
        try:
            async with _in_time():
                async for chunk in request.stream():
                    size += len(chunk)
                    if size > limit:
                        raise TooLarge(too_large)
                    if size > _UNCOUNTED_BYTES:
                        held += len(chunk)
                        self._free -= len(chunk)
                        if self._free < 0:
                            raise Unavailable("the service is holding too many large requests")
                    chunks.append(chunk)
            body = b"".join(chunks)
            chunks.clear()
            yield body
        finally:
            self._free += held


@asynccontextmanager
async def _in_time() -> AsyncIterator[None]:
    """An upload that stalls would otherwise hold its share of the budget for ever."""
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            yield
    except TimeoutError:
        raise Malformed(f"the body did not arrive within {UPLOAD_SECONDS} seconds") from None


def parse_json(body: bytes, encoding: str | None = None, **options: Any) -> Any:
    """With no `encoding`, any that JSON can have. `options` are those of `json.loads`."""
    try:
        return json.loads(body.decode(encoding) if encoding else body, **options)
    except RecursionError:
        raise Invalid(TOO_DEEP, field="body") from None
    except ValueError as error:
        raise Malformed(f"the body is not JSON: {error}") from None
