"""The nodes by which a body steers its derivative. Each has the value of its first argument."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from opgen.dtypes import FLOAT32, FLOAT64
from opgen.graph.graph import Graph, is_plain_cast
from opgen.graph.indexed import Total
from opgen.graph.nodes import Cast, Node, Primitive, Reduce, is_primitive, reachable


class NoDerivative(Exception):
    """A gradient has reached something that cannot pass it on."""

    def __init__(self, cause: str, hint: str, node: Node | None = None) -> None:
        super().__init__(cause)
        self.cause, self.hint, self.node = cause, hint, node


@dataclass(eq=False)
class Mark(Node):
    def free_variables(self) -> frozenset[Node]:
        return self.args[0].varies


@dataclass(eq=False)
class Surrogate(Mark):
    """Its gradient goes to `args[1]`, or nowhere if there is none."""


@dataclass(eq=False)
class Cotangent(Mark):
    """Stands for the gradient of `args[0]`, which is not known until differentiation."""


@dataclass(eq=False)
class OwnDerivative(Mark):
    """After the value come its `Cotangent`, a function's arguments, and the gradient of each."""

    function: str

    @property
    def pairs(self) -> list[tuple[Node, Node]]:
        middle = len(self.args) // 2 + 1
        return list(zip(self.args[2:middle], self.args[middle:], strict=True))


def unmarked(node: Node) -> Node | None:
    return node.args[0] if isinstance(node, Mark) else None


def replaced(graph: Graph, roots: Sequence[Node], new: Callable[[Node], Node | None]) -> list[Node]:
    """The roots, with other nodes in place of some. Nothing below one of those is looked at."""
    made: dict[Node, Node] = {}

    def follow(node: Node) -> tuple[Node, ...]:
        if found := new(node):
            made[node] = found
        return () if found else node.operands

    for node in reachable(roots, follow):
        if node not in made:
            is_changed = any(made[operand] is not operand for operand in node.operands)
            made[node] = graph.add(node.rebuilt(made), node.name) if is_changed else node
    return [made[root] for root in roots]


def as_defined(graph: Graph, plain: Node, careful: Node) -> Node:
    """`careful` with the derivative of `plain`, whose own arithmetic is redone in float64."""
    is_kink = isinstance(careful, Surrogate) and is_primitive(careful.args[-1], "select")
    if isinstance(careful, Mark) and len(careful.args) > 1 and not is_kink:
        return careful  # It has said more exactly what that derivative is.
    shared = set(reachable([careful]))

    def is_redone(node: Node) -> bool:
        is_arithmetic = isinstance(node, Primitive | Reduce | Total) or is_plain_cast(node)
        is_real = node.dtype in (FLOAT32, FLOAT64) and node not in shared
        return is_arithmetic and is_real

    wide: dict[Node, Node] = {}
    for node in reachable([plain], lambda own: own.args if is_redone(own) else ()):
        if not is_redone(node):
            wide[node] = graph.cast(node, FLOAT64) if node.dtype is FLOAT32 else node
        elif isinstance(node, Cast):
            wide[node] = graph.cast(wide[node.args[0]], FLOAT64)
        else:
            wide[node] = graph.add(replace(node.rebuilt(wide), dtype=FLOAT64), node.name)
    return graph.add(Surrogate(careful.dtype, (careful, wide[plain])))
