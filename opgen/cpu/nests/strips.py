"""A vector loop. It takes its rounds a strip at a time, and each strip in blocks of 32 lanes.

All tests of subscripts and strides are made once for a strip, so a block has no branch.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from opgen.cpu.costs import cost, is_blockwise
from opgen.cpu.expressions import assignments, c_type, expression
from opgen.cpu.nests.lanes import Steps
from opgen.cpu.nests.scopes import CodeBlock, Scalars, indented
from opgen.dtypes import BFLOAT16, BOOL, FLOAT16, FLOAT32, DType
from opgen.graph.graph import Graph, is_plain_cast
from opgen.graph.indexed import Fetch, Range, Reduced
from opgen.graph.nodes import Decode, HelperCall, Node, Primitive, is_constant, reachable

STRIP = "\1"  # stands for the longest strip, until it is known how many a function holds
_WORTH_KEEPING = 4  # vector instructions
_AT = "[block + lane]"


def each_lane(lines: Sequence[str], count: str = "LANES") -> list[str]:
    return [f"for lane in range({count}):", *indented(lines)] if lines else []


@dataclass
class LaneValue:
    """One value that a block gives: to `lanes[lane]`, and then through `after`."""

    node: Node
    target: str
    after: list[str] = field(default_factory=list)


class Strip:
    def __init__(
        self,
        scalars: Scalars,
        scope: CodeBlock,
        steps: Steps,
        count: str,
        hold: Callable[[Strip, CodeBlock, Reduced], None],
    ) -> None:
        self.scalars, self.scope, self.steps, self.count = scalars, scope, steps, count
        self.variables, self.externs, self.index = scalars.variables, scalars.externs, steps.index
        self._hold_reduction = hold

    def buffer(self, name: str | Node) -> str:
        return self.variables.new("room", name, "Lanes", f"[{STRIP} // LANES]")

    def array(self, name: str | Node, dtype: DType) -> str:
        """Room for a value in every lane of the strip."""
        pointer = f"{c_type(dtype)}*"
        return self.variables.new("all", name, pointer, f" = <{pointer}>{self.buffer(name)}")

    def home(self, scope: CodeBlock, node: Node) -> CodeBlock:
        return scope.home({self.index, *node.varies})

    def held(self, scope: CodeBlock, node: Node) -> str | None:
        return self.home(scope, node).known.get(("lanes", node))

    def axis(self, name: str, subscripts: Sequence[Node]) -> int | None:
        """The one axis that the lanes move along at a constant step; -1 for the leading ones."""
        leading = self.scalars.shared.arrays[name].leading
        moving = [
            (n, own) for n, own in enumerate(subscripts, -leading) if not self.steps.is_uniform(own)
        ]
        return moving[0][0] if len(moving) == 1 and self.steps[moving[0][1]] else None

    def route(self, scope: CodeBlock, name: str, subscripts: Sequence[Node]) -> str:
        """The arguments that tell og_window and og_outlet where a strip lies."""
        scalars, axis = self.scalars, self.axis(name, subscripts)
        array, view = scalars.shared.arrays[name], scalars.view(name)
        assert axis is not None
        place = scalars.place(scope, name, subscripts, but=axis)
        along = "OG_ROW_AXIS, 0, 1"
        if axis >= 0:
            subscript = subscripts[axis + array.leading]
            first, step = (
                scalars.text(scope, n) for n in (subscript, self.steps[subscript] or subscript)
            )
            along = f"{axis}, {first}, {step}"
        return f"{self.count}, {array.dtype.itemsize}, {place}, {view}, {along}"

    def window(self, scope: CodeBlock, node: Fetch) -> str:
        home = self.home(scope, node)
        if ("window", node) not in home.known:
            pointer, route = f"const {c_type(node.dtype)}*", self.route(home, node.array, node.args)
            home.known["window", node] = name = self.variables.new("in", node, pointer)
            home.lines.append(f"{name} = <{pointer}>og_window({self.buffer(node)}, {route})")
        return home.known["window", node]

    def _is_window(self, node: Node) -> bool:
        return isinstance(node, Fetch) and self.axis(node.array, node.args) is not None

    def keep(self, scope: CodeBlock, node: Node) -> None:
        """Computes a value for the whole strip, in the block where it belongs."""
        home = self.home(scope, node)
        name = self.array(node, node.dtype)
        self.blocks(home, [self.into(name, node)])
        home.known["lanes", node] = name + _AT

    def into(self, pointer: str, node: Node) -> LaneValue:
        """Through a block of its own, so that the compiler need not fear that arrays overlap."""
        is_packed = is_plain_cast(node) and node.dtype in (FLOAT16, BFLOAT16)
        if is_packed and node.args[0].dtype is FLOAT32 and not self.steps.is_uniform(node):
            lanes = self.variables.lanes("out", node.args[0], FLOAT32)
            pack = self.externs.use(f"og_pack_{node.dtype}", "void", [f"{node.dtype}*", "float32*"])
            return LaneValue(
                node.args[0], f"{lanes}[lane]", [f"{pack}({pointer} + block, {lanes})"]
            )
        lanes = self.variables.lanes("out", node, node.dtype)
        return LaneValue(node, f"{lanes}[lane]", [f"og_put({pointer} + block, {lanes})"])

    def _leaf(self, scope: CodeBlock, node: Node, reads: list[str]) -> str | None:
        """A value that a block only reads."""
        step, scalars = self.steps[node], self.scalars
        if step is self.steps.zero:
            return scalars.variable(scope, node)
        if step is not None:
            times = "" if is_constant(step, 1) else f"{scalars.variable(scope, step)} * "
            return f"{scalars.variable(scope, node)} + {times}(block + lane)"
        if not self.held(scope, node):
            if isinstance(node, Reduced):
                self._hold_reduction(self, self.home(scope, node), node)
            elif isinstance(node, Fetch) and self._is_window(node):
                return self.window(scope, node) + _AT + " != 0" * (node.dtype is BOOL)
            elif isinstance(node, Decode) and self._is_window(code := node.args[0]):
                assert isinstance(code, Fetch)
                lanes = self.variables.lanes("in", code, node.dtype)
                load = self.externs.use(
                    f"og_load_{code.dtype}", "void", [f"{node.dtype}*", f"const {code.dtype}*"]
                )
                reads.append(f"{load}({lanes}, {self.window(scope, code)} + block)")
                return f"{lanes}[lane]"
            elif self.home(scope, node) is not scope and self._is_costly(node):
                self.keep(scope, node)
        return self.held(scope, node)

    def _is_costly(self, node: Node) -> bool:
        def follow(own: Node) -> list[Node]:
            return (
                [] if isinstance(own, Reduced) else [a for a in own.args if self.steps[a] is None]
            )

        parts = reachable([node], follow)
        is_gathered = any(isinstance(own, Fetch) and not self._is_window(own) for own in parts)
        return is_gathered or sum(map(cost, parts)) > _WORTH_KEEPING + len(parts) // 2

    def blocks(
        self, scope: CodeBlock, outputs: Sequence[LaneValue], after: Sequence[str] = ()
    ) -> None:
        """The loop over a strip's blocks. What no vector can do gets a loop of its own."""
        lines: list[str] = []
        known: dict[Node, str] = {}

        def follow(node: Node) -> tuple[Node, ...]:
            if text := self._leaf(scope, node, lines):
                known[node] = text
            return () if text else node.args

        nodes = [n for n in reachable([own.node for own in outputs], follow) if n not in known]
        for node in nodes:
            if isinstance(node, Fetch | HelperCall) or is_blockwise(node):
                self._apart(scope, node, nodes, known, lines)
        targets = [(own.target, own.node) for own in outputs]
        lines += each_lane(assignments(targets, known, self.variables, self.externs))
        lines += [*(line for own in outputs for line in own.after), *after]
        scope.lines += [
            f"for block in range(0, {self.count}, 32):",
            *indented(lines or ["pass"]),
        ]

    def _apart(
        self,
        scope: CodeBlock,
        node: Node,
        nodes: Sequence[Node],
        known: dict[Node, str],
        lines: list[str],
    ) -> None:
        is_block = is_blockwise(node)
        args = [arg for arg in node.args if is_block or arg not in known]
        inside = set(reachable(args, lambda own: () if own in known else own.args))
        shared = [a for own in nodes if own not in inside and own is not node for a in own.args]
        kept = [*args, *(own for own in shared if own in inside and own not in known)]
        arrays = {own: self.variables.lanes("lanes", own, own.dtype) for own in dict.fromkeys(kept)}
        targets = [(f"{name}[lane]", own) for own, name in arrays.items()]
        lines += each_lane(assignments(targets, known, self.variables, self.externs))
        known |= {own: text for text, own in targets if own not in known}
        result = self.variables.lanes("lanes", node, node.dtype)
        if isinstance(node, Fetch):
            place = self.lane_place(scope, node.array, node.args, known.__getitem__)
            lines += each_lane([f"{result}[lane] = {self.scalars.read(node, place)}"])
        elif isinstance(node, Primitive):
            name = f"og_{node.operation.name}_block_{node.dtype}"
            self.externs.use(name, "void", [f"{node.dtype}*"] * (1 + len(args)))
            lines.append(f"{name}({', '.join([result, *map(arrays.__getitem__, args)])})")
        else:  # inline Cython never meets the lanes beyond the strip's end
            call = expression(node, [known[arg] for arg in node.args], self.externs)
            lines += each_lane([f"{result}[lane] = {call} if lane < {self.count} else 0"])
        known[node] = f"{result}[lane]"

    def lane_place(
        self, scope: CodeBlock, name: str, subscripts: Sequence[Node], text: Callable[[Node], str]
    ) -> str:
        """The address of one lane's element."""
        leading, view = self.scalars.shared.arrays[name].leading, self.scalars.view(name)
        moving = [n for n, own in enumerate(subscripts, -leading) if not self.steps.is_uniform(own)]
        if moving[:1] == [-1]:
            place, moving = (
                f"og_row({view}, {text(subscripts[0])})",
                list(range(len(subscripts) - 1)),
            )
            place = f"({place} if lane < {self.count} else NULL)"
        else:
            zero = self.steps.zero
            fixed = [zero if n in moving else own for n, own in enumerate(subscripts, -leading)]
            place = self.scalars.place(scope, name, fixed)
        for axis in moving:
            place = f"og_along({place}, {view}, {axis}, {text(subscripts[axis + leading])})"
        return place


