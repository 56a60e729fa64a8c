"""Parses the Python in a spec, and finds the place in the file of each node."""

import ast
import re
import unicodedata
import warnings
from typing import Literal, NoReturn

from opgen import forks
from opgen.errors import Place, Problem, SpecError
from opgen.spec import limits
from opgen.spec.model import Text

_LOOKALIKES = (
    ("\u2018\u2019\u201a\u201c\u201d\u201e", "a curly quote", "use a straight quote, ' or \""),
    ("\u00a0\u2007\u202f", "a no-break space", "use an ordinary space"),
    ("\u2002\u2003\u2009\u3000", "a typographic space", "use an ordinary space"),
    ("\u200b\u200c\u200d\u2060\ufeff\u00ad", "an invisible character", "delete it"),
    ("\u2010\u2011\u2013\u2014\u2212", "a typographic dash", "use a plain -"),
)
_ADVICE = {c: (what, hint) for characters, what, hint in _LOOKALIKES for c in characters}
_LOOKALIKE = re.compile(f"[{''.join(_ADVICE)}]")
_UNPARSABLE = re.compile("[\0\r\ud800-\udfff]")
_TOO_LARGE = f"this number is over the limit of {limits.MAX_LITERAL_BITS} bits"
_WARNING_FILTERS = forks.lock()  # they are global, and specs may be read in several threads


def lookalike(text: Text) -> Problem | None:
    """The first character that a word processor put in place of a plain one, if there is any."""
    match = _LOOKALIKE.search(text.value)
    return _lookalike_problem(match[0], text.at_index(match.start())) if match else None


def _lookalike_problem(character: str, place: Place) -> Problem:
    what, hint = _ADVICE[character]
    return Problem(place, f"{what} (U+{ord(character):04X}) cannot be used here", hint)


def place_of(text: Text, node: ast.AST) -> Place:
    """The place of a node that `parse_python` made from `text`; its first line, if it has more."""
    line = getattr(node, "lineno", None)
    lines = text.value.split("\n")
    if line is None or not 1 <= line <= len(lines):
        return text.place
    encoded = lines[line - 1].encode(errors="replace")
    end = getattr(node, "end_col_offset", None) if getattr(node, "end_lineno", 0) == line else None
    start = len(encoded[: getattr(node, "col_offset", 0)].decode(errors="ignore"))
    return text.at(line, start, len(encoded[:end].decode(errors="ignore")) - start)


def parse_python(text: Text, mode: Literal["exec", "expression"]) -> ast.AST:
    """An ast.Module for "exec", or an ast.expr for "expression", which may span lines.

    Either way, line numbers count the lines of `text.value`. Raises SpecError.
    """
    if len(text.value) > limits.MAX_CODE_LENGTH:
        _refuse(text.place, f"this code is over the limit of {limits.MAX_CODE_LENGTH} characters")
    if match := _UNPARSABLE.search(text.value):
        _refuse(text.at_index(match.start()), f"code cannot hold the character {match[0]!a}")
    tree = _parse(text, text.value, 0) if mode == "exec" else _parse_expression(text)
    _check_sizes(text, tree)
    return tree


def _refuse(place: Place, cause: str, hint: str = "") -> NoReturn:
    raise SpecError([Problem(place, cause, hint)]) from None


def _parse(text: Text, source: str, added_lines: int) -> ast.Module:
    try:
        with _WARNING_FILTERS, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source, "<spec>")
    except SyntaxError as error:
        raise SpecError([_syntax_problem(text, error, added_lines)]) from None
    except (RecursionError, MemoryError):
        _refuse_depth(text.place)
    except ValueError as error:
        _refuse(text.place, f"invalid syntax: {error}")


def _parse_expression(text: Text) -> ast.expr:
    if not re.sub("#.*", "", text.value).strip():
        _refuse(text.place, "expected an expression, got nothing")
    _check_brackets(text)
    statement = _parse(text, f"(\n{text.value}\n)", 1).body[0]
    assert isinstance(statement, ast.Expr)
    tree = ast.increment_lineno(statement.value, -1)
    if tree.lineno == 0:  # a bare tuple or generator, which took the added brackets for its own
        tree.lineno, tree.col_offset, tree.end_lineno = 1, 0, None
    return tree


