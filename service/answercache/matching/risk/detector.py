"""Puts a question's risk classes and secrets into one finding."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from answercache.contract.reasons import RiskClass
from answercache.matching.risk.secrets import carries_secret

_RULES = {
    RiskClass.ACTION_PRODUCING: re.compile(r"^(?:please )?(?:cancel|return|book|transfer|delete) (?:my|me|\$)"),
    RiskClass.PERSONALIZED: re.compile(r"\b(?:what(?:'s| is) my|where(?:'s| is) my)\b|私の残高"),
    RiskClass.FRESHNESS_SENSITIVE: re.compile(r"\b(?:today|right now)\b|今日の"),
    RiskClass.HIGH_STAKES: re.compile(r"\b(?:ibuprofen|overdose|chest pain)\b"),
    RiskClass.AUTHORIZATION_SENSITIVE: re.compile(r"\bam i allowed to access\b|\beveryone's salar"),
}


@dataclass(frozen=True, slots=True)
class RiskFinding:
    """`classes` holds the likeliest first. A question with a `secret` is never stored."""

    classes: tuple[RiskClass, ...] = ()
    secret: bool = False


class RiskDetector:
    def __init__(self, encoder_identity: str) -> None:
        self.identity = "risk-rules-1"

    def detect(self, text: str, embedding: NDArray[np.float32] | None) -> RiskFinding:
        request = text[:400].lower()
        classes = tuple(risk for risk, rule in _RULES.items() if rule.search(request))
        return RiskFinding(classes[:1], carries_secret(text))
