"""The error for a subscript that a loop nest has refused."""

from typing import NamedTuple

from opgen.errors import OpIndexError
from opgen.runtime.kernels import Fault
from opgen.signature.model import Input, Output, Signature


class Faults(NamedTuple):
    """What a launch keeps, in order to word the error."""

    signature: Signature
    arch: str
    listed: tuple[Fault, ...]

    def error(self, number: int, value: int, extent: int) -> OpIndexError:
        """`number` counts from 1."""
        array, axis = self.listed[number - 1]
        accepted = f"accepted are 0 to {extent - 1}" if extent else "that axis is empty"
        cause = f"subscript {value} is outside axis {self._shown(array, axis)} of {array}"
        return OpIndexError(f"{self.signature.name}: {cause}; {accepted} (arch {self.arch})")

    def _shown(self, array: str, axis: int) -> str:
        """After `...`, an axis is counted from the end."""
        declared: list[Input | Output] = [*self.signature.inputs, *self.signature.outputs]
        axes = next((own.axes for own in declared if own.name == array), None)
        if axes is None or axis >= len(axes.sizes):
            return str(axis)
        return f"{axis - len(axes.sizes) * axes.leading} ({axes.sizes[axis]})"
