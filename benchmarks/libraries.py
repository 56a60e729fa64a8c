"""Turns a case into a call without arguments, in each library's own terms."""

from __future__ import annotations

import importlib
import importlib.metadata
import logging
import os
import sys
import warnings
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import opgen
from benchmarks import inputs
from benchmarks.cases import ALONE, Case, arch_of, resolve
from benchmarks.subjects import function_of
from opgen.build.cache import cache_folder
from opgen.dtypes import DTYPES
from opgen.runtime.op import signature_of
from opgen.testing.conformance import peers

OURS = "opgen"


class Peer(NamedTuple):
    module: str
    languages: tuple[str, ...]  # the entries of a case's `peers` that it runs


# The likely winners come first, so that the others can be spared their repeats.
PEERS = {
    "torch": Peer("torch", ("torch",)),
    "onnxruntime": Peer("onnxruntime", ("onnx",)),
    "openvino": Peer("openvino", ("onnx", "openvino")),
    "torch.compile": Peer("torch", ("torch",)),
    "jax.jit": Peer("jax", ("jax",)),
    "numpy": Peer("numpy", ("numpy",)),
    "numba": Peer("numba", ("numba",)),
    "torchao": Peer("torchao", ("torchao",)),
    "gguf": Peer("gguf", ("gguf",)),
}

Thunk = Callable[[], Any]


class Form(NamedTuple):
    """One way for a library to run a case."""

    language: str = ""
    source: str = ""
    is_inductor: bool = False


def forms(library: str, case: Case) -> list[Form]:
    if library == OURS:
        return [Form()]
    ways = {"torch.compile": [True], "torchao": [False, True]}.get(library, [False])
    return [
        Form(language, source, is_inductor)
        for language in PEERS[library].languages
        for source in case.peers.get(language, ())
        for is_inductor in ways
    ]


def rivals(case: Case, peers: Collection[str]) -> list[str]:
    """Those of the peers that run a case. A small call is set against the arrays' own library."""
    if case.size_name == "small":
        peers = {"torch" if case.variant == "tensors" else "numpy"}.intersection(peers)
    due = [name for name in PEERS if name in peers and forms(name, case)]
    return [] if case.variant in ALONE else due


def start(library: str, threads: int) -> str:
    """Sets up this process for one library, and returns its version."""
    # JAX has no setting for its threads: it counts the CPUs that the process may use.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    os.environ.update(OMP_NUM_THREADS=str(threads), MKL_NUM_THREADS=str(threads))
    os.environ.update(JAX_PLATFORMS="cpu", NUMBA_NUM_THREADS=str(threads))
    os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(cache_folder() / "inductor"))
    # No pool of compiler processes beside the timings, and no trial build for each vector ISA.
    os.environ.update(TORCHINDUCTOR_COMPILE_THREADS="1", TORCHINDUCTOR_VEC_ISA_OK="1")
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    logging.disable(logging.WARNING)
    if library == OURS:
        opgen.set_num_threads(threads)
        return opgen.__version__
    name = PEERS[library].module
    # Importing OpenVINO's converter, which is not needed, would send usage statistics.
    sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
    importlib.import_module(name)
    if name.startswith("torch"):
        torch = peers.modules("torch")["torch"]
        torch.set_num_threads(threads)
        torch.set_grad_enabled(False)
    return importlib.metadata.version(name)


def prepare(library: str, form: Form, case: Case, scalars_as_arrays: bool = False) -> Thunk:
    """Raises NotImplementedError if the library lacks a dtype."""
    op = function_of(case.path)
    signature = signature_of(op)
    arrays = [inputs.make(operand) for operand in case.inputs]
    for position in signature.updated_positions:
        arrays[position] = inputs.own_copy(arrays[position])
    if scalars_as_arrays:
        dtype = DTYPES[case.dtype].numpy
        arrays = [np.array(a, dtype) if isinstance(a, float) else a for a in arrays]
    traces = library in (OURS, "jax.jit") or form.is_inductor
    wants_out = case.has_out and (traces or peers.takes_out(form.source))
    outs = [
        inputs.make_out(operand) for operand in case.outputs[len(signature.updates) :] if wants_out
    ]
    if library == OURS:
        if case.variant == "tensors":
            arrays = [peers.to_library(array, "torch") for array in arrays]
        named = dict(
            zip([p.name for p in signature.parameters], (*arrays, *case.attrs), strict=True)
        )
        return _ours(op, tuple(named[p.name] for p in signature.positional), _as_out(outs))
    name = {"torch": "torch", "torchao": "torch", "jax": "jax"}.get(form.language, "numpy")
    function = peers.bind(form.source, name, resolve(signature, case))
    if library in ("onnxruntime", "openvino"):
        from benchmarks.peers import runtimes  # It needs onnx, which other peers can do without.

        if library == "openvino":
            return runtimes.open_vino(function, case, arrays, form.language == "onnx")
        return runtimes.onnx_runtime(function, case, arrays)
    if library in ("numba", "gguf"):
        function.__globals__[library] = importlib.import_module(library)
    if library == "numba":
        return _numba(function, case, arrays, _as_out(outs))
    outs = [peers.to_library(array, name) for array in outs]
    if library == "jax.jit" and signature.updates:
        return _jitted_in_place(function, signature.updated_positions, arrays)
    if library == "jax.jit":
        return _jitted(function, case, arrays, outs)
    arrays = [peers.to_library(array, name) for array in arrays]
    if form.is_inductor:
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


def _numba(function: Callable[..., Any], case: Case, arrays: list[Any], out: Any) -> Thunk:
    """It has no narrow floats, so its code gives their bits as unsigned integers."""
    if case.dtype in ("float16", "bfloat16") or case.variant == "mixed":
        raise NotImplementedError("numba has no 16-bit floats")
    jit = importlib.import_module("numba").njit(parallel=True, fastmath=True, error_model="numpy")
    compiled, dtypes = jit(function), [DTYPES[output.dtype].numpy for output in case.outputs]

    def call() -> Any:
        found = compiled(*arrays, out)
        return lambda: tuple(map(np.ndarray.view, found if len(dtypes) > 1 else [found], dtypes))

    return call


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
