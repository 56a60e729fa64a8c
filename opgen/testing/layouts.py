"""Puts a call's arrays in memory in a given way, makes the call, and looks for stray writes."""

import ctypes
import math
import mmap
import os
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from opgen.dtypes import Array
from opgen.signature.domain import Shape
from opgen.testing.formats import native

PLAIN = "contiguous"
INPUT_LAYOUTS = ("transposed", "reversed", "strided", "padded", "unaligned", "swapped", "read-only")
OUT_LAYOUTS = INPUT_LAYOUTS[:-1]
# Where `out` lies against an input: its distance in elements, and its own layout.
OVERLAPS = {
    "aliased": (0, PLAIN),
    "one ahead": (1, PLAIN),
    "one behind": (-1, PLAIN),
    "far ahead": (40, PLAIN),
    "mirrored": (0, "reversed"),
}

_GUARD = 256
_FILLER = 0xA5
_ALIGNMENT = 64


class Layout(NamedTuple):
    inputs: tuple[str, ...] = (PLAIN,)  # repeated if there are more inputs
    out: str = PLAIN  # one of OUT_LAYOUTS or OVERLAPS
    shared: tuple[str, int] = ("", 0)  # the input and the output that overlap

    def __str__(self) -> str:
        inputs = f"inputs {' and '.join(self.inputs)}"
        if self.out in OVERLAPS:
            return f"{inputs}, out over {self.shared[0]}: {self.out}"
        return inputs if self.out == PLAIN else f"{inputs}, out {self.out}"


class Request(NamedTuple):
    """A call as plain data, which can be sent to another process."""

    arguments: dict[str, Any]
    input_count: int
    outs: tuple[tuple[Shape, np.dtype[Any]] | None, ...] | None
    arch: str
    layout: Layout = Layout()
    updates: tuple[str, ...] = ()  # the inputs that are the first results; their `outs` are None
    fresh: int = 0  # the results that follow those
    absent: tuple[int, ...] = ()  # where the results have None


class Raised(NamedTuple):
    """An exception, as plain data."""

    types: tuple[str, ...]  # its class and that class's bases
    text: str
    status: int | None = None

    def __str__(self) -> str:
        return f"{self.types[0]}: {self.text}"


class Reply(NamedTuple):
    results: tuple[Array, ...] = ()
    faults: tuple[tuple[str, str], ...] = ()  # the kind of each, and what happened
    raised: Raised | None = None


# Takes the arguments by name, `out` and the arch.
Caller = Callable[[dict[str, Any], Any, str], Any]


