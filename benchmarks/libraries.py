"""Turns a case into a call without arguments, in each library's own terms."""

from __future__ import annotations

import importlib
import os
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

import opgen
from benchmarks import inputs
from benchmarks.cases import Case, arch_of, resolve
from benchmarks.subjects import function_of
from opgen.build.cache import cache_folder
from opgen.dtypes import DTYPES
from opgen.runtime.op import signature_of
from opgen.testing.conformance import peers

OURS = "opgen"
# Each peer, and the entry of `test.peers` that it runs.
PEERS = {"numpy": "numpy", "torch": "torch", "torch.compile": "torch", "jax.jit": "jax"}
COMPILERS = ("torch.compile", "jax.jit")

Thunk = Callable[[], Any]


def start(library: str, threads: int) -> str:
    """Sets up this process for one library, and returns its version."""
    # JAX has no setting for its threads: it counts the CPUs that the process may use.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    os.environ.update(OMP_NUM_THREADS=str(threads), MKL_NUM_THREADS=str(threads))
    os.environ["JAX_PLATFORMS"] = "cpu"
    os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(cache_folder() / "inductor"))
    # No pool of compiler processes beside the timings, and no trial build for each vector ISA.
    os.environ.update(TORCHINDUCTOR_COMPILE_THREADS="1", TORCHINDUCTOR_VEC_ISA_OK="1")
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    module = importlib.import_module(PEERS.get(library, OURS))
    if library == OURS:
        opgen.set_num_threads(threads)
    elif PEERS[library] == "torch":
        module.set_num_threads(threads)
        module.set_grad_enabled(False)
    return str(module.__version__)


def takes_out(library: str, case: Case) -> bool:
    return library not in ("numpy", "torch") or peers.takes_out(case.peers[library])


def prepare(library: str, case: Case, scalars_as_arrays: bool = False) -> Thunk:
    """Raises NotImplementedError if the library lacks a dtype."""
    op = function_of(case.path)
    signature = signature_of(op)
    arrays = [inputs.make(operand) for operand in case.inputs]
    for position in signature.updated_positions:
        arrays[position] = inputs.own_copy(arrays[position])
    if scalars_as_arrays:
        dtype = DTYPES[case.dtype].numpy
        arrays = [np.array(a, dtype) if isinstance(a, float) else a for a in arrays]
    wants_out = case.has_out and takes_out(library, case)
    outs = [
        inputs.make_out(operand) for operand in case.outputs[len(signature.updates) :] if wants_out
    ]
    if library == OURS:
        named = dict(
            zip([p.name for p in signature.parameters], (*arrays, *case.attrs), strict=True)
        )
        return _ours(op, tuple(named[p.name] for p in signature.positional), _as_out(outs))
    name = PEERS[library]
    function = peers.bind(case.peers[name], name, resolve(signature, case))
    outs = [peers.to_library(array, name) for array in outs]
    if library == "jax.jit" and signature.updates:
        return _jitted_in_place(function, signature.updated_positions, arrays)
    if library == "jax.jit":
        return _jitted(function, case, arrays, outs)
    arrays = [peers.to_library(array, name) for array in arrays]
    if library == "torch.compile":
        return _compiled(function, arrays, outs)
    return partial(function, *arrays, _as_out(outs))


def _as_out(outs: list[Any]) -> Any:
    return outs[0] if len(outs) == 1 else tuple(outs) or None


def _ours(op: Callable[..., Any], arguments: tuple[Any, ...], out: Any) -> Thunk:
    """A peer's expression lies inside a Python function, so ours pays for one too."""
    arch = arch_of(signature_of(op))
    if out is None and arch == "cpu":
        return lambda: op(*arguments)
    return partial(op, *arguments, **({} if out is None else {"out": out}), arch=arch)


def _compiled(function: Callable[..., Any], arrays: list[Any], outs: list[Any]) -> Thunk:
    torch = peers.modules("torch")["torch"]
    torch.compiler.reset()

    def into(outs: list[Any], *arrays: Any) -> Any:
        results = function(*arrays)
        results = results if isinstance(results, tuple) else (results,)
        for out, result in zip(outs, results[-len(outs) :], strict=True):
            out.copy_(result)
        return (*results[: -len(outs)], *outs)

    if outs:
        return partial(torch.compile(into, dynamic=False), outs, *arrays)
    return partial(torch.compile(function, dynamic=False), *arrays)


def _jitted_in_place(
    function: Callable[..., Any], updated: Sequence[int], arrays: list[Any]
) -> Thunk:
    """The updated inputs are donated, and each call takes those that the last one gave."""
    jax = peers.modules("jax")["jax"]
    held = [array if array is None else jax.numpy.array(array) for array in arrays]
    donating = jax.jit(function, donate_argnums=tuple(updated))

    def call() -> Any:
        results = jax.block_until_ready(donating(*held))
        news = results if isinstance(results, tuple) else (results,)
        for position, new in zip(updated, news, strict=False):
            held[position] = new
        return results

    return call


def _jitted(function: Callable[..., Any], case: Case, arrays: list[Any], outs: list[Any]) -> Thunk:
    """JAX has no strides, so it transposes in the traced function. `out` is a donated buffer."""
    jax = peers.modules("jax")["jax"]
    flips = [operand is not None and operand.form == "transposed" for operand in case.inputs]

    def flipped(arrays: Any) -> list[Any]:
        return [array.T if flip else array for array, flip in zip(arrays, flips, strict=True)]

    def traced(donated: Any, *arrays: Any) -> Any:
        return function(*flipped(arrays))

    on_device = [a if a is None else jax.device_put(a) for a in flipped(arrays)]
    jax.block_until_ready(on_device)
    wait = jax.block_until_ready if len(case.outputs) > 1 else lambda a: a.block_until_ready()
    if not outs:
        fresh = jax.jit(partial(traced, None))
        return lambda: wait(fresh(*on_device))
    donating = jax.jit(traced, donate_argnums=0, keep_unused=True)
    held = donating(_as_out([out.copy() for out in outs]), *on_device)

    def call() -> Any:
        nonlocal held
        held = donating(held, *on_device)
        return wait(held)

    return call
