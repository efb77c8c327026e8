"""GPTCache's own server, tuned: an unpadded ONNX encoder in place of its own, and reporting off.

Runs in GPTCache's environment: `python tuned_gptcache.py FOLDER PORT`.
"""

import sys

import numpy as np
import onnxruntime
import uvicorn
from gptcache import Config
from gptcache.adapter.api import init_similar_cache
from gptcache.manager import manager_factory
from gptcache_server.server import app
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
# Its threshold t is cosine 2t - 1. At its default, cosine 0.60, most of the new questions would be wrong hits.
THRESHOLD = 0.95


class Encoder:
    dimension = 384

    def __init__(self):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(hf_hub_download(REPOSITORY, "onnx/model.onnx"), options)
        self._tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
        self._tokenizer.no_padding()

    def to_embeddings(self, text, **_):
        ids = np.array([self._tokenizer.encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = self._session.run(None, inputs)[0][0].mean(axis=0)
        return vector / np.linalg.norm(vector)


if __name__ == "__main__":
    folder, port = sys.argv[1:]
    manager = manager_factory(
        "sqlite,faiss",
        data_dir=folder,
        vector_params={"dimension": Encoder.dimension},
        eviction_params={"max_size": 1_000_000},
    )
    config = Config(disable_report=True, similarity_threshold=THRESHOLD)
    init_similar_cache(embedding=Encoder(), data_manager=manager, config=config)
    uvicorn.run(app, port=int(port), log_level="warning", access_log=False, timeout_keep_alive=3600)
