"""The client for ordinary code: the same operations, over a transport that blocks."""

import functools
import inspect
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, Self, Unpack, overload

from answercache.client.options import Key, LookupOptions
from answercache.client.results import Answer, Generated, T
from answercache.client.transports import run_blocking
from answercache.client.wrapping import DEFAULT_TIMEOUT_SECONDS, Operations

P = ParamSpec("P")


def _blocking(
    operation: Callable[Concatenate[Operations, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["Client", P], T]:
    @functools.wraps(operation)
    def method(client: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return run_blocking(operation(client._operations, *args, **kwargs))

    return method


class Client:
    """Make one and keep it: it is safe across threads and forks.

    `url` and `api_key` default to ANSWERCACHE_URL and ANSWERCACHE_API_KEY. `timeout` is the seconds that a lookup or
    a store may take. With `strict=False`, a wrapped call logs a bad API key or request instead of raising it.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
        strict: bool = True,
    ) -> None:
        self._operations = Operations(url, api_key, timeout=timeout, strict=strict)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @overload
    def get_or_generate(
        self, key: Key, query: str, generate: Callable[[], Generated[T]], **options: Unpack[LookupOptions]
    ) -> Answer[T]: ...

    @overload
    def get_or_generate(
        self, key: Key, query: str, generate: Callable[[], T], **options: Unpack[LookupOptions]
    ) -> Answer[T]: ...

    def get_or_generate(
        self, key: Key, query: str, generate: Callable[[], Any], **options: Unpack[LookupOptions]
    ) -> Answer[Any]:
        """The cached answer, or else what `generate` gives, which is then stored. Its exceptions pass through."""

        async def generate_now() -> Any:
            made = generate()
            if inspect.iscoroutine(made):
                made.close()
                raise TypeError("generate is async: use AsyncClient")
            return made

        return run_blocking(self._operations.get_or_generate(key, query, generate_now, **options))

    begin = _blocking(Operations.begin)
    finish = _blocking(Operations.finish)
    abandon = _blocking(Operations.abandon)
    lookup = _blocking(Operations.lookup)
    store = _blocking(Operations.store)
    store_batch = _blocking(Operations.store_batch)
    release = _blocking(Operations.release)
    compare = _blocking(Operations.compare)
    invalidate = _blocking(Operations.invalidate)
    feedback = _blocking(Operations.feedback)
    decision = _blocking(Operations.decision)
    audit = _blocking(Operations.audit)
    entry = _blocking(Operations.entry)
    entries = _blocking(Operations.entries)
    namespace = _blocking(Operations.namespace)
    set_policy = _blocking(Operations.set_policy)
    create_key = _blocking(Operations.create_key)
    revoke_key = _blocking(Operations.revoke_key)
    close = _blocking(Operations.close)
