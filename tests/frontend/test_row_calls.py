"""A row op may call another, and a plain definition means what its careful form does."""

import re
from pathlib import Path

import numpy as np
import pytest

import opgen
from opgen import ops

SPECS = Path(__file__).parents[2] / "specs"
X = np.random.default_rng(0).standard_normal((5, 70))
TEST = "test: {reference: pass, examples: [True]}\n"


def load(folder, name, text):
    (folder / f"{name}.yaml").write_text(text)
    return opgen.load(folder / f"{name}.yaml")


def test_the_callers_axis_is_passed_on(tmp_path):
    head = "inputs: {x: float64}\nattrs: {over: axes = -1}\noutputs: {y: float64, total: float64}\n"
    body = "axis: over\nbody: |\n  y = x - amax(x, over)\n  total = logsumexp(y, axis=over)\n"
    op = load(tmp_path, "shifted", head + body + TEST)
    for over in (0, -1, (0, 1)):
        y, total = op(X, over)
        np.testing.assert_array_equal(y, X - X.max(over, keepdims=True))
        np.testing.assert_allclose(total, np.log(np.exp(y).sum(over)), rtol=1e-14)


def test_an_inlined_call_binds_its_attrs_as_a_real_one_does(tmp_path):
    head = "inputs: {x: float64}\noutputs: {y: float64}\n"
    attrs = 'attrs: {mode: "enum(none, twice)", gain: float = None, base: int = 3}\n'
    attrs += "defaults: {gain: base + 1}\naliases: {mode: {twice: [2]}}\n"
    body = "body: y = x * gain * (2 if mode == twice else 1)\n"
    callee = load(tmp_path, "gained", head + attrs + body + TEST)
    body = "body: y = gained(x, mode=2) + gained(x, base=7, mode=None)\n"
    assert load(tmp_path, "caller", head + body + TEST)([1.0]) == 8 + 8
    assert callee([1.0], mode=2) == callee([1.0], base=7, mode=None) == 8


@pytest.mark.parametrize(
    ("rows", "call"),
    [
        ("axis: 0", "rms_norm(x)"),
        ("axis: -1", "amax(x)"),
        ("axis: -1", "softmax(x, k)"),
        ("axis: k", "softmax(x)"),
        ("axis: -1\nblock: 4", "softmax(x)"),
    ],
)
def test_other_rows_are_refused(tmp_path, rows, call):
    head = "inputs: {x: float32}\nattrs: {k: int}\noutputs: {y: float32}\n"
    with pytest.raises(opgen.SpecError, match="along other rows than its caller"):
        load(tmp_path, "op", f"{head}{rows}\nbody: y = {call}\n{TEST}")


def test_a_projects_own_op_does_not_change_a_built_in_one(tmp_path):
    head = "inputs: {x: float64}\noutputs: {y: float64}\naxis: -1\n"
    for name in ("rms_norm", "var_mean"):
        (tmp_path / f"{name}.yaml").write_text(f"{head}body: y = x\n{TEST}")
    body = "body: y = layer_norm(x) + over_root_mean_square(x, 0) + rms_norm(x)\n"
    centred = X - X.mean(-1, keepdims=True)
    expected = centred / np.sqrt(X.var(-1, keepdims=True) + 1e-5) + X
    expected += X / np.sqrt(np.mean(X * X, -1, keepdims=True))
    np.testing.assert_allclose(load(tmp_path, "both", head + body + TEST)(X), expected, atol=1e-13)


PLAIN_CALLS = {
    "layer_norm": (X,),
    "rms_norm": (X,),
    "var_mean": (X, -1),
    "linspace": (-1.5, 7.25, 40, "float64"),
    "logspace": (-1.5, 7.25, 40, 3.0, "float64"),
}


def test_every_careful_form_is_compared():
    assert {p.stem for p in SPECS.glob("*.yaml") if "computed_as" in p.read_text()} == {
        *PLAIN_CALLS
    }


@pytest.mark.parametrize("name", PLAIN_CALLS)
def test_a_plain_definition_agrees_with_its_careful_form(name, tmp_path):
    text = (SPECS / f"{name}.yaml").read_text().partition("\ntest:")[0].partition("\nspecial:")[0]
    text = text.replace(
        "define: |\n", "define: |\n  def computed_as(plain, careful): return plain\n"
    )
    text = re.sub(r"\ndtypes:.*\n(  .*\n)*", "\ndtypes: {T: [float64]}\n", text)
    text = re.sub(r"\n(promote|integers|archs):.*", "", text).replace(
        "float32 if out", "float64 if out"
    )
    plain = load(tmp_path, name, f"integers: rounded\n{text}\n{TEST}")
    arguments = PLAIN_CALLS[name]
    np.testing.assert_allclose(plain(*arguments), getattr(ops, name)(*arguments), 1e-13, 1e-14)
