"""Stopping: no new connections, then the requests in flight finish.

A lookup may wait minutes for another caller's answer. After a while it is given its miss, rather than being cut off.
"""

import asyncio
import signal
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any

WAITERS_SECONDS = 5
REQUESTS_SECONDS = 20


def when_told_to_stop(delay: float, action: Callable[[], None]) -> None:
    """The application's own shutdown comes only after the requests have finished, so this listens beside uvicorn."""
    if threading.current_thread() is not threading.main_thread():
        return
    loop = asyncio.get_running_loop()
    servers_own: dict[int, Any] = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def handle(number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(loop.call_later, delay, action)
        servers_own[number](number, frame)

    for number, handler in servers_own.items():
        if callable(handler):
            signal.signal(number, handle)
