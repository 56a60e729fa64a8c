"""Ops as `torch.library` operators, for `torch.compile` and `torch.export`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

try:
    import torch
except ModuleNotFoundError as error:
    if error.name != "torch":
        raise
    raise ModuleNotFoundError("opgen.torch needs torch: pip install torch", name="torch") from None

from opgen.errors import OpValueError
from opgen.interop import codes, operators
from opgen.interop.schemas import Schema
from opgen.runtime.op import Op, op_of

__all__ = ["register"]

# A library's operators last only as long as it does.
_registered: dict[tuple[str, str], tuple[Op, torch.library.Library]] = {}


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
    torch.compiler.allow_in_graph(codes.marked)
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
    library, schema = torch.library.Library(namespace, "FRAGMENT"), Schema(op.built.signature)
    operators.operator_of(op)  # which a saved graph may name
    library.define(str(schema), tags=operators.TAGS)
    library.impl(schema.name, functools.partial(_run, op, schema), "CompositeImplicitAutograd")
    if op.built.signature.inputs:
        torch.compiler.allow_in_graph(op.function)
    return library


def _run(op: Op, schema: Schema, /, *args: Any, **kwargs: Any) -> Any:
    arguments = [*schema.to_op(args, kwargs), None, kwargs.get("arch")]
    first = next((own for own in args if isinstance(own, torch.Tensor)), None)
    if first is None or first.is_meta:
        result = operators.call(op, arguments)
    else:
        result = op.dispatch(*arguments)
    return tuple(result) if op.result_type else result
