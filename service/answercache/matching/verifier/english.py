"""The trained verifier. `models/verifier/` has its recipe and its card."""

import hashlib

import numpy as np
import onnxruntime

from answercache.matching.encoders import Vector
from answercache.matching.encoders.onnx import session_options
from answercache.matching.lexicon import LEXICON_FILE
from answercache.matching.pair import Pair
from answercache.matching.verifier.context import Context
from answercache.matching.verifier.features import as_inputs, features_of
from answercache.shipped import WEIGHTS

NETWORK_FILE = WEIGHTS / "verifier.onnx"
PROJECTION_FILE = WEIGHTS / "verifier-projection.npy"


class EnglishVerifier:
    def __init__(self) -> None:
        network = NETWORK_FILE.read_bytes()
        self._session = onnxruntime.InferenceSession(network, session_options(), ["CPUExecutionProvider"])
        self.projection: Vector = np.load(PROJECTION_FILE).astype(np.float32)
        self.identity = _digest(network)
        self.reading_identity = _digest(PROJECTION_FILE.read_bytes() + LEXICON_FILE.read_bytes())

    def confidence(self, pair: Pair, context_a: Context, context_b: Context) -> float:
        return float(self._session.run(None, as_inputs([features_of(pair, context_a, context_b)]))[0][0])


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
