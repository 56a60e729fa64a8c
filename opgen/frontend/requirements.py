"""Makes the checks of a called op into checks of its caller, in the caller's own names."""

from __future__ import annotations

import ast
import contextlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opgen.dtypes import BOOL, DType
from opgen.graph.demand import demands
from opgen.graph.graph import Graph
from opgen.graph.indexed import ROWS, Context, Range
from opgen.graph.nodes import Argument, Cast, Constant, Node, Primitive
from opgen.signature.expression import ExpressionError, evaluate, parse
from opgen.signature.model import Rule, Signature
from opgen.signature.scope import Symbol, Unknown
from opgen.signature.statics import Choice

_LONGEST = 1000  # characters; a value that is used twice is written out twice
_WORDS = {"bit_and": "{} and {}", "bit_or": "{} or {}", "invert": "not {}"}
_CALLS = {"select": "{1} if {0} else {2}", "min": "min({}, {})", "max": "max({}, {})"}
_SYMBOLS = ("+", "-", "*", "/", "//", "%", "==", "!=", "<", "<=", ">", ">=")


class Unsayable(Exception):
    """No signature expression has this value: it depends on an element or an index."""


@dataclass(eq=False)
class Requires(Node):
    """The value `args[0]`. A call that needs it must pass a check."""

    check: str
    error: str
    status: int


def grouped(source: str) -> str:
    return source if re.fullmatch(r"[\w.]+(\(\))?", source) else f"({source})"


def source_of(node: Node, signature: Signature) -> str:
    """A signature expression for a value that is made of attrs and sizes."""
    if isinstance(node, Constant):
        return repr(bool(node.value) if node.dtype is BOOL else node.value)
    if isinstance(node, Argument):
        is_element = any(declared.name == node.source for declared in signature.inputs)
        is_length = node.source == "length()"
        if is_element or node.policy != "refuse" or node.source == ROWS:
            raise Unsayable
        if is_length and not (signature.inputs and signature.geometry.is_plain):
            raise Unsayable
        return "count()" if is_length else node.source
    if isinstance(node, Cast) and (node.dtype is BOOL or node.dtype.bits == 64):
        source = source_of(node.args[0], signature)
        if node.dtype.is_integer and node.args[0].dtype.is_float:
            raise Unsayable
        return f"{grouped(source)} != 0" if node.dtype is BOOL else source
    if not isinstance(node, Primitive):
        raise Unsayable
    name, symbol = node.operation.name, node.operation.symbol
    form = _WORDS.get(name) if node.dtype is BOOL else None
    form = form or _CALLS.get(name)
    if symbol in _SYMBOLS:
        form = f"{{}} {symbol} {{}}" if len(node.args) == 2 else symbol + "{}"
    if form is None:
        raise Unsayable
    source = form.format(*(grouped(source_of(arg, signature)) for arg in node.args))
    if len(source) > _LONGEST:
        raise Unsayable
    return source


class Translator(ast.NodeTransformer):
    """`given` has the caller's words for a name, for "x.shape" and so on, and for "count()"."""

    def __init__(self, scope: Mapping[str, Any], given: Callable[[str], str]) -> None:
        self.scope, self.given = scope, given

    def __call__(self, source: str) -> str:
        return ast.unparse(self.tree(source))

    def tree(self, source: str) -> ast.expr:
        tree = self.visit(ast.parse(f"(\n{source}\n)", mode="eval").body)
        assert isinstance(tree, ast.expr)
        return tree

    def visit(self, node: ast.AST) -> ast.AST:
        if not isinstance(node, ast.expr) or isinstance(node, ast.Constant):
            return self.generic_visit(node)
        source = ast.unparse(node)
        if not isinstance(node, ast.Starred | ast.Slice):
            with contextlib.suppress(Unknown, ExpressionError, SyntaxError):
                value = evaluate(source, self.scope)
                if isinstance(value, DType):
                    return ast.Name(value.name)
                if isinstance(value, bool | int | float | str | None):
                    return parse(repr(value))
        if isinstance(node, ast.Attribute) or source == "count()":
            return parse(self.given(source))
        if isinstance(node, ast.Name) and isinstance(self.scope.get(node.id), Symbol):
            return parse(self.given(source))
        if isinstance(node, ast.Call):
            node.args = [self.tree(ast.unparse(arg)) for arg in node.args]
            return node
        return self.generic_visit(node)

    def rule(self, op: str, rule: Rule) -> Rule:
        """In the message, a value for which the caller has no name stays an expression."""

        def field(match: re.Match[str]) -> str:
            with contextlib.suppress(Unsayable, SyntaxError, KeyError):
                source = self(match[1])
                is_name = re.fullmatch(r"[^\W\d]\w*|count\(\)", source) and source != "None"
                return f"{{{source}}}" if is_name else source
            return match[1]

        error = re.sub(r"\{([\w.]+(?:\(\w*\))?)\}", field, rule.error)
        return Rule(self(rule.check), f"{op} refuses this: {error}", rule.status)


def _unless(conditions: Sequence[str], rule: Rule) -> Rule:
    """The rule, for calls in which all the conditions hold."""
    check = f"not ({' and '.join(map(grouped, conditions))}) or {grouped(rule.check)}"
    return rule._replace(check=check) if conditions else rule


def required(
    graph: Graph, needed: Iterable[tuple[Node, Context]], signature: Signature
) -> list[Rule]:
    """A check in an arm that data selects is not made, since some calls never take that arm."""
    rules = []
    for node, context in demands(graph, needed, lambda own: isinstance(own, Requires)):
        assert isinstance(node, Requires)
        with contextlib.suppress(Unsayable):
            tests = [source_of(own, signature) for own in context if not isinstance(own, Range)]
            rules.append(_unless(tests, Rule(node.check, node.error, node.status)))
    return list(dict.fromkeys(rules))


def _has_value(signature: Signature, name: str, value: str | None) -> str:
    if value in (None, "given"):
        return f"{name} is {'not ' * bool(value)}None"
    for attr in signature.attrs:
        if attr.name == name and attr.kind == "number":
            return f"{name} is not None and {'not ' * (value != 'float')}is_float({name})"
    is_dtype = name in signature.variables or name in signature.derived
    return f"{name} == {value if is_dtype else repr(value)}"


def where_needed(signature: Signature, rule: Rule, special: int | None, choice: Choice) -> Rule:
    """The rule, for one case, and in it for the build-time values that `choice` marks with 1."""
    whens = [own.when for own in signature.specials]
    conditions = [f"not {grouped(when)}" for when in whens[:special]]
    conditions += [] if special is None else [whens[special]]
    marked = [
        " and ".join(_has_value(signature, *pair) for pair in zip(choice.names, key, strict=True))
        for key, is_needed in choice.kernels.items()
        if is_needed
    ]
    return _unless([*conditions, *filter(None, [" or ".join(marked)])], rule)
