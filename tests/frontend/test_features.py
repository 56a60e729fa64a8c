"""The language's features work together. The specs are in pass/."""

import functools
import math
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import opgen
from opgen.runtime import settings


@functools.cache
def op(name):
    return opgen.load(Path(__file__).parent / "pass" / f"{name}.yaml")


def whole_numbers(shape, seed=0):
    """Their sums are exact in any order, as are those of their powers of two."""
    return np.random.default_rng(seed).integers(-6, 7, shape).astype(np.float32)


def assert_same(found, expected, dtype):
    np.testing.assert_array_equal(found, np.asarray(expected).astype(dtype), strict=True)


def test_a_projects_op_ranks_before_a_yielding_primitive(compiled):
    unary = "inputs: {x: float32}\noutputs: {y: float32}\n"
    caller = unary + "body: y = normal_tail(x)"
    assert compiled(caller, normal_tail=unary + "body: y = -x").callees == ("normal_tail",)
    assert "og_normal_tail_float32" in compiled(caller).files["kernels/op.pyx"]


@pytest.mark.parametrize("name", ["sin", "lgamma", "random_bits"])
def test_a_later_primitive_takes_no_name_from_a_project(compiled, name):
    unary = "inputs: {x: float32}\noutputs: {y: float32}\n"
    made = compiled(unary + f"body: y = {name}(x)", **{name: unary + "body: y = -x"})
    assert made.callees == (name,)
    assert "og_further.h" not in made.files["kernels/op.pyx"]


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        *[("sqr", "sqrt"), ("tna", "tan"), ("ezp", "exp"), ("arcsin", "asin"), ("power", "pow")],
        *[("shift", None), ("roll", None), ("matmul", None), ("radians", None), ("concat", None)],
    ],
)
def test_an_unknown_function_gets_a_suggestion_only_if_it_is_close(compiled, word, meant):
    with pytest.raises(opgen.SpecError) as caught:
        compiled(f"inputs: {{x: float32}}\noutputs: {{y: float32}}\nbody: y = {word}(x)")
    assert caught.value.problems[0].hint == (f"did you mean {meant!r}?" if meant else "")


def test_a_seed_must_be_an_integer(compiled):
    with pytest.raises(opgen.SpecError, match="the seed must be an integer, got a float32"):
        compiled("inputs: {x: float32}\noutputs: {y: float32}\nbody: y = random_uniform(x, 0)")


def rows_by_numpy(x):
    count, sums = x.shape[-1], x.cumsum(-1)
    weight = np.exp2(x.astype(float) - x.max(-1, keepdims=True))
    normed = weight.astype(np.float32) / weight.sum(-1, keepdims=True).astype(np.float32)
    powers = np.cumprod([1] + [3] * count)[::-1]
    average = x.sum(-1, keepdims=True) / np.float32(count)
    return {
        "normed": normed,
        "share": sums / np.abs(x).sum(-1, keepdims=True),
        "twice": np.maximum.accumulate(sums, -1),
        "peak": sums.max(-1),
        "narrow": (400 * normed).astype(ml_dtypes.float8_e4m3fn),
        "horner": (np.insert(x.astype(np.int64), 0, 1, -1) * powers).sum(-1),
        "bounded": np.minimum(np.minimum.accumulate(x, -1), average),
        "offset": x.astype(np.int64).sum(-1) + 7,
        "first": np.full(x.shape[:-1], 9, np.float32),
        "last": x[..., -1],
    }


# The last two are too long for the scratch that holds `weight` between passes.
@pytest.mark.parametrize(
    "shape", [(1, 1), (3, 5), (45, 64), (33, 97), (2, 20_000), (40, 9000), (1, 300_001)]
)
@pytest.mark.parametrize("threads", [1, 3])
@np.errstate(invalid="ignore")
def test_reductions_and_scans_combine_along_either_axis(shape, threads):
    x = whole_numbers(shape)
    with settings.using_threads(threads):
        inner, outer = op("rows")(x), op("rows")(x.T.copy(), axis=0)
    for name, expected in rows_by_numpy(x).items():
        assert_same(getattr(inner, name), expected, expected.dtype)
        assert_same(getattr(outer, name).T, expected, expected.dtype)


def test_a_row_may_span_several_axes():
    x = whole_numbers((5, 3, 9))
    found = op("rows")(x, axis=(0, 2), keepdims=True)
    expected = rows_by_numpy(x.transpose(1, 0, 2).reshape(3, 45))
    assert_same(found.horner, expected["horner"].reshape(1, 3, 1), np.int64)
    assert_same(found.share, expected["share"].reshape(3, 5, 9).transpose(1, 0, 2), np.float32)


