"""A tally: sums that can be added to one another, from which every figure is worked out.

It is stored as it stands, as JSON: `{family: {name: sum}}`. The families are
  `records`, `response`     plain sums
  `response/OUTCOME`        counts by reason, and so is `prefix/OUTCOME`
  `latency/OUTCOME`         a histogram
  `usage/RETENTION`         the prefix layer's sums
  `ttft/RETENTION`          a histogram
"""

import math
from collections.abc import Mapping

from pydantic_core import from_json

from answercache.cache.stats.pricing import cost_of
from answercache.contract.reasons import Layer, Outcome
from answercache.providers.facts import Facts
from answercache.storage.stats import Record

Sums = dict[str, float]
Tally = dict[str, Sums]

LOOKUP_OUTCOMES = (Outcome.HIT.value, Outcome.MISS.value, Outcome.BYPASS.value)
UNSTATED = "unstated"

# Each bucket of a histogram is this much wider than the last, which puts any value within 5% of its bucket's middle.
_GROWTH = 1.1
_SHORTEST_MS = 0.001


def count(tally: Tally, record: Record, facts: Facts) -> None:
    _add(tally, "records", "all", 1)
    if record.layer == Layer.RESPONSE and record.outcome != Outcome.CHANGED:
        _count_response(tally, record, facts)
    elif record.layer == Layer.PREFIX:
        _count_prefix(tally, record)


def merge(into: Tally, other: Tally) -> None:
    for family, sums in other.items():
        if family in into:
            add_sums(into[family], sums)
        else:
            into[family] = sums.copy()


def add_sums(into: Sums, other: Mapping[str, float]) -> None:
    for name, amount in other.items():
        into[name] = into.get(name, 0) + amount


def record_count(tally: Tally) -> int:
    return int(tally["records"]["all"])


def bucket_middle(bucket: int) -> float:
    return _GROWTH**bucket


def cache_costs(detail: str | None) -> tuple[float | None, float | None]:
    """What a usage report's cache reads and writes cost, where that is known."""
    costs = from_json(detail) if detail else {}
    return costs.get("read_cost_usd"), costs.get("write_cost_usd")


def _count_response(tally: Tally, record: Record, facts: Facts) -> None:
    outcome = record.outcome
    _add(tally, f"response/{outcome}", record.reason or UNSTATED, 1)
    if outcome in LOOKUP_OUTCOMES:
        _observe(tally, f"latency/{outcome}", record.latency_ms)
    if outcome == Outcome.HIT:
        _add(tally, "response", "saved_input_tokens", record.input_tokens)
        _add(tally, "response", "saved_output_tokens", record.output_tokens)
        saved = cost_of(record, facts) if record.saved_usd is None else record.saved_usd
        _add_money(tally, saved, "saved_usd", "unpriced_hits")
    elif outcome in (Outcome.STORED, Outcome.REFUSED):
        cost = cost_of(record, facts) if record.cost_usd is None else record.cost_usd
        _add_money(tally, cost, "cost_usd", "unpriced_answers")


def _add_money(tally: Tally, amount: float | None, priced: str, unpriced: str) -> None:
    if amount is None:
        _add(tally, "response", unpriced, 1)
    else:
        _add(tally, "response", priced, amount)


def _count_prefix(tally: Tally, record: Record) -> None:
    _add(tally, f"prefix/{record.outcome}", record.reason or UNSTATED, 1)
    if record.outcome not in (Outcome.HIT, Outcome.MISS):
        return
    retention = record.retention or UNSTATED
    read_cost, write_cost = cache_costs(record.detail)
    amounts = {
        "requests": 1,
        "hits": int(record.outcome == Outcome.HIT),
        "input_tokens": record.input_tokens,
        "output_tokens": record.output_tokens,
        "cache_read_tokens": record.cache_read_tokens,
        "cache_write_tokens": record.cache_write_tokens,
        "read_cost_usd": read_cost,
        "write_cost_usd": write_cost,
        "cost_usd": record.cost_usd,
        "saved_usd": record.saved_usd,
        "unpriced_requests": int(record.cost_usd is None),
    }
    add_sums(tally.setdefault(f"usage/{retention}", {}), {name: amount for name, amount in amounts.items() if amount})
    _observe(tally, f"ttft/{retention}", record.ttft_ms)


def _observe(tally: Tally, family: str, milliseconds: float | None) -> None:
    if milliseconds is not None:
        _add(tally, family, str(round(math.log(max(milliseconds, _SHORTEST_MS), _GROWTH))), 1)


def _add(tally: Tally, family: str, name: str, amount: float | None) -> None:
    if amount:
        sums = tally.setdefault(family, {})
        sums[name] = sums.get(name, 0) + amount
