"""LangChain's cache interface, over the client."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from langchain_core.caches import BaseCache
from langchain_core.outputs import Generation

from answercache.client.blocking import Client
from answercache.client.langchain.generations import from_hit, to_generated
from answercache.client.langchain.prompts import digest, read_prompt
from answercache.client.results import Attempt
from answercache.contract.key import CacheKey, SecurityScope
from answercache.contract.lookup import Match
from answercache.contract.values import parse

Scope = SecurityScope | Mapping[str, Any] | str

TAG = "langchain"
# LangChain does not say when a model call fails, so its miss stays until later ones push it out.
_REMEMBERED_MISSES = 1_000

# A misses; an invalidation comes; B misses on the same prompt; A stores. With one table of leases for all callers,
# A would store its outdated answer under B's lease. So each thread and task has its own, and copies it to change it.
_misses: ContextVar[Mapping[str, Attempt]] = ContextVar("answercache_misses")


class AnswerCache(BaseCache):
    """Matches the last human message by meaning. The model, its settings and the other messages must be identical.

    LangChain tells a cache nothing about the user, so `scope` is required: a value, or a function that gives the
    current request's, such as a `ContextVar`'s `get`. With `question_after`, only the text after the last such marker
    is the question. `sources=[]` says that the answers rest on no document.
    """

    def __init__(
        self,
        client: Client,
        *,
        namespace: str,
        scope: Scope | Callable[[], Scope],
        actor: Callable[[], str | None] = lambda: None,
        model_ref: str = "langchain",
        prompt_version: str = "none",
        tool_version: str = "none",
        policy_version: str = "none",
        corpus_version: str = "none",
        match: Match = "semantic",
        question_after: str | None = None,
        risk: Sequence[str] | None = None,
        sources: Sequence[str] | None = None,
        ttl_seconds: float | None = None,
    ) -> None:
        if not isinstance(client, Client):
            raise TypeError("client must be a Client, which serves LangChain's async calls too")
        self._client, self._scope, self._actor = client, scope, actor
        self._match, self._question_after = match, question_after
        self._risk, self._sources, self._ttl_seconds = risk, sources, ttl_seconds
        self._key = {
            "namespace": namespace,
            "model_ref": model_ref,
            "prompt_version": prompt_version,
            "tool_version": tool_version,
            "policy_version": policy_version,
            "corpus_version": corpus_version,
        }
        # A bad key fails here, and not at the first question.
        checked = parse(CacheKey, {**self._key, "security_scope": "any" if callable(scope) else scope})
        self._only_tenant = {} if callable(scope) else {"tenant": checked.security_scope.tenant}

    def lookup(self, prompt: str, llm_string: str) -> list[Generation] | None:
        return self._served(prompt, llm_string, self._begin(prompt, llm_string))

    async def alookup(self, prompt: str, llm_string: str) -> list[Generation] | None:
        return self._served(prompt, llm_string, await asyncio.to_thread(self._begin, prompt, llm_string))

    def update(self, prompt: str, llm_string: str, return_val: Sequence[Generation]) -> None:
        """Stores only after a miss: without its lease, nothing says that the answer is still true."""
        self._finish(self._swap_miss(prompt, llm_string, None), return_val)

    async def aupdate(self, prompt: str, llm_string: str, return_val: Sequence[Generation]) -> None:
        await asyncio.to_thread(self._finish, self._swap_miss(prompt, llm_string, None), return_val)

    def clear(self, **match: Any) -> None:
        """Removes what LangChain stored in the namespace: with a fixed scope, only its tenant's. Raises on failure.

        Keyword arguments are further selectors, such as `actor="u17"`.
        """
        self._client.invalidate(self._key["namespace"], {"tags": [TAG], **self._only_tenant, **match})

    def _begin(self, prompt: str, llm_string: str) -> Attempt:
        asked = read_prompt(prompt, self._question_after)
        key = {
            **self._key,
            "security_scope": self._scope() if callable(self._scope) else self._scope,
            "params": digest(llm_string),
            "context": asked.rest,
        }
        match = self._match if asked.may_be_reworded else "exact"
        # Nobody could release the lease of a failed call, so waiting for one could cost its whole 30 seconds.
        return self._client.begin(key, asked.question, match=match, wait_ms=0, risk=self._risk, actor=self._actor())

    def _served(self, prompt: str, llm_string: str, attempt: Attempt) -> list[Generation] | None:
        self._swap_miss(prompt, llm_string, attempt if attempt.lease else None)
        return from_hit(attempt.hit) if attempt.hit else None

    def _finish(self, miss: Attempt | None, generations: Sequence[Generation]) -> None:
        if miss is not None:
            made = replace(to_generated(generations), sources=self._sources, tags=[TAG], ttl_seconds=self._ttl_seconds)
            self._client.finish(miss, made)

    def _swap_miss(self, prompt: str, llm_string: str, new: Attempt | None) -> Attempt | None:
        """Puts `new` in the place of this call's remembered miss, and returns that."""
        call, misses = digest(id(self), prompt, llm_string), dict(_misses.get({}))
        old = misses.pop(call, None)
        if new is not None:
            misses[call] = new
        if len(misses) > _REMEMBERED_MISSES:
            del misses[next(iter(misses))]
        _misses.set(misses)
        return old
