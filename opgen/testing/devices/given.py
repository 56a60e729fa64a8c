"""Reads the shapes and attrs that a user names."""

import itertools
import math
import operator
import re
from collections.abc import Mapping
from typing import Any

from opgen import dtypes
from opgen.errors import ConformanceError, suggest
from opgen.signature import attrs
from opgen.signature.domain import Shape
from opgen.signature.model import Attr, Signature
from opgen.spec import words
from opgen.testing import formats
from opgen.testing.devices.sizes import MOST_ELEMENTS

Pairs = tuple[tuple[str, Any], ...]

_FLAGS = {"true": True, "false": False, "1": True, "0": False}


def pairs(option: str, given: Any) -> Pairs:
    """From "NAME=VALUE", a mapping, or a list of those."""
    found: list[tuple[str, Any]] = []
    for item in given if isinstance(given, list | tuple) else [given]:
        if isinstance(item, Mapping):
            found += [(str(name), value) for name, value in item.items()]
        elif isinstance(item, str) and "=" in item:
            name, _, value = item.partition("=")
            found.append((name.strip(), value.strip()))
        else:
            example = "x=8x4096" if option == "shape" else "eps=1e-6"
            raise ConformanceError(f"{option} takes NAME=VALUE, as in {example}; got {item!r}")
    return tuple(found)


def read_shape(name: str, given: Any) -> Shape | None:
    """From sizes, or from text such as 8x4096. None stands for an input that is left out."""
    if given is None or str(given).lower() == "none":
        return None
    try:
        if isinstance(given, str):
            sizes = re.split(r"\s*[xX\u00d7*,]\s*", given.strip("()[], "))
            shape = tuple(map(int, sizes)) if sizes != [""] else ()
        else:
            shape = tuple(map(operator.index, [given] if isinstance(given, int) else given))
    except (ValueError, TypeError):
        shape = (-1,)
    if min(shape, default=0) < 0:
        raise ConformanceError(f"the shape of {name} must be sizes such as 8x4096, got {given!r}")
    if math.prod(max(size, 1) for size in shape) > MOST_ELEMENTS:
        raise ConformanceError(f"the shape of {name} is over the limit of {MOST_ELEMENTS} elements")
    return shape


def shape_text(shapes: Mapping[str, Shape | None]) -> str:
    return ",".join(
        f"{name}={'none' if shape is None else 'x'.join(map(str, shape))}"
        for name, shape in shapes.items()
    )


def unknown_name(signature: Signature, what: str, name: str, known: list[str]) -> ConformanceError:
    hint = suggest(name, known) or f"it has {', '.join(known) or 'none'}"
    return ConformanceError(f"{signature.name} has no {what} {name!r}; {hint}")


def _by_name(signature: Signature, what: str, given: Pairs) -> dict[str, list[Any]]:
    known = [p.name for p in (signature.inputs if what == "input" else signature.attrs)]
    lists: dict[str, list[Any]] = {}
    for name, value in given:
        if name not in known:
            raise unknown_name(signature, what, name, known)
        lists.setdefault(name, []).append(value)
    return lists


def shape_sets(signature: Signature, given: Pairs) -> list[dict[str, Shape | None]]:
    """The first shape of each input goes with the first of the others; a lone one goes with all."""
    lists = _by_name(signature, "input", given)
    count = max(map(len, lists.values()), default=0)
    if any(len(shapes) not in (1, count) for shapes in lists.values()):
        counts = " and ".join(f"{len(shapes)} for {name}" for name, shapes in lists.items())
        raise ConformanceError(f"give an input one shape, or as many as the others; got {counts}")
    sets = [{name: own[turn % len(own)] for name, own in lists.items()} for turn in range(count)]
    return list({shape_text(shapes): shapes for shapes in sets}.values())


def _from_text(attr: Attr, text: str) -> Any:
    if attr.kind == "enum" and (text in attr.choices or text in attr.aliases):
        return text
    if text.lower() in ("none", "null") and "none" not in attr.choices:
        return None
    if attr.kind == "bool":
        return _FLAGS.get(text.lower(), text)
    if attr.kind in ("enum", "dtype"):
        if text.isdecimal():
            return int(text)
        return text.lower() if attr.kind == "enum" else dtypes.from_spelling(text) or text
    if attr.kind in ("axes", "shape"):
        parts = re.split(r"\s*[x,]\s*", text.strip("()[], "))
        numbers = tuple(words.integer(part) for part in parts if part)
        return (
            numbers[0] if attr.kind == "axes" and text[-1:].isdigit() and not parts[1:] else numbers
        )
    return words.number(text)


def read_attr(attr: Attr, given: Any) -> Any:
    """The value as a caller passes it."""
    try:
        value = _from_text(attr, given) if isinstance(given, str) else given
        plain = None if value is None and attr.optional else attrs.convert(attr, value)
        if attr.kind == "enum" and plain not in (*attr.choices, None):
            raise TypeError
    except (TypeError, words.Mistake):
        wanted = words.either(attr.choices) if attr.choices else attrs.EXPECTED[attr.kind]
        raise ConformanceError(f"{attr.name} must be {wanted}, got {given!r}") from None
    if isinstance(plain, dtypes.DType):
        return formats.as_argument(plain)
    return value if attr.kind == "axes" and isinstance(value, int) else plain


def attr_sets(signature: Signature, given: Pairs) -> list[dict[str, Any]]:
    """Every way to take one of the values of each attr."""
    by_name = {attr.name: attr for attr in signature.attrs}
    lists = {
        name: [read_attr(by_name[name], value) for value in values]
        for name, values in _by_name(signature, "attr", given).items()
    }
    return [dict(zip(lists, values, strict=True)) for values in itertools.product(*lists.values())]


def is_same(attr: Attr, one: Any, other: Any) -> bool:
    """Whether two arguments mean the same."""
    first, second = (None if v is None else attrs.convert(attr, v) for v in (one, other))
    return bool(first == second or (first != first and second != second))
