"""Prefix caching on the requests that miss."""

import json

import pytest

from tests.support.driver import OPPOSITE, PARAPHRASE, QUESTION
from tests.support.sdks import AzureChat, Chat, Gemini, Messages, Responses

RULES = "Answer from the handbook, and say which section you used. " * 400


@pytest.mark.parametrize(
    ("kind", "route", "model", "added"),
    [
        (Chat, "openai-30m", "gpt-6-sol", "prompt_cache_breakpoint"),
        (Responses, "openai-30m", "gpt-6.2-sol", "prompt_cache_breakpoint"),
        (AzureChat, "azure-24h", "prod", '"prompt_cache_retention": "24h"'),
        (Messages, "anthropic-1h", None, '"ttl": "1h"'),
        (Gemini, "gemini-implicit", None, "cache scope"),
        (Gemini, "gemini-600s", None, "cachedContents/"),
    ],
)
def test_a_miss_is_planned_and_its_answer_still_hits(site, provider, stream, kind, route, model, added):
    sdk = site.sdk(kind, route)
    hits = [
        sdk.ask(question, system=RULES, model=model, stream=stream).hit for question in (QUESTION, OPPOSITE, PARAPHRASE)
    ]
    assert hits == [False, False, True]
    first, second = (json.dumps(call.body) for call in provider.calls)
    assert added in first and first.replace(QUESTION, OPPOSITE) == second
    assert [record.reason for record in site.audit(outcome="planned")] == ["cacheable"] * 2


def test_a_model_that_lacks_the_routes_retention_is_refused(site, provider):
    with pytest.raises(Chat.errors, match="this model has in_memory or 24h, not 30m"):
        site.sdk(route="openai-30m").ask(QUESTION)
    assert provider.calls == []


def test_an_explicit_cache_that_the_provider_lost_is_replaced_without_failing_the_request(site, provider):
    sdk = site.sdk(Gemini, "gemini-600s")
    sdk.ask(QUESTION, system=RULES)
    provider.caches.clear()
    assert sdk.ask(OPPOSITE, system=RULES).text
    assert RULES in json.dumps(provider.calls[-1].body)
    sdk.ask("Where is the pool?", system=RULES)
    assert [provider.calls[-1].body["cachedContent"]] == [*provider.caches]
    assert provider.calls[-1].path.startswith("/v1beta/")
