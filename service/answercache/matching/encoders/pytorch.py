"""Any sentence-transformers model, by name or path. Needs the extra of that name."""

import hashlib
import threading
from pathlib import Path

import numpy as np

from answercache.matching.encoders.base import MAX_CHARACTERS_PER_TOKEN, Encoder, EncoderUnavailable, Encoding, unit
from answercache.matching.encoders.files import default_pin
from answercache.matching.encoders.onnx import OnnxEncoder

# English-only vocabularies have 30,000 to 50,000 entries, and multilingual ones 110,000 or more.
_MULTILINGUAL_VOCABULARY = 100_000


class SentenceTransformerEncoder:
    def __init__(self, name: str, default_folder: Path | None = None) -> None:
        try:
            import torch
            from sentence_transformers import SentenceTransformer
        except ImportError as error:
            raise EncoderUnavailable(
                f'ANSWERCACHE_ENCODER is {name}, which needs an extra: pip install ".[sentence-transformers]". '
                "Unset it to use the default encoder."
            ) from error
        torch.set_num_threads(1)
        try:
            self._model = SentenceTransformer(name, device="cpu").eval()
        except Exception as error:  # The hub, the file system and the model's own code can each fail.
            raise EncoderUnavailable(
                f"ANSWERCACHE_ENCODER is {name}, which could not be loaded. Give a sentence-transformers model's "
                f"name on huggingface.co, or its folder. {error}"
            ) from error
        self._lock = threading.Lock()  # The tokenizer changes its own settings on each call.
        self._default_folder = default_folder
        self.name = name
        self.multilingual = len(self._model.tokenizer) >= _MULTILINGUAL_VOCABULARY
        self.dimension = len(self._model.encode("dimension", show_progress_bar=False))
        weights = hashlib.sha256()
        for parameter in self._model.parameters():
            weights.update(parameter.detach().flatten()[:4096].float().numpy().tobytes())
        self.identity = f"{name}@{weights.hexdigest()[:12]}/pytorch"

    def encode(self, text: str) -> Encoding | None:
        import torch

        window, tokenizer = self._model.max_seq_length, self._model.tokenizer
        if len(text) > window * MAX_CHARACTERS_PER_TOKEN:
            return None
        with self._lock:
            inputs = dict(tokenizer(text, return_offsets_mapping=True, return_tensors="pt", verbose=False))
        offsets = [(start, end) for start, end in inputs.pop("offset_mapping")[0].tolist()]
        if len(offsets) > window or tokenizer.unk_token_id in inputs["input_ids"][0].tolist():
            return None
        with torch.inference_mode():
            output = self._model(inputs)
        sentence = output["sentence_embedding"][0].numpy().astype(np.float32)
        return Encoding(unit(sentence), output["token_embeddings"][0].numpy().astype(np.float32), offsets)

    def for_verifier(self) -> Encoder:
        is_default = self.name.rpartition("/")[2] == default_pin().name.rpartition("/")[2]
        return self if is_default else OnnxEncoder(self._default_folder)
