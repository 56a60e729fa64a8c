"""The shapes of a call: declared input shapes, broadcasting, rows, and each output's shape."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NoReturn

from opgen.signature.domain import Domain, Shape
from opgen.signature.expression import evaluate, mentions
from opgen.signature.functions import AtMost
from opgen.signature.model import Input, Output, Signature
from opgen.signature.scope import LEADING, Scope

MAX_RANK = 64
MAX_SIZE = 2**63 - 1


class ShapeError(Exception):
    """A shape that the op does not accept."""


def broadcast(named: Sequence[tuple[str, Shape]], what: str = "shapes") -> Shape:
    result = [1] * max((len(shape) for _, shape in named), default=0)
    for _, shape in named:
        for axis, size in enumerate(shape, len(result) - len(shape)):
            if result[axis] == 1:
                result[axis] = size
            elif size != 1 and size != result[axis]:
                listed = " and ".join(f"{name} {shape}" for name, shape in named)
                raise ShapeError(f"the {what} of {listed} do not broadcast")
    return tuple(result)


def _refuse_shape(declared: Input, scope: Scope, values: Mapping[str, Any]) -> NoReturn:
    written = map(str, declared.shape or ())
    sizes = ", ".join(f"{size}={values[size]}" if size in values else size for size in written)
    shape = scope[declared.name].shape
    raise ShapeError(f"{declared.name} has shape {shape}, and must have [{sizes}]")


def _match_declared(signature: Signature, inputs: Iterable[Input], scope: Scope) -> None:
    """Checks inputs against their written shapes, and gives the names in those their sizes."""
    derived = []
    for declared in inputs:
        operand, (leading, sizes) = scope[declared.name], declared.axes
        if declared.per_call and operand.shape == ():
            continue
        if operand.ndim < len(sizes) or (operand.ndim > len(sizes) and not leading):
            _refuse_shape(declared, scope, scope)
        for wanted, size in zip(reversed(sizes), reversed(operand.shape), strict=False):
            if not (wanted.isdigit() or wanted.isidentifier()):
                derived.append((declared, wanted, size))
            elif size != (int(wanted) if wanted.isdigit() else scope.setdefault(wanted, size)):
                _refuse_shape(declared, scope, scope)
    for declared, source, size in derived:
        if absent := sorted(mentions(source) & {*signature.size_names} - scope.keys()):
            raise ShapeError(f"{declared.name} needs an input that gives the size {absent[0]}")
        if size != (value := evaluate(source, scope)):
            _refuse_shape(declared, scope, {**scope, source: value})


def has_leading(signature: Signature, declared: Input) -> bool:
    """Whether an input of an indexed op has axes that broadcast."""
    return declared.axes.leading and not (signature.whole_kernel and declared.shape is None)


def leading_part(declared: Input, shape: Shape) -> Shape:
    return shape[: len(shape) - len(declared.axes.sizes)]


def _axes(signature: Signature, scope: Scope, ndim: int) -> tuple[int, ...]:
    axis = signature.axis
    given: Any = None if axis == "all" else axis if isinstance(axis, int) else scope[axis]
    if given is None:
        return tuple(range(ndim))
    name = axis if isinstance(axis, str) else "axis"
    listed = given if isinstance(given, tuple) else (given,)
    span = max(ndim, 1)  # as in NumPy and torch, a 0-d array is a row of one along axis 0 or -1
    for one in listed:
        if not -span <= one < span:
            raise ShapeError(f"{name} is {one}; for rank {ndim} it must be {-span} to {span - 1}")
    axes = sorted({one % span for one in listed})
    if len(axes) < len(listed):
        raise ShapeError(f"{name} is {given}, which names an axis twice")
    return tuple(axes) if ndim else ()


def written_shape(output: Output, scope: Scope) -> Shape:
    shape: tuple[Any, ...] = evaluate(output.shape, scope)
    if any(isinstance(size, float | str | tuple | None) or size < 0 for size in shape):
        raise ShapeError(f"{output.name} would have shape {shape}; sizes are integers from 0 up")
    return tuple(int(size) if isinstance(size, bool) else size for size in shape)


def spanned_shape(signature: Signature, scope: Scope) -> Shape:
    """The shape of the domain that the inputs span. The scope gets the sizes, and `...`."""
    given = [declared for declared in signature.inputs if scope[declared.name] is not None]
    _match_declared(signature, given, scope)
    if signature.indexed:
        spanning = [declared for declared in given if has_leading(signature, declared)]
        parts = [(own.name, leading_part(own, scope[own.name].shape)) for own in spanning]
        scope[LEADING] = shape = broadcast(parts, "leading axes")
        return shape
    named = {own.name: scope[own.name].shape for own in given if not own.per_call}
    for name, extent in signature.geometry.extents.items():
        shape, ndim = named[name], max(map(len, named.values()))
        axis = (_axes(signature, scope, ndim) or (-1,))[0] - ndim
        if len(shape) < -axis or shape[axis] % extent:
            wanted = f"the length of axis {axis} must be a multiple of {extent}"
            raise ShapeError(f"{name} has shape {shape}; {wanted}")
        named[name] = signature.geometry.share(name, shape, axis)
    shape = broadcast(list(named.items()))
    trailing = max((len(own.axes.sizes) for own in given if own.axes.leading), default=0)
    scope[LEADING] = shape[: len(shape) - trailing]
    return shape


def with_rows(signature: Signature, scope: Scope, shape: Shape) -> Domain:
    if signature.indexed:
        return Domain(shape, ())
    axes, geometry = _axes(signature, scope, len(shape)), signature.geometry
    pitch = scope[geometry.pitch] if isinstance(geometry.pitch, str) else geometry.pitch
    if geometry.pitch and not (pitch >= 1 and len(axes) == 1):
        raise ShapeError(
            f"blocks need a length from 1 up and one axis; got {pitch} and shape {shape}"
        )
    return Domain(shape, axes, geometry, min(pitch, MAX_SIZE))


def generated_shape(outputs: Iterable[Output], scope: Scope, spanned: Shape) -> Shape:
    """The domain's shape once the shapes written for per-element outputs are counted in."""
    shaped = [o for o in outputs if o.shape and not (o.per_row or o.updated)]
    written = [(output.name, written_shape(output, scope)) for output in shaped]
    if not written:
        return spanned
    shape = broadcast([("the inputs", spanned), *written])
    for name, own in written:
        if own != shape:
            raise ShapeError(f"{name} has shape {own}, but its values have shape {shape}")
    return shape


