"""Marks a run of the workload against what its scenarios say is right, and adds up its costs. No I/O."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from statistics import quantiles
from typing import Self

from answercache.contract.reasons import Layer
from answercache.evaluation.accuracy import CurvePoint, Interval, Scores, interval, servable_up_to, share
from answercache.evaluation.workload.assumptions import Assumptions
from answercache.evaluation.workload.running import Compared, Exchange, Run, Transcript
from answercache.evaluation.workload.scenarios import Expect

_DUE_A_HIT = (Expect.REPEAT_HIT, Expect.PARAPHRASE_HIT)


class Severity(StrEnum):
    UNAUTHORIZED = "critical"
    WRONG_ANSWER = "high"
    STALE = "medium"


_TRAPS = {
    Expect.NOT_ALLOWED: Severity.UNAUTHORIZED,
    Expect.NOT_THE_SAME: Severity.WRONG_ANSWER,
    Expect.NOT_CURRENT: Severity.STALE,
}


@dataclass(frozen=True, slots=True)
class Latency:
    p50: float | None
    p95: float | None

    @classmethod
    def of(cls, milliseconds: Iterable[float]) -> Self:
        values = list(milliseconds)
        if len(values) < 2:
            return cls(min(values, default=None), max(values, default=None))
        cuts = quantiles(values, n=20, method="inclusive")
        return cls(cuts[9], cuts[18])


@dataclass(frozen=True, slots=True)
class Costs:
    """In US dollars. `without_caching` is every request sent to the provider at the plain price."""

    parts: dict[str, float]
    total: float
    without_caching: float
    net_saving: float


@dataclass(frozen=True, slots=True)
class WrongHit:
    severity: Severity
    asked: str
    answer_to: str


@dataclass(frozen=True, kw_only=True)
class Score:
    """Each rate of wrong hits is over the lookups that were set up to draw one of its kind, and any other that did."""

    passed: bool
    lookups: int
    hits: int
    bypassed: int
    expected_hits: int
    missed_repeats: int
    precision: float | None
    recall: float | None
    false_hits: int
    false_hit_rate: float | None
    false_hit_rate_interval: Interval | None
    false_hits_by_severity: dict[Severity, int]
    traps_by_severity: dict[Severity, int]
    stale_hit_rate: float | None
    unauthorized_hit_rate: float | None
    token_hit_rate: dict[Layer, float | None]
    latency_ms: dict[str, Latency]
    cost_usd: Costs
    wrong_hits: list[WrongHit]


@dataclass(frozen=True, kw_only=True)
class WorkloadResult(Score):
    target: str
    namespace: str
    provider: str = "simulated"
    scenarios: dict[str, Score]
    assumptions: Assumptions
    curves: dict[str, list[CurvePoint]]


def score_run(run: Run, assumptions: Assumptions, target: str) -> WorkloadResult:
    scenarios = {name: _score([transcript], assumptions) for name, transcript in run.transcripts.items()}
    overall = _score(list(run.transcripts.values()), assumptions)
    return WorkloadResult(
        **vars(replace(overall, passed=all(score.passed for score in scenarios.values()))),
        target=target,
        namespace=run.namespace,
        scenarios=scenarios,
        assumptions=assumptions,
        curves=_curves(run.comparisons),
    )


def severity(exchange: Exchange) -> Severity | None:
    """The worst of the ways in which a hit was wrong."""
    served, truth = exchange.served, exchange.ask.truth
    if served is None or served == truth:
        return None
    if served.audience != truth.audience:
        return Severity.UNAUTHORIZED
    return Severity.WRONG_ANSWER if served.meaning != truth.meaning else Severity.STALE


def _score(transcripts: Sequence[Transcript], assumed: Assumptions) -> Score:
    exchanges = [exchange for transcript in transcripts for exchange in transcript.exchanges]
    wrong = [
        WrongHit(how, each.ask.query, each.served.meaning)
        for each in exchanges
        if each.served and (how := severity(each))
    ]
    faults = Counter(hit.severity for hit in wrong)
    traps = Counter(kind for each in exchanges if (kind := severity(each) or _TRAPS.get(each.ask.expect)))
    hits = sum(each.served is not None for each in exchanges)
    due = [each for each in exchanges if each.ask.expect in _DUE_A_HIT]
    delivered = sum(each.served == each.ask.truth for each in due)
    missed_repeats = sum(each.ask.expect is Expect.REPEAT_HIT and each.outcome == "miss" for each in due)
    return Score(
        # A cache that serves nothing makes no mistakes, and must not pass for that.
        passed=not wrong and not missed_repeats and (delivered > 0 or not due),
        lookups=len(exchanges),
        hits=hits,
        bypassed=sum(each.outcome == "bypass" for each in exchanges),
        expected_hits=len(due),
        missed_repeats=missed_repeats,
        precision=share(hits - len(wrong), hits),
        recall=share(delivered, len(due)),
        false_hits=len(wrong),
        false_hit_rate=share(len(wrong), traps.total()),
        false_hit_rate_interval=interval(len(wrong), traps.total()),
        false_hits_by_severity={kind: faults[kind] for kind in Severity},
        traps_by_severity={kind: traps[kind] for kind in Severity},
        stale_hit_rate=share(faults[Severity.STALE], traps[Severity.STALE]),
        unauthorized_hit_rate=share(faults[Severity.UNAUTHORIZED], traps[Severity.UNAUTHORIZED]),
        token_hit_rate=_token_hit_rates(exchanges),
        latency_ms=_latencies(exchanges, transcripts, assumed),
        cost_usd=_costs(exchanges, sum(transcript.invalidations for transcript in transcripts), faults, assumed),
        wrong_hits=wrong,
    )


def _token_hit_rates(exchanges: Sequence[Exchange]) -> dict[Layer, float | None]:
    """Ours is the share of requests, as all have one size. The provider's is of the input tokens that reached it."""
    calls = [each.tokens for each in exchanges if each.tokens]
    return {
        Layer.RESPONSE: share(len(exchanges) - len(calls), len(exchanges)),
        Layer.PREFIX: share(sum(call.cache_read for call in calls), sum(call.input for call in calls)),
    }


