"""Turns a call on Dask arrays into a graph of calls on their chunks."""

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

import dask
import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.utils import parse_bytes

from opgen import dtypes
from opgen.dtypes import Array
from opgen.errors import OpTypeError, OpValueError
from opgen.interop import reading
from opgen.interop.chunks import ChunkCall, Chunks, Whole, spanned_shape
from opgen.interop.meaning import is_lazy
from opgen.runtime.kernels import START, Kernel
from opgen.runtime.op import Op
from opgen.runtime.planning.layout import has_rows_of
from opgen.signature.call import OutputInfo
from opgen.signature.shapes import has_leading

Lazy = Any  # a dask.array.Array


def _in_multiples(sizes: Sequence[int], grain: int) -> tuple[int, ...]:
    ends = {int(end) // grain * grain for end in np.cumsum(sizes[:-1])} - {0, sum(sizes)}
    return tuple(map(int, np.diff([0, *sorted(ends), sum(sizes)])))


def _chunk_limit() -> int:
    return int(parse_bytes(dask.config.get("array.chunk-size")))


def _in_runs(chunks: Chunks) -> Chunks:
    """Chunks of about the same size, each of which is one run of the array in C order."""
    shape, room = tuple(map(sum, chunks)), math.prod(map(max, chunks))
    if all(len(own) == 1 for own in chunks[1:]):
        return chunks
    sizes = [max(1, room // math.prod(shape[axis + 1 :])) for axis in range(len(shape))]
    return da.core.normalize_chunks(tuple(sizes), shape)  # type: ignore[no-any-return, unused-ignore]


def _starts(chunks: Chunks) -> Lazy:
    """For each chunk, the position of its first element."""
    corners = np.ix_(*(np.cumsum((0, *own[:-1])) for own in chunks))
    return da.from_array(np.ravel_multi_index(corners, tuple(map(sum, chunks))), 1)


def _meta(ndim: int, dtype: Any) -> Array:
    return np.zeros((0,) * ndim, dtype)


def _chunked(array: Any, chunks: Any) -> Lazy:
    if array.size == 0:  # Dask does not rechunk these
        array = np.empty(array.shape, array.dtype)
    return array.rechunk(chunks) if is_lazy(array) else da.from_array(array, chunks)


def _item(tuples: Lazy, number: int, chunks: Chunks, dtype: Any) -> Lazy:
    """One member of each chunk's tuple of results. Axes beyond those of `tuples` are new."""
    axes = tuple(range(len(chunks)))
    return da.blockwise(
        operator.getitem,
        axes,
        *(tuples, axes[: tuples.ndim], number, None),
        new_axes={axis: chunks[axis] for axis in axes[tuples.ndim :]},
        adjust_chunks=dict(enumerate(chunks)),
        align_arrays=False,
        meta=_meta(len(axes), dtype),
    )


class _TaskGraph:
    def __init__(self, op: Op, arguments: Sequence[Any]) -> None:
        self.op, signature = op, op.built.signature
        self.inputs, count = signature.inputs, len(signature.inputs)
        *plain, _, self.arch = op.normalised([*[None] * count, *arguments[count:]])
        self.arrays: dict[str, Any] = {}
        for position, declared in enumerate(self.inputs):
            given = arguments[position]
            plain[position] = value = given if is_lazy(given) else reading.as_input(given)
            if is_lazy(value) or isinstance(value, np.ndarray):
                if math.isnan(value.size):
                    self.refuse(f"{declared.name} has unknown sizes; call compute_chunk_sizes()")
                self.arrays[declared.name] = value
                plain[position] = Whole(tuple(map(int, value.shape)), value.dtype)
        self.job = ChunkCall(op.function, tuple(plain), self.arch)
        self.call, code = self.job.resolve()
        self.kernel, self.domain = code.kernel, self.call.domain
        self.axes = tuple(range(len(self.domain.shape)))
        self.per_call = [i.name for i in self.inputs if i.per_call and i.name in self.arrays]

    def refuse(self, text: str) -> NoReturn:
        raise OpValueError(f"{self.op.function.__name__}: {text} (arch {self.arch})")

    def check_shapes(self) -> None:
        signature, cannot = self.call.signature, "cannot run on Dask arrays"
        if signature.sized_by_data:
            self.refuse(f"{cannot}, since the sizes of its results depend on the data")
        spanned = spanned_shape(self.call, {name: v.shape for name, v in self.arrays.items()})
        alike = all(own.per_row or has_rows_of(self.call, own) for own in self.call.outputs)
        if not signature.indexed and not (alike and self.domain.shape == spanned):
            self.refuse(f"{cannot}, since its results' shapes are not those of its inputs")

    def given_chunks(self) -> Chunks:
        """Along each axis, the chunks of the input that is cut the finest there."""
        chunks = [(size,) for size in self.domain.shape]
        for name, array in self.arrays.items():
            if is_lazy(array) and name not in self.per_call:
                for axis, own in enumerate(array.chunks, len(chunks) - array.ndim):
                    if sum(own) == self.domain.shape[axis] > 1 and len(own) > len(chunks[axis]):
                        chunks[axis] = own
        return tuple(chunks)

    def with_whole_rows(self, given: Chunks) -> Chunks:
        """Other axes are cut finer if whole rows would make a chunk larger than Dask's limit."""
        domain = self.domain
        chunks = tuple((sum(own),) if a in domain.axes else own for a, own in enumerate(given))
        widest = max((array.dtype for array in self.arrays.values()), key=lambda t: t.itemsize)
        limit = _chunk_limit()
        if chunks == given or math.prod(map(max, chunks)) * widest.itemsize <= limit:
            return chunks
        wanted = tuple(-1 if axis in domain.axes else "auto" for axis in self.axes)
        return da.core.normalize_chunks(wanted, domain.shape, limit, widest)  # type: ignore[no-any-return, unused-ignore]

    def choose_chunks(self) -> tuple[Chunks, bool]:
        """The domain's chunks, and whether they cut a row, so that partials must be joined."""
        domain, signature, kernel = self.domain, self.call.signature, self.kernel
        whole, given = tuple((size,) for size in domain.shape), self.given_chunks()
        if 0 in domain.shape:
            return whole, False
        has_rows = bool(domain.row_shape(False))
        if signature.whole_kernel and has_rows and not signature.independent_rows:
            if given != whole and max(v.nbytes for v in self.arrays.values()) > _chunk_limit():
                self.refuse(
                    "cannot run chunk by chunk on a Dask array, since its kernel may look across "
                    "rows; if it does not, set `rows: independent` in its spec, or else use "
                    "rechunk(-1)"
                )
            return whole, False
        if domain.grain:
            (axis,) = domain.axes
            if len(aligned := _in_multiples(given[axis], domain.grain)) == 1:
                return self.with_whole_rows(given), False
            return (*given[:axis], aligned, *given[axis + 1 :]), False
        if isinstance(kernel, Kernel) and kernel.is_map:
            return given, False
        given = tuple(
            tuple(filter(None, own)) if axis in domain.axes else own
            for axis, own in enumerate(given)
        )
        if all(len(given[axis]) == 1 for axis in domain.axes):
            return given, False
        is_one_row = math.prod(domain.row_shape(False)) == 1
        if is_one_row and isinstance(kernel, Kernel) and kernel.divisible:
            counts = any(parameter.name == START for parameter in kernel.parameters)
            return _in_runs(given) if counts else given, True
        axis_attr = signature.axis if isinstance(signature.axis, str) else None
        if axis_attr == "all" or (axis_attr and self.call.scope[axis_attr] is None):
            self.refuse(
                "cannot run chunk by chunk on a Dask array, since it needs the whole array at "
                "once; if that fits on one worker, use rechunk(-1)"
            )
        return self.with_whole_rows(given), False

    def indexed(self, names: Iterable[str], chunks: Chunks) -> list[Any]:
        """Arrays in step with the domain's chunks, each followed by its indices for blockwise."""
        pairs: list[Any] = []
        for name in names:
            array = self.arrays[name]
            axes = self.axes[len(self.axes) - array.ndim :]
            indices = axes
            if name in self.per_call:
                wanted: Any = -1
                indices = tuple(range(-array.ndim, 0))  # not the domain's
            else:
                sizes = zip(axes, array.shape, strict=True)
                wanted = tuple(chunks[a] if sum(chunks[a]) == n else (n,) for a, n in sizes)
            pairs += [_chunked(array, wanted), indices]
        return pairs

    def tuples(self, method: Any, axes: tuple[int, ...], pairs: list[Any]) -> Lazy:
        """An array whose every chunk is the tuple that `method(*chunks)` returns."""
        function, job = self.op.function, self.job
        what = function.__module__, self.op.built.table.digest, job.arguments, job.arch
        # Dask's token of a dtype leaves out the format of its codes.
        formats = [str(dtypes.from_numpy(array.dtype)) for array in self.arrays.values()]
        token = tokenize(what, formats, method.__name__, pairs)
        return da.blockwise(
            method,
            axes,
            *pairs,
            name=f"{function.__name__}-{token}",
            concatenate=True,
            align_arrays=False,
            meta=_meta(len(axes), object),
        )

    def output(self, tuples: Lazy, number: int, info: OutputInfo, chunks: Chunks) -> Lazy:
        if not info.per_row:
            pairs = zip(chunks, info.shape, strict=True)
            sized = tuple(own if sum(own) == size else (size,) for own, size in pairs)
            return _item(tuples, number, sized, info.dtype)
        domain = self.domain
        kept = tuple(
            tuple(map(domain.rows_in, own)) if axis in domain.axes else own
            for axis, own in enumerate(chunks)
        )
        rows = _item(tuples, number, kept, info.dtype)
        if rows.shape != info.shape:
            rows = rows.squeeze(tuple(axis for axis in domain.axes if rows.shape[axis] == 1))
        return rows.reshape(info.shape)

    def results(self) -> list[Lazy]:
        self.check_shapes()
        chunks, is_partial = self.choose_chunks()
        outputs = self.call.outputs
        starts = [_starts(chunks), self.axes] if is_partial else [None, None]
        tuples = self.tuples(self.job.run, self.axes, starts + self.indexed(self.arrays, chunks))
        if not is_partial:
            return [self.output(tuples, n, info, chunks) for n, info in enumerate(outputs)]
        assert isinstance(self.kernel, Kernel)
        per_element = [info for info in outputs if not info.per_row]
        found = {o.name: self.output(tuples, n, o, chunks) for n, o in enumerate(per_element)}
        grid = (*((1,) * len(own) for own in chunks), (len(self.kernel.passes[0].totals),))
        partials = _item(tuples, len(per_element), grid, np.uint64)
        pairs = [partials, tuple(range(len(grid))), *self.indexed(self.per_call, chunks)]
        joined = self.tuples(self.job.join, (), pairs)
        for number, info in enumerate(info for info in outputs if info.per_row):
            found[info.name] = _item(joined, number, tuple((n,) for n in info.shape), info.dtype)
        return [found[info.name] for info in outputs]


class _IndexedGraph(_TaskGraph):
    """Chunks part the leading axes. Each has the named axes whole."""

    def leading_axes(self, name: str) -> range:
        """Those of the domain that an input has."""
        declared = next(own for own in self.inputs if own.name == name)
        count = self.arrays[name].ndim - len(declared.axes.sizes)
        ndim = len(self.domain.shape)
        return range(ndim - count * has_leading(self.call.signature, declared), ndim)

    def given_chunks(self) -> Chunks:
        chunks = [(size,) for size in self.domain.shape]
        for name, array in self.arrays.items():
            pairs = zip(self.leading_axes(name), getattr(array, "chunks", ()), strict=False)
            for axis, own in pairs:
                if sum(own) == self.domain.shape[axis] > 1 and len(own) > len(chunks[axis]):
                    chunks[axis] = own
        return tuple(chunks)

    def leading_chunks(self) -> Chunks:
        """Empty if the op needs its arrays whole."""
        signature, given = self.call.signature, self.given_chunks()
        shapes = [output.axes for output in signature.outputs_of(self.call.special)]
        if signature.independent_rows and all(own and own.leading for own in shapes):
            return () if 0 in self.domain.shape else given
        is_cut = any(is_lazy(array) and array.npartitions > 1 for array in self.arrays.values())
        if is_cut and max(array.nbytes for array in self.arrays.values()) > _chunk_limit():
            advice = (
                "`rows: independent` in its spec says that it does not; or "
                * signature.whole_kernel
            )
            self.refuse(
                "cannot run chunk by chunk on a Dask array, since it may look across the leading "
                f"axes; {advice}use rechunk(-1)"
            )
        return ()

    def results(self) -> list[Lazy]:
        self.check_shapes()
        chunks = self.leading_chunks()
        pairs: list[Any] = [None, None]
        for name, array in self.arrays.items():
            axes = self.leading_axes(name) if chunks else range(0)
            sizes = zip(axes, array.shape, strict=False)
            wanted = [chunks[axis] if sum(chunks[axis]) == n else (n,) for axis, n in sizes]
            wanted += [(size,) for size in array.shape[len(axes) :]]
            pairs += [_chunked(array, tuple(wanted)), (*axes, *range(len(axes) - array.ndim, 0))]
        tuples = self.tuples(self.job.run, self.axes[: len(chunks)], pairs)
        return [
            _item(tuples, n, (*chunks, *((size,) for size in own.shape[len(chunks) :])), own.dtype)
            for n, own in enumerate(self.call.outputs)
        ]


def call(op: Op, arguments: Sequence[Any]) -> Any:
    """A call in which some input is a Dask array. Every check runs now; no element is read."""
    if arguments[-2] is not None:
        raise OpTypeError(
            f"{op.function.__name__}: out cannot be used with Dask arrays, whose results are "
            "lazy; use dask.array.store"
        )
    signature = op.built.signature
    if signature.forward:
        raise OpTypeError(
            f"{signature.name}: a backward op takes no Dask arrays; compute them first"
        )
    if signature.updates:
        raise OpTypeError(
            f"{signature.name}: it updates {signature.updates[0]} in place, so it cannot take "
            "Dask arrays, which are lazy; compute them first"
        )
    results = (_IndexedGraph if signature.indexed else _TaskGraph)(op, arguments).results()
    return op.result_type(*results) if op.result_type else results[0]
