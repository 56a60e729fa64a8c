"""One accepted call with its data, and how to write it down."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from opgen.archs import DEFAULT_ARCH
from opgen.dtypes import FLOAT32, Array, DType
from opgen.interop.reading import as_input
from opgen.runtime.planning.operands import describe
from opgen.signature.call import Call
from opgen.signature.resolve import Resolver
from opgen.signature.scope import Operand
from opgen.testing.formats import codes
from opgen.testing.layouts import Layout, Request
from opgen.testing.rounding import decode

Outs = tuple[Operand | None, ...]


@dataclass(frozen=True)
class Case:
    """Array arguments are held in C order; each of `layouts` is a way to present them."""

    arguments: Mapping[str, Any]  # every parameter, in order, as a caller passes it
    outs: Outs | None
    call: Call
    layouts: tuple[Layout, ...] = (Layout(),)

    @property
    def size(self) -> int:
        arrays = [info.operand.shape for info in self.call.inputs.values()]
        return max(math.prod(shape) for shape in arrays + [o.shape for o in self.call.outputs])

    @property
    def work(self) -> int:
        """Where axes have names, the loops may run over far more than any one array holds."""
        call = self.call
        named = [call.scope.get(name, 1) for name in call.signature.size_names]
        return max(self.size, math.prod([*named, *call.domain.shape]) * call.signature.indexed)

    def request(self, layout: Layout) -> Request:
        outs = tuple((o.shape, o.dtype.numpy) if o and o.dtype else None for o in self.outs or ())
        inputs = len(self.call.signature.inputs)
        arch, updates = self.call.arch, self.call.signature.updates
        arguments = dict(self.arguments)
        fresh = len(self.call.outputs) - len(updates)
        return Request(arguments, inputs, outs or None, arch, layout, updates, fresh, self.absent)

    @property
    def absent(self) -> tuple[int, ...]:
        """Where the op returns None: for the gradients of inputs that are None."""
        present = {output.name for output in self.call.outputs}
        return tuple(
            at for at, o in enumerate(self.call.signature.outputs) if o.name not in present
        )

    def as_returned(self, results: Sequence[Any]) -> list[Any]:
        """With those Nones put in."""
        named = dict(zip([output.name for output in self.call.outputs], results, strict=True))
        return [named.get(output.name) for output in self.call.signature.outputs]

    @property
    def forward(self) -> "Case":
        """The call that this backward call differentiates."""
        call = self.call.forward
        assert call is not None
        return Case({p.name: self.arguments[p.name] for p in call.signature.parameters}, None, call)

    def summary(self, longest: int = 24) -> str:
        """The call as an example would have it; longer arrays show only their dtype and shape."""
        call = self.call
        texts = {}
        for declared in call.signature.inputs:
            value, info = self.arguments[declared.name], call.inputs.get(declared.name)
            dtype = info and info.operand.dtype
            texts[declared.name] = array_text(value, dtype, longest) if dtype else repr(value)
        for attr in call.signature.attrs:
            value = self.arguments[attr.name]
            shown = call.scope[attr.name] if attr.kind == "dtype" and value is not None else value
            texts[attr.name] = repr(shown)
        words = [texts.pop(parameter.name) for parameter in call.signature.through_inputs]
        words += [f"{name}={text}" for name, text in texts.items()]
        if self.outs:
            outs = [f"np.empty({o.shape}, {o.dtype})" if o else "None" for o in self.outs]
            outs = outs[len(call.signature.updates) :]
            words.append(f"out={outs[0]}" if len(outs) == 1 else f"out=({', '.join(outs)})")
        if call.arch != DEFAULT_ARCH:
            words.append(f"arch={call.arch!r}")
        return f"{call.signature.name}({', '.join(words)})"


def resolve(resolver: Resolver, arguments: Mapping[str, Any], outs: Outs | None, arch: str) -> Call:
    """Checks a call whose inputs may be Operands. Raises OpError if it is refused.

    The call's outputs are those that are not None.
    """
    signature = resolver.signature
    inputs = [arguments[declared.name] for declared in signature.inputs]
    values = [describe(as_input(v)) for v in inputs]
    values += [arguments[attr.name] for attr in signature.attrs]
    call = resolver.resolve(values, outs or [None] * len(signature.outputs), arch)
    return call._replace(outputs=tuple(own for own in call.outputs if not own.is_absent))


def number_text(value: Any, dtype: DType) -> str:
    """A decimal that reads back as the same element."""
    if not dtype.is_float:
        return str(value)
    return str(np.float32(value)) if dtype.compute is FLOAT32 else repr(float(value))


def array_text(array: Array, dtype: DType, longest: int = 24) -> str:
    def nested(values: Any) -> str:
        if np.ndim(values) == 0:
            return number_text(values[()], dtype)
        return f"[{', '.join(map(nested, values))}]"

    if array.size > 4 and (codes(array) == codes(array).flat[0]).all():
        return f"np.full({array.shape}, {array_text(array.flat[:1].reshape(()), dtype)})"
    if array.size > longest:
        return f"<{dtype} of shape {array.shape}>"
    if array.size == 0:
        return f"np.empty({array.shape}, {dtype})"
    return f"{dtype}({nested(decode(array, dtype))})"
