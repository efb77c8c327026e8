"""What a replay adds up to. No I/O."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from answercache.contract.reasons import Reason
from answercache.evaluation.accuracy import share
from answercache.evaluation.trace.log import Log, LoggedRequest
from answercache.evaluation.trace.replay import EXACT_ONLY, UNBOUNDED, Replay, Served
from answercache.evaluation.trace.splits import key_splits, respellings

SAMPLE_SIZE = 20
_WARNINGS_SHOWN = 10

Outcome = tuple[LoggedRequest, Served]


@dataclass(frozen=True, kw_only=True)
class Savings:
    """A hit is held against the log when both requests have an answer there, and the two differ.

    That is a wrong hit if the wording differs, and a stale one if it is the same. Both shares are of the hits checked.
    """

    requests: int
    hits: int
    semantic_hits: int
    hit_rate: float | None
    bypassed_share: float | None
    hits_checked: int
    wrong_hit_share: float | None
    stale_hit_share: float | None
    tokens: int
    tokens_saved: int
    token_hit_rate: float | None
    priced_requests: int
    cost_usd: float | None
    saved_usd: float | None


@dataclass(frozen=True, slots=True)
class SampledHit:
    line: int
    asked: str
    stored_line: int
    stored: str
    confidence: float | None
    answers_differ: bool | None
    served_answer: str | None
    logged_answer: str | None


@dataclass(frozen=True, kw_only=True)
class TraceResult(Savings):
    """The figures at the top, and the breakdowns, are those of the unbounded cache."""

    checked_by: Literal["answer_id", "answer"] | None
    timed: bool
    estimated_usage: int
    ignored_columns: list[str]
    warnings: list[str]
    max_entries: dict[str, int]
    policies: dict[str, Savings]
    best_policy: str | None
    by_language: dict[str, Savings]
    by_namespace: dict[str, Savings]
    bypassed: dict[str, int]
    misses: dict[str, int]
    key_splits: dict[str, int]
    sample_hits: list[SampledHit]


def summarise(log: Log, replay: Replay, capacities: Mapping[str, int]) -> TraceResult:
    outcomes = {name: list(zip(log.requests, served, strict=True)) for name, served in replay.served.items()}
    policies = {name: _savings(each) for name, each in outcomes.items()}
    ceiling = outcomes[UNBOUNDED]
    has_ids = any(request.answer_id for request in log.requests)
    has_answers = any(request.answer_digest for request in log.requests)
    return TraceResult(
        **vars(policies[UNBOUNDED]),
        checked_by="answer_id" if has_ids else "answer" if has_answers else None,
        timed=log.requests[0].time is not None,
        estimated_usage=log.estimated_usage,
        ignored_columns=sorted(log.ignored_columns),
        warnings=respellings(log.requests)[:_WARNINGS_SHOWN],
        max_entries=dict(capacities),
        policies=policies,
        best_policy=_best_eviction(policies),
        by_language=_grouped(ceiling, replay.languages),
        by_namespace=_grouped(ceiling, (request.key.namespace for request in log.requests)),
        bypassed=_reasons(ceiling, "bypass"),
        misses=_reasons(ceiling, "miss"),
        key_splits=key_splits([request for request, served in ceiling if served.outcome != "bypass"]),
        sample_hits=_sample(ceiling),
    )


def _best_eviction(policies: Mapping[str, Savings]) -> str | None:
    """None when this log does not tell the policies apart."""
    saved = {name: each.tokens_saved for name, each in policies.items() if name not in (UNBOUNDED, EXACT_ONLY)}
    return max(saved, key=saved.__getitem__) if len(set(saved.values())) > 1 else None


def _answers_differ(request: LoggedRequest, served: Served) -> bool | None:
    stored = served.source
    if stored and stored.answer_id and request.answer_id:
        return stored.answer_id != request.answer_id
    if stored and stored.answer_digest and request.answer_digest:
        return stored.answer_digest != request.answer_digest
    return None


def _savings(outcomes: Sequence[Outcome]) -> Savings:
    hits = [(request, served) for request, served in outcomes if served.source]
    verdicts = Counter((served.reason, _answers_differ(request, served)) for request, served in hits)
    checked = sum(count for (_, differ), count in verdicts.items() if differ is not None)
    tokens, tokens_saved = (sum(request.tokens for request, _ in some) for some in (outcomes, hits))
    priced = sum(request.usage.cost_usd is not None for request, _ in outcomes)
    cost, saved = (sum(request.usage.cost_usd or 0 for request, _ in some) for some in (outcomes, hits))
    return Savings(
        requests=len(outcomes),
        hits=len(hits),
        semantic_hits=sum(served.reason is Reason.SEMANTIC for _, served in hits),
        hit_rate=share(len(hits), len(outcomes)),
        bypassed_share=share(sum(served.outcome == "bypass" for _, served in outcomes), len(outcomes)),
        hits_checked=checked,
        wrong_hit_share=share(verdicts[Reason.SEMANTIC, True], checked),
        stale_hit_share=share(verdicts[Reason.EXACT, True], checked),
        tokens=tokens,
        tokens_saved=tokens_saved,
        token_hit_rate=share(tokens_saved, tokens),
        priced_requests=priced,
        cost_usd=cost if priced else None,
        saved_usd=saved if priced else None,
    )


def _grouped(outcomes: Sequence[Outcome], names: Iterable[str]) -> dict[str, Savings]:
    groups = defaultdict(list)
    for name, outcome in zip(names, outcomes, strict=True):
        groups[name].append(outcome)
    return {name: _savings(groups[name]) for name in sorted(groups, key=lambda name: -len(groups[name]))}


def _reasons(outcomes: Sequence[Outcome], outcome: str) -> dict[str, int]:
    return dict(Counter(served.reason.value for _, served in outcomes if served.outcome == outcome).most_common())


def _sample(outcomes: Sequence[Outcome]) -> list[SampledHit]:
    """Drawn at random from the distinct hits on another wording, so that reading it gives a fair idea of them all."""
    distinct = {
        (request.query, source.query): SampledHit(
            line=request.line,
            asked=request.query,
            stored_line=source.line,
            stored=source.query,
            confidence=served.confidence,
            answers_differ=_answers_differ(request, served),
            served_answer=source.answer_excerpt,
            logged_answer=request.answer_excerpt,
        )
        for request, served in outcomes
        if (source := served.source) and served.reason is Reason.SEMANTIC
    }
    drawn = random.Random(0).sample(list(distinct.values()), min(SAMPLE_SIZE, len(distinct)))
    return sorted(drawn, key=lambda hit: hit.line)
