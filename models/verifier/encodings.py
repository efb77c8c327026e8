"""The default encoder, with its results kept on disk: encoding is most of the recipe's time."""

import json
import sqlite3
from collections.abc import Iterable
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from answercache.matching.encoders import Encoding
from answercache.matching.encoders.base import unit
from answercache.matching.encoders.onnx import OnnxEncoder

_BATCH = 4_000


class SavedEncoder(OnnxEncoder):
    def __init__(self, work: Path) -> None:
        super().__init__()
        self._database = sqlite3.connect(work / "encodings.sqlite")
        self._database.execute("CREATE TABLE IF NOT EXISTS encodings (text PRIMARY KEY, tokens, offsets)")

    def prepare(self, texts: Iterable[str], processes: int) -> None:
        saved = {text for (text,) in self._database.execute("SELECT text FROM encodings")}
        missing = sorted(set(texts) - saved)
        batches = [missing[start : start + _BATCH] for start in range(0, len(missing), _BATCH)]
        with get_context("spawn").Pool(processes) as pool:
            for rows in pool.imap_unordered(_encode, batches):
                with self._database:
                    self._database.executemany("INSERT INTO encodings VALUES (?, ?, ?)", rows)

    def encode(self, text: str) -> Encoding | None:
        row = self._database.execute("SELECT tokens, offsets FROM encodings WHERE text = ?", (text,)).fetchone()
        if row is None:
            return super().encode(text)
        tokens = np.frombuffer(row[0], np.float16).reshape(-1, self.dimension).astype(np.float32)
        return Encoding(unit(tokens.sum(axis=0)), tokens, json.loads(row[1]))


def _encode(texts: list[str]) -> list[tuple[str, bytes, str]]:
    encoder = OnnxEncoder()
    encodings = ((text, encoder.encode(text)) for text in texts)
    return [(text, e.tokens.astype(np.float16).tobytes(), json.dumps(e.offsets)) for text, e in encodings if e]
