"""Print the mean loss of models on a text, in nats for each token, as transformers computes it."""

from __future__ import annotations

import argparse
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

WINDOW = 512  # tokens


def loss(name: str, text: str) -> float:
    tokens = AutoTokenizer.from_pretrained(name)(text, return_tensors="pt").input_ids
    windows = [own for own in tokens.split(WINDOW, 1) if own.numel() > 1]
    if not windows:
        raise ValueError("the text has fewer than two tokens")
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    with torch.no_grad():
        total = sum(model(own, labels=own).loss.item() * (own.numel() - 1) for own in windows)
    return float(total / sum(own.numel() - 1 for own in windows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="a UTF-8 file")
    parser.add_argument("models", nargs="+", help="folders, or names on the Hugging Face Hub")
    options = parser.parse_args()
    try:
        text = options.text.read_text("utf-8-sig")
        for name in options.models:
            print(f"{loss(name, text):.4f}  {name}")
    except (OSError, ValueError) as error:
        parser.exit(1, f"cannot find the loss: {error}\n")


if __name__ == "__main__":
    main()
