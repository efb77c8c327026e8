"""Authenticates the proxy's callers, and lets recent ones through to the provider while the database is out."""

import hashlib
from collections.abc import Callable
from functools import partial

from answercache.cache.api_keys import authenticate
from answercache.cache.lookup import LOOKUP_TIMEOUT_SECONDS
from answercache.cache.runtime import Cache
from answercache.contract.access import Caller
from answercache.contract.errors import Misconfigured, Unauthenticated, Unavailable

GRACE_SECONDS = 300
# Past this, the caller is better off with the provider than with the cache.
DATABASE_TIMEOUT_SECONDS = 3


class Gate:
    """Used from one event loop."""

    def __init__(self, cache: Cache, require_ready: Callable[[], None]) -> None:
        self._cache = cache
        self._require_ready = require_ready
        # Only keys that were valid get in here, so it is no larger than the table of keys.
        self._verified: dict[bytes, tuple[Caller, float]] = {}

    async def identify(self, token: str | None) -> tuple[Caller, bool]:
        """The caller, and whether the database vouched for it just now. If not, the cache must not be used."""
        digest = hashlib.sha256((token or "").encode()).digest()
        self._require_ready()
        # A key that has nothing to fall back on may as well wait.
        timeout = DATABASE_TIMEOUT_SECONDS if digest in self._verified else LOOKUP_TIMEOUT_SECONDS
        try:
            caller = await self._cache.offload(partial(authenticate, self._cache, token), timeout=timeout)
        except Unauthenticated:
            self._verified.pop(digest, None)
            raise
        except (Unavailable, Misconfigured):
            remembered, good_until = self._verified.get(digest, (None, 0))
            if remembered is None or good_until <= self._cache.clock():
                raise
            return remembered, False
        grace_ends = self._cache.clock() + GRACE_SECONDS
        self._verified[digest] = caller, min(grace_ends, caller.expires_at or grace_ends)
        return caller, True
