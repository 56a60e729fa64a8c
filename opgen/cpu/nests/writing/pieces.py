"""Cuts a loop into runs in which its tests and quotients stay as they are."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator

from opgen.cpu.nests.lanes import LaneSteps
from opgen.cpu.nests.simplify import number
from opgen.cpu.nests.writing.scopes import CodeBlock, Scalars
from opgen.graph.graph import Graph
from opgen.graph.indexed import Range
from opgen.graph.nodes import (
    Node,
)


def cuts(scalars: Scalars, scope: CodeBlock, steps: LaneSteps, count: str) -> None:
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
) -> Iterator[tuple[CodeBlock, LaneSteps, str]]:
    """A loop whose rounds are runs of the index. It gives their block, and their length's name."""
    steps = LaneSteps(graph, index, scope.bound - {index}, roots)
    if bounds[0] == "0" and 0 < (number(index.count) or 0) <= 32 and not steps.cuts:
        with scope.block("", {index: "0"}) as only:
            yield only, steps, str(number(index.count))
        return
    first = scalars.variables.new("v", index, "int64")
    count = scalars.variables.new("count", index, "int64")
    with scope.block(f"while {first} < {bounds[1]}:", {index: first}) as inner:
        left = f"{bounds[1]} - {first}"
        inner.lines.append(f"{count} = " + (f"min({left}, {longest})" if longest else left))
        cuts(scalars, inner, steps, count)
        yield inner, steps, count
        inner.lines.append(f"{first} += {count}")
        scope.lines.append(f"{first} = {bounds[0]}")
