"""Gradients through torch. Expected values are those of torch's own functions."""

import io
import weakref

import numpy as np
import pytest

import opgen
from opgen import ops

torch = pytest.importorskip("torch")
F = torch.nn.functional
forward_ad = torch.autograd.forward_ad

LABELS = torch.tensor([4, -100, 0])
# Each op on its float inputs, torch's form of it, and those inputs' shapes.
CALLS = {
    "rms_norm": (
        lambda home, x, w: home.rms_norm(x, w, 0.1),
        lambda x, w: F.rms_norm(x, (5,), w, 0.1),
        [(3, 5), (5,)],
    ),
    "layer_norm without a weight": (
        lambda home, x, b: home.layer_norm(x, None, b, 0.1),
        lambda x, b: F.layer_norm(x, (5,), None, None, 0.1) + b,
        [(3, 5), (5,)],
    ),
    "multiply": (lambda home, a, b: home.multiply(a, b), torch.mul, [(3, 1), (5,)]),
    "one tensor twice": (lambda home, a: home.multiply(a, a), torch.square, [(3,)]),
    "softmax": (lambda home, x: home.softmax(x, 0), lambda x: x.softmax(0), [(3, 5)]),
    "one result of two": (
        lambda home, x: home.var_mean(x, 1)[1],
        lambda x: x.mean(1),
        [(3, 5)],
    ),
    "topk": (lambda home, x: home.topk(x, 2)[0], lambda x: x.topk(2)[0], [(3, 5)]),
    "cross_entropy": (
        lambda home, x: home.cross_entropy(x, LABELS),
        lambda x: F.cross_entropy(x, LABELS, reduction="none"),
        [(3, 5)],
    ),
}
each_way = pytest.mark.parametrize("home", [ops, torch.ops.opgen], ids=["ops", "torch.ops"])


@pytest.fixture(scope="module", autouse=True)
def _registered():
    opgen.torch.register(ops)


def leaves(*shapes, dtype=torch.float64):
    random = torch.Generator().manual_seed(0)
    return [torch.randn(own, generator=random).to(dtype).requires_grad_() for own in shapes]


def gradients(function, inputs):
    return torch.autograd.grad(function(*inputs).sin().sum(), inputs)


@each_way
@pytest.mark.parametrize("name", CALLS)
def test_gradients_are_those_of_torch(home, name):
    ours, theirs, shapes = CALLS[name]
    inputs = leaves(*shapes)
    torch.testing.assert_close(
        gradients(lambda *a: ours(home, *a), inputs), gradients(theirs, inputs)
    )
    assert torch.autograd.gradcheck(lambda *a: ours(home, *a), inputs)


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("rms_norm", leaves((3, 5), (5,), dtype=torch.bfloat16)),
        ("layer_norm", [leaves((5, 3))[0].detach().T.requires_grad_(), None, *leaves((5,))]),
        ("cross_entropy", [*leaves((3, 5)), LABELS]),
        ("rms_norm_backward", [torch.ones(3, 5), torch.rand(3, 5)]),
    ],
)
def test_opcheck(name, args):
    results = torch.library.opcheck(getattr(torch.ops.opgen, name), tuple(args))
    assert set(results.values()) == {"SUCCESS"}


def block(x, weight, eps=0.5):
    normed = torch.ops.opgen.rms_norm(x.T + 1, weight)
    return ops.silu_mul(normed, ops.layer_norm(normed, eps=eps)) * 2


def plain_block(x, weight, eps=0.5):
    normed = F.rms_norm(x.T + 1, weight.shape, weight, 1e-6)
    return F.silu(normed) * F.layer_norm(normed, weight.shape, eps=eps) * 2


@pytest.mark.parametrize("backend", ["aot_eager", pytest.param("inductor", marks=pytest.mark.slow)])
def test_compiled(backend):
    torch.compiler.reset()
    compiled = torch.compile(block, fullgraph=True, backend=backend, dynamic=True)
    for length, eps in ((5, 0.5), (7, 0.25)):
        inputs = leaves((length, 3), (length,))
        found, wanted = (
            gradients(lambda *a, f=f, e=eps: f(*a, e), inputs) for f in (compiled, plain_block)
        )
        torch.testing.assert_close(found, wanted)


def test_an_exported_program_has_gradients():
    class Model(torch.nn.Module):
        def forward(self, x, weight):
            return block(x, weight)

    inputs, saved = leaves((5, 3), (5,)), io.BytesIO()
    torch.export.save(torch.export.export(Model(), tuple(inputs)), saved)
    loaded = torch.export.load(saved).module()
    torch.testing.assert_close(gradients(loaded, inputs), gradients(plain_block, inputs))


def grad(function):
    return torch.func.grad(lambda *given: function(*given).sin().sum())