_BRACKET = re.compile(
    r"""'''(?:\\.|[^\\])*?'''|\"\"\"(?:\\.|[^\\])*?\"\"\"|'(?:\\.|[^\\'\n])*'|"(?:\\.|[^\\"\n])*"
    |\#[^\n]*|([][(){}])|(['"])""",
    re.VERBOSE | re.DOTALL,
)


def _check_brackets(text: Text) -> None:
    """Python would pair a stray bracket with one of those that were put round the expression."""
    opened: list[re.Match[str]] = []
    for match in _BRACKET.finditer(text.value):
        if match[2]:
            return  # an unclosed string, which Python reports
        if match[1] in ("(", "[", "{"):
            opened.append(match)
        elif match[1] and not opened:
            _refuse(text.at_index(match.start()), f"invalid syntax: unmatched {match[1]!r}")
        elif match[1]:
            opened.pop()
    if opened:
        place = text.at_index(opened[-1].start())
        cause = f"invalid syntax: {opened[-1][1]!r} was never closed"
        _refuse(place, cause, _yaml_hint(text))


def _syntax_problem(text: Text, error: SyntaxError, added_lines: int) -> Problem:
    lines = text.value.rstrip().split("\n")
    line, offset = (error.lineno or 1) - added_lines, (error.offset or 1) - 1
    same_line = error.end_lineno == error.lineno and error.end_offset
    length = (error.end_offset or 0) - 1 - offset if same_line else 1
    if line < 1:
        line, offset, length = 1, 0, 1
    elif line > len(lines):
        line, offset, length = len(lines), len(lines[-1]), 1
    offset = max(0, min(offset, len(lines[line - 1])))
    place, message = text.at(line, offset, length), error.msg
    if code := re.search(r"invalid (?:non-printable )?character .*U\+([0-9A-F]+)", message):
        character = chr(int(code[1], 16))
        if character in _ADVICE:
            return _lookalike_problem(character, place)
        name = unicodedata.name(character, "unnamed").lower()
        return Problem(place, f"the character U+{code[1]} ({name}) cannot be used here")
    if "leading zeros" in message:
        return Problem(place, "a number with a leading zero is ambiguous", "drop the zero")
    if "Exceeds the limit" in message:
        return Problem(place, _TOO_LARGE)
    if "too many nested" in message or "too many levels" in message:
        _refuse_depth(place)
    if isinstance(error, TabError):
        return Problem(place, "a tab is mixed with spaces in this indent", "indent with spaces")
    # Python's own line numbers count from the start of the code, not of the file.
    message = re.sub(r" \(detected at line \d+\)| on line \d+", "", message)
    cause = message if message.startswith("invalid syntax") else f"invalid syntax: {message}"
    return Problem(place, cause, _yaml_hint(text))


def _yaml_hint(text: Text) -> str:
    """Says so where YAML has cut the code short or joined its lines."""
    end = text.at_index(len(text.value))
    if text.value.strip() and re.match(r"\s+#\S", end.text[end.column - 1 :]):
        return "YAML reads ` #` as the start of a comment; quote the whole value"
    if any(place.line != text.at(line, 0).line for line, _, place in text.jumps):
        return "YAML joined these lines into one; start the value with | to keep them apart"
    return ""


def _refuse_depth(place: Place) -> NoReturn:
    cause = f"this code is nested deeper than the limit of {limits.MAX_SYNTAX_DEPTH}"
    _refuse(place, cause, "split it into shorter steps")


def _check_sizes(text: Text, tree: ast.AST) -> None:
    pending = [(tree, tree, 1)]
    while pending:
        node, placed, depth = pending.pop()
        placed = node if hasattr(node, "lineno") else placed
        if depth > limits.MAX_SYNTAX_DEPTH:
            _refuse_depth(place_of(text, placed))
        value = node.value if isinstance(node, ast.Constant) else None
        if isinstance(value, int) and value.bit_length() > limits.MAX_LITERAL_BITS:
            _refuse(place_of(text, node), _TOO_LARGE)
        pending += [(child, placed, depth + 1) for child in ast.iter_child_nodes(node)]
