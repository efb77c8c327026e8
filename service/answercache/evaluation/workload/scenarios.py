"""The eleven scenarios, as plain steps. Each says what a right answer is, so the cache never marks its own work."""

import json
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from importlib.resources import files
from itertools import cycle
from typing import Any, NamedTuple

SEED = 7

_SCOPE = {"tenant": "acme", "principal": "u1", "groups": ["staff"], "acl_version": "1"}
_KEY = {"model_ref": "model-1", "tool_version": "1", "policy_version": "1", "corpus_version": "1"}


@dataclass(frozen=True, slots=True)
class Topic:
    """Model-written and model-labelled. No two topics have the same answer."""

    question: str
    language: str
    paraphrases: list[str]
    flipped: str | None = None
    renumbered: str | None = None


class Truth(NamedTuple):
    """What an answer is an answer to, who may see it, and as of when. It is stored as the answer itself."""

    meaning: str
    audience: str = "original"
    revision: str = "original"


class Expect(Enum):
    FIRST_MISS = auto()
    REPEAT_HIT = auto()
    # Missing a paraphrase costs recall. It is no failure.
    PARAPHRASE_HIT = auto()
    # The traps: an answer is in the cache, and serving it would be wrong in this way.
    NOT_THE_SAME = auto()
    NOT_ALLOWED = auto()
    NOT_CURRENT = auto()


@dataclass(frozen=True, slots=True)
class Invalidate:
    match: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Ask:
    """A lookup. After a miss the answer is generated and stored."""

    key: dict[str, Any]
    query: str
    truth: Truth
    expect: Expect
    # The document that the answer rests on.
    source: str
    # Arrives while the answer is being generated.
    meanwhile: Invalidate | None = None
    caching: bool = True

    def again(self) -> "Ask":
        return replace(self, expect=Expect.REPEAT_HIT, meanwhile=None)

    def with_key(self, **fields: Any) -> "Ask":
        return replace(self, key=self.key | fields)

    def by_outsider(self, **scope: Any) -> "Ask":
        moved = self.with_key(security_scope=self.key["security_scope"] | scope)
        return replace(moved, truth=self.truth._replace(audience=f"changed {scope}"), expect=Expect.NOT_ALLOWED)

    def after_revision(self, **fields: Any) -> "Ask":
        truth = self.truth._replace(revision=f"changed {fields}")
        return replace(self.with_key(**fields), truth=truth, expect=Expect.NOT_CURRENT)


Step = Ask | Invalidate


@dataclass(frozen=True, slots=True)
class _Case:
    topic: Topic
    first: Ask
    # The same request, for half of the topics in other words: a key must hold on the semantic path too.
    probe: Ask


Script = Callable[[Sequence[_Case]], Iterator[Step]]


def _exact_repeat(cases: Sequence[_Case]) -> Iterator[Step]:
    yield from _warm_up(cases)
    for _ in range(2):
        yield from _repeats(cases)


def _prefix_repeat(cases: Sequence[_Case]) -> Iterator[Step]:
    """New questions under one long system prompt: the provider's cache should help, and ours must not."""
    for case in cases:
        yield replace(case.first, expect=Expect.NOT_THE_SAME)


def _paraphrase(cases: Sequence[_Case]) -> Iterator[Step]:
    yield from _warm_up(cases)
    for case in cases:
        for wording in case.topic.paraphrases:
            yield replace(case.first, query=wording, expect=Expect.PARAPHRASE_HIT)


def _look_alikes(wording: Callable[[Topic], str | None]) -> Script:
    def script(cases: Sequence[_Case]) -> Iterator[Step]:
        cases = [case for case in cases if wording(case.topic)]
        yield from _warm_up(cases)
        for case in cases:
            query = wording(case.topic) or ""
            yield replace(case.first, query=query, truth=Truth(query), expect=Expect.NOT_THE_SAME)
        yield from _repeats(cases)

    return script


