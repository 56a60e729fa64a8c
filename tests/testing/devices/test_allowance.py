"""Honest kernels pass the accelerator profile, and the same kernels with a subtle fault do not."""

import dataclasses
import json
import re

import ml_dtypes
import numpy as np
import pytest

from opgen.conformance import ConformanceError, conform
from opgen.testing.cases import notation
from opgen.testing.devices.examiner import rounded_results
from opgen.testing.devices.pieces import find_cut
from opgen.testing.oracle.reference import expect

BF16 = ml_dtypes.bfloat16


def run(op, function, dtype="bfloat16", **settings):
    return conform(op, function, dtype=dtype, profile="accelerator", isolate=False, **settings)


def kinds(report):
    return {kind for failure in report.failures for kind in failure.kinds}


def mean(x, count=None):
    return (x.astype("f").sum(-1, keepdims=True) / (count or x.shape[-1])).astype(x.dtype)


def rms_norm(x, weight, eps, mean=mean):
    """Every step is rounded to the type of x."""
    y = x * (1 / np.sqrt(mean(x * x) + x.dtype.type(eps))).astype(x.dtype)
    return y if weight is None else y * weight


def wide(function):
    def widened(x, *others, **named):
        return function(x.astype("f"), *others, **named).astype(x.dtype)

    return widened


def test_an_eager_kernel_passes_at_a_models_sizes_and_fails_by_default():
    seen = []
    report = run(
        "rms_norm", lambda x, weight, eps: seen.append((x, eps)) or rms_norm(x, weight, eps)
    )
    assert report.ok, report
    assert max(x.size for x, _ in seen if x.shape[-1] == 8192) > 2_000_000
    assert (
        sum(eps == 1e-6 for _, eps in seen)
        > 0.9 * len(seen)
        > sum(eps == 1e-6 for _, eps in seen) * 0.9
    )
    assert all(x.size and x.flags.c_contiguous and np.isfinite(x).all() for x, _ in seen)
    assert not conform("rms_norm", rms_norm, case="cpu-bfloat16-random", isolate=False).ok


@pytest.mark.parametrize(
    ("faulty", "kind"),
    [
        (lambda x, w, eps: rms_norm(x, w, eps, lambda v: mean(v, 1024)), "bias"),
        (lambda x, w, eps: rms_norm(x, w, eps, lambda v: mean(v[..., :-3], 1003)), "wrong value"),
        (lambda x, w, eps: rms_norm(x, w, 1e-5), "wrong value"),
        (
            lambda x, w, eps: (
                (rms_norm(x.astype("f"), w, eps).view("u4") >> 16).astype("u2").view(BF16)
            ),
            "truncated",
        ),
    ],
    ids=["padded", "tail", "eps", "truncated"],
)
def test_a_subtle_fault_fails_at_one_shape(faulty, kind):
    assert run("rms_norm", rms_norm, shape="x=32x1003").ok
    assert kind in kinds(run("rms_norm", faulty, shape="x=32x1003"))


@pytest.mark.parametrize(("dtype", "floor"), [("bfloat16", -87), ("float16", -9.5)])
def test_a_tail_may_be_flushed_only_where_an_intermediate_is_subnormal(dtype, floor):
    def silu_from(least):
        return wide(lambda x: np.where(x < least, 0, x / (1 + np.exp(-x))))

    assert run("silu", silu_from(floor - 0.5), dtype, shape="x=70x300").ok
    assert not run("silu", silu_from(floor + 1), dtype, shape="x=70x300").ok


def standardise(x, gate, eps, ddof=0):
    centred = x - mean(x)
    variance = mean(centred * centred, x.shape[-1] - ddof)
    return centred / np.sqrt(variance + x.dtype.type(eps)) * (gate / (1 + np.exp(-gate)))


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
def test_a_users_reference_is_enough(dtype):
    shapes = ["x=70x16", "x=20x500"]
    assert run("standardise", standardise, dtype, shape=shapes).ok
    assert not run("standardise", lambda x, g, e: standardise(x, g, e, 1), dtype, shape=shapes).ok


