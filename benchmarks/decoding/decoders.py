"""Greedy decoding inside a worker. Reading the prompt is not timed, and no token ends the text."""

from __future__ import annotations

import functools
import importlib
import runpy
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import opgen


class Job(NamedTuple):
    folder: Path
    prompt: tuple[int, ...]
    length: int  # of the answer


class Answer(NamedTuple):
    tokens: list[int]
    tokens_per_second: float


@functools.cache
def example() -> dict[str, Any]:
    return runpy.run_path(str(Path(__file__).parents[2] / "examples/language_model/generate.py"))


def _timed(step: Callable[[int], int], job: Job) -> Answer:
    tokens, start = [job.prompt[-1]], time.perf_counter()
    for _ in range(job.length):
        tokens.append(step(tokens[-1]))
    return Answer(tokens[1:], job.length / (time.perf_counter() - start))


@functools.cache
def _our_model(job: Job, weights: str | None) -> Any:
    return example()["Model"](job.folder, len(job.prompt) + job.length, weights)


def ours(job: Job, weights: str | None) -> Answer:
    model = _our_model(job, weights)
    model.length = 0
    for token in job.prompt[:-1]:
        model.read(token)
    return _timed(lambda token: int(opgen.ops.argmax(model.logits(model.read(token)))), job)


@functools.cache
def _their_model(folder: Path, dtype: str) -> Any:
    library = importlib.import_module("transformers")
    library.logging.disable_progress_bar()
    return library.AutoModelForCausalLM.from_pretrained(folder, dtype=dtype).eval()


def transformers(job: Job, dtype: str) -> Answer:
    """A plain loop over the model and its cache, which has less to do than `generate`."""
    torch, model = importlib.import_module("torch"), _their_model(job.folder, dtype)
    cache = importlib.import_module("transformers").DynamicCache(config=model.config)

    def step(*tokens: int) -> int:
        found = model(torch.tensor([tokens]), past_key_values=cache, use_cache=True)
        return int(found.logits[0, -1].argmax())

    with torch.inference_mode():
        if job.prompt[:-1]:
            step(*job.prompt[:-1])
        return _timed(step, job)
