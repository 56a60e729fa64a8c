"""`python -m benchmarks.gradients`: the time and the peak memory of a forward and a backward call.

The cases are the usual ones of `python -m benchmarks`. opgen is called through torch's autograd.
"""

from __future__ import annotations

import argparse
import contextlib
import importlib.util
import multiprocessing
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import numpy as np

import opgen
from benchmarks import inputs, libraries, timing
from benchmarks.cases import Case, cases_of, resolve
from benchmarks.libraries import OURS
from benchmarks.subjects import BenchmarkError, find_subjects, function_of
from benchmarks.worker import ALLOCATORS
from opgen.dtypes import DTYPES
from opgen.runtime.op import signature_of
from opgen.testing.conformance import peers

_OPS = ("rms_norm", "layer_norm", "softmax", "silu_mul", "cross_entropy")
_TITLES = {OURS: OURS, "torch": "torch", "torch.compile": "torch.compile", "jax.jit": "jax.grad"}
_SAMPLED = 4096
# How far gradients may differ, as a share of their root mean square. Peers round intermediates.
_AGREEMENT = {"float32": 1e-4, "float64": 1e-10, "float16": 0.02, "bfloat16": 0.1}

# Each peer that has gradients, and the entry of `test.peers` that it runs.
PEERS = {"torch": "torch", "torch.compile": "torch", "jax.jit": "jax"}

# In a worker: the call that was last prepared.
_held: list[libraries.Thunk] = []


class First(NamedTuple):
    peak_bytes: int | None
    samples: list[inputs.Array]  # of each gradient


def _prepare(library: str, case: Case) -> libraries.Thunk:
    """A call that gives the float results and the gradients."""
    op = function_of(case.path)
    signature, name = signature_of(op), PEERS.get(library, "torch")
    names = [declared.name for declared in signature.inputs]
    given = {
        n: peers.to_library(inputs.make(o), name) for n, o in zip(names, case.inputs, strict=True)
    }
    wanted = [n for n in signature.grad if given[n] is not None]
    is_float = [DTYPES[output.dtype].is_float for output in case.outputs]
    seeds = tuple(
        peers.to_library(inputs.make(inputs.Operand(output.shape, output.dtype, seed=99)), name)
        for output, counts in zip(case.outputs, is_float, strict=True)
        if counts
    )
    attrs = dict(zip([attr.name for attr in signature.attrs], case.attrs, strict=True))
    peer = (
        None if library == OURS else peers.bind(case.peers[name][0], name, resolve(signature, case))
    )

    def forward(arrays: dict[str, Any]) -> tuple[Any, ...]:
        result = peer(*[arrays[n] for n in names]) if peer else op(**arrays, **attrs)
        results = result if isinstance(result, tuple) else (result,)
        return tuple(own for own, counts in zip(results, is_float, strict=True) if counts)

    return (_in_jax if name == "jax" else _in_torch)(library, forward, given, wanted, seeds)


_Forward = Callable[[dict[str, Any]], tuple[Any, ...]]


def _in_torch(
    library: str, forward: _Forward, given: dict[str, Any], wanted: list[str], seeds: Any
) -> libraries.Thunk:
    torch = peers.modules("torch")["torch"]
    torch.set_grad_enabled(True)
    leaves = [given[name].requires_grad_() for name in wanted]
    if library == "torch.compile":
        torch.compiler.reset()
        forward = torch.compile(forward, dynamic=False)
    return lambda: (results := forward(given), torch.autograd.grad(results, leaves, seeds))


def _in_jax(
    library: str, forward: _Forward, given: dict[str, Any], wanted: list[str], seeds: Any
) -> libraries.Thunk:
    """One program has both directions, as `jax.jit(jax.value_and_grad(...))` would."""
    jax = peers.modules("jax")["jax"]

    @jax.jit  # type: ignore[untyped-decorator, unused-ignore]
    def both(arrays: dict[str, Any], seeds: Any) -> Any:
        def of_wanted(*own: Any) -> tuple[Any, ...]:
            return forward(arrays | dict(zip(wanted, own, strict=True)))

        results, pull = jax.vjp(of_wanted, *(arrays[name] for name in wanted))
        return results, pull(seeds)

    return lambda: jax.block_until_ready(both(given, seeds))


