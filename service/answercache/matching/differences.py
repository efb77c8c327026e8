"""The words in which two texts differ, for a person to look at."""

from answercache.matching.analysis.tokens import Analysis
from answercache.matching.exact import exact_form
from answercache.matching.pair import Pair, Side
from answercache.matching.passages import difference
from answercache.matching.reader import analysis_of
from answercache.matching.reading import Reading
from answercache.matching.verdict import Span

Spans = tuple[Span, ...]


def differing_words(a: Reading, b: Reading) -> tuple[Spans, Spans]:
    if exact_form(a.text) == exact_form(b.text):
        return (), ()
    if a.analysis and b.analysis:
        return _spans(a.text, a.analysis, b.text, b.analysis, 0)
    passage = difference(a.text, b.text)
    start, analysis_a, analysis_b = len(passage.before), analysis_of(passage.a), analysis_of(passage.b)
    if analysis_a and analysis_b:
        return _spans(passage.a, analysis_a, passage.b, analysis_b, start)
    return (Span(start, start + len(passage.a), passage.a),), (Span(start, start + len(passage.b), passage.b),)


def _spans(text_a: str, a: Analysis, text_b: str, b: Analysis, offset: int) -> tuple[Spans, Spans]:
    pair = Pair(text_a, a, text_b, b)
    return _of_side(pair.a, pair.b, offset), _of_side(pair.b, pair.a, offset)


def _of_side(side: Side, other: Side, offset: int) -> Spans:
    """The words that the other text lacks; if both have the same words, those in another place or form."""
    places = side.surplus
    if not places and not other.surplus and side.analysis.wording != other.analysis.wording:
        pairs = zip(side.tokens, other.tokens, strict=True)
        places = [place for place, (own, its) in enumerate(pairs) if (own.key, own.form) != (its.key, its.form)]
    ranges: list[tuple[int, int]] = []
    for start, end in sorted(
        (side.tokens[p].start, side.tokens[p].end) for p in places if side.tokens[p].kind != "break"
    ):
        if ranges and start <= ranges[-1][1]:
            start, end = ranges[-1][0], max(end, ranges.pop()[1])
        ranges.append((start, end))
    return tuple(Span(offset + start, offset + end, side.text[start:end]) for start, end in ranges)
