"""Verifies languages other than English, when the encoder knows them. It has no training, so it is strict.

Every word that only one text has must have a close partner among the words that only the other has.
"""

import math

import numpy as np

from answercache.matching.analysis.japanese_frames import CAN, HOW, IF, MUST, SHOULD, WHY
from answercache.matching.analysis.tokens import CONTENT
from answercache.matching.pair import Pair, Side
from answercache.matching.verifier.context import Context

_MEANINGFUL = frozenset({CAN, HOW, IF, MUST, SHOULD, WHY, "れる", "せる", "だけ", "のみ", "か", "や", "も"})
_MOST_EXCHANGED = 3
# The cosines at which confidence is one half, and how fast it rises from there.
_TEXT_COSINE, _TEXT_SLOPE = 0.92, 100
_WORD_COSINE, _WORD_SLOPE = 0.87, 60


def confidence(pair: Pair, context_a: Context, context_b: Context) -> float:
    only_a, only_b = _only_in(pair.a), _only_in(pair.b)
    if not (0 < len(only_a) <= _MOST_EXCHANGED and 0 < len(only_b) <= _MOST_EXCHANGED):
        return 0.0
    if _grammar(pair.a) != _grammar(pair.b) or _order(pair.a) != _order(pair.b):
        return 0.0
    a, b = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (1.0 * context_a, 1.0 * context_b))
    cosines = a[1:][only_a] @ b[1:][only_b].T
    weakest = min(cosines.max(axis=0).min(), cosines.max(axis=1).min())
    return _sigmoid(_TEXT_SLOPE * (a[0] @ b[0] - _TEXT_COSINE)) * _sigmoid(_WORD_SLOPE * (weakest - _WORD_COSINE))


def _sigmoid(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2


def _only_in(side: Side) -> list[int]:
    return [place for place in side.surplus if side.tokens[place].kind in CONTENT]


def _grammar(side: Side) -> set[str]:
    return {token.key for token in side.tokens} & _MEANINGFUL


def _order(side: Side) -> list[str]:
    """The encoder is blind to swapped words, so the shared ones must keep their order."""
    return [token.key for place, token in enumerate(side.tokens) if token.kind in CONTENT and place not in side.surplus]
