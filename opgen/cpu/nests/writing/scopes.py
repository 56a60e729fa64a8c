"""The blocks of a function as it is written, and the single values in them.

A value is computed in the outermost block that has all its indices. A block's lines join its
parent's only when it closes, so whatever it needs from further out comes before it.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from opgen.cpu.expressions import Externs, Locals, c_type, constant, expression, member
from opgen.cpu.names import noun
from opgen.dtypes import BOOL, FLOAT16
from opgen.graph.indexed import ROWS, Array, Fetch, Reduced
from opgen.graph.nodes import Argument, Constant, Decode, Node, reachable
from opgen.runtime.kernels import Parameter

_LONGEST_INLINED = 40


class _Labels(dict[Node, str]):
    def __missing__(self, node: Node) -> str:
        return node.name or getattr(node, "array", "") or getattr(node, "kind", "") or noun(node)


@dataclass(eq=False)
class CodeBlock:
    parent: CodeBlock | None
    binds: frozenset[Node] = frozenset()
    is_branch: bool = False
    lines: list[str] = field(default_factory=list)
    known: dict[Any, str] = field(default_factory=dict)

    @property
    def chain(self) -> list[CodeBlock]:
        """The function's own block first."""
        return [*(self.parent.chain if self.parent else ()), self]

    def home(self, indices: Iterable[Node]) -> CodeBlock:
        wanted = set(indices)
        return next((s for s in reversed(self.chain) if s.binds & wanted), self.chain[0])

    def under_branches(self, home: CodeBlock) -> CodeBlock:
        """Where to put costly work: past the branches that follow its home, but into no loop."""
        inside = self.chain[len(home.chain) :]
        return [home, *itertools.takewhile(lambda own: own.is_branch, inside)][-1]

    def find(self, home: CodeBlock, key: object) -> str | None:
        inside = self.chain[len(home.chain) - 1 :]
        return next((own.known[key] for own in inside if key in own.known), None)

    @property
    def bound(self) -> set[Node]:
        return {index for scope in self.chain for index in scope.binds}

    @contextlib.contextmanager
    def block(self, header: str, binds: Mapping[Node, str] | None = None) -> Iterator[CodeBlock]:
        """Without `binds` it is a branch, and without a header it is not indented."""
        inner = CodeBlock(self, frozenset(binds or ()), binds is None, known=dict(binds or {}))
        yield inner
        self.lines += [header, *indented(inner.lines or ["pass"])] if header else inner.lines


def indented(lines: Iterable[str]) -> list[str]:
    return ["    " + line for line in lines]


@dataclass
class Shared:
    """What the functions of one kernel have in common."""

    arrays: Mapping[str, Array]
    externs: Externs
    parameters: dict[Parameter, int] = field(default_factory=dict)
    views: dict[str, int] = field(default_factory=dict)

    def view(self, name: str) -> int:
        return self.views.setdefault(name, len(self.views))


