"""The functions that a body may call without defining them, and the arguments each takes."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from opgen.dtypes import (
    BOOL,
    DTYPES,
    FLOAT32,
    HIFLOAT8,
    INT32,
    ROUNDING_MODES,
    UINT64,
    DType,
    from_spelling,
)
from opgen.frontend.derivatives import is_real, rerouted
from opgen.frontend.exact import ExactBuilder
from opgen.frontend.faults import BodyError
from opgen.frontend.ranges import RangeReductions
from opgen.frontend.reductions import REDUCTIONS, Reductions
from opgen.frontend.rows import Ranges
from opgen.frontend.values import LENGTHS, Member, Weak, describe, is_float
from opgen.graph.gradients.marks import as_defined
from opgen.graph.nodes import ComputedAs, Decode, Node, Usually
from opgen.graph.operations import CALLABLE
from opgen.graph.pairs import Pair
from opgen.signature.functions import KIND_TESTS

# Those whose first argument is the name of a function.
TAKES_FUNCTION = ("reduce", "scan")
OVER_ROWS = (*REDUCTIONS, "index", "count")


def _dtype(value: Any) -> DType:
    dtype = from_spelling(value) if isinstance(value, str) else value
    if value is None:
        raise BodyError("this dtype is None in some calls", "ask first: `a if T is None else b`")
    if not isinstance(dtype, DType):
        raise BodyError(f"expected a dtype, got {describe(value)}")
    return dtype


class Builtins:
    """Each public method is a function of the language."""

    def __init__(self, builder: ExactBuilder) -> None:
        self._build = builder

    def index(self) -> Weak:
        return self._build.weaken(self._build.rows.index, LENGTHS)

    def count(self) -> Weak:
        return self._build.weaken(self._build.rows.count, LENGTHS)

    def usually(self, condition: Any) -> Node:
        build, node = self._build, self._build.truth(condition)
        if build.is_per_element(node):
            hint = "reduce it first, as in usually(reduce_all(v > 0))"
            raise BodyError("usually() takes one condition for the whole row", hint)
        return build.graph.add(Usually(BOOL, (node,)))

    def computed_as(self, plain: Any, careful: Any) -> Any:
        build, definition = self._build, self._build.typed(plain)
        if build.for_gradient:
            return as_defined(build.graph, definition, careful) if is_real(careful) else careful

        def marked(node: Node) -> Node:
            return build.graph.add(ComputedAs(node.dtype, (definition, node)))

        if isinstance(careful, Weak):
            return Weak(careful.is_float, lambda dtype: marked(careful.make(dtype)))
        high = marked(build.typed(careful))
        return Pair(high, careful.low) if isinstance(careful, Pair) else high

    def stop_gradient(self, value: Any) -> Any:
        return rerouted(self._build, value)

    def with_gradient_of(self, value: Any, other: Any) -> Any:
        return rerouted(self._build, value, other)

    def cast(self, value: Any, dtype: Any, round: Any = None, saturate: Any = None) -> Any:
        dtype = _dtype(dtype)
        if isinstance(saturate, Weak) and saturate.literal is not None:
            saturate = bool(saturate.literal)
        flag = None if saturate is None else self._build.truth(saturate)
        return self._build.cast(value, dtype, self._mode(round, dtype), flag)

    def _mode(self, mode: Any, dtype: DType) -> Node | None:
        build = self._build
        if mode is None:
            return None
        for name in mode.choices if isinstance(mode, Member) else [mode]:
            if not isinstance(name, str) or name not in ROUNDING_MODES:
                modes = ", ".join(ROUNDING_MODES)
                raise BodyError(f"{describe(name)} is not a rounding mode", f"they are {modes}")
        if not isinstance(mode, Member):
            if mode == "hybrid" and dtype is not HIFLOAT8:
                raise BodyError(f"the mode hybrid is for hifloat8 only, not {dtype}")
            return build.graph.constant(ROUNDING_MODES.index(mode), INT32)
        code = build.graph.constant(0, INT32)
        for position, name in enumerate(mode.choices):
            chosen = build.apply("eq", mode.position, build.literal(position))
            code = build.select(
                chosen, build.graph.constant(ROUNDING_MODES.index(name), INT32), code
            )
        return code

    def bitcast(self, value: Any, dtype: Any) -> Node:
        node, dtype = self._build.typed(value), _dtype(dtype)
        if isinstance(node, Decode) and node.args[0].dtype.itemsize == dtype.itemsize:
            node = node.args[0]
        if node.dtype.itemsize != dtype.itemsize or BOOL in (dtype, node.dtype):
            raise BodyError(
                f"bitcast needs two number types of one size, got {node.dtype} and {dtype}",
                "for the bits of a narrow float, cast to it first: bitcast(float16(v), uint16)",
            )
        return self._build.graph.decode(self._build.graph.bitcast(node, dtype))

    def random_bits(self, seed: Any, counter: Any) -> Node:
        build, words = self._build, []
        for role, value in (("seed", seed), ("counter", counter)):
            if is_float(build.number(value)):
                raise BodyError(f"the {role} must be an integer, got {describe(value)}")
            words.append(build.cast(value, UINT64, None, None))
        return build.graph.cast(build.graph.apply("philox", *words), DTYPES["uint32"])

    def random_uniform(self, seed: Any, counter: Any) -> Node:
        graph = self._build.graph
        top = graph.cast(graph.apply("shift_right", self.random_bits(seed, counter), 8), INT32)
        return graph.apply("multiply", graph.cast(top, FLOAT32), 2.0**-24)

    def dtype_of(self, value: Any) -> DType:
        return self._build.typed(value).dtype

    def largest(self, dtype: Any) -> Weak:
        return self._build.literal(_dtype(dtype).largest)

    def lowest(self, dtype: Any) -> Weak:
        return self._build.literal(_dtype(dtype).lowest)

    def bits(self, dtype: Any) -> Weak:
        return self._build.literal(_dtype(dtype).bits)

    def _has_kind(self, test: str, value: Any) -> bool:
        dtype = value if value is None or isinstance(value, DType) else self.dtype_of(value)
        return bool(KIND_TESTS[test](dtype))

    def is_float(self, value: Any) -> bool:
        return self._has_kind("is_float", value)

    def is_integer(self, value: Any) -> bool:
        return self._has_kind("is_integer", value)

    def is_exact(self, value: Any) -> bool:
        return isinstance(value, Pair)

    def is_signed(self, value: Any) -> bool:
        return self._has_kind("is_signed", value)


def _without_self(method: Callable[..., Any]) -> inspect.Signature:
    return inspect.Signature(list(inspect.signature(method).parameters.values())[1:])


def positional(names: list[str]) -> inspect.Signature:
    return inspect.Signature(
        [inspect.Parameter(n, inspect.Parameter.POSITIONAL_ONLY) for n in names]
    )


SIGNATURES: dict[str, inspect.Signature] = {
    **{name: positional(list("abc"[: row.arity])) for name, row in CALLABLE.items()},
    **{name: _without_self(getattr(Reductions, name)) for name in REDUCTIONS},
    **{name: _without_self(f) for name, f in vars(Builtins).items() if not name.startswith("_")},
}


def lookup(builder: ExactBuilder, name: str) -> Callable[..., Any]:
    if name in CALLABLE:
        return functools.partial(builder.apply, name)
    reductions = RangeReductions if isinstance(builder.rows, Ranges) else Reductions
    owner = reductions(builder) if name in REDUCTIONS else Builtins(builder)
    method: Callable[..., Any] = getattr(owner, name)
    return method
