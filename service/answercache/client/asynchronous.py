"""The client for asyncio."""

from typing import Self

from answercache.client.transports import AsyncTransport
from answercache.client.wrapping import Operations


class AsyncClient(Operations):
    """Takes the same arguments and has the same methods as `Client`, to be awaited."""

    _transport_kind = AsyncTransport

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
