"""A text as the guards and the verifier see it: normalised tokens that remember where they came from."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["word", "function", "negation", "number", "date", "literal", "label", "symbol", "break"]
"""A literal is quoted text or code, compared letter for letter. A label is a short code such as W-2 or S3."""

CONTENT: frozenset[Kind] = frozenset({"word", "number", "date", "literal", "label"})


@dataclass(slots=True)
class Token:
    start: int
    end: int
    kind: Kind
    key: str
    """Equal for two spellings of one thing: a lemma, a number's value, a date's parts."""
    form: str
    """As written, in lower case."""
    role: str = ""
    """The preposition or particle that governs it."""
    unit: str = ""
    bound: str = ""
    """For a number: >, >=, < or <=."""
    traits: int = 0
    lemma_id: int = 0
    sense_id: int = 0
    """The lexicon's entry for the phrase that it is part of, or else for its form."""

    def becomes(self, kind: Kind, key: str, through: "Token | None" = None) -> "Token":
        """A token that stands for this one, or for the run from this one `through` another."""
        return Token(self.start, (through or self).end, kind, key, key)


@dataclass(frozen=True, slots=True)
class Analysis:
    language: str
    tokens: list[Token]
    asks: list[str]
    """What kinds of answer it asks for, such as a method or a time. Empty where the wording leaves that open."""
    wording: str
    """Equal for two texts that differ only in politeness, inflection, spelling or question frame."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def aliases(text: str) -> dict[str, str]:
    """From "a b c; d e", a table that maps a, b and c to a, and d and e to d."""
    return {alias: group.split()[0] for group in text.split(";") for alias in group.split()}