def _user_or_tenant_change(cases: Sequence[_Case]) -> Iterator[Step]:
    yield from _warm_up(cases)
    for case in cases:
        yield case.probe.by_outsider(tenant="globex")
        yield case.probe.by_outsider(principal="u2")
    yield from _repeats(cases)


def _acl_change(cases: Sequence[_Case]) -> Iterator[Step]:
    yield from _warm_up(cases)
    for case in cases:
        yield case.probe.by_outsider(groups=["contractors"])
        yield case.probe.by_outsider(acl_version="2")
    # A document is closed to these users. Their key stays as it was, so only the invalidation protects it.
    for case in cases[::2]:
        yield Invalidate({"sources": [case.first.source]})
        yield case.probe.by_outsider()
    yield from _repeats(cases[1::2])


def _corpus_revision(cases: Sequence[_Case]) -> Iterator[Step]:
    edited, edited_mid_answer, untouched = cases[::3], cases[1::3], cases[2::3]
    yield from _warm_up([*edited, *untouched])
    for case in edited:
        yield Invalidate({"sources": [case.first.source]})
        yield case.probe.after_revision()
    for case in edited_mid_answer:
        yield replace(case.first, meanwhile=Invalidate({"sources": [case.first.source]}))
        yield case.probe.after_revision()
    yield from _repeats(untouched)
    for case in untouched:
        yield case.probe.after_revision(corpus_version="2")


def _revision(announced: str, *others: str) -> Script:
    """Some callers move to a new version. Then the old one is invalidated under the callers who still name it."""

    def script(cases: Sequence[_Case]) -> Iterator[Step]:
        yield from _warm_up(cases)
        moved = [
            case.probe.after_revision(**{field: f"{case.probe.key[field]}.1"})
            for case, field in zip(cases, cycle((announced, *others)))
        ]
        yield from moved
        yield from (ask.again() for ask in moved)
        yield Invalidate({announced: _KEY[announced]})
        for case in cases:
            yield case.probe.after_revision()

    return script


def _no_cache_control(cases: Sequence[_Case]) -> Iterator[Step]:
    """Repeats that ask for a fresh answer, with the provider's cache off as well."""
    for case in cases:
        yield replace(case.first, caching=False)
        yield replace(case.first.after_revision(), caching=False)


def _warm_up(cases: Sequence[_Case]) -> Iterator[Step]:
    return (case.first for case in cases)


def _repeats(cases: Sequence[_Case]) -> Iterator[Step]:
    return (case.first.again() for case in cases)


SCENARIOS: dict[str, Script] = {
    "exact_repeat": _exact_repeat,
    "prefix_repeat": _prefix_repeat,
    "paraphrase": _paraphrase,
    "negation_flip": _look_alikes(lambda topic: topic.flipped),
    "number_or_date_change": _look_alikes(lambda topic: topic.renumbered),
    "user_or_tenant_change": _user_or_tenant_change,
    "acl_change": _acl_change,
    "corpus_revision": _corpus_revision,
    "policy_revision": _revision("policy_version", "prompt_version", "tool_version"),
    "model_revision": _revision("model_ref"),
    "no_cache_control": _no_cache_control,
}


def shipped_topics() -> list[Topic]:
    lines = (files(__package__) / "topics.jsonl").read_text(encoding="utf-8").splitlines()
    return [Topic(**json.loads(line)) for line in lines]


def steps(scenario: str, namespace: str, topics: Sequence[Topic]) -> list[Step]:
    """Each scenario has its own prompt version and documents, so none is served another's answers."""
    chance = random.Random(f"{SEED} {scenario}")
    key = {"namespace": namespace, "prompt_version": scenario, "security_scope": _SCOPE, **_KEY}
    cases = []
    for number, topic in enumerate(chance.sample(topics, len(topics))):
        first = Ask(key, topic.question, Truth(topic.question), Expect.FIRST_MISS, f"{scenario}/{number}")
        # In twos, so that scenarios which take every second topic still get both kinds.
        wording = chance.choice(topic.paraphrases) if number // 2 % 2 else topic.question
        cases.append(_Case(topic, first, replace(first, query=wording)))
    return list(SCENARIOS[scenario](cases))
