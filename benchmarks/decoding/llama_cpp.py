"""Writes a Llama model as a Q8_0 GGUF file, and times it with llama.cpp's own `llama-bench`."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path

import gguf
import numpy as np
from safetensors.numpy import load_file

from benchmarks.subjects import BenchmarkError
from benchmarks.worker import ALLOCATORS


def write_gguf(folder: Path, path: Path) -> None:
    """The file has no tokenizer, since llama-bench feeds the model numbers."""
    config = json.loads((folder / "config.json").read_bytes())
    config |= config.get("rope_parameters", {})
    heads = config["num_attention_heads"]
    width = config.get("head_dim") or config["hidden_size"] // heads
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads", heads))
    writer.add_key_length(width)
    writer.add_value_length(width)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    kind = gguf.GGMLQuantizationType.Q8_0
    for name, stored in load_file(folder / "model.safetensors").items():
        array, own = stored.astype(np.float32), names.get_name(name, (".weight",)) or name
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbours, where transformers rotates a head's two halves.
            halves = array.reshape(-1, 2, width // 2, array.shape[1])
            array = halves.swapaxes(1, 2).reshape(array.shape)
        if array.ndim == 1:
            writer.add_tensor(own, array)
        else:
            writer.add_tensor(own, gguf.quantize(array, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def tokens_per_second(program: str, path: Path, threads: int, prompt: int, count: int) -> float:
    """The better of its two kinds of attention, on the CPU."""
    command = [program, "-m", path, "-t", threads, "-d", prompt, "-n", count, "-p", 0]
    command += ["-fa", "0,1", "-ngl", 0, "-r", 1, "-o", "json"]
    environment = {**os.environ, "GLIBC_TUNABLES": ALLOCATORS["warm"]}
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, env=environment)
    if done.returncode:
        raise BenchmarkError(f"{program} failed: {done.stderr.strip()[-500:]}")
    return float(max(test["avg_ts"] for test in json.loads(done.stdout)))
