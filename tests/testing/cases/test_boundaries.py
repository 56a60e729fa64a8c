"""Kernels that lose one part of a long row, or ignore a size or an attr, must fail."""

import dataclasses

import numpy as np
import pytest

from opgen import ops
from opgen.conformance import conform, find_definition
from opgen.errors import ChecksError
from opgen.testing.cases.catalogue import Catalogue

pytestmark = pytest.mark.usefixtures("specs_read_once")


def spec(folder, text, example):
    path = folder / "mine.yaml"
    path.write_text(f"{text}  examples: ['{example}']\n")
    return str(path)


def run(op, function, family, variant="cpu-float32"):
    return conform(op, function, case=f"{variant}-{family}", isolate=False)


def without(x, axis, lost, neutral):
    """`x` with a neutral value at the places of each row that `lost(length)` picks."""
    rows = x.reshape(-1).copy() if axis is None else np.moveaxis(x, axis, -1).copy()
    rows[..., lost(rows.shape[-1])] = neutral
    return rows.reshape(x.shape) if axis is None else np.moveaxis(rows, -1, axis)


def at(place, longer_than=0):
    return lambda length: [place] if length > max(place, longer_than) else []


LOSSES = {
    "past 1,024": (lambda length: slice(1024, None), "boundaries"),
    "past 8,192": (lambda length: slice(8192, None), "boundaries"),
    "past 65,536": (lambda length: slice(65536, None), "long"),
    "past 131,072": (lambda length: slice(131072, None), "long"),
    "the first of a long row": (at(0, 20_000), "long"),
    "the last of a long row": (at(-1, 4096), "boundaries"),
    "the middle": (lambda length: [length // 2] * (length > 2048), "boundaries"),
    **{f"place {n}": (at(n), "boundaries") for n in (47, 255, 256, 4095, 4096)},
    "place 32,767": (at(32767), "long"),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_an_any_that_loses_elements(loss):
    lost, family = LOSSES[loss]

    def faulty(x, axis, keepdims):
        return np.any(without(x, axis, lost, 0), axis, keepdims=keepdims)

    assert run("any", faulty, family, "cpu-int8").failed


@pytest.mark.parametrize("family", ["boundaries", "long"])
@pytest.mark.parametrize("faulty_axes", [(0, -2), (None,), ()], ids=str)
def test_a_loss_along_some_axes_only(family, faulty_axes):
    def function(x, axis, keepdims):
        x = without(x, axis, at(-1, 1024), 0) if axis in faulty_axes else x
        return np.any(x, axis, keepdims=keepdims)

    assert run("any", function, family, "cpu-bool").ok == (not faulty_axes)


@pytest.mark.parametrize("op", ["amax", "argmax", "sum", "mean", "logsumexp", "cumsum"])
def test_reductions_and_scans_that_skip_the_start_of_a_tile(op):
    def faulty(x, axis, *others):
        return getattr(ops, op)(without(x, axis, at(4096), 0), axis, *others)

    assert run(op, faulty, "boundaries", "cpu-bfloat16").failed


def test_ops_whose_first_pass_skips_an_element():
    def seen(x, axis=-1):
        return without(x, axis, at(2047), 0)

    def softmax(x, axis):
        power = np.exp(x - seen(x, axis).max(axis, keepdims=True))
        y = power / power.sum(axis, keepdims=True)
        return np.where(np.isfinite(y), ops.softmax(x, axis), y)

    def rms_norm(x, weight, eps):
        y = ops.rms_norm(x, weight, eps)
        return np.where(seen(x).any(-1, keepdims=True), y, x * weight / np.sqrt(np.float32(eps)))

    def quant_max(x, *others):
        return ops.quant_max(x, *others).y, ops.quant_max(seen(x), *others).amax

    def dynamic_quant(x, dtype):
        return ops.dynamic_quant(x, dtype).y, ops.dynamic_quant(seen(x), dtype).scale

    for function, variant in [
        (softmax, "cpu-float64"),
        (rms_norm, "cpu-float32"),
        (quant_max, "cpu-float32-float8_e5m2-rint"),
        (dynamic_quant, "cpu-float32-int8"),
    ]:
        assert run(function.__name__, function, "boundaries", variant).failed, function


@pytest.mark.parametrize(
    ("body", "reference", "neutral"),
    [
        ("reduce_min(x, initial=9)", "x.min(initial=9)", 9),
        ("T(reduce_any(x < 0))", "(x < 0).any()", 0),
        ("T(reduce_any(isnan(x)))", "np.isnan(x).any()", 0),
        ("T(reduce_any(x == 0))", "(x == 0).any()", 1),
        ("x - reduce_max(x, initial=0)", "x - x.max(initial=0)", None),
    ],
)
def test_what_decides_a_users_op_is_learnt_from_its_reference(tmp_path, body, reference, neutral):
    text = "inputs: {x: T}\noutputs: {y: T}\ndtypes: {T: [float32]}\n"
    path = spec(tmp_path, f"{text}body: y = {body}\ntest:\n  reference: y = {reference}\n", "True")

    def kernel(lost):
        def function(x):
            if neutral is None:
                return x - without(x, None, lost, 0).max(initial=0)
            return np.float32(eval(reference, {"np": np, "x": without(x, None, lost, neutral)}))

        return function

    assert run(path, kernel(at(10**6)), "boundaries").ok
    assert run(path, kernel(at(1023)), "boundaries").failed


def test_a_kernel_that_ignores_an_attr_with_no_domain(tmp_path):
    text = "inputs: {x: T}\nattrs: {k: float = 1}\noutputs: {y: T}\ndtypes: {T: [float32]}\n"
    path = spec(tmp_path, f"{text}body: y = x * k\ntest:\n  reference: y = x * k\n", "True")
    assert run(path, lambda x, k: x * np.float32(k), "attrs").ok
    assert run(path, lambda x, k: x.copy(), "attrs").failed


def sized(folder, first, second, output):
    text = f"inputs: {{a: 'T[{first}]', b: 'T[{second}]'}}\noutputs: {{y: 'T[{output}]'}}\n"
    text += "dtypes: {T: [float32]}\nkernel: pass\ntest:\n  reference: y = 0\n"
    return find_definition(spec(folder, text, "True"))


def shapes_tried(definition):
    catalogue = Catalogue(definition)
    group = next(group for group in catalogue.groups() if group.family == "sizes")
    return [case.arguments["a"].shape for case in catalogue.cases(group)]


def test_a_size_that_never_varies_by_itself_fails_the_suite(tmp_path):
    with pytest.raises(ChecksError, match=r"(?s)p or q by itself.*a \(3, 36\), b \(3, 35\): "):
        shapes_tried(sized(tmp_path, "m, p", "m, q", "m, p + q"))


def test_sizes_vary_apart_unless_a_rule_ties_them(tmp_path):
    definition = sized(tmp_path, "k, m, n", "m, n", "k, m, n")
    assert {(3, 3, 35), (2, 4, 35), (2, 3, 36)} <= set(shapes_tried(definition))
    rule = find_definition("amax").signature.rules[0]._replace(check="m == n", error="not square")
    square = dataclasses.replace(definition, signature=definition.signature._replace(rules=(rule,)))
    assert {m == n for _, m, n in shapes_tried(square)} == {True}
