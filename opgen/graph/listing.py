"""An indexed body's statements as text, close to the body language."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from opgen.graph import indexed, nodes
from opgen.graph.indexed import For, Range, Statement, When, Write
from opgen.graph.nodes import Node, reachable
from opgen.graph.printer import expression, operand_texts

_LONGEST_INLINED = 60


class _Listing:
    """A value that has a name, or is long and shared, comes first, with its indices."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self.texts: dict[Node, str] = {}
        self.definitions: list[str] = []
        self.taken: Counter[str] = Counter()
        needed = reachable(indexed.roots(statements))
        uses = Counter(arg for node in needed for arg in node.args)
        for node in needed:
            self.texts[node] = text = self._text(node)
            is_leaf = isinstance(node, nodes.Constant | nodes.Argument | nodes.Index | nodes.State)
            if not is_leaf and (node.name or (uses[node] > 1 and len(text) > _LONGEST_INLINED)):
                indices = ", ".join(map(self.texts.__getitem__, sorted(node.varies, key=_order)))
                self.texts[node] = self._named(node.name or "value") + f"[{indices}]" * bool(
                    indices
                )
                self.definitions.append(f"{self.texts[node]}: {node.dtype} = {text}")

    def _named(self, wanted: str) -> str:
        self.taken[wanted] += 1
        return wanted + "'" * (self.taken[wanted] - 1)

    def _text(self, node: Node) -> str:
        args = operand_texts(node, self.texts)
        match node:
            case Range() | nodes.State():
                return self._named(node.name or ("i" if node.args else "state"))
            case indexed.Fetch():
                return f"{node.array}[{', '.join(args)}]"
            case indexed.Checked() | indexed.Shaped() | nodes.Decode():
                return self.texts[node.args[0]]
            case indexed.Prefix():
                return f"running {args[0]}[{args[1]}]"
            case indexed.Reduced():
                loops = " ".join(map(self.loop, node.ranges))
                if isinstance(node, indexed.Total):
                    loops += ", compensated" * node.is_compensated
                    return f"reduce_{node.kind}({args[0]} {loops})"
                return f"reduce({args[2]} = {args[1]} {loops}, from {args[0]})"
        return expression(node, args)

    def loop(self, index: Range) -> str:
        return f"for {self.texts[index]} in range({self.texts[index.count]})"

    def lines(self, statement: Statement) -> Iterator[str]:
        if isinstance(statement, For | When):
            is_loop = isinstance(statement, For)
            (head,) = indexed.values_of(statement)
            yield f"{self.loop(head) if is_loop else 'if ' + self.texts[head]}:"  # type: ignore[arg-type]
            yield from ("  " + line for inner in statement.body for line in self.lines(inner))
        elif isinstance(statement, Write):
            place = ", ".join(map(self.texts.__getitem__, statement.subscripts))
            sign = "+=" if statement.adds else "="
            yield f"{statement.array}[{place}] {sign} {self.texts[statement.value]}"
        elif isinstance(statement, indexed.KernelCall):
            inputs = ", ".join(map(str, statement.inputs))
            yield f"{', '.join(statement.outputs)} = {statement.spec.name}({inputs})"


def _order(index: Node) -> tuple[bool, int]:
    return not (isinstance(index, Range) and index.is_leading), index.number


def listing(statements: Sequence[Statement]) -> list[str]:
    own = _Listing(statements)
    return [*own.definitions, *(line for statement in statements for line in own.lines(statement))]
