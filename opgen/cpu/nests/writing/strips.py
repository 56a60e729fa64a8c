"""A vector loop. It takes its rounds a strip at a time, and each strip in blocks of 32 lanes.

All tests of subscripts and strides are made once for a strip, so a block has no branch.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from opgen.cpu.costs import cost, is_blockwise
from opgen.cpu.expressions import assignments, c_type, expression
from opgen.cpu.fission import early_values
from opgen.cpu.folds import wide_step
from opgen.cpu.nests.lanes import LaneSteps
from opgen.cpu.nests.planning.flat import INNER_PART, OUTER_PART
from opgen.cpu.nests.simplify import number
from opgen.cpu.nests.writing.scopes import CodeBlock, Scalars, indented
from opgen.dtypes import BFLOAT16, BOOL, FLOAT16, FLOAT32, INT32, INT64, DType
from opgen.graph.graph import is_plain_cast
from opgen.graph.indexed import Fetch, Range, Reduced
from opgen.graph.linear import linear
from opgen.graph.nodes import (
    Decode,
    HelperCall,
    Node,
    Primitive,
    is_constant,
    is_primitive,
    reachable,
)
from opgen.graph.substitute import Substitution

STRIP = "\1"  # stands for the longest strip, until it is known how many a function holds
_WORTH_KEEPING = 4  # vector instructions
_MOST_BRANCHES = 2  # nested; each doubles the code
_LONGEST_REPEAT = 3  # as a power of two
_AT = "[block + lane]"


def each_lane(lines: Sequence[str], count: str = "LANES") -> list[str]:
    return [f"for lane in range({count}):", *indented(lines)] if lines else []


@dataclass
class LaneValue:
    """One value that a block gives: to `lanes[lane]`, and then through `after`."""

    node: Node
    target: str
    after: list[str] = field(default_factory=list)
    turn: int = 0  # Those of a later turn are read and computed afterwards, to spare registers.


class Strip:
    def __init__(
        self,
        scalars: Scalars,
        scope: CodeBlock,
        steps: LaneSteps,
        count: str,
        hold: Callable[[Strip, CodeBlock, Reduced], None],
    ) -> None:
        self.scalars, self.scope, self.steps, self.count = scalars, scope, steps, count
        self.variables, self.externs, self.index = scalars.variables, scalars.externs, steps.index
        self._hold_reduction = hold
        self.lanes = count if count.isdigit() and count != "32" else "LANES"  # of a block

    def buffer(self, name: str | Node) -> str:
        return self.variables.new("room", name, "Lanes", f"[{STRIP} // LANES]")

    def array(self, name: str | Node, dtype: DType) -> str:
        """Room for a value in every lane of the strip."""
        pointer = f"{c_type(dtype)}*"
        return self.variables.new("all", name, pointer, f" = <{pointer}>{self.buffer(name)}")

    def home(self, scope: CodeBlock, node: Node) -> CodeBlock:
        return scope.under_branches(scope.home({self.index, *node.varies}))

    def held(self, scope: CodeBlock, node: Node, kind: str = "lanes") -> str | None:
        return scope.find(scope.home({self.index, *node.varies}), (kind, node))

    def each_lane(self, lines: Sequence[str]) -> list[str]:
        return each_lane(lines, self.lanes)

    def axes(self, name: str, subscripts: Sequence[Node]) -> list[int]:
        """The axis that the lanes move along at a constant step, if any; -1 for the leading ones.

        Or two axes, which they count through as if those were one.
        """
        leading, steps = self.scalars.shared.arrays[name].leading, self.steps
        moving = {n: own for n, own in enumerate(subscripts, -leading) if not steps.is_uniform(own)}
        nodes = list(moving.values())
        is_pair = [getattr(own, "operation", None) for own in nodes] == [OUTER_PART, INNER_PART]
        return list(moving) if is_pair or (len(nodes) == 1 and steps[nodes[0]]) else []

    def route(
        self, scope: CodeBlock, name: str, subscripts: Sequence[Node], lanes: str
    ) -> tuple[str, str]:
        """The ending of og_window's or og_outlet's name, and the arguments that find the strip."""
        scalars, axes = self.scalars, self.axes(name, subscripts)
        array, along = scalars.shared.arrays[name], ["0", "1"]
        subscript = subscripts[axes[0] + array.leading]
        if len(axes) == 2:
            along = [scalars.text(scope, subscript.args[0])]
        elif axes[0] >= 0:
            along = [
                scalars.text(scope, n) for n in (subscript, self.steps[subscript] or subscript)
            ]
        place, size = scalars.place(scope, name, subscripts, but=axes), str(array.dtype.itemsize)
        listed = [self.count, lanes, size, place, *(scalars.axis(name, n) for n in axes), *along]
        return "_of_two" * (len(axes) == 2), ", ".join(listed)

    def _repeating_axis(self, node: Fetch) -> int | None:
        """The axis whose subscript is like `j // 4`, if no other moves."""
        axes = enumerate(node.args, -self.scalars.shared.arrays[node.array].leading)
        (axis, own), *others = (pair for pair in axes if not self.steps.is_uniform(pair[1]))
        if others or axis < 0 or not is_primitive(own, "shift_right") or own.dtype is not INT64:
            return None
        step, shift = self.steps[own.args[0]], number(own.args[1]) or 0
        return axis if step and is_constant(step, 1) and 0 < shift <= _LONGEST_REPEAT else None

    def _repeats(self, scope: CodeBlock, node: Fetch) -> tuple[str, str] | None:
        """As `route`, for a read that gives each element to several lanes."""
        if (axis := self._repeating_axis(node)) is None:
            return None
        scalars = self.scalars
        subscript = node.args[axis + scalars.shared.arrays[node.array].leading]
        along = [scalars.axis(node.array, axis), *(scalars.text(scope, n) for n in subscript.args)]
        place = scalars.place(scope, node.array, node.args, but=[axis])
        return "_of_repeats", ", ".join([self.count, str(node.dtype.itemsize), place, *along])

    def window(self, scope: CodeBlock, node: Fetch) -> str:
        if found := self.held(scope, node, "window"):
            return found
        home, pointer = self.home(scope, node), f"const {c_type(node.dtype)}*"
        lanes = "LANES" if node.dtype.is_narrow else self.lanes
        ending, route = self._repeats(home, node) or self.route(home, node.array, node.args, lanes)
        home.known["window", node] = name = self.variables.new("in", node, pointer)
        home.lines.append(f"{name} = <{pointer}>og_window{ending}({self.buffer(node)}, {route})")
        if (axis := self._next_round(scope, node)) is not None:
            size, own = f"{self.count} * {node.dtype.itemsize}", self.scalars.axis(node.array, axis)
            home.lines.append(f"og_fetch_ahead({name}, {size}, {own})")
        return name

    def _next_round(self, scope: CodeBlock, node: Fetch) -> int | None:
        """The named axis that the nearest loop, other than the strip's own, steps along."""
        loops = [index for own in scope.chain for index in own.binds if isinstance(index, Range)]
        nearest = [index for index in loops if index is not self.index][-1:]
        named = node.args[self.scalars.shared.arrays[node.array].leading : -1]
        steps = (
            n for n, own in enumerate(named) if [*linear(own).terms.items()][-1:] == [(*nearest, 1)]
        )
        is_tile = any(is_primitive(index.count, "min") for index in nearest)  # and so in the cache
        return None if self.count.isdigit() or is_tile else next(steps, None)

    def _gathered_next(self, scope: CodeBlock, node: Fetch) -> list[str]:
        """Fetches the row that the loop round the strip will gather next, a block at a time."""
        loops = [i for own in self.scope.chain[:-1] for i in own.binds if isinstance(i, Range)]
        data = [own for own in reachable(node.args[:-1]) if isinstance(own, Fetch | Reduced)]
        is_plain = node.args[-1] is self.index and self.axes(node.array, node.args)[0] >= 0
        if not (is_plain and loops) or any(isinstance(own, Reduced) for own in data):
            return []
        if not any(loops[-1] in own.varies for own in data) or self.count.isdigit():
            return []
        graph, index, scalars = self.steps.graph, loops[-1], self.scalars
        later = graph.apply(
            "min", graph.apply("add", index, 1), graph.apply("subtract", index.count, 1)
        )
        subscripts = Substitution(graph)(
            node.args, {own: own for own in node.varies} | {index: later}
        )
        place = scalars.place(scope, node.array, subscripts, but=self.axes(node.array, node.args))
        first = scalars.text(scope, self.index)
        return [f"og_fetch_block({place}, {first} + block, {node.dtype.itemsize})"]

    def _is_window(self, node: Node) -> bool:
        if not isinstance(node, Fetch) or self.steps.is_uniform(node):
            return False
        return bool(self.axes(node.array, node.args)) or self._repeating_axis(node) is not None

    def _address(self, scope: CodeBlock, node: Node, reads: list[str]) -> str | None:
        """Of a block of values, if they lie in memory."""
        if not (self._is_window(node) or (self.held(scope, node) or "").endswith(_AT)):
            return None
        return "&" + str(self._leaf(scope, node, reads)).replace(_AT, "[block]")

    def _widened_bytes(self, scope: CodeBlock, node: Node, reads: list[str]) -> str | None:
        """A cast to 32 bits, of bytes as they are stored or with the other sign."""
        if not (is_plain_cast(node) and node.dtype.bits == 32 and self.lanes in ("16", "LANES")):
            return None
        value = node.args[0]
        stored, own = value.args[0] if is_plain_cast(value) else value, value.dtype
        is_bytes = {own.name, stored.dtype.name} <= {"int8", "uint8"}
        if not (is_bytes and (address := self._address(scope, stored, reads))):
            return None
        lanes = self.variables.lanes("wide", stored, INT32)
        load = self.externs.use(f"og_widen_{own}", "void", ["int32*", f"const {own}*", "int"])
        reads.append(f"{load}({lanes}, <const {own}*>{address}, {self.lanes})")
        return f"<{node.dtype}>{lanes}[lane]"

    def _next_rows(self, scope: CodeBlock, root: Node) -> list[str]:
        """Slow steps leave memory idle, so they fetch the same block of the row that follows."""
        lines = []
        for node in reachable([root], lambda own: () if isinstance(own, Reduced) else own.args):
            if not (isinstance(node, Fetch) and node.args[1:] == (self.index,)):
                continue
            array, row = self.scalars.shared.arrays[node.array], node.args[0]
            if isinstance(row, Range) and row is not self.index and not array.is_temporary:
                axis = self.scalars.axis(node.array, -array.leading)
                later = f"<char*>{self.window(scope, node)} + {axis}.stride"
                lines.append(f"og_fetch_block({later}, block, {node.dtype.itemsize})")
        return lines

    def keep(self, scope: CodeBlock, node: Node, is_slow: bool = False) -> None:
        """Computes a value for the whole strip, in the block where it belongs."""
        home = self.home(scope, node)
        name = self.array(node, node.dtype)
        self.blocks(home, [self.into(name, node)], self._next_rows(home, node) if is_slow else ())
        home.known["lanes", node] = name + _AT

    def into(self, pointer: str, node: Node, uncached: str = "") -> LaneValue:
        """Through a block of its own, so that the compiler need not fear that arrays overlap."""
        lanes = self.variables.lanes("out", node, node.dtype)
        put = f"og_put({pointer} + block, {lanes})"
        put = f"og_put_out({pointer} + block, {lanes}, {uncached})" if uncached else put
        put = put if self.lanes == "LANES" else f"og_put_first({pointer}, {lanes}, {self.lanes})"
        is_packed = is_plain_cast(node) and node.dtype in (FLOAT16, BFLOAT16)
        if not is_packed or node.args[0].dtype is not FLOAT32 or self.steps.is_uniform(node):
            return LaneValue(node, f"{lanes}[lane]", [put])
        wide = self.variables.lanes("out", node.args[0], FLOAT32)
        pack = self.externs.use(f"og_pack_{node.dtype}", "void", [f"{node.dtype}*", "float32*"])
        return LaneValue(node.args[0], f"{wide}[lane]", [f"{pack}({lanes}, {wide})", put])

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
                reads += self._gathered_next(scope, node)
                return self.window(scope, node) + _AT + " != 0" * (node.dtype is BOOL)
            elif isinstance(node, Decode) and self._is_window(code := node.args[0]):
                assert isinstance(code, Fetch)
                lanes = self.variables.lanes("in", code, node.dtype)
                load = self.externs.use(
                    f"og_load_{code.dtype}", "void", [f"{node.dtype}*", f"const {code.dtype}*"]
                )
                reads += self._gathered_next(scope, code)
                reads.append(f"{load}({lanes}, {self.window(scope, code)} + block)")
                return f"{lanes}[lane]"
            elif text := self._widened_bytes(scope, node, reads):
                return text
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

    def _branch(self, scope: CodeBlock, roots: Sequence[Node]) -> Node | None:
        """A condition that is the same in all lanes, and that decides which arrays are read."""

        def follow(node: Node) -> list[Node]:
            is_leaf = isinstance(node, Reduced | Fetch) or self.held(scope, node)
            return [] if is_leaf else [arg for arg in node.args if self.steps[arg] is None]

        def reads(node: Node) -> set[Node]:
            found = reachable([node] * (self.steps[node] is None), follow)
            return {own for own in found if isinstance(own, Reduced | Fetch)}

        for node in reversed(reachable([own for own in roots if self.steps[own] is None], follow)):
            is_choice = is_primitive(node, "select") and self.steps.is_uniform(node.args[0])
            if (
                is_choice
                and all(map(reads, node.args[1:]))
                and reads(node.args[1]) != reads(node.args[2])
            ):
                return node.args[0]
        return None

    def blocks(
        self,
        scope: CodeBlock,
        outputs: Sequence[LaneValue],
        after: Sequence[str] = (),
        branches: int = _MOST_BRANCHES,
    ) -> None:
        def operands(node: Node) -> tuple[Node, ...]:
            is_read = (
                isinstance(node, Reduced | Fetch) or self.steps[node] or self.held(scope, node)
            )
            return () if is_read else node.args

        roots, graph = [own.node for own in outputs], self.steps.graph
        test = self._branch(scope, roots) if branches else None
        if test is None:
            for node in () if self.count.isdigit() else early_values(roots, operands):
                self.keep(scope, node, is_slow=True)
            self._blocks(scope, [self._by_block(scope, own) for own in outputs], after)
            return
        holds = self.scalars.variable(scope, test)
        for arm, header in ((1, f"if {holds}:"), (2, f"if not {holds}:")):
            new: dict[Node, Node] = {}
            for node in reachable(
                roots, lambda n: () if isinstance(n, Reduced | Fetch) or self.steps[n] else n.args
            ):
                is_changed = any(new.get(arg, arg) is not arg for arg in node.args)
                if is_primitive(node, "select") and node.args[0] is test and not self.steps[node]:
                    new[node] = new.get(node.args[arm], node.args[arm])
                elif is_changed and not (isinstance(node, Reduced | Fetch) or self.steps[node]):
                    new[node] = graph.add(
                        node.rebuilt({a: new.get(a, a) for a in node.args}), node.name
                    )
            with scope.block(header) as inner:
                chosen = [replace(own, node=new.get(own.node, own.node)) for own in outputs]
                self.blocks(inner, chosen, after, branches - 1)

    def _by_block(self, scope: CodeBlock, output: LaneValue) -> LaneValue:
        """A wide sum of values that lie in memory has a quicker form than a loop over lanes."""
        name, value = wide_step(output.node) or ("", output.node)
        if not name or self.lanes != "LANES" or self.steps[value] is not None:
            return output
        state = output.node.args[0]
        if self.held(scope, state) != output.target or not (at := self._address(scope, value, [])):
            return output
        self.externs.use(name, "void", ["float64*", "const float32*"])
        return LaneValue(
            state, output.target, [f"{name}({output.target.removesuffix('[lane]')}, {at})"]
        )

    def _blocks(self, scope: CodeBlock, outputs: Sequence[LaneValue], after: Sequence[str]) -> None:
        """The loop over a strip's blocks. What no vector can do gets a loop of its own."""
        lines: list[str] = []
        known: dict[Node, str] = {}

        def follow(node: Node) -> tuple[Node, ...]:
            if node not in known and (text := self._leaf(scope, node, lines)):
                known[node] = text
            return () if node in known else node.args

        for turn in sorted({own.turn for own in outputs}):
            targets = [(own.target, own.node) for own in outputs if own.turn == turn]
            nodes = [n for n in reachable([own for _, own in targets], follow) if n not in known]
            for node in nodes:
                if isinstance(node, Fetch | HelperCall) or is_blockwise(node):
                    self._apart(scope, node, nodes, known, lines)
            lines += self.each_lane(assignments(targets, known, self.variables, self.externs))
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
        lines += self.each_lane(assignments(targets, known, self.variables, self.externs))
        if is_block and self.lanes != "LANES":
            lines += each_lane([f"{arrays[arg]}[lane] = 1" for arg in args], f"{self.lanes}, LANES")
        known |= {own: text for text, own in targets if own not in known}
        result = self.variables.lanes("lanes", node, node.dtype)
        if isinstance(node, Fetch):
            place = self.lane_place(scope, node.array, node.args, known.__getitem__)
            lines += self.each_lane([f"{result}[lane] = {self.scalars.read(node, place)}"])
        elif isinstance(node, Primitive):
            name = f"og_{node.operation.name}_block_{node.dtype}"
            self.externs.use(name, "void", [f"{node.dtype}*"] * (1 + len(args)))
            lines.append(f"{name}({', '.join([result, *map(arrays.__getitem__, args)])})")
        else:  # inline Cython never meets the lanes beyond the strip's end
            call = expression(node, [known[arg] for arg in node.args], self.externs)
            lines += self.each_lane([f"{result}[lane] = {call} if lane < {self.count} else 0"])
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
            place = self.scalars.place(scope, name, subscripts, but=moving)
        for axis in moving:
            subscript = text(subscripts[axis + leading])
            place = f"og_along({place}, {self.scalars.axis(name, axis)}, {subscript})"
        return place
