"""Ops as `torch.library` operators, for `torch.compile` and `torch.export`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from types import ModuleType
from typing import Any

try:
    import torch
except ModuleNotFoundError as error:
    if error.name != "torch":
        raise
    raise ModuleNotFoundError("opgen.torch needs torch: pip install torch", name="torch") from None

from opgen.errors import OpTypeError, OpValueError
from opgen.runtime import settings
from opgen.runtime.interop import fakes
from opgen.runtime.interop.schemas import Schema
from opgen.runtime.interop.tensors import to_tensor
from opgen.runtime.op import Op, op_of

__all__ = ["register"]

# A library's operators last only as long as it does.
_registered: dict[tuple[str, str], tuple[Op, torch.library.Library]] = {}
# A result's strides follow the inputs', so the compiler must not change those.
_TAGS = (getattr(torch.Tag, "needs_exact_strides", torch.Tag.needs_fixed_stride_order),)


def register(
    ops: ModuleType | Callable[..., Any] | Iterable[Callable[..., Any]],
    namespace: str | None = None,
) -> None:
    """Make each op the operator `torch.ops.<namespace>.<name>`, and let torch.compile trace it.

    `ops` is a package's `ops` module, one op, or several. The namespace defaults to the name of
    the op's package. Registering an op again does nothing.
    """
    if isinstance(ops, ModuleType):
        ops = [getattr(ops, name) for name in getattr(ops, "__all__", ())] or [ops]
    chosen: dict[tuple[str, str], Op] = {}
    for op in map(op_of, ops if isinstance(ops, Iterable) and not isinstance(ops, str) else [ops]):
        key = _namespace(op, namespace), op.function.__name__
        holder = _registered[key][0] if key in _registered else chosen.setdefault(key, op)
        if holder is not op:
            raise OpValueError(f"torch.ops.{'.'.join(key)} is another op; give another namespace")
    for (own, name), op in chosen.items():
        _registered[own, name] = op, _define(op, own)


def _namespace(op: Op, given: str | None) -> str:
    if given is None and op.package.startswith("opgen._loaded."):
        raise OpValueError(f"{op.function.__name__} is from opgen.load, so it needs a namespace")
    name = op.package.removesuffix(".ops").replace(".", "_") if given is None else given
    if not (isinstance(name, str) and name.isascii() and name.isidentifier()):
        raise OpValueError(f"the namespace must be an ASCII identifier, got {name!r}")
    return name


def _define(op: Op, namespace: str) -> torch.library.Library:
    library = torch.library.Library(namespace, "FRAGMENT")
    signature = op.built.signature
    # Not an overload, since opcheck takes an operator by its name only if it has none.
    schemas = [
        Schema(signature, numbers) for numbers in (False, True)[: 1 + bool(signature.inputs)]
    ]
    for schema in schemas:
        library.define(str(schema), tags=_TAGS)
        library.impl(schema.name, functools.partial(_run, op, schema), "CompositeExplicitAutograd")
        fake = functools.partial(_fake, op, schema)
        torch.library.register_fake(f"{namespace}::{schema.name}", fake, lib=library)
    if op.traced is None and signature.inputs:
        op.traced = functools.partial(_trace, op, schemas, getattr(torch.ops, namespace))
        torch.compiler.allow_in_graph(op.function)
    return library


def _run(op: Op, schema: Schema, /, *args: Any, **kwargs: Any) -> Any:
    result = op.dispatch(*schema.to_op(args, kwargs), None, kwargs.get("arch"))
    # An op that was given no tensor returns arrays.
    results = result if op.result_type else [result]
    tensors = [own if isinstance(own, torch.Tensor) else to_tensor(own) for own in results]
    return tuple(tensors) if op.result_type else tensors[0]


def _fake(op: Op, schema: Schema, /, *args: Any, **kwargs: Any) -> Any:
    tensors = fakes.results(op, schema.to_op(args, kwargs), kwargs.get("arch"))
    return tuple(tensors) if op.result_type else tensors[0]


def _trace(op: Op, schemas: Sequence[Schema], operators: Any, arguments: Sequence[Any]) -> Any:
    """A call of the op's own function, on tensors that torch is tracing."""
    *given, out, arch = arguments
    if out is not None:
        raise OpTypeError(f"{op.function.__name__}: out cannot be used while torch is tracing")
    inputs = given[: len(op.built.signature.inputs)]
    schema = schemas[any(not isinstance(value, torch.Tensor | None) for value in inputs)]
    args, kwargs = schema.from_op(given)
    arch = settings.current_arch() if arch is None else arch
    result = getattr(operators, schema.name).default(*args, **kwargs, arch=arch)
    return op.result_type(*result) if op.result_type else result
