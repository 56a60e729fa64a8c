"""Measure the float32 maths functions on every input, against the C library's float64.

Prints the worst error of each in ULP, and exits with 1 if one reaches its bound. The ULP of gelu is
that of its argument, and of normal_tail that of 1/2. A relative error is in units of 2^-23.
"""

import argparse
import ctypes
import math
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

TOOLS = Path(__file__).resolve().parent
INCLUDES = [f"-I{TOOLS.parent}/opgen/native/{folder}" for folder in ("include", "maths")]
FLAGS = "-std=gnu11 -O3 -fwrapv -fno-math-errno -fno-trapping-math -ffp-contract=off -march=native"

BOUNDS = {
    "exp": 1,
    "exp2": 2,
    "expm1": 2,
    "log": 2,
    "log2": 2,
    "log1p": 1.25,
    "tanh": 2,
    "erf": 2,
    "erfc": 4,
    **dict.fromkeys(("sin", "cos", "asin", "acos", "atan"), 2),
    **dict.fromkeys(("sinh", "cosh", "asinh", "acosh", "atanh"), 2),
    "tan": 4,
    "log10": 1,
    "cbrt": 1,
    "lgamma": 4,
    "sigmoid": 4,
    "softplus": 4,
    "gelu": 2,
    "gelu_tanh": 2,
    "normal_tail": 2,
    "gelu_relative": 64,
    "gelu_tanh_relative": 64,
    "normal_tail_relative": 64,
}


class Worst(NamedTuple):
    error: float
    argument: float


def build() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "sweep.so")
        compiler = shlex.split(os.environ.get("CC") or "cc")
        files = [*INCLUDES, str(TOOLS / "sweep_float32.c"), "-o", str(library), "-lm"]
        subprocess.run([*compiler, *FLAGS.split(), "-shared", "-fPIC", *files], check=True)
        return ctypes.CDLL(str(library))


def sweep(library: ctypes.CDLL, name: str, stride: int) -> Worst:
    function = library[f"sweep_{name}"]
    function.restype = ctypes.c_double
    argument = ctypes.c_float(math.nan)
    error = function(ctypes.c_uint32(stride), ctypes.byref(argument))
    return Worst(error, argument.value)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="FUNCTION", help="default: all of them")
    parser.add_argument(
        "--stride", type=int, default=1, metavar="N", help="take every Nth run of 128 inputs"
    )
    options = parser.parse_args()
    if not 1 <= options.stride <= 2**25:
        parser.error(f"--stride must be from 1 to {2**25}, got {options.stride}")
    if unknown := [name for name in options.names if name not in BOUNDS]:
        parser.error(f"no function {unknown[0]!r}; choose from {', '.join(BOUNDS)}")
    library = build()
    failed = False
    for name in options.names or BOUNDS:
        error, argument = sweep(library, name, options.stride)
        within = error < BOUNDS[name]
        failed |= not within
        verdict = f"{'within' if within else 'PAST'} {BOUNDS[name]}"
        print(f"{name:21}{error:6.3f} ULP at {argument:<16.9g}{verdict}", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
