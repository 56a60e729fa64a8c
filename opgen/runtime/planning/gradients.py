"""A call of a backward op: which of its steps run, and how the arrays are viewed for each.

An input's gradient is a sum if the input is broadcast. `split` and `block` end here, as views.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from opgen.dtypes import DTYPES, FLOAT64, Array, DType
from opgen.runtime import _core
from opgen.runtime.kernels import BackwardKernel, NestKernel, StepKernel
from opgen.runtime.library import BuiltOp
from opgen.runtime.planning import copies, layout, operands
from opgen.runtime.planning.prepared import check_memory
from opgen.runtime.planning.steps import Destination, Launcher, Repeat
from opgen.signature import steps as names
from opgen.signature.call import OutputInfo
from opgen.signature.domain import Domain, Segment, Shape
from opgen.signature.model import grad_name

Arrays = dict[str, Any]


def _padded(shape: Shape, ndim: int) -> Shape:
    return (1,) * (ndim - len(shape)) + shape


def _broadcast_axes(shape: Shape, whole: Shape) -> tuple[int, ...]:
    pairs = enumerate(zip(_padded(shape, len(whole)), whole, strict=True))
    return tuple([axis for axis, (own, size) in pairs if own != size])


def _shape(value: Any) -> Shape:
    return getattr(value, "shape", ())


def _gives(step: StepKernel) -> set[str]:
    return {own.name.rstrip("'") for own in step.outputs if not own.name.startswith(names.KEPT)}


class Gradients:
    """It holds no array, so it serves every call that is like the one it was made for."""

    def __init__(
        self, op: BuiltOp, arguments: Sequence[Any], outs: Sequence[Any], wanted: Sequence[bool]
    ) -> None:
        *values, arch = arguments
        self.call = call = operands.resolve(op.resolver, values, arch, outs)
        check_memory(call, outs)
        code = op.code(call)
        assert call.forward is not None and isinstance(code.kernel, BackwardKernel)
        self.code, self.kernel, self.forward = code, code.kernel, call.forward
        signature, parts = self.forward.signature, self.kernel.parts
        self.launcher = Launcher(call, code, {p: n for n, own in parts.items() for p in own})
        self.is_nest = any(isinstance(step.kernel, NestKernel) for step in self.kernel.steps)
        self.declared = {own.name: own for own in signature.inputs}
        self.wanted = {
            name: info
            for name, info, is_wanted in zip(signature.grad, call.outputs, wanted, strict=True)
            if is_wanted and not info.is_absent
        }
        self.owners = {grad_name(p): n for n in signature.grad for p in parts.get(n, [n])}
        self.steps = self._chosen()
        read = {own.name for step in self.steps for own in step.inputs}
        self.needs_results = any(own.name in read for own in signature.outputs)
        self.repeat: Repeat | None = None

    def _is_broadcast(self, name: str) -> bool:
        shape, domain = self.call.scope[name].shape, self.call.domain
        if not self.is_nest:
            is_single = self.declared[name].per_call
            return is_single or bool(_broadcast_axes(domain.share(name, shape), domain.shape))
        axes = self.declared[name].axes
        if self.kernel.moves_axis or self.declared[name].per_call or not axes.leading:
            return False
        return bool(_broadcast_axes(shape[: len(shape) - len(axes.sizes)], self._leading()))

    def _leading(self) -> Shape:
        domain = self.call.domain
        return domain.row_shape(False) if self.kernel.moves_axis else self.call.scope["..."]

    def _misfits(self, step: StepKernel) -> int:
        """How many wanted gradients it sums though they are no sums, or the other way round."""
        owners = {self.owners[own] for own in _gives(step)} & self.wanted.keys()
        return sum(bool(step.sums) != self._is_broadcast(name) for name in owners)

    def _chosen(self) -> list[StepKernel]:
        """The steps that give most of what is wanted and least else, and those that they need."""
        steps, chosen = self.kernel.steps, set[int]()
        waiting = {own for own, name in self.owners.items() if name in self.wanted}
        while waiting:
            name = max(waiting)  # the gradients first, since their steps may keep what is needed
            able = [
                (self._misfits(step), len(_gives(step) - waiting), -len(_gives(step)), n)
                for n, step in enumerate(steps)
                if any(own.name.rstrip("'") == name for own in step.outputs)
            ]
            fresh = min(able)[-1]
            chosen.add(fresh)
            waiting |= {own.name for own in steps[fresh].inputs if own.name.startswith(names.KEPT)}
            waiting -= {own.name.rstrip("'") for n in chosen for own in steps[n].outputs}
        return [steps[n] for n in sorted(chosen)]

    def needs(self) -> tuple[int, int]:
        """The most threads, and the bytes that steps keep for one another."""
        domain = self.call.domain
        kept = {o for step in self.steps for o in step.outputs if o.name.startswith(names.KEPT)}
        shapes = [(domain.row_shape(False) if o.per_row else domain.shape, o.dtype) for o in kept]
        return _core.get_threads(), sum(math.prod(s) * DTYPES[t].itemsize for s, t in shapes)

    def run(
        self,
        values: Sequence[Any],
        outs: Sequence[Any],
        results: Callable[[], Iterable[Any]],
        then: Sequence[copies.Step] = (),
    ) -> list[Any]:
        """`results` runs the forward op. An out is written directly only where that is safe."""
        if self.repeat and not then and (found := self.repeat(values)):
            return found
        signature, count = self.call.signature, len(self.call.signature.inputs)
        arrays = {own.name: value for own, value in zip(signature.inputs, values, strict=False)}
        if self.needs_results:
            arrays.update(zip([own.name for own in self.forward.outputs], results(), strict=True))
        given = dict(zip(self.forward.signature.grad, outs, strict=True))
        made: Arrays = {}
        for name, info in self.wanted.items():
            out = given[name]
            if out is not None and info.stored is info.result and not self.is_nest:
                others = (own for own in values[:count] if isinstance(own, np.ndarray))
                if not any(layout.share_memory(out, own) for own in others):
                    made[name] = out
        (self._by_nests if self.is_nest else self._by_rows)(arrays, values[count:], made)
        if all(out is None for out in outs) and self._takes_arrays_as_they_are():
            self.repeat = self._repeat()
        steps: list[copies.Step] = []
        for name, info in self.wanted.items():
            if given[name] is not None and made[name] is not given[name]:
                own = info._replace(stored=info.result)
                steps += copies.delivery(made[name], own, info, given[name])
        _core.without_pause(tuple, [*steps, *then])
        return [made.get(n) if out is None else out for n, out in given.items()]

    def _takes_arrays_as_they_are(self) -> bool:
        kernel, scope = self.kernel, self.call.scope
        if self.needs_results or kernel.parts or kernel.moves_axis or self.call.domain.pitch:
            return False
        inputs = [own for step in self.steps for own in step.inputs]
        if not self.is_nest:
            is_placed = any(own.name == names.POSITION for own in inputs)
            return not (is_placed or any(step.is_reversed for step in self.steps))
        leading = self._leading()
        return all(
            not step.sums and DTYPES[own.dtype] is self.wanted[owner].result
            for step in self.steps
            for own in step.outputs
            if (owner := self.owners[own.name.rstrip("'")]) in self.wanted
        ) and all(
            (shape := scope[own.name].shape)[: len(shape) - len(own.axes.sizes)] == leading
            for own in inputs
            if own.axes.leading
        )

    def _repeat(self) -> Repeat | None:
        launches = list(self.launcher.launches.values())
        if None in launches or len(launches) != len(self.steps):
            return None
        row = self.call.domain.row_shape(True)
        by_row = [grad_name(o.name) for o in self.forward.outputs if o.per_row and not self.is_nest]
        shapes = {name: self.wanted[name].shape for name in self.wanted}
        return Repeat(self.call, self.steps, launches, dict.fromkeys(by_row, row), shapes)

    def _fresh(self, info: OutputInfo) -> Array:
        return np.empty(info.shape, info.result.numpy)

    def _converted(self, array: Array, source: DType, info: OutputInfo) -> Array:
        if source is not info.result:
            array, wide = self._fresh(info), np.ascontiguousarray(array)
            _core.convert(source.code, wide, info.result.code, array)
        return array.reshape(info.shape)

    def _by_nests(self, arrays: Arrays, attrs: Sequence[Any], made: Arrays) -> None:
        leading, sizes = self._leading(), dict[str, int]()
        axis = self.call.domain.axes[0] if self.kernel.moves_axis and self.call.domain.axes else 0
        if self.kernel.moves_axis:
            per_row = {
                n for o in self.forward.outputs if o.per_row for n in (o.name, grad_name(o.name))
            }
            for name, array in arrays.items():
                if name in per_row:
                    arrays[name] = np.reshape(array, leading)
                elif array is not None and not (
                    name in self.declared and self.declared[name].per_call
                ):
                    if isinstance(array, np.ndarray):
                        arrays[name] = np.moveaxis(np.atleast_1d(array), axis, -1)
                    length = _padded(_shape(arrays[name]), 1)[-1]
                    sizes[names.length_name(name.removeprefix(grad_name("")))] = length
                    sizes[names.length_name(name)] = length
        for number, step in enumerate(self.steps):
            owners = [self.owners[own.name.rstrip("'")] for own in step.outputs]
            shapes = [_padded(_shape(arrays[n]), self.kernel.moves_axis) for n in owners]
            order = list(range(len(leading)))
            if step.sums:
                split = len(shapes[0]) - len(self.declared[owners[0]].axes.sizes)
                summed = _broadcast_axes(shapes[0][:split], leading)
                order.sort(key=summed.__contains__)
                sizes[names.SUMMED_ROWS] = math.prod(leading[own] for own in summed)
                sizes[names.KEPT_ROWS] = math.prod(shapes[0][:split])
                shapes = [(sizes[names.KEPT_ROWS], *shapes[0][split:])]
            for n, own in enumerate(step.outputs):
                named = shapes[n][len(shapes[n]) - len(own.axes.sizes) :]  # type: ignore[union-attr]
                shapes[n] = leading * own.axes.leading + named  # type: ignore[union-attr]
            inputs = [
                _over_rows(arrays[i.name], len(i.axes.sizes), leading, order)
                if i.axes.leading
                else arrays[i.name]
                for i in step.inputs
            ]
            dtypes = [DTYPES[own.dtype] for own in step.outputs]
            to = list(map(Destination, shapes, dtypes))
            domain = Domain(tuple([leading[own] for own in order]), ())
            found = self.launcher.run(number, step, domain, [*inputs, *attrs], to, sizes)
            for name, array, dtype in zip(owners, found, dtypes, strict=True):
                if name in self.wanted:
                    if self.kernel.moves_axis and not self.declared[name].per_call:
                        array = np.ascontiguousarray(np.moveaxis(array, -1, axis))
                    made[name] = self._converted(array, dtype, self.wanted[name])

    def _by_rows(self, arrays: Arrays, attrs: Sequence[Any], made: Arrays) -> None:
        domain, parts = self.call.domain, self.kernel.parts
        per_row = {grad_name(o.name) for o in self.forward.outputs if o.per_row}
        for name in per_row & arrays.keys():
            if isinstance(arrays[name], np.ndarray):
                arrays[name] = arrays[name].reshape(domain.row_shape(True))
        is_plain = not (parts or domain.pitch)
        totals: Arrays = {}
        for step in self.steps:
            for name in {self.owners[own] for own in _gives(step)} & self.wanted.keys():
                if step.sums and (name in made or not is_plain):
                    totals[name] = np.zeros(self.wanted[name].shape)
                elif name not in made and (step.is_reversed or not is_plain):
                    made[name] = self._fresh(self.wanted[name])
        arrays |= {grad_name(name): array for name, array in (made | totals).items()}
        for name, own in parts.items():
            for prefix in ("", grad_name("")) if grad_name(name) in arrays else ("",):
                cut = np.split(arrays[prefix + name], len(own), domain.own_axis())
                arrays.update(zip([prefix + part for part in own], cut, strict=True))
        if not domain.pitch:
            self._segment(0, Domain(domain.shape, domain.axes), arrays, attrs, made)
        for number, segment in enumerate(domain.segments() if domain.pitch else ()):
            single = {name for name, own in self.declared.items() if own.per_call}
            single |= set(map(grad_name, single))
            views = {
                name: own if name in single else _blocks(own, domain, segment, name in per_row)
                for name, own in arrays.items()
            }
            (axis,) = domain.axes
            shape = (*segment.rows[: axis + 1], segment.row[axis], *segment.rows[axis + 1 :])
            self._segment(number, Domain(shape, (axis + 1,)), views, attrs, made)
        for name, total in totals.items():
            array = self._converted(total, FLOAT64, self.wanted[name])
            made.setdefault(name, array)[...] = array

    def _segment(
        self, key: int, domain: Domain, arrays: Arrays, attrs: Sequence[Any], made: Arrays
    ) -> None:
        ndim, sizes = len(domain.shape), {names.ROW_LENGTH: domain.count}
        for number, step in enumerate(self.steps):
            if any(own.name == names.POSITION for own in step.inputs):
                row = [size if axis in domain.axes else 1 for axis, size in enumerate(domain.shape)]
                arrays[names.POSITION] = np.arange(domain.count, dtype=np.int64).reshape(row)
            inputs, own = [arrays[i.name] for i in step.inputs], domain
            if step.sums:
                whole = domain.shape if step.sums == "elements" else domain.row_shape(True)
                shape = _shape(arrays[step.outputs[0].name.removeprefix(grad_name(""))])
                own = Domain(whole, _broadcast_axes(shape * (step.sums == "elements"), whole))
            to = []
            for output in step.outputs:
                shape = own.row_shape(True) if output.per_row else own.shape
                info, array = (
                    self.wanted.get(self.owners.get(output.name, "")),
                    arrays.get(output.name),
                )
                if info is None or (step.sums and array is not None):
                    to.append(Destination(shape, DTYPES[output.dtype]))
                else:
                    to.append(
                        Destination(
                            shape,
                            info.result,
                            None
                            if array is None
                            else array[(None,) * (ndim - array.ndim) + (...,)],
                        )
                    )
            if step.is_reversed:
                single = [i.per_call for i in step.inputs]
                inputs = [
                    a if s else _flipped(a, domain) for a, s in zip(inputs, single, strict=True)
                ]
                to = [d._replace(array=_flipped(d.array, domain)) for d in to]
            found = self.launcher.run((key, number), step, own, [*inputs, *attrs], to, sizes)
            for output, array in zip(step.outputs, found, strict=True):
                name = self.owners.get(output.name)
                if name is None:
                    arrays[output.name] = _flipped(array, domain) if step.is_reversed else array
                elif output.name not in arrays and name in self.wanted:
                    made[name] = array.reshape(self.wanted[name].shape)
                elif step.sums and name in self.wanted:
                    with np.errstate(all="ignore"):
                        arrays[output.name] += array.reshape(arrays[output.name].shape)


def _over_rows(array: Any, named: int, leading: Shape, order: Sequence[int]) -> Any:
    """With all the leading axes, in this order."""
    if not isinstance(array, np.ndarray):
        return array
    shape = leading + array.shape[array.ndim - named :]
    array = array if array.shape == shape else np.broadcast_to(array, shape)
    return array.transpose(*order, *range(len(order), len(shape))) if order else array


def _flipped(array: Any, domain: Domain) -> Any:
    lacking = len(domain.shape) - len(_shape(array))
    axes = [axis - lacking for axis in domain.axes if axis >= lacking]
    return np.flip(array, tuple(axes)) if axes else array


def _blocks(array: Any, domain: Domain, segment: Segment, is_per_row: bool) -> Any:
    """A view of one segment, in which the op's axis has become two: the blocks, and one block."""
    if not _shape(array):
        return array
    (axis,), view = domain.axes, array[(None,) * (len(domain.shape) - array.ndim)]
    first, rows, length = segment.first[axis], segment.rows[axis], segment.row[axis]
    if is_per_row:
        length = 1
    elif view.shape[axis] == domain.count:
        first *= domain.pitch
    else:
        return np.expand_dims(view, axis)
    view = view[(slice(None),) * axis + (slice(first, first + rows * length),)]
    return view.reshape(*view.shape[:axis], rows, length, *view.shape[axis + 1 :])
