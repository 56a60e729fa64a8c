"""Instructions that an emulator may get wrong, and the evidence that it did.

Being listed here excuses nothing. An instruction is blamed for an element only if, run alone on an
operand that by definition gives the right element, it gives the wrong one.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from opgen.dtypes import Array

_REGISTER_BYTES = 64
# Runs the instruction of this name on each element, and gives the bits of the results.
Processor = Callable[[str, Array], Array]


def _ties(bits: Array) -> Iterator[tuple[Array, Array]]:
    """Half way to the next float16 rounds to the even one."""
    own, following = (codes.view(np.float16).astype(np.float32) for codes in (bits, bits + 1))
    yield (own + following) / 2, bits % 2 == 0


def _near_ties(bits: Array) -> Iterator[tuple[Array, Array]]:
    """From 2^31 up a float32 is a multiple of 256, and integers within 127 of it round to it."""
    valid = (bits > 0x4F000000) & (bits < 0x4F800000)
    numbers = (bits << 8) | np.uint32(2**31)
    yield numbers - 127, valid
    yield numbers + 127, valid


def _whole_numbers(bits: Array) -> Iterator[tuple[Array, Array]]:
    exact = [int(float(number)) == number for number in bits.tolist()]
    yield bits.astype(np.float64), np.array(exact, bool)


class Suspect(NamedTuple):
    dtype: str | None  # of its results; None if the control has it too, which is better evidence
    # For results' bits: operands, and which of those give their result by definition.
    operands: Callable[[Array], Iterator[tuple[Array, Array]]]
    probed: Array


SUSPECTS = {
    "vcvtps2ph": Suspect(None, _ties, np.arange(0, 0x7C00, 62, dtype=np.uint16)),
    "vcvtudq2ps": Suspect("float32", _near_ties, np.arange(0x4F000001, 0x4F000081, dtype="u4")),
    "vcvttpd2uqq": Suspect(
        "uint64", _whole_numbers, np.array([n << k for k in range(62) for n in (4, 5, 7)], "u8")
    ),
}


def processor(library: str) -> Processor:
    """The one that this runs on. `library` is probe.c, compiled."""
    functions = ctypes.CDLL(library)

    def execute(name: str, operands: Array) -> Array:
        lanes = _REGISTER_BYTES // operands.itemsize
        rows = np.resize(operands, (-(-operands.size // lanes), lanes))
        results = np.empty(rows.shape, SUSPECTS[name].probed.dtype)
        for row, result in zip(rows, results, strict=True):
            functions[name](row.ctypes, result.ctypes)
        return results.reshape(-1)[: operands.size]

    return execute


def probe(execute: Processor) -> Iterator[str]:
    """A line on each instruction."""
    for name, suspect in SUSPECTS.items():
        cases = [
            case
            for operands, valid in suspect.operands(suspect.probed)
            for case in zip(
                operands[valid].tolist(),
                execute(name, operands[valid]).tolist(),
                suspect.probed[valid].tolist(),
                strict=True,
            )
        ]
        wrong = [f"{x} gives {got:#x}, not {due:#x}" for x, got, due in cases if got != due]
        yield "; ".join([f"{name} is wrong for {len(wrong)} of {len(cases)} operands", *wrong[:2]])


def as_converted(execute: Processor, array: Array) -> Array:
    """`array`, with each uint32 that vcvtudq2ps rounds wrongly replaced by what that gives."""
    if array.dtype != np.uint32:
        return array
    given = execute("vcvtudq2ps", array.reshape(-1)).view(np.float32).reshape(array.shape)
    wrong = given != array.astype(np.float64).astype(np.float32)
    return np.where(wrong, given.astype(np.int64), array).astype(np.uint32)


def blame(execute: Processor, dtype: str, right: Array, wrong: Array) -> str | None:
    """The instruction that gives each of the `wrong` bits in place of the `right` ones, if any."""
    for name, suspect in SUSPECTS.items():
        if suspect.dtype == dtype:
            shown = [ok & (execute(name, x) == wrong) for x, ok in suspect.operands(right)]
            if np.any(shown, axis=0).all():
                return name
    return None
