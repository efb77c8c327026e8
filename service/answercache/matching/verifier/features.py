"""What the network is told about a pair. Training and serving both get it from here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from answercache.matching.analysis.tokens import CONTENT, Kind, Token
from answercache.matching.lexicon import Link, Trait, lexicon
from answercache.matching.pair import ALIKE, Pair, Side
from answercache.matching.verifier.context import CONTEXT_SIZE, Context

TOKEN_BITS, LINK_BITS = 52, 19
KNOWN_WORDS = 3_000
"""The commonest entries of the lexicon each have a vector that the network learns."""

_KIND_BITS = {kind: 1 << place for place, kind in enumerate(get_args(Kind), 16)}
_FIRST_FLAG = 16 + len(_KIND_BITS)
_LISTING = ("and", "or", ",", "vs")


@dataclass(frozen=True, slots=True)
class Features:
    flags: tuple[list[int], list[int]]
    words: tuple[list[int], list[int]]
    contexts: tuple[Context, Context]
    links: NDArray[np.integer]


def features_of(pair: Pair, context_a: Context, context_b: Context) -> Features:
    partners_a = _align(pair)
    partners_b = {j: i for i, j in partners_a.items()}
    # Two different words between the same neighbours stand in one slot, whether as synonyms or as rivals.
    paired = np.zeros((len(pair.a.tokens) + 2, len(pair.b.tokens) + 2), np.uint32)
    paired[[0, -1, *(i + 1 for i in partners_a)], [0, -1, *(j + 1 for j in partners_a.values())]] = 1 << 16
    links = pair.links | paired[1:-1, 1:-1] | paired[:-2, :-2] << 1 | paired[2:, 2:] << 2
    return Features(
        (_flags(pair.a, pair.b, partners_a), _flags(pair.b, pair.a, partners_b)),
        ([token.lemma_id for token in pair.a.tokens], [token.lemma_id for token in pair.b.tokens]),
        (context_a, context_b),
        links,
    )


def as_inputs(batch: Sequence[Features]) -> dict[str, NDArray[Any]]:
    """Both texts of each pair, padded with zeros to one length."""
    length = max(max(features.links.shape) for features in batch)
    flags = np.zeros((len(batch), 2, length, 1), "<u8")
    words = np.zeros((len(batch), 2, length), np.int64)
    contexts = np.zeros((len(batch), 2, length + 1, CONTEXT_SIZE), np.int8)
    links = np.zeros((len(batch), length, length, 1), "<u4")
    for row, features in enumerate(batch):
        sizes = features.links.shape
        links[row, : sizes[0], : sizes[1], 0] = features.links
        for side, size in enumerate(sizes):
            flags[row, side, :size, 0] = features.flags[side]
            words[row, side, :size] = features.words[side]
            contexts[row, side, : size + 1] = features.contexts[side]
    return {
        "flags": np.unpackbits(flags.view(np.uint8), axis=-1, count=TOKEN_BITS, bitorder="little"),
        "links": np.unpackbits(links.view(np.uint8), axis=-1, count=LINK_BITS, bitorder="little"),
        "words": words * (words < KNOWN_WORDS),
        "meanings": lexicon().vectors[words],
        "contexts": contexts,
    }


def _align(pair: Pair) -> dict[int, int]:
    """Pairs tokens one to one: the same words first, and among those the ones with the same neighbours."""
    links = pair.a.links
    last_i, last_j = len(pair.a.tokens) - 1, len(pair.b.tokens) - 1
    candidates = []
    for i, j in pair.linked(ALIKE | Link.SAME_STEM):
        link = links[i][j]
        before = links[i - 1][j - 1] & Link.SAME_KEY if i and j else i == j
        after = links[i + 1][j + 1] & Link.SAME_KEY if i < last_i and j < last_j else last_i - i == last_j - j
        score = 8 * bool(link & Link.SAME_KEY) + 2 * bool(before) + 2 * bool(after) + bool(link & Link.SAME_ROLE)
        candidates.append((-score, abs(i - j), i, j))
    partners: dict[int, int] = {}
    taken = set()
    for _, _, i, j in sorted(candidates):
        if i not in partners and j not in taken:
            partners[i] = j
            taken.add(j)
    return partners


def _flags(side: Side, other: Side, partners: dict[int, int]) -> list[int]:
    """Each token's traits and kind, and above those the bits that say how it fares in the other text."""
    tokens, frequency = side.tokens, lexicon().frequency
    unexplained = sum(other.tokens[j].kind in CONTENT for j in other.unexplained)
    about_the_pair = (
        bool(side.analysis.asks) << 15
        | (side.analysis.asks == other.analysis.asks) << 16
        | (_is_passive(side) != _is_passive(other)) << 17
        | 1 << min(unexplained, 2) << 18
    )
    moves = _moves(tokens, other.tokens, partners)
    ends = {-1: -1, len(tokens): len(other.tokens)} | partners
    flags = []
    for i, token in enumerate(tokens):
        facts = about_the_pair | (i == 0) << 12 | bool(token.role) << 13 | bool(token.unit) << 14
        if (j := partners.get(i)) is not None:
            facts |= moves.get(i, 0) | 1 << 7 | (ends.get(i - 1) != j - 1) << 8 | (ends.get(i + 1) != j + 1) << 9
        if i in side.surplus:
            facts |= 1 << 10 | (i in side.unexplained) << 11
        if token.kind == "word":
            facts |= 1 << min(frequency[token.lemma_id] // 10, 5) << 21
        flags.append(token.traits | _KIND_BITS[token.kind] | facts << _FIRST_FLAG)
    return flags


def _moves(tokens: list[Token], others: list[Token], partners: dict[int, int]) -> dict[int, int]:
    """Seven bits for each paired content word: has it new neighbours, how many has it crossed, has it a new role."""
    placed = [(i, partners[i]) for i, token in enumerate(tokens) if token.kind in CONTENT and i in partners]
    moves = {i: (tokens[i].role != others[j].role) << 6 for i, j in placed}
    targets = sorted([j for _, j in placed])
    order = [-1, *[targets.index(j) for _, j in placed], len(placed)]
    if order == sorted(order):
        return moves
    for rank, (i, j) in enumerate(placed, 1):
        crossed = [k for k, target in placed if (k < i) != (target < j)]
        nearest = min(crossed, key=lambda k: abs(k - i), default=i)
        in_a_list = any(token.key in _LISTING for token in tokens[min(i, nearest) : max(i, nearest)])
        moves[i] |= (order[rank - 1] != order[rank] - 1) | (order[rank + 1] != order[rank] + 1) << 1 | in_a_list << 5
        moves[i] |= (len(crossed) > 0) << 2 | (len(crossed) > 1) << 3 | (len(crossed) > 3) << 4
    return moves


def _is_passive(side: Side) -> bool:
    return any(token.traits & Trait.PASSIVE for token in side.tokens)
