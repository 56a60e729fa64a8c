"""What stands behind a wrapper. Importing this costs little: the planner loads at a first call."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from opgen.archs import Arch
from opgen.runtime import _core, settings
from opgen.runtime.interop import is_lazy, is_tensor, threads

if TYPE_CHECKING:
    from opgen.runtime.blueprint import Blueprint
    from opgen.runtime.copies import Step
    from opgen.runtime.library import BuiltOp
    from opgen.runtime.prepared import Prepared
    from opgen.signature.model import Signature

threads.register()


class _Annotation(str):
    """Evaluates as the text that it was, but `help` shows it without quotes and private names."""

    def __repr__(self) -> str:
        return self.replace("_hints.", "")


class Op:
    def __init__(self, function: Callable[..., Any], result_type: type | None) -> None:
        self.function, self.result_type = function, result_type
        self.package = function.__module__.rpartition(".")[0]
        self._folder = os.path.dirname(os.path.abspath(function.__globals__["__file__"]))
        self._built: BuiltOp | None = None
        self._dispatcher = _core.Dispatcher(self)
        self.dispatch = self._dispatcher.function()

    @classmethod
    def behind(
        cls,
        function: Callable[..., Any],
        result_type: type | None = None,
        archs: Iterable[tuple[Any, ...]] = (),
    ) -> Callable[..., Any]:
        """What a wrapper calls, with its arguments, then `out`, then `arch`.

        `archs` has the fields of each arch that the op's project declares.
        """
        settings.declare_archs(Arch(*fields) for fields in archs)
        hints = function.__annotations__
        hints.update({name: _Annotation(text) for name, text in hints.items()})
        op = function.__dict__["__opgen__"] = cls(function, result_type)
        return op.dispatch

    @property
    def built(self) -> BuiltOp:
        if self._built is None:
            from opgen.runtime.library import BuiltOp

            built = BuiltOp(self.package, self._folder, self.function.__name__)
            self.start_cache(built)
            self._built = built
        return self._built

    def start_cache(self, built: BuiltOp) -> None:
        """Gives the dispatcher an empty cache, and says what its keys must hold."""
        own = built.signature
        counts = len(own.inputs), len(own.parameters), len(own.outputs)
        self._dispatcher.configure(
            *counts,
            by_value=built.by_value(),
            traced=built.traced(),
            floats=built.attrs_of("float", "number"),
            integers=built.attrs_of("float", "number", "int", "axes", "shape"),
            exact=[n for n, p in enumerate(own.parameters) if p.name in own.exact],
            any_shape=built.takes_any_shape(),
        )

    def normalised(self, arguments: Sequence[Any]) -> list[Any]:
        """The same call in the forms that the dispatcher can recognise again."""
        from opgen.runtime import operands
        from opgen.signature import attrs

        signature, arch = self.built.signature, arguments[-1]
        count = len(signature.inputs)
        return [
            *map(operands.as_input, arguments[:count]),
            *map(attrs.plain, signature.attrs, arguments[count:]),
            arguments[-2],
            settings.current_arch() if arch is None else arch,
        ]

    def prepared(self, arguments: Sequence[Any]) -> Prepared:
        from opgen.runtime.prepared import Prepared

        return Prepared(self.built, self.result_type, arguments[:-2], *arguments[-2:])

    def launch(self, recipe: Blueprint | list[int]) -> _core.Launch | list[int]:
        return recipe if isinstance(recipe, list) else _core.Launch(recipe, self.result_type)

    def prepare(self, arguments: Sequence[Any], any_shape: bool) -> _core.Launch | list[int]:
        """For the dispatcher: how to run all calls like this one; see `Prepared.recipe`."""
        return self.launch(self.prepared(self.normalised(arguments)).recipe(any_shape))

    def trace(self, arguments: Sequence[Any], any_shape: bool) -> _core.Trace | None:
        """For the dispatcher: how to work that out for other sizes, strides and attrs."""
        from opgen.runtime import tracing

        return tracing.trace(self, arguments, any_shape)

    def call(self, arguments: Sequence[Any]) -> Any:
        """For the dispatcher: any call that it cannot run by itself."""
        return _core.in_default_float_state(self._call, arguments)

    def _call(self, arguments: Sequence[Any]) -> Any:
        inputs, out = arguments[: len(self.built.signature.inputs)], arguments[-2]
        if any(map(is_lazy, inputs)):
            from opgen.runtime.interop import graphs

            return graphs.call(self, arguments)
        if any(map(is_tensor, [*inputs, *(out if isinstance(out, tuple) else [out])])):
            from opgen.runtime.interop import tensors

            return tensors.call(self, arguments)
        return self.call_on_arrays(arguments)

    def call_on_arrays(self, arguments: Sequence[Any], then: Sequence[Step] = ()) -> Any:
        """Gives NumPy arrays, whatever the inputs were. If `out` is written, `then` is done too."""
        plain = self.normalised(arguments)
        result = _core.without_pause(partial(self._dispatcher.try_call, *plain), then)
        return self.prepared(plain).run(then) if result is NotImplemented else result


def op_of(function: Any) -> Op:
    op = getattr(function, "__opgen__", None)
    if not isinstance(op, Op):
        from opgen.errors import OpTypeError

        raise OpTypeError(f"expected an op such as those in opgen.ops, got {function!r}")
    return op


def signature_of(function: Callable[..., Any]) -> Signature:
    signature: Signature = op_of(function).built.signature
    return signature
