"""Finds exponentials whose argument is never above zero, which need fewer steps."""

from __future__ import annotations

from opgen.graph.graph import Graph, is_plain_cast
from opgen.graph.indexed import Range, Total
from opgen.graph.nodes import Constant, Node, Reduce, is_primitive
from opgen.graph.operations import Operation
from opgen.graph.substitute import Substitution

_DECAY = Operation("decay", 1, "real")
_DEEPEST = 6  # operations that are looked through


def _is_peak_of(graph: Graph, peak: Node, value: Node) -> bool:
    """Whether `peak` is the largest of some values, of which this is one."""
    if isinstance(peak, Reduce):
        return peak.kind == "max" and peak.args == (value,)
    if not isinstance(peak, Total) or peak.kind != "max" or len(peak.ranges) != 1:
        return False
    (own,) = peak.ranges
    alike = (index for index in value.varies if type(index) is Range and index.count is own.count)
    return any(Substitution(graph)(peak.terms, {own: index}) == [value] for index in alike)


def _has_sign(graph: Graph, node: Node, sign: int, depth: int = _DEEPEST) -> bool:
    """Whether a float is always zero, NaN, or of this sign."""

    def has(own: Node, wanted: int = sign) -> bool:
        return own.dtype.is_float and _has_sign(graph, own, wanted, depth - 1)

    if isinstance(node, Constant):
        return not node.value * sign < 0
    if not depth:
        return False
    if is_plain_cast(node) or is_primitive(node, "negate"):
        return has(node.args[0], sign if is_plain_cast(node) else -sign)
    if is_primitive(node, "select", "add"):
        return all(map(has, node.args[-2:]))
    if is_primitive(node, "subtract"):
        return _is_peak_of(graph, *node.args[::sign])
    if is_primitive(node, "multiply", "divide"):
        first, second = node.args
        is_square = first is second and sign > 0
        return is_square or any(has(first, own) and has(second, own * sign) for own in (1, -1))
    return sign > 0 and is_primitive(node, "abs")


def with_decay(graph: Graph, node: Node) -> Node | None:
    is_decay = is_primitive(node, "exp") and _has_sign(graph, node.args[0], -1)
    return graph.apply(_DECAY, node.args[0]) if is_decay else None
