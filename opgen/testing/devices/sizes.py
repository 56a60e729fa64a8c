"""Finds calls with the shapes that a user names, or with sizes that a profile allows."""

import ast
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from opgen.errors import ConformanceError
from opgen.signature.call import Call
from opgen.signature.domain import Shape
from opgen.signature.expression import ExpressionError, evaluate, mentions, parse
from opgen.signature.model import Input
from opgen.signature.scope import Scope
from opgen.signature.shapes import leading_part
from opgen.testing.cases.attr_values import literals, pick
from opgen.testing.cases.builder import CaseBuilder, UnfilledCall, Wish

MOST_ELEMENTS = 2**27  # in one array of a case

_FIRST, _LAST = "first axis", "last axis"  # of inputs whose shapes are not declared
_FREE_SIZES = (40, 64, 8, 24, 2, 1, 128, 256)
_TRIES = 300
_OPEN_WORK = 2**21  # the product of an indexed op's sizes, where some are left open


def row_length(call: Call) -> int:
    """That of the op's axis, or else of the last axis of its largest array."""
    call = call.forward or call
    if call.signature.axis != "all":
        return call.domain.count
    shapes = [i.operand.shape for i in call.inputs.values()] or [call.outputs[0].shape]
    return (1, *max(shapes, key=math.prod))[-1]


def _clauses(source: str) -> list[str]:
    tree = parse(source)
    is_joined = isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And)
    return [ast.unparse(part) for part in tree.values] if is_joined else [source]  # type: ignore[attr-defined]


