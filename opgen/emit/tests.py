"""Writes an op's pytest file. It sees the signature and the `test:` block, and never a body."""

import re
from collections.abc import Mapping
from typing import Any

from opgen.rendering import WIDTH, literal, render
from opgen.signature.model import Signature
from opgen.spec.model import BackwardChecks, Checks, Tolerance


def _quoted(text: str) -> str:
    source = ascii(text)
    return source if "'" in text or '"' in text else f'"{source[1:-1]}"'


def _pieces(text: str, width: int) -> list[str]:
    """String literals that join to `text`: one a line, and more where a line is too long."""
    pieces: list[str] = []
    for line in re.findall(r"[^\n]+\n?|\n", text):
        pieces.append("")
        for word in re.findall(r"[^ ]{1,7} ?| ", line):
            if len(_quoted(pieces[-1] + word)) > width:
                head, space, tail = pieces[-1].rpartition(" ")
                moves = bool(space) and len(_quoted(tail + word)) <= width
                pieces[-1:] = [head + space, tail] if moves else [pieces[-1], ""]
            pieces[-1] += word
    return [_quoted(piece) for piece in pieces]


def _source(value: Any, indent: int, used: int = 0) -> str:
    """Like `literal`, but long text is spread over lines."""
    margin = " " * indent
    if isinstance(value, str):
        if "\n" not in value and indent + used + len(_quoted(value)) < WIDTH:
            return _quoted(value)
        lines = [f"{margin}    {piece}\n" for piece in _pieces(value, WIDTH - indent - 4)]
        return f"(\n{''.join(lines)}{margin})"
    if isinstance(value, Mapping):
        items, ends = [(f"{_quoted(key)}: ", item) for key, item in value.items()], "{}"
    elif isinstance(value, list):
        items, ends = [("", item) for item in value], "[]"
    else:
        return literal(value, indent, used)
    lines = [f"{margin}    {key}{_source(item, indent + 4, len(key))},\n" for key, item in items]
    return f"{ends[0]}\n{''.join(lines)}{margin}{ends[1]}"


def _tolerance(tolerance: Tolerance) -> dict[str, Any]:
    usual = vars(Tolerance())
    return {"ulp": tolerance.ulp} | {k: v for k, v in vars(tolerance).items() if v != usual[k]}


def render_tests(signature: Signature, checks: Checks, package: str, source: str) -> str:
    """The text of tests/test_<op>.py; `source` is the spec's path, as the header names it."""
    block: dict[str, Any] = {
        "reference": checks.reference.rstrip(),
        "canonical": checks.canonical.rstrip(),
        "domain": dict(checks.domain),
        "ranges": dict(checks.ranges),
        "generate": checks.generate.rstrip(),
        "tolerances": [_tolerance(tolerance) for tolerance in checks.tolerances],
        "examples": list(checks.examples),
        "cases": list(checks.cases),
    }
    if signature.forward:
        own: dict[str, Any] = vars(checks.backward or BackwardChecks()) | {"textbook": ""}
        own["examples"], own["domain"] = list(own["examples"]), dict(own["domain"])
        own["tolerances"] = [_tolerance(tolerance) for tolerance in own["tolerances"]]
        block |= {"examples": [], "canonical": "", "backward": {k: v for k, v in own.items() if v}}
    return render(
        "test.py.j2",
        name=signature.name,
        spec=(signature.forward or signature).name,
        package=package,
        source=source,
        block={key: _source(value, 4, len(key) + 1) for key, value in block.items() if value},
        has_specials=bool((signature.forward or signature).specials),
        has_examples=not signature.forward or bool(checks.backward and checks.backward.examples),
    )
