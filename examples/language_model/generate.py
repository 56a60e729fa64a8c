"""Greedy decoding of a Llama model on NumPy arrays. Every tensor operation is an opgen op."""

from __future__ import annotations

import argparse
import json
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (it teaches NumPy bfloat16)
import numpy as np
from huggingface_hub import snapshot_download
from jinja2.sandbox import ImmutableSandboxedEnvironment
from safetensors import SafetensorError
from safetensors.numpy import load_file
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

from opgen import ops

Array = np.ndarray[Any, Any]

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = ["config.json", "model.safetensors", "tokenizer*.json", "chat_template.jinja"]
# The settings that the code below takes for granted.
ASSUMED = {
    "model_type": "llama",
    "hidden_act": "silu",
    "attention_bias": False,
    "mlp_bias": False,
    "rope_scaling": None,
    "rope_type": "default",
}


class Model:
    """Matrices stay in the file's dtype. Activations and caches are float32."""

    def __init__(self, folder: Path, capacity: int) -> None:
        """`capacity` is the most tokens that it will see."""
        config = json.loads((folder / "config.json").read_bytes())
        self.config = config = config | config.get("rope_parameters", {})
        for key, value in ASSUMED.items():
            if config.get(key, value) != value:
                raise ValueError(f"its {key} is {config[key]}, and only {value} is supported")
        if capacity > (most := config["max_position_embeddings"]):
            raise ValueError(f"the prompt and the answer may have {most} tokens, not {capacity}")
        self.weights = {
            name.removeprefix("model.").removesuffix(".weight"): array
            if array.ndim > 1
            else ops.cast(array, "float32")
            for name, array in load_file(folder / "model.safetensors").items()
        }
        self.width = (
            config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
        )
        groups = config.get("num_key_value_heads", config["num_attention_heads"])
        self.caches = ops.full((config["num_hidden_layers"], 2, capacity, groups, self.width), 0)
        self.positions = ops.arange(capacity)
        self.cos, self.sin = ops.rope_table(self.positions, self.width, config["rope_theta"])
        self.length = 0

    def attention(self, layer: int, x: Array) -> Array:
        name, at = f"layers.{layer}.self_attn", self.length
        q, k, v = (ops.matvec(self.weights[f"{name}.{own}_proj"], x) for own in "qkv")
        q, k = (ops.rope(own.reshape(-1, self.width), self.cos[at], self.sin[at]) for own in (q, k))
        keys, values = self.caches[layer]
        slot = self.positions[at : at + 1]
        for cache, row in ((keys, k), (values, v)):
            ops.cache_update(cache.reshape(len(cache), -1), row.reshape(1, -1), slot)
        mixed = ops.decode_attention(q, keys, values, at + 1)
        return ops.matvec(self.weights[f"{name}.o_proj"], mixed.reshape(-1))

    def feed_forward(self, layer: int, x: Array) -> Array:
        gate, up, down = (
            self.weights[f"layers.{layer}.mlp.{own}_proj"] for own in ("gate", "up", "down")
        )
        return ops.matvec(down, ops.silu_mul(ops.matvec(gate, x), ops.matvec(up, x)))

    def read(self, token: int) -> Array:
        """Takes in the next token, and gives the last layer's output for it."""
        weights, eps = self.weights, self.config["rms_norm_eps"]
        change = ops.cast(ops.embedding(weights["embed_tokens"], token), "float32")
        total = ops.full(change.shape, 0)
        for layer in range(len(self.caches)):
            name = f"layers.{layer}"
            x, total = ops.add_rms_norm(change, total, weights[f"{name}.input_layernorm"], eps)
            change = self.attention(layer, x)
            norm = weights[f"{name}.post_attention_layernorm"]
            x, total = ops.add_rms_norm(change, total, norm, eps)
            change = self.feed_forward(layer, x)
        self.length += 1
        return ops.add_rms_norm(change, total, weights["norm"], eps).y

    def logits(self, state: Array) -> Array:
        head = "embed_tokens" if self.config.get("tie_word_embeddings") else "lm_head"
        return ops.matvec(self.weights[head], state)


def decode(model: Model, token: int, most: int) -> Iterator[int]:
    """The likeliest tokens after this one, up to and with the first that ends the text."""
    ends = model.config.get("eos_token_id")
    for _ in range(most):
        yield (token := int(ops.argmax(model.logits(model.read(token)))))
        if token in (ends if isinstance(ends, list) else [ends]):
            return


def encode(folder: Path, tokenizer: Tokenizer, prompt: str) -> list[int]:
    """The prompt as a user's turn, if the model has a template for chat."""
    settings, file = folder / "tokenizer_config.json", folder / "chat_template.jinja"
    names = json.loads(settings.read_bytes()) if settings.exists() else {}
    template = file.read_text("utf-8") if file.exists() else names.get("chat_template")
    if template:
        chat = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
        turn = {"messages": [{"role": "user", "content": prompt}], "add_generation_prompt": True}
        prompt = chat.from_string(template).render(names | turn)
    if not (tokens := tokenizer.encode(prompt, add_special_tokens=not template).ids):
        raise ValueError("the prompt is empty")
    return list(tokens)


def main(words: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="Why is the sky blue?")
    parser.add_argument("--model", default=MODEL, help="a folder, or a name on Hugging Face's Hub")
    parser.add_argument("--tokens", type=int, default=128, help="the most to generate")
    options = parser.parse_args(words)
    if options.tokens < 1:
        parser.error("--tokens must be at least 1")
    try:
        folder = Path(options.model)
        if not folder.is_dir():
            folder = Path(snapshot_download(options.model, allow_patterns=FILES))
        tokenizer = Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes())
        *earlier, last = encode(folder, tokenizer, options.prompt)
        model = Model(folder, len(earlier) + options.tokens)
    except (OSError, SafetensorError, ValueError) as error:
        print(f"cannot run {options.model}: {error}", file=sys.stderr)
        return 1
    for token in earlier:
        model.read(token)
    stream, start = DecodeStream(skip_special_tokens=True), time.perf_counter()
    for token in decode(model, last, options.tokens):
        print(stream.step(tokenizer, token) or "", end="", flush=True)
    count, seconds = model.length - len(earlier), time.perf_counter() - start
    print(f"\n\n{count} tokens, at {count / seconds:.1f} tokens per second")
    return 0


if __name__ == "__main__":
    sys.exit(main())
