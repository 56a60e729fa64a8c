"""Binds an accepted call to a kernel and to its arrays' layouts, for the native side to run."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from opgen.dtypes import DTYPES, FLOAT64, INT64, UINT8, UINT64, Array, DType
from opgen.runtime.kernels import AnyKernel, Code, Kernel, NestKernel, Source
from opgen.runtime.planning import feeds, layout
from opgen.runtime.planning.faults import Faults
from opgen.runtime.planning.feeds import Feed
from opgen.runtime.planning.layout import Dimension, Loop
from opgen.signature import shapes
from opgen.signature.call import Call, OutputInfo
from opgen.signature.domain import Domain, Shape
from opgen.signature.integers import RESIDUE, holds
from opgen.signature.statics import loaded_dtype

ABSENT = 2**31  # the place of an input that a loop nest does not read as an array


class Stream(NamedTuple):
    """An operand. `place` is an argument's position, an output's after those, or ~slot."""

    place: int
    stored: DType
    via: DType
    seen: DType
    swapped: bool = False
    unaligned: bool = False
    widened: bool = False
    slot: int = 0  # of a per-row output


class Result(NamedTuple):
    dtype: np.dtype[Any]
    shape: Shape
    strides: Shape  # empty for C order
    may_alias: bool = False
    bounded: bool = False
    updates: int = -1  # the position of the input that it is


class View(NamedTuple):
    """How an operand of an indexed op lies."""

    shape: Shape = ()
    strides: Shape = ()


class Blueprint(NamedTuple):
    kernel: AnyKernel
    isa: int
    functions: int
    input_count: int
    argument_count: int
    feeds: Sequence[Feed]
    slot_count: int
    count_slot: int
    operands: Sequence[Stream]
    results: Sequence[Result]
    loops: Sequence[Loop]  # none for a whole kernel or a loop nest
    rows: int
    row_length: int
    views: Sequence[View] = ()  # of an indexed op's inputs, and then of its outputs
    faults: Faults | None = None  # of a loop nest


def fits_directly(call: Call, output: OutputInfo, out: Array) -> bool:
    """Whether a compiled body can reach every element of `out` by strides over the domain."""
    if output.per_row:
        sizes = [size for size in call.domain.row_shape(False) if size != 1]
        return layout.is_dense(out) or sizes == [size for size in out.shape if size != 1]
    is_one_row = len(call.outputs) == 1 and call.signature.axis == "all"
    return out.shape == call.domain.shape or is_one_row


class _Binder:
    def __init__(
        self, call: Call, code: Code, arguments: Sequence[Any], outs: Sequence[Any]
    ) -> None:
        self.call, self.code, self.arguments, self.outs = call, code, arguments, outs
        self.positions = {p.name: n for n, p in enumerate(call.signature.parameters)}
        self.feeds: list[Feed] = []
        self.count_slot = -1
        for slot, parameter in enumerate(code.kernel.parameters):
            position = self.positions.get(parameter.name, -1)
            given = arguments[position] if position >= 0 else None
            if parameter.name == "count()":
                self.count_slot = slot
            elif parameter.policy == "residue":
                self.residue(parameter.name, slot)
            elif parameter.name in call.inputs:
                self.feeds.append(feeds.input_feed(call, parameter.name, slot, position, given))
            else:
                self.feeds.append(feeds.attr_feed(call, parameter, slot, position, given))
        self.slot_count = getattr(code.kernel, "call_slots", len(code.kernel.parameters))

    def blueprint(
        self, streams: Sequence[Stream], results: Sequence[Result], loops: Sequence[Loop]
    ) -> Blueprint:
        domain, signature = self.call.domain, self.call.signature
        # Only its feed checks the range of a later call's scalar, so an unread one needs one too.
        fed = {feed.argument for feed in self.feeds}
        for name, info in self.call.inputs.items():
            position = self.positions[name]
            if type(self.arguments[position]) in (int, float) and position not in fed:
                self.scalar(name, info.compute)
        numbered = zip(results, signature.updated_positions, strict=False)
        updated = [result._replace(updates=position) for result, position in numbered]
        return Blueprint(
            *self.code,
            input_count=len(signature.inputs),
            argument_count=len(signature.parameters),
            feeds=self.feeds,
            slot_count=self.slot_count,
            count_slot=self.count_slot,
            operands=streams,
            results=[*updated, *results[len(updated) :]],
            loops=loops,
            rows=math.prod(domain.row_shape(False)),
            row_length=domain.count,
        )

    def scalar(self, name: str, loaded: DType) -> Stream:
        position, slot = self.positions[name], self.slot_count
        self.slot_count += 1
        feed = feeds.input_feed(self.call, name, slot, position, self.arguments[position])
        self.feeds.append(feed)
        return Stream(~slot, feed.seen, feed.seen, feed.seen, widened=loaded.is_narrow)

    def residue(self, name: str, slot: int) -> None:
        call, position = self.call, self.positions[name]
        given, info = self.arguments[position], call.inputs.get(name)
        if given is None:  # an attr that `defaults` gave its value
            given, position = call.scope[name], -1
        is_long = type(given) is int and abs(given) > 2**64 and not holds(FLOAT64, given)
        if is_long and getattr(self.code.kernel, "discrete", False):
            cause = f"{name} has {given.bit_length()} bits, and only 64 can be kept exact here"
            call.refuse(f"{cause}; to round it, pass a float")
        self.feeds.append(feeds.residue_feed(slot, position, given, info and info.operand.dtype))

    def is_streamed(self, source: Source) -> bool:
        operand = self.call.inputs[source.name].operand
        return operand.ndim > 0 and (not source.is_residue or operand.dtype in (INT64, UINT64))

    def source(self, source: Source) -> Stream:
        info, position = self.call.inputs[source.name], self.positions[source.name]
        loaded, array = DTYPES[source.dtype], self.arguments[position]
        if self.is_streamed(source):
            assert info.operand.dtype is not None
            irregular = not array.dtype.isnative, not array.flags.aligned
            via = RESIDUE if source.is_residue else info.via
            return Stream(position, info.operand.dtype, via, loaded, *irregular)
        if not source.is_residue:
            return self.scalar(source.name, loaded)
        self.residue(source.name, self.slot_count)
        self.slot_count += 1
        return Stream(-self.slot_count, loaded, loaded, loaded)

    def target(self, number: int, slot: int = 0) -> Stream:
        info, out = self.call.outputs[number], self.outs[number]
        swapped = out is not None and not out.dtype.isnative
        unaligned = out is not None and not out.flags.aligned
        place = len(self.arguments) + number
        return Stream(place, info.stored, info.result, info.result, swapped, unaligned, slot=slot)

    def offset(self, source: Source) -> int:
        if not (source.shift and self.is_streamed(source)):
            return 0
        array = self.arguments[self.positions[source.name]]
        length = self.call.domain.length_stride(source.name, array.shape, array.strides)
        return source.shift * length

    def row_strides(self, number: int) -> Shape:
        """A per-row output's strides over the domain's axes."""
        kept, out = self.call.domain.row_shape(keepdims=True), self.outs[number]
        if out is None or layout.is_dense(out):
            strides = layout.dense_strides(kept, self.call.outputs[number].dtype.itemsize)
            return layout.broadcast_strides(kept, strides, len(kept))
        steps = iter([s for s, size in zip(out.strides, out.shape, strict=True) if size != 1])
        return tuple([0 if size == 1 else next(steps) for size in kept])

    def compiled(self, kernel: Kernel, any_shape: bool) -> Blueprint:
        call, outs = self.call, self.outs
        per_element = [n for n, output in enumerate(call.outputs) if not output.per_row]
        per_row = [n for n, output in enumerate(call.outputs) if output.per_row]
        if per_element and call.outputs[per_element[0]].shape != call.domain.shape:
            shape = call.outputs[per_element[0]].shape  # `out` has the size, in another shape
            call = call._replace(domain=Domain(shape, tuple(range(len(shape)))))
        domain, ndim = call.domain, len(call.domain.shape)
        arrays = {
            n: self.arguments[self.positions[n]] for n, i in call.inputs.items() if i.operand.ndim
        }
        by_name = layout.input_strides(call, {n: (a.shape, a.strides) for n, a in arrays.items()})
        given = {
            n: layout.broadcast_strides(domain.shape, outs[n].strides, ndim)
            for n in per_element
            if outs[n] is not None
        }
        order = layout.element_order(call, [*by_name.values(), *given.values()])
        laid = None if call.forward else order
        fresh = {
            n: layout.dense_strides(domain.shape, call.outputs[n].dtype.itemsize, laid)
            for n in per_element
        }
        results = []
        for n, output in enumerate(call.outputs):
            walked = fresh[n] if layout.result_order(call, output, order) else ()
            results.append(Result(output.dtype, output.shape, walked, not output.per_row))
        streams = [self.source(source) for source in kernel.sources]
        streams += map(self.target, per_element)
        strides = [by_name[s.name] if self.is_streamed(s) else (0,) * ndim for s in kernel.sources]
        strides += [given.get(n, fresh[n]) for n in per_element]
        offsets = [self.offset(source) for source in kernel.sources]
        if any_shape:
            steps = tuple([own.stored.itemsize * (own.place >= 0) for own in streams])
            loops = [Loop([], [Dimension(math.prod(domain.shape), steps)], [0] * len(steps), 0)]
        elif kernel.is_map and len(domain.segments()) == 1:
            loops = [layout.map_loop(domain, strides, order)]
        else:
            count = len(strides)
            strides += map(self.row_strides, per_row)
            streams += map(self.target, per_row, kernel.row_outputs)
            loops = layout.row_loops(domain, strides, count, order, kernel.positional)
        offsets += [0] * (len(streams) - len(offsets))
        loops = [
            own._replace(offsets=[*map(sum, zip(own.offsets, offsets, strict=True))])
            for own in loops
        ]
        return self.blueprint(streams, results, loops)

    def job_results(self) -> list[Result]:
        outputs = self.call.outputs
        return [Result(o.dtype, o.shape, (), bounded=shapes.is_bounded(o.shape)) for o in outputs]

    def whole(self) -> Blueprint:
        """The arrays are already contiguous, with each row in one run."""
        call, streams, views = self.call, [], []
        for position, declared in enumerate(call.signature.inputs):
            is_given = declared.name in call.inputs
            if is_given and declared.per_call:
                streams.append(self.scalar(declared.name, call.inputs[declared.name].compute))
            else:
                streams.append(Stream(position, UINT8, UINT8, UINT8))
            if call.signature.indexed:
                shape = layout.whole_shape(call, declared) if is_given else ()
                views.append(View(shape, (0,) * len(shape)))
        return self.blueprint(streams, self.job_results(), ())._replace(views=views)

    def nest(self, kernel: NestKernel) -> Blueprint:
        """The arrays are already aligned, and of the kernel's dtypes."""
        call, streams, views = self.call, [], []
        for position, declared in enumerate(call.signature.inputs):
            given, info = self.arguments[position], call.inputs.get(declared.name)
            stream, view = Stream(position, UINT8, UINT8, UINT8), View()
            if info is None or declared.per_call:
                stream = stream._replace(place=ABSENT)
            elif info.operand.dtype is None:
                loaded = loaded_dtype(call.signature, declared, call.scope)
                stream = self.scalar(declared.name, loaded)
                self.feeds[-1] = self.feeds[-1]._replace(seen=loaded)
            else:
                view = View(given.shape, given.strides)
            streams.append(stream)
            views.append(view)
        for output, out in zip(call.outputs, self.outs, strict=True):
            dense = layout.dense_strides(output.shape, output.dtype.itemsize) if out is None else ()
            views.append(View(output.shape, dense if out is None else out.strides))
        faults = Faults(call.signature, call.arch, kernel.faults)
        return self.blueprint(streams, self.job_results(), ())._replace(views=views, faults=faults)


def bind(
    call: Call, code: Code, arguments: Sequence[Any], outs: Sequence[Any], any_shape: bool = False
) -> Blueprint:
    binder = _Binder(call, code, arguments, outs)
    if isinstance(code.kernel, Kernel):
        return binder.compiled(code.kernel, any_shape)
    return binder.nest(code.kernel) if isinstance(code.kernel, NestKernel) else binder.whole()