def unmet(constraints: Sequence[str], call: Call) -> list[str]:
    """The constraints that a call breaks, each counted once for each of its `and` clauses."""
    if not constraints:
        return []
    call = call.forward or call
    scope = Scope(call.scope.archs, call.scope.members)
    shapes = [i.operand.shape for i in call.inputs.values()] + [o.shape for o in call.outputs]
    size, length = max(map(math.prod, shapes)), row_length(call)
    whole = math.prod(call.domain.shape) if call.signature.axis != "all" else size
    scope.update({"n": length, "rows": whole // max(length, 1), "size": size, **call.scope})
    broken = []
    for source in constraints:
        clauses = _clauses(source)
        for position, clause in enumerate(clauses):
            try:
                holds = evaluate(clause, scope)
            except ExpressionError as error:
                known = [*call.signature.size_names, *(p.name for p in call.signature.parameters)]
                if any(_is_unknown(name, scope, known) for name in mentions(clause)):
                    names = ", ".join(dict.fromkeys(["n", "rows", "size", *known]))
                    raise ConformanceError(
                        f"the profile's `{source}` makes no sense for {call.signature.name}, "
                        f"whose names are {names}"
                    ) from None
                if not isinstance(error.node, ast.Subscript | ast.Attribute | ast.Name):
                    raise ConformanceError(f"the profile's `{source}`: {error}") from None
                holds = False  # the call lacks an axis or an input that the clause speaks of
            if not holds:
                broken.append(clauses[position])
    return broken


def _is_unknown(name: str, scope: Scope, known: Sequence[str]) -> bool:
    try:
        return name.isidentifier() and name not in known and scope[name] is NotImplemented
    except KeyError:
        return True


def _declared_sizes(declared: Input, sizes: Mapping[str, Any]) -> Shape:
    return tuple(evaluate(size, sizes) for size in declared.axes.sizes)


def _resized(
    builder: CaseBuilder, draft: UnfilledCall, name: str, size: int
) -> UnfilledCall | None:
    arguments, scope = dict(draft.arguments), {**draft.call.scope, name: size}
    shapes = {name: info.operand.shape for name, info in draft.call.inputs.items()}
    leads = {
        declared.name: leading_part(declared, shapes[declared.name])
        for declared in builder.signature.inputs
        if declared.name in shapes and declared.axes.leading
    }
    longest = max(leads.values(), key=len, default=())
    for declared in builder.signature.inputs:
        if declared.name in shapes and not declared.per_call:
            lead = list(leads.get(declared.name, ()))
            if name == _FIRST and lead and len(lead) == len(longest) and lead[0] == longest[0]:
                lead[0] = size
            if name == _LAST and lead and (lead[-1] > 1 or longest[-1] == 1):
                lead[-1] = size * builder.signature.geometry.extents.get(declared.name, 1)
            shape = (*lead, *_declared_sizes(declared, scope))
            arguments[declared.name] = arguments[declared.name]._replace(shape=shape)
    found = builder.attempt({**arguments, **({name: size} if name in arguments else {})}, Wish(()))
    return found if found and builder.is_in_domain(found) else None


def _near(size: int, constraints: Sequence[str]) -> list[int]:
    numbers = [int(n) for n in literals(constraints) if 0 < n <= 2**20]
    steps = {*numbers, *(math.lcm(*pair) for pair in itertools.combinations(numbers, 2))}
    found = {
        *(2**power for power in range(18)),
        *(n + step for n in numbers for step in (-1, 0, 1)),
    }
    found |= {
        (size // step + up) * step + rest for step in steps for up in (0, 1) for rest in (0, 1)
    }
    found |= {limit // step * step for limit in numbers for step in steps}
    return sorted(found - {0}, key=lambda other: abs(math.log(other / max(size, 1))))


def _variables(draft: UnfilledCall) -> dict[str, int]:
    call = draft.call
    named = {name: call.scope[name] for name in call.signature.size_names if name in call.scope}
    lead = max((i.operand.shape for i in call.inputs.values()), key=len, default=())
    return {**dict(reversed(named.items())), _LAST: row_length(call), _FIRST: (*lead, 1)[0]}


def fitted(
    builder: CaseBuilder, draft: UnfilledCall, constraints: Sequence[str]
) -> UnfilledCall | None:
    """The nearest call that meets the constraints, by changing one size at a time."""
    wanted = draft.size

    def changes(draft: UnfilledCall) -> Iterator[UnfilledCall]:
        for name, size in _variables(draft).items():
            yield from filter(
                None, (_resized(builder, draft, name, n) for n in _near(size, constraints))
            )

    while broken := len(unmet(constraints, draft.call)):
        better = next((d for d in changes(draft) if len(unmet(constraints, d.call)) < broken), None)
        if better is None:
            return None
        draft = better
    while draft.size > 2 * wanted + 2**18:
        fewer = _resized(builder, draft, _FIRST, -(-_variables(draft)[_FIRST] // 2))
        if fewer is None or fewer.size >= draft.size or unmet(constraints, fewer.call):
            break
        draft = fewer
    return draft if draft.size <= MOST_ELEMENTS else None


def _following(
    builder: CaseBuilder, given: Mapping[str, Shape | None], attrs: Mapping[str, Any], turn: int
) -> dict[str, Shape | None]:
    """A guess at every input's shape from those that are given. Turn 0 has the plainest."""
    random, inputs = builder.random, builder.signature.inputs
    sizes = {name: value for name, value in attrs.items() if value is not None}
    leads = []
    for declared in inputs:
        if (shape := given.get(declared.name)) is not None:
            leads += [leading_part(declared, shape)] * declared.axes.leading
            for size, number in zip(reversed(declared.axes.sizes), reversed(shape), strict=False):
                if size.isidentifier():
                    sizes.setdefault(size, number)
    for name in builder.signature.size_names:
        sizes.setdefault(name, pick(random, _FREE_SIZES) if turn else _FREE_SIZES[0])
    lead = max(leads, key=len, default=_FREE_SIZES[:1])
    shapes = {}
    for declared in inputs:
        own = pick(random, (lead, lead[-1:], (), lead[:-1], lead[:1])) if turn else lead
        shapes[declared.name] = (*own * declared.axes.leading, *_declared_sizes(declared, sizes))
    return {**shapes, **given}


def _attempt(
    builder: CaseBuilder, given: Mapping[str, Shape | None], wish: Wish, turn: int
) -> UnfilledCall | None:
    def operands(shapes: Mapping[str, Shape | None]) -> dict[str, Any]:
        return {
            declared.name: None
            if (shape := shapes[declared.name]) is None
            else builder.operand(declared, shape, wish.inputs.get(declared.name))
            for declared in builder.signature.inputs
            if declared.name in shapes
        }

    largest = max((shape for shape in given.values() if shape is not None), key=len, default=())
    if builder.signature.indexed:  # its builder solves for the sizes that are open
        work = max(_OPEN_WORK, _FREE_SIZES[0] * math.prod(largest))
        inputs = {**wish.inputs, **operands(given)}
        lead = _FREE_SIZES[turn % len(_FREE_SIZES)]
        return builder.draft(Wish((lead,), wish.attrs, inputs, complete=True, sizes={}, work=work))
    attrs = {**builder.attr_values.draw(largest, False), **wish.attrs}
    arguments = {**operands(_following(builder, given, attrs, turn)), **attrs}
    builder.draw_ranged_attrs(arguments, wish.attrs)
    return builder.attempt(arguments, Wish(()))


def with_shapes(
    builder: CaseBuilder, given: Mapping[str, Shape | None], wish: Wish, constraints: Sequence[str]
) -> UnfilledCall | None:
    """A call in which the inputs named have these shapes, or are absent for None.

    `wish.inputs` may give their dtypes. If there is no such call, `builder.refusal` says why.
    """

    def is_as_given(draft: UnfilledCall) -> bool:
        shapes = {name: info.operand.shape for name, info in draft.call.inputs.items()}
        return all(shapes.get(name) == shape for name, shape in given.items())

    refusal = ""
    for turn in range(len(_FREE_SIZES) if builder.signature.indexed else _TRIES):
        draft = _attempt(builder, given, wish, turn)
        if draft and (broken := unmet(constraints, draft.call)):
            draft = fitted(builder, draft, constraints) if turn < len(_FREE_SIZES) else None
            builder.refusal = f"the profile wants {broken[0]}"
        if draft and draft.size > MOST_ELEMENTS:
            builder.refusal = f"an array would have more than {MOST_ELEMENTS} elements"
        elif draft and is_as_given(draft):
            return draft
        refusal = refusal or builder.refusal
    builder.refusal = refusal
    return None
