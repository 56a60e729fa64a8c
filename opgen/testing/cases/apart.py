"""Calls in which one thing changes by itself: a named size, or an attr that has no domain."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from opgen.errors import ChecksError, OpError
from opgen.signature.model import Attr
from opgen.signature.resolve import Resolver
from opgen.testing.case import Case, resolve
from opgen.testing.cases import fills
from opgen.testing.cases.attr_values import NUMERIC
from opgen.testing.cases.builder import CaseBuilder, UnfilledCall, Wish, shapes_text
from opgen.testing.definition import Definition

_WISH = Wish((3, 35), complete=True)


def _resized(builder: CaseBuilder, draft: UnfilledCall, sizes: Mapping[str, int]) -> dict[str, Any]:
    arguments = dict(draft.arguments)
    for declared in builder.signature.inputs:
        if declared.shape and (operand := arguments[declared.name]) is not None:
            shape = list(operand.shape)
            for axis in range(-min(len(shape), len(declared.shape)), 0):
                shape[axis] = sizes.get(str(declared.shape[axis]), shape[axis])
            arguments[declared.name] = operand._replace(shape=tuple(shape))
    return arguments


def _only_a_rule_refuses(builder: CaseBuilder, arguments: dict[str, Any]) -> bool:
    try:
        lenient = Resolver(builder.signature._replace(rules=()))
        resolve(lenient, arguments, None, builder.variant.arch)
    except OpError:
        return False
    return True


def sizes(builder: CaseBuilder) -> Iterator[Case]:
    """Raises ChecksError if a size is tied to another by anything but a `require` entry.

    Sizes of 1 are avoided, since they broadcast against any other.
    """
    draft, fill = builder.draft(_WISH), fills.moderate(builder.random)
    if draft is None:
        return
    scope = draft.call.scope
    found = {name: scope[name] for name in builder.signature.size_names if name in scope}
    bases = [{name: max(size, 2) for name, size in found.items()}]
    bases += [dict.fromkeys(found, size) for size in (6, 24, *found.values()) if size > 1]
    base = next((b for b in bases if builder.attempt(_resized(builder, draft, b), _WISH)), found)
    different = {name: 2 * position + 3 for position, name in enumerate(base)}
    if accepted := builder.attempt(_resized(builder, draft, different), _WISH):
        yield builder.fill(accepted, fill)
    tied: dict[str, list[str]] = {}
    for name, size in base.items():
        dropped, is_free = [], False
        for other in dict.fromkeys((size + 1, 2 * size, max(size // 2, 2))):
            arguments = _resized(builder, draft, {**base, name: other})
            if other == size:
                continue
            if accepted := builder.attempt(arguments, _WISH):
                yield builder.fill(accepted, fill)
            else:
                dropped.append(f"{shapes_text(arguments)}: {builder.refusal}")
            is_free = is_free or bool(accepted) or _only_a_rule_refuses(builder, arguments)
        builder.dropped += dropped
        if not is_free:
            tied[name] = dropped
    if tied:
        calls = "".join(f"  {call}\n" for dropped in tied.values() for call in dropped)
        raise ChecksError(
            f"no accepted call varies {' or '.join(tied)} by itself; these were dropped:\n{calls}"
            "An op's inputs must broadcast together. Give sizes that must be equal one name."
        )


def fixed_attrs(definition: Definition) -> list[Attr]:
    """The numeric attrs that the other families leave at their defaults."""
    return [
        attr
        for attr in definition.signature.attrs
        if attr.kind in NUMERIC
        and not attr.required
        and attr.name not in (*definition.domain, definition.signature.axis)
    ]


def _beside_default(attr: Attr) -> list[int | float]:
    """Floats are exact in float32, the narrowest type in which a kernel may see them."""
    default = attr.default
    if not default or not math.isfinite(default):
        return [1, 2] if attr.kind == "int" else [1.0, 0.5]
    if attr.kind == "int" or (attr.kind == "number" and isinstance(default, int)):
        return [2 * default, default + (1 if default > 0 else -1)]
    with np.errstate(over="ignore"):
        return [float(np.float32(default * factor)) for factor in (2, 0.5)]


def attrs(builder: CaseBuilder) -> Iterator[Case]:
    """Values beside each default, which a kernel that ignores the attr gets wrong."""
    random = builder.random
    for attr in fixed_attrs(builder.definition):
        for value in dict.fromkeys(_beside_default(attr)):
            wish = Wish((5, 35), {attr.name: value}, complete=True)
            yield from builder.cases(wish, fills.moderate(random), fills.scaled_rows(random))