class Scalars:
    """Writes one value at a time. Inside a strip, that is its value in the first lane."""

    def __init__(self, shared: Shared, reduce: Callable[[CodeBlock, Reduced], str]) -> None:
        self.shared, self.externs, self.reduce = shared, shared.externs, reduce
        self.variables, self.root = Locals(_Labels()), CodeBlock(None)

    def view(self, name: str) -> str:
        if ("view", name) not in self.root.known:
            place = f" = views + {self.shared.view(name)}"
            self.root.known["view", name] = self.variables.new("view", name, "og_view*", place)
        return self.root.known["view", name]

    def axis(self, name: str, axis: int) -> str:
        """A named axis, or for -1 the leading ones."""
        if ("axis", name, axis) not in self.root.known:
            own = self.variables.new("axis", f"{name}_{axis if axis >= 0 else 'rows'}", "og_axis")
            number = axis if axis >= 0 else "OG_ROW_AXIS"
            self.root.lines.append(f"{own} = og_axis_of({self.view(name)}, {number})")
            self.root.known["axis", name, axis] = own
        return self.root.known["axis", name, axis]

    def _cursor(self, name: str) -> str:
        if ("cursor", name) not in self.root.known:
            start = " = og_cursor(NULL, 0, 0, 0)"
            self.root.known["cursor", name] = self.variables.new("cursor", name, "og_cursor", start)
        return self.root.known["cursor", name]

    def place(
        self, scope: CodeBlock, name: str, subscripts: Sequence[Node], but: Collection[int] = ()
    ) -> str:
        """An element's address, or NULL. The named axes in `but` are left at 0."""
        array, view = self.shared.arrays[name], self.view(name)
        parts = [
            own for own in enumerate(subscripts, -array.leading) if own[0] < 0 or own[0] not in but
        ]
        texts = {axis: self.text(scope, subscript) for axis, subscript in parts}
        homes = {axis: self._found(scope, subscript) or self.root for axis, subscript in parts}
        parts.sort(key=lambda own: -1 if own[0] < 0 else len(homes[own[0]].chain))
        place, home = f"{view}.data", self.root
        for done, (axis, _) in enumerate(parts, 1):
            home, key = _deepest([home, homes[axis]]), (name, *parts[:done])
            if key not in home.known:
                step = (
                    f"og_along({place}, {self.axis(name, axis)}, "
                    if axis >= 0
                    else f"og_next_row(&{self._cursor(name)}, {view}, "
                )
                home.known[key] = self.variables.new("at", name, "char*")
                home.lines.append(f"{home.known[key]} = {step}{texts[axis]})")
            place = home.known[key]
        return place

    def read(self, node: Fetch, place: str) -> str:
        text = f"(<const {c_type(node.dtype)}*>og_or_zero({place}))[0]"
        return text + " != 0" * (node.dtype is BOOL)

    def _found(self, scope: CodeBlock, node: Node) -> CodeBlock | None:
        chain = scope.chain
        inside = chain[chain.index(scope.home(node.varies)) :]
        return next((own for own in inside if node in own.known), None)

    def text(self, scope: CodeBlock, root: Node) -> str:
        def follow(node: Node) -> tuple[Node, ...]:
            return () if isinstance(node, Reduced) or self._found(scope, node) else node.args

        for node in reachable([root], follow):
            if not self._found(scope, node):
                self._compute(scope, node, is_root=node is root)
        return (self._found(scope, root) or scope).known[root]

    def variable(self, scope: CodeBlock, node: Node) -> str:
        """The same, in a variable that later stores cannot change."""
        text = self.text(scope, node)
        if text.isidentifier() or isinstance(node, Constant):
            return text
        home = self._found(scope, node) or scope
        return self._assign(home, node, text)

    def _assign(self, home: CodeBlock, node: Node, text: str) -> str:
        home.known[node] = self.variables.new("v", node, c_type(node.dtype))
        home.lines.append(f"{home.known[node]} = {text}")
        return home.known[node]

    def _compute(self, scope: CodeBlock, node: Node, is_root: bool) -> None:
        home = scope.home(node.varies)
        if isinstance(node, Constant):
            home.known[node] = constant(node)
        elif isinstance(node, Argument):
            self._assign(home, node, self._argument(node))
        elif isinstance(node, Reduced):
            home = scope.under_branches(home)
            home.known[node] = self.reduce(home, node)
        else:
            home = _deepest([home, *(self._found(scope, arg) or home for arg in node.args)])
            if isinstance(node, Fetch):
                self._assign(home, node, self.read(node, self.place(home, node.array, node.args)))
                return
            is_here = {arg: self._found(home, arg) is home for arg in node.args}
            args = [(self.text if is_here[a] else self.variable)(home, a) for a in node.args]
            text = expression(node, args, self.externs)
            if isinstance(node, Decode) and node.args[0].dtype is FLOAT16:
                decode = self.externs.use("og_decode_one_float16", "float32", ["float16"])
                text = f"{decode}({args[0]})"
            if len(text) > _LONGEST_INLINED or node.name or (is_root and home is not scope):
                self._assign(home, node, text)
            else:
                home.known[node] = text

    def _argument(self, node: Argument) -> str:
        if node.source == ROWS:
            return "frame.job.rows"
        parameters = self.shared.parameters
        key = Parameter(node.source, node.dtype.name, node.policy)
        return f"frame.job.call[{parameters.setdefault(key, len(parameters))}].{member(node.dtype)}"


def _deepest(scopes: Iterable[CodeBlock]) -> CodeBlock:
    return max(scopes, key=lambda scope: len(scope.chain))
