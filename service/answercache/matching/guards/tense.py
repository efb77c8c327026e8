"""Both texts must be about the same time: what is, what was, or what will be."""

from itertools import takewhile
from typing import Literal

from answercache.matching.analysis.english import AUXILIARIES, CONJUNCTIONS, FRAME_WORDS
from answercache.matching.analysis.english_frames import CAN_I, SHOULD_I
from answercache.matching.analysis.tokens import CONTENT, Token, words
from answercache.matching.lexicon import Trait
from answercache.matching.pair import Pair, Side

Tense = Literal["past", "perfect", "present", "ongoing", "future", "unreal"]

_TENSE_OF_AUXILIARY: dict[str, Tense] = {
    **dict.fromkeys(words("was were did had"), "past"),
    **dict.fromkeys(words("am is are do does has have"), "present"),
    **dict.fromkeys(words("will shall"), "future"),
}
# The others often stand for one another: "has it shipped" and "is it shipped", "when does" and "when will".
_CONFLICTS = (
    {"past", "present"}, {"past", "ongoing"}, {"past", "future"}, {"perfect", "ongoing"}, {"perfect", "future"},
    {"unreal", "present"}, {"unreal", "future"},
)  # fmt: skip
_MODALS = words(f"would could should might must {CAN_I} {SHOULD_I}")
_SUPPOSING = words("if when unless after before once until")
_SUBJECTS = words("who what which")
_LONGEST_SUBJECT = 3


def check(pair: Pair) -> str | None:
    if pair.a.analysis.language == "ja":
        a, b = ({token.key for token in side.tokens if token.traits & Trait.PAST} for side in (pair.a, pair.b))
        same_words = all(side.tokens[i].kind not in CONTENT for side in (pair.a, pair.b) for i in side.surplus)
        return "One text is in the past tense." if a != b and same_words else None
    return _first_auxiliaries(pair) or _shared_verbs(pair) or _former(pair)


def _first_auxiliaries(pair: Pair) -> str | None:
    if {pair.a.tokens[0].form, pair.b.tokens[0].form} == {"has", "will"}:
        return f"The tenses differ: {pair.a.quote(pair.a.tokens[0])} against {pair.b.quote(pair.b.tokens[0])}."
    for side, other in pair.both_ways:
        place, other_place = _first_auxiliary(side), _first_auxiliary(other)
        if place is None or other_place is None:
            continue
        verb, other_verb = side.tokens[place], other.tokens[other_place]
        tenses = _TENSE_OF_AUXILIARY[verb.form], _TENSE_OF_AUXILIARY[other_verb.form]
        parallel = _frame(side, place) == _frame(other, other_place)
        if (
            tenses == ("past", "future")
            or (tenses == ("past", "present") and parallel and verb.key == other_verb.key)
            or (tenses == ("future", "present") and parallel and other_verb.key == "be" and not _has_passive(other))
        ):
            return f"The tenses differ: {side.quote(verb)} against {other.quote(other_verb)}."
    return None


def _first_auxiliary(side: Side) -> int | None:
    return next((place for place, token in enumerate(side.tokens) if token.form in _TENSE_OF_AUXILIARY), None)


def _frame(side: Side, place: int) -> tuple[str, str]:
    """The word before an auxiliary, and the first content word after it."""
    after = next((token.key for token in side.tokens[place + 1 :] if token.kind in CONTENT), "")
    return side.tokens[place - 1].key if place else "", after


def _has_passive(side: Side) -> bool:
    return any(token.traits & (Trait.PASSIVE | Trait.GERUND) for token in side.tokens)


def _shared_verbs(pair: Pair) -> str | None:
    """As in "who owns it" and "who owned it"."""
    for i, j in pair.twins:
        a, b = pair.a.tokens[i], pair.b.tokens[j]
        if a.kind == "word" and a.traits & b.traits & Trait.CAN_BE_VERB and _is_verb(a, b):
            tenses = _tense_of(pair.a.tokens, i), _tense_of(pair.b.tokens, j)
            if set(tenses) in _CONFLICTS:
                return f"The tense of {pair.a.quote(a)} differs: {tenses[0]} against {tenses[1]}."
    return None


def _is_verb(a: Token, b: Token) -> bool:
    return bool((a.traits | b.traits) & (Trait.VERB | Trait.PAST)) and not (a.traits | b.traits) & Trait.CAPITALISED


def _tense_of(tokens: list[Token], place: int) -> Tense | None:
    """None where the clause only supposes something, or the word may be no finite verb."""
    before = list(takewhile(_is_in_the_clause, reversed(tokens[:place])))[::-1]
    opening = tokens[max(place - len(before) - 1, 0) : place]
    if not opening or opening[-1].key in ("to", "a", "the"):
        return None
    if opening[0].key in _SUPPOSING and not (before and before[0].key in AUXILIARIES):
        return None
    verbs_before = [token for token in before if token.kind == "word" and token.traits & Trait.VERB]
    if auxiliaries := [token.form for token in before if token.key in AUXILIARIES or token.key in FRAME_WORDS]:
        return None if verbs_before else _tense_after(auxiliaries, before[-1], tokens[place])
    # With no auxiliary, only "who owns" and "which banks owned" leave no doubt.
    is_only_verb = not verbs_before and not any(token.key in AUXILIARIES for token in tokens[place:])
    if tokens[0].key in _SUBJECTS and place <= _LONGEST_SUBJECT and is_only_verb and not tokens[place].role:
        traits = tokens[place].traits
        return None if traits & (Trait.GERUND | Trait.PASSIVE) else "past" if traits & Trait.PAST else "present"
    return None


def _tense_after(auxiliaries: list[str], previous: Token, verb: Token) -> Tense | None:
    first, is_plain = auxiliaries[0], not verb.traits & (Trait.PAST | Trait.GERUND)
    if first in _MODALS and previous.form == "have" and verb.traits & Trait.PAST:
        return "unreal"
    if first in ("has", "have"):
        return "perfect" if verb.traits & Trait.PAST or (is_plain and previous.form == first) else None
    if _TENSE_OF_AUXILIARY.get(first, "present") != "present":
        return _TENSE_OF_AUXILIARY[first]
    if first in ("am", "is", "are"):
        return "ongoing" if auxiliaries[-1] == "being" or verb.traits & Trait.GERUND else None
    return "present" if is_plain else None


def _is_in_the_clause(token: Token) -> bool:
    return token.kind != "break" and token.key not in CONJUNCTIONS and token.key not in _SUPPOSING


def _former(pair: Pair) -> str | None:
    for side, other in pair.both_ways:
        if _says_used_to(side) and not any(token.traits & Trait.PAST for token in other.tokens):
            return "Only one text is about what used to be."
    return None


def _says_used_to(side: Side) -> bool:
    """Not "is used to": that is a purpose, or a habit."""
    forms = [token.form for token in side.tokens]
    place = next((place for place in range(len(forms)) if forms[place : place + 2] == ["used", "to"]), None)
    return place is not None and not side.tokens[place].traits & Trait.PASSIVE
