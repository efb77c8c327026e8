"""Asking the matcher alone."""

from pydantic import Field

from answercache.contract.reasons import Reason
from answercache.contract.values import Reply, Request, Text


class CompareRequest(Request):
    a: Text
    b: Text


class StageFinding(Reply):
    stage: str
    passed: bool
    detail: str


class Comparison(Reply):
    """The verdict that a lookup of `b` would reach on a stored `a` under the default policy."""

    same: bool
    reason: Reason
    similarity: float
    confidence: float
    stages: list[StageFinding]
    differing_a: list[tuple[int, int]] = Field(description="Where `a` differs: start and end, in code points.")
    differing_b: list[tuple[int, int]]
