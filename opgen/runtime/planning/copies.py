"""The few calls that need whole copies: overlap, and layouts that a kernel cannot reach."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from opgen.dtypes import Array, DType
from opgen.runtime import _core
from opgen.runtime.kernels import AnyKernel, Kernel, NestKernel
from opgen.runtime.planning import blueprint, feeds, layout
from opgen.signature.call import Call, OutputInfo
from opgen.signature.domain import Shape
from opgen.signature.statics import loaded_dtype

Step = Callable[[], Any]  # compiled, for `_core.without_pause`


def _is_same_view(a: Array, b: Array) -> bool:
    facts = [(v.ctypes.data, v.shape, v.strides, v.itemsize) for v in (a, b)]
    return facts[0] == facts[1]


def _clashes(call: Call, array: Any, info: OutputInfo, out: Array | None) -> bool:
    """Whether writing `out` would overwrite an input before it is read."""
    if out is None or not isinstance(array, np.ndarray) or not layout.share_memory(array, out):
        return False
    in_step = not (call.signature.whole_kernel or call.signature.indexed or info.per_row)
    return not (in_step and _is_same_view(array, out))


def overlapping_outs(call: Call, arguments: Sequence[Any], outs: Sequence[Any]) -> list[int]:
    """The outs of a loop nest that overlap an input, which may be a far larger table."""
    signature = call.signature
    numbers = range(len(signature.updates), len(outs)) if signature.is_nest else ()
    arrays = arguments[: len(signature.inputs)]
    return [n for n in numbers if any(_clashes(call, a, call.outputs[n], outs[n]) for a in arrays)]


def overlapping_inputs(call: Call, arguments: Sequence[Any], outs: Sequence[Any]) -> list[int]:
    """The inputs that are copied because an `out` or an updated input overlaps them."""
    signature = call.signature
    written = list(zip(call.outputs, outs, strict=True))
    written = written[: len(signature.updates)] if signature.is_nest else written
    return [
        position
        for position, array in enumerate(arguments[: len(signature.inputs)])
        if position not in signature.updated_positions
        and any(_clashes(call, array, *own) for own in written)
    ]


def _core_of(array: Array) -> Array:
    """Without the repeats along the axes on which it is broadcast."""
    return array[(*(slice(None) if stride else slice(1) for stride in array.strides), ...)]


def copy_of(array: Array) -> Array:
    """A copy that does not write out the axes along which `array` is broadcast."""
    return np.broadcast_to(_core_of(array).copy(order="K"), array.shape)


def _converted(array: Array, source: DType, target: DType) -> Array:
    native = np.require(array, array.dtype.newbyteorder("="), ["C", "A"])
    if source is target:
        return native
    into = np.empty(native.shape, target.numpy)
    _core.convert(source.code, native, target.code, into)
    return into


def _is_regular(array: Array) -> bool:
    return array.flags.aligned and array.dtype.isnative


def _is_plain(array: Array, order: Sequence[int] | None = None) -> bool:
    return layout.is_dense(array, order) and _is_regular(array)


def _wanted_shape(call: Call, position: int) -> Shape:
    declared = call.signature.inputs[position]
    own = call.inputs[declared.name].operand.shape
    return own if call.signature.is_nest else layout.whole_shape(call, declared)


def _has_values(call: Call, position: int, loaded: DType) -> bool:
    """Whether an input needs neither converting nor broadcasting."""
    info = call.inputs[call.signature.inputs[position].name]
    is_typed = info.operand.dtype is info.promoted is loaded
    return is_typed and info.operand.shape == _wanted_shape(call, position)


def _is_ready(call: Call, position: int, given: Any, loaded: DType) -> bool:
    signature = call.signature
    has_values = _has_values(call, position, loaded)
    if position in signature.updated_positions:  # it is copied, if at all, as an output
        return has_values or signature.whole_kernel
    if signature.is_nest:
        return type(given) in (bool, int, float) or (has_values and _is_regular(given))
    return has_values and _is_plain(
        given, None if signature.indexed else layout.element_order(call)
    )


def unready_inputs(call: Call, arguments: Sequence[Any]) -> dict[int, DType]:
    """The inputs that a whole kernel or a loop nest cannot take as they are, with their dtypes."""
    signature, needed = call.signature, {}
    if not (signature.whole_kernel or signature.indexed):
        return {}
    for position, declared in enumerate(signature.inputs):
        if declared.name in call.inputs and not declared.per_call:
            loaded = loaded_dtype(signature, declared, call.scope)
            if not _is_ready(call, position, arguments[position], loaded):
                needed[position] = loaded
    return needed


def is_cured_by_copy(call: Call, position: int, given: Any, loaded: DType) -> bool:
    """Whether the kernel could take a copy of this input in C order."""
    order = layout.element_order(call)
    return _has_values(call, position, loaded) and given.dtype.isnative and order == sorted(order)


def readied_bytes(call: Call, position: int, loaded: DType) -> int:
    return math.prod(_wanted_shape(call, position)) * loaded.itemsize


def readied(call: Call, position: int, given: Any, loaded: DType) -> Array:
    """An input in the kernel's dtype. For a whole kernel, each row is also in one run."""
    name, shape = call.signature.inputs[position].name, _wanted_shape(call, position)
    info = call.inputs[name]
    source, via = info.operand.dtype, info.promoted
    if source is None:
        feed = feeds.input_feed(call, name, 0, -1, given)
        source, via = feed.stored, feed.via
        given = np.array(feed.value, source.numpy)
    array = _core_of(given) if call.signature.is_nest else np.broadcast_to(given, shape)
    if not call.signature.indexed:
        array = array.transpose(layout.element_order(call))
    array = _converted(_converted(array, source, via), via, loaded)
    return np.broadcast_to(array, shape) if call.signature.is_nest else array


