"""A question about a term is about that very term: speed is not velocity, and `sort` is not `sorted`."""

import re

from answercache.matching.analysis.rewriting import spell_out
from answercache.matching.lexicon import Link, Trait
from answercache.matching.pair import Pair, Side

_TERM = r"(?P<term>(?!the |an? )(?:\S+ ){1,2}?)"
_FIELD = r"(?:in (?:\S+ ){1,3})?$"
_ABOUT_THE_THING = re.compile(rf"(?:what (?:is|are)|define|explain) (?:an? )?{_TERM}{_FIELD}")
# Here even the ending counts: damage and damages, readline and readlines.
_ABOUT_THE_WORD = re.compile(
    rf"(?:what (?:does|do) (?=.* (?:mean|do|return|stand for) )|what is meant by |(?:what is the )?meaning of )"
    rf"{_TERM}(?:(?:mean|do|return|stand for) )?{_FIELD}"
)


def check(pair: Pair) -> str | None:
    (a, a_is_a_word), (b, b_is_a_word) = _term(pair.a), _term(pair.b)
    if len(a) != len(b):
        return None
    same = Link.SPELLING | (Link.SAME_FORM if a_is_a_word and b_is_a_word else Link.SAME_KEY)
    for i, j in zip(a, b, strict=True):
        left, right, link = pair.a.tokens[i], pair.b.tokens[j], pair.a.links[i][j]
        if not link & same:
            return f"One text asks about {pair.a.quote(left)}, and the other about {pair.b.quote(right)}."
    return None


def _term(side: Side) -> tuple[range, bool]:
    """The places of the term that the text asks to have explained, and whether it is meant as a word."""
    line = spell_out(side.tokens)
    as_a_word = _ABOUT_THE_WORD.match(line)
    if found := as_a_word or _ABOUT_THE_THING.match(line):
        places = range(*(line.count(" ", 0, edge) for edge in found.span("term")))
        tokens = [side.tokens[place] for place in places]
        # "What are good films" describes something, and names nothing.
        if all(token.kind == "word" for token in tokens) and not any(t.traits & Trait.ADJECTIVE for t in tokens[:-1]):
            return places, bool(as_a_word)
    return range(0), False
