"""Working out the reported figures from a tally."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

from answercache.cache.stats.tally import LOOKUP_OUTCOMES, Sums, Tally, add_sums, bucket_middle
from answercache.contract.reasons import Outcome
from answercache.contract.stats import Layers, Percentiles, PrefixStats, PrefixUsage, ResponseStats

_WRONG_VERDICTS = ("wrong_match", "wrong_answer")
_RESPONSE_SUMS = "saved_input_tokens saved_output_tokens saved_usd unpriced_hits cost_usd unpriced_answers".split()  # noqa: SIM905
_USAGE_SUMS = [name for name, field in PrefixUsage.model_fields.items() if field.annotation in (int, float)]


def layers(tally: Tally) -> Layers:
    families: defaultdict[str, dict[str, Sums]] = defaultdict(dict)
    for family, sums in sorted(tally.items()):
        kind, slash, member = family.partition("/")
        if slash:
            families[kind][member] = sums
    return Layers(
        APPLICATION_RESPONSE_CACHE=_response(families["response"], families["latency"], tally.get("response", {})),
        PROVIDER_PREFIX_CACHE=_prefix(families["prefix"], families["usage"], families["ttft"]),
    )


def _response(reasons: dict[str, Sums], latencies: dict[str, Sums], sums: Sums) -> ResponseStats:
    outcomes = dict.fromkeys(LOOKUP_OUTCOMES, 0) | _outcomes(reasons)
    lookups, hits = sum(outcomes[outcome] for outcome in LOOKUP_OUTCOMES), outcomes[Outcome.HIT]
    wrong = sum(reasons.get(Outcome.FEEDBACK, {}).get(verdict, 0) for verdict in _WRONG_VERDICTS)
    return ResponseStats.model_validate(
        {
            "lookups": lookups,
            "hit_rate": _share(hits, lookups),
            "reported_wrong": wrong,
            "reported_wrong_rate": _share(wrong, hits),
            "outcomes": outcomes,
            "reasons": reasons,
            "latency_ms": {outcome: _percentiles(histogram) for outcome, histogram in latencies.items()},
            **_rounded(sums, _RESPONSE_SUMS),
        }
    )


def _prefix(reasons: dict[str, Sums], usages: dict[str, Sums], ttfts: dict[str, Sums]) -> PrefixStats:
    return PrefixStats.model_validate(
        {
            **_usage(_together(usages.values()), _together(ttfts.values())),
            "outcomes": _outcomes(reasons),
            "reasons": reasons,
            "by_retention": {retention: _usage(sums, ttfts.get(retention)) for retention, sums in usages.items()},
        }
    )


def _usage(sums: Sums, ttft: Sums | None) -> dict[str, Any]:
    return {
        **_rounded(sums, _USAGE_SUMS),
        "hit_rate": _share(sums.get("hits", 0), sums.get("requests", 0)),
        "token_hit_rate": _share(sums.get("cache_read_tokens", 0), sums.get("input_tokens", 0)),
        "ttft_ms": _percentiles(ttft) if ttft else None,
    }


def _percentiles(histogram: Sums) -> Percentiles:
    buckets = sorted(histogram, key=int)
    running = list(accumulate(map(histogram.__getitem__, buckets)))
    p50, p95, p99 = (
        round(bucket_middle(int(buckets[bisect_left(running, running[-1] * percent / 100)])), 4)
        for percent in (50, 95, 99)
    )
    return Percentiles(samples=int(running[-1]), p50=p50, p95=p95, p99=p99)


def _outcomes(reasons: dict[str, Sums]) -> dict[str, int]:
    return {outcome: int(sum(counts.values())) for outcome, counts in reasons.items()}


def _together(many: Iterable[Sums]) -> Sums:
    total: Sums = {}
    for sums in many:
        add_sums(total, sums)
    return total


def _rounded(sums: Sums, names: Iterable[str]) -> Sums:
    # To a billionth of a dollar, past which a sum depends on the order that it was added in.
    return {name: round(sums.get(name, 0), 9) for name in names}


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None
