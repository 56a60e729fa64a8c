"""The typing rules for integers that the type they meet cannot hold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from opgen.dtypes import BOOL, FLOAT32, FLOAT64, INT64, UINT64, DType
from opgen.frontend.values import Builder, Number, Unwrapped, Weak, is_float, is_several
from opgen.graph import pairs
from opgen.graph.nodes import Node
from opgen.graph.operations import OPERATIONS
from opgen.graph.pairs import Pair, Pairs
from opgen.signature import integers
from opgen.signature.functions import to_float

# An integer that wraps before one of these changes its result by more than a wrap.
_NOT_MODULAR = ("min", "max", "abs", "shift_left", "shift_right", "pow", *pairs.DIVISIONS)
_SUMS = ("add", "subtract", "negate")
# In these, the last bit of an integer can be all of the result.
_CANCELLING = ("add", "subtract", "pow", *pairs.TESTS, *pairs.DIVISIONS)


def _would_wrap(value: Number, dtype: DType) -> bool:
    """A literal or a bare attr never does, since one that does not fit is refused."""
    if not isinstance(value, Weak) or value.literal is not None or value.attr:
        return isinstance(value, Unwrapped)
    return not dtype.lowest <= value.span[0] <= value.span[1] <= dtype.largest


def _would_round(value: Number, dtype: DType) -> bool:
    if isinstance(value, Weak):
        return isinstance(value.literal, int) and not integers.holds(dtype, value.literal)
    return isinstance(value, Unwrapped) or not integers.holds_all(dtype, value.dtype)


def _is_long(value: Number) -> bool:
    """Whether it is a count, or the like, that float32 might round. Exact kernels see to attrs."""
    if not isinstance(value, Weak) or value.is_float or value.attr or value.literal is not None:
        return False
    return max(map(abs, value.span)) > 2**24


class ExactBuilder(Builder):
    """Adds to the plain rules what they would round or wrap too early."""

    def __init__(self, block: int | str) -> None:
        super().__init__(block)
        self.pairs = Pairs(self.graph)

    def pair(self, value: Number) -> Pair:
        if isinstance(value, Unwrapped):
            return self.pair(value.value)
        if not isinstance(value, Weak):
            return value if isinstance(value, Pair) else self.pairs.of(value)
        if value.literal is not None:
            low = integers.residue(value.literal)
            high = self.graph.constant(to_float(value.literal), FLOAT64)
            return Pair(high, self.graph.constant(low, FLOAT64) if low else None)
        if value.is_float or max(map(abs, value.span)) <= 2**53:
            return Pair(value.make(FLOAT64))
        if value.attr:
            return Pair(value.make(FLOAT64), self.parameter(value.attr, FLOAT64, "residue"))
        return self.pairs.of(value.make(INT64))

    def convert(self, value: Number, dtype: DType) -> Node:
        if isinstance(value, Unwrapped) and value.wrapped and dtype is value.dtype:
            return value.wrapped
        if isinstance(value, Pair | Unwrapped):
            return self.graph.cast(self._source(value, dtype, None, None), dtype)
        return super().convert(value, dtype)

    def store(self, value: Any, dtype: DType) -> Node:
        is_exact = isinstance(value, Pair | Unwrapped)
        return self.convert(value, dtype) if is_exact else super().store(value, dtype)

    def cast(self, value: Any, dtype: DType, mode: Node | None, saturate: Node | None) -> Any:
        if isinstance(value, Pair) and dtype is FLOAT64 and not (mode or saturate):
            return value
        if isinstance(value, Pair | Unwrapped):
            value = self._source(value, dtype, mode, saturate)
        return super().cast(value, dtype, mode, saturate)

    def _source(
        self, value: Pair | Unwrapped, dtype: DType, mode: Node | None, saturate: Node | None
    ) -> Node:
        """One value that a cast to `dtype` takes where it would take this one."""
        own = value.value if isinstance(value, Unwrapped) else value
        if isinstance(own, Node):
            return own
        if not dtype.is_integer:
            return self.pairs.source_for(own, dtype)
        if value.dtype.is_integer and saturate is None:
            return self.pairs.wrapped(own)
        if dtype.bits < 64 or own.low is None or mode is not None:
            return self.pairs.source_for(own, FLOAT32)
        whole = self.pairs.trunc(own)
        ends = self.pair(self.literal(dtype.lowest)), self.pair(self.literal(dtype.largest))
        inside = self.pairs.min(self.pairs.max(whole, ends[0]), ends[1])
        word = self.convert(self.pairs.wrapped(inside), dtype)
        return self.graph.select(self.graph.apply("isnan", own.high), 0, word)

    def passed(self, value: Number, dtype: DType) -> Number:
        """An argument as the body of another op sees it."""
        if dtype.is_integer and not is_float(value) and self.needs_room([value], dtype):
            return Unwrapped(dtype, self.widened(value, dtype))
        return value if isinstance(value, Pair) and dtype is FLOAT64 else self.store(value, dtype)

    def returned(self, value: Any, stored: Node) -> Number:
        """Another op's result, which stays exact if it has the dtype of its output."""
        is_exact = isinstance(value, Pair | Unwrapped) and value.dtype is stored.dtype
        return value if is_exact else self.graph.decode(stored)

    def widened(self, value: Number, dtype: DType) -> Node | Pair:
        """An integer in a form that holds both it and all of `dtype`."""
        return self.pair(value) if dtype is UINT64 else self.convert(value, INT64)

    def select(self, condition: Node, first: Any, second: Any) -> Any:
        if is_several(first) or is_several(second):
            return super().select(condition, first, second)
        arms = [self.number(first), self.number(second)]
        if any(isinstance(arm, Pair) for arm in arms):
            return self.pairs.select(condition, *map(self.pair, arms))
        dtype = self.common_dtype(arms)
        if dtype is FLOAT32 and any(isinstance(arm, Unwrapped) and is_float(arm) for arm in arms):
            return Unwrapped(dtype, self.pairs.select(condition, *map(self.pair, arms)))
        if dtype and dtype.is_integer and self.needs_room(arms, dtype):
            return Unwrapped(dtype, self.select(condition, *(self.widened(v, dtype) for v in arms)))
        return super().select(condition, *arms)

    def needs_room(self, values: Sequence[Number], dtype: DType) -> bool:
        return dtype is not INT64 and any(_would_wrap(value, dtype) for value in values)

    def apply(self, name: str, *operands: Any) -> Any:
        values = [self.number(operand) for operand in operands]
        if name == "pow" and getattr(values[1], "literal", None) == 2 and is_float(values[0]):
            name, values = "multiply", values[:1] * 2
        dtype = self.common_dtype(values) if name in (*pairs.PRIMITIVES, *_NOT_MODULAR) else BOOL
        is_long = name in _CANCELLING and any(map(_is_long, values))
        if any(map(is_float, values)) or OPERATIONS[name].takes == "real":
            values = [self._without_overflow(value) for value in values]
        if any(isinstance(value, Pair) for value in values) and name in pairs.PRIMITIVES:
            return self._paired(name, values)
        if dtype is None:
            return self._among_weak(name, values)
        if dtype.is_integer and OPERATIONS[name].takes != "real":
            return self._among_integers(name, values, dtype)
        if dtype is BOOL or name not in pairs.PRIMITIVES:
            return super().apply(name, *values)
        return self._as_floats(name, values, dtype if dtype.is_float else FLOAT32, is_long)

    def _among_weak(self, name: str, values: Sequence[Number]) -> Any:
        result = super().apply(name, *values)
        estimates = [getattr(value, "estimate", None) for value in values]
        may_overflow = name in ("multiply", "pow") or (name in _SUMS and any(estimates))
        if not may_overflow or is_float(result) or result.literal is not None:
            return result
        reals = [
            own or self.weaken(self.convert(v, FLOAT64))
            for own, v in zip(estimates, values, strict=True)
        ]
        return replace(result, estimate=super().apply(name, *reals))

    def _without_overflow(self, value: Number) -> Number:
        """A weak integer that meets a float is exact up to 2^63, and a float64 from there."""
        if not (isinstance(value, Weak) and value.estimate):
            return value
        graph, estimate = self.graph, value.estimate.make(FLOAT64)
        fits = graph.apply("lt", graph.apply("abs", estimate), 2.0**63)
        return self.weaken(graph.select(fits, value.make(FLOAT64), estimate))

    def _among_integers(self, name: str, values: Sequence[Number], dtype: DType) -> Any:
        if name.startswith("shift") and dtype.bits >= 32 and isinstance(values[0], Unwrapped):
            values = [self.typed(values[0]), values[1]]  # as a hash expects
        if not self.needs_room(values, dtype) or name in pairs.ROUNDINGS:
            return super().apply(name, *values)
        if name in pairs.TESTS or name in _NOT_MODULAR:
            return self._unwrapped(name, values, dtype)
        wrapped = super().apply(name, *values)
        if dtype is UINT64:
            return wrapped
        wide = self.graph.apply(name, *(self.convert(value, INT64) for value in values))
        return Unwrapped(dtype, wide, wrapped)

    def _as_floats(self, name: str, values: Sequence[Number], dtype: DType, is_long: bool) -> Any:
        """A result of integers alone stays exact. One that has met a float is rounded, once."""
        is_test = name in pairs.TESTS
        has_float = any(isinstance(value, Node) and is_float(value) for value in values)
        is_rounded = any(_would_round(value, dtype) for value in values)
        if is_test and not has_float:
            is_rounded |= any(self._is_fine(value) for value in values)
        if is_rounded and has_float and self.for_gradient and not is_test:  # pairs have no slopes
            wide = super().apply(name, *(self.convert(value, FLOAT64) for value in values))
            return self.convert(wide, dtype)
        if is_rounded and (is_test or name in pairs.ARITHMETIC or not has_float):
            result = self._paired(name, values)
            return (
                result
                if is_test
                else self.convert(result, dtype)
                if has_float
                else Unwrapped(dtype, result)
            )
        if dtype is FLOAT32 and is_long:
            result = super().apply(name, *(self.convert(value, FLOAT64) for value in values))
            return result if is_test else self.convert(result, dtype)
        return super().apply(name, *values)

    def _is_fine(self, value: Number) -> bool:
        """Whether it is a weak float that float32 might round."""
        if not (isinstance(value, Weak) and value.is_float):
            return False
        return value.literal is None or not integers.holds(FLOAT32, value.literal)

    def _paired(self, name: str, values: Sequence[Number]) -> Any:
        operands = [self.pair(value) for value in values]
        if name in pairs.TESTS:
            return self.pairs.test(name, *operands)
        return getattr(self.pairs, name)(*operands)

    def _unwrapped(self, name: str, values: Sequence[Number], dtype: DType) -> Any:
        if dtype is not UINT64:
            result = self.apply(name, *(self.convert(value, INT64) for value in values))
            return result if name in pairs.TESTS else Unwrapped(dtype, result)
        if name == "pow":
            is_inverse = self.apply("lt", values[1], self.literal(0))
            base, exponent = (self.convert(value, UINT64) for value in values)
            is_one = self.convert(self.apply("eq", base, self.literal(1)), UINT64)
            power = self.apply(name, base, exponent)
            return (
                power if is_inverse is False else self.select(self.truth(is_inverse), is_one, power)
            )
        if name.startswith("shift"):  # a negative count wraps, and still shifts everything out
            return self.apply(name, *(self.convert(value, UINT64) for value in values))
        result = self._paired(name, values)
        if name in pairs.DIVISIONS:
            by_zero = self.graph.apply("eq", self.pair(values[1]).high, 0)
            result = self.select(by_zero, self.literal(0), result)
        return result if name in pairs.TESTS else Unwrapped(dtype, result)
