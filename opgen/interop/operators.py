"""A call as one `torch.library` operator, so that tracers, transforms and subclasses see it.

The operator takes a tensor or None for each of the op's parameters, the integers that torch may
trace, and a recipe: JSON that says how to make the op's arguments of those. It does not return
updated inputs, since torch can compile a mutating operator only if no result aliases an argument.
"""

import functools
import json
import weakref
from collections.abc import Sequence
from types import NoneType
from typing import Any, NamedTuple, NoReturn

import numpy as np
import torch

from opgen import forks
from opgen.dtypes import DTYPES, DType
from opgen.errors import OpTypeError, OpValueError
from opgen.interop import autograd, codes, fakes, reading, tensors
from opgen.runtime import settings
from opgen.runtime.op import Op, op_of
from opgen.runtime.planning import operands
from opgen.signature import attrs, expression
from opgen.signature.call import Unusable
from opgen.signature.model import Attr, Input, Signature

# A result's strides follow the inputs', so the compiler must not change those.
TAGS = (getattr(torch.Tag, "needs_exact_strides", torch.Tag.needs_fixed_stride_order),)

# A library's operators last only as long as it does.
_defined: dict[Op, tuple[Any, torch.library.Library]] = {}
_defining = forks.lock()
# The formats of the codes that each trace on stand-ins has met.
_formats_met: weakref.WeakKeyDictionary[Any, set[DType]] = weakref.WeakKeyDictionary()


class _Recipe(NamedTuple):
    steps: list[list[Any]]  # for each parameter, a kind and its detail
    arch: str
    follows: bool  # whether the arch is only that which was in force, and so may change
    wanted: Sequence[bool] = ()  # of a backward op's results; each of the others is an empty tensor


def _refuse(op: Op, text: str) -> NoReturn:
    raise OpTypeError(f"{op.function.__name__}: {text}")


def operator_of(op: Op) -> Any:
    if op not in _defined and op.backward:
        operator_of(op_of(op.backward))  # which a saved graph may name
    with _defining:
        if op not in _defined:
            _defined[op] = _define(op)
    return _defined[op][0]


def _define(op: Op) -> tuple[Any, torch.library.Library]:
    signature = op.built.signature
    words = op.package.removesuffix(".ops").encode("punycode").decode().rstrip("-")
    namespace, name = words.replace(".", "_").replace("-", "_"), f"_{signature.name}_call"
    while hasattr(getattr(torch.ops, namespace), name):
        name += "_"
    written = {name: tensors.written_type(signature, name) for name in signature.updates}
    kinds = [written.get(parameter.name, "Tensor?") for parameter in signature.parameters]
    given = "".join(f"{kind} t{number}, " for number, kind in enumerate(kinds))
    results = ", ".join(["Tensor"] * len(signature.fresh_outputs))
    library = torch.library.Library(namespace, "FRAGMENT")
    library.define(f"{name}({given}SymInt[] integers, str recipe) -> ({results})", tags=TAGS)
    library.impl(name, functools.partial(_run, op), "CompositeExplicitAutograd")
    library.impl(name, functools.partial(_with_gradients, op), "Autograd")
    torch.library.register_fake(f"{namespace}::{name}", functools.partial(_fake, op), lib=library)
    return getattr(getattr(torch.ops, namespace), name).default, library


def seeds(op: Op, grads: Sequence[Any]) -> list[Any]:
    """Of a gradient for each of the op's outputs, those that its backward op takes."""
    taken = op_of(op.backward).built.signature.grad_outputs
    pairs = zip(op.built.signature.outputs, grads, strict=True)
    return [grad for output, grad in pairs if output.name in taken]


def _with_gradients(op: Op, /, *args: Any) -> Any:
    """torch's default would take the derivative to be zero. Each nested transform comes here."""
    *given, integers, text = args

    def run(own: autograd.Tensors) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            return _defined[op][0](*own, integers, text)

    def pull(saved: autograd.Tensors, grads: autograd.Tensors, wanted: list[bool]) -> Any:
        recipe, grads = _parsed(text), seeds(op, grads)
        own = _Recipe([["tensor", None]] * len(grads) + recipe.steps, recipe.arch, False, wanted)
        result = operator_of(op_of(op.backward))(*grads, *saved, integers, json.dumps(own))
        return result if isinstance(result, tuple) else [result]

    signature = op.built.signature
    if not autograd.needs_gradient(signature, given):
        return run(given)
    return _as_returned(autograd.record_operator(autograd.Recorded(signature, run, pull), given))


@functools.lru_cache(1024)
def _parsed(text: str) -> _Recipe:
    return _Recipe(*json.loads(text))


