"""Reads the expressions of a signature, one function for each use, without running anything.

Each gives the expression on one line with its words spelled plainly, or "" if it is at fault.
"""

import ast
from collections.abc import Callable

from opgen.signature.functions import NUMERIC, WHOLE
from opgen.signature.model import Attr, Signature
from opgen.signature.rules import rule_stage
from opgen.signature.shapes import MAX_RANK
from opgen.spec import kinds, words
from opgen.spec.draft import Draft
from opgen.spec.inference import Inference, shown
from opgen.spec.kinds import Kind
from opgen.spec.model import Text
from opgen.spec.names import Names, Stage


class _Respell(ast.NodeTransformer):
    def __init__(self, plainer: dict[ast.AST, ast.expr]) -> None:
        self.plainer = plainer

    def visit(self, node: ast.AST) -> ast.AST:
        return self.generic_visit(self.plainer.pop(node, node))


def _read(names: Names, text: Text | None, check: Callable[[Inference, ast.expr], object]) -> str:
    draft, before = names.draft, len(names.draft.problems)
    if text is None or not draft.is_short(text) or not (tree := draft.parsed(text, "expression")):
        return ""
    assert isinstance(tree, ast.expr)
    inference = Inference(names, text)
    check(inference, tree)
    if len(draft.problems) > before:
        return ""
    return ast.unparse(_Respell(inference.plainer).visit(tree))


def condition(draft: Draft, text: Text | None) -> str:
    return _read(Names(draft, "call"), text, Inference.condition)


def rule_check(draft: Draft, text: Text | None) -> str:
    source = condition(draft, text)
    inputs, attrs = tuple(draft.inputs.values()), tuple(draft.attrs.values())
    if source and rule_stage(Signature("", inputs, attrs, (), {"": {}}), source) == "none":
        return _read(Names(draft, "none"), text, Inference.condition)
    return source


def dtype(draft: Draft, text: Text | None, stage: Stage, variable: str = "") -> tuple[str, Kind]:
    """An expression for a dtype, which must be on the list of `variable` if one is given."""
    names, found = Names(draft, stage), []
    expected = names.variable_kind(variable)
    source = _read(names, text, lambda i, tree: found.append(i.demand(tree, ("dtype",), expected)))
    return source, found[0] if source else kinds.DTYPE


def default(draft: Draft, text: Text | None, attr: Attr) -> str:
    names = Names(draft, "default", attr)
    expected = names.attr_kind(attr)
    accepted = {
        "bool": ("bool", "int"),
        "int": WHOLE,
        "float": NUMERIC,
        "number": NUMERIC,
        "list": ("list", *WHOLE),
    }.get(expected.name, (expected.name,))
    return _read(names, text, lambda inference, tree: inference.demand(tree, accepted, expected))


def number(draft: Draft, text: Text | None) -> str:
    return _read(Names(draft, "call"), text, lambda i, tree: i.demand(tree, NUMERIC))


def shape(draft: Draft, text: Text) -> str:
    return _read(Names(draft, "call"), text, _check_shape)


def size(draft: Draft, text: Text) -> str:
    """An axis of an input, which follows from sizes that other axes name."""
    return _read(Names(draft, "axis"), text, _check_size)


def _arms(node: ast.expr) -> list[ast.expr]:
    return _arms(node.body) + _arms(node.orelse) if isinstance(node, ast.IfExp) else [node]


def _check_shape(inference: Inference, tree: ast.expr) -> None:
    if not isinstance(tree, ast.List):
        inference.fault(tree, "an output's shape is one list of sizes, as in T[n, 2]")
        return
    if len(tree.elts) > MAX_RANK:
        inference.fault(tree.elts[MAX_RANK], words.over(MAX_RANK, "axes"))
    if len(tree.elts) == 1:
        inference.bounded = _arms(tree.elts[0])
    for position, element in enumerate(tree.elts):
        if isinstance(element, ast.Constant) and element.value is ...:
            if position:
                inference.fault(element, "... can only be the first entry of a shape")
        elif not isinstance(element, ast.Starred):
            _check_size(inference, element)
        elif not (inference.demand(element.value, ("list",)).item or kinds.ANY).fits(WHOLE):
            inference.fault(element, f"sizes are integers, and those of {shown(element)} are not")


def _check_size(inference: Inference, node: ast.expr) -> None:
    accepted: tuple[str, ...] = WHOLE
    match node:
        case ast.Name(name) if name in inference.draft.attrs_of("shape", "axes"):
            accepted += ("list",)
        case ast.Attribute(attr="shape") | ast.Subscript(slice=ast.Slice()):
            accepted += ("list",)
    if inference.demand(node, accepted).name == "list":
        inference.fault(node, f"{shown(node)} is a list of sizes", f"write *{shown(node)[1:-1]}")
    match node:
        case ast.UnaryOp(ast.USub(), ast.Constant(size)) if size:
            inference.fault(node, "a size cannot be negative")
