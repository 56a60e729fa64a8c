"""What stands behind a wrapper. Importing this costs little: the planner loads at a first call."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from opgen.runtime import _core, settings

if TYPE_CHECKING:
    from opgen.runtime.library import BuiltOp
    from opgen.runtime.prepared import Prepared
    from opgen.runtime.signature import Signature


class Op:
    def __init__(self, function: Callable[..., Any], result_type: type | None) -> None:
        self.function, self.result_type = function, result_type
        self.package = function.__module__.rpartition(".")[0]
        self._folder = os.path.dirname(os.path.abspath(function.__globals__["__file__"]))
        self._built: BuiltOp | None = None
        self._dispatcher = _core.Dispatcher(self)

    @classmethod
    def behind(
        cls, function: Callable[..., Any], result_type: type | None = None
    ) -> Callable[..., Any]:
        """What a wrapper calls, with its arguments, then `out`, then `arch`."""
        op = function.__dict__["__opgen__"] = cls(function, result_type)
        return op._dispatcher.function()

    @property
    def built(self) -> BuiltOp:
        if self._built is None:
            from opgen.runtime.library import BuiltOp

            built = BuiltOp(self.package, self._folder, self.function.__name__)
            own = built.signature
            counts = len(own.inputs), len(own.parameters), len(own.outputs)
            self._dispatcher.configure(*counts, built.by_value(), built.takes_any_shape())
            self._built = built
        return self._built

    def normalised(self, arguments: Sequence[Any]) -> list[Any]:
        """The same call in the forms that the dispatcher can recognise again."""
        from opgen.runtime import attrs, operands

        signature, arch = self.built.signature, arguments[-1]
        count = len(signature.inputs)
        return [
            *map(operands.as_input, arguments[:count]),
            *map(attrs.plain, signature.attrs, arguments[count:]),
            arguments[-2],
            settings.current_arch()
            if arch is None
            else sys.intern(arch)
            if type(arch) is str
            else arch,
        ]

    def prepared(self, arguments: Sequence[Any]) -> Prepared:
        from opgen.runtime.prepared import Prepared

        return Prepared(self.built, self.result_type, arguments[:-2], *arguments[-2:])

    def prepare(self, arguments: Sequence[Any], any_shape: bool) -> _core.Launch | None:
        """For the dispatcher: a launch for all calls like this one, or None if they need copies."""
        prepared = self.prepared(self.normalised(arguments))
        return prepared.launch(any_shape) if prepared.is_direct else None

    def call(self, arguments: Sequence[Any]) -> Any:
        """For the dispatcher: any call that it cannot run by itself."""
        return _core.in_default_float_state(self._call, arguments)

    def _call(self, arguments: Sequence[Any]) -> Any:
        plain = self.normalised(arguments)
        result = self._dispatcher.try_call(*plain)
        return self.prepared(plain).run() if result is NotImplemented else result


def op_of(function: Any) -> Op:
    op = getattr(function, "__opgen__", None)
    if not isinstance(op, Op):
        from opgen.errors import OpTypeError

        raise OpTypeError(f"expected an op such as those in opgen.ops, got {function!r}")
    return op


def signature_of(function: Callable[..., Any]) -> Signature:
    return op_of(function).built.signature