def _arguments(args: Sequence[Any], is_fake: bool) -> list[Any]:
    """A number that has no value yet is given the one that it had in the trace."""
    *given, integers, text = args
    waiting, values = iter(integers), []
    for tensor, (kind, detail) in zip(given, _parsed(text).steps, strict=True):
        value = detail
        if kind == "tensor":
            value = tensors.Coded(tensor, DTYPES[detail]) if detail else tensor
        elif kind == "integer":
            value = next(waiting)
            value = detail if is_fake and detail is not None else value
        elif kind == "integers":
            value = tuple([next(waiting) for _ in range(detail)])
        elif kind == "number" and not is_fake:
            value = tensor.item()
        values.append(tuple(value) if isinstance(value, list) else value)
    return values


def _as_returned(results: Sequence[Any]) -> Any:
    return tuple(results) if len(results) > 1 else results[0] if results else None


def _fake(op: Op, /, *args: Any) -> Any:
    recipe = _parsed(args[-1])
    made = fakes.results(op, _arguments(args, True), recipe.arch)
    for position, is_wanted in enumerate(recipe.wanted):
        made[position] = (
            made[position] if is_wanted else made[position].new_empty(0, dtype=torch.float32)
        )
    return _as_returned(made)


def _run(op: Op, /, *args: Any) -> Any:
    with torch.no_grad():  # autograd has seen the call by now
        return _compute(op, args)


def _compute(op: Op, args: Sequence[Any]) -> Any:
    recipe, values = _parsed(args[-1]), _arguments(args, False)
    arch = settings.current_arch() if recipe.follows else recipe.arch
    if arch != recipe.arch:
        then, now = (fakes.resolve(op, values, own).outputs for own in (recipe.arch, arch))
        if then != now:
            raise OpValueError(
                f"{op.function.__name__}: torch traced this call on {recipe.arch}, where its "
                f"results have other dtypes or shapes than on {arch}; pass arch= in traced code"
            )
    if recipe.wanted:
        found = tensors.gradients(op, [*values, None, arch], recipe.wanted)
        empty = functools.partial(torch.empty, 0, dtype=torch.float32, device="cpu")
        return _as_returned([empty() if own is None else own for own in found])
    kinds = set(map(type, values[: len(op.built.signature.inputs)])) - {bool, int, float, NoneType}
    if kinds == {torch.Tensor} and not tensors.is_watched():
        result = op.dispatch(*values, None, arch)  # which is quicker
    else:
        result = tensors.run(op, [*values, None, arch])
    return _as_returned((result if op.result_type else [result])[len(op.built.signature.updates) :])


def _deciding(signature: Signature) -> set[str]:
    """The names whose values a result's shape or dtype may depend on."""
    sources = [own.shape for own in signature.outputs] + [a.fallback for a in signature.attrs]
    for special in signature.specials:
        if special.dtypes or special.outputs:
            sources += [special.when, *special.dtypes.values()]
            sources += [own.shape for own in special.outputs]
    sources += signature.derived.values()
    return {name for source in sources if source for name in expression.values_read(source)}


