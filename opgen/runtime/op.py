"""What stands behind a wrapper. Importing this costs little: the planner loads at a first call."""

from __future__ import annotations

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from opgen.archs import Arch
from opgen.runtime import _core, settings

if TYPE_CHECKING:
    from opgen.runtime.cache.plans import Plans
    from opgen.runtime.library import BuiltOp
    from opgen.runtime.planning.blueprint import Blueprint
    from opgen.runtime.planning.copies import Step
    from opgen.runtime.planning.gradients import Gradients
    from opgen.runtime.planning.prepared import Prepared
    from opgen.signature.model import Signature


class _Annotation(str):
    """Evaluates as the text that it was, but `help` shows it without quotes and private names."""

    def __repr__(self) -> str:
        return self.replace("_hints.", "")


class Op(ABC):
    """It computes on NumPy arrays. A subclass says how a caller's values become those."""

    def __init__(self, function: Callable[..., Any], result_type: type | None) -> None:
        self.function, self.result_type = function, result_type
        self.package = function.__module__.rpartition(".")[0]
        self._folder = os.path.dirname(os.path.abspath(function.__globals__["__file__"]))
        self.backward: Callable[..., Any] | None = None  # NAME_backward, if it has `grad`
        self._built: BuiltOp | None = None
        self._plans: Plans | None = None
        self._dispatcher = _core.Dispatcher(self)
        self.dispatch = self._dispatcher.function()

    @classmethod
    def behind(
        cls,
        function: Callable[..., Any],
        result_type: type | None = None,
        archs: Iterable[tuple[Any, ...]] = (),
        backward: Callable[..., Any] | None = None,
    ) -> Callable[..., Any]:
        """What a wrapper calls, with its arguments, then `out`, then `arch`.

        `archs` has the fields of each arch that the op's project declares.
        """
        settings.declare_archs(Arch(*fields) for fields in archs)
        hints = function.__annotations__
        hints.update({name: _Annotation(text) for name, text in hints.items()})
        op = function.__dict__["__opgen__"] = cls(function, result_type)
        if backward:
            op.backward = function.__dict__["backward"] = backward
        return op.dispatch

    @property
    def built(self) -> BuiltOp:
        if self._built is None:
            from opgen.runtime.library import BuiltOp

            built = BuiltOp(self.package, self._folder, self.function.__name__)
            self.start_cache(built)
            self._built = built
        return self._built

    @cached_property
    def forward(self) -> Op | None:
        """The op whose backward op this is."""
        signature = self.built.signature.forward
        return op_of(getattr(sys.modules[self.package], signature.name)) if signature else None

    def start_cache(self, built: BuiltOp) -> None:
        """Gives the dispatcher an empty cache, and says what its keys must hold."""
        if built.signature.forward:
            from opgen.runtime.cache.plans import Plans

            self._plans = Plans(built)
            return
        from opgen.runtime.cache import keying

        keying.configure(self._dispatcher, built.table)

    @abstractmethod
    def normalised(self, arguments: Sequence[Any]) -> list[Any]:
        """The same call in the forms that the dispatcher can recognise again. `out` is kept."""

    @abstractmethod
    def outs(self, out: Any) -> list[Any]:
        """One array, None or Unusable for each output; None for an updated input."""

    @abstractmethod
    def route(self, arguments: Sequence[Any]) -> Any:
        """Makes the call, and gives results of the kind that the caller's arrays are."""

    def checked(self, arguments: Sequence[Any]) -> Prepared | Gradients:
        """For a call that has been normalised."""
        if self.built.signature.forward:
            return self._planned(arguments, self.outs(arguments[-2]), None)
        return self.prepared(arguments)

    def _planned(
        self, plain: Sequence[Any], outs: Sequence[Any], wanted: Sequence[bool] | None
    ) -> Gradients:
        wanted = [True] * len(outs) if wanted is None else wanted
        assert self._plans is not None
        return self._plans.find([*plain[:-2], plain[-1]], outs, wanted)

    def gradients(
        self,
        arguments: Sequence[Any],
        wanted: Sequence[bool] | None = None,
        then: Sequence[Step] = (),
    ) -> list[Any]:
        """Of a backward op: a NumPy array for each gradient that is wanted, and otherwise None."""
        plain, outs = self.normalised(arguments), self.outs(arguments[-2])

        def results() -> Any:
            forward, own = self.forward, plain[len(self.built.signature.grad_outputs) : -2]
            assert forward is not None
            found = forward.call_on_arrays([*own, None, plain[-1]])
            return found if forward.result_type else [found]

        def run() -> list[Any]:
            return self._planned(plain, outs, wanted).run(plain[:-2], outs, results, then)

        return _core.in_default_float_state(run)

    def prepared(self, arguments: Sequence[Any]) -> Prepared:
        from opgen.runtime.planning.prepared import Prepared

        *values, out, arch = arguments
        return Prepared(self.built, values, self.outs(out), arch)

    def recipe(self, arguments: Sequence[Any], any_shape: bool) -> Blueprint | list[int]:
        return self.prepared(self.normalised(arguments)).recipe(any_shape)

    def launch(self, recipe: Blueprint | list[int]) -> _core.Launch | list[int]:
        return recipe if isinstance(recipe, list) else _core.Launch(recipe, self.result_type)

    def prepare(self, arguments: Sequence[Any], any_shape: bool) -> _core.Launch | list[int]:
        """For the dispatcher: how to run all calls like this one; see `Prepared.recipe`."""
        return self.launch(self.recipe(arguments, any_shape))

    def trace(self, arguments: Sequence[Any], any_shape: bool) -> _core.Trace | None:
        """For the dispatcher: how to work that out for other sizes, strides and attrs."""
        from opgen.runtime.cache import tracing

        plan = partial(self.recipe, any_shape=any_shape)
        return tracing.trace(self.built, arguments, plan, self.launch)

    def call(self, arguments: Sequence[Any]) -> Any:
        """For the dispatcher: any call that it cannot run by itself."""
        return _core.in_default_float_state(self.route, arguments)

    def call_on_arrays(self, arguments: Sequence[Any], then: Sequence[Step] = ()) -> Any:
        """Gives NumPy arrays, whatever the inputs were. If `out` is written, `then` is done too."""
        if self.built.signature.forward:
            found = self.gradients(arguments, then=then)
            return self.result_type(*found) if self.result_type else found[0]
        plain = self.normalised(arguments)
        result = _core.without_pause(partial(self._dispatcher.try_call, *plain), then)
        if result is NotImplemented:
            results = self.prepared(plain).run(then)
        elif self.built.signature.updates:
            results = result if self.result_type else [result]
        else:
            return result
        given = self.destinations(arguments)
        results = [own if to is None else to for own, to in zip(results, given, strict=True)]
        return self.result_type(*results) if self.result_type else results[0]

    def destinations(self, arguments: Sequence[Any]) -> list[Any]:
        """For each result, the caller's own array, or None. They have not been checked."""
        signature, out = self.built.signature, arguments[-2]
        outs = out if isinstance(out, tuple) else [out] * len(signature.fresh_outputs)
        return [*(arguments[position] for position in signature.updated_positions), *outs]


def op_of(function: Any) -> Op:
    op = getattr(function, "__opgen__", None)
    if not isinstance(op, Op):
        from opgen.errors import OpTypeError

        raise OpTypeError(f"expected an op such as those in opgen.ops, got {function!r}")
    return op


def signature_of(function: Callable[..., Any]) -> Signature:
    signature: Signature = op_of(function).built.signature
    return signature
