"""Working out the reported figures from a tally."""

from collections import defaultdict
from typing import Any, TypeVar

from answercache.cache.stats import histogram
from answercache.cache.stats.histogram import Histogram
from answercache.cache.stats.tally import LOOKUP_OUTCOMES, Sums, Tally, add_sums
from answercache.contract.reasons import Outcome
from answercache.contract.stats import Layers, PrefixStats, ResponseStats

T = TypeVar("T")

_WRONG_VERDICTS = ("wrong_match", "wrong_answer")


def layers(tally: Tally) -> Layers:
    sums, durations = _by_kind(tally.sums), _by_kind(tally.durations)
    return Layers(
        APPLICATION_RESPONSE_CACHE=_response(sums["response"], durations["latency"], tally.sums.get("response", {})),
        PROVIDER_PREFIX_CACHE=_prefix(sums["prefix"], sums["usage"], durations["ttft"]),
    )


def _by_kind(families: dict[str, T]) -> dict[str, dict[str, T]]:
    """What is named `kind/member`, by kind and then by member."""
    kinds: dict[str, dict[str, T]] = defaultdict(dict)
    for family in sorted(families):
        kind, slash, member = family.partition("/")
        if slash:
            kinds[kind][member] = families[family]
    return kinds


def _response(reasons: dict[str, Sums], latencies: dict[str, Histogram], sums: Sums) -> ResponseStats:
    outcomes = dict.fromkeys(LOOKUP_OUTCOMES, 0) | _outcomes(reasons)
    lookups, hits = sum(outcomes[outcome] for outcome in LOOKUP_OUTCOMES), outcomes[Outcome.HIT]
    wrong = sum(reasons.get(Outcome.FEEDBACK, {}).get(verdict, 0) for verdict in _WRONG_VERDICTS)
    return ResponseStats.model_validate(
        {
            **_rounded(sums),
            "lookups": lookups,
            "hit_rate": _share(hits, lookups),
            "reported_wrong": wrong,
            "reported_wrong_rate": _share(wrong, hits),
            "outcomes": outcomes,
            "reasons": reasons,
            "latency_ms": {outcome: histogram.percentiles(each) for outcome, each in latencies.items()},
        }
    )


def _prefix(reasons: dict[str, Sums], usages: dict[str, Sums], ttfts: dict[str, Histogram]) -> PrefixStats:
    total: Sums = {}
    for sums in usages.values():
        add_sums(total, sums)
    return PrefixStats.model_validate(
        {
            **_usage(total, histogram.together(list(ttfts.values()))),
            "outcomes": _outcomes(reasons),
            "reasons": reasons,
            "by_retention": {retention: _usage(sums, ttfts.get(retention)) for retention, sums in usages.items()},
        }
    )


def _usage(sums: Sums, ttft: Histogram | None) -> dict[str, Any]:
    return {
        **_rounded(sums),
        "hit_rate": _share(sums.get("hits", 0), sums.get("requests", 0)),
        "token_hit_rate": _share(sums.get("cache_read_tokens", 0), sums.get("input_tokens", 0)),
        "ttft_ms": ttft and histogram.percentiles(ttft),
    }


def _outcomes(reasons: dict[str, Sums]) -> dict[str, int]:
    return {outcome: int(sum(counts.values())) for outcome, counts in reasons.items()}


def _rounded(sums: Sums) -> Sums:
    # To a billionth of a dollar, past which a sum depends on the order that it was added in.
    return {name: round(amount * 1e9) / 1e9 if isinstance(amount, float) else amount for name, amount in sums.items()}


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None
