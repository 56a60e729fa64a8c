"""Trains a small transformer twice from the same start: with torch's ops, and with opgen's."""

import argparse
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import nn

from opgen import ops

BYTES = 256
EPS = 1e-5
LEARNING_RATE = 3e-3


class Size(NamedTuple):
    width: int = 128
    heads: int = 4
    layers: int = 2
    context: int = 64
    batch: int = 16


class AdamW:
    """As much of an optimizer as the loop below needs."""

    def __init__(self, parameters: Iterator[nn.Parameter], lr: float) -> None:
        self.moments = {p: (torch.zeros_like(p), torch.zeros_like(p)) for p in parameters}
        self.lr, self.steps = lr, 0

    @torch.no_grad()
    def step(self) -> None:
        self.steps += 1
        for parameter, (m, v) in self.moments.items():
            ops.adamw_step(parameter, parameter.grad, m, v, self.steps, self.lr)


class Kit(NamedTuple):
    """The parts that are swapped. Attention and the matrix products are torch's in both."""

    rms_norm: Callable
    layer_norm: Callable
    silu_mul: Callable
    cross_entropy: Callable
    optimizer: Callable


TORCH = Kit(
    lambda x, weight, eps: F.rms_norm(x, weight.shape, weight, eps),
    lambda x, weight, bias, eps: F.layer_norm(x, weight.shape, weight, bias, eps),
    lambda gate, up: F.silu(gate) * up,
    functools.partial(F.cross_entropy, reduction="none"),
    torch.optim.AdamW,
)
OPGEN = Kit(ops.rms_norm, ops.layer_norm, ops.silu_mul, ops.cross_entropy, AdamW)


class Block(nn.Module):
    def __init__(self, kit: Kit, size: Size) -> None:
        super().__init__()
        self.kit, self.heads, width = kit, size.heads, size.width
        self.attention_gain = nn.Parameter(torch.ones(width))
        self.qkv, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.feed_gain = nn.Parameter(torch.ones(width))
        self.gate_up, self.down = nn.Linear(width, 6 * width), nn.Linear(3 * width, width)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        qkv = self.qkv(self.kit.rms_norm(x, self.attention_gain, EPS))
        q, k, v = qkv.unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.mix(attended.transpose(1, 2).flatten(2))
        gate, up = self.gate_up(self.kit.rms_norm(x, self.feed_gain, EPS)).chunk(2, -1)
        return x + self.down(self.kit.silu_mul(gate, up))


class Transformer(nn.Module):
    def __init__(self, kit: Kit, size: Size) -> None:
        super().__init__()
        self.kit = kit
        self.tokens = nn.Embedding(BYTES, size.width)
        self.positions = nn.Parameter(torch.randn(size.context, size.width))
        self.blocks = nn.Sequential(*(Block(kit, size) for _ in range(size.layers)))
        self.gain = nn.Parameter(torch.ones(size.width))
        self.bias = nn.Parameter(torch.zeros(size.width))
        self.head = nn.Linear(size.width, BYTES)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        """The mean loss of predicting each byte of the windows from those before it."""
        x = self.blocks(self.tokens(windows[:, :-1]) + self.positions)
        logits = self.head(self.kit.layer_norm(x, self.gain, self.bias, EPS))
        return self.kit.cross_entropy(logits.flatten(0, 1), windows[:, 1:].flatten()).mean()


def train(kit: Kit, size: Size, text: bytes, steps: int) -> Iterator[float]:
    """The loss at each step."""
    torch.manual_seed(0)
    model, random = Transformer(kit, size), torch.Generator().manual_seed(1)
    optimizer = kit.optimizer(model.parameters(), lr=LEARNING_RATE)
    windows = torch.tensor(list(text)).unfold(0, size.context + 1, 1)
    for _ in range(steps):
        loss = model(windows[torch.randint(len(windows), (size.batch,), generator=random)])
        model.zero_grad()
        loss.backward()
        optimizer.step()
        yield loss.item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", type=Path, default=Path(__file__), help="any file")
    parser.add_argument("--steps", type=int, default=50)
    arguments, size = parser.parse_args(), Size()
    try:
        text = arguments.text.read_bytes()
    except OSError as error:
        parser.error(str(error))
    if len(text) <= size.context:
        parser.error(f"{arguments.text} must have more than {size.context} bytes")
    curves = [train(kit, size, text, arguments.steps) for kit in (TORCH, OPGEN)]
    furthest = 0.0
    print("step     torch     opgen")
    for step, (theirs, ours) in enumerate(zip(*curves, strict=True), 1):
        furthest = max(abs(ours - theirs), furthest)
        print(f"{step:4}  {theirs:8.5f}  {ours:8.5f}")
    print(f"The losses differ by at most {furthest:.1e}.")


if __name__ == "__main__":
    main()
