"""The few calls that need whole copies: overlap, and layouts that a kernel cannot reach."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from opgen.dtypes import Array, DType
from opgen.runtime import _core
from opgen.runtime.planning import blueprint, feeds, layout
from opgen.signature.call import Call, OutputInfo
from opgen.signature.statics import loaded_dtype

Step = Callable[[], Any]  # compiled, for `_core.without_pause`


def _is_same_view(a: Array, b: Array) -> bool:
    facts = [(v.ctypes.data, v.shape, v.strides, v.itemsize) for v in (a, b)]
    return facts[0] == facts[1]


def overlapping_inputs(call: Call, arguments: Sequence[Any], outs: Sequence[Any]) -> list[int]:
    """The inputs that an `out` would overwrite before they are read."""
    signature = call.signature
    written = [(out, info) for out, info in zip(outs, call.outputs, strict=True) if out is not None]
    return [
        position
        for position, array in enumerate(arguments[: len(signature.inputs)])
        if isinstance(array, np.ndarray)
        and any(
            layout.share_memory(array, out)
            and (signature.whole_kernel or info.per_row or not _is_same_view(array, out))
            for out, info in written
        )
    ]


def copy_of(array: Array) -> Array:
    """A copy that does not write out the axes along which `array` is broadcast."""
    core = array[(*(slice(None) if stride else slice(1) for stride in array.strides), ...)]
    return np.broadcast_to(core.copy(order="K"), array.shape)


def _converted(array: Array, source: DType, target: DType) -> Array:
    native = np.require(array, array.dtype.newbyteorder("="), ["C", "A"])
    if source is target:
        return native
    into = np.empty(native.shape, target.numpy)
    _core.convert(source.code, native, target.code, into)
    return into


def _is_plain(array: Array, order: Sequence[int] | None = None) -> bool:
    return layout.is_dense(array, order) and array.flags.aligned and array.dtype.isnative


def _has_values(call: Call, position: int, loaded: DType) -> bool:
    """Whether an input needs neither converting nor broadcasting."""
    info = call.inputs[call.signature.inputs[position].name]
    return info.operand.dtype is info.promoted is loaded and info.operand.shape == call.domain.shape


def whole_inputs(call: Call, arguments: Sequence[Any]) -> dict[int, DType]:
    """The inputs that a whole kernel cannot take as they are, and the dtype it needs of each."""
    order, needed = layout.element_order(call), {}
    for position, declared in enumerate(call.signature.inputs):
        if declared.name in call.inputs and not declared.per_call:
            loaded = loaded_dtype(call.signature, declared, call.scope)
            if not (_has_values(call, position, loaded) and _is_plain(arguments[position], order)):
                needed[position] = loaded
    return needed


def is_cured_by_copy(call: Call, position: int, given: Any, loaded: DType) -> bool:
    """Whether a whole kernel could take a copy of this input in C order."""
    order = layout.element_order(call)
    return _has_values(call, position, loaded) and given.dtype.isnative and order == sorted(order)


def as_rows(call: Call, position: int, given: Any, loaded: DType) -> Array:
    """An input in the kernel's dtype and the domain's shape, with each row in one run."""
    name = call.signature.inputs[position].name
    info = call.inputs[name]
    source, via = info.operand.dtype, info.promoted
    if source is None:
        feed = feeds.input_feed(call, name, 0, -1, given)
        source, via = feed.stored, feed.via
        given = np.array(feed.value, source.numpy)
    array = np.broadcast_to(given, call.domain.shape).transpose(layout.element_order(call))
    return _converted(_converted(array, source, via), via, loaded)


def _is_turned(call: Call, number: int) -> bool:
    """A whole kernel writes an output that has the inputs' rows as it reads them: row by row."""
    return layout.result_order(call, call.outputs[number], layout.element_order(call)) is not None


def needs_temporary(call: Call, number: int, out: Array | None) -> bool:
    info = call.outputs[number]
    if not call.signature.whole_kernel:
        return out is not None and not blueprint.fits_directly(call, info, out)
    if out is None:
        return _is_turned(call, number)
    return _is_turned(call, number) or info.stored is not info.result or not _is_plain(out)


def temporary(call: Call, number: int) -> tuple[Array, OutputInfo]:
    """An array that the kernel can write in place of an output, and the output as it then is."""
    info, shape = call.outputs[number], call.domain.shape
    if not call.signature.whole_kernel:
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
