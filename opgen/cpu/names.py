"""Names for the values that a spec did not name, so that a kernel reads like its spec."""

from __future__ import annotations

from collections.abc import Iterable

from opgen.graph import nodes
from opgen.graph.nodes import Node, reachable

_NOUNS = {
    "add": "sum",
    "subtract": "difference",
    "multiply": "product",
    "divide": "ratio",
    "negate": "negated",
    "select": "choice",
    "less_by_fma": "difference",
    **dict.fromkeys(("eq", "ne", "lt", "le", "gt", "ge"), "test"),
}


def noun(node: Node) -> str:
    if isinstance(node, nodes.Primitive):
        name = node.operation.name
        is_logic = node.operation.takes == "bits" and node.dtype.kind == "bool"
        return "test" if is_logic else _NOUNS.get(name, name)
    if isinstance(node, nodes.Cast | nodes.Decode | nodes.Bitcast):
        return noun(node.args[0]) if isinstance(node.args[0], nodes.Primitive) else node.dtype.name
    return type(node).__name__.lower()


def described(node: nodes.Reduce | nodes.Scan) -> str:
    """Its own name, or what it combines: `max_x`, `sum_exp_shifted`."""
    words: list[str] = [node.kind if isinstance(node, nodes.Reduce) else "running_sum"]
    value = node.args[0]
    while not value.name and value.args:
        if isinstance(value, nodes.Primitive) and len(words) == 1:
            is_square = nodes.is_primitive(value, "multiply") and value.args[0] is value.args[1]
            words.append("square" if is_square else noun(value))
        value = max(value.args, key=lambda arg: len(arg.varies))
    return node.name or "_".join(filter(None, [*words, value.name]))


def labels(results: Iterable[tuple[str, Node]]) -> dict[Node, str]:
    """Each value is named for the nearest named one that it goes into, or else for its fold."""
    owners = {node: name for name, node in results}
    found = {node: node.name or name for node, name in owners.items()}

    def follow(node: Node) -> tuple[Node, ...]:
        return node.operands + getattr(getattr(node, "fold", None), "lane_merge", ())

    for node in reversed(reachable(list(owners), follow)):
        is_folded = isinstance(node, nodes.Folded)
        owner = node.fold.name if isinstance(node, nodes.Folded) else node.name or owners[node]
        totals = [arg.fold.name for arg in node.args if isinstance(arg, nodes.Final)]
        undone = [name.removesuffix("_negated").removesuffix("_bits") for name in totals]
        plain = owner if is_folded else undone[0] if undone != totals else f"{owner}_{noun(node)}"
        converted = node.args[0].name if isinstance(node, nodes.Cast) else ""
        found.setdefault(node, node.name or converted or plain)
        owners.update(dict.fromkeys(follow(node), owner))
    return found
