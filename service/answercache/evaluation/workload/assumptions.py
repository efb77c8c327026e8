"""All that the workload's costs rest on. Every field is shown in the report, and can be changed."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, time
from typing import Annotated, Any

from pydantic import Field

from answercache.contract.errors import Invalid
from answercache.contract.values import Request, parse
from answercache.providers.facts import shipped_facts
from answercache.providers.prices import Tokens, price_ref

Amount = Annotated[float, Field(ge=0, le=1e9)]
Count = Annotated[int, Field(ge=0, le=10_000_000)]

# Where the provider promises no lifetime, the least that its documents mention.
_LIFETIMES = {"in_memory": 300, "implicit": 300, "5m": 300, "30m": 1_800, "24h": 1_800}


class _Choice(Request):
    model: str = Field(default="anthropic:claude-sonnet-4-6", description="Sets the prices and the prefix rules below")
    prices_on: date = Field(default=date(2027, 1, 2), description="The day of the list prices")


class Assumptions(_Choice):
    input_usd_per_mtok: Amount = Field(description="A million plain input tokens")
    output_usd_per_mtok: Amount = Field(description="A million output tokens")
    cache_write_multiplier: Amount = Field(description="A token written to the provider's cache, over a plain one")
    cache_read_multiplier: Amount = Field(description="A token read from it, over a plain one")
    min_prefix_tokens: Count = Field(description="A shorter prefix is not cached")
    prefix_increment: Count = Field(default=1, ge=1, description="Cached tokens are rounded down to a multiple of this")
    prefix_lifetime_seconds: Amount = Field(default=300, description="How long the provider keeps an unused prefix")

    prefix_tokens: Count = Field(default=2_000, description="The system prompt and tools")
    question_tokens: Count = Field(default=600, description="The question and its retrieved passages")
    output_tokens: Count = Field(default=300, description="An answer")
    generation_ms: Amount = Field(default=2_500, description="A model call")
    seconds_between_requests: Amount = Field(default=2, description="Decides whether a prefix is still cached")

    search_usd_per_million: Amount = Field(default=2, description="Servers and database, for a million lookups")
    storage_usd_per_million: Amount = Field(default=1, description="Keeping a million entries for their TTL")
    invalidation_usd: Amount = Field(default=0.0001, description="One event. Regenerating is in the provider's costs")
    unauthorized_hit_usd: Amount = Field(default=500, description="Putting right a critical wrong hit")
    wrong_answer_usd: Amount = Field(default=10, description="Putting right a high one: another question's answer")
    stale_hit_usd: Amount = Field(default=5, description="Putting right a medium one: an outdated answer")


def assume(changes: Mapping[str, Any]) -> Assumptions:
    """The defaults, then what is known of the model, then the user's changes."""
    if unknown := [name for name in changes if name not in Assumptions.model_fields]:
        raise Invalid(f"there is no assumption {unknown[0]!r}: choose from {', '.join(Assumptions.model_fields)}")
    choice = parse(_Choice, {name: changes[name] for name in _Choice.model_fields if name in changes})
    values = {**_list_prices(choice), **_prefix_rules(choice.model), **changes}
    fields = Assumptions.model_fields
    if missing := [name for name in fields if fields[name].is_required() and name not in values]:
        raise Invalid(f"too little is known of {choice.model!r} (write provider:model): assume {', '.join(missing)}")
    return parse(Assumptions, values)


def _list_prices(choice: _Choice) -> dict[str, float]:
    at = datetime.combine(choice.prices_on, time(12), UTC).timestamp()
    # A thousand tokens, since a million would be priced as a long context.
    samples = {"input_usd_per_mtok": Tokens(input=1_000), "output_usd_per_mtok": Tokens(output=1_000)}
    costs = {name: price_ref(tokens, choice.model, at) for name, tokens in samples.items()}
    return {name: round(cost.total * 1_000, 6) for name, cost in costs.items() if cost is not None}


def _prefix_rules(model_ref: str) -> dict[str, float]:
    """Under the model's shortest retention."""
    provider, _, model = model_ref.partition(":")
    facts = shipped_facts().find(provider, model)
    retention = next((name for name in _LIFETIMES if facts and name in facts.retentions), None)
    if facts is None or retention is None:
        return {}
    return {
        "cache_write_multiplier": facts.retentions[retention],
        "cache_read_multiplier": facts.read,
        "min_prefix_tokens": facts.min_prefix_tokens,
        "prefix_increment": facts.increment,
        "prefix_lifetime_seconds": _LIFETIMES[retention],
    }
