"""Reductions and scans of values that are kept exact."""

from __future__ import annotations

import math
from typing import Any

from opgen.dtypes import FLOAT64, INT64, UINT64
from opgen.lang.exact import ExactBuilder
from opgen.lang.folds import Combine, Folds, State
from opgen.lang.values import Pair, Unwrapped, is_float


class ExactFolds(Folds):
    def __init__(self, builder: ExactBuilder) -> None:
        super().__init__(builder)
        self.exact, self.pairs = builder, builder.pairs

    def _summed(self, value: Pair, name: str, read: str) -> Pair:
        """The errors of a sum of integers are integers too, and add up exactly."""
        high, low = self._operand(value.high), self.pairs.low(value)

        def add(a: State, b: State) -> State:
            return self._two_sum([a[0], self.apply("add", a[1], b[1])], b[0])

        merge = add if read == "total" else None
        zero = self.build.constant(0 if merge else -0.0, FLOAT64)
        fold = self._fold(
            name, value, [zero] * 2, lambda s: add(s, [high, low]), merge, bool(merge)
        )
        return self.pairs.joined(*self._read(fold, read))

    def _term(self, value: Any) -> Any:
        if not isinstance(value, Unwrapped):
            return value
        return self.build.convert(value, UINT64 if value.dtype.kind == "uint" else INT64)

    def reduce_sum(self, value: Any, initial: Any = None, compensate: Any = True) -> Any:
        if not isinstance(value, Pair):
            return super().reduce_sum(self._term(value), initial, compensate)
        total = self._summed(value, "sum", "total")
        return total if initial is None else self.build.apply("add", total, self._start(initial))

    def reduce_prod(self, value: Any, initial: Any = None) -> Any:
        return super().reduce_prod(self._term(value), initial)

    def scan_sum(self, value: Any) -> Any:
        if isinstance(value, Pair):
            return self._summed(value, "running_sum", "running")
        return super().scan_sum(self._term(value))

    def _extreme(self, name: str, value: Any, initial: Any) -> Any:
        if isinstance(value, Unwrapped):
            end = value.dtype.lowest if name == "max" else value.dtype.largest
            found = self._unless_empty(
                self._extreme(name, value.value, None), self.build.literal(end)
            )
            total: Any = Unwrapped(value.dtype, found)
        elif isinstance(value, Pair):

            def merge(a: State, b: State) -> State:
                both = getattr(self.pairs, name)(Pair(*a), Pair(*b))
                return [both.high, both.low]

            parts = [self._operand(value.high), self.pairs.low(value)]
            start = [
                self.build.constant(v, FLOAT64) for v in (math.inf * (-1) ** (name == "max"), 0)
            ]
            total = Pair(
                *self._read(self._fold(name, value, start, lambda s: merge(s, parts), merge))
            )
        else:
            total = super().reduce_max(value) if name == "max" else super().reduce_min(value)
        return total if initial is None else self.build.apply(name, total, self._start(initial))

    def reduce_max(self, value: Any, initial: Any = None) -> Any:
        return self._extreme("max", value, initial)

    def reduce_min(self, value: Any, initial: Any = None) -> Any:
        return self._extreme("min", value, initial)

    def reduce_argmax(self, value: Any, initial: Any = None) -> Any:
        value = value.value if isinstance(value, Unwrapped) else value
        if isinstance(value, Pair):
            is_top = self.apply("eq", value, self.reduce_max(value))
            value = self.apply("bit_or", is_top, self.apply("isnan", value))
        return super().reduce_argmax(value, initial)

    def reduce(self, combine: Combine, value: Any, initial: Any, any_order: Any = False) -> Any:
        """A start that the values' type may not hold makes the state an int64."""
        build, operands = self.exact, [self.build.number(v) for v in (value, initial)]
        dtype = None if any(map(is_float, operands)) else build.common_dtype(operands)
        if not (
            dtype and dtype.is_integer and dtype is not UINT64 and build.needs_room(operands, dtype)
        ):
            return super().reduce(combine, value, initial, any_order)

        def step(*pair: Any) -> Any:
            result = build.number(
                combine(*(v if v.dtype.is_float else Unwrapped(dtype, v) for v in pair))
            )
            return result if is_float(result) else build.convert(result, INT64)

        wide, start = (build.convert(operand, INT64) for operand in operands)
        total = super().reduce(step, wide, start, any_order)
        return total if total.dtype.is_float else Unwrapped(dtype, total)
