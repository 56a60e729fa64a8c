"""`python -m benchmarks.decoding`: the language-model example beside transformers and llama.cpp."""

from __future__ import annotations

import argparse
import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from benchmarks import report
from benchmarks.decoding import decoders, llama_cpp
from benchmarks.decoding.decoders import Answer, Job
from benchmarks.libraries import OURS
from benchmarks.subjects import BenchmarkError
from benchmarks.worker import Worker, WorkerError

_REFERENCE = "transformers, float32"
# Ours, the peers whose fastest it is set against, and the least ratio wanted.
_TARGETS = (
    ("opgen", (_REFERENCE, "transformers, bfloat16"), 3),
    ("opgen, q8_0", ("llama.cpp, Q8_0",), 0.8),
)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks.decoding", description=__doc__)
    add = parser.add_argument
    add("prompt", nargs="?", default="Why is the sky blue?")
    add("--model", default=decoders.example()["MODEL"], help="a folder, or a name on the Hub")
    add("--tokens", type=int, default=128, help="how many to decode in a turn")
    add("--turns", type=int, default=3, help="each decoder's best turn counts")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="for every decoder")
    add("--llama-bench", default=shutil.which("llama-bench"), metavar="PROGRAM")
    return parser


def _job(options: argparse.Namespace) -> Job:
    example, folder = decoders.example(), Path(options.model)
    if not folder.is_dir():
        folder = Path(example["snapshot_download"](options.model, allow_patterns=example["FILES"]))
    tokenizer = example["Tokenizer"].from_buffer((folder / "tokenizer.json").read_bytes())
    return Job(folder, tuple(example["encode"](folder, tokenizer, options.prompt)), options.tokens)


def _race(job: Job, options: argparse.Namespace) -> dict[str, Answer]:
    with contextlib.ExitStack() as stack:
        ours, torch = (Worker(library, options.threads) for library in (OURS, "torch"))
        stack.callback(ours.close)
        stack.callback(torch.close)
        entrants: dict[str, Callable[[], Answer]] = {
            "opgen": partial(ours.ask, decoders.ours, job, None),
            _REFERENCE: partial(torch.ask, decoders.transformers, job, "float32"),
            "transformers, bfloat16": partial(torch.ask, decoders.transformers, job, "bfloat16"),
            "opgen, q8_0": partial(ours.ask, decoders.ours, job, "q8_0"),
        }
        if options.llama_bench:
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "model.gguf")
            llama_cpp.write_gguf(job.folder, path)
            arguments = options.llama_bench, path, options.threads, len(job.prompt) - 1, job.length
            speed = partial(llama_cpp.tokens_per_second, *arguments)
            entrants["llama.cpp, Q8_0"] = lambda: Answer([], speed())
        else:
            print("llama.cpp is left out: name its llama-bench with --llama-bench", file=sys.stderr)
        turns = [{name: run() for name, run in entrants.items()} for _ in range(options.turns)]
    return {
        name: max((turn[name] for turn in turns), key=lambda answer: answer.tokens_per_second)
        for name in entrants
    }


def _tables(answers: Mapping[str, Answer]) -> list[str]:
    speeds = {name: answer.tokens_per_second for name, answer in answers.items()}
    lines, verdicts = [], []
    for name, (tokens, speed) in answers.items():
        pairs = enumerate(zip(tokens, answers[_REFERENCE].tokens, strict=False))
        shared = next((place for place, (own, other) in pairs if own != other), len(tokens))
        lines.append([name, f"{speed:.1f}", str(shared) if tokens else ""])
    for name, peers, least in _TARGETS:
        if peer := max(speeds.keys() & peers, key=speeds.__getitem__, default=None):
            ratio = speeds[name] / speeds[peer]
            met = "yes" if ratio >= least else "**no**"
            verdicts.append([f"{name} over {peer}", f"at least {least}", f"{ratio:.2f}", met])
    header = ["Decoder", "Tokens per second", f"First tokens as in {_REFERENCE}"]
    targets = report.table(["Work", "Target", "Measured", "Met"], verdicts)
    return [*report.table(header, lines), "", *targets]


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    if min(options.tokens, options.turns, options.threads) < 1:
        parser.error("--tokens, --turns and --threads must be at least 1")
    if options.llama_bench and not shutil.which(options.llama_bench):
        parser.error(f"{options.llama_bench} is not a program")
    try:
        print(*_tables(_race(_job(options), options)), sep="\n")
    except (BenchmarkError, WorkerError, OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
