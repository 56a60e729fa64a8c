"""Fixed calls of an op, and checksums of what they return.

The calls are made once and stored with the bytes of their inputs, since NumPy's own maths, which
fills them, differs between platforms. `python -m tools.platforms.calls FILE...` replays them.
"""

from __future__ import annotations

import json
import pickle
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import opgen
from opgen.dtypes import Array
from opgen.runtime import settings
from opgen.testing import formats
from opgen.testing.layouts import Request, perform

THREADS = (1, 2, 3, 7)
_NEVER_THREADED_BELOW = 1000  # elements

# For each ISA and thread count, the checksum of each call by its label.
Checksums = dict[str, dict[str, int]]


class Call(NamedTuple):
    op: str
    label: str
    size: int
    request: Request


def save(calls: Iterable[Call], path: Path) -> None:
    path.write_bytes(pickle.dumps([tuple(call) for call in calls]))


def load(path: Path) -> list[Call]:
    return [Call(*fields) for fields in pickle.loads(path.read_bytes())]


def checksum(arrays: Iterable[Array]) -> int:
    """Of dtypes, shapes and bits. All NaNs count as one, since CPUs make different ones."""
    total = 0
    for array in arrays:
        bits = formats.codes(array).reshape(-1)
        if formats.dtype_of(array).is_float:
            with np.errstate(invalid="ignore"):
                nans = np.isnan(array).reshape(-1)
            total = zlib.crc32(np.packbits(nans).tobytes(), total)
            bits = bits * ~nans
        total = zlib.crc32(f"{array.dtype.name}{array.shape}".encode() + bits.tobytes(), total)
    return total


def results(call: Call) -> tuple[Array, ...]:
    op = getattr(opgen.ops, call.op)

    def caller(arguments: dict[str, Any], out: Any, arch: str) -> Any:
        return op(**arguments, **({} if out is None else {"out": out}), arch=arch)

    outcome = perform(caller, call.request)
    if outcome.raised or outcome.faults:
        raise AssertionError(f"{call.label}: {outcome.raised or outcome.faults}")
    return outcome.results


def replay_on(calls: Sequence[Call], isa: str, threads: int) -> dict[str, int]:
    due = [call for call in calls if threads == 1 or call.size >= _NEVER_THREADED_BELOW]
    with settings.using_isa(isa), settings.using_threads(threads):
        return {call.label: checksum(results(call)) for call in due}


def replay(calls: Sequence[Call], isas: Sequence[str] = ()) -> Checksums:
    return {
        f"{isa}, threads={threads}": replay_on(calls, isa, threads)
        for isa in isas or settings.available_isas()
        for threads in THREADS
    }


def differences(found: Checksums, expected: dict[str, int]) -> Iterator[str]:
    for setting, own in found.items():
        yield from (f"{label} ({setting})" for label in own if own[label] != expected[label])


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(json.dumps(replay(load(Path(name)))))
