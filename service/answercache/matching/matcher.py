"""Decides whether two questions have the same answer."""

import hashlib
import re
from dataclasses import dataclass

import numpy as np

from answercache.contract.reasons import Reason
from answercache.matching.encoders.base import Encoder, Vector
from answercache.matching.exact import exact_form, loose_form
from answercache.matching.verdict import Explanation, Finding, Span, Verdict

__all__ = ["Explanation", "Finding", "Matcher", "Reading", "Span", "Verdict"]

_RULES_VERSION = 1
_WORD = re.compile(r"\w+")
_GUARDS = {
    Reason.NEGATION_MISMATCH: re.compile(r"\b(?:not|no|never|without|un(?=\w{4}))|n't"),
    Reason.DATE_MISMATCH: re.compile(r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:19|20)\d\d)\b"),
    Reason.NUMBER_MISMATCH: re.compile(r"\d+"),
}


@dataclass(frozen=True, eq=False)
class Reading:
    text: str
    language: str
    embedding: Vector | None
    vector: Vector | None
    wording: int | None


class Matcher:
    nomination_floor = 0.6
    default_min_confidence = 0.88

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self.dimension = encoder.dimension
        self.identity = self.reading_identity = f"rules-{_RULES_VERSION}+{encoder.identity}"

    def read(self, text: str) -> Reading:
        encoding = self._encoder.encode(text) if text.isascii() else None
        return self._reading(text, encoding.sentence if encoding else None)

    def pack(self, reading: Reading) -> bytes:
        return b"" if reading.embedding is None else reading.embedding.tobytes()

    def unpack(self, text: str, blob: bytes) -> Reading:
        return self._reading(text, np.frombuffer(blob, dtype=np.float32) if blob else None)

    def judge(self, stored: Reading, asked: Reading, min_confidence: float | None = None) -> Verdict:
        if exact_form(stored.text) == exact_form(asked.text):
            return Verdict(True, Reason.EXACT, 1.0, 1.0, "exact")
        similarity = 0.0 if stored.vector is None or asked.vector is None else float(stored.vector @ asked.vector)
        if similarity < self.nomination_floor:
            return Verdict(False, Reason.NO_CANDIDATE, similarity, 0.0, "nomination")
        for reason, pattern in _GUARDS.items():
            if pattern.findall(stored.text.lower()) != pattern.findall(asked.text.lower()):
                return Verdict(False, reason, similarity, 0.0, "guards")
        same = similarity >= (self.default_min_confidence if min_confidence is None else min_confidence)
        return Verdict(same, Reason.SEMANTIC if same else Reason.NOT_EQUIVALENT, similarity, similarity, "verifier")

    def explain(self, a: Reading, b: Reading, min_confidence: float | None = None) -> Explanation:
        verdict = self.judge(a, b, min_confidence)
        finding = Finding(verdict.stage, verdict.same, verdict.reason.value)
        return Explanation(verdict, (finding,), _only_in(a.text, b.text), _only_in(b.text, a.text))

    def _reading(self, text: str, embedding: Vector | None) -> Reading:
        digest = hashlib.blake2b(loose_form(text).encode(), digest_size=8).digest()
        language = "en" if text.isascii() else "und"
        return Reading(text, language, embedding, embedding, int.from_bytes(digest, signed=True))


def _only_in(text: str, other: str) -> tuple[Span, ...]:
    shared = set(_WORD.findall(other.lower()))
    return tuple(Span(*word.span(), word[0]) for word in _WORD.finditer(text) if word[0].lower() not in shared)