def _first(library: str, case: Case) -> First:
    _held[:] = [_prepare(library, case)]
    _held[0]()
    timing.wait_until_quiet()
    opgen.release_memory()
    resident = timing.reset_peak()
    _, gradients = _held[0]()
    peak = None if resident is None else timing.peak_since(resident)
    flat = (peers.to_numpy(own).reshape(-1) for own in gradients)
    return First(peak, [own[:: own.size // _SAMPLED | 1].astype(np.float64) for own in flat])


def _time(budget: float) -> float:
    seconds, _ = timing.best_time(_held[0], budget, 3)
    timing.wait_until_quiet()
    return seconds


def _agrees(case: Case, ours: First, theirs: First) -> bool:
    return all(
        a.shape == b.shape and np.linalg.norm(a - b) <= _AGREEMENT[case.dtype] * np.linalg.norm(a)
        for a, b in zip(ours.samples, theirs.samples, strict=True)
    )


def _row(case: Case, workers: dict[str, ProcessPoolExecutor], options: argparse.Namespace) -> str:
    """One library runs at a time, and they take turns."""
    firsts = {name: worker.submit(_first, name, case).result() for name, worker in workers.items()}
    times = dict.fromkeys(workers, float("inf"))
    for name in [*workers] * options.turns:
        times[name] = min(times[name], workers[name].submit(_time, options.budget).result())
    counted = [
        name for name in workers if name != OURS and _agrees(case, firsts[OURS], firsts[name])
    ]
    shape = next(operand.shape for operand in case.inputs if operand)
    cells = [case.path.stem, case.dtype, "x".join(map(str, shape))]
    for name, (peak, _) in firsts.items():
        memory = "" if peak is None or case.size_name != "large" else f", {peak / 2**20:.0f} MiB"
        note = "" if name in (OURS, *counted) else " (differs)"
        cells.append(f"{times[name] * 1e3:.3g} ms{memory}{note}")
    cells.append(f"{min(map(times.__getitem__, counted)) / times[OURS]:.2f}" if counted else "none")
    return f"| {' | '.join(cells)} |"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks.gradients", description=__doc__)
    add = parser.add_argument
    add("ops", nargs="*", default=_OPS, metavar="OP", help=f"the default is {', '.join(_OPS)}")
    add("--dtype", nargs="+", default=["float32", "bfloat16"], choices=_AGREEMENT)
    add("--size", nargs="+", default=["medium", "large"], choices=("small", "medium", "large"))
    add("--peer", nargs="+", default=[*_TITLES.values()][1:], choices=[*_TITLES.values()][1:])
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="for every library")
    add("--budget", type=float, default=0.1, metavar="S", help="seconds for a turn's repeats")
    add("--turns", type=int, default=3, choices=range(1, 10), metavar="N")
    return parser


def _start(library: str, threads: int) -> None:
    libraries.start("torch" if library == OURS else library, threads)
    opgen.set_num_threads(threads)


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    try:
        subjects = find_subjects(options.ops)
    except BenchmarkError as error:
        parser.error(str(error))
    if lacking := [own.path.stem for own in subjects if not own.signature.grad]:
        parser.error(f"{lacking[0]} has no gradient")
    names = [name for name, title in _TITLES.items() if title in (OURS, *options.peer)]
    for subject in subjects:
        for name in {PEERS[name] for name in names[1:]} - subject.peers.keys():
            parser.error(f"{subject.path.stem} has no {name} peer; leave it out with --peer")
    if missing := [n for n in names if not importlib.util.find_spec(PEERS.get(n, "torch"))]:
        parser.error(f"{PEERS.get(missing[0], 'torch')} is not installed")
    print(f"| Op | Dtype | Shape | {' | '.join(map(_TITLES.__getitem__, names))} | Ratio |")
    print("|---" * (4 + len(names)) + "|")
    os.environ["GLIBC_TUNABLES"] = ALLOCATORS["warm"]  # for the workers
    context = multiprocessing.get_context("spawn")
    with contextlib.ExitStack() as stack:
        workers = {
            name: stack.enter_context(
                ProcessPoolExecutor(1, context, _start, (name, options.threads))
            )  # type: ignore[arg-type, unused-ignore]
            for name in names
        }
        for case in (case for subject in subjects for case in cases_of(subject)):
            if (
                case.variant == "base"
                and case.dtype in options.dtype
                and case.size_name in options.size
            ):
                print(_row(case, workers, options), flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
