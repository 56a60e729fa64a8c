"""Cuts a failing case down to a smaller one that fails as well."""

import collections
import itertools
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from opgen.errors import ChecksError, OpError
from opgen.signature.resolve import Resolver
from opgen.testing.case import Case, resolve
from opgen.testing.cases.attr_values import size_attrs
from opgen.testing.definition import Definition
from opgen.testing.oracle.explain import Finding
from opgen.testing.rounding import decode

_MOST_CALLS = 300
# Kinds that say less about a fault than any other, from the gravest down.
_VAGUE = ("wrong value", "accuracy", "rounding", "tail only")


def _cuts(length: int) -> Iterator[slice]:
    """The halves, then ever smaller bites from each end."""
    bite = length // 2
    while bite:
        yield slice(0, length - bite)
        yield slice(bite, length)
        bite //= 2
    if length > 2:  # a fault of repeats needs two elements, which may lie apart
        yield slice(0, length, length - 1)


def _with_smaller_arrays(case: Case) -> Iterator[dict[str, Any]]:
    arrays = {
        name: value
        for name, value in case.arguments.items()
        if name in case.call.inputs and isinstance(value, np.ndarray)
    }
    shapes: list[tuple[int, ...]] = [(), *(array.shape for array in arrays.values())]
    shape = max(shapes, key=lambda sizes: (len(sizes), sizes))
    for axis in sorted(range(-len(shape), 0), key=lambda axis: -shape[axis]):
        along = [n for n, a in arrays.items() if a.ndim >= -axis and a.shape[axis] == shape[axis]]
        for cut in _cuts(shape[axis]):
            index: Any = (..., cut, *[slice(None)] * (-axis - 1))
            yield {name: arrays[name][index].copy() for name in along}
    if len(shape) > 1 and shape[0] == 1:
        yield {name: a[0] for name, a in arrays.items() if a.ndim == len(shape) and len(a) == 1}


def _with_shorter_axes(definition: Definition, case: Case) -> Iterator[dict[str, Any]]:
    """Where axes have names, each is cut in every input that has it."""
    call, places = case.call, collections.defaultdict[int | str, list[tuple[str, int]]](list)
    for declared in call.signature.inputs:
        if isinstance(array := case.arguments[declared.name], np.ndarray):
            leading = array.ndim - len(declared.axes.sizes)
            for axis, key in enumerate([*range(-leading, 0), *declared.axes.sizes][: array.ndim]):
                places[key] += [(declared.name, axis)] * (array.shape[axis] > 1)
    for key, axes in places.items():
        # A cut through inputs that `test.generate` made might break what it promised.
        if axes and (isinstance(key, int) or not definition.generate):
            for cut in _cuts(case.arguments[axes[0][0]].shape[axes[0][1]]):
                arrays = {name: case.arguments[name] for name, _ in axes}
                for name, axis in axes:
                    arrays[name] = arrays[name][(*[slice(None)] * axis, cut)].copy()
                yield arrays


def _is_in_ranges(definition: Definition, case: Case, original: Case) -> bool:
    """Values outside a domain may stay only if the domain does, since they are then not indices."""
    for name in definition.ranges:
        low, high = bounds = definition.bounds(name, case.call.scope)
        value = case.arguments.get(name, case.call.scope.get(name))
        if bounds != definition.bounds(name, original.call.scope) and value is not None:
            dtype = name in case.call.inputs and case.call.inputs[name].operand.dtype
            values = decode(value, dtype) if dtype else np.asarray(value)
            if ((values < low) | (values > high)).any():
                return False
    return True


def _with_one_value(case: Case, findings: list[Finding]) -> Iterator[dict[str, Any]]:
    """Every element like the worst one: where a length matters, the other values may not."""
    shape = case.call.domain.shape
    index = next((finding.worst[0].index for finding in findings if finding.worst), ())
    if len(index) == len(shape) and all(i < size for i, size in zip(index, shape, strict=True)):
        changes = {}
        for name, info in case.call.inputs.items():
            if info.operand.dtype and info.operand.shape == shape:
                array = case.arguments[name]
                same = np.broadcast_to(array[(*index, ...)], shape).copy()
                changes.update({name: same} if same.tobytes() != array.tobytes() else {})
        yield changes


def _with_smaller_sizes(definition: Definition, case: Case) -> Iterator[dict[str, Any]]:
    for attr in size_attrs(definition.signature):
        value, low = case.arguments[attr.name], definition.domain.get(attr.name, (0, 0))[0]
        if attr.kind == "int" and value is not None:
            sizes = [cut.stop for cut in _cuts(max(value, 0)) if cut.start == 0]
            yield from ({attr.name: size} for size in sizes if size >= low)
        elif attr.kind == "shape" and isinstance(value, tuple):
            for axis, size in enumerate(value):
                if size > 1 and size // 2 >= low:
                    yield {attr.name: (*value[:axis], size // 2, *value[axis + 1 :])}


def _changed(resolver: Resolver, case: Case, changes: dict[str, Any]) -> Case | None:
    arguments, outs = {**case.arguments, **changes}, case.outs
    try:
        call = resolve(resolver, arguments, None, case.call.arch)
        if outs:
            pairs = zip(outs, call.outputs, strict=True)
            outs = tuple(out and out._replace(shape=output.shape) for out, output in pairs)
            call = resolve(resolver, arguments, outs, case.call.arch)
    except OpError:
        return None
    return Case(arguments, outs, call)


def _gravest(findings: list[Finding]) -> str:
    kinds = [kind for finding in findings for kind in finding.kinds if not kind.startswith("one ")]
    return min(kinds, key=lambda kind: _VAGUE.index(kind) if kind in _VAGUE else -1)


def shrink(
    definition: Definition,
    case: Case,
    findings: list[Finding],
    run: Callable[[Case], list[Finding]],
    seconds: float = 5,
) -> tuple[Case, list[Finding]]:
    """The smallest case found that fails in the same way, and its findings."""
    resolver, deadline = definition.resolver, time.monotonic() + seconds
    kind = _gravest(findings)
    calls, progress, is_indexed = 0, True, definition.signature.indexed
    while progress:
        progress = False
        for changes in itertools.chain(
            _with_shorter_axes(definition, case) if is_indexed else _with_smaller_arrays(case),
            _with_smaller_sizes(definition, case),
            () if is_indexed or definition.generate else _with_one_value(case, findings),
        ):
            smaller = _changed(resolver, case, changes) if changes else None
            if smaller is None or not _is_in_ranges(definition, smaller, case):
                continue
            calls += 1
            if calls > _MOST_CALLS or time.monotonic() > deadline:
                break
            try:
                found = run(smaller)
            except ChecksError:
                continue
            if any(kind in finding.kinds for finding in found):
                case, findings, progress = smaller, found, True
                break
    return case, findings
