"""A call that has passed every check, with the copies that it needs, if any."""

import itertools
import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from opgen.runtime import _core
from opgen.runtime.kernels import Kernel
from opgen.runtime.library import BuiltOp
from opgen.runtime.planning import blueprint, copies, layout, operands
from opgen.signature import integers
from opgen.signature.call import Call
from opgen.signature.shapes import MAX_SIZE


def check_memory(call: Call, outs: Sequence[Any]) -> None:
    named = zip(call.signature.outputs, outs, strict=True)
    given = [(o.name if o.updated else "out", out) for o, out in named if out is not None]
    for name, out in given:
        if not out.flags.writeable:
            call.refuse(f"{name} is read-only; accepted is a writable array")
        if layout.overlaps_itself(out):
            call.refuse(f"{name} overlaps itself, with shape {out.shape} and strides {out.strides}")
    # An outline has no address; a launch looks for overlap at each call.
    arrays = [own for own in given if not isinstance(own[1], operands.Outline)]
    for (first, a), (second, b) in itertools.combinations(arrays, 2):
        if layout.share_memory(a, b):
            both = "the arrays in out" if first == second else f"{first} and {second}"
            call.refuse(f"{both} overlap one another")
    sized = [(o.name, o.shape, o.dtype.itemsize) for o in call.outputs]
    for name, shape, itemsize in [*sized, ("the broadcast", call.domain.shape, 1)]:
        if math.prod(max(size, 1) for size in shape) * itemsize > MAX_SIZE:
            call.refuse(f"{name} would have shape {shape}, which is over 2^63 bytes")


class Prepared:
    def __init__(
        self,
        op: BuiltOp,
        arguments: Sequence[Any],
        outs: Sequence[Any],
        arch: Any,
        call: Call | None = None,
    ) -> None:
        """Each input and out is what `operands.describe` takes. An updated input's out is None."""
        self.arguments, self.outs = list(arguments), list(outs)
        self.call = call = call or operands.resolve(op.resolver, arguments, arch, outs)
        for number, position in enumerate(op.signature.updated_positions):
            self.outs[number] = arguments[position]
        check_memory(call, self.outs)
        self.code = code = op.code(call)
        self.rearranged = copies.unready_inputs(call, self.arguments)
        self.temporaries = [
            n
            for n, out in enumerate(self.outs)
            if copies.needs_temporary(call, code.kernel, n, out)
        ]

    def recipe(self, any_shape: bool) -> blueprint.Blueprint | list[int]:
        """How the dispatcher can run calls like this one, overlap aside.

        A list has the inputs that it must first copy in C order. If that is empty, only `run` can.
        """
        call, arguments = self.call, self.arguments
        if operands.half_byte_codes(call) or integers.unchecked(call):
            return []
        if not (self.rearranged or self.temporaries):
            return blueprint.bind(call, self.code, arguments, self.outs, any_shape)
        is_simple = not self.temporaries and all(
            copies.is_cured_by_copy(call, position, arguments[position], dtype)
            for position, dtype in self.rearranged.items()
        )
        return list(self.rearranged) if is_simple else []

    def needs(self) -> tuple[int, int]:
        """The threads and the bytes of scratch that `run` takes, copies included."""
        call, arguments = self.call, self.arguments
        temporaries = self._all_temporaries()
        outs = [None if n in temporaries else out for n, out in enumerate(self.outs)]
        is_reshaped = isinstance(self.code.kernel, Kernel)
        outputs = tuple(
            info._replace(shape=call.domain.shape)
            if n in temporaries and is_reshaped and not info.per_row
            else info
            for n, info in enumerate(call.outputs)
        )
        bound = blueprint.bind(call._replace(outputs=outputs), self.code, arguments, outs)
        threads, scratch = _core.Launch(bound, tuple).needs(*arguments)
        scratch += sum(copies.readied_bytes(call, *own) for own in self.rearranged.items())
        scratch += sum(self.outs[n].nbytes for n in temporaries if self.outs[n] is not None)
        overlapping = copies.overlapping_inputs(call, arguments, self.outs)
        scratch += sum(arguments[position].nbytes for position in overlapping)
        return threads, scratch if math.prod(call.domain.shape) else 0

    def _all_temporaries(self) -> list[int]:
        """With those that only the arrays' addresses call for."""
        overlapping = copies.overlapping_outs(self.call, self.arguments, self.outs)
        return sorted({*self.temporaries, *overlapping})

    def run(self, then: Iterable[copies.Step] = ()) -> list[Any]:
        """A result for each output. Where an out was given, it is that which has the values."""
        call, arguments, outs = self.call, list(self.arguments), list(self.outs)
        operands.check_codes(call, arguments)
        integers.refuse_rounding(call, arguments)
        for position in copies.overlapping_inputs(call, arguments, outs):
            arguments[position] = copies.copy_of(arguments[position])
        for position, dtype in self.rearranged.items():
            arguments[position] = copies.readied(call, position, arguments[position], dtype)
        outputs, temporaries = list(call.outputs), self._all_temporaries()
        steps: list[copies.Step] = []
        for number in temporaries:
            outs[number], outputs[number] = written, own = copies.temporary(call, number)
            if self.outs[number] is not None:
                steps += copies.delivery(written, own, call.outputs[number], self.outs[number])
        for number, position in enumerate(call.signature.updated_positions):
            if number in temporaries:
                outs[number][...] = self.outs[number]
            if position not in self.rearranged:
                arguments[position] = outs[number]
        bound = blueprint.bind(call._replace(outputs=tuple(outputs)), self.code, arguments, outs)
        scratch = all(out is None or n in temporaries for n, out in enumerate(self.outs))
        launch = _core.Launch(bound, tuple)
        run = partial(launch, *arguments, tuple(outs), scratch=scratch)
        result = _core.without_pause(run, [*steps, *then])
        return list(result) if len(outs) > 1 else [result]
