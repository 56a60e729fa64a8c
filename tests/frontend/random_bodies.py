"""Writes random well-typed bodies, each expression with its meaning in plain NumPy.

Every result is exact, so that whole trees can be compared bit for bit: float sums get whole
operands, and the functions that only come close appear at the root alone. A value that the
language keeps beyond its type is cast at once, so every value here is an array of its type.
"""

import math
import random
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from opgen.dtypes import DTYPES
from opgen.testing.rounding import decode, round_to

CALL, ROW, ELEMENT = range(3)
INTEGERS = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64")
REALS = ("float32", "float64")
NARROW = ("float16", "bfloat16", "float8_e4m3fn", "float8_e5m2", "hifloat8", "int4")
INPUTS = {f"x_{dtype}": dtype for dtype in ("bool", *INTEGERS, "float16", *REALS)}
ATTRS = {"k": 5, "f": -1.3, "flag": True}


class Value(NamedTuple):
    text: str
    dtype: str
    level: int
    of: Callable  # from the arrays by name, with rows along the last axis
    weak: bool = False

    @property
    def is_float(self):
        return self.dtype in REALS

    @property
    def is_computed(self):
        """Whether it is weak, and neither a literal nor a bare attr."""
        return self.weak and self.text.endswith(")")


def converted(array, dtype, mode=None, saturate=False):
    array = np.asarray(array)
    is_plain = not (mode or saturate or dtype in NARROW)
    if is_plain and not (array.dtype.kind == "f" and dtype in INTEGERS):
        return array.astype(dtype)
    target = DTYPES[dtype]
    return decode(round_to(array, target, mode, saturate), target).astype(target.loads_as)


def meeting(*values):
    """The type in which values meet, and whether it is weak."""
    strong = [v.dtype for v in values if not v.weak]
    is_real = any(v.is_float for v in values)
    if not strong:
        return "float64" if is_real else "int64", True
    if is_real:
        return "float64" if "float64" in strong else "float32", False
    return np.result_type(*strong).name, False


def minimum(a, b):
    return np.where(a == b, np.where(np.signbit(a), a, b), np.minimum(a, b)).astype(a.dtype)


def maximum(a, b):
    return np.where(a == b, np.where(np.signbit(a), b, a), np.maximum(a, b)).astype(a.dtype)


def extreme(v, largest):
    """NumPy's max and min leave the sign of a zero open."""
    found = (np.max if largest else np.min)(v, -1, keepdims=True)
    has_better_zero = ((v == 0) & (np.signbit(v) != largest)).any(-1, keepdims=True)
    zero = np.where(has_better_zero == largest, 0.0, -0.0).astype(v.dtype)
    return np.where(found == 0, zero, found)


def widest(dtype):
    return dtype if dtype in REALS else "uint64" if dtype.startswith("u") else "int64"


def scanned(step, state, rows):
    states = []
    for column in np.moveaxis(rows, -1, 0)[..., None]:
        state = column if state is None else step(state, column)
        states.append(np.broadcast_to(state, column.shape))
    return np.concatenate(states, -1)


NUMBER = {
    "({} + {})": np.add,
    "({} - {})": np.subtract,
    "({} * {})": np.multiply,
    "({} % {})": np.remainder,
    "fmod({}, {})": np.fmod,
    "min({}, {})": minimum,
    "max({}, {})": maximum,
}
WHOLE = {
    "({} // {})": np.floor_divide,
    "trunc_divide({}, {})": lambda a, b: (a - np.fmod(a, b)) // b,
    "({} & {})": np.bitwise_and,
    "({} | {})": np.bitwise_or,
    "({} ^ {})": np.bitwise_xor,
    "({} << {})": np.left_shift,
    "({} >> {})": np.right_shift,
}
UNARY = {"(-{})": np.negative, "abs({})": np.abs, "({} ** 2)": np.square}
ROUNDERS = {"floor({})": np.floor, "ceil({})": np.ceil, "trunc({})": np.trunc, "rint({})": np.rint}
TESTS = {"==": np.equal, "!=": np.not_equal, "<": np.less, "<=": np.less_equal}
TESTS |= {">": np.greater, ">=": np.greater_equal}
LOGIC = {"and": np.logical_and, "or": np.logical_or, "^": np.logical_xor, "<": np.less}
CLOSE = {name: getattr(np, name) for name in ("exp", "exp2", "expm1", "log", "log2", "log1p")}
CLOSE |= {"tanh": np.tanh, "erf": np.vectorize(math.erf), "erfc": np.vectorize(math.erfc)}


