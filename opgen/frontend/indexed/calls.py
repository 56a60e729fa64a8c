"""Calls of other ops from an indexed body. Each kind of op takes whole values in its own way."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from opgen.dtypes import INT64
from opgen.frontend import calls
from opgen.frontend.faults import BodyError, NeedsArrays
from opgen.frontend.indexed.arrays import Arrays, Target
from opgen.frontend.indexed.expressions import Terms
from opgen.frontend.indexed.own_backward import with_own_backward
from opgen.frontend.indexed.shapes import ArrayCallee, is_one
from opgen.frontend.indexed.statements import IndexedFrame
from opgen.frontend.lower import Frame, Session
from opgen.frontend.program import OtherOp, Program
from opgen.frontend.reductions import REDUCTIONS
from opgen.frontend.rows import Ranges
from opgen.frontend.values import Number
from opgen.graph.indexed import KernelCall, Range
from opgen.graph.nodes import Node
from opgen.signature.integers import EXACT
from opgen.signature.model import Output, Rule
from opgen.signature.scope import Symbol
from opgen.signature.statics import Variant, static_names, variant_value


def call_op(caller: Frame, op: OtherOp, given: dict[str, Any]) -> Any:
    assert isinstance(caller, IndexedFrame)
    signature = op.spec.signature
    has_generator = any(isinstance(value, Terms) for value in given.values())
    arrays = {name: caller.as_array(value) for name, value in given.items()}
    with calls.entering(caller, op) as program:
        bind = functools.partial(ArrayCallee, caller, program, arrays)
        callee = bind()
        if has_generator and not (program.is_indexed or callee.row_places(64)):
            reduction = f"reduce_{signature.name}"
            hint = f"write {reduction}, or " * (reduction in REDUCTIONS) + "give it the axis -1"
            raise BodyError(f"{signature.name} would take in the leading axes too", hint)
        is_by_rows = not (signature.whole_kernel or program.is_indexed or signature.updates)
        if signature.whole_kernel:
            results = _kernel(program, callee)
        elif not is_by_rows:
            results = _indexed(caller, program, callee)
        else:
            try:
                results = _by_rows(caller, program, callee)
            except NeedsArrays:
                results, is_by_rows = _indexed(caller, program, callee := bind()), False
        own = program.backward if caller.build.for_gradient else None
        is_elementwise = (
            signature.whole_kernel and signature.axis == "all" and not signature.indexed
        )
        if own and is_elementwise and not own.is_indexed:
            results = calls.with_backward(caller, program, callee, results)
        elif own and (own.is_indexed or not is_by_rows):
            results = with_own_backward(caller, program, bind(), results, _indexed)
        results = calls.with_checks(callee, results)
    return results[0] if len(results) == 1 else results


def _product(memory: Arrays, sizes: Sequence[Node]) -> Node:
    times = functools.partial(memory.graph.apply, "multiply")
    return functools.reduce(times, sizes) if sizes else memory.size("1")


def _all_of(callee: ArrayCallee) -> list[Range]:
    """What a row takes in beyond the named axes, if it takes in every axis."""
    memory, name = callee.memory, callee.signature.name
    if sum(own.axes.leading for own in memory.signature.inputs) > 1 and callee.leading:
        cause = f"{name} would take in the leading axes, which here are broadcast"
        raise BodyError(cause, "give it an axis, or name all the axes")
    return [memory.row] if callee.leading else []


def _split(callee: ArrayCallee, program: Program) -> None:
    """Gives the parts of each split input their values."""
    memory = callee.memory
    for name, parts in program.spec.parts.items():
        whole, shape = callee.values[name], callee.shapes[name]
        (place,) = callee.row_places(len(shape)) or [-1]
        source = memory.source(shape[place])
        cause = f"{callee.signature.name} needs an axis that is a multiple of {len(parts)}"
        memory.rules.append(Rule(f"({source}) % {len(parts)} == 0", cause))
        sizes = list(shape)
        sizes[place] = memory.size(f"({source}) // {len(parts)}")
        for number, part in enumerate(parts):
            subscripts: list[Node] = list(memory.axes(sizes))
            shift = memory.graph.apply("multiply", number, sizes[place])
            subscripts[place] = memory.graph.apply("add", subscripts[place], shift)
            callee.values[part] = memory.at(whole, subscripts, shape)
        callee.values[name] = callee.values[parts[0]]


def _by_rows(caller: IndexedFrame, program: Program, callee: ArrayCallee) -> tuple[Any, ...]:
    memory, signature, graph = caller.memory, callee.signature, caller.memory.graph
    if any(attr.takes_over for attr in signature.attrs):
        raise BodyError(f"{signature.name} moves its arguments about, and cannot be inlined")
    _split(callee, program)
    shape = memory.shape(callee.spanning())
    if not signature.inputs:
        shape = callee.written_shape(signature.outputs[0])[1]
    axes: list[Any] = list(memory.axes(shape))
    subscripts, places, ranges = list(axes), list[int](), list[Range]()
    try:
        found = callee.row_places(len(shape))
        places = list(range(-len(shape), 0)) if found is None else found
        ranges = [*(_all_of(callee) if found is None else []), *(axes[p] for p in places)]
        if not ranges or (found is None and callee.outer() not in ([], [memory.row])):
            raise BodyError(f"{signature.name} works along rows, so it takes whole arrays")
    except BodyError as error:
        callee.no_rows = error
    callee.count = _product(memory, [own.count for own in ranges])
    by_element: dict[Node, Node] = {}
    by_row: dict[Node, Node] = {}
    if pitch := signature.geometry.pitch:
        if callee.no_rows or len(ranges) != 1:
            raise callee.no_rows or BodyError(f"{signature.name} cuts one axis into blocks")
        size, length = callee.size(str(pitch)), memory.source(callee.count)
        memory.rules.append(Rule(f"{memory.source(size)} >= 1", "a block needs a length from 1 up"))
        blocks = memory.size(f"-(-({length}) // ({memory.source(size)}))")
        block = memory.range(blocks, "block")
        first = graph.apply("multiply", size, block)
        left = graph.apply("min", size, graph.apply("subtract", callee.count, first))
        place, ranges = places[0], [memory.range(left, "i")]
        subscripts[place] = graph.apply("add", first, ranges[0])
        by_row = {block: memory.axis(place, blocks)}
        by_element = {
            block: graph.apply("quotient", axes[place], size),
            ranges[0]: graph.apply("modulo", axes[place], size),
        }
    for declared in callee.given_inputs():
        for name in program.spec.parts.get(declared.name, (declared.name,)):
            callee.values[name] = memory.at(callee.values[name], subscripts, shape)
    rows = Ranges(memory.substitute, tuple(ranges) or (memory.row,))
    session = Session(calls.inline_op, caller.build, memory.signature, callee.axis, may_index=True)
    with caller.over(rows):
        results = calls.by_case(replace(caller, session=session), program, callee)

    def whole(value: Any, output: Output) -> Any:
        is_per_row = rows.is_reduced and memory.varies(value).isdisjoint(ranges)
        if not is_per_row:
            return memory.shaped(memory.replaced(value, by_element), axes)
        kept = [axis for axis in axes if axis.place not in places]
        value = memory.shaped(memory.replaced(value, by_row), [*kept, *by_row.values()])
        if pitch or callee.scope.get("keepdims") is True:
            ones = [memory.axis(place, memory.size("1")) for place in places if not pitch]
            return memory.shaped(value, ones)
        sizes = [axis.count for axis in kept]
        value = memory.replaced(value, dict(zip(kept, memory.axes(sizes), strict=True)))
        return _regrouped(callee, output, value, sizes)

    return tuple(map(whole, results, signature.outputs))


def _regrouped(callee: ArrayCallee, output: Output, value: Any, sizes: Sequence[Node]) -> Any:
    """A per-row result, in the shape that its op declares."""
    wanted = callee.written_shape(output, sizes)[1] if output.shape else sizes
    if len(wanted) != len(sizes) and not all(map(is_one, [*wanted, *sizes])):
        raise BodyError(f"{callee.signature.name} regroups its rows, and cannot be inlined")
    return callee.memory.shaped(value, callee.memory.axes(wanted)) if not sizes else value


def _indexed(caller: IndexedFrame, program: Program, callee: ArrayCallee) -> tuple[Any, ...]:
    """Its `...` stands for the caller's, and for any named axes that it does not name itself."""
    memory, signature = caller.memory, callee.signature
    extra: dict[int, Range] = {}  # by their places before the axes that it names
    for declared in callee.given_inputs():
        shape, rank = callee.shapes[declared.name], len(declared.axes.sizes)
        if declared.per_call:
            continue
        named = [callee.size(source) for source in declared.axes.sizes]
        places: list[Node] = []
        for place, size in enumerate(shape[: len(shape) - rank], rank - len(shape)):
            if not is_one(size):
                memory.agree(extra.setdefault(place, memory.range(size, "i")).count, size)
            places.append(memory.size("0") if is_one(size) else extra[place])
        element = memory.at(callee.values[declared.name], [*places, *memory.axes(named)], shape)
        callee.values[declared.name] = memory.shaped(element, memory.axes(named))
    outer, targets = tuple(callee.outer()), dict[str, Target]()
    for output in signature.outputs:
        if output.updated:
            targets[output.name] = _updated(caller, callee, output.name)
        elif output.axes is None:
            raise BodyError(f"the rank of {output.name} is not known until the call")
        else:
            sizes, dtype = list(map(callee.size, output.axes.sizes)), callee.scope[output.dtype]
            name = f"{signature.name}.{output.name}"
            targets[output.name] = memory.temporary(name, dtype, outer, sizes)
    callers, look_up = caller.entering(signature.name), callee.values.__getitem__
    frame = IndexedFrame(caller.session, program, look_up, None, callers=callers, memory=memory)
    frame = replace(frame, targets=targets, outer=outer)
    if signature.specials:
        for target in targets.values():
            memory.fill(target)
    guards: tuple[Node, ...] = caller.guards if signature.updates else ()
    with caller.over(memory.no_rows):
        for special, condition in calls.cases(caller, program, callee):
            own = guards if condition is True else (*guards, condition)
            replace(frame, names={}, guards=own).finish(program.body(special).statements)
            guards += () if condition is True else (caller.negated(condition),)

    def whole(target: Target) -> Any:
        rank = len(target.sizes)
        moved: dict[Node, Node] = {
            axis: memory.axis(place - rank, axis.count) for place, axis in extra.items()
        }
        return memory.replaced(memory.read(target), moved)

    return tuple(map(whole, targets.values()))


