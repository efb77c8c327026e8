"""Leaving a failing service alone, so that an outage does not cost every call a timeout."""

import threading
import time
from collections.abc import Callable

FIRST_PAUSE_SECONDS = 2.0
LONGEST_PAUSE_SECONDS = 30.0


class Breaker:
    """After a failure, lets one call through per pause. The pause doubles until a call succeeds."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._pause = 0.0
        self._next_try = 0.0

    @property
    def tripped(self) -> bool:
        return self._pause > 0

    def allows(self) -> bool:
        with self._lock:
            if not self.tripped:
                return True
            if self._clock() < self._next_try:
                return False
            self._pause = min(self._pause * 2, LONGEST_PAUSE_SECONDS)
            self._next_try = self._clock() + self._pause
            return True

    def failed(self) -> None:
        with self._lock:
            self._pause = self._pause or FIRST_PAUSE_SECONDS
            self._next_try = self._clock() + self._pause

    def succeeded(self) -> None:
        with self._lock:
            self._pause = 0.0