TRANSFORMS = {
    "grad": lambda f, x, w: grad(f)(x, w),
    "of a captured tensor": lambda f, x, w: grad(lambda b: f(x, b))(w),
    "jacrev": lambda f, x, w: torch.func.jacrev(f, (0, 1))(x, w),
    "for each sample": lambda f, x, w: torch.vmap(grad(lambda b, a: f(a, b)), (None, 0))(w, x),
    "grad of vmap": lambda f, x, w: grad(lambda b: torch.vmap(f, (0, None))(x, b))(w),
    "backward of vmap": lambda f, x, w: gradients(torch.vmap(f, (0, None)), (x, w)),
    "outer grad": lambda f, x, w: grad(lambda a: grad(lambda b: f(a, w) * b)(x.detach()))(x),
    "both levels": lambda f, x, w: grad(lambda a: torch.func.vjp(f, a, w)[0])(x),
    "backward of grad": lambda f, x, w: gradients(lambda a: grad(lambda b: f(a, w) * b)(w), [x]),
    "vectorized": lambda f, x, w: torch.autograd.functional.jacobian(f, (x, w), vectorize=True),
    "checkpoint": lambda f, x, w: gradients(
        lambda *a: torch.utils.checkpoint.checkpoint(f, *a, use_reentrant=False), (x, w)
    ),
}


@each_way
@pytest.mark.parametrize("name", TRANSFORMS)
def test_transforms(home, name):
    ours, theirs, shapes = CALLS["rms_norm"]
    found, wanted = (
        TRANSFORMS[name](f, *leaves(*shapes)) for f in (lambda *a: ours(home, *a), theirs)
    )
    torch.testing.assert_close(found, wanted)


def twice(function, x):
    (first,) = torch.autograd.grad(function(x).sum(), x, create_graph=True)
    return torch.autograd.grad((first + x).sum(), x, allow_unused=True)


def tangent(function, x):
    with forward_ad.dual_level():
        return function(forward_ad.make_dual(x, x + 1))


def tangent_of_gradient(function, x):
    y = function(x)
    return tangent(lambda seed: torch.autograd.grad(y, x, seed), x.detach())


REFUSED = {
    "twice": twice,
    "grad of grad": lambda f, x: grad(grad(f))(x),
    "hessian": lambda f, x: torch.func.hessian(lambda a: f(a).sum())(x),
    "autograd's hessian": lambda f, x: torch.autograd.functional.hessian(lambda a: f(a).sum(), x),
    "autograd's jvp": lambda f, x: torch.autograd.functional.jvp(f, x, x),
    "tangent": tangent,
    "tangent of a gradient": tangent_of_gradient,
    "jvp outside grad": lambda f, x: torch.func.jvp(grad(f), (x,), (x,)),
}


@each_way
@pytest.mark.parametrize("name", REFUSED)
def test_other_derivatives_are_refused(home, name):
    with pytest.raises(opgen.OpError, match=r"ops lack (second|forward-mode) derivatives"):
        REFUSED[name](lambda x: home.exp(x) + x, *leaves((2,)))


@each_way
def test_an_op_without_a_gradient_says_what_to_add(home):
    with pytest.raises(opgen.OpError, match=r"floor: x requires .* add `grad: \[x\]` to its spec"):
        home.floor(*leaves((2,)))
    with pytest.raises(opgen.OpError, match=r"no result is a float: use \.detach"):
        home.argmax(*leaves((2,)))


def test_refuses_out_and_tensor_attrs():
    x, eps = leaves((2,), ())
    out = torch.zeros(2, dtype=x.dtype)
    with pytest.raises(opgen.OpError, match="out cannot be used"):
        ops.exp(x, out=out)
    with pytest.raises(opgen.OpError, match="eps requires a gradient"):
        ops.rms_norm(x, eps=eps)
    assert not out.any()


def test_other_arguments():
    (x,) = leaves((2,), dtype=torch.bfloat16)
    factors = np.float32([2, 3])
    y = ops.multiply(x, factors) + ops.multiply(4, x) + ops.multiply(x, torch.tensor([1, 2]))
    factors[:] = 0
    y.sum().backward()
    assert (x.grad.dtype, x.grad.tolist()) == (torch.bfloat16, [7, 9])


@each_way
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_result_may_be_changed_in_place_and_an_input_may_not(home, dtype):
    (x,) = leaves((2,), dtype=dtype)
    home.negative(x).mul_(3).sum().backward()
    assert x.grad.tolist() == [-3, -3]
    y = home.exp(inner := x * 1)
    inner.add_(1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_inputs_are_freed_by_the_backward_call():
    inner = leaves((2,))[0] * 1
    y, held = ops.exp(inner), weakref.ref(inner)
    del inner
    y.sum().backward()
    assert held() is None


def test_the_backward_call_keeps_the_arch():
    (x,) = leaves((2,))
    y = ops.exp(x)
    with opgen.use_arch("ascend310p"):
        y.sum().backward()
    torch.testing.assert_close(x.grad, x.exp())
