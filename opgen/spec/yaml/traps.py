"""Rewords the YAML parser's errors, naming the trap that the author fell into."""

import re

import yaml

from opgen.errors import Place, Problem
from opgen.spec import limits
from opgen.spec.model import Text
from opgen.spec.source import lookalike
from opgen.spec.yaml.decoding import FileText

QUOTE_HINT = "put the whole value in quotes"
TOO_DEEP = f"this is nested deeper than the limit of {limits.MAX_NESTING}"

_OPENER = re.compile(r"""\s*+(?:- ++)*+(?:[^:'"]++: ++)?(['"{[*&|>])""")


def explain(
    error: yaml.MarkedYAMLError, source: FileText, last: Place | None, opened: Place | None
) -> Problem:
    """`last` is the last scalar that was read, and `opened` the list or mapping it was in."""
    problem, context = error.problem or "", error.context or ""
    place = source.place(source.index(error.problem_mark) if error.problem_mark else 0)
    begun = source.place(source.index(error.context_mark)) if error.context_mark else place
    if "simple key" in context or ("quoted scalar" in context and "escape" not in problem):
        place = begun
    if stray := _stray_character(place) or _stray_character(begun):
        return stray
    if "mapping values are not allowed" in problem:
        return _stray_colon(place, last)
    if "nesting depth" in problem:
        return Problem(place, TOO_DEEP)
    if place.text.startswith("```"):
        return Problem(place, "a Markdown fence is not part of a spec", "delete both ``` lines")
    if "cannot start any token" in problem:
        cause = f"an unquoted YAML value cannot start with {_at(place)!r}"
        return Problem(place, cause, QUOTE_HINT)
    if "simple key" in context:
        cause = "expected `key: value` on this line"
        return Problem(place, cause, "check its indent, and the `: `")
    if "quoted scalar" in context and "escape" in problem:
        return Problem(place, "YAML knows no such escape in double quotes", "use single quotes")
    if "quoted scalar" in context:
        return Problem(place, "this quote is never closed")
    if "flow" in context:
        return _in_brackets(place, problem, opened or place)
    if opener := _OPENER.match(_before(place)):
        cause = f"YAML gives a meaning to the {opener[1]} that starts this value"
        return Problem(place._replace(column=opener.start(1) + 1), cause, QUOTE_HINT)
    if not _before(place).strip() and "block" in context:
        cause = "this line's indent matches nothing above it"
        return Problem(place, cause, "line it up with its siblings")
    return Problem(place, f"invalid YAML: {problem}")


def _at(place: Place) -> str:
    return place.text[place.column - 1 : place.column]


def _before(place: Place) -> str:
    return place.text[: place.column - 1]


def _stray_character(place: Place) -> Problem | None:
    indent = place.text[: len(place.text) - len(place.text.lstrip(" \t-"))]
    if "\t" in indent or _at(place) == "\t":
        place = place._replace(column=place.text.index("\t") + 1)
        return Problem(place, "a tab cannot be used to indent YAML", "use spaces")
    key, colon, value = place.text.partition(":")
    return lookalike(Text(key + colon + value[:2], (place._replace(column=1),)))


def _stray_colon(place: Place, last: Place | None) -> Problem:
    if last is not None and last.line < place.line and re.fullmatch(r"[ \w]*", _before(place)):
        above = last._replace(column=1)
        hint = "check this line's indent, and that the line above has `: ` after its key"
        cause = "YAML reads this key as part of the value above it"
        return _stray_character(above) or Problem(place, cause, hint)
    return Problem(place, "YAML reads `: ` in an unquoted value as the end of a key", QUOTE_HINT)


def _in_brackets(place: Place, problem: str, opened: Place) -> Problem:
    if _at(place) in ("[", "{") and re.search(r"[\w(]\s*+$", _before(place)):
        cause = f"inside braces or brackets, YAML ends an unquoted value at {_at(place)!r}"
        hint = 'quote the value, as in {y: "T[n]"}, or write one entry a line with no braces'
        return Problem(place, cause, hint)
    hint = f"close the bracket on line {opened.line}, or {QUOTE_HINT}"
    return Problem(place, f"invalid YAML: {problem}", hint)