class _Encoder:
    def __init__(self, op: Op) -> None:
        self.op = op
        self.integers: list[Any] = []

    def step(self, parameter: Input | Attr, value: Any) -> tuple[Any, str, Any]:
        """The tensor, the kind and the detail that stand for an argument."""
        if isinstance(value, torch.SymBool):
            value = bool(value)
        if isinstance(value, torch.SymInt | torch.SymFloat):
            return self.symbol(parameter, value)
        if isinstance(parameter, Attr):
            return self.attr(parameter, value)
        if not isinstance(value, torch.Tensor):
            if parameter.name in self.op.built.signature.updates:
                _refuse(self.op, f"{parameter.name} must be a tensor while torch is tracing")
            value = reading.as_input(value)
            if isinstance(found := operands.describe(value), Unusable):
                _refuse(self.op, f"{parameter.name} {found.what}")
            if not isinstance(value, np.ndarray):
                return None, "value", value
            with torch.utils._python_dispatch._disable_current_modes():
                value = tensors.to_tensor(value.astype(value.dtype.newbyteorder("=")))
            value = torch.ops.aten.lift_fresh(value)
        held = codes.format_of(value)
        return value, "tensor", held and held.name

    def symbol(self, parameter: Input | Attr, value: Any) -> tuple[Any, str, Any]:
        """Asking for the value would tie the graph to it."""
        is_integer, example = isinstance(value, torch.SymInt), value.node.hint
        is_size = isinstance(parameter, Attr) and parameter.kind not in ("float", "number")
        signature = self.op.built.signature
        if is_integer and is_size and parameter.name not in signature.row_attrs:
            self.integers.append(value)
            return None, "integer", None
        is_huge = is_integer and example is not None and not -(2**63) <= value < 2**63
        if is_size or is_huge or parameter.name in _deciding(signature):
            return None, "value", int(value) if is_integer else float(value)
        if is_integer:
            self.integers.append(value)
            return None, "integer", 1 if example is None else int(example)
        # torch keeps a float variable only where it is an operand of its own arithmetic.
        carrier = torch.ones((), dtype=torch.float64, device="cpu") * value
        return carrier, "number", 1.0 if example is None else float(example)

    def attr(self, attr: Attr, value: Any) -> tuple[Any, str, Any]:
        if isinstance(value, torch.Tensor) and not tensors.is_constant(value):
            is_real = attr.kind in ("float", "number") and value.ndim == 0
            if not is_real or attr.name in _deciding(self.op.built.signature):
                _refuse(self.op, f"{attr.name} must be a Python number while torch is tracing")
            example = attr.default if isinstance(attr.default, int | float) else 1
            return value, "number", float(example) if value.is_floating_point() else int(example)
        try:
            value = None if value is None else attrs.convert(attr, reading.as_attr(attr, value))
        except TypeError:
            _refuse(self.op, f"{attr.name} must be {attrs.EXPECTED[attr.kind]}, got {value!r}")
        if attr.kind == "axes" and value is not None:
            value = tuple(map(int, value))
        if isinstance(value, tuple) and any(isinstance(own, torch.SymInt) for own in value):
            self.integers += value
            return None, "integers", len(value)
        return None, "value", value.name if isinstance(value, DType) else value


def _check_bytes(op: Op, arguments: Sequence[Any], met: set[DType]) -> None:
    """A stand-in for codes loses its format in torch's own ops, so any uint8 one may be codes."""
    signature = op.built.signature
    named = zip(signature.attrs, arguments[len(signature.inputs) :], strict=False)
    unset = {attr.variable: attr.name for attr, value in named if attr.variable and value is None}
    for declared, value in zip(signature.inputs, arguments, strict=False):
        is_bytes = isinstance(value, torch.Tensor) and value.dtype is torch.uint8
        if met and is_bytes and declared.dtype in unset and not codes.format_of(value):
            _refuse(
                op,
                f"torch does not show here whether {declared.name} is uint8 or codes of "
                f"{' or '.join(sorted(own.name for own in met))}; give {unset[declared.dtype]}",
            )


def call(op: Op, arguments: Sequence[Any], wanted: Sequence[bool] = ()) -> Any:
    """The op's arguments, then `out`, then `arch`. A backward op may be told what is `wanted`."""
    *values, out, arch = arguments
    if out is not None:
        _refuse(op, "out cannot be used where torch traces or intercepts the call; use copy_")
    encoder = _Encoder(op)
    steps = list(map(encoder.step, op.built.signature.parameters, values))
    current = settings.current_arch() if arch is None else arch
    if (forward := op.built.signature.forward) and not wanted:
        named = dict(zip([own.name for own in op.built.signature.parameters], values, strict=True))
        wanted = [named[name] is not None for name in forward.grad]
    recipe = json.dumps(_Recipe([list(own[1:]) for own in steps], current, arch is None, wanted))
    args = [*(own[0] for own in steps), encoder.integers, recipe]
    mode = torch._guards.detect_fake_mode(args)
    is_transformed = torch._C._are_functorch_transforms_active()
    formats: list[DType] = []
    if mode or is_transformed:
        resolved = fakes.resolve(op, _arguments(args, True), current)
        formats = [own.result for own in resolved.outputs]
    if is_transformed and (lost := [own for own in formats if own in codes.CLASSES]):
        _refuse(op, f"torch.func would take codes of {lost[0]} for uint8; call the op outside it")
    if is_transformed:
        _check_bytes(op, values, codes.made)
    if mode:
        met = _formats_met.setdefault(mode, set())
        _check_bytes(op, values, met)
        met.update(own for own in formats if own in codes.CLASSES)
    result = operator_of(op)(*args)
    results = [values[position] for position in op.built.signature.updated_positions]
    results += result if isinstance(result, tuple) else [] if result is None else [result]
    for tensor, held in zip(results, formats, strict=False):
        if held in codes.CLASSES:
            codes.marked(tensor, held.name)
    for position, is_wanted in enumerate(wanted):
        results[position] = results[position] if is_wanted else None
    return op.result_type(*results) if op.result_type else results[0]
