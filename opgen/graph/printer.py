"""A graph as text, close to the body language."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence

from opgen.dtypes import ROUNDING_MODES
from opgen.graph import nodes
from opgen.graph.graph import is_plain_cast
from opgen.graph.nodes import Node
from opgen.graph.operations import CALLABLE

_LONGEST_INLINED = 60


def expression(node: Node, args: Sequence[str]) -> str:
    """One node, given the text of each of its arguments."""
    listed = ", ".join(args)
    match node:
        case nodes.Constant():
            return repr(bool(node.value) if node.dtype.kind == "bool" else node.value)
        case nodes.Argument():
            return f"residue({node.source})" if node.policy == "residue" else node.source
        case nodes.Index():
            return node.label
        case nodes.Load():
            return ("residue({}[{}])" if node.is_residue else "{}[{}]").format(node.array, listed)
        case nodes.Store():
            return f"{node.array}[{', '.join(args[1:])}] = {args[0]}"
        case nodes.Primitive() if node.operation.name == "select":
            return "{1} if {0} else {2}".format(*args)
        case nodes.Primitive(operation=row) if row.symbol:
            return f" {row.symbol} ".join(args) if row.arity > 1 else row.symbol + listed
        case nodes.Primitive():
            return f"{node.operation.name}({listed})"
        case nodes.Cast() if is_plain_cast(node):
            return f"{node.dtype}({args[0]})"
        case nodes.Cast(args=(_, mode, _)):
            word = ROUNDING_MODES[int(mode.value)] if isinstance(mode, nodes.Constant) else args[1]
            return f"cast({args[0]}, {node.dtype}, round={word}, saturate={args[2]})"
        case nodes.Bitcast():
            return f"bitcast({listed}, {node.dtype})"
        case nodes.Reduce() | nodes.Scan():
            kind = f"reduce_{node.kind}" if isinstance(node, nodes.Reduce) else "scan_sum"
            values = f"({listed})" if len(args) > 1 else listed
            settings = ", compensated" * node.is_compensated
            return f"{kind}({values} for {node.over.label}{settings})" + f"[{node.part}]" * (
                len(args) > 1
            )
        case nodes.HelperCall():
            return f"{node.function}({listed})"
        case nodes.ComputedAs():
            return f"computed_as({listed})"
    return f"{type(node).__name__.lower()}({listed})"


def lines(stores: Sequence[Node]) -> list[str]:
    """A line for each index, for each value that has a name or several uses, and for each store."""
    needed = nodes.reachable(stores, _printed_with)
    uses = Counter(operand for node in needed for operand in node.operands)
    taken = Counter(getattr(store, "array", "") for store in stores)
    taken.update({node.source for node in needed if isinstance(node, nodes.Argument)})
    stored = {store.args[0] for store in stores}
    texts: dict[Node, str] = {}
    found: list[str] = []

    def named(wanted: str) -> str:
        taken[wanted] += 1
        return wanted + "'" * (taken[wanted] - 1)

    for node in needed:
        args = operand_texts(node, texts)
        is_folded = isinstance(node, nodes.Folded)
        texts[node] = text = (
            _folded(node, texts) if isinstance(node, nodes.Folded) else expression(node, args)
        )
        is_long = len(text) > _LONGEST_INLINED or node.name
        is_leaf = isinstance(node, nodes.Constant | nodes.Argument | nodes.Load)
        if isinstance(node, nodes.State):
            texts[node] = named("state")
        elif isinstance(node, nodes.Store):
            found.append(text)
        elif isinstance(node, nodes.Index):
            texts[node] = text = named(text) if text in taken else text
            found += [f"for {text} in range({texts[node.stop]})"] if node.stop else []
        elif not is_leaf and (uses[node] > 1 or is_folded or (is_long and node not in stored)):
            texts[node] = named(node.name) if node.name else named(f"value{len(found)}")
            found.append(f"{texts[node]}: {node.dtype} = {text}")
    return found


def operand_texts(node: Node, texts: Mapping[Node, str]) -> list[str]:
    """In brackets, where an operator needs those."""
    is_operator = isinstance(node, nodes.Primitive) and node.operation.name not in CALLABLE
    own = [texts[arg] for arg in node.args]
    return [f"({text})" if is_operator and " " in _outside(text) else text for text in own]


def _outside(text: str) -> str:
    """What stands outside all brackets."""
    depths = itertools.accumulate((c in "([") - (c in ")]") for c in text)
    return "".join(c for c, depth in zip(text, depths, strict=True) if not depth)


def _printed_with(node: Node) -> tuple[Node, ...]:
    extra = getattr(node, "stop", None), getattr(getattr(node, "fold", node), "over", None)
    return (*node.operands, *filter(None, extra))


def _folded(node: nodes.Folded, texts: dict[Node, str]) -> str:
    fold = node.fold
    parts = [(part, getattr(fold, part)) for part in ("state", "initial", "step", "other", "merge")]
    listed = ", ".join(
        f"{part}=[{', '.join(map(texts.__getitem__, own))}]" for part, own in parts if own
    )
    kind = "scan" if isinstance(node, nodes.Running) else "reduce"
    return f"{kind}({listed} for {fold.over.label})[{node.field}]"
