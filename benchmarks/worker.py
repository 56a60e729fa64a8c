"""A long-lived process for one library, which works only while it is being waited for."""

from __future__ import annotations

import contextlib
import multiprocessing
import signal
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np

import opgen
from benchmarks import agreement, libraries, timing
from benchmarks.agreement import Sample
from benchmarks.cases import Case
from benchmarks.subjects import function_of
from opgen.runtime.op import signature_of

_TIMEOUT = 300  # seconds for one request
_GRACE = 5  # seconds for a worker to end by itself
# A peer whose one call takes this many seconds, and twice the fastest peer's, is not repeated.
_SLOW = 0.05


# The call that was last measured, with the seconds to spend on each further round of it.
_held: list[tuple[libraries.Thunk, float]] = []


class WorkerError(Exception):
    """The library raised, crashed or hung."""


class Request(NamedTuple):
    case: Case
    budget: float
    ours: list[Sample] | None = None
    fastest_peer: float = float("inf")


def _first_call(library: str, case: Case) -> tuple[libraries.Thunk, Any, float, int | None]:
    """The call, and the result, seconds and peak bytes of its first run after any compiling."""

    def attempt(scalars_as_arrays: bool) -> tuple[libraries.Thunk, Any, float, int | None]:
        call = libraries.prepare(library, case, scalars_as_arrays)
        # Where a call changes its inputs, every library must have made as many.
        if library in libraries.COMPILERS or signature_of(function_of(case.path)).updates:
            call()
        resident = None
        if case.size_name == "large":
            timing.wait_until_quiet()  # JAX frees in the background.
            opgen.release_memory()
            resident = timing.reset_peak()
        start = time.perf_counter()
        result = call()
        seconds = time.perf_counter() - start
        return call, result, seconds, None if resident is None else timing.peak_since(resident)

    try:
        return attempt(False)
    except Exception:
        # Some of torch's functions take no Python numbers.
        has_scalar = any(operand and operand.form == "scalar" for operand in case.inputs)
        if not has_scalar or library == libraries.OURS:
            raise
        return attempt(True)


def measure(library: str, request: Request) -> tuple[dict[str, Any], list[Sample]]:
    case = request.case
    _held.clear()
    call, result, first, peak = _first_call(library, case)
    samples = agreement.sample(result)[: case.compared]
    del result
    dtypes = [output.dtype for output in case.outputs]
    if case.is_random:  # two samples' means are as near as results in an 8-bit float
        samples, dtypes = agreement.summarised(samples), ["float8_e4m3fn"] * len(dtypes)
    if request.ours and (why := agreement.disagreement(request.ours, samples, dtypes, case.dtype)):
        return {"excluded": "differs", "why": why}, []
    budget = request.budget * (2 if case.size_name == "large" else 1)
    _held.append((call, budget))
    if case.variant == "scaling":
        return {"seconds": timing.cold_time(call, 2), "repeats": 2, "peak_bytes": peak}, samples
    if case.size_name == "large" and first > max(_SLOW, 2 * request.fastest_peer):
        return {"seconds": first, "repeats": 1, "peak_bytes": peak}, samples
    seconds, repeats = timing.best_time(call, budget, 1 if first > 2 * _SLOW else 3)
    return {"seconds": seconds, "repeats": repeats, "peak_bytes": peak}, samples


def measure_again() -> tuple[float, int]:
    return timing.best_time(*_held[0], 1)


def compile_only(library: str, case: Case) -> None:
    libraries.prepare(library, case)()


def _serve(connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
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
            answer = False, f"{type(error).__name__}: {str(error).strip()}".splitlines()[0][:200]
        timing.wait_until_quiet()
        with contextlib.suppress(BrokenPipeError):
            connection.send(answer)


class Worker:
    """It starts at its first request, and again after a crash."""

    def __init__(self, library: str, threads: int) -> None:
        self.library, self.version, self._threads = library, "", threads
        self._process: Any = None

    def start(self) -> None:
        if self._process is None:
            context = multiprocessing.get_context("spawn")
            self._connection, theirs = context.Pipe()
            self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
            self._process.start()
            theirs.close()
            self.version = self.ask(libraries.start, self.library, self._threads)

    def ask(self, function: Callable[..., Any], *arguments: Any) -> Any:
        self.start()
        try:
            self._connection.send((function, arguments))
            if not self._connection.poll(_TIMEOUT):
                self.close()
                raise WorkerError(f"no answer in {_TIMEOUT} s")
            succeeded, answer = self._connection.recv()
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
            process.join(_GRACE)
            process.kill()
            process.join()
