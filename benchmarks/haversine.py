"""Times the tutorial's haversine beside numba's parallel `vectorize`, on equal threads."""

from __future__ import annotations

import math
from functools import partial

import numba
import numpy as np

import opgen
from benchmarks import timing

SPEC = """
inputs: {lat1: T, lon1: T, lat2: T, lon2: T}
outputs: {km: T}
dtypes: {T: [float32, float64]}
body: |
  h = sin((lat2 - lat1) / 2)**2 + cos(lat1) * cos(lat2) * sin((lon2 - lon1) / 2)**2
  km = 2 * 6371 * asin(sqrt(min(h, 1)))
"""


def numba_haversine(dtype: str) -> np.ufunc:
    # With Python's numbers, numba would compute in float64 for float32 too.
    one, two, diameter = np.array([1, 2, 2 * 6371], dtype)

    def haversine(lat1: float, lon1: float, lat2: float, lon2: float) -> float:
        north, east = math.sin((lat2 - lat1) / two), math.sin((lon2 - lon1) / two)
        h = north * north + math.cos(lat1) * math.cos(lat2) * east * east
        km: float = diameter * math.asin(math.sqrt(min(h, one)))
        return km

    signature = f"{dtype}({dtype}, {dtype}, {dtype}, {dtype})"
    function: np.ufunc = numba.vectorize([signature], target="parallel")(haversine)
    return function


def main() -> None:
    ours = opgen.loads(SPEC, name="haversine")
    numba.set_num_threads(opgen.get_num_threads())
    print("| Dtype | Pairs of places | opgen | numba | Ratio |\n|---|---|---|---|---|")
    for dtype in ("float64", "float32"):
        theirs = numba_haversine(dtype)
        for size in (2**16, 2**24):
            shares = np.random.default_rng(0).uniform(-1, 1, (4, size))
            places = (shares * np.radians([[90], [180], [90], [180]])).astype(dtype)
            # Near opposite places, asin makes an error in h as large as its square root.
            error = 8 * 6371 * np.sqrt(np.finfo(dtype).eps)
            np.testing.assert_allclose(ours(*places), theirs(*places), rtol=0, atol=error)
            times = []
            for function in (ours, theirs):
                timing.wait_until_quiet()
                times.append(1e3 * timing.best_time(partial(function, *places), 1, 5)[0])
            own, other = times
            print(f"| {dtype} | {size:,} | {own:.3g} ms | {other:.3g} ms | {other / own:.1f} |")


if __name__ == "__main__":
    main()