def cuts(scalars: Scalars, scope: CodeBlock, steps: Steps, count: str) -> None:
    """Shortens a strip, until all that `steps` takes as constant in it is so."""

    def moving(node: Node) -> str:
        return f"{scalars.text(scope, node)}, {scalars.text(scope, steps[node] or node)}"

    for node in steps.cuts:
        name, (first, second) = node.operation.name, (*node.args, steps.zero)[:2]
        if name in ("quotient", "modulo"):
            calls = [f"og_while_quotient({count}, {moving(first)}, {scalars.text(scope, second)})"]
        else:
            pairs = [(first, second)] * (name in ("lt", "ge", "max", "abs", "eq", "ne"))
            pairs += [(second, first)] * (name in ("gt", "le", "min", "eq", "ne"))
            calls = [f"og_while_less({count}, {moving(a)}, {moving(b)})" for a, b in pairs]
        scope.lines += [
            f"{count} = {call}" for call in calls if f"{count} = {call}" not in scope.lines
        ]


@contextlib.contextmanager
def pieces(
    scalars: Scalars,
    graph: Graph,
    scope: CodeBlock,
    index: Range,
    bounds: tuple[str, str],
    roots: Iterable[Node],
    longest: str = "",
) -> Iterator[tuple[CodeBlock, Steps, str]]:
    """A loop whose rounds are runs of the index. It gives their block, and their length's name."""
    steps = Steps(graph, index, scope.bound - {index}, roots)
    first = scalars.variables.new("v", index, "int64")
    count = scalars.variables.new("count", index, "int64")
    with scope.block(f"while {first} < {bounds[1]}:", {index: first}) as inner:
        left = f"{bounds[1]} - {first}"
        inner.lines.append(f"{count} = " + (f"min({left}, {longest})" if longest else left))
        cuts(scalars, inner, steps, count)
        yield inner, steps, count
        inner.lines.append(f"{first} += {count}")
        scope.lines.append(f"{first} = {bounds[0]}")
