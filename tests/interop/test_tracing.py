"""Under each of torch's tracers and transforms a call is right or refused."""

import copy
import io
import math

import numpy as np
import pytest

import opgen
from opgen import ops

torch = pytest.importorskip("torch")
make_fx = pytest.importorskip("torch.fx.experimental.proxy_tensor").make_fx
forward_ad = torch.autograd.forward_ad

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit", "ignore:.*performance drop")


@pytest.fixture(autouse=True)
def _registered():
    opgen.torch.register(ops)
    torch.compiler.reset()
    ops.exp(torch.zeros(2))  # a warm call takes another way in


def exported(function, x):
    module = type("Model", (torch.nn.Module,), {"forward": lambda self, x: function(x)})()
    return torch.export.export(module, (x,)).module()


def compiled(function, x=None, backend="aot_eager"):
    made = torch.compile(function, fullgraph=True, backend=backend)
    if x is not None:
        made(x)
    return made


TRACERS = {
    "jit": lambda function, x: torch.jit.trace(function, x),
    "make_fx": lambda function, x: make_fx(function)(x),
    "before dispatch": lambda function, x: make_fx(function, pre_dispatch=True)(x),
    "symbolic": lambda function, x: make_fx(function, tracing_mode="symbolic")(x),
    "export": exported,
    "compile": compiled,
}
each_tracer = pytest.mark.parametrize("trace", TRACERS.values(), ids=TRACERS)
each_way = pytest.mark.parametrize("home", [ops, torch.ops.opgen], ids=["function", "operator"])


@each_tracer
@each_way
def test_a_trace_follows_its_input(trace, home):
    traced = trace(lambda x: ops.minimum(home.exp(x), 5) + 1, torch.zeros(2))
    assert traced(torch.tensor([1.0, 2])).tolist() == pytest.approx([math.e + 1, 6])


@pytest.mark.parametrize("name", ["jit", "make_fx", "before dispatch"])
def test_other_ways_into_a_trace(name):
    trace, x = TRACERS[name], torch.zeros(2)
    for function in (
        lambda x: opgen.plan(ops.add, x, 3).run(),
        lambda x: ops.add(x, np.float32([3, 3])),
        lambda x: ops.add(x, torch.full((), 3.0)),
    ):
        assert trace(function, x)(x + 1).tolist() == [4, 4]
    traced = trace(lambda x: ops.rms_norm(x, eps=x[0] * 3), x + 5)
    assert traced(x + 1).tolist() == [0.5, 0.5]
    for function, message in (
        (lambda x: ops.exp(x, out=torch.zeros(2)), "use copy_"),
        (lambda x: torch.from_numpy(ops.exp([x, x])), "torch.stack"),
        (lambda x: torch.from_numpy(ops.full(2, x[0])), "must be a real number"),
    ):
        with pytest.raises(opgen.OpError, match=message):
            trace(function, x)


def tangent(function, x):
    with forward_ad.dual_level(), torch.no_grad():
        return forward_ad.unpack_dual(function(forward_ad.make_dual(x, x + 1))).tangent


def jvp(function, x):
    return torch.func.jvp(function, (x,), (torch.ones_like(x),))[1]


def grad(function, x):
    return torch.func.grad(lambda x: function(x).sum())(x)


DERIVATIVES = {
    "grad": grad,
    "jvp": jvp,
    "dual": tangent,
    "jacrev": lambda f, x: torch.func.jacrev(f)(x),
    "jacfwd": lambda f, x: torch.func.jacfwd(f)(x),
    "backward": lambda f, x: f(x.requires_grad_()).sum().backward(),
    "grad of vmap": lambda f, x: grad(torch.vmap(f), x),
    "jvp of vmap": lambda f, x: jvp(torch.vmap(f), x),
    "backward of vmap": lambda f, x: torch.vmap(f)(x.requires_grad_()),
    "outer grad": lambda f, x: grad(lambda a: grad(lambda b: f(a * 1) * b, x), x),
    "outer jvp": lambda f, x: jvp(lambda a: jvp(lambda b: f(a * 1) * b, x), x),
    "jvp outside grad": lambda f, x: jvp(lambda a: grad(lambda b: f(a * 1) * b, x), x),
    "backward of grad": lambda f, x: grad(lambda b: f(x * 1) * b, x.requires_grad_().detach()),
    "traced": lambda f, x: make_fx(f)(x)(x.requires_grad_()),
}


@each_way
@pytest.mark.parametrize("name", DERIVATIVES)
def test_derivatives_of_an_op_without_grad_are_refused(home, name):
    with pytest.raises(opgen.OpError, match=r"nextafter: x .*\.detach\(\)"):
        DERIVATIVES[name](lambda x: home.nextafter(x, torch.ones(())) + x, torch.zeros(2))


@each_way
def test_transforms_that_need_no_derivative(home):
    x = torch.tensor([[1.0, 2], [3, 5]])
    assert torch.vmap(home.sum, 1)(x).tolist() == [4, 7]
    assert torch.func.functionalize(lambda x: home.sum((x + 0).mul_(2)))(x).item() == 22
    assert grad(lambda x: home.sum(x.detach()) * x, x).tolist() == [[11, 11], [11, 11]]
    assert jvp(lambda x: home.sum(x.detach()) * x, x).tolist() == [[11, 11], [11, 11]]