def allocate(size: int) -> tuple[Array, int]:
    """A buffer of filler, and where in it `size` bytes of data go."""
    if os.environ.get("OPGEN_TEST_GUARD_PAGES") != "1":
        buffer = np.full(size + 2 * _GUARD + _ALIGNMENT, _FILLER, np.uint8)
        return buffer, _GUARD + -buffer.ctypes.data % _ALIGNMENT
    usable = -(-(size + _GUARD) // mmap.PAGESIZE) * mmap.PAGESIZE
    buffer = np.frombuffer(mmap.mmap(-1, usable + mmap.PAGESIZE), np.uint8)[:usable]
    end, page = ctypes.c_void_p(buffer.ctypes.data + usable), ctypes.c_size_t(mmap.PAGESIZE)
    if ctypes.CDLL(None, use_errno=True).mprotect(end, page, 0):
        raise OSError(ctypes.get_errno(), "cannot protect a guard page")
    buffer[:] = _FILLER
    return buffer, usable - size


def _strides(shape: Shape, itemsize: int, layout: str) -> Shape:
    strides = [0] * len(shape)
    step = itemsize * (3 if layout == "strided" else 1)
    for axis in range(len(shape))[:: 1 if layout == "transposed" else -1]:
        strides[axis] = -step if layout == "reversed" else step
        step *= max(shape[axis], 1) + (layout == "padded")
    return tuple(strides)


def _view(buffer: Array, start: int, shape: Shape, dtype: np.dtype[Any], layout: str) -> Array:
    strides = _strides(shape, dtype.itemsize, layout)
    if layout == "reversed":
        start += max(math.prod(shape) - 1, 0) * dtype.itemsize
    # ml_dtypes' types have no other byte order.
    swaps = layout == "swapped" and dtype.kind in "iuf" and dtype.itemsize > 1
    return np.ndarray(shape, dtype.newbyteorder() if swaps else dtype, buffer, start, strides)


def _store(view: Array, array: Array) -> None:
    bits = array.view(f"u{array.itemsize}")
    view.view(bits.dtype)[...] = bits if view.dtype.isnative else bits.byteswap()


class _Memory:
    """The buffers of one call."""

    def __init__(self) -> None:
        self.buffers: list[tuple[str, Array]] = []

    def empty(self, name: str, shape: Shape, dtype: np.dtype[Any], layout: str) -> Array:
        reach = zip(shape, _strides(shape, dtype.itemsize, layout), strict=True)
        size = 0 if 0 in shape else sum((n - 1) * abs(step) for n, step in reach) + dtype.itemsize
        buffer, start = allocate(size + (layout == "unaligned"))
        self.buffers.append((name, buffer))
        if layout == "unaligned" and (buffer.ctypes.data + start) % 2 == 0:
            start += 1
        return _view(buffer, start, shape, dtype, layout)

    def copy(self, name: str, array: Array, layout: str) -> Array:
        shape = array.shape
        if layout == "broadcast" and array.size:
            for axis in range(array.ndim):
                first = array.take([0], axis)
                if np.broadcast_to(first, array.shape).tobytes() == array.tobytes():
                    array = first
        view = self.empty(name, array.shape, array.dtype, layout)
        _store(view, array)
        view.flags.writeable = layout != "read-only"
        return np.broadcast_to(view, shape) if layout == "broadcast" else view

    def overlap(
        self, array: Array, shape: Shape, dtype: np.dtype[Any], overlap: str
    ) -> tuple[Array, Array]:
        """An input and an `out` in one buffer."""
        distance, layout = OVERLAPS[overlap]
        shift = distance * max(array.itemsize, dtype.itemsize)
        size = max(array.nbytes, math.prod(shape) * dtype.itemsize) + abs(shift)
        buffer, start = allocate(size + -size % 8)
        self.buffers.append(("out", buffer))
        view = _view(buffer, start + max(-shift, 0), array.shape, array.dtype, PLAIN)
        _store(view, array)
        return view, _view(buffer, start + max(shift, 0), shape, dtype, layout)


def _arrange(request: Request, memory: _Memory) -> tuple[dict[str, Any], list[Array | None]]:
    arguments, layout = dict(request.arguments), request.layout
    overlaps = layout.out in OVERLAPS
    outs: list[Array | None] = []
    for position, out in enumerate(request.outs or ()):
        if out and overlaps and position == layout.shared[1]:
            name = layout.shared[0]
            arguments[name], view = memory.overlap(arguments[name], *out, layout.out)
            outs.append(view)
        else:
            own = PLAIN if overlaps else layout.out
            outs.append(None if out is None else memory.empty("out", *out, own))
    for position, name in enumerate(list(arguments)[: request.input_count]):
        if isinstance(arguments[name], np.ndarray) and name != layout.shared[0]:
            own = layout.inputs[position % len(layout.inputs)]
            is_unfit = name in request.updates and own not in OUT_LAYOUTS
            arguments[name] = memory.copy(name, arguments[name], PLAIN if is_unfit else own)
    return arguments, outs[len(request.updates) :]


def _describe(error: BaseException) -> Raised:
    status = getattr(error, "status", None)
    types = tuple(kind.__name__ for kind in type(error).__mro__)
    return Raised(types, str(error)[:2000], status if type(status) is int else None)


def _collect(
    returned: Any, updated: dict[str, Array], outs: list[Array | None], fresh: int
) -> Reply:
    """An updated input is judged as it lies in memory. A call may leave them all out."""
    items = list(returned) if isinstance(returned, tuple | list) else [returned]
    items = [] if updated and returned is None else items
    items = [None] * len(updated) + items if len(items) == fresh else items
    faults = []
    if outs and len(items) != len(updated) + len(outs):
        items = [None] * (len(updated) + len(outs))
    for position, (name, array) in enumerate(list(updated.items())[: len(items)]):
        item, items[position] = items[position], array
        if array.size and item is not None and not np.may_share_memory(item, array):
            faults.append(("not in place", f"the call returned another array in place of {name}"))
    for position, out in enumerate(outs, len(updated)):
        if out is not None and items[position] is not out:
            faults.append(("out not returned", "the call did not return the `out` it was given"))
            items[position] = out
    results = []
    for item in items:
        if not isinstance(item, np.ndarray | np.generic) or item.dtype.hasobject:
            what = f"the call returned {type(item).__name__}, and not a NumPy array of numbers"
            return Reply((), (("not an array", what),))
        results.append(native(np.asarray(item)))
    return Reply(tuple(results), tuple(faults[:1]))


def _present(returned: Any, absent: tuple[int, ...]) -> Any:
    """What another kernel gives for the gradient of an input that is None does not count."""
    items = returned if isinstance(returned, tuple | list) else [returned]
    return [item for at, item in enumerate(items) if at not in absent] if absent else returned


def perform(caller: Caller, request: Request) -> Reply:
    """Makes the call. Only the results' elements may change, and not those if it raises."""
    memory = _Memory()
    arguments, outs = _arrange(request, memory)
    before = [buffer.tobytes() for _, buffer in memory.buffers]
    updated = {n: arguments[n] for n in request.updates if isinstance(arguments[n], np.ndarray)}
    written = [
        out.view(f"u{out.itemsize}") for out in (*updated.values(), *outs) if out is not None
    ]
    contents = [out.copy() for out in written]
    try:
        out = outs[0] if len(outs) == 1 else tuple(outs) or None
        with np.errstate(all="ignore"):
            returned = caller(arguments, out, request.arch)
    except Exception as error:
        outcome = Reply(raised=_describe(error))
    else:
        outcome = _collect(_present(returned, request.absent), updated, outs, request.fresh)
        for view, content in zip(written, contents, strict=True):
            view[...] = content
    faults = list(outcome.faults)
    for (name, buffer), old in zip(memory.buffers, before, strict=True):
        if buffer.tobytes() == old:
            continue
        if name in updated:
            what = (
                "raised, but had written to" if outcome.raised else "wrote beside the elements of"
            )
            faults.append(("input changed", f"the call {what} {name}"))
        elif name != "out":
            faults.append(("input changed", f"the call wrote to its input {name}, or beside it"))
        elif outcome.raised:
            faults.append(("out touched", "the call raised, but had written to `out`"))
        else:
            faults.append(("wrote outside out", "the call wrote outside the elements of `out`"))
    return outcome._replace(faults=tuple(faults))
