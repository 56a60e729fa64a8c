"""What a worker does with one chunk of a larger call.

The whole call is resolved again, and only then cut down, so that its special case, its size
names and `count()` are those of the whole arrays.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from opgen.dtypes import DTYPES, UINT8, Array, from_numpy
from opgen.errors import OpTypeError
from opgen.interop import reading, transport
from opgen.runtime import _core
from opgen.runtime.kernels import START, Code, Kernel
from opgen.runtime.op import op_of
from opgen.runtime.planning import blueprint, operands
from opgen.runtime.planning.prepared import Prepared
from opgen.signature import integers
from opgen.signature.call import Call, OutputInfo, Unusable
from opgen.signature.domain import Domain, Shape
from opgen.signature.shapes import has_leading, leading_part

Chunks = tuple[tuple[int, ...], ...]


class Whole(NamedTuple):
    """Stands for an array input."""

    shape: Shape
    dtype: np.dtype[Any]


def spanned_shape(call: Call, shapes: dict[str, Shape]) -> Shape:
    """The domain that inputs of these shapes span."""
    signature = call.signature
    if signature.indexed:
        spanning = [i for i in signature.inputs if i.name in shapes and has_leading(signature, i)]
        return np.broadcast_shapes(*(leading_part(own, shapes[own.name]) for own in spanning))
    names = [i.name for i in call.signature.inputs if i.name in shapes and not i.per_call]
    return np.broadcast_shapes(*(call.domain.share(name, shapes[name]) for name in names))


def _chunk_shape(whole: Call, output: OutputInfo, domain: Domain) -> Shape:
    """That of an output's part for a chunk of the domain. A per-row output keeps its axes."""
    if whole.signature.indexed:
        is_cut = domain.shape != whole.domain.shape
        return domain.shape + output.shape[len(domain.shape) :] if is_cut else output.shape
    if output.per_row:
        return domain.row_shape(True)
    sizes = zip(domain.shape, whole.domain.shape, output.shape, strict=True)
    return tuple(part if own == size else own for part, size, own in sizes)


def _launch(call: Call, code: Code, arguments: list[Any], count: int) -> _core.Launch:
    bound = blueprint.bind(call, code, arguments, [None] * len(call.outputs))
    if not call.domain.grain:  # the chunk may have only a part of each row
        bound = bound._replace(loops=[loop._replace(row_length=count) for loop in bound.loops])
    return _core.Launch(bound, tuple)


def _without_finish(call: Call, code: Code) -> tuple[Call, Code]:
    """The same pass, with its accumulators' bits in place of the per-row outputs."""
    assert isinstance(code.kernel, Kernel)
    only = code.kernel.passes[0]
    bits = [DTYPES[f"uint{8 * size}"] for size in only.totals]
    outputs = [output for output in call.outputs if not output.per_row]
    outputs += [OutputInfo("total", (), own.numpy, own, own, True) for own in bits]
    kernel = code.kernel._replace(
        passes=(only._replace(finish=0),), row_outputs=tuple(range(len(bits)))
    )
    return call._replace(outputs=tuple(outputs)), code._replace(kernel=kernel)


@dataclass(frozen=True)
class ChunkCall:
    """A call without its data. The op in it pickles by name."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]  # with a Whole for each array
    arch: str

    def resolve(self) -> tuple[Call, Code]:
        built = op_of(self.function).built
        call = operands.resolve(built.resolver, self.arguments, self.arch)
        held = [own.dtype for own in (*self.arguments, *call.outputs) if hasattr(own, "dtype")]
        if any(map(transport.is_mishandled, held)):
            transport.mend()
        return call, built.code(call)

    def _cut(self, call: Call, chunks: Sequence[Any]) -> tuple[Call, list[Any]]:
        """The call and its arguments for these chunks."""
        arguments, shapes, waiting = list(self.arguments), {}, iter(chunks)
        for position, declared in enumerate(call.signature.inputs):
            if isinstance(whole := arguments[position], Whole):
                array = reading.as_input(next(waiting))
                if isinstance(array, Unusable):
                    raise OpTypeError(f"{call.signature.name}: {declared.name} {array.what}")
                held = from_numpy(np.asarray(array).dtype)
                if call.inputs[declared.name].operand.dtype is UINT8 and held and held.is_narrow:
                    raise OpTypeError(
                        f"{call.signature.name}: {declared.name} is declared uint8, but has "
                        "chunks of codes; give src_dtype, or view it as uint8"
                    )
                # Dask does not promise that a chunk has the dtype that its array declares.
                arguments[position] = array = np.asarray(array, whole.dtype).view(whole.dtype)
                shapes[declared.name] = array.shape
        integers.refuse_rounding(call, arguments)
        domain = call.domain._replace(shape=spanned_shape(call, shapes))
        outputs = [own._replace(shape=_chunk_shape(call, own, domain)) for own in call.outputs]
        return call._replace(domain=domain, outputs=tuple(outputs)), arguments

    def run(self, start: Array | None, *chunks: Any) -> tuple[Array, ...]:
        """Each output. For a part of a row, which has a `start`, they are the per-element
        outputs, and then the accumulators in one array."""
        return _core.in_default_float_state(self._run, start, chunks)

    def _run(self, start: Array | None, chunks: Sequence[Any]) -> tuple[Array, ...]:
        (whole, code), is_partial = self.resolve(), start is not None
        whole.scope[START] = 0 if start is None else start.item()
        call, arguments = self._cut(whole, chunks)
        operands.check_codes(call, arguments)
        if not isinstance(code.kernel, Kernel):
            built, outs = op_of(self.function).built, [None] * len(call.outputs)
            return tuple(Prepared(built, arguments, outs, self.arch, call).run())
        call, code = _without_finish(call, code) if is_partial else (call, code)
        result = _launch(call, code, arguments, whole.domain.count)(*arguments, None)
        results = tuple(result) if len(call.outputs) > 1 else (result,)
        if not is_partial:
            return results
        first = sum(not own.per_row for own in call.outputs)
        totals = np.array([int(total) for total in results[first:]], np.uint64)
        return *results[:first], totals.reshape(*[1] * len(call.domain.shape), -1)

    def join(self, partials: Array, *per_call: Any) -> tuple[Array, ...]:
        """The per-row outputs, from every chunk's accumulators and the one-value inputs."""
        return _core.in_default_float_state(self._join, partials, per_call)

    def _join(self, partials: Array, per_call: Sequence[Any]) -> tuple[Array, ...]:
        whole, code = self.resolve()
        assert isinstance(code.kernel, Kernel)
        waiting = iter(per_call)
        stand_ins = [
            next(waiting) if declared.per_call else np.zeros([1] * len(own.shape), own.dtype)
            for declared, own in zip(whole.signature.inputs, self.arguments, strict=False)
            if isinstance(own, Whole)
        ]
        call, arguments = self._cut(whole, stand_ins)
        totals = np.ascontiguousarray(partials).reshape(-1, partials.shape[-1])
        launch = _launch(call, code, arguments, math.prod(whole.domain.shape))
        slots = _core.join_partials(launch, arguments, totals)
        outputs = [own for own in whole.outputs if own.per_row]
        return tuple(
            np.frombuffer(slots[slot], own.dtype, 1).reshape(own.shape).copy()
            for own, slot in zip(outputs, code.kernel.row_outputs, strict=True)
        )