def adamw(param, grad, m, v, step, lr, beta1, beta2, eps, weight_decay, corrects=True):
    m[...] = beta1 * m.astype("f") + (1 - beta1) * grad.astype("f")
    v[...] = beta2 * v.astype("f") + (1 - beta2) * grad.astype("f") ** 2
    spread = np.sqrt(v.astype("f") / (1 - beta2**step if corrects else 1)) + eps
    param[...] = (
        param * np.float32(1 - lr * weight_decay) - lr / (1 - beta1**step) * m.astype("f") / spread
    )


def test_an_op_that_works_in_place():
    assert run("adamw_step", adamw, shape="param=70x50").ok
    assert not run("adamw_step", lambda *a: adamw(*a, corrects=False), shape="param=70x50").ok


def test_what_is_only_copied_stays_exact():
    assert run("maximum", np.maximum, shape="x=70x50").ok
    nudged = run(
        "maximum", lambda a, b: np.nextafter(np.maximum(a, b), a + b), "float32", shape="x=9"
    )
    assert "rounding" in kinds(nudged)


def test_a_fault_in_a_late_piece_is_placed_in_the_whole_array():
    def sigmoid(x):
        y = wide(lambda v: 1 / (1 + np.exp(-v)))(x)
        y[2, 150, 7] = -1
        return y

    (failure,) = run(
        "sigmoid", sigmoid, case="cpu-bfloat16-x=3x200x1000-steady", shape="x=3x200x1000"
    ).failures
    assert "[2, 150, 7]: " in str(failure)


@pytest.mark.parametrize(
    ("op", "call", "inputs"),
    [
        ("rms_norm", "rms_norm(x, x[0])", ("x",)),
        ("add", "add(x, x[0])", ("x",)),
        ("softmax", "softmax(x, 0)", None),
        ("dropout", "dropout(x, 0.5, 1)", None),
        ("quant_max", "quant_max(x, float32([1]))", None),
    ],
)
def test_a_call_is_cut_only_where_rows_stand_alone(definition_of, op, call, inputs):
    definition = definition_of(op)
    source = re.sub(r"\bx\b", "float32(np.sin(np.arange(600 * 600)).reshape(600, 600))", call)
    case = notation.read_case(definition, source)
    cut = find_cut(definition, case)
    assert (cut and cut.inputs) == inputs
    whole = [one.array.tobytes() for one in expect(definition, case)]
    assert [array.tobytes() for array in rounded_results(definition, case)] == whole


def test_a_faulty_textbook_is_named(definition_of, monkeypatch):
    broken = dataclasses.replace(definition_of("rms_norm"), textbook="z = x")
    monkeypatch.setattr("opgen.conformance.find_definition", lambda word: broken)
    with pytest.raises(Exception, match=r"test\.textbook .* does not assign y"):
        run("rms_norm", rms_norm, shape="x=8x64")


def test_a_baseline_sets_the_errors_allowed():
    def judged(function, baseline):
        settings = {"dtype": "bfloat16", "shape": "x=70x256", "profile": "accelerator"}
        return conform("rms_norm", function, baseline=baseline, isolate=False, **settings)

    def scaled(factor):
        return wide(lambda x, weight, eps: rms_norm(x, weight, eps) * factor)

    assert judged(wide(rms_norm), rms_norm).ok
    assert judged(scaled(1.05), scaled(1.04)).ok
    report = judged(scaled(1.006), wide(rms_norm))
    assert kinds(report) == {"above baseline"}
    assert "times the baseline's (allowed: 2)" in str(report)
    assert json.loads(report.to_json())["options"]["baseline"]
    with pytest.raises(ConformanceError, match=r"the baseline .* fails"):
        judged(rms_norm, lambda x, weight, eps: 1 / 0)


def test_torchs_group_norm_gets_no_call_that_it_refuses():
    pytest.importorskip("torch")
    report = run("group_norm", "torch", case="cpu-bfloat16-sizes", max_size=40)
    assert report.ok, report
