"""The gradients of random row bodies are those that torch finds for the same text."""

import ast
import random

import numpy as np
import pytest

import opgen
from opgen.graph.operations import CALLABLE

torch = pytest.importorskip("torch")


def applied(names, argument):
    return [f"{name}({argument})" for name in names.split()]


# Each keeps its arguments where the function is smooth and of a moderate size.
FORMS = [
    *("({} + {})", "({} - {})", "({} * {})", "({} / (2 + sin({})))", "-{}", "fma({}, {}, {})"),
    *("min({}, {})", "max({}, {})", "abs({})", "relu({})", "clamp({}, -0.5, 0.75)"),
    *("({} % (2 + sin({})))", "fmod({}, 2 + sin({}))", "floor({})", "copysign({}, {} + 0.01)"),
    *("pow(2 + sin({}), tanh({}))", "atan2({}, 2 + sin({}))", "hypot({}, 2 + sin({}))"),
    *applied("tanh erf erfc sin cos atan asinh logistic silu", "{}"),
    *applied("exp exp2 expm1 log1p tan asin acos atanh", "sin({}) / 2"),
    *applied("sqrt log log2 log10 acosh cbrt lgamma", "2.5 + sin({})"),
    *("sinh(sin({}))", "cosh(sin({}))", "lgamma(sin({}) / 3 - 1.5)", "log1p_exp({})"),
    *("normal_tail(2 + sin({}))", "stop_gradient({})", "({} if {} > 0.01 else {})"),
]
ALONG_ROWS = [
    *("reduce_sum(x * {})", "reduce_max(x * {})", "reduce_min(u + {})", "wide_mean(x * {})"),
    *("reduce_prod(1 + sin(x + {}) / 9)", "scan_sum(x * {})", "scan(decayed, x + {}, 0.5)"),
    *("reduce(decayed, x + {}, s)", "softmax(x + {}, axis)", "(index() * {} / count())"),
]
HEAD = """\
inputs: {x: float64, u: float64, s: "float64[1]"}
attrs: {axis: int}
outputs: {y: float64, z: float64}
axis: axis
grad: [x, u, s]
define:
  decayed(state, v): state * logistic(v) + v
"""
# The shapes of x and u, and the axis.
CALLS = [
    ((3, 5), (3, 5), -1),
    ((4, 70), (70,), -1),
    ((40, 3), (40, 1), 0),
    ((2, 1, 37), (3, 1), -1),
    ((1, 33), (6, 33), 0),
]


def write_body(seed):
    chooser, names, lines = random.Random(seed), ["x", "x", "u", "u", "s"], []
    forms = chooser.sample(FORMS, k=3) + chooser.sample(ALONG_ROWS, k=2)
    for number, form in enumerate(chooser.sample(forms, k=len(forms))):
        lines.append(f"v{number} = {form.format(*chooser.choices(names, k=3))}")
        names += [f"v{number}"] * 2
    return "\n".join([*lines, "y = x + u + v0 + v1 + v2 + v3", "z = reduce_sum(x * u * v4)"])


def loaded(folder, head, body):
    (folder / "op.yaml").write_text(head + "body: |\n  " + body.replace("\n", "\n  "))
    return opgen.load(folder / "op.yaml")


class Where(ast.NodeTransformer):
    def visit_IfExp(self, node):
        self.generic_visit(node)
        return ast.Call(ast.Name("where", ast.Load()), [node.test, node.body, node.orelse], [])


def in_torch(body, x, u, s, axis):
    x, u = torch.broadcast_tensors(x, u)
    count = x.shape[axis]

    def scan(step, values, state):
        return torch.cat([state := step(state, v) for v in values.split(1, axis)], axis)

    names = {name: getattr(torch, name) for name in dir(torch) if name in (*CALLABLE, "where")}
    names |= {
        "min": torch.minimum,
        "max": torch.maximum,
        "relu": torch.relu,
        "clamp": torch.clamp,
        "softmax": torch.softmax,
        "logistic": torch.sigmoid,
        "silu": torch.nn.functional.silu,
        "fma": lambda a, b, c: a * b + c,
        "cbrt": lambda v: v ** (1 / 3),
        "log1p_exp": lambda v: torch.logaddexp(v, torch.zeros(())),
        "normal_tail": lambda v: torch.special.ndtr(-abs(v)),
        "stop_gradient": torch.Tensor.detach,
        "reduce_sum": lambda v: v.sum(axis, True),
        "reduce_max": lambda v: v.amax(axis, True),
        "reduce_min": lambda v: v.amin(axis, True),
        "reduce_prod": lambda v: v.prod(axis, True),
        "wide_mean": lambda v: v.mean(axis, True),
        "scan_sum": lambda v: v.cumsum(axis),
        "scan": scan,
        "reduce": lambda *given: scan(*given).narrow(axis, count - 1, 1),
        "decayed": lambda state, v: state * torch.sigmoid(v) + v,
        "index": lambda: torch.ones_like(x).cumsum(axis) - 1,
        "count": lambda: count,
    }
    names |= {"x": x, "u": u, "s": s, "axis": axis}
    exec(compile(ast.fix_missing_locations(Where().visit(ast.parse(body))), "", "exec"), names)
    return names["y"], names["z"].squeeze(axis)


def test_each_function_has_the_slopes_that_torch_gives_it(tmp_path):
    terms = [form.format("x", "u", "s") for form in FORMS]
    lines = [f"y = y + {number} * {term}" for number, term in enumerate(terms, 1)]
    body = "\n".join(["u, s, y = cos(2 * x), x / 3, x", *lines])
    op = loaded(tmp_path, "inputs: {x: float64}\noutputs: {y: float64}\ngrad: [x]\n", body)
    x = torch.tensor(np.random.default_rng(0).normal(size=500) * 2, requires_grad=True)
    y, _ = in_torch(body + "\nz = x", x, x, x, 0)
    (right,) = torch.autograd.grad(y.sum(), x)
    np.testing.assert_allclose(op.backward(np.ones(500), x.detach().numpy()), right, 0, 1e-10)


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 30))]
)
def test_gradients_are_those_of_torch(seed, tmp_path):
    body, generator = write_body(seed), np.random.default_rng(seed)
    op = loaded(tmp_path, HEAD, body)
    for *shapes, axis in CALLS:
        arrays = [generator.normal(size=shape) for shape in (*shapes, (1,))]
        leaves = [torch.tensor(own, requires_grad=True) for own in arrays]
        results = in_torch(body, *leaves, axis)
        seeds = [generator.normal(size=own.shape) for own in results]
        wanted = torch.autograd.grad(
            results, leaves, [*map(torch.tensor, seeds)], allow_unused=True
        )
        for _ in range(2):  # The second call takes a shorter way.
            found = op.backward(*seeds, *arrays, axis)
            for own, array, right in zip(found, arrays, wanted, strict=True):
                right = np.zeros_like(array) if right is None else right.numpy()
                slack = 1e-11 * (1 + np.abs(right).max())
                np.testing.assert_allclose(own, right, 0, slack, err_msg=body, strict=True)
