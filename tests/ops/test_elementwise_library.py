"""The elementwise ops' public contract, and their agreement with NumPy and torch."""

import inspect

import numpy as np
import pytest
from ml_dtypes import bfloat16

import opgen
from opgen import ops
from opgen.runtime.op import signature_of

INTS = {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
FLOATS = {"float16", "bfloat16", "float32", "float64"}
NUMBERS = INTS | FLOATS
EVERY = NUMBERS | {"bool"}

CONTRACT = {
    "add": ("x, other, alpha=1", EVERY),
    "subtract": ("x, other, alpha=1", NUMBERS),
    "multiply": ("x, other", EVERY),
    "maximum": ("x, other", EVERY),
    "divide": ("x, other, rounding_mode=none", EVERY),
    "remainder": ("x, other", NUMBERS),
    "pow": ("x, other", NUMBERS),
    "less": ("x, other", EVERY),
    "equal": ("x, other", EVERY),
    "where": ("condition, x, other", EVERY),
    "clip": ("x, min=None, max=None", EVERY),
    "abs": ("x", EVERY),
    "round": ("x, decimals=0", NUMBERS),
    **dict.fromkeys(
        ("sqrt", "exp", "log", "tanh", "erf", "sigmoid", "frexp", "swiglu"), ("x", FLOATS)
    ),
    "gelu": ("x, approximate=none", FLOATS),
    "softplus": ("x, beta=1", FLOATS),
    "full": ("shape, value, dtype=float32", EVERY),
    "arange": ("start=None, stop=None, step=1, dtype=None", NUMBERS),
}


def spelled(parameter):
    default = parameter.default
    if default is parameter.empty:
        return parameter.name
    return f"{parameter.name}={f'{default:g}' if isinstance(default, float) else default}"


def ones(dtype):
    return np.ones(2, dtype)


def sample(dtype, seed):
    random = np.random.default_rng(seed)
    values = random.uniform(1, 100, 1000) * random.choice([-1, 1], 1000)
    return values.astype(dtype)


@pytest.mark.parametrize("name", CONTRACT)
def test_signature_and_dtypes(name):
    function, (arguments, dtypes) = getattr(ops, name), CONTRACT[name]
    parameters = inspect.signature(function).parameters.values()
    assert ", ".join(spelled(p) for p in parameters if p.kind != p.KEYWORD_ONLY) == arguments
    assert [p.name for p in parameters if p.kind == p.KEYWORD_ONLY] == ["out", "arch"]
    assert set(signature_of(function).dtypes["cpu"]["T"]) == dtypes


@pytest.mark.parametrize(
    ("name", "arguments", "dtype"),
    [
        ("add", (ones("int64"), ones("float16")), "float16"),
        ("add", (ones("uint8"), 1.5), "float32"),
        ("subtract", (ones("uint8"), ones("int8")), "int16"),
        ("multiply", (ones("float16"), ones(bfloat16)), "float32"),
        ("divide", (ones("int64"), ones("int64")), "float32"),
        ("divide", (ones("int64"), ones("float16")), "float16"),
        ("divide", (ones("int16"), 2, "floor"), "int16"),
        ("pow", (2, ones("uint8")), "uint8"),
        ("less", (ones("float64"), 1), "bool"),
        ("where", (ones("bool"), 1, 0), "int64"),
        ("clip", (ones("float16"), 0, 1.5), "float16"),
        ("round", (ones("int8"),), "int8"),
        ("full", (2, 1), "float32"),
        ("arange", (0, 2), "int64"),
        ("arange", (0, 2.0), "float32"),
    ],
)
def test_result_dtype(name, arguments, dtype):
    assert getattr(ops, name)(*arguments).dtype == dtype


@pytest.mark.parametrize(
    "name", ["sqrt", "exp", "log", "tanh", "erf", "sigmoid", "gelu", "softplus", "swiglu"]
)
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64"])
def test_float_functions_send_integers_to_float32(name, dtype):
    function = getattr(ops, name)
    # A wide integer takes a kernel that works in float64, where the op has one.
    is_wide = dtype == "uint64" and name in ("sqrt", "softplus", "swiglu")
    expected = function(ones("float64" if is_wide else "float32")).astype("float32")
    np.testing.assert_array_equal(function(ones(dtype)), expected, strict=True)


def test_integer_out_refuses_a_true_quotient():
    with pytest.raises(opgen.OpError, match="needs a float dtype"):
        ops.divide(ones("int32"), 2, out=ones("int32"))


@pytest.mark.parametrize("dtype", ["int8", "int64", "float16", "float32", "float64"])
def test_exact_ops_give_numpys_bits(dtype):
    x, other = sample(dtype, 0), sample(dtype, 1)
    binary = ["add", "subtract", "multiply", "maximum", "remainder", "less", "equal"]
    calls = [(name, (x, other)) for name in binary]
    calls += [("abs", (x,)), ("round", (x,)), ("where", (x > 0, x, other)), ("clip", (x, -9, 9))]
    if dtype in FLOATS:
        calls += [("divide", (x, other)), ("sqrt", (np.abs(x),))]
        for ours, theirs in zip(ops.frexp(x), np.frexp(x), strict=True):
            np.testing.assert_array_equal(ours, theirs, strict=True)
    for name, arguments in calls:
        ours, theirs = getattr(ops, name)(*arguments), getattr(np, name)(*arguments)
        assert (ours.dtype, ours.tobytes()) == (theirs.dtype, theirs.tobytes()), name
    np.testing.assert_array_equal(ops.divide(x, other, "floor"), x // other, strict=True)


@pytest.mark.parametrize(
    "ends", [(5,), (-3,), (2.5,), (0, 10, 3), (5, -5, -2), (5, 0, 1), (1, 1.3, 0.1), (0, 1, 0.1)]
)
def test_arange_agrees_with_numpy(ends):
    np.testing.assert_allclose(ops.arange(*ends), np.arange(*ends), rtol=1e-7)


def test_float_functions_agree_with_torch():
    torch = pytest.importorskip("torch")
    functional = torch.nn.functional
    x = sample("float32", 2) / 20
    wide = torch.from_numpy(x).double()
    pairs = [
        *((getattr(ops, n)(x), getattr(torch, n)(wide)) for n in ("exp", "log", "tanh", "erf")),
        (ops.sigmoid(x), torch.sigmoid(wide)),
        (ops.pow(x, 3), wide**3),
        (ops.add(x, 1, alpha=0.25), torch.add(wide, 1, alpha=0.25)),
        (ops.divide(x, 0.25, "trunc"), torch.div(wide, 0.25, rounding_mode="trunc")),
        (ops.softplus(x), functional.softplus(wide)),
        (ops.softplus(x, 2), functional.softplus(wide, 2)),
        (ops.swiglu(x), functional.silu(wide[:500]) * wide[500:]),
    ]
    for ours, theirs in pairs:
        np.testing.assert_allclose(ours, theirs.numpy(), rtol=5e-7)
    for form in ("none", "tanh"):
        error = ops.gelu(x, form) - functional.gelu(wide, approximate=form).numpy()
        assert np.all(np.abs(error) <= 4 * np.spacing(np.abs(x)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("share", [0.1, 1])
@pytest.mark.parametrize(
    ("exponent", "exact"), [(2, np.square), (0.5, np.sqrt), (-1, np.reciprocal)]
)
def test_the_simple_powers_are_correctly_rounded_whatever_is_beside_them(
    dtype, share, exponent, exact
):
    generator = np.random.default_rng(0)
    x = generator.uniform(0.01, 100, 20_000).astype(dtype)
    chosen = generator.random(x.size) < share
    found = ops.pow(x, np.where(chosen, exponent, 1.5).astype(dtype))
    np.testing.assert_array_equal(found[chosen], exact(x)[chosen])
    np.testing.assert_array_equal(found[~chosen], ops.pow(x, 1.5)[~chosen])