def _updated(caller: IndexedFrame, callee: ArrayCallee, name: str) -> Target:
    given, op = callee.given[name], callee.signature.name
    rank = next(len(own.axes.sizes) for own in callee.signature.inputs if own.name == name)
    is_plain = caller.block is None and callee.outer() in ([], [caller.memory.row])
    is_plain &= len(callee.shapes[name]) == rank
    for target in caller.targets.values():
        if is_plain and target.is_filled and caller.memory.read(target) is given:
            return target
    cause = f"{op} changes its argument {name}, so that must be a whole array that this op changes"
    raise BodyError(
        cause, "list it under `updates`, with the axes it has there; call outside any `for`"
    )


def _kernel(program: Program, callee: ArrayCallee) -> tuple[Any, ...]:
    """Its inputs and its results pass through temporaries, which hold each row in one run."""
    memory, signature, scope = callee.memory, callee.signature, callee.scope
    if (
        any(callee.settled(own.when) is not False for own in signature.specials)
        or signature.updates
    ):
        raise BodyError(f"{signature.name} has a kernel with special cases or updates")
    outer = callee.outer()
    shape = [] if signature.indexed else memory.shape(callee.spanning())
    places = [] if signature.indexed else callee.row_places(len(shape))
    along = list(range(-len(shape), 0)) if places is None else places
    order = [place for place in range(-len(shape), 0) if place not in along] + along
    across = [own.count for own in outer] + [shape[p] for p in order[: len(order) - len(along)]]
    callee.count = _product(memory, [shape[place] for place in along])
    if places is None and outer == _all_of(callee):
        across, callee.count = [], _product(memory, [*across, callee.count])
    elif outer not in ([], [memory.row]) and not (signature.independent_rows and places):
        raise BodyError(f"{signature.name} has a kernel of its own, so it takes whole arrays")

    def temporary(name: str, dtype: Any, leading: bool, sizes: Sequence[Node]) -> Target:
        turned = [sizes[place] for place in order] if len(sizes) == len(order) else sizes
        return memory.temporary(f"{signature.name}.{name}", dtype, outer * leading, turned)

    inputs: list[str | None] = []
    for declared in signature.inputs:
        value = callee.values[declared.name]
        is_own = signature.indexed or declared.per_call
        if value is not None:
            sizes = memory.shape(value) if is_own else shape
            leading = not is_own or memory.row in memory.varies(value)
            target = temporary(declared.name, callee.build.typed(value).dtype, leading, sizes)
            if is_own and not leading and memory.varies(value).intersection(outer):
                raise BodyError(f"{declared.name} of {signature.name} must be one value")
            memory.store(target, value, sizes, order if len(sizes) == len(order) else None)
        inputs.append(None if value is None else target.array.name)
    outputs = []
    for output in signature.outputs:
        leading, sizes = callee.written_shape(output) if output.shape else (True, shape)
        is_batched = leading or not callee.leading
        outputs.append((temporary(output.name, scope[output.dtype], is_batched, sizes), sizes))
    _run(program, callee, _product(memory, across), inputs, [own for own, _ in outputs])

    def whole(target: Target, sizes: Sequence[Node]) -> Any:
        axes: Sequence[Node] = memory.axes(sizes)
        turned = [axes[place] for place in order] if len(sizes) == len(order) else axes
        return memory.whole(target.array, [*target.outer, *turned])

    return tuple(whole(*own) for own in outputs)


