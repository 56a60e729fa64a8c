"""Numbers that write down what is done with them, so that replay.pyx can do it again for others.

Arithmetic on a `Traced` gives another. Whatever gives a truth value is recorded with its outcome,
as a guard: numbers that pass every guard would have taken the planner down the same path. So code
that may meet one must not learn its value in any other way. That means `x.__class__` in place of
`type(x)`, and `apply` for a function that needs a real number.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

MAX_OPERANDS = 8  # of a step; the native side has room for no more


class Untraceable(Exception):
    """The planner needed something that a tape cannot hold."""


class Step(NamedTuple):
    """Its result goes to the register that has the step's own number."""

    function: Callable[..., Any] | str  # a string says what to read from the call
    operands: tuple[int, ...]  # registers, or ~position among the constants
    outcome: type | bool  # the type that the result must have, or the truth value it must be


class Tape:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.constants: list[Any] = []
        self._places: dict[object, int] = {}
        self._results: dict[object, Any] = {}

    def read(self, what: str, position: int, axis: int, value: Any) -> Any:
        """Stands for `value`: the "size" or "stride" of an array, or a "number" or its "item"."""
        return self._append(what, (self._place(position), self._place(axis)), value)

    def record(self, function: Callable[..., Any], *arguments: Any) -> Any:
        key = function, tuple([self._place(own) for own in arguments])
        if key not in self._results:
            values = [own.value if type(own) is Traced else own for own in arguments]
            self._results[key] = self._append(*key, function(*values))
        return self._results[key]

    def _append(
        self, function: Callable[..., Any] | str, operands: tuple[int, ...], result: Any
    ) -> Any:
        if not isinstance(result, int | float) or len(operands) > MAX_OPERANDS:
            raise Untraceable
        is_guard = isinstance(result, bool)
        self.steps.append(Step(function, operands, bool(result) if is_guard else type(result)))
        return result if is_guard else Traced(self, len(self.steps) - 1, result)

    def _place(self, value: Any) -> int:
        if type(value) is Traced:
            return value.register
        key = value if type(value) is int else (id(value),)  # 1 == 1.0, and 0.0 == -0.0
        if key not in self._places:
            self._places[key] = ~len(self.constants)
            self.constants.append(value)
        return self._places[key]


def _binary(
    function: Callable[[Any, Any], Any], neutral: int | None = None, reflected: bool = False
) -> Callable[[Traced, Any], Any]:
    def method(self: Traced, other: Any) -> Any:
        if not isinstance(other, int | float):
            return NotImplemented
        if type(self.value) is int and type(other) in (int, bool) and other == neutral:
            return self
        return self.tape.record(function, *((other, self) if reflected else (self, other)))

    return method


class Traced:
    """It is no subclass of int or float, since C code would then read its value unseen."""

    __slots__ = ("register", "tape", "value")

    def __init__(self, tape: Tape, register: int, value: int | float) -> None:
        self.tape, self.register, self.value = tape, register, value

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.value)

    __add__, __radd__ = _binary(operator.add, 0), _binary(operator.add, 0, reflected=True)
    __sub__, __rsub__ = _binary(operator.sub, 0), _binary(operator.sub, reflected=True)
    __mul__, __rmul__ = _binary(operator.mul, 1), _binary(operator.mul, 1, reflected=True)
    __floordiv__, __mod__ = _binary(operator.floordiv, 1), _binary(operator.mod)
    __lt__, __le__ = _binary(operator.lt), _binary(operator.le)
    __gt__, __ge__ = _binary(operator.gt), _binary(operator.ge)
    __eq__, __ne__ = _binary(operator.eq), _binary(operator.ne)

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __neg__(self) -> Any:
        return self.tape.record(operator.neg, self)

    def __pos__(self) -> Any:
        return self.tape.record(operator.pos, self)

    def __abs__(self) -> Any:
        return self.tape.record(abs, self)

    def __bool__(self) -> bool:
        return not self.tape.record(operator.eq, self, 0)

    def __index__(self) -> int:
        """The tape then serves this value alone."""
        if not isinstance(self.value, int):
            raise Untraceable
        self.tape.record(operator.eq, self, self.value)
        return int(self.value)

    def _untraceable(self, *_: Any) -> NoReturn:
        raise Untraceable

    # All else that a real number can do. What it cannot do fails here as it would there.
    __float__ = __hash__ = __repr__ = __format__ = __invert__ = _untraceable
    __round__ = __trunc__ = __floor__ = __ceil__ = __pow__ = __rpow__ = _untraceable
    __truediv__ = __rtruediv__ = __rfloordiv__ = __rmod__ = __rdivmod__ = _untraceable
    __lshift__ = __rlshift__ = __rshift__ = __rrshift__ = _untraceable
    __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = _untraceable

    def __getattr__(self, name: str) -> NoReturn:
        getattr(self.value, name)
        raise Untraceable


def _has_traced(value: Any) -> bool:
    return type(value) is Traced or (isinstance(value, tuple) and any(map(_has_traced, value)))


def apply(function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls a pure function. If an argument is traced, the call is one step on its tape."""
    for own in arguments:
        if type(own) is Traced:
            # A shape is no constant. The function then runs on the traced numbers themselves.
            if any(isinstance(other, tuple) and _has_traced(other) for other in arguments):
                break
            return own.tape.record(function, *arguments)
    return function(*arguments)