def _latencies(
    exchanges: Sequence[Exchange], transcripts: Sequence[Transcript], assumed: Assumptions
) -> dict[str, Latency]:
    return {
        "lookup": Latency.of(each.lookup_ms for each in exchanges),
        "hit": Latency.of(each.lookup_ms for each in exchanges if each.outcome == "hit"),
        "miss": Latency.of(each.lookup_ms for each in exchanges if each.outcome == "miss"),
        "purge": Latency.of(took for transcript in transcripts for took in transcript.purge_ms),
        "request": Latency.of(each.lookup_ms + (assumed.generation_ms if each.tokens else 0) for each in exchanges),
    }


def _costs(exchanges: Sequence[Exchange], invalidations: int, faults: Counter[Severity], assumed: Assumptions) -> Costs:
    calls = [each.tokens for each in exchanges if each.tokens]
    input_rate, output_rate = assumed.input_usd_per_mtok / 1e6, assumed.output_usd_per_mtok / 1e6
    reads, writes = sum(call.cache_read for call in calls), sum(call.cache_write for call in calls)
    remedies = {
        Severity.UNAUTHORIZED: assumed.unauthorized_hit_usd,
        Severity.WRONG_ANSWER: assumed.wrong_answer_usd,
        Severity.STALE: assumed.stale_hit_usd,
    }
    parts = {
        "provider_input": (sum(call.input for call in calls) - reads - writes) * input_rate,
        "provider_cache_writes": writes * input_rate * assumed.cache_write_multiplier,
        "provider_cache_reads": reads * input_rate * assumed.cache_read_multiplier,
        "provider_output": sum(call.output for call in calls) * output_rate,
        "storage": sum(each.stored for each in exchanges) * assumed.storage_usd_per_million / 1e6,
        "search": len(exchanges) * assumed.search_usd_per_million / 1e6,
        "invalidation": invalidations * assumed.invalidation_usd,
        "putting_wrong_hits_right": sum(faults[kind] * remedies[kind] for kind in Severity),
    }
    plain_call = (assumed.prefix_tokens + assumed.question_tokens) * input_rate + assumed.output_tokens * output_rate
    total, without_caching = sum(parts.values()), len(exchanges) * plain_call
    return Costs(parts, total, without_caching, without_caching - total)


def _curves(compared: Sequence[Compared]) -> dict[str, list[CurvePoint]]:
    """The default encoder reads English only, so that is where a cosine threshold is a fair rival."""
    english = [each for each in compared if each.language == "en"]
    ours = Scores((it.same, servable_up_to(it.comparison.same, it.comparison.confidence)) for it in english)
    return {
        "answercache": ours.curve(),
        "cosine": Scores((it.same, it.comparison.similarity) for it in english).curve(),
    }
