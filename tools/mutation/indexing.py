"""The mistakes that are particular to indexed bodies: in subscripts, ranges and scatters."""

import ast
import copy
from collections.abc import Collection, Iterator

Changes = Iterator[tuple[str, ast.AST]]

_STRIP = 1024


def _parsed(template: str, *parts: ast.expr) -> ast.expr:
    return ast.parse(template.format(*(f"({ast.unparse(p)})" for p in parts)), mode="eval").body


def _of_subscript(node: ast.Subscript, inputs: Collection[str]) -> Changes:
    """An index is lost, two change places, or one from data is narrowed or loses its sign."""
    indices = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]

    def changed(start: int, *new: ast.expr) -> tuple[str, ast.AST]:
        every = [*indices[:start], *new, *indices[start + len(new) :]]
        inside = ast.Tuple(every) if isinstance(node.slice, ast.Tuple) else every[0]
        return "subscript", ast.Subscript(node.value, inside, node.ctx)

    for position, index in enumerate(indices):
        if isinstance(index, ast.Constant):
            continue
        yield changed(position, ast.Constant(0))
        if position + 1 < len(indices):
            yield changed(position, indices[position + 1], index)
        if any(isinstance(part, ast.Name) and part.id in inputs for part in ast.walk(index)):
            # Bad indices stay bad, or any refusal would give a narrow one away.
            for cut in ("{0} - 256 if 256 <= {0} < 2**17", "{0} - 65536 if 65536 <= {0} < 2**17"):
                yield changed(position, _parsed(f"{cut} else {{0}}", index))
            yield changed(position, _parsed("abs({})", index))


def _of_range(arguments: list[ast.expr]) -> Changes:
    """The first step, the last, or all after a strip are lost."""
    start, stop = (ast.Constant(0), *arguments)[-2:]
    for template in ("{0} + 1, {1}", "{0}, {1} - 1", f"{{0}}, min({{1}}, {{0}} + {_STRIP})"):
        yield "range", _parsed(f"range({template})", start, stop)


def _backwards(loop: ast.For, arguments: list[ast.expr]) -> ast.For:
    start, stop = (ast.Constant(0), *arguments)[-2:]
    mirrored = _parsed("{0} + {1} - 1 - {2}", start, stop, loop.target)
    name = ast.unparse(loop.target)
    uses = [n for s in loop.body for n in ast.walk(s) if isinstance(n, ast.Name) and n.id == name]
    return copy.deepcopy(loop, dict.fromkeys(map(id, uses), mirrored))


def _of_loop(loop: ast.For) -> Changes:
    """A write adds where it should replace or the reverse, loses its guard, or comes in reverse."""
    for node in ast.walk(loop):
        new: ast.AST
        match node:
            case ast.AugAssign(target, _, value):
                new = ast.Assign([target], value, lineno=1)
            case ast.Assign([ast.Subscript() as target], value):
                new = ast.AugAssign(target, ast.Add(), value)
                if isinstance(loop.iter, ast.Call):
                    yield "scatter", _backwards(loop, loop.iter.args)
            case ast.If(_, [only], []):
                new = only
            case _:
                continue
        yield "scatter", copy.deepcopy(loop, {id(node): new})


def changes(node: ast.AST, inputs: Collection[str]) -> Changes:
    """What might stand in this node's place, each with its kind."""
    match node:
        case ast.Subscript():
            yield from _of_subscript(node, inputs)
        case ast.Call(ast.Name("range"), [_] | [_, _] as arguments):
            yield from _of_range(arguments)
        case ast.For():
            yield from _of_loop(node)
        case ast.GeneratorExp(element, loops) if any(loop.ifs for loop in loops):
            bare = [ast.comprehension(loop.target, loop.iter, [], 0) for loop in loops]
            yield "range", ast.GeneratorExp(element, bare)
