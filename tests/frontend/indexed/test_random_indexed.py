"""Random indexed bodies give what plain loops give, and refuse the calls that those fail on."""

import threading

import numpy as np
import plain_loops
import pytest
from random_indexed import INPUTS, UPDATED, write_spec

import opgen
from opgen.dtypes import DTYPES
from opgen.testing import layouts

QUICK = range(2)
# Leading axes, m and n: empty ones, and each side of a block of lanes.
SIZES = [
    ((2,), 3, 5),
    ((), 2, 37),
    ((3, 2), 1, 1),
    ((0,), 2, 3),
    ((1,), 0, 4),
    ((2,), 3, 0),
    ((), 5, 66),
]
LAYOUTS = ["C", "F", "reversed", "strided"]


def placed(array, layout):
    """A copy that ends at a guard page, in the runs that have those."""
    step = 2 if layout == "strided" and array.ndim else 1
    shape = (*array.shape[:-1], array.shape[-1] * step) if array.ndim else ()
    buffer, start = layouts.allocate(array.nbytes * step)
    memory = buffer[start : start + array.nbytes * step].view(array.dtype)
    view = memory.reshape(shape, order="F" if layout == "F" else "C")
    if array.ndim:
        view = view[..., ::-1] if layout == "reversed" else view[..., ::step]
    view[...] = array
    return view


def shape_of(declared, rows, sizes):
    named = [eval(size, {}, sizes) for size in declared.split(", ") if size != "..."]
    return (*rows * ("..." in declared), *named)


def draw(generator, rows, sizes):
    arrays = {}
    for name, (dtype, declared) in INPUTS.items():
        own = tuple(size if name == "x" or generator.random() < 0.6 else 1 for size in rows)
        low, high = (0, max(sizes["n"], 1)) if name in ("ids", "picks", "ends") else (-4, 5)
        values = generator.integers(low, high, shape_of(declared, own, sizes))
        arrays[name] = (np.sort(values) if name == "ends" else values).astype(DTYPES[dtype].numpy)
    return arrays


def expected(body, outputs, arrays, numbers, rows):
    """None if a subscript is out of range."""
    own = {
        name: np.broadcast_to(array, shape_of(INPUTS[name][1], rows, numbers))
        for name, array in arrays.items()
    }
    own[UPDATED] = arrays[UPDATED].astype(np.float64)
    own |= {name: np.zeros(shape_of(shape, rows, numbers)) for name, shape in outputs.items()}
    try:
        plain_loops.run(body, own, [UPDATED, *outputs], numbers, rows)
    except IndexError:
        return None
    return [own[name] for name in (UPDATED, *outputs)]


def loaded(seed, folder):
    text, body, outputs = write_spec(seed)
    (folder / "random.yaml").write_text(text)
    return opgen.load(folder / "random.yaml"), body, outputs


def call(op, arrays, attrs, outs):
    out = {} if not outs else {"out": tuple(outs) if len(outs) > 1 else outs[0]}
    results = op(**arrays, **attrs, **out)
    return results if isinstance(results, tuple) else [results]


@pytest.mark.parametrize(
    "seed", [*QUICK, *(pytest.param(n, marks=pytest.mark.slow) for n in range(len(QUICK), 60))]
)
def test_a_random_body_agrees_with_plain_loops(seed, tmp_path):
    op, body, outputs = loaded(seed, tmp_path)
    generator = np.random.default_rng(seed)
    for number, (rows, m, n) in enumerate(SIZES + SIZES[:2] * 2):
        arrays = draw(generator, rows, {"m": m, "n": n})
        attrs = {"k": int(generator.choice([1, 2, 3, 5, 17, 0, -2])), "shift": 0}
        if number >= len(SIZES):
            attrs["shift"] = int(generator.choice([0, 1, -1]))
            spoilt = arrays[generator.choice(["ids", "picks", "ends"])]
            spoilt.flat[generator.integers(spoilt.size)] = generator.choice([-1, n, n + 1, 300])
        numbers = attrs | {"m": m, "n": n}
        wanted = expected(body, outputs, arrays, numbers, rows)
        for layout in LAYOUTS:
            given = {name: placed(array, layout) for name, array in arrays.items()}
            shapes = [shape_of(shape, rows, numbers) for shape in outputs.values()]
            outs = [placed(np.full(own, 7, np.float32), layout) for own in shapes if layout != "C"]
            context = f"{numbers}, rows {rows}, {layout}:\n{body}"
            if wanted is None:
                with pytest.raises(opgen.OpIndexError):
                    call(op, given, attrs, outs)
                assert all((out == 7).all() for out in outs), context
                assert np.array_equal(given[UPDATED], arrays[UPDATED]), context
                continue
            found = call(op, given, attrs, outs)
            for name, own, right in zip((UPDATED, *outputs), found, wanted, strict=True):
                assert np.array_equal(own, right), f"{name} with {context}"


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 20))]
)
def test_large_calls_have_the_same_bits_on_any_threads_and_survive_changing_indices(seed, tmp_path):
    op, _, _ = loaded(seed, tmp_path)
    generator, attrs = np.random.default_rng(seed), {"k": 3, "shift": 0}
    arrays = draw(generator, (3,), {"m": 9, "n": 1100})
    arrays["x"] = generator.normal(size=arrays["x"].shape).astype(np.float32)

    def results(threads, layout):
        before = opgen.get_num_threads()
        opgen.set_num_threads(threads)
        try:
            given = {name: placed(array, layout) for name, array in arrays.items()}
            return [own.tobytes() for own in call(op, given, attrs, [])]
        finally:
            opgen.set_num_threads(before)

    assert results(1, "C") == results(5, "C") == results(3, "strided")
    given, done = {name: placed(array, "C") for name, array in arrays.items()}, threading.Event()

    def spoil():
        while not done.is_set():
            for name in ("ids", "picks"):
                given[name][...] = generator.choice([-(2**31), 2**31 - 1, 1100])
                given[name][...] = arrays[name]

    spoiler = threading.Thread(target=spoil)
    spoiler.start()
    try:
        for _ in range(10):
            try:
                assert len(call(op, given, attrs, [])) > 0
            except opgen.OpIndexError as error:
                assert "axis" in str(error)
    finally:
        done.set()
        spoiler.join()
