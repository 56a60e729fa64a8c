"""Jinja, and Python source for plain data."""

import functools
import json
import math
import textwrap
from collections.abc import Mapping
from typing import Any

import jinja2

WIDTH = 100


def _parts(value: Any) -> tuple[str, list[tuple[str, Any]], str] | None:
    """A container's opening, its items with their prefixes, and its closing."""
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        defaults = value._field_defaults  # type: ignore[attr-defined]
        items = [
            (f"{name}=" if name in defaults or len(value) > 5 else "", item)
            for name, item in zip(value._fields, value, strict=True)
            if name not in defaults or literal(item) != literal(defaults[name])
        ]
        return f"{type(value).__name__}(", items, ")"
    if isinstance(value, Mapping):
        return "{", [(f"{_one_line(key)}: ", item) for key, item in value.items()], "}"
    if isinstance(value, tuple | list):
        opening, closing = "()" if isinstance(value, tuple) else "[]"
        return opening, [("", item) for item in value], closing
    return None


def _one_line(value: Any) -> str:
    if isinstance(value, str):
        text = repr(value)
        return f'"{text[1:-1]}"' if '"' not in value and "'" not in value else text
    if isinstance(value, float):
        return repr(value).replace("e+", "e") if math.isfinite(value) else f'float("{value}")'
    parts = _parts(value)
    if parts is None:
        return repr(value)
    opening, items, closing = parts
    comma = "," if opening == "(" and len(items) == 1 else ""
    return f"{opening}{', '.join(p + _one_line(item) for p, item in items)}{comma}{closing}"


def literal(value: Any, indent: int = 0, used: int = 0) -> str:
    """Source that rebuilds `value`, for a line that is indented and partly used already."""
    line = _one_line(value)
    parts = _parts(value)
    if parts is None or indent + used + len(line) < WIDTH:
        return line
    opening, items, closing = parts
    inner = indent + 4
    lines = [f"{' ' * inner}{p}{literal(item, inner, len(p))},\n" for p, item in items]
    if all(not p and isinstance(item, str) and item.isidentifier() for p, item in items):
        filled = textwrap.wrap(
            " ".join(map(str.strip, lines)), WIDTH - inner, break_long_words=False
        )
        lines = [f"{' ' * inner}{part}\n" for part in filled]
    return f"{opening}\n{''.join(lines)}{' ' * indent}{closing}"


def docstring(text: str, indent: int = 0) -> str:
    """A triple-quoted string that holds `text`, whatever is in it."""
    escaped = "".join(
        c if c == "\n" or (c.isprintable() and c != "\\") else c.encode("unicode_escape").decode()
        for c in text.strip()
    ).replace('"""', '\\"\\"\\"')
    first, *rest = [line.rstrip() for line in escaped.split("\n")]
    if not rest and not first.endswith('"'):
        return f'"""{first}"""'
    margin = " " * indent
    return "\n".join([f'"""{first}', *(line and margin + line for line in rest), f'{margin}"""'])


def comment(text: str) -> str:
    """One line that stays inside a comment in Python, in Cython and in the C made from it."""
    plain = "".join(c if c.isprintable() else " " for c in text)
    return plain.replace("coding:", "coding :").replace("coding=", "coding =")


@functools.cache
def environment() -> jinja2.Environment:
    jinja = jinja2.Environment(
        loader=jinja2.PackageLoader("opgen", "templates"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        autoescape=False,
    )
    jinja.filters.update(literal=literal, docstring=docstring, comment=comment)
    # JSON's escapes are also TOML's.
    jinja.filters["toml"] = functools.partial(json.dumps, ensure_ascii=False)
    return jinja


def render(template_name: str, /, **objects: Any) -> str:
    return environment().get_template(template_name).render(objects)
