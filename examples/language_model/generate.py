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
# A layer's weights. Matrices that meet the same vector are stacked, so that one call does for all.
LAYER = [
    ["input_layernorm"],
    ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    ["self_attn.o_proj"],
    ["post_attention_layernorm"],
    ["mlp.gate_proj", "mlp.up_proj"],
    ["mlp.down_proj"],
]
FORMATS = {"q8_0": (ops.q8_0_quant, ops.q8_0_matvec), "q4_0": (ops.q4_0_quant, ops.q4_0_matvec)}


class Model:
    """Activations and caches are float32."""

    def __init__(self, folder: Path, capacity: int, weights: str | None = None) -> None:
        """`capacity` is the most tokens that it will see, and `weights` a key of FORMATS."""
        config = json.loads((folder / "config.json").read_bytes())
        self.config = config = config | config.get("rope_parameters", {})
        for key, value in ASSUMED.items():
            if config.get(key, value) != value:
                raise ValueError(f"its {key} is {config[key]}, and only {value} is supported")
        if capacity > (most := config["max_position_embeddings"]):
            raise ValueError(f"the prompt and the answer may have {most} tokens, not {capacity}")
        store, self.matvec = FORMATS[weights] if weights else (np.asarray, ops.matvec)
        file = load_file(folder / "model.safetensors")

        def take(layer: int, parts: list[str]) -> Array:
            own = np.concatenate([file.pop(f"model.layers.{layer}.{x}.weight") for x in parts])
            return store(own) if own.ndim > 1 else ops.cast(own, "float32")

        self.layers = [[take(n, own) for own in LAYER] for n in range(config["num_hidden_layers"])]
        self.table = file["model.embed_tokens.weight"]
        self.norm = ops.cast(file["model.norm.weight"], "float32")
        is_tied = config.get("tie_word_embeddings")
        self.head = store(self.table if is_tied else file["lm_head.weight"])
        self.heads = config["num_attention_heads"]
        self.groups = config.get("num_key_value_heads", self.heads)
        self.width = config.get("head_dim") or config["hidden_size"] // self.heads
        # A layer's keys and values are the halves of one cache, so that one call writes both.
        self.caches = ops.full((len(self.layers), 2 * capacity, self.groups * self.width), 0)
        self.slots = ops.arange(2 * capacity).reshape(2, capacity)
        self.cos, self.sin = ops.rope_table(self.slots[0], self.width, config["rope_theta"])
        self.length = 0

    def attention(self, qkv: Array, cache: Array) -> Array:
        at, heads = self.length, qkv.reshape(-1, self.width)
        qk = heads[: -self.groups]
        ops.rope(qk, self.cos[at], self.sin[at], out=qk)
        ops.cache_update(cache, heads[self.heads :].reshape(2, -1), self.slots[:, at])
        both = cache.reshape(2, -1, self.groups, self.width)
        return ops.decode_attention(heads[: self.heads], both[0], both[1], at + 1).reshape(-1)

    def read(self, token: int) -> Array:
        """Takes in the next token, and gives the last layer's output for it."""
        matvec, eps = self.matvec, self.config["rms_norm_eps"]
        change = ops.cast(ops.embedding(self.table, token), "float32")
        total = ops.full(change.shape, 0)
        for layer, cache in zip(self.layers, self.caches, strict=True):
            first_norm, qkv, output, second_norm, gate_up, down = layer
            x, total = ops.add_rms_norm(change, total, first_norm, eps)
            change = matvec(output, self.attention(matvec(qkv, x), cache))
            x, total = ops.add_rms_norm(change, total, second_norm, eps)
            both = matvec(gate_up, x).reshape(2, -1)
            change = matvec(down, ops.silu_mul(both[0], both[1]))
        self.length += 1
        return ops.add_rms_norm(change, total, self.norm, eps).y

    def logits(self, state: Array) -> Array:
        return self.matvec(self.head, state)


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
    parser.add_argument("--weights", choices=list(FORMATS), help="quantize the matrices to this")
    options = parser.parse_args(words)
    if options.tokens < 1:
        parser.error("--tokens must be at least 1")
    try:
        folder = Path(options.model)
        if not folder.is_dir():
            folder = Path(snapshot_download(options.model, allow_patterns=FILES))
        tokenizer = Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes())
        *earlier, last = encode(folder, tokenizer, options.prompt)
        model = Model(folder, len(earlier) + options.tokens, options.weights)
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
