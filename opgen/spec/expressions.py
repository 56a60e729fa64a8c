"""Reads the expressions of a signature."""

from __future__ import annotations

import ast

from opgen.errors import SpecError
from opgen.runtime.signature import Attr
from opgen.spec.document import Node
from opgen.spec.draft import Draft
from opgen.spec.model import Text
from opgen.spec.source import parse_python


def read_expression(draft: Draft, node: Node | None, stage: str, wanted: str | Attr) -> str:
    text = draft.code(node, "an expression")
    return "" if text is None else check_expression(draft, text, stage, wanted)


def check_expression(draft: Draft, text: Text, stage: str, wanted: str | Attr) -> str:
    try:
        return ast.unparse(parse_python(text, "expression"))
    except SpecError as error:
        draft.fault(*error.problems[0])
        return ""
