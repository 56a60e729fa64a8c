"""Time, peak memory and the copy's bandwidth, as measured inside a worker."""

from __future__ import annotations

import contextlib
import ctypes
import threading
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import inputs

_SHORTEST_BATCH = 2e-4  # seconds; far above the clock's own cost
_LONGEST_SPIN = 0.5
_COPIED = inputs.Operand((2**24,), "float32")
_EVICTING = inputs.Operand((2**25,), "float32")
_READ = inputs.Operand((2**15, 2**11), "float32")
_MOST_RESIDENT = 3 * 2**29


def best_time(call: Callable[[], Any], budget: float, fewest: int) -> tuple[float, int]:
    """The least seconds for a call, freeing its result included, and the batches that were run."""
    timer, number, times = timeit.Timer(call), 1, list[float]()
    end = time.perf_counter() + budget
    while len(times) < fewest or time.perf_counter() < end:
        seconds = timer.timeit(number)
        if seconds < _SHORTEST_BATCH:
            number *= 4
        else:
            times.append(seconds / number)
    return min(times), len(times)


def cold_time(call: Callable[[], Any], repeats: int) -> float:
    """The least seconds for a call that finds none of its arrays in the cache."""
    times = []
    for _ in range(repeats):
        inputs.make_out(_EVICTING)
        times.append(timeit.timeit(call, number=1))
    return min(times)


def _status(field: str) -> int:
    return int(Path("/proc/self/status").read_text().partition(f"{field}:")[2].split()[0]) * 1024


def _trim() -> None:
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)


def shed_memory() -> None:
    """Many processes that each kept their greatest heap would not fit in the machine."""
    if _status("VmRSS") > _MOST_RESIDENT:
        _trim()


def reset_peak() -> int | None:
    """Starts a new high-water mark, and returns the bytes now resident; None if it cannot."""
    _trim()
    try:
        Path("/proc/self/clear_refs").write_text("5")
    except OSError:
        return None
    return _status("VmRSS")


def peak_since(resident: int) -> int:
    return max(0, _status("VmHWM") - resident)


def _is_running(task: Path) -> bool:
    try:
        return (task / "stat").read_text().rpartition(") ")[2].startswith("R")
    except OSError:
        return False


def wait_until_quiet() -> None:
    """Thread pools spin for a while after their work, which would slow the next call."""
    own, end = str(threading.get_native_id()), time.perf_counter() + _LONGEST_SPIN
    others = [task for task in Path("/proc/self/task").iterdir() if task.name != own]
    while any(map(_is_running, others)) and time.perf_counter() < end:
        time.sleep(0.001)


def copy_bandwidth(threads: int) -> float:
    """Bytes read and written per second, when each thread copies its part of 64 MiB."""
    sources = np.array_split(inputs.make(_COPIED), threads)
    targets = np.array_split(inputs.make_out(_COPIED), threads)
    with ThreadPoolExecutor(threads) as pool:
        seconds, _ = best_time(lambda: list(pool.map(np.copyto, targets, sources)), 0.03, 4)
    return 2 * _COPIED.bytes / seconds


def read_bandwidth(threads: int) -> float:
    """Bytes read per second from 256 MiB: the better of a threaded maximum and BLAS's product."""
    matrix = inputs.make(_READ._replace(values=1.0))
    parts = np.array_split(matrix.view(np.int32).ravel(), threads)
    with ThreadPoolExecutor(threads) as pool:
        maximum, _ = best_time(lambda: list(pool.map(np.max, parts)), 0.2, 4)
    product, _ = best_time(lambda: matrix @ matrix[0], 0.2, 4)
    wait_until_quiet()
    return _READ.bytes / min(maximum, product)
