"""The gradients that a reference implies, against central differences of the same code."""

import numpy as np
import pytest

from opgen.dtypes import FLOAT32
from opgen.testing.oracle import names
from opgen.testing.oracle.gradients import derive, differences, slopes
from opgen.testing.oracle.gradients.tape import Arithmetic, Estimate

ARITHMETIC = Arithmetic(FLOAT32, 2**-22, 2**-22)
X = np.random.default_rng(0).uniform(0.1, 0.9, (3, 4))
STEP = 1e-7


def run(code, x):
    variables = {**names.namespace(), "x": x.copy()}
    with np.errstate(all="ignore"):
        exec(code, variables)
    return np.asarray(variables["y"], np.longdouble)


def implied(code, x, seed=1.0, arithmetic=ARITHMETIC):
    shape = run(code, x).shape
    variables = {**names.namespace(), "x": x}
    snippet = derive.Snippet(lambda own: exec(code, own), variables, ("x",), {"y": shape}, False)
    seeds = [Estimate(np.broadcast_to(seed, shape), np.zeros(shape))]
    with np.errstate(all="ignore"):
        return derive.gradients(snippet, ["x"], seeds, arithmetic)[0]


def check(code, most_error=1e-3):
    seed = np.random.default_rng(1).standard_normal(run(code, X).shape)
    moves = np.eye(X.size).reshape(-1, *X.shape) * STEP
    wanted = [np.sum(seed * (run(code, X + own) - run(code, X - own))) / 2 / STEP for own in moves]
    value, error = implied(code, X, seed)
    np.testing.assert_allclose(value.ravel(), wanted, rtol=1e-5, atol=1e-6)
    assert (error < most_error * np.abs(value).max()).all()


@pytest.fixture
def by_tape_alone(monkeypatch):
    monkeypatch.delattr(differences, "by_differences")


@pytest.mark.parametrize("function", slopes.SLOPES, ids=lambda own: own.__name__)
def test_each_slope(function, by_tape_alone):
    name = function.__name__
    if not isinstance(function, np.ufunc):
        check(f"y = {name}(x)")
    else:
        first = "x + 1" if function is np.arccosh else "x"
        check(f"y = np.{name}({first}{', x[::-1, ::-1]' * (function.nin - 1)})")


@pytest.mark.parametrize(
    "code",
    [
        "y = x / np.sqrt(np.mean(x**2, -1, keepdims=True) + 1e-3)",
        "y = x.var(0, ddof=1) + np.std(x) + np.linalg.norm(x, axis=0)",
        "y = np.prod(x, 1) * x.max(1) - np.min(x, 1, initial=0.3) + x.sum(1, where=x > 0.4)",
        "y = np.cumsum(x, 1) * np.cumprod(x, 0) + np.maximum.accumulate(x, 1)",
        "y = np.einsum('ij,kj->ik', x, x) @ x + x[0] @ x.T @ x",
        "y = np.sort(x)[:, :2] * np.take_along_axis(x, np.argsort(-x), 1)[:, :2]",
        "y = np.pad(x, 1, 'reflect') * np.pad(x, 1, constant_values=2)",
        "y = np.concatenate([np.roll(x, 1), np.stack(np.split(x, 2, 1), -1).reshape(3, 4)])",
        "y = np.zeros((2, 4)); np.add.at(y, [0, 1, 0], x * x); y[1, 2:] *= x[0, 0]",
        "y = np.clip(x, 0.3, 0.7) + np.select([x < 0.2, x < 0.5], [x * x, -x], 1)",
        "y = np.array([sum(own * own) if own[0] > 0.5 else max(own) for own in x])",
        "y = accurate_sum(exact_fma(x, x, 1), 0) * np.floor(8 * x[0])",
    ],
)
def test_what_a_tape_follows(code, by_tape_alone):
    check(code)


@pytest.mark.parametrize(
    "code", ["y = apply(mp.gamma, x)", "y = np.array([math.sin(own) for own in x.sum(0)])"]
)
def test_other_code_is_differenced(code):
    check(code)


def test_an_arm_that_is_not_taken_gives_nothing():
    value, error = implied("y = np.where(x > 0, np.sqrt(x), 3 * x + 1)", np.array([-1.0, 0, 4]))
    assert value.tolist() == [3, 3, 0.25]
    assert error.max() < 1e-5


def test_a_tie_is_open_unless_the_formula_is_binding():
    code, x = "y = np.where(x > 0, x, 0)", np.array([0.0, 1])
    assert implied(code, x).error.round(3).tolist() == [1, 0]
    value, error = implied(code, x, arithmetic=ARITHMETIC._replace(is_strict=True))
    assert (value.tolist(), error.round(3).tolist()) == ([0, 1], [0, 0])


def test_a_ranking_that_rounding_could_change_is_not_judged():
    x = np.array([[1, 1 + 1e-9], [1, 2], [1, 1]])
    _, error = implied("y = np.sort(np.exp(x))[:, 0]", x)
    assert np.isfinite(error).all(1).tolist() == [False, True, True]


def test_cuts_and_roundings():
    code = "y = rounded(x, bfloat16) * stop_gradient(x) + rounded(9 * x, int8)"
    np.testing.assert_array_equal(implied(code, X).value, X)
