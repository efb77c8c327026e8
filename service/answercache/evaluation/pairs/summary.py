"""What the verdicts on labelled pairs add up to, beside what other rules would have done. No I/O."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from answercache.evaluation.accuracy import Accuracy, CurvePoint, Scores, servable_up_to
from answercache.evaluation.pairs.judging import Judged

PEER_THRESHOLDS = {"gptcache_default": 0.60, "redisvl_default": 0.90}
WRONG_HITS_LISTED = 20
_STAGES = ("exact", "nomination", "guards", "same_wording", "verifier")


@dataclass(frozen=True, kw_only=True)
class Baseline(Accuracy):
    cosine: float | None


@dataclass(frozen=True, slots=True)
class StageOutcome:
    stage: str
    reason: str
    served: bool
    same_pairs: int
    different_pairs: int


@dataclass(frozen=True, slots=True)
class WrongHit:
    line: int
    a: str
    b: str
    kind: str | None
    stage: str
    confidence: float
    similarity: float


@dataclass(frozen=True, kw_only=True)
class PairsResult(Accuracy):
    matcher: str
    min_confidence: float
    bypassed_pairs: int
    pairs_without_cosine: int
    baselines: dict[str, Baseline]
    by_kind: dict[str, Accuracy]
    by_language: dict[str, Accuracy]
    stages: list[StageOutcome]
    worst_false_hits: list[WrongHit]
    curve: list[CurvePoint]
    cosine_curve: list[CurvePoint]


def summarise(judged: Sequence[Judged], matcher: str, min_confidence: float) -> PairsResult:
    ours = _accuracy(judged)
    unread = sum(each.cosine is None for each in judged)
    cosines = None
    if unread < len(judged):
        cosines = Scores((each.pair.same, 1.0 if each.identical else each.cosine) for each in judged)
    return PairsResult(
        **vars(ours),
        matcher=matcher,
        min_confidence=min_confidence,
        bypassed_pairs=sum(each.bypassed for each in judged),
        pairs_without_cosine=unread,
        baselines=_baselines(judged, cosines, ours.false_hits),
        by_kind=_grouped(judged, lambda each: each.pair.kind),
        by_language=_grouped(judged, lambda each: each.language),
        stages=_stages(judged),
        worst_false_hits=_worst_false_hits(judged),
        curve=confidences(judged).curve(),
        cosine_curve=cosines.curve() if cosines else [],
    )


def confidences(judged: Sequence[Judged]) -> Scores:
    return Scores((each.pair.same, servable_up_to(each.verdict.same, each.verdict.confidence)) for each in judged)


def _accuracy(judged: Sequence[Judged]) -> Accuracy:
    return Accuracy.of((each.pair.same, each.verdict.same) for each in judged)


def _baselines(judged: Sequence[Judged], cosines: Scores | None, our_false_hits: int) -> dict[str, Baseline]:
    exact = Accuracy.of((each.pair.same, each.identical) for each in judged)
    baselines = {"exact": Baseline(**vars(exact), cosine=None)}
    if cosines is not None:
        # When even the nearest pair is one wrong hit too many, the best that a threshold can do is exact matching.
        for name, threshold in (PEER_THRESHOLDS | {"best_cosine": cosines.loosest(our_false_hits)}).items():
            accuracy = exact if threshold is None else cosines.accuracy(threshold)
            baselines[name] = Baseline(**vars(accuracy), cosine=threshold)
    return baselines


def _grouped(judged: Sequence[Judged], group_of: Callable[[Judged], str | None]) -> dict[str, Accuracy]:
    groups = defaultdict(list)
    for each in judged:
        if (name := group_of(each)) is not None:
            groups[name].append(each)
    return {name: _accuracy(groups[name]) for name in sorted(groups)}


def _stages(judged: Sequence[Judged]) -> list[StageOutcome]:
    labels: dict[tuple[str, str, bool], Counter[bool]] = defaultdict(Counter)
    for each in judged:
        labels[each.verdict.stage, each.verdict.reason.value, each.verdict.same][each.pair.same] += 1
    order = {stage: place for place, stage in enumerate(_STAGES)}
    decisions = sorted(labels, key=lambda decision: (order.get(decision[0], len(order)), decision))
    return [StageOutcome(*decision, labels[decision][True], labels[decision][False]) for decision in decisions]


def _worst_false_hits(judged: Sequence[Judged]) -> list[WrongHit]:
    """The surest first: no `min_confidence` would stop those."""
    wrong = [(each.pair, each.verdict) for each in judged if each.verdict.same and not each.pair.same]
    wrong.sort(key=lambda hit: -hit[1].confidence)
    return [
        WrongHit(pair.line, pair.a, pair.b, pair.kind, verdict.stage, verdict.confidence, verdict.similarity)
        for pair, verdict in wrong[:WRONG_HITS_LISTED]
    ]
