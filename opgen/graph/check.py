"""Finds graphs that are not well formed. Each is a fault of the compiler, never of a spec."""

from __future__ import annotations

from collections.abc import Sequence

from opgen.dtypes import BOOL, FLOAT64, INT32, INT64, DType
from opgen.graph import indexed, nodes
from opgen.graph.nodes import Node
from opgen.graph.operations import Operation
from opgen.graph.printer import expression


class MalformedGraph(Exception):
    pass


def _operands_fit(row: Operation, types: list[DType], result: DType) -> bool:
    *others, last = types
    if result is not (BOOL if row.is_test else last) or last.is_narrow:
        return False
    if row.takes == "mixed":
        return row.name != "select" or others == [BOOL, last]
    is_admitted = {"real": last.is_float, "bits": not last.is_float}.get(row.takes, True)
    return is_admitted and set(types) == {last}


def _types_fit(node: Node) -> bool:
    dtype, types = node.dtype, [arg.dtype for arg in node.args]
    match node:
        case nodes.Primitive(operation=row):
            return len(types) == row.arity and _operands_fit(row, types, dtype)
        case nodes.Cast():
            return types[1:] == [INT32, BOOL] and not types[0].is_narrow
        case nodes.Decode():
            return types[0].is_narrow and dtype is types[0].compute
        case nodes.Bitcast():
            return dtype.itemsize == types[0].itemsize
        case nodes.Load():
            return set(types) == {INT64} and dtype is node.stored.compute
        case nodes.Store():
            return set(types[1:]) == {INT64} and dtype is types[0]
        case indexed.Fetch() | indexed.Checked() | indexed.Range():
            return set(types) <= {INT64}
        case indexed.Total(kind="argmax"):
            return len(types) == 2 and dtype is INT64
        case indexed.Reduced():
            is_closed = all(isinstance(own, indexed.Range) for own in node.ranges)
            return is_closed and {term.dtype for term in node.terms} == {dtype}
        case nodes.Usually():
            return types == [BOOL] and dtype is BOOL
        case nodes.ComputedAs():
            return dtype is types[1]
        case nodes.Reduce(kind="argmax"):
            return len(types) == 1 and dtype is INT64
        case nodes.Reduce() | nodes.Scan():
            is_wide = node.is_compensated or len(types) == 2
            return (
                set(types) == {dtype}
                and node.part < len(types)
                and (dtype is FLOAT64 or not is_wide)
            )
        case nodes.Folded(fold=fold):
            parts = [fold.initial, fold.step, *([fold.other, fold.merge] if fold.merge else [])]
            wanted = [field.dtype for field in fold.state]
            return dtype is wanted[node.field] and all(
                [n.dtype for n in p] == wanted for p in parts
            )
    return True


def _fault(node: Node) -> str:
    if not all(0 <= operand.number < node.number for operand in node.operands):
        return "comes before an operand"
    if not _types_fit(node):
        return "has types that do not fit"
    if isinstance(node, nodes.Reduce | nodes.Scan | nodes.Store) and node.is_carried:
        return "reads a fold's state from outside the fold"
    if isinstance(node, nodes.Store):
        written = frozenset().union(*(subscript.varies for subscript in node.args[1:]))
        return "" if node.varies == written else "varies with an index that its subscripts lack"
    return ""


def check(roots: Sequence[Node]) -> None:
    for node in nodes.reachable(roots):
        if fault := _fault(node):
            shown = expression(node, [str(arg.dtype) for arg in node.args])
            raise MalformedGraph(f"{node.dtype} {shown} {fault}")
