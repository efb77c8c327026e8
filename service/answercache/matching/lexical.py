"""A vector made of a text's words, for text that the encoder cannot read. It nominates, and decides nothing."""

import hashlib
import heapq
import re
import zlib

import numpy as np

from answercache.matching.analysis.scanner import CJK
from answercache.matching.analysis.tokens import Analysis
from answercache.matching.encoders.base import Vector, unit

# Look-alikes differ in just these, and should be nominated so that they can be refused with the proper reason.
_MINOR_WEIGHTS = {"number": 0.4, "date": 0.4, "negation": 0.4, "function": 0.4, "symbol": 0.4, "break": 0.0}
_LANGUAGE_WEIGHT = 1.2
_PIECE = re.compile(f"[{CJK}]{{1,3}}|\\S{{1,24}}")
_SAMPLE = 256


def vector_of_tokens(analysis: Analysis, dimension: int) -> Vector:
    weights = {token.key: _MINOR_WEIGHTS.get(token.kind, 1.0) for token in analysis.tokens}
    # One shared part keeps two short questions near each other when they differ in a word.
    return _sum({**weights, f"language {analysis.language}": _LANGUAGE_WEIGHT}, dimension)


def vector_of_long_text(text: str, dimension: int) -> Vector:
    """Two texts that share most of their words share most of the sample with the lowest hashes."""
    pieces = set(_PIECE.findall(text.lower()))
    sample = heapq.nsmallest(_SAMPLE, ((zlib.crc32(piece.encode(errors="replace")), piece) for piece in pieces))
    return _sum({piece: 1.0 for _, piece in sample}, dimension)


def _sum(weights: dict[str, float], dimension: int) -> Vector:
    """Each word is a fixed pattern of signs in every dimension, so the sum is dense."""
    size = -(-dimension // 8)
    patterns = b"".join([hashlib.shake_128(word.encode(errors="replace")).digest(size) for word in weights])
    bits = np.unpackbits(np.frombuffer(patterns, np.uint8).reshape(-1, size), axis=1, count=dimension)
    return unit(np.array(list(weights.values()), np.float32) @ (bits.astype(np.float32) - 0.5))
