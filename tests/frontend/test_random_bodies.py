"""Random well-typed bodies give what NumPy gives, however their rows lie in memory."""

import numpy as np
import pytest
from random_bodies import ATTRS, INPUTS, INTEGERS, REALS, ROW, Writer, cast

import opgen
from opgen.dtypes import DTYPES
from opgen.runtime import settings

# Rows and their length: each side of a block of lanes, of a short row, and of a chunk.
SHAPES = [(1, 1), (5, 7), (70, 3), (3, 32), (40, 65), (17, 100), (2, 8230)]
SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, 1e-40, 6e4, np.inf, -np.inf, np.nan]
EXACT, CLOSE = 14, 2
QUICK = range(1)


def environment(inputs):
    count = inputs["x_bool"].shape[-1]
    return {**inputs, **ATTRS, "count()": count, "index()": np.arange(count)}


def varied_value(writer, dtype, arrays):
    """Draws until the result varies, since a constant or a NaN would hide what led to it."""
    while True:
        defines = len(writer.defines)
        value = writer.value(dtype, writer.pick([1, 2, 2, 3]))
        result = value.of(arrays)
        if len(np.unique(result)) > (1 if dtype == "bool" else 4) and np.isnan(result).mean() < 0.3:
            return value
        del writer.defines[defines:]


def write_spec(seed):
    """The text of a spec, its statements, and the dtype of each output."""
    writer, outputs = Writer(seed), {}
    arrays = environment(sample_inputs(np.random.default_rng(seed), (40, 9)))
    for name in (f"y{number}" for number in range(EXACT)):
        dtype = writer.pick(("bool", *INTEGERS, *REALS * 4))
        value = varied_value(writer, dtype, arrays)
        writer.assign(name, value)
        arrays[name] = value.of(arrays)
        outputs[name] = writer.pick([dtype] * 9 + ["float16", "bfloat16", "int16"])
    for number in range(CLOSE):
        writer.statements[f"close{number}"], outputs[f"close{number}"] = writer.close(), "float32"
    lines = ["inputs:", *(f"  {name}: {dtype}" for name, dtype in INPUTS.items())]
    lines += ["attrs: {axis: int, k: int, f: float, flag: bool}", "axis: axis"]
    lines += ["outputs:", *(f"  {name}: {dtype}" for name, dtype in outputs.items())]
    lines += ["define:", *(f"  {define}" for define in writer.defines)]
    lines += ["body: |", *(f"  {name} = {v.text}" for name, v in writer.statements.items())]
    lines += ["test: {reference: pass, examples: [True]}"]
    return "\n".join(lines), writer.statements, outputs


def sample(generator, dtype, shape):
    if dtype == "bool":
        return generator.random(shape) < 0.5
    is_unusual = generator.random(shape) < min(0.2, 1 / shape[1])
    if dtype in INTEGERS:
        limits = np.iinfo(dtype)
        anything = generator.integers(limits.min, limits.max, shape, dtype, endpoint=True)
        unusual = generator.choice(np.array([limits.min, limits.max], dtype), shape)
        small = generator.integers(-9, 40, shape).astype(dtype)
        usual = np.where(generator.random(shape) < 0.3, anything, small)
    else:
        usual, unusual = generator.normal(0, 8, shape), generator.choice(SPECIAL, shape)
    return np.where(is_unusual, unusual, usual).astype(dtype)


def sample_inputs(generator, shape):
    return {name: sample(generator, dtype, shape) for name, dtype in INPUTS.items()}


def evaluate(statements, outputs, inputs):
    arrays, expected = environment(inputs), {}
    for name, value in statements.items():
        arrays[name] = value.of(arrays)
        stored = cast(value._replace(of=lambda arrays, name=name: arrays[name]), outputs[name])
        whole = np.broadcast_to(stored.of(arrays), inputs["x_bool"].shape)
        expected[name] = whole[:, 0] if value.level == ROW else whole
    return expected


def differing(found, expected, ulp):
    found = found.astype(expected.dtype)
    if expected.dtype.kind != "f":
        return found != expected
    same = (found == expected) & (np.signbit(found) == np.signbit(expected))
    if ulp:
        same |= np.abs(found - expected) <= ulp * np.spacing(np.abs(expected))
    return ~(same | (np.isnan(found) & np.isnan(expected)))


def calls(op, inputs):
    """The results along the inner and the outer axis, on each ISA."""
    transposed = {name: array.T.copy() for name, array in inputs.items()}
    for isa in opgen.available_isas():
        with settings.using_isa(isa):
            yield f"inner, {isa}", op(**inputs, axis=-1, **ATTRS)
            yield f"outer, {isa}", [array.T for array in op(**transposed, axis=0, **ATTRS)]


@pytest.mark.parametrize(
    "seed", [*QUICK, *(pytest.param(n, marks=pytest.mark.slow) for n in range(len(QUICK), 60))]
)
@np.errstate(all="ignore")
def test_a_random_body_agrees_with_numpy(seed, tmp_path):
    text, statements, outputs = write_spec(seed)
    (tmp_path / "random.yaml").write_text(text)
    op, generator = opgen.load(tmp_path / "random.yaml"), np.random.default_rng(seed)
    for shape in SHAPES:
        inputs = sample_inputs(generator, shape)
        expected = evaluate(statements, outputs, inputs)
        for way, results in calls(op, inputs):
            for (name, wanted), found in zip(expected.items(), results, strict=True):
                context = f"{name} = {statements[name].text} on {shape}, {way}"
                assert (found.shape, found.dtype) == (wanted.shape, DTYPES[outputs[name]].numpy)
                wrong = differing(found, wanted, 4 if name.startswith("close") else 0)
                assert not wrong.any(), f"{context}: {found[wrong][:4]} for {wanted[wrong][:4]}"
