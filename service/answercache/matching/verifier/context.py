"""A text's token vectors, made small enough to keep beside each entry."""

from bisect import bisect_left, bisect_right

import numpy as np
from numpy.typing import NDArray

from answercache.matching.analysis.tokens import Token
from answercache.matching.encoders import Encoding, Vector

Context = NDArray[np.int8]
"""One row for the whole text, then one for each token. Only a row's direction counts."""

CONTEXT_SIZE = 128
MOST_TOKENS = 80
"""Longer texts that differ throughout are not verified."""


def context_of(tokens: list[Token], encoding: Encoding, projection: Vector | None) -> Context | None:
    """Without a projection, the vectors are cut short, which keeps cosines roughly as they were."""
    if not 0 < len(tokens) <= MOST_TOKENS:
        return None
    starts, ends = zip(*encoding.offsets[1:-1], (1 << 30, 1 << 30), strict=True)
    pooling = np.zeros((len(tokens) + 1, len(encoding.offsets)), np.float32)
    pooling[0] = 1
    for row, token in enumerate(tokens, 1):
        first = bisect_right(ends, token.start)
        pooling[row, 1 + first : 1 + max(bisect_left(starts, token.end), first + 1)] = 1
    pooled = pooling @ encoding.tokens
    vectors = pooled[:, :CONTEXT_SIZE] if projection is None else pooled @ projection
    context: Context = np.rint(vectors * (127 / (np.abs(vectors).max(axis=1, keepdims=True) + 1e-9))).astype(np.int8)
    return context
