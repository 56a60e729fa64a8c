"""A long-lived process for one library, which runs only while it is being waited for."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import re
import signal
import threading
import time
import timeit
from collections.abc import Callable
from math import inf
from multiprocessing.connection import Connection
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

import opgen
from benchmarks import agreement, libraries, timing
from benchmarks.agreement import Sample
from benchmarks.cases import Case
from benchmarks.subjects import function_of
from opgen.runtime.op import signature_of

# What glibc's malloc is told. The warm one keeps what is freed, so a result costs no page faults.
ALLOCATORS = {
    "warm": "glibc.malloc.mmap_max=0:"
    "glibc.malloc.trim_threshold=0x400000000:glibc.malloc.hugetlb=1",
    "glibc": "",
}
_LACKS = (
    *("NotImplementedError", "not implemented", "not supported", "did not contain a loop"),
    *("NOT_IMPLEMENTED", "Type Error", "No conversion rule"),
)
_TIMEOUT = 300  # seconds for one request
_GRACE = 5  # seconds for a worker to end by itself
# A peer whose one call takes this many seconds, and four times the fastest peer's, is not repeated.
_SLOW = 0.03
_VERY_SLOW = 0.5
_STARTING = threading.Lock()


# The call that was last measured, with the seconds to spend on each further round of it.
_held: list[tuple[libraries.Thunk, float]] = []


class WorkerError(Exception):
    """The library raised, crashed or hung."""


class Request(NamedTuple):
    case: Case
    budget: float
    ours: list[Sample] | None = None
    fastest_peer: float = float("inf")
    with_peak: bool = False


def _in_words(error: Exception) -> str:
    text = " ".join(f"{type(error).__name__}: {error}".split())
    # OpenVINO begins with the places in its source that the error passed through.
    return re.sub(r"(Exception from|Check '.*?' failed at) \S+:\d+: ", "", text)[:300]


def excluded(why: str) -> dict[str, Any]:
    lacks = any(words in why for words in _LACKS)
    return {"excluded": "unsupported" if lacks else "error", "why": why}


def _first_call(
    library: str, form: libraries.Form, request: Request
) -> tuple[libraries.Thunk, Any, float, int | None]:
    """The call, and the result, seconds and peak bytes of its first run after any compiling."""
    case = request.case

    def attempt(scalars_as_arrays: bool) -> tuple[libraries.Thunk, Any, float, int | None]:
        call = libraries.prepare(library, form, case, scalars_as_arrays)
        compiles = form.is_inductor or library in ("jax.jit", "numba")
        # Where a call changes its inputs, every library must have made as many.
        if compiles or signature_of(function_of(case.path)).updates:
            call()
        resident = None
        if request.with_peak:
            timing.wait_until_quiet()  # JAX frees in the background.
            opgen.release_memory()
            resident = timing.reset_peak()
        start = time.perf_counter()
        result = call()
        seconds = time.perf_counter() - start
        peak = None if resident is None else timing.peak_since(resident)
        return call, result() if callable(result) else result, seconds, peak

    try:
        return attempt(False)
    except Exception:
        # Some of torch's functions take no Python numbers.
        has_scalar = any(operand and operand.form == "scalar" for operand in case.inputs)
        if not has_scalar or form.language != "torch":
            raise
        return attempt(True)


def _same_bits(case: Case, result: Any) -> bool:
    """Whether our result is the very one that contiguous copies of the inputs give."""
    copied = case._replace(inputs=tuple(one and one.copied for one in case.inputs))
    expected = libraries.prepare(libraries.OURS, libraries.Form(), copied)()
    return np.asarray(result).tobytes() == np.asarray(expected).tobytes()


def _measure_form(
    library: str, form: libraries.Form, request: Request
) -> tuple[dict[str, Any], list[Sample], libraries.Thunk]:
    case = request.case
    call, result, first, peak = _first_call(library, form, request)
    entry: dict[str, Any] = {} if peak is None else {"peak_bytes": peak}
    if library == libraries.OURS and case.variant == "whole-transposed":
        entry["same_bits"] = _same_bits(case, result)
    samples = agreement.sample(result)[: case.compared]
    del result
    dtypes = [output.dtype for output in case.outputs]
    if case.is_random:  # two samples' means are as near as results in an 8-bit float
        samples, dtypes = agreement.summarised(samples), ["float8_e4m3fn"] * len(dtypes)
    if request.ours and (why := agreement.disagreement(request.ours, samples, dtypes, case.dtype)):
        return {"excluded": "differs", "why": why}, [], call
    if _SLOW < first < _VERY_SLOW:  # A first call may have had to grow the heap.
        first = min(first, timeit.timeit(call, number=1))
    if case.variant == "scaling":
        seconds, repeats = timing.cold_time(call, 2), 2
    elif first > max(_SLOW, 4 * request.fastest_peer):
        seconds, repeats = first, 1
    else:
        seconds, repeats = timing.best_time(call, request.budget, 1 if first > 3 * _SLOW else 3)
    return {"seconds": seconds, "repeats": repeats, **entry}, samples, call


def measure(library: str, request: Request) -> tuple[dict[str, Any], list[Sample]]:
    """The library's fastest form that agrees with ours; without one, why the first failed."""
    _held.clear()
    timing.shed_memory()
    found: list[tuple[dict[str, Any], list[Sample]]] = []
    for form in libraries.forms(library, request.case):
        if found:
            timing.wait_until_quiet()  # The last form's threads may be its own.
        try:
            entry, samples, call = _measure_form(library, form, request)
        except Exception as error:
            found.append((excluded(_in_words(error)), []))
            continue
        if entry.get("seconds", inf) < min([inf, *(e.get("seconds", inf) for e, _ in found)]):
            _held[:] = [(call, request.budget)]
        del call
        found.append((entry, samples))
    return min(found, key=lambda one: one[0].get("seconds", inf))


