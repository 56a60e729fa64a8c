"""Arithmetic on numbers held as the sum of two float64 values, which any 64-bit integer fits."""

from __future__ import annotations

import math
from dataclasses import dataclass

from opgen.dtypes import DTYPES, FLOAT64, INT64, UINT64, DType
from opgen.graph.graph import Graph
from opgen.graph.nodes import Node

UINT32 = DTYPES["uint32"]
TESTS = ("eq", "ne", "lt", "le", "gt", "ge")
DIVISIONS = ("quotient", "trunc_divide", "modulo", "fmod")
ARITHMETIC = ("add", "subtract", "multiply", "divide", "fma", "sqrt", "pow", *DIVISIONS)
ROUNDINGS = ("floor", "ceil", "trunc", "rint")
PRIMITIVES = (*TESTS, *ARITHMETIC, *ROUNDINGS, "negate", "abs", "copysign", "min", "max")


@dataclass(frozen=True)
class Pair:
    """`high + low`, where `high` is the nearest float64. It counts as a float64."""

    high: Node
    low: Node | None = None  # None for 0
    dtype = FLOAT64

    @property
    def parts(self) -> list[Node]:
        return [self.high, self.low] if self.low else [self.high]


class Pairs:
    """Each method that is named in PRIMITIVES is that primitive, for pairs.

    Sums, remainders and comparisons of inputs are exact. The rest keep about 100 bits.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph, self.do, self.pick = graph, graph.apply, graph.select

    def low(self, a: Pair) -> Node:
        return a.low or self.graph.constant(0, FLOAT64)

    def of(self, node: Node) -> Pair:
        cast = self.graph.cast
        if node.dtype not in (INT64, UINT64):
            return Pair(cast(node, FLOAT64))
        upper = self.do("multiply", cast(self.do("shift_right", node, 32), FLOAT64), 2.0**32)
        return self.joined(upper, cast(cast(node, UINT32), FLOAT64))

    def wrapped(self, a: Pair) -> Node:
        """A whole number modulo 2^64, as a uint64."""
        cast, upper = self.graph.cast, self.do("floor", self.do("multiply", a.high, 2.0**-32))
        lower = self.do("add", self.do("fma", upper, -(2.0**32), a.high), self.low(a))
        word = self.do("add", self.do("shift_left", cast(upper, INT64), 32), cast(lower, INT64))
        return cast(word, UINT64)

    def source_for(self, a: Pair, dtype: DType) -> Node:
        """A float64 that becomes, as any other float dtype, what the pair itself would."""
        return (
            a.high if a.low is None or dtype is FLOAT64 else self.do("pair_to_odd", a.high, a.low)
        )

    def both(self, name: str, *operands: Node) -> Pair:
        """The two parts of one result."""
        return Pair(self.do(f"pair_{name}", *operands), self.do(f"pair_{name}_low", *operands))

    def counts(self, error: Node) -> Node:
        """Whether it is finite and not zero."""
        size = self.do("abs", error)
        return self.do("bit_and", self.do("gt", size, 0), self.do("lt", size, math.inf))

    def joined(self, high: Node, error: Node) -> Pair:
        return self.both("join", high, error)

    def select(self, condition: Node, a: Pair, b: Pair) -> Pair:
        low = self.pick(condition, self.low(a), self.low(b)) if a.low or b.low else None
        return Pair(self.pick(condition, a.high, b.high), low)

    def test(self, name: str, a: Pair, b: Pair) -> Node:
        plain = self.do(name, a.high, b.high)
        if not (a.low or b.low):
            return plain
        by_low = self.do(name, self.low(a), self.low(b))
        return self.pick(self.do("eq", a.high, b.high), by_low, plain)

    def negate(self, a: Pair) -> Pair:
        return Pair(self.do("negate", a.high), a.low and self.do("negate", a.low))

    def copysign(self, a: Pair, b: Pair) -> Pair:
        flips = self.do("ne", self.do("signbit", a.high), self.do("signbit", b.high))
        return self.select(flips, self.negate(a), a)

    def abs(self, a: Pair) -> Pair:
        return self.select(self.do("signbit", a.high), self.negate(a), a)

    def min(self, a: Pair, b: Pair) -> Pair:
        low = self.select(self.test("lt", a, b), a, b).low
        return Pair(self.do("min", a.high, b.high), low)

    def max(self, a: Pair, b: Pair) -> Pair:
        low = self.select(self.test("gt", a, b), a, b).low
        return Pair(self.do("max", a.high, b.high), low)

    def floor(self, a: Pair) -> Pair:
        whole = self.do("floor", a.high)
        rest = self.pick(self.do("eq", whole, a.high), self.do("floor", self.low(a)), 0)
        return self.joined(whole, rest)

    def ceil(self, a: Pair) -> Pair:
        return self.copysign(self.negate(self.floor(self.negate(a))), a)

    def trunc(self, a: Pair) -> Pair:
        return self.copysign(self.floor(self.abs(a)), a)

    def rint(self, a: Pair) -> Pair:
        is_whole = self.do("eq", self.do("rint", a.high), a.high)
        is_half = self.do(
            "eq", self.do("abs", self.do("subtract", self.do("rint", a.high), a.high)), 0.5
        )
        is_moved = self.do("bit_and", is_half, self.counts(self.low(a)))
        beside = self.do("add", a.high, self.do("copysign", 0.25, self.low(a)))
        high = self.do("rint", self.pick(is_moved, beside, a.high))
        return self.joined(high, self.pick(is_whole, self.do("rint", self.low(a)), 0))

    def add(self, a: Pair, b: Pair) -> Pair:
        return self.both("add", a.high, self.low(a), b.high, self.low(b))

    def subtract(self, a: Pair, b: Pair) -> Pair:
        return self.add(a, self.negate(b))

    def multiply(self, a: Pair, b: Pair) -> Pair:
        return self.both("multiply", a.high, self.low(a), b.high, self.low(b))

    def fma(self, a: Pair, b: Pair, c: Pair) -> Pair:
        plain, product = self.do("fma", a.high, b.high, c.high), self.multiply(a, b)
        return self.select(self.do("isinf", product.high), Pair(plain), self.add(product, c))

    def divide(self, a: Pair, b: Pair) -> Pair:
        return self.both("divide", a.high, self.low(a), b.high, self.low(b))

    def sqrt(self, a: Pair) -> Pair:
        root = self.do("sqrt", a.high)
        rest = self.do("add", self.do("fma", self.do("negate", root), root, a.high), self.low(a))
        return self.joined(root, self.do("divide", rest, self.do("add", root, root)))

    def pow(self, a: Pair, b: Pair) -> Pair:
        """The base's low part is moved into the exponent. The exponent's may make it odd."""
        do, plain = self.do, self.do("pow", a.high, b.high)
        if not (a.low or b.low):
            return Pair(plain)
        size = do("abs", a.high)
        share = do("divide", do("divide", self.low(a), a.high), do("log", size))
        moved = do("multiply", share, b.high)
        extra = do("add", self.low(b), self.pick(self.counts(moved), moved, 0))
        careful = do("copysign", do("pow_sum", size, b.high, extra), plain)
        power = self.pick(do("bit_and", self.counts(extra), do("eq", plain, plain)), careful, plain)
        half = do("multiply", self.low(b), 0.5)
        is_odd = do("eq", do("subtract", half, do("floor", half)), 0.5)
        flips = do("bit_and", is_odd, do("signbit", a.high))
        return Pair(self.pick(flips, do("negate", power), power))

    def fmod(self, a: Pair, b: Pair) -> Pair:
        do, top, bottom = self.do, self.abs(a), self.abs(b)
        rest = Pair(do("fmod", top.high, bottom.high))
        if b.low:
            is_long = do("bit_and", self.counts(b.low), do("ge", bottom.high, 2.0**53))
            is_long = do("bit_and", is_long, do("le", bottom.high, 2.0**64))
            is_long = do("bit_and", is_long, do("eq", rest.high, rest.high))
            divisor = self.pick(is_long, self.wrapped(bottom), 0)
            word = do("long_fmod", top.high, divisor)
            rest = self.select(is_long, self.of(word), rest)
        if top.low:
            rest = self.add(rest, Pair(do("fmod", top.low, bottom.high)))
            rest = self.select(do("lt", rest.high, 0), self.add(rest, bottom), rest)
            rest = self.select(self.test("ge", rest, bottom), self.subtract(rest, bottom), rest)
        return self.copysign(self.select(self.test("lt", top, bottom), top, rest), a)

    def steps_down(self, rest: Pair, b: Pair) -> Node:
        return self.do("lt", self.do("multiply", rest.high, self.do("copysign", 1.0, b.high)), 0)

    def modulo(self, a: Pair, b: Pair) -> Pair:
        rest = self.fmod(a, b)
        return self.copysign(self.select(self.steps_down(rest, b), self.add(rest, b), rest), b)

    def trunc_divide(self, a: Pair, b: Pair) -> Pair:
        ratio = Pair(self.do("divide", a.high, b.high))
        whole = self.rint(self.divide(self.subtract(a, self.fmod(a, b)), b))
        return self.select(self.counts(ratio.high), self.copysign(whole, ratio), ratio)

    def quotient(self, a: Pair, b: Pair) -> Pair:
        whole = self.trunc_divide(a, b)
        is_finite = self.do("lt", self.do("abs", b.high), math.inf)
        steps = self.do("bit_and", self.steps_down(self.fmod(a, b), b), is_finite)
        return self.select(steps, self.add(whole, Pair(self.graph.constant(-1, FLOAT64))), whole)
