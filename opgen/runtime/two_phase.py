"""A call in two phases: every check first, and the work when it is asked for."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from opgen.errors import STATUS_MISSING, OpTypeError
from opgen.runtime import _core, settings
from opgen.runtime.op import Op, op_of

__all__ = ["Plan", "PlannedOutput", "plan"]


class PlannedOutput(NamedTuple):
    """Where a size depends on the data, `shape` is its upper bound."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


def _is_array(value: Any) -> bool:
    return hasattr(value, "__array__") or hasattr(value, "__dlpack__")


class Plan:
    """A call that has passed every check. `print` shows how it will be computed."""

    outputs: tuple[PlannedOutput, ...]
    workspace_size: int
    """The bytes of scratch that `run` needs."""

    def __init__(self, op: Op, arguments: list[Any]) -> None:
        plain = op.normalised(arguments)
        self._op, self._prepared = op, (prepared := op.checked(plain))
        # A tensor's memory can move, and others' `__array__` may copy, so they are read anew.
        self._arguments = [
            given if position < len(prepared.call.signature.inputs) and _is_array(given) else own
            for position, (given, own) in enumerate(zip(arguments, plain, strict=True))
        ]
        self._threads, self.workspace_size = prepared.needs()
        self.outputs = tuple(
            PlannedOutput(o.name, tuple(map(int, o.shape)), o.dtype) for o in prepared.call.outputs
        )

    def run(self) -> Any:
        """Compute from the arrays' current contents, and return what the call would."""
        return self._op.call(self._arguments)

    def __str__(self) -> str:
        call = self._prepared.call
        computed, casts = [], []
        for name, info in call.inputs.items():
            operand = info.operand
            steps = [operand.dtype or f"Python {type(operand.scalar).__name__}"]
            steps += [info.via, info.compute]
            computed.append(info.compute)
            casts.append((name, steps))
        casts += [(output.name, [output.result, output.stored]) for output in call.outputs]
        chains = [(name, [*dict.fromkeys(map(str, steps))]) for name, steps in casts]
        special = "none" if call.special is None else call.signature.specials[call.special].when
        rows = {
            "outputs": ", ".join(
                f"{o.name} {o.stored}{list(map(int, o.shape))}" for o in call.outputs
            ),
            "compute": ", ".join(
                dict.fromkeys(map(str, computed or [o.result.compute for o in call.outputs]))
            ),
            "casts": ", ".join(f"{n} {' -> '.join(c)}" for n, c in chains if len(c) > 1) or "none",
            "special": special,
            "ISA": settings.ISAS[self._prepared.code.isa],
            "threads": self._threads,
            "workspace": f"{self.workspace_size} bytes",
        }
        lines = [f"  {label + ':':<11}{value}" for label, value in rows.items()]
        return "\n".join([f"{call.signature.name} on {call.arch}", *lines])

    __repr__ = __str__


def plan(op: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Plan:
    """Check the call `op(*args, **kwargs)` in full, without reading or writing an element."""
    behind = op_of(op)
    try:
        bound = inspect.signature(op).bind(*args, **kwargs)
    except TypeError as error:
        missing = "missing" in str(error)
        raise OpTypeError(f"{op.__name__}: {error}", *[STATUS_MISSING] * missing) from None
    bound.apply_defaults()
    values = [bound.arguments[parameter.name] for parameter in behind.built.signature.parameters]
    arguments = [*values, bound.kwargs.get("out"), bound.kwargs["arch"]]
    return _core.in_default_float_state(Plan, behind, arguments)