def measure_again() -> tuple[float, int]:
    return timing.best_time(*_held[0], 2)


def compile_only(library: str, case: Case) -> None:
    for form in libraries.forms(library, case):
        if form.is_inductor:
            libraries.prepare(library, form, case)()


def _serve(connection: Connection) -> None:
    # A group of its own gets no Ctrl-C, and is hung up on if the runner dies while it is stopped.
    os.setpgid(0, 0)
    # Freeing a big block raises malloc's thresholds, as in any process that has run for a while.
    # Without it, whether a peer's medium results cost page faults would hang on the cases' order.
    np.empty(2**24, np.uint8)
    while True:
        try:
            function, arguments = connection.recv()
        except (EOFError, OSError):
            return
        try:
            answer = True, function(*arguments)
        except Exception as error:
            answer = False, _in_words(error)
        with contextlib.suppress(BrokenPipeError):
            connection.send(answer)


class Worker:
    """It starts at its first request, and again after a crash.

    Between requests it is stopped by a signal, so none of its threads spins beside another's work.
    """

    def __init__(self, library: str, threads: int, allocator: str = "warm") -> None:
        self.library, self.version, self._threads = library, "", threads
        self._environment = {"GLIBC_TUNABLES": ALLOCATORS[allocator]}
        self._environment["OPENBLAS_NUM_THREADS"] = str(threads)
        self._process: Any = None

    def start(self) -> None:
        if self._process is None:
            context = multiprocessing.get_context("spawn")
            self._connection, theirs = context.Pipe()
            self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
            # These are read as a process starts, and multiprocessing takes no environment.
            with _STARTING, mock.patch.dict(os.environ, self._environment):
                self._process.start()
            theirs.close()
            self.version = self.ask(libraries.start, self.library, self._threads)

    def ask(self, function: Callable[..., Any], *arguments: Any) -> Any:
        self.start()
        try:
            os.kill(self._process.pid, signal.SIGCONT)
            self._connection.send((function, arguments))
            if not self._connection.poll(_TIMEOUT):
                self.close()
                raise WorkerError(f"no answer in {_TIMEOUT} s")
            succeeded, answer = self._connection.recv()
            os.kill(self._process.pid, signal.SIGSTOP)
        except (EOFError, OSError):
            self.close()
            raise WorkerError("the process crashed") from None
        if not succeeded:
            raise WorkerError(answer)
        return answer

    def close(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            self._connection.close()
            if process.is_alive():
                os.kill(process.pid, signal.SIGCONT)
            process.join(_GRACE)
            process.kill()
            process.join()
