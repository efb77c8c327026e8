"""Quoted text, code, flags, identifiers and addresses must be the same, letter for letter."""

from answercache.matching.analysis.tokens import CONTENT, words
from answercache.matching.guards.names import is_ordinary
from answercache.matching.lexicon import Link, Trait
from answercache.matching.pair import Pair, Side
from answercache.matching.spelling import find_verbatim

# With one of these, a question is about its words, so that a synonym or a corrected typo is another question.
_ABOUT_WORDS = words(
    """translate translation spell spelling pronounce pronunciation rhyme synonym antonym anagram palindrome plural
    syllable vowel consonant etymology conjugate abbreviation acronym"""
)
_ABOUT_GRAMMAR = words("proofread grammar grammatical grammatically punctuate punctuation")
_ASKING = words("say word give list tell find show correct correctly way good another form please many number count")
_CHANGED_BY_A_CAPITAL = words("polish turkey china apple amazon march may bill mark us it who shell chile lent")


def check(pair: Pair) -> str | None:
    for side, other in pair.both_ways:
        keys = {token.key for token in other.tokens if token.kind in ("literal", "label", "symbol")}
        for place, token in enumerate(side.tokens):
            is_exact = token.kind in ("literal", "label") or (token.kind == "symbol" and not side.of_kind("number"))
            if is_exact and token.key not in keys and not _has_stand_in(side, place, other):
                return f"Only one text has {side.quote(token)}."
    return _about_grammar(pair) or _about_words(pair) or _capitals(pair) or _two_letter_names(pair)


def _has_stand_in(side: Side, place: int, other: Side) -> bool:
    token = side.tokens[place]
    if token.kind == "literal" and any(token.key in each.key for each in other.of_kind("literal")):
        return False
    if token.kind == "literal" and find_verbatim(token.key, other.text):
        return True
    return any(side.links[place][j] & (Link.SPELLING | Link.SYNONYM) for j in other.surplus)


def _about_grammar(pair: Pair) -> str | None:
    for side in (pair.a, pair.b):
        keys = {token.key for token in side.tokens}
        if not keys & _ABOUT_GRAMMAR or side.of_kind("literal") or "method" in side.analysis.asks:
            return None
    a, b = ([side.written(token) for token in side.tokens[1:]] for side in (pair.a, pair.b))
    return None if a == b else "The text is to be corrected, so every word and mark of it counts."


def _about_words(pair: Pair) -> str | None:
    if not all(_is_about_words(side) for side in (pair.a, pair.b)) or pair.a.of_kind("literal"):
        return None
    a, b = (
        {side.written(token).lower() for place, token in enumerate(side.tokens) if _is_mentioned(side, place)}
        for side in (pair.a, pair.b)
    )
    return f"The question is about its words, and “{min(a - b)}” is not “{min(b - a)}”." if a - b and b - a else None


def _is_about_words(side: Side) -> bool:
    keys = {token.key for token in side.tokens}
    counts_letters = "letter" in keys and bool(keys & {"many", "count", "number"})
    return bool(keys & _ABOUT_WORDS) or counts_letters or ({"say", "in"} <= keys and bool(side.analysis.asks))


def _is_mentioned(side: Side, place: int) -> bool:
    token = side.tokens[place]
    return token.kind in CONTENT and token.key not in _ABOUT_WORDS and token.key not in _ASKING


def _capitals(pair: Pair) -> str | None:
    """Case tells Polish from polish and Map from map, where the writer of the small letter uses capitals at all."""
    for side, other in pair.both_ways:
        capitalised = [token for token in side.tokens if token.traits & Trait.CAPITALISED]
        lowered = [token for token in capitalised if _is_only_in_lower_case(token.form, other)]
        is_the_only_change = len(lowered) == 1 and side.analysis.wording == other.analysis.wording
        for token in lowered:
            is_a_plain_word = token.form.isalpha() and is_ordinary(token)
            means_more = token.form in _CHANGED_BY_A_CAPITAL or (is_the_only_change and is_a_plain_word)
            if (means_more and not other.text.islower()) or side.of_kind("symbol"):
                return f"{side.quote(token)} is not “{token.form}”."
    return None


def _two_letter_names(pair: Pair) -> str | None:
    """Co is cobalt, and CO is carbon monoxide."""
    a, b = (
        {
            token.form: side.written(token)
            for token in side.tokens
            if token.kind == "word" and len(token.form) == 2 and token.traits & Trait.CAPITALISED
        }
        for side in (pair.a, pair.b)
    )
    return next((f"“{a[form]}” is not “{b[form]}”." for form in a if b.get(form, a[form]) != a[form]), None)


def _is_only_in_lower_case(form: str, side: Side) -> bool:
    written = [side.written(token) for token in side.tokens if token.form == form]
    return bool(written) and all(each.islower() for each in written)
