"""What the matcher needs from a sentence encoder."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]

# No tokenizer averages this many characters a token, so longer text is refused without being tokenised.
MAX_CHARACTERS_PER_TOKEN = 16


class EncoderUnavailable(Exception):
    """The encoder cannot be loaded. The message says what to do about it."""


@dataclass(frozen=True, slots=True)
class Encoding:
    sentence: Vector
    """The unit vector of the whole text."""
    tokens: Vector
    """One row for each token, the start and end markers included."""
    offsets: list[tuple[int, int]]
    """Each token's characters in the text; empty for a marker."""


class Encoder(Protocol):
    @property
    def name(self) -> str:
        """The model, whichever runtime runs it."""

    @property
    def identity(self) -> str:
        """Model, revision and precision. Vectors of two identities are never compared."""

    @property
    def dimension(self) -> int: ...

    @property
    def multilingual(self) -> bool:
        """Whether its vectors mean anything outside English."""

    def encode(self, text: str) -> Encoding | None:
        """None when the text cannot be read whole: it is past the window, or has unknown tokens."""

    def for_verifier(self) -> "Encoder":
        """The default model, whose token vectors the verifier was trained on: this encoder, if it is that model."""


def unit(vector: Vector) -> Vector:
    return (vector / np.float32(np.sqrt(vector @ vector))).astype(np.float32, copy=False)
