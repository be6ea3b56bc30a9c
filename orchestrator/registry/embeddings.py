"""Sentence embeddings from an ONNX model. This needs the `embeddings` extra."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Padding, Tokenizer, Truncation

from deputize.errors import ConfigError

Vectors = NDArray[np.float32]
_BATCH = 32
_MOST_TOKENS = 256


class Embedder:
    """Mean-pooled and of unit length, as sentence-transformers makes them."""

    def __init__(self, model: str) -> None:
        weights, vocabulary = _files(model)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The orchestrator has runs to serve meanwhile.
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        tokenizer = Tokenizer.from_file(vocabulary)
        tokenizer.truncation, tokenizer.padding = Truncation(_MOST_TOKENS), Padding()
        self._tokenizer = tokenizer.compile()
        self._known: dict[str, Vectors] = {}

    def embed_all(self, texts: Sequence[str]) -> Vectors:
        """Embed the registry's texts, computing only those that are new since the last call."""
        known = {text: self._known[text] for text in texts if text in self._known}
        fresh = sorted(set(texts) - known.keys(), key=len)  # Like lengths need little padding.
        for start in range(0, len(fresh), _BATCH):
            batch = fresh[start : start + _BATCH]
            known.update(zip(batch, self.embed(batch), strict=True))
        self._known = known
        return np.array([known[text] for text in texts])

    def embed(self, texts: Sequence[str]) -> Vectors:
        encoded = self._tokenizer.encode_batch(list(texts))
        mask = np.array([each.attention_mask for each in encoded], np.int64)
        inputs = {
            "input_ids": np.array([each.ids for each in encoded], np.int64),
            "attention_mask": mask,
            "token_type_ids": np.zeros_like(mask),
        }
        wanted = {each.name: inputs[each.name] for each in self._session.get_inputs()}
        states = self._session.run(None, wanted)[0]
        sums = (states * mask[:, :, None]).sum(axis=1)
        vectors: Vectors = (sums / np.linalg.norm(sums, axis=1, keepdims=True)).astype(np.float32)
        return vectors


def _files(model: str) -> tuple[str, str]:
    folder = Path(model).expanduser()
    if folder.is_dir():
        weights = next((each for each in folder.glob("**/model.onnx")), None)
        if weights is None or not (folder / "tokenizer.json").is_file():
            raise ConfigError(f"skill_embeddings: {folder} needs model.onnx and tokenizer.json.")
        return str(weights), str(folder / "tokenizer.json")

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    def fetch(name: str) -> str:
        cached = try_to_load_from_cache(model, name)
        return cached if isinstance(cached, str) else hf_hub_download(model, name)

    try:
        return fetch("onnx/model.onnx"), fetch("tokenizer.json")
    except Exception as error:  # The hub's client raises those of several HTTP libraries.
        reason = str(error).partition("\n")[0]
        raise ConfigError(f"skill_embeddings: cannot get {model}: {reason}") from error
