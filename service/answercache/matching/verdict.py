"""What the matcher concludes about two texts, and how it got there."""

from dataclasses import dataclass

from answercache.contract.reasons import Reason


@dataclass(frozen=True, slots=True)
class Verdict:
    same: bool
    reason: Reason
    similarity: float
    confidence: float
    """0 on a veto. Reported even when it is under the minimum."""
    stage: str
    """The stage that decided: exact, nomination, guards, same_wording or verifier."""


@dataclass(frozen=True, slots=True)
class Finding:
    stage: str
    passed: bool
    detail: str


@dataclass(frozen=True, slots=True)
class Span:
    """Characters `start` up to `end` of a reading's text."""

    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class Explanation:
    verdict: Verdict
    findings: tuple[Finding, ...]
    only_in_a: tuple[Span, ...]
    only_in_b: tuple[Span, ...]