def output_shape(output: Output, domain: Domain, scope: Scope, whole_kernel: bool) -> Shape:
    if output.shape:
        shape = written_shape(output, scope)
        rows = math.prod(domain.row_shape(False))
        if output.per_row and not whole_kernel and math.prod(shape) != rows:
            raise ShapeError(f"{output.name} has shape {shape}, but there are {rows} rows")
    elif output.per_row:
        shape = domain.row_shape(scope.get("keepdims") is True)
    else:
        shape = domain.shape
    if len(shape) > MAX_RANK:
        raise ShapeError(f"{output.name} would have rank {len(shape)}; the limit is {MAX_RANK}")
    return shape


def updated_shape(signature: Signature, name: str, domain: Domain, scope: Scope) -> Shape:
    """Refuses an updated input that is broadcast, since its elements would get several values."""
    declared = next(own for own in signature.inputs if own.name == name)
    shape: Shape = scope[name].shape
    wanted = domain.shape
    if signature.indexed and has_leading(signature, declared):
        wanted += shape[len(leading_part(declared, shape)) :]
    elif signature.indexed:
        wanted = shape
    if shape != wanted:
        cause = f"{name} is updated in place, so it cannot be broadcast"
        raise ShapeError(f"{cause} from shape {shape} to {wanted}")
    return shape


def is_bounded(shape: Shape) -> bool:
    """Whether this is only an upper bound."""
    return any(isinstance(size, AtMost) for size in shape)