def _run(
    program: Program,
    callee: ArrayCallee,
    rows: Node,
    inputs: Sequence[str | None],
    outputs: Sequence[Target],
) -> None:
    signature, scope, build = callee.signature, callee.scope, callee.build
    parameters: dict[str, Node] = {}
    for attr in signature.attrs:
        if attr.kind == "enum" and scope[attr.name] is not None:
            parameters[attr.name] = build.graph.constant(
                attr.choices.index(scope[attr.name]), INT64
            )
    for name in (*(attr.name for attr in signature.attrs), *signature.size_names):
        if isinstance(callee.values[name], Number | bool):
            parameters[name] = build.typed(callee.values[name])
    if any(value.varies for value in parameters.values()):
        raise BodyError(f"the attrs of {signature.name} must be the same throughout the call")
    scope[EXACT] = False
    for declared in callee.given_inputs():
        scope[declared.name] = Symbol(dtype=scope[declared.dtype])
    statics = {name: variant_value(signature, scope, name) for name in static_names(signature)}
    assert callee.count is not None
    values, names = (rows, callee.count, *parameters.values()), [own.array.name for own in outputs]
    variant = Variant(None, scope)
    call = KernelCall(values, program.spec, variant, statics, (*parameters,), (*inputs,), (*names,))
    callee.memory.commit(call)
