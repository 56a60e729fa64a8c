"""The gradients of random indexed bodies agree with differences of plain loops."""

import re

import numpy as np
import plain_loops
import pytest
from random_indexed import INPUTS, UPDATED, Writer

import opgen

REALS = {"x": "float32", "a": "float32", "b": "float64", "c": "float32", "start": "float32"}
SHAPES = {name: shape for name, (_, shape) in INPUTS.items() if name != UPDATED} | {"start": "n, m"}
# The leading axes of x and of c, then m, n and k.
SIZES = [((2,), (2,), 3, 5, 2), ((2, 1), (3,), 2, 4, 3), ((), (), 2, 35, 17), ((), (2,), 3, 4, -2)]
SIZES += [((0,), (1,), 2, 3, 1), ((), (), 0, 3, 0)]
STEP = 1e-7


class OneWayWriter(Writer):
    def scatter(self, name, shape):
        """A loop that has both `=` and `+=` is refused."""
        return re.sub(r"\] \+?= ", self.pick(["] = ", "] += "]), super().scatter(name, shape))


def write_spec(seed):
    writer = OneWayWriter(seed)
    writer.lines.append(f"{UPDATED}[i, j] = start[i, j]")
    for _ in range(4):
        writer.statement()
    outputs, body = {UPDATED: "n, m", **writer.outputs}, "\n".join(writer.lines)
    lines = ["inputs:", *(f"  {n}: {REALS.get(n) or INPUTS[n][0]}[{s}]" for n, s in SHAPES.items())]
    lines += ["attrs: {k: int, shift: int = 0}", f"grad: [{', '.join(REALS)}]", "outputs:"]
    lines += [f"  {name}: float32[{shape}]" for name, shape in outputs.items()]
    return "\n".join([*lines, "body: |", *(f"  {own}" for own in body.split("\n"))]), body, outputs


def shape_of(declared, rows, sizes):
    named = [eval(size, {}, dict(sizes)) for size in declared.split(", ") if size != "..."]
    return (*rows * ("..." in declared), *named)


def weighed_results(body, seeds, arrays, numbers, rows):
    own = {n: np.broadcast_to(a, shape_of(SHAPES[n], rows, numbers)) for n, a in arrays.items()}
    own |= {name: np.zeros(seed.shape) for name, seed in seeds.items()}
    plain_loops.run(body, own, list(seeds), numbers, rows)
    return sum(np.sum(own[name] * seed) for name, seed in seeds.items())


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 30))]
)
def test_gradients_agree_with_differences(seed, tmp_path):
    text, body, outputs = write_spec(seed)
    (tmp_path / "random.yaml").write_text(text)
    backward, random = opgen.load(tmp_path / "random.yaml").backward, np.random.default_rng(seed)
    for of_x, of_c, m, n, k in SIZES:
        numbers, rows = {"m": m, "n": n, "k": k, "shift": 0}, np.broadcast_shapes(of_x, of_c)
        arrays = {}
        for name, declared in SHAPES.items():
            shape = shape_of(declared, of_x if name == "x" else of_c, numbers)
            values = random.normal(size=shape) if name in REALS else random.integers(0, n, shape)
            values = np.sort(values) if name == "ends" else values
            arrays[name] = values.astype(REALS.get(name) or INPUTS[name][0])
        seeds = {
            name: random.normal(size=shape_of(shape, rows, numbers)).astype(np.float32)
            for name, shape in outputs.items()
        }
        found = backward(*seeds.values(), **arrays, k=k)
        for name, gradient in zip(REALS, found, strict=True):
            assert (gradient.shape, gradient.dtype) == (arrays[name].shape, arrays[name].dtype)
            way = random.normal(size=gradient.shape)
            above, below = (
                weighed_results(body, seeds, arrays | {name: arrays[name] + own}, numbers, rows)
                for own in (STEP * way, -STEP * way)
            )
            slope, terms = (above - below) / (2 * STEP), gradient * way
            allowed = 1e-5 * (1 + np.abs(terms).sum()) + 1e-7 * abs(above)
            assert abs(terms.sum() - slope) <= allowed, f"{name}, {numbers}, {rows}:\n{body}"
