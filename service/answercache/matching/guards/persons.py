"""The asker, the one asked and others must keep their parts: "I owe the bank" is not "the bank owes me"."""

from collections.abc import Iterable
from itertools import takewhile

from answercache.matching.analysis.english import AUXILIARIES, CONJUNCTIONS, FRAME_WORDS
from answercache.matching.analysis.tokens import Token, aliases, words
from answercache.matching.lexicon import Trait
from answercache.matching.pair import Pair, Side

_ASKER = "i"
_PERSONS = aliases("i me we us; you; he him; she her; they them; someone somebody anyone anybody")
_PERSONS |= dict.fromkeys(FRAME_WORDS, _ASKER)
# To get started is to start.
_DONE_BY_GETTING = words("start marry enroll register qualify connect")
_OPENS_A_CLAUSE = FRAME_WORDS | CONJUNCTIONS
_REACH = 4


def check(pair: Pair) -> str | None:
    if pair.a.analysis.language != "en":
        return None
    for i, j in pair.twins:
        a, b = pair.a.tokens[i], pair.b.tokens[j]
        if not a.traits & b.traits & Trait.CAN_BE_VERB and a.key != "do":
            continue
        subject_a, subject_b = _subject(pair.a, i), _subject(pair.b, j)
        if _is_passive(pair.a, i) != _is_passive(pair.b, j):
            if subject_a == subject_b == _ASKER and a.key not in _DONE_BY_GETTING:
                return f"In one text the asker is to {pair.a.quote(a)}, and in the other someone else is."
        elif _ASKER in (subject_a, subject_b) and {subject_a, subject_b} & {"he", "she"}:
            return f"Only one text has the asker {pair.a.quote(a)}."
        elif (
            subject_a != subject_b
            and not {subject_a, subject_b}.isdisjoint(_PERSONS)
            and subject_a in _objects(pair.b, j)
            and subject_b in _objects(pair.a, i)
        ):
            return f"The parties to {pair.a.quote(a)} have changed parts."
    return None


def _party(token: Token) -> str:
    return _PERSONS.get(token.key, token.key)


def _subject(side: Side, verb: int) -> str:
    skipped = (token for token in reversed(side.tokens[:verb]) if not _is_between_subject_and_verb(token))
    return next(map(_party, skipped), "")


def _is_between_subject_and_verb(token: Token) -> bool:
    return token.key in AUXILIARIES or token.key in ("get", "ever") or token.kind == "negation"


def _objects(side: Side, verb: int) -> Iterable[str]:
    following = side.tokens[verb + 1 : verb + 1 + _REACH]
    return map(_party, takewhile(lambda token: token.kind != "break" and token.key not in _OPENS_A_CLAUSE, following))


def _is_passive(side: Side, verb: int) -> bool:
    """Only where "be" or "get" stands right before the verb, which leaves no doubt."""
    return bool(side.tokens[verb].traits & Trait.PAST) and any(
        token.key in ("be", "get") for token in side.tokens[max(verb - 2, 0) : verb]
    )