def test_modes_and_subclasses_see_the_call():
    class Doubled(torch.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            with torch._C.DisableTorchFunctionSubclass():
                return func(*[v * 2 if isinstance(v, cls) else v for v in args], **kwargs or {})

    x, out = torch.ones(2), torch.zeros(2)
    assert ops.sum(x.as_subclass(Doubled)).item() == 4
    with torch.device("meta"):
        assert ops.add(x, 1).tolist() == ops.add(x, 1, out=out).tolist() == [2, 2]


@each_tracer
@each_way
def test_a_trace_follows_the_arch(trace, home):
    zeros = trace(lambda x: home.minimum(x, x.sum()) + 0, torch.ones(2))
    halves = trace(lambda x: home.minimum(x, x.sum().float()), torch.ones(2).half())
    with opgen.use_arch("ascend950"):
        assert zeros(torch.ones(2)).tolist() == [1, 1]
        try:
            outcome = halves(torch.ones(2).half()).dtype
        except (opgen.OpError, RuntimeError) as error:
            outcome = "pass arch=" in str(error)
    assert outcome in (True, torch.float16)


NUMBERS = {
    "float input": (lambda x, s: ops.multiply(x, s), [n / 7 for n in range(-2, 10)]),
    "int input": (lambda x, s: ops.multiply(x, s), range(-2, 10)),
    "float attr": (lambda x, s: ops.rms_norm(x, eps=s), [n / 7 for n in range(12)]),
    "int as a float attr": (lambda x, s: ops.rms_norm(x, eps=s), range(12)),
    "operator": (lambda x, s: torch.ops.opgen.rms_norm(x, eps=s), [n / 7 for n in range(12)]),
    "axis": (lambda x, s: ops.sum(x.view(4, 5), s), [0, 1, -1]),
    "correction": (lambda x, s: ops.var_mean(x, correction=s).var, range(12)),
}


@pytest.mark.parametrize("name", NUMBERS)
def test_a_number_may_take_many_values(name):
    function, values = NUMBERS[name]
    made, x = compiled(function), torch.arange(20.0, dtype=torch.float64)
    for value in values:
        assert torch.equal(made(x, value), function(x, value))


VALUES = [-3, 6, 1]
each_format = pytest.mark.parametrize("name", ["float4_e2m1fn", "hifloat8", "int4"])


def saved(tensor):
    torch.save(tensor, file := io.BytesIO())
    return torch.load(io.BytesIO(file.getvalue()), weights_only=True)


@each_format
def test_codes_remember_their_format(name):
    x = torch.tensor(VALUES).float()
    ops.cast(x, name)
    q = ops.cast(x, name)
    kept = [
        q,
        q.clone(),
        q[None].T[:, 0],
        torch.cat(q.split(2)),
        saved(q),
        q.numpy(),
        copy.deepcopy(q),
    ]
    for own in kept:
        assert ops.dequantize_linear(own, 1.0).tolist() == VALUES
        assert ops.cast(own, "int32").tolist() == VALUES
    assert ops.dequantize_linear(torch.tensor(q.tolist(), dtype=q.dtype), 1, src_dtype=name)[1] == 6
    assert type(q.view(torch.uint8)) is type(torch.ops.opgen.cast(q, torch.uint8)) is torch.Tensor
    assert opgen.plan(ops.cast, q, "int32").run().tolist() == VALUES
    assert ops.cast(ops.cast(-x, name, out=q), "int32").tolist() == [3, -6, -1]


@each_tracer
def test_codes_in_a_trace(trace):
    def direct(x):
        return ops.dequantize_linear(ops.quantize_linear(x, 1.0, dtype="float4_e2m1fn"), 1.0)

    def moved(x):
        return ops.dequantize_linear(ops.cast(x, "hifloat8").flip(0).flip(0), 1.0)

    x = torch.tensor(VALUES).float()
    assert trace(direct, x * 0)(x).tolist() == VALUES
    try:
        outcome = trace(moved, x * 0)(x).tolist()
    except (opgen.OpError, RuntimeError) as error:
        outcome = "give src_dtype" in str(error)
    assert outcome in (True, VALUES)


def test_codes_into_and_out_of_compiled_code():
    q = compiled(lambda x: ops.cast(x, "float4_e2m1fn"))(torch.tensor(VALUES).float())
    made = compiled(lambda q: ops.dequantize_linear(torch.cat([q[1:2], q[2:]]), 1.0))
    assert made(q).tolist() == [6, 1]
    assert made(q.view(torch.uint8)).tolist() == [7, 2]
    with pytest.raises(opgen.OpError, match="give src_dtype"):
        torch.vmap(lambda row: ops.dequantize_linear(row[1:], 1.0))(q[None])
    with pytest.raises(opgen.OpError, match="outside it"):
        torch.vmap(lambda x: ops.cast(x, "hifloat8"))(torch.ones(2))


def test_jit_does_not_drop_the_format_of_codes():
    def sliced(x):
        return ops.quantize_linear(x, 1.0, dtype="float4_e2m1fn")[:2]

    with pytest.raises(opgen.OpError, match="as plain bytes"):
        torch.jit.trace(sliced, torch.tensor([-3.0, 6, 1]))
