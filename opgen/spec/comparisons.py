"""Finds where a `test:` block's Python compares an enum or the arch with what it can never be.

Python would take the other arm without a word, and the suite would blame the kernel.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from opgen import dtypes
from opgen.spec import words
from opgen.spec.draft import Draft
from opgen.spec.model import Text
from opgen.spec.source import parse_python, place_of
from opgen.spec.words import Mistake


def check_comparisons(
    draft: Draft, statements: Text | None, expressions: Sequence[Text] = ()
) -> None:
    """All the code must parse. The `expressions` see the names that `statements` bind."""
    trees = [(statements, parse_python(statements, "exec"))] if statements else []
    trees += [(text, parse_python(text, "expression")) for text in expressions]
    bound = {name for _, tree in trees for name in _bound_names(tree)}
    options = {attr.name: attr.choices for attr in draft.attrs.values() if attr.choices}
    options["arch"] = tuple(arch.name for arch in draft.archs)
    for text, tree in trees:
        for subject, other in _compared(tree):
            if isinstance(subject, ast.Name) and subject.id in options.keys() - bound:
                with draft.at(place_of(text, other)):
                    _check(subject.id, options[subject.id], other, {*bound, *draft.roles})


def _bound_names(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.alias(asname=str(name)):
                yield name
            case _ if isinstance(defined := getattr(node, "name", None), str):
                yield defined  # of a function, a class, an import, a handler or a pattern


def _compared(tree: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Each pair of values that is tested for equality."""
    for node in ast.walk(tree):
        match node:
            case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]):
                yield from ((left, right), (right, left))
            case ast.Compare(left, [ast.In() | ast.NotIn()], [items]):
                if isinstance(items, ast.Tuple | ast.List | ast.Set):
                    yield from ((left, item) for item in items.elts)
            case ast.Match(subject, cases):
                for pattern in (case.pattern for case in cases):
                    arms = pattern.patterns if isinstance(pattern, ast.MatchOr) else [pattern]
                    yield from ((subject, a.value) for a in arms if isinstance(a, ast.MatchValue))


def _check(name: str, options: tuple[str, ...], other: ast.expr, variables: set[str]) -> None:
    match other:
        case ast.Constant(str(word)) if word not in options:
            raise Mistake(f"{name} is never {words.quoted(word)}", words.nearest(word, options))
        case ast.Constant(int(number) | float(number)):
            hint = f"it arrives as a string: {words.either(map(repr, options[:25]))}"
            raise Mistake(f"{name} is never {number}", hint)
        # A dtype's name is a value here, and equals its own spelling.
        case ast.Name(word) if word in options and word not in {*variables, *dtypes.DTYPES}:
            raise Mistake(f"in `test`, {name} is a string", f"write {word!r} in quotes")