def applied(form, function, *values, result=None):
    dtype, weak = meeting(*values)
    if dtype in INTEGERS[:-2] and any(v.is_computed for v in values):
        whole = [v._replace(dtype="int64") for v in values]
        return cast(applied(form, function, *whole), dtype)
    return Value(
        form.format(*(v.text for v in values)),
        result or dtype,
        max(v.level for v in values),
        lambda arrays: np.asarray(function(*(converted(v.of(arrays), dtype) for v in values))),
        weak and not result,
    )


def cast(value, dtype, mode=None, saturate=False):
    text = f"cast({value.text}, {dtype}, round={mode}, saturate={saturate})"
    return Value(
        text if mode or saturate else f"{dtype}({value.text})",
        DTYPES[dtype].loads_as,
        value.level,
        lambda arrays: converted(value.of(arrays), dtype, mode, saturate),
    )


def named(name, dtype, level, weak=False):
    return Value(name, dtype, level, lambda arrays: np.asarray(arrays[name], dtype), weak)


def literal(number):
    dtype = "float64" if isinstance(number, float) else "int64"
    return Value(repr(number), dtype, CALL, lambda _: np.asarray(number, dtype), True)


def without_nan(value):
    """The sign and the payload of a NaN are left open."""
    return applied("no_nan({})", lambda v: np.where(np.isnan(v), 0, v), value)


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.leaves = [named(n, DTYPES[dtype].loads_as, ELEMENT) for n, dtype in INPUTS.items()]
        self.statements = {}
        self.defines = ["no_nan(v): 0 if isnan(v) else v"]
        self.in_step = False

    def assign(self, name, value):
        self.statements[name] = value
        self.leaves += [named(name, value.dtype, value.level)] * 2

    def weak(self, is_float):
        whole = [named("k", "int64", CALL, True), named("count()", "int64", CALL, True)]
        whole += [named("index()", "int64", ELEMENT, True)]
        number = literal(self.pick([0.1, 2.5, 1e30, 0.0] if is_float else [0, 1, 3, 100]))
        form = self.pick(["({} + {})", "({} - {})", "({} * {})"])
        computed = applied(form, NUMBER[form], self.pick(whole), number)
        attr = named("f", "float64", CALL, True) if is_float else self.pick(whole)
        return self.pick([number, attr, computed])

    def partner(self, dtype, depth):
        """A value that takes `dtype` when it meets a value of that type."""
        if self.random.random() < 0.3:
            weak = self.weak(dtype in REALS and self.random.random() < 0.7)
            return cast(weak, dtype) if dtype == "uint64" and weak.is_computed else weak
        others = [t for t in ("bool", *INTEGERS, *REALS) if np.can_cast(t, dtype)]
        others += INTEGERS * (dtype in REALS)
        other = self.value(self.pick([dtype, dtype, self.pick(others)]), depth)
        is_held = (
            dtype not in REALS or other.is_float or DTYPES[other.dtype].bits < DTYPES[dtype].bits
        )
        return other if is_held else cast(other, dtype)

    def pair(self, dtype, depth):
        return self.random.sample([self.value(dtype, depth), self.partner(dtype, depth)], 2)

    def value(self, dtype, depth):
        if depth <= 0:
            fitting = [leaf for leaf in self.leaves if leaf.dtype == dtype]
            return self.pick(fitting) if fitting else cast(self.pick(self.leaves), dtype)
        makers = [self.choice, self.conversion]
        makers += [self.truth] * 4 if dtype == "bool" else [self.arithmetic] * 3
        makers += [self.real if dtype in REALS else self.whole] * 2 * (dtype != "bool")
        makers += [self.reduction, self.reduction, self.fold] * (not self.in_step)
        made = self.pick(makers)(dtype, depth - 1)
        return made if made.dtype == dtype else cast(made, dtype)

    def arithmetic(self, dtype, depth):
        form = self.pick([*NUMBER, *UNARY])
        if form in UNARY:
            return applied(form, UNARY[form], self.value(dtype, depth))
        return applied(form, NUMBER[form], *self.pair(dtype, depth))

    def whole(self, dtype, depth):
        form = self.pick([*WHOLE, "~", "**"])
        if form == "~":
            return applied("(~{})", np.invert, self.value(dtype, depth))
        if form == "**":
            small = applied("({} & {})", np.bitwise_and, self.value(dtype, depth), literal(7))
            return applied("({} ** {})", np.power, self.value(dtype, depth), small)
        return applied(form, WHOLE[form], *self.pair(dtype, depth))

    def real(self, dtype, depth):
        form = self.pick([*ROUNDERS, "sqrt({})", "/", "/", "//", "copysign"])
        if form == "/":
            return applied("({} / {})", np.divide, *self.pair(dtype, depth))
        value = self.value(dtype, depth)
        if form == "//":
            return applied("({} // {})", np.floor_divide, self.tamed(value), literal(2.5))
        if form == "copysign":
            return applied(
                "copysign({}, {})", np.copysign, value, without_nan(self.value(dtype, 0))
            )
        return applied(form, ROUNDERS.get(form, np.sqrt), value)

    def truth(self, dtype, depth):
        kind = self.pick(["test", "test", "logic", "not", "class"])
        if kind == "logic":
            word = self.pick([*LOGIC])
            other = self.pick([self.value(dtype, depth), named("flag", "bool", CALL)])
            return applied(f"({{}} {word} {{}})", LOGIC[word], self.value(dtype, depth), other)
        if kind == "not":
            operand = self.value(self.pick(["bool", "int16", "float32"]), depth)
            return applied("(not {})", np.logical_not, operand, result="bool")
        if kind == "class":
            name, operand = (
                self.pick(["isnan", "isinf", "signbit"]),
                self.value(self.pick(REALS), depth),
            )
            operand = without_nan(operand) if name == "signbit" else operand
            return applied(name + "({})", getattr(np, name), operand, result="bool")
        symbol, met = self.pick([*TESTS]), self.pick(INTEGERS + REALS * 3)
        pair = self.pair(met, depth)
        if met in INTEGERS[:-1]:  # a weak integer is compared whole
            pair = [v._replace(weak=False) for v in pair]
        return applied(f"({{}} {symbol} {{}})", TESTS[symbol], *pair, result="bool")

    def choice(self, dtype, depth):
        condition = self.value("bool", depth)
        arms = [self.value(dtype, depth), self.value(dtype, 0)]
        a, b = arms if dtype == "bool" else self.pair(dtype, depth)
        chosen = Value(
            f"({a.text} if {condition.text} else {b.text})",
            dtype,
            max(a.level, b.level, condition.level),
            lambda s: np.where(condition.of(s), *(converted(v.of(s), dtype) for v in (a, b))),
        )
        return cast(chosen, dtype) if a.is_computed or b.is_computed else chosen

    def conversion(self, dtype, depth):
        source = self.value(self.pick(("bool", *INTEGERS, *REALS * 3)), depth)
        same_size = [t for t in INTEGERS + REALS if DTYPES[t].bits == DTYPES[source.dtype].bits]
        if source.dtype != "bool" and self.random.random() < 0.2:
            source, to = without_nan(source) if source.is_float else source, self.pick(same_size)
            return applied(f"bitcast({{}}, {to})", lambda v: v.view(to), source, result=to)
        mode = self.pick([None, None, "rint", "round", "floor", "ceil", "trunc"])
        target = self.pick([dtype, self.pick(NARROW)])
        return cast(source, target, mode, self.random.random() < 0.3)

    def tamed(self, value):
        """Small whole numbers, whose sums are exact in any order."""
        if not value.is_float:
            return value
        form = "rint(clamp(no_nan({}), -99, 99))"
        return applied(form, lambda v: np.rint(np.where(np.isnan(v), 0, v).clip(-99, 99)), value)

    def over_rows(self, form, function, value, dtype, level=ROW):
        def of(arrays):
            rows = np.broadcast_to(value.of(arrays), arrays["x_bool"].shape)
            return np.asarray(function(rows, arrays)).astype(dtype)

        return Value(form.format(value.text), dtype, level, of)

    def reduction(self, dtype, depth):
        kind = self.pick(["sum", "prod", "max", "min", "any", "all", "argmax", "scan"])
        value, wide = self.value(dtype, depth), widest(dtype)
        if kind == "scan":
            sums = lambda v, _: np.cumsum(v, -1, wide)  # noqa: E731
            return self.over_rows("scan_sum({})", sums, self.tamed(value), wide, ELEMENT)
        if kind == "prod" and value.is_float:
            value = applied("copysign(1, {})", lambda v: np.copysign(1, v), without_nan(value))
        function, result = {
            "sum": (lambda v, _: np.sum(v, -1, wide, keepdims=True, initial=0), wide),
            "prod": (lambda v, _: np.prod(v, -1, wide, keepdims=True), wide),
            "max": (lambda v, _: extreme(v, True), dtype),
            "min": (lambda v, _: extreme(v, False), dtype),
            "any": (lambda v, _: np.any(v, -1, keepdims=True), "bool"),
            "all": (lambda v, _: np.all(v, -1, keepdims=True), "bool"),
            "argmax": (lambda v, _: np.argmax(v, -1, keepdims=True), "int64"),
        }[kind]
        value = self.tamed(value) if kind == "sum" else value
        return self.over_rows(f"reduce_{kind}({{}})", function, value, result)

    def step(self, dtype):
        """A function of a state and an element, which is seldom associative."""
        outer = self.leaves
        self.leaves, self.in_step = [named(n, dtype, ELEMENT) for n in "ppq"], True
        formula = self.value(dtype, 2)
        self.leaves, self.in_step = outer, False
        name = f"step{len(self.defines)}"
        self.defines.append(f"{name}(p, q): {formula.text}")
        return name, formula

    def fold(self, dtype, depth):
        (name, formula), value = self.step(dtype), self.value(dtype, depth)
        kind = self.pick(["reduce", "scan", "scan from"])
        starts = [leaf for leaf in self.leaves if leaf.level < ELEMENT]
        start = cast(self.pick([literal(3), *starts]), dtype)

        def function(rows, arrays):
            positions = iter(range(kind == "scan", rows.shape[-1]))

            def step(p, q):
                return formula.of({**arrays, "p": p, "q": q, "index()": next(positions)})

            states = scanned(step, None if kind == "scan" else start.of(arrays), rows)
            return states[..., -1:] if kind == "reduce" else states

        form = f"{kind.split()[0]}({name}, {{}}" + f", {start.text}" * (kind != "scan") + ")"
        return self.over_rows(form, function, value, dtype, ROW if kind == "reduce" else ELEMENT)

    def close(self):
        """A function that may be a few ULP off, with a reference in float64."""
        name = self.pick([*CLOSE, "pow", "fma"])
        base = self.value("float32", 2)
        others = [self.value("float32", 0) for _ in range({"pow": 1, "fma": 2}.get(name, 0))]
        function = CLOSE.get(name) or (np.power if name == "pow" else lambda a, b, c: a * b + c)

        def wide(*arrays):
            return np.asarray(function(*(a.astype(float) for a in arrays))).astype(np.float32)

        return applied(f"{name}({', '.join(['{}'] * (len(others) + 1))})", wide, base, *others)
