"""Makes one graph from another, a node at a time, and tells whether two compute the same."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from opgen.graph.graph import Graph
from opgen.graph.nodes import Fold, Index, Node, State, reachable

# It gets a node as it was, and as it is on its rewritten operands. None keeps the second.
Rule = Callable[[Node, Node], Node | None]


def rewrite(graph: Graph, roots: Sequence[Node], rule: Rule) -> list[Node]:
    """The roots, with `rule` tried once on each node that they need, operands first."""
    new: dict[Node, Node] = {}
    for node in reachable(roots):
        is_changed = any(new[operand] is not operand for operand in node.operands)
        same = graph.add(node.rebuilt(new)) if is_changed else node
        new[node] = result = rule(node, same) or same
        result.name = result.name or node.name
    return [new[root] for root in roots]


def fingerprint(roots: Sequence[Node]) -> tuple[object, ...]:
    """It is equal for graphs that differ only in their names."""
    nodes = reachable(roots)
    place = {node: position for position, node in enumerate(nodes)}

    def plain(detail: object) -> object:
        if isinstance(detail, Fold):
            return len(detail.state), detail.is_ordered, detail.rounds
        return detail.label if isinstance(detail, Index) else detail

    def row(node: Node) -> tuple[object, ...]:
        details = () if isinstance(node, State | Index) else map(plain, node.details)
        return type(node), node.dtype.code, *details, *map(place.get, node.operands)

    return *map(row, nodes), *map(place.get, roots)
