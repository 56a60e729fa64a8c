"""The expressions of an indexed body: subscripts, generators, and reductions over them."""

from __future__ import annotations

import ast
import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from opgen.dtypes import BOOL, INT64
from opgen.frontend import builtins
from opgen.frontend.faults import BodyError
from opgen.frontend.indexed.arrays import Arrays, Target
from opgen.frontend.lower import Frame
from opgen.frontend.program import Builtin, Define, Function, OtherOp
from opgen.frontend.rows import Ranges, Rows
from opgen.frontend.syntax import is_ellipsis, subscripts
from opgen.frontend.values import LENGTHS, Number, Unwrapped, Weak, describe, is_float, is_several
from opgen.graph.indexed import Checked, Range
from opgen.graph.linear import difference
from opgen.graph.nodes import Node, is_constant
from opgen.signature.model import Input, Output

# In a subscript, the arguments of these are computed in int64 too.
_INDEX_FUNCTIONS = ("min", "max", "abs", "clamp", "trunc_divide", "fmod")


@dataclass(frozen=True)
class Indexing:
    """A name that was assigned with indices."""

    name: str
    parameters: tuple[Node, ...]
    value: Any

    @property
    def described(self) -> str:
        listed = ", ".join(own.name for own in self.parameters)
        return f"{self.name}, which has no shape and needs its indices: {self.name}[{listed}]"


@dataclass(frozen=True)
class Terms:
    """What a generator gives."""

    value: Any
    ranges: tuple[Range, ...]
    kept: Node | None  # its `if`s
    variable: Weak  # of its last `for`

    described = "a generator"


