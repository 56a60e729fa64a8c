"""Refuses written shapes that only a transpose or a reshape could meet.

A body never moves an element. Such an op would refuse most calls, and answer wrongly where two
sizes happen to be equal. So its shapes are worked out for sample calls in which all sizes differ.
"""

import ast
import contextlib
import itertools
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from opgen.errors import Problem
from opgen.signature import shapes
from opgen.signature.domain import Shape
from opgen.signature.expression import ExpressionError, evaluate, mentions, parse
from opgen.signature.model import Input, Output, Signature
from opgen.signature.rules import new_scope
from opgen.signature.scope import UNKNOWN, Operand, Scope, Unknown
from opgen.signature.shapes import ShapeError
from opgen.spec.model import Spec

# How many axes stand for `...`, or for a shape that is not written.
_OPEN_RANKS = range(5)
# Sizes are tried as multiples of each, since a spec may want them small, or divisible.
_MULTIPLES = (1, 64)
_TO_ONE = re.compile(r"(==|!=|<=|>) [01]$|^[01] (==|!=)")
_HINT = (
    "shapes line up at their last axes, and a body never moves an element: "
    "pad with axes of 1, as in T[m, 1], or write a `kernel`"
)


class _Sample(NamedTuple):
    scope: Scope
    names: dict[int, str]  # what the spec calls each size
    inputs: dict[str, Shape]  # of those that broadcast

    def shown(self, shape: Shape) -> str:
        return f"[{', '.join(self.names.get(size, str(size)) for size in shape)}]"


class _Fault(NamedTuple):
    cause: str
    is_permutation: bool = False  # it is refused even if other ranks would do


def _primes() -> Iterator[int]:
    return (n for n in itertools.count(101) if all(n % d for d in range(2, math.isqrt(n) + 1)))


def _sample(signature: Signature, open_rank: int, multiple: int) -> _Sample:
    scope, primes = new_scope(signature), _primes()
    scope.update(dict.fromkeys([*signature.variables, *signature.derived, "arch", "out"], UNKNOWN))
    scope.update({attr.name: UNKNOWN for attr in signature.attrs})
    sample = _Sample(scope, {}, {})

    def fresh(name: str) -> int:
        size = next(primes) * multiple
        sample.names[size] = name
        return size

    written = {size: None for i in signature.inputs for size in i.shape or () if size != "..."}
    counts = [attr.name for attr in signature.attrs if attr.kind == "int"]
    scope.update({name: fresh(name) for name in [*written, *counts] if isinstance(name, str)})
    for attr in signature.attrs:
        if attr.name in (*signature.row_attrs, "keepdims"):
            sample.names.pop(scope[attr.name], None)
            scope[attr.name] = attr.default if not attr.required else UNKNOWN
    leading = tuple(fresh(f"axis {axis}") for axis in range(open_rank))
    scope["..."] = leading
    for declared in signature.inputs:
        pattern = ("...",) if declared.shape is None else declared.shape
        own = tuple(scope[s] if isinstance(s, str) else s for s in pattern if s != "...")
        shape = leading * ("..." in pattern) + own
        scope[declared.name] = Operand(shape, None)
        if not declared.per_call:
            sample.inputs[declared.name] = shape
    for name in signature.geometry.extents:
        # Its parts are shorter along the axis, which therefore says nothing here.
        axis = scope[signature.axis] if isinstance(signature.axis, str) else signature.axis
        shape = sample.inputs.pop(name)
        if isinstance(axis, int) and -len(shape) <= axis < len(shape):
            sample.inputs[name] = tuple(1 if size == shape[axis] else size for size in shape)
    return sample


def _only_bounds(source: str, sample: _Sample) -> bool:
    """Whether a condition holds single sizes to numbers, and leaves them free to differ above 1."""
    tests = [ast.unparse(node) for node in ast.walk(parse(source)) if isinstance(node, ast.Compare)]
    is_each_single = all(len(mentions(test)) == 1 and not _TO_ONE.search(test) for test in tests)
    return is_each_single and mentions(source) <= {*sample.names.values()}


def _may_be(wanted: bool, source: str, sample: _Sample) -> bool:
    if _only_bounds(source, sample):
        return True
    try:
        return bool(evaluate(source, sample.scope)) == wanted
    except Unknown:
        return True
    except ExpressionError:
        return False


def _samples(signature: Signature) -> list[_Sample]:
    """Those that `require` may let through."""
    every = (_sample(signature, *own) for own in itertools.product(_OPEN_RANKS, _MULTIPLES))
    return [s for s in every if all(_may_be(True, rule.check, s) for rule in signature.rules)]


