"""The ending of a word that describes a noun gives the noun its part: a blocked query is not a blocking one."""

from itertools import pairwise

from answercache.matching.pair import Pair, Side

_ENDINGS = ("ed", "ing", "able")


def check(pair: Pair) -> str | None:
    a, b = _described(pair.a), _described(pair.b)
    for (stem, noun), ending in a.items():
        if b.get((stem, noun), ending) != ending:
            return f"“{stem}{ending} {noun}” is not “{stem}{b[stem, noun]} {noun}”."
    return None


def _described(side: Side) -> dict[tuple[str, str], str]:
    """Only after an article or a possessive: elsewhere the word may be a verb, and the noun its object."""
    return {
        (word.form.removesuffix(ending), noun.key): ending
        for (opener, word), noun in zip(pairwise(side.tokens), side.tokens[2:], strict=False)
        if opener.key in ("a", "the", "my", "our", "your") and word.kind == noun.kind == "word"
        for ending in _ENDINGS
        if word.form.endswith(ending)
    }