@dataclass(frozen=True)
class IndexedExpressions(Frame):
    memory: Arrays = field(kw_only=True)
    targets: Mapping[str, Target] = field(default_factory=dict, kw_only=True)
    in_subscript: bool = field(default=False, kw_only=True)

    def lookup(self, name: str) -> Any:
        if name in self.targets and name not in self.names:
            return self.memory.read(self.targets[name])
        try:
            return super().lookup(name)
        except KeyError:
            hint = "assign it in both arms, or before the `if`"
            raise BodyError(f"{name} has no value here in some calls", hint) from None

    def value(self, node: ast.expr) -> Any:
        value = super().value(node)
        is_typed = self.in_subscript and isinstance(value, Node | Unwrapped)
        return self.build.convert(value, INT64) if is_typed and value.dtype.is_integer else value

    def both(self, first: Node, second: Node, decisive: bool) -> Any:
        """The first guards the subscripts of the second."""
        settled = self.build.graph.constant(decisive, BOOL)
        return self.build.graph.select(first, *[settled, second][:: 1 if decisive else -1])

    def integer(self, node: ast.expr, role: str = "a subscript") -> Weak:
        def checked() -> Weak:
            value = self.build.number(replace(self, in_subscript=True).value(node))
            if is_float(value) or self.build.typed(value).dtype is BOOL:
                hint = "cast it, as in int64(v)"
                raise BodyError(f"{role} must be an integer, got {describe(value)}", hint)
            if isinstance(value, Weak) and value.natural is not INT64:
                raise BodyError(f"{role} must fit in int64")
            value = self.element(value)
            is_weak = isinstance(value, Weak)
            return value if is_weak else self.build.weaken(self.build.convert(value, INT64))

        found: Weak = self.located(node, checked)
        return found

    def element(self, value: Any) -> Any:
        """Refuses a whole array where one value must stand."""
        if any(not is_constant(axis.count, 1) for axis in self.memory.axes_of(value)):
            hint = "give each named axis a subscript, as in x[..., j]"
            raise BodyError("this is a whole array, and one element is needed here", hint)
        return self.memory.at(value, (), ())

    def _Subscript(self, node: ast.Subscript) -> Any:
        base = replace(self, in_subscript=False).value(node.value)
        parts, name = subscripts(node), ast.unparse(node.value)
        has_dots = bool(parts) and is_ellipsis(parts[0])
        given = [self.integer(part) for part in parts[has_dots:]]
        if is_several(base):
            place = given[0].literal if len(parts) == len(given) == 1 else None
            if place is None or not 0 <= place < len(base):
                raise BodyError(f"this is {describe(base)}; pick one by 0 to {len(base) - 1}")
            return base[int(place)]
        nodes = [own.make(INT64) for own in given]
        if isinstance(base, Indexing):
            _check_rank(name, len(base.parameters), len(nodes))
            return self.memory.replaced(base.value, dict(zip(base.parameters, nodes, strict=True)))
        base = self.as_array(base)
        if base is None:
            raise BodyError(
                f"{name} is None in some calls", f"ask first: `a if {name} is None else b`"
            )
        base, shape = self.build.number(base), self.memory.shape(base)
        if (declared := self.declared_axes(name)) is not None:
            leading, rank = declared
            if nodes and not rank:
                hint = f"declare its shape, as in `{name}: T[..., n]`"
                raise BodyError(f"{name} has no named axis to take a subscript", hint)
            if leading != has_dots and (leading or rank):
                form = f"{name}[{'..., ' * leading}{', '.join('ijklmnop'[:rank])}]"
                raise BodyError(
                    f"{name} has {'' if leading else 'no '}leading axes", f"write {form}"
                )
            shape = [self.memory.size("1")] * (rank - len(shape)) + shape
        _check_rank(name, len(shape), len(nodes))
        checked = [
            self.memory.graph.add(Checked(INT64, pair, name, axis))
            for axis, pair in enumerate(zip(nodes, shape, strict=True))
        ]
        found = self.memory.at(base, checked, shape)
        unused = [own for own in checked if is_constant(own.args[1], 1)]
        return self.memory.shaped(found, unused)

    def declared_axes(self, name: str) -> tuple[bool, int] | None:
        """For an input or an output, whether it has `...`, and how many named axes."""
        signature = self.program.spec.signature
        if name in self.names or self.in_prelude:
            return None
        arrays: list[Input | Output] = [*signature.inputs, *signature.outputs]
        for declared in arrays:
            if declared.name == name and declared.axes:
                rank = len(
                    self.targets[name].sizes if name in self.targets else declared.axes.sizes
                )
                return declared.axes.leading, rank
        return None

    def loop(self, name: str, over: ast.expr, kept: Node | None = None) -> tuple[Range, Weak]:
        """A range that counts from 0, and the variable's value at each count."""
        assert isinstance(over, ast.Call)
        build, graph = self.build, self.memory.graph
        bounds = [self.integer(bound, "a bound of a range") for bound in over.args]
        start, stop = bounds[:2] if bounds[1:] else (build.literal(0), bounds[0])
        step = bounds[2] if bounds[2:] else build.literal(1)
        if step.literal == 0:
            raise BodyError("the step of a range cannot be 0")
        count = self._count(start.make(INT64), stop.make(INT64), step.make(INT64))
        index = self.memory.range(graph.select(kept, count, 0) if kept else count, name)
        value = build.weaken(index, LENGTHS)
        value = value if step.literal == 1 else build.apply("multiply", step, value)
        return index, value if start.literal == 0 else build.apply("add", start, value)

    def _count(self, start: Node, stop: Node, step: Node) -> Node:
        """It may be negative. A step of 0 gives an empty range."""
        graph = self.memory.graph

        def distance(low: Node, high: Node) -> Node:
            gap = difference(high, low)
            if is_constant(low, 0) or not any(term.varies for term in gap.terms):
                return high if is_constant(low, 0) else gap.node(graph)
            return graph.apply("distance", low, high)

        def steps(length: Node, size: Node) -> Node:
            return graph.apply(
                "negate", graph.apply("quotient", graph.apply("negate", length), size)
            )

        if is_constant(step, 1):
            return distance(start, stop)
        up = steps(distance(start, stop), step)
        down = steps(distance(stop, start), graph.apply("negate", step))
        return graph.select(graph.apply("lt", step, 0), down, up)

    def _GeneratorExp(self, node: ast.GeneratorExp | ast.ListComp) -> Terms:
        frame = replace(self, names=dict(self.names), in_subscript=False)
        ranges: list[Range] = []
        kept: Any = True
        for clause in node.generators:
            name, guard = ast.unparse(clause.target), self._as_node(kept)
            index, frame.names[name] = frame.loop(name, clause.iter, guard)
            ranges.append(index)
            kept = frame.joined(map(frame.element, map(frame.value, clause.ifs)), False)
        return Terms(frame.value(node.elt), tuple(ranges), self._as_node(kept), frame.names[name])

    def _as_node(self, condition: Node | bool) -> Node | None:
        return None if condition is True else self.build.truth(condition)

    def as_array(self, value: Any) -> Any:
        """A generator is an array with an axis for each `for`."""
        if not isinstance(value, Terms):
            return value
        counts = [index.count for index in value.ranges]
        if value.kept or any(not count.varies.isdisjoint(value.ranges) for count in counts):
            cause = "this generator is used as an array, so it can have no `if` or ragged range"
            raise BodyError(cause, "write `a if condition else b` in its value")
        axes = self.memory.axes(counts)
        element = self.element(self.build.number(value.value))
        found = self.memory.replaced(element, dict(zip(value.ranges, axes, strict=True)))
        return self.memory.shaped(found, axes)

    def _Call(self, node: ast.Call) -> Any:
        is_plain = self.in_subscript and ast.unparse(node.func) not in _INDEX_FUNCTIONS
        return Frame._Call(replace(self, in_subscript=False) if is_plain else self, node)

    def expand(self, define: Define, given: dict[str, Any]) -> Any:
        return Frame.expand(replace(self, targets={}), define, given)

    @contextlib.contextmanager
    def over(self, rows: Rows) -> Iterator[None]:
        outside, self.build.rows = self.build.rows, rows
        try:
            yield
        finally:
            self.build.rows = outside

    def call(self, function: Function, values: Iterable[Any], named: dict[str, Any]) -> Any:
        values = list(values)
        given = [*values, *named.values()]
        generators = [own for own in given if isinstance(own, Terms)]
        is_over_rows = isinstance(function, Builtin) and function.name in builtins.OVER_ROWS
        if isinstance(function, OtherOp) or not (is_over_rows or isinstance(function, Define)):
            if generators and not isinstance(function, OtherOp):
                raise BodyError("this function takes no generator", "a reduction does: reduce_max")
            return super().call(function, values, named)
        if len(generators) > 1:
            raise BodyError("a call takes one generator")
        if generators:
            return self._over_generator(function, values, named, generators[0])
        if not isinstance(self.build.rows, Ranges) and (rows := self._last_axis(given)):
            with self.over(rows):
                return super().call(function, values, named)
        if is_over_rows and not isinstance(self.build.rows, Ranges):
            hint = "write reduce_sum(x[..., k] for k in range(n)); an index and a size have names"
            raise BodyError("an indexed body has no rows; its reductions take a generator", hint)
        return super().call(function, values, named)

    def _last_axis(self, values: Sequence[Any]) -> Ranges | None:
        """With `axis: -1`, a whole array has rows."""
        axes = self.memory.axes_of(tuple(own for own in values if isinstance(own, Number)))
        last = [axis for axis in axes if axis.place == -1]
        if self.program.spec.signature.axis != -1 or len(last) != 1:
            return None
        return Ranges(self.memory.substitute, (last[0],))

    def _over_generator(
        self, function: Function, values: list[Any], named: dict[str, Any], own: Terms
    ) -> Any:
        name, value = getattr(function, "name", ""), own.value
        if is_several(value) and name in builtins.TAKES_FUNCTION:
            step, several = values[0], value
            if len(values) < 3 and "initial" not in named:
                raise BodyError(f"{name} over several values needs `initial`")
            values[0], value = lambda state, _: step(state, *several), value[0]
        values = [value if other is own else other for other in values]
        named = {key: value if other is own else other for key, other in named.items()}
        rows = Ranges(self.memory.substitute, own.ranges, own.kept)
        with self.over(rows):
            if name == "reduce_argmax":
                return self._argmax(rows, own.variable, *values, **named)
            result = Frame.call(self, function, values, named)
        if self.memory.varies(result).isdisjoint(own.ranges):
            return result
        return self.as_array(replace(own, value=result))

    def _argmax(self, rows: Ranges, variable: Weak, value: Any, initial: Any = None) -> Any:
        count = builtins.lookup(self.build, "reduce_argmax")(value)
        found = self.build.typed(self.memory.replaced(variable, {rows.ranges[0]: count}))
        if initial is None and found is count:
            return found
        is_empty = self.memory.graph.apply("le", rows.count, 0)
        return self.build.select(
            is_empty, self.build.literal(0) if initial is None else initial, found
        )


def _check_rank(name: str, rank: int, given: int) -> None:
    if rank != given:
        wanted = f"{rank} subscript{'s' * (rank != 1)}"
        raise BodyError(f"{name} takes {wanted}, `...` aside, and has {given} here")