def _crosses(sample: _Sample, shape: Shape, other: Shape) -> bool:
    """Whether a size meets a different one, while the other shape has it on another axis."""
    pairs = zip(reversed(shape), reversed(other), strict=False)
    return any(own in sample.names and met not in (own, 1) and own in other for own, met in pairs)


def _is_permuted(shape: Shape, other: Shape) -> bool:
    first, second = ([size for size in own if size != 1] for own in (shape, other))
    return first != second and sorted(first) == sorted(second)


def _follows_from(output: Output, inputs: list[Input], signature: Signature) -> bool:
    """Whether the written shape reads these inputs or their sizes, and nothing else of the call."""
    own = {name for declared in inputs for name in (declared.name, *(declared.shape or ()))}
    every = {name for i in signature.inputs for name in (i.name, *(i.shape or ()))}
    read = mentions(output.shape) & (every | {attr.name for attr in signature.attrs})
    return bool(read) and read <= own


def _element_fault(signature: Signature, output: Output, sample: _Sample) -> _Fault | None:
    written = shapes.written_shape(output, sample.scope)
    literals = {n.value for n in ast.walk(parse(output.shape)) if isinstance(n, ast.Constant)} - {1}
    for declared in signature.inputs:
        shape = sample.inputs.get(declared.name, ())
        pairs = zip(reversed(shape), reversed(written), strict=False)
        met = [size for own, size in pairs if own not in (1, size)]
        # A size that meets a number may be meant to equal it.
        is_reshaped = bool({*met} - literals) and _follows_from(output, [declared], signature)
        is_short = len(written) < len(shape) and not declared.optional
        if is_short or is_reshaped or _crosses(sample, shape, written):
            cause = f"{output.name} has shape {output.shape}, but its values come from "
            cause += f"{declared.name}, of shape {sample.shown(shape)}"
            return _Fault(cause, _is_permuted(shape, written))
    return None


def _row_fault(signature: Signature, output: Output, sample: _Sample) -> _Fault | None:
    written = shapes.written_shape(output, sample.scope)
    if UNKNOWN in (sample.scope[name] for name in signature.row_attrs):
        return None
    spanned = shapes.broadcast(list(sample.inputs.items()))
    rows = shapes.with_rows(signature, sample.scope, spanned).row_shape(False)
    order = [rows.index(size) for size in written if size in sample.names and size in rows]
    is_miscounted = math.prod(written) != math.prod(rows) and not signature.geometry.extents
    is_miscounted &= _follows_from(output, list(signature.inputs), signature)
    if order == sorted(order) and not is_miscounted:
        return None
    cause = f"{output.name} has shape {output.shape}, but the rows have shape {sample.shown(rows)}"
    return _Fault(cause, _is_permuted(rows, written))


def _output_fault(signature: Signature, output: Output, samples: list[_Sample]) -> _Fault | None:
    find, faults = _row_fault if output.per_row else _element_fault, []
    for sample in samples:
        with contextlib.suppress(Unknown, ExpressionError, ShapeError):
            faults.append(find(signature, output, sample))
    permutations = [fault for fault in faults if fault and fault.is_permutation]
    return permutations[0] if permutations else faults[0] if faults and all(faults) else None


def _crossed_inputs(spec: Spec, sample: _Sample) -> Iterator[Problem]:
    written = [i.name for i in spec.signature.inputs if i.shape and i.name in sample.inputs]
    for first, second in itertools.combinations(written, 2):
        one, other = sample.inputs[first], sample.inputs[second]
        if _crosses(sample, one, other) or _crosses(sample, other, one):
            cause = f"{second} has shape {sample.shown(other)}, whose axes cross those of "
            cause += f"{first}, of shape {sample.shown(one)}"
            yield Problem(spec.place(f"inputs.{second}"), cause, _HINT)


def misalignments(spec: Spec, signature: Signature) -> list[Problem]:
    """`signature` knows which outputs are per row."""
    is_shaped = any(i.shape for i in signature.inputs)
    is_shaped |= any(output.shape for output in signature.all_outputs)
    if signature.whole_kernel or signature.indexed or not signature.inputs or not is_shaped:
        return []
    samples = _samples(signature)
    problems = [problem for sample in samples[:1] for problem in _crossed_inputs(spec, sample)]
    for case in [*range(len(signature.specials)), None]:
        reaching = samples
        if case is not None:
            special = signature.specials[case]
            reaching = [s for s in samples if _may_be(True, special.when, s)]
            samples = [s for s in samples if _may_be(False, special.when, s)]
        for output in signature.outputs_of(case):
            if output.shape and (fault := _output_fault(signature, output, reaching)):
                place = spec.place(f"outputs.{output.name}")
                if case is not None and any(o.name == output.name for o in special.outputs):
                    place = spec.specials[case].when.place
                problems.append(Problem(place, fault.cause, _HINT))
    return list({problem.place: problem for problem in problems}.values())