def test_an_empty_row_gives_each_initial_value():
    found = op("rows")(np.zeros((2, 0), np.float32))
    assert found.normed.shape == (2, 0)
    per_row = [found.peak, found.horner, found.offset, found.first, found.last]
    assert np.stack(per_row, 1).tolist() == [[-math.inf, 1, 7, 9, 9]] * 2


@pytest.mark.parametrize(("length", "size"), [(10, 4), (8, 4), (3, 5), (200, 70)])
@pytest.mark.parametrize("axis", [0, -1])
def test_blocks_of_a_split_axis_with_a_short_last_one(length, size, axis):
    x = whole_numbers((35, 2 * length))
    cuts = range(size, length, size)
    gates, ups = (np.split(half, cuts, -1) for half in np.split(x, 2, -1))
    tops = [gate.max(-1, keepdims=True) for gate in gates]
    ys = [(up - up.min(-1, keepdims=True)) * top for up, top in zip(ups, tops, strict=True)]
    found = op("blocks")(x if axis else x.T.copy(), size=size, axis=axis)
    y, top, lengths, place = (array if axis else array.T for array in found)
    assert_same(y, np.hstack(ys), np.float32)
    assert_same(top, np.hstack(tops), np.float32)
    assert_same(lengths, np.hstack([np.full(up.shape, up.shape[1]) for up in ups]), np.int32)
    assert_same(place, np.tile(np.arange(length) % size, (35, 1)), np.int32)


def test_optional_inputs_and_their_sizes():
    x, bias = whole_numbers((2, 12)), whole_numbers(6, seed=1)
    plain = op("blocks")(x).y
    assert_same(op("blocks")(x, bias=bias).y, plain + bias + 6, np.float32)
    assert_same(op("blocks")(x, np.int8([1])).y, plain, np.float32)


@pytest.mark.parametrize("dtype", [np.int16, np.float32])
def test_enums_choose_a_formula_and_a_dtype(dtype):
    x, other = np.array([12, 259, -9], dtype), np.array([18, 777, 0], dtype)
    assert_same(op("choices")(x, other), [12, 259, -9], np.float64)
    assert_same(op("choices")(x, other, side="float16"), [-12, -259, 9], np.float64)
    assert_same(op("choices")(x, other, width="narrow"), [12, 260, -9], ml_dtypes.bfloat16)
    # The greatest common divisor, plus 1 where bit 8 is set.
    assert_same(op("choices")(x, other, "folded"), [6, 260, 10], np.float64)


def test_only_listed_combinations_are_accepted():
    with pytest.raises(TypeError, match="do not go together"):
        op("choices")(np.int16([1]), np.float32([1]))


def test_awkward_names():
    found = op("names")(on=np.float32([1, 2]), no=np.float32([3, 9]), größe=10, include=3, range=5)
    assert [array.tolist() for array in found] == [[53, 85], [1, 2], [1.5, 1.5], [0, 0]]
    assert found._fields == ("y1", "count", "index", "tile")
    tiles = [op("names")(1.0, 1.0, 1.0, lane=lane).tile for lane in ("a.b", "no", "c-d", "e+")]
    assert tiles == [1, 0, 2, 2]


def test_text_stays_text():
    first_line = (Path(__file__).parent / "pass/names.yaml").read_text("utf-8").split("\n")[1]
    assert op("names").__doc__.startswith(first_line.strip() + "\n")
    with pytest.raises(ValueError) as caught:
        op("names")(1.0, 1.0, 1.0, include=13)
    assert '"no" \\n */ {{ 13 }} {% x %}' in str(caught.value)


def test_a_body_that_reads_nothing():
    sevens, large, mask = op("generator")(40)
    assert_same(sevens, [7] * 40, np.float16)
    assert_same(large, [2.0**100 + 2.0**77] * 40, np.float32)  # just above a tie
    assert mask.tolist() == [2**64 - 1] * 40


def test_a_whole_kernel_keeps_its_sizes_on_every_way_out():
    x = np.int32([1, 2, 9, 3])
    assert_same(op("whole")(x, None, 9), x, np.int32)
    assert_same(op("whole")(x, None, 5), [1, 2], np.int32)
    assert_same(op("whole")(x, x, 9, count=3), [2, 4, 18], np.int32)
    assert_same(op("whole")(x, None, 9, range=True), [], np.int32)


def test_the_inverse_of_a_settled_bool(tmp_path):
    path = tmp_path / "absent.yaml"
    path.write_text(
        "inputs: {x: bool, w: bool = None}\noutputs: {y: bool}\nbody: y = x & ~(w is None)\n"
    )
    absent, true = opgen.load(path), np.array([True])
    assert [*absent(true), *absent(true, true)] == [False, True]
