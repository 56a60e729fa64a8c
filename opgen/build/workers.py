"""Runs a step that is all Python on many inputs, in this process or in a few others."""

from __future__ import annotations

import gc
import os
import signal
import threading
from collections.abc import Callable, Generator, Sequence
from typing import TypeVar

_Input = TypeVar("_Input")
_Output = TypeVar("_Output")

# A worker takes about as long to start as a few small modules or specs take.
_INPUTS_PER_WORKER = 4


def run_all(
    step: Callable[[_Input], _Output], inputs: Sequence[_Input], cpus: int
) -> Generator[tuple[_Input, _Output], None, None]:
    """Each input with its output, as they end. All three must be fit for pickling."""
    count = min(cpus, len(inputs) // _INPUTS_PER_WORKER)
    if count < 2:
        yield from ((one, _uncollected(step, one)) for one in inputs)
        return
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor, as_completed

    # A forked worker would inherit the build's lock, and the threads' state.
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _follow_parent)
    try:
        futures = {pool.submit(_uncollected, step, one): one for one in inputs}
        yield from ((futures[future], future.result()) for future in as_completed(futures))
    finally:
        pool.shutdown(cancel_futures=True)


def _uncollected(step: Callable[[_Input], _Output], one: _Input) -> _Output:
    """Looking for garbage in a tree that is still growing takes a third of a compiler's time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return step(one)
    finally:
        if was_enabled:
            gc.enable()


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""
    import multiprocessing

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
