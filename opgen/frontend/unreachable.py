"""Finds special cases that no values of a call can reach, whatever its dtypes are.

A comparison with a literal is tried on each side of that literal. Any other test is taken as free
to hold or not, so a case that can match is never reported.
"""

import ast
import itertools
import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from opgen.signature import expression
from opgen.signature.functions import COMPARISONS
from opgen.signature.model import Signature

Test = Callable[[Mapping[str, Any]], bool]

_MAX_WORK = 5000  # tests tried for one case; past it, the case is taken to be reachable
_ORDERINGS = ast.Eq | ast.NotEq | ast.Lt | ast.LtE | ast.Gt | ast.GtE


def _literal(node: ast.expr) -> int | float | None:
    match node:
        case ast.Constant(value=int() | float() as value) if abs(value) < 2**52:
            return value
        case ast.UnaryOp(op=ast.USub()) if (inner := _literal(node.operand)) is not None:
            return -inner
    return None


class _Conditions:
    def __init__(self, signature: Signature, sources: Sequence[str]) -> None:
        self.integers = {a.name for a in signature.attrs if a.kind == "int" and not a.optional}
        self.bounds: dict[str, set[int | float]] = {}  # what each term is compared with
        self.free: set[str] = set()
        self.size = 0
        self.tests = [self.test(expression.parse(source)) for source in sources]

    def test(self, node: ast.expr) -> Test:
        self.size += 1
        if isinstance(node, ast.BoolOp):
            parts, join = map(self.test, node.values), any if isinstance(node.op, ast.Or) else all
        elif isinstance(node, ast.Compare):
            sides = [node.left, *node.comparators]
            parts, join = map(self.comparison, sides, node.ops, sides[1:]), all
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            inner = self.test(node.operand)
            return lambda values: not inner(values)
        else:
            return self.unknown(node)
        tests = list(parts)
        return lambda values: join(test(values) for test in tests)

    def unknown(self, node: ast.expr) -> Test:
        key = f"whether {ast.unparse(node)}"
        self.free.add(key)
        return lambda values: bool(values[key])

    def comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Test:
        self.size += 1
        before, after = _literal(left), _literal(right)
        bound = after if before is None else before
        if bound is None or not isinstance(op, _ORDERINGS):
            return self.unknown(ast.Compare(left, [op], [right]))
        term, holds = ast.unparse(left if before is None else right), COMPARISONS[type(op)]
        self.bounds.setdefault(term, set()).add(bound)
        if before is None:
            return lambda values: bool(holds(values[term], bound))
        return lambda values: bool(holds(bound, values[term]))

    def samples(self, term: str) -> list[Any]:
        bounds = self.bounds[term]
        is_size = re.fullmatch(r"count\(\)|[^\W\d]\w*\.(size|ndim)", term)
        if is_size or term in self.integers:
            near = {math.floor(bound) + step for bound in bounds for step in (-1, 0, 1)} | {0}
            return [value for value in near if value >= 0 or not is_size]
        beside = {math.nextafter(b, side) for b in bounds for side in (-math.inf, math.inf)}
        # NaN also stands for None, which equals no number.
        return [*bounds, *beside, math.nan]

    def last_can_be_first(self) -> bool:
        options = {term: self.samples(term) for term in self.bounds}
        options |= {key: [False, True] for key in self.free}
        if self.size * math.prod(map(len, options.values())) > _MAX_WORK:
            return True
        *earlier, last = self.tests
        rows = itertools.product(*options.values())
        calls = (dict(zip(options, row, strict=True)) for row in rows)
        return any(last(call) and not any(test(call) for test in earlier) for call in calls)


def why_unreachable(signature: Signature, position: int) -> str:
    """Why a special case is never chosen; empty if it may be."""
    sources = [special.when for special in signature.specials[: position + 1]]
    if not _Conditions(signature, sources[-1:]).last_can_be_first():
        return "its condition contradicts itself"
    is_short = sum(map(len, sources)) < _MAX_WORK
    if is_short and not _Conditions(signature, sources).last_can_be_first():
        return "earlier cases take every call that it would"
    return ""
