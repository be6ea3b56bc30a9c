"""Turning a SmolLM model's safetensors into a GGUF file, without torch."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import gguf
import numpy as np
from numpy.typing import NDArray

_Q4, _Q8 = gguf.GGMLQuantizationType.Q4_0, gguf.GGMLQuantizationType.Q8_0
# Quantizing a few rows at a time keeps the peak memory far below the model's size.
_ROWS = 256


class Family(NamedTuple):
    """How llama.cpp names a kind of model, and how it is best stored."""

    architecture: str
    pre_tokenizer: str
    quantization: gguf.GGMLQuantizationType


FAMILIES = {
    ("llama", 49152): Family("llama", "smollm", _Q8),
    ("smollm3", 128256): Family("smollm3", "smaug-bpe", _Q4),
}
"""SmolLM2 and SmolLM3, by the `model_type` and the `vocab_size` in their `config.json`."""


def convert(sources: dict[str, Path], target: Path, report: Callable[[int, int], None]) -> None:
    """Write `target` from a repository's files, reporting the bytes read and the bytes to read."""
    config = json.loads(sources["config.json"].read_bytes())
    family = FAMILIES[config["model_type"], config["vocab_size"]]
    tensors: dict[str, NDArray[np.uint16]] = {}
    for name in sorted(name for name in sources if name.endswith(".safetensors")):
        tensors |= _map_tensors(sources[name])
    # The embeddings are the output layer too, which suffers most from fewer bits.
    kinds = {name: _Q8 if "embed" in name else family.quantization for name in tensors}
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    writer = gguf.GGUFWriter(target, family.architecture)
    _describe_model(writer, config, family)
    _describe_tokenizer(writer, sources, config, family)
    for name, tensor in tensors.items():
        renamed = str(names.get_name(name, try_suffixes=(".weight",)))
        if tensor.ndim == 1:
            writer.add_tensor_info(renamed, tensor.shape, np.dtype(np.float32), tensor.size * 4)
        else:
            shape = gguf.quant_shape_to_byte_shape(tensor.shape, kinds[name])
            size = shape[0] * shape[1]
            writer.add_tensor_info(renamed, shape, np.dtype(np.uint8), size, kinds[name])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    done, total = 0, sum(tensor.nbytes for tensor in tensors.values())
    for name, tensor in tensors.items():
        writer.write_tensor_data(_encode(name, tensor, config, kinds[name]))
        done += tensor.nbytes
        report(done, total)
    writer.close()


def _map_tensors(path: Path) -> dict[str, NDArray[np.uint16]]:
    raw = np.memmap(path, dtype=np.uint8, mode="r")
    start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
    header = json.loads(raw[8:start].tobytes())
    header.pop("__metadata__", None)
    tensors = {}
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            raise ValueError(f"{name} is {entry['dtype']}, not BF16")
        first, last = entry["data_offsets"]
        tensors[name] = raw[start + first : start + last].view(np.uint16).reshape(entry["shape"])
    return tensors


def _encode(
    name: str, tensor: NDArray[np.uint16], config: dict[str, Any], kind: gguf.GGMLQuantizationType
) -> NDArray[Any]:
    if tensor.ndim == 1:
        return _widen(tensor)
    if match := re.search(r"\.([qk])_proj\.", name):
        # llama.cpp rotates adjacent pairs; Hugging Face rotates the two halves of each head.
        heads = config["num_attention_heads" if match[1] == "q" else "num_key_value_heads"]
        tensor = tensor.reshape(heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
    rows = range(0, len(tensor), _ROWS)
    return np.concatenate([gguf.quantize(_widen(tensor[at : at + _ROWS]), kind) for at in rows])


def _widen(bfloat16: NDArray[np.uint16]) -> NDArray[np.float32]:
    return (np.asarray(bfloat16).astype(np.uint32) << 16).view(np.float32)


def _describe_model(writer: gguf.GGUFWriter, config: dict[str, Any], family: Family) -> None:
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{family.quantization.name}"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _describe_tokenizer(
    writer: gguf.GGUFWriter, sources: dict[str, Path], config: dict[str, Any], family: Family
) -> None:
    tokenizer = json.loads(sources["tokenizer.json"].read_bytes())
    added = {each["content"]: each for each in tokenizer["added_tokens"]}
    vocabulary = tokenizer["model"]["vocab"] | {text: each["id"] for text, each in added.items()}
    tokens = sorted(vocabulary, key=vocabulary.get)
    kinds = {
        text: gguf.TokenType.CONTROL if each["special"] else gguf.TokenType.USER_DEFINED
        for text, each in added.items()
    }
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(family.pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    if template := sources.get("chat_template.jinja"):
        writer.add_chat_template(template.read_text("utf-8"))
    else:
        chat = json.loads(sources["tokenizer_config.json"].read_bytes())
        writer.add_chat_template(chat["chat_template"])
