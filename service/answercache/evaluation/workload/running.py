"""Plays the scenarios against a cache, as an application would, and writes down what happened."""

import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from answercache.contract.compare import Comparison
from answercache.contract.errors import Problem
from answercache.contract.lookup import Hit, Miss
from answercache.evaluation.progress import Track, untracked
from answercache.evaluation.target import Target
from answercache.evaluation.workload.assumptions import Assumptions
from answercache.evaluation.workload.provider import SimulatedProvider
from answercache.evaluation.workload.scenarios import SCENARIOS, Ask, Invalidate, Topic, Truth, steps
from answercache.providers.prices import Tokens


@dataclass(frozen=True, slots=True)
class Exchange:
    ask: Ask
    outcome: str
    lookup_ms: float
    # One or the other: what the cache served, or what the provider used.
    served: Truth | None = None
    tokens: Tokens | None = None
    stored: bool = False


@dataclass
class Transcript:
    exchanges: list[Exchange] = field(default_factory=list)
    invalidations: int = 0
    # From sending an invalidation to the end of the first lookup after it that is not served the purged answer.
    purge_ms: list[float] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Compared:
    language: str
    same: bool
    comparison: Comparison


@dataclass(frozen=True)
class Run:
    namespace: str
    transcripts: dict[str, Transcript]
    comparisons: list[Compared]


def run_workload(target: Target, topics: Sequence[Topic], assumptions: Assumptions, track: Track = untracked) -> Run:
    """In a new namespace, which is emptied afterwards."""
    namespace = f"eval-workload-{secrets.token_hex(4)}"
    players = {name: _Player(target, namespace, assumptions) for name in SCENARIOS}
    script = [(players[name], step) for name in SCENARIOS for step in steps(name, namespace, topics)]
    # First, so that no timed lookup pays for loading the models.
    comparisons = _compare_wordings(target, topics)
    try:
        for player, step in track(script, "Running scenarios"):
            player.ask(step) if isinstance(step, Ask) else player.invalidate(step)
    finally:
        # The entries expire in any case, and a failure here must not hide the one that ended the run.
        with suppress(Problem):
            target.invalidate(namespace, {"all": True})
    return Run(namespace, {name: player.transcript for name, player in players.items()}, comparisons)


class _Player:
    def __init__(self, target: Target, namespace: str, assumptions: Assumptions) -> None:
        self.transcript = Transcript()
        self._target = target
        self._namespace = namespace
        self._provider = SimulatedProvider(assumptions)
        self._pace = assumptions.seconds_between_requests
        self._purge_began: float | None = None

    def ask(self, ask: Ask) -> None:
        began = time.perf_counter()
        result = self._target.lookup(ask.key, ask.query, max_age_seconds=None if ask.caching else 0)
        ended = time.perf_counter()
        served = Truth(*result.answer) if isinstance(result, Hit) else None
        if self._purge_began is not None and served in (None, ask.truth):
            self.transcript.purge_ms.append((ended - self._purge_began) * 1000)
        self._purge_began = None

        tokens, stored = None, False
        if served is None:
            tokens = self._provider.generate(ask.key, len(self.transcript.exchanges) * self._pace, caching=ask.caching)
        if ask.meanwhile:
            self.invalidate(ask.meanwhile)
        if isinstance(result, Miss):
            answer = list(ask.truth)
            stored = self._target.store(ask.key, ask.query, answer, lease=result.lease, sources=[ask.source]).stored
        self.transcript.exchanges.append(Exchange(ask, result.outcome, (ended - began) * 1000, served, tokens, stored))

    def invalidate(self, step: Invalidate) -> None:
        self._purge_began = time.perf_counter()
        self._target.invalidate(self._namespace, step.match)
        self.transcript.invalidations += 1


def _compare_wordings(target: Target, topics: Sequence[Topic]) -> list[Compared]:
    """The matcher's confidence on each pair, for the precision-recall curve."""
    return [
        Compared(topic.language, wording in topic.paraphrases, target.compare(topic.question, wording))
        for topic in topics
        for wording in (*topic.paraphrases, topic.flipped, topic.renumbered)
        if wording
    ]