def _is_turned(call: Call, number: int) -> bool:
    """A whole kernel writes an output that has the inputs' rows as it reads them: row by row."""
    return layout.result_order(call, call.outputs[number], layout.element_order(call)) is not None


def needs_temporary(call: Call, kernel: AnyKernel, number: int, out: Array | None) -> bool:
    info = call.outputs[number]
    if isinstance(kernel, Kernel):
        return out is not None and not blueprint.fits_directly(call, info, out)
    if out is None:
        return _is_turned(call, number)
    if isinstance(kernel, NestKernel):
        return kernel.checks_late or info.stored is not info.result or not _is_regular(out)
    return _is_turned(call, number) or info.stored is not info.result or not _is_plain(out)


def temporary(call: Call, number: int) -> tuple[Array, OutputInfo]:
    """An array that the kernel can write in place of an output, and the output as it then is."""
    info, shape = call.outputs[number], call.domain.shape
    if not (call.signature.whole_kernel or call.signature.indexed):
        own = info._replace(shape=info.shape if info.per_row else shape)
        return np.empty(own.shape, info.dtype.newbyteorder("=")), own
    dtype = info.dtype.newbyteorder("=") if info.stored is info.result else info.result.numpy
    own = info._replace(stored=info.result, dtype=dtype)
    if not _is_turned(call, number):
        return np.empty(info.shape, dtype), own
    order = layout.element_order(call)
    return np.empty([info.shape[axis] for axis in order], dtype).transpose(np.argsort(order)), own


def delivery(written: Array, own: OutputInfo, info: OutputInfo, out: Array) -> Iterator[Step]:
    """The steps that will move a temporary's values to `out`. They allocate nothing."""
    if own.stored is not info.stored:
        into = np.empty_like(written, info.dtype.newbyteorder("="))
        yield partial(_core.convert, own.stored.code, written, info.stored.code, into)
        written = into
    yield partial(np.ndarray.__setitem__, out, ..., written.reshape(out.shape))
