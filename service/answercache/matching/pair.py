"""Two analysed texts side by side: how each token of one relates to each token of the other."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from answercache.matching.analysis.tokens import CONTENT, Analysis, Token
from answercache.matching.lexicon import Link, lexicon
from answercache.matching.spelling import is_typo, respellings, share_a_stem

ALIKE = Link.SAME_KEY | Link.SPELLING | Link.SYNONYM | Link.USUAL_SENSE | Link.FAMILY
"""Links under which one word may well stand for the other."""


@dataclass(frozen=True, slots=True)
class Side:
    text: str
    analysis: Analysis
    tokens: list[Token]
    links: list[list[int]]
    """For each token, its links to each token of the other side."""
    surplus: list[int]
    """The places of tokens whose key this side has more often than the other."""
    unexplained: list[int]
    """Those of the surplus that nothing on the other side may stand for."""

    def of_kind(self, *kinds: str) -> list[Token]:
        return [token for token in self.tokens if token.kind in kinds]

    def is_respelled(self, place: int) -> bool:
        """Whether the other side has this token as part of something longer, such as a quotation."""
        return any(link & Link.SPELLING for link in self.links[place])

    def written(self, token: Token) -> str:
        return self.text[token.start : token.end]

    def quote(self, token: Token) -> str:
        return f"“{self.written(token)}”"


class Pair:
    def __init__(self, text_a: str, a: Analysis, text_b: str, b: Analysis) -> None:
        surplus_a, surplus_b = _surplus(a.tokens, b.tokens)
        self.links = _links(a.tokens, b.tokens)
        for i, j in respellings(a.tokens, surplus_a, b.tokens, surplus_b, text_b):
            self.links[i, j] |= Link.SPELLING
        for j, i in respellings(b.tokens, surplus_b, a.tokens, surplus_a, text_a):
            self.links[i, j] |= Link.SPELLING
        for i in surplus_a:
            for j in surplus_b:
                if share_a_stem(a.tokens[i], b.tokens[j]):
                    self.links[i, j] |= Link.SAME_STEM
        self.a = _side(text_a, a, self.links.tolist(), surplus_a, surplus_b)
        self.b = _side(text_b, b, self.links.T.tolist(), surplus_b, surplus_a)
        alone_in_a, alone_in_b = _said_once(a.tokens), _said_once(b.tokens)
        self.twins = [(i, alone_in_b[key]) for key, i in alone_in_a.items() if key in alone_in_b]
        """The places in a and in b of each word that both texts have once."""
        self.both_ways = ((self.a, self.b), (self.b, self.a))

    def differs_only_by_slips(self) -> bool:
        """Whether the texts are word for word the same, but for typos. A typo can move a vector a long way."""
        if self.a.analysis.language != "en" or len(self.a.tokens) != len(self.b.tokens) or not self.a.surplus:
            return False
        return all(
            (a.key, a.form) == (b.key, b.form) or (a.form[0] == b.form[0] and (is_typo(a, b) or is_typo(b, a)))
            for a, b in zip(self.a.tokens, self.b.tokens, strict=True)
        )

    def unexplained_words(self) -> int:
        return sum(side.tokens[place].kind in CONTENT for side in (self.a, self.b) for place in side.unexplained)

    def linked(self, link: int) -> list[tuple[int, int]]:
        """The places in a and in b of every two tokens that have any of these links."""
        rows, columns = (self.links & link).nonzero()
        return list(zip(rows.tolist(), columns.tolist(), strict=True))


def _side(text: str, analysis: Analysis, links: list[list[int]], surplus: list[int], other: list[int]) -> Side:
    unexplained = [i for i in surplus if not any(links[i][j] & ALIKE for j in other)]
    return Side(text, analysis, analysis.tokens, links, surplus, unexplained)


def _said_once(tokens: list[Token]) -> dict[str, int]:
    places: dict[str, int] = {}
    for place, token in enumerate(tokens):
        places[token.key] = -1 if token.key in places else place
    return {key: place for key, place in places.items() if place >= 0}


def _surplus(a: list[Token], b: list[Token]) -> tuple[list[int], list[int]]:
    excess: dict[str, int] = {}
    for tokens, step in ((a, 1), (b, -1)):
        for token in tokens:
            excess[token.key] = excess.get(token.key, 0) + step
    in_a = [place for place, token in enumerate(a) if excess[token.key] > 0]
    return in_a, [place for place, token in enumerate(b) if excess[token.key] < 0]


def _links(a: list[Token], b: list[Token]) -> NDArray[np.uint16]:
    codes: dict[str, int] = {}
    table = np.array(
        [
            (
                token.lemma_id,
                token.sense_id,
                codes.setdefault(token.key, len(codes)),
                codes.setdefault(token.form if token.kind == "word" else token.key, len(codes)),
                codes.setdefault(token.role if token.kind in CONTENT else "-", len(codes)),
            )
            for token in a + b
        ],
        np.uint32,
    ).reshape(-1, 5)
    left, right = table[: len(a)].T, table[len(a) :].T
    known = lexicon().links(left[:2].ravel(), right[:2].ravel()).reshape(2, len(a), 2, len(b))
    equal = (left[2:, :, None] == right[2:, None, :]) * _EQUALITY_BITS
    links: NDArray[np.uint16] = np.bitwise_or.reduce(known, axis=(0, 2)) | np.bitwise_or.reduce(equal)
    return links


_EQUALITY_BITS = np.array([Link.SAME_KEY, Link.SAME_FORM, Link.SAME_ROLE], np.uint16)[:, None, None]
