"""Lists the choices that are settled before a call, and finds which of them a signature accepts.

The compiler makes a kernel from each that can be reached, and a suite makes its cases from each.
"""

import copy
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from opgen.dtypes import DTYPES, FLOAT32
from opgen.signature.expression import ExpressionError, evaluate
from opgen.signature.integers import EXACT, exact_variables
from opgen.signature.model import Attr, Signature
from opgen.signature.rules import accepted_dtypes, as_dtype, is_legal_combination, new_scope
from opgen.signature.scope import UNKNOWN, Scope, Symbol, Unknown
from opgen.signature.statics import Variant

Choices = Mapping[str, Sequence[Any]]  # for each name that is to be settled, what it may be


class VariantError(Exception):
    """An expression fails for some variant. `where` is its key's path, or its special's number."""

    def __init__(self, cause: str, where: str | int) -> None:
        super().__init__(cause)
        self.where = where


def _attr_choices(attr: Attr) -> list[Any]:
    choices: list[Any]
    if attr.kind == "enum" and not attr.dynamic:
        choices = list(attr.choices)
    elif attr.kind == "number":
        choices = [Symbol("int"), Symbol("float")]
    else:
        choices = [Symbol(attr.kind if attr.kind in ("int", "float", "bool") else "")]
    return choices + [None] * (attr.optional and not attr.fallback)


def _variable_choices(signature: Signature, arch: str, variable: str) -> list[Any]:
    listed = [DTYPES[name] for name in signature.dtypes[arch][variable]]
    set_by_attr = any(attr.variable == variable for attr in signature.attrs)
    if signature.promote.get(arch) == "to_float" and not set_by_attr:
        listed = [dtype for dtype in listed if dtype.is_float]
    return [*listed, None]


def compiled_choices(signature: Signature, arch: str) -> Choices:
    """All that a kernel may depend on."""
    choices = {v: _variable_choices(signature, arch, v) for v in signature.variables}
    choices |= {i.name: [Symbol(), *[None] * i.optional] for i in signature.inputs}
    return choices | {a.name: _attr_choices(a) for a in signature.attrs if a.kind != "dtype"}


def _is_consistent(signature: Signature, scope: Scope, variable: str) -> bool:
    """Whether a variable is set exactly when some argument sets it."""
    by_input = any(i.dtype == variable and scope[i.name] is not None for i in signature.inputs)
    setters = [attr for attr in signature.attrs if attr.variable == variable]
    if scope[variable] is None:
        return not by_input and all(attr.optional and not attr.fallback for attr in setters)
    return by_input or bool(setters)


def _attempt(source: str, scope: Scope, where: str | int, read: Any = evaluate) -> Any:
    try:
        return read(source, scope)
    except Unknown:
        return UNKNOWN
    except ExpressionError as error:
        raise VariantError(str(error), where) from None


def _derive(signature: Signature, scope: Scope) -> None:
    scope.update({a.name: scope[a.variable] for a in signature.attrs if a.kind == "dtype"})
    for variable, source in signature.derived.items():
        scope[variable] = _attempt(source, scope, f"dtypes.{variable}", as_dtype)


def sift(
    signature: Signature, arch: str, choices: Choices, rows: Iterable[Sequence[Any]] | None = None
) -> Iterator[tuple[dict[str, Any], Scope | None]]:
    """Each combination of the choices, or each of `rows`, with its scope; None if it is refused.

    A variable's choice is the dtype of its inputs. What has no choices stays unknown.
    """
    base = new_scope(signature)
    base.update(accepted_dtypes(signature.dtypes[arch]), arch=arch)
    base.update(dict.fromkeys(signature.size_names, Symbol("int")), out=UNKNOWN)
    base.update({parameter.name: UNKNOWN for parameter in signature.parameters})
    typed = [i for i in signature.inputs if not i.optional and i.name not in choices]
    defaulted = [a.name for a in signature.attrs if a.fallback and a.name in choices]
    for row in itertools.product(*choices.values()) if rows is None else rows:
        scope, chosen = copy.copy(base), dict(zip(choices, row, strict=True))
        scope.update(chosen)
        scope.update({i.name: Symbol(dtype=scope[i.dtype]) for i in typed})
        scope.update({name: UNKNOWN for name in defaulted if scope[name] is None})
        for variable in signature.variables:
            if scope[variable] not in (None, *scope[f"accepted({variable})"]):
                scope[variable] = FLOAT32  # as `to_float` promotes an integer
        yield chosen, scope if _may_be_accepted(signature, scope) else None


def _may_be_accepted(signature: Signature, scope: Scope) -> bool:
    consistent = all(_is_consistent(signature, scope, v) for v in signature.variables)
    if not (consistent and is_legal_combination(signature, scope)):
        return False
    _derive(signature, scope)
    checks = enumerate(rule.check for rule in signature.rules)
    return all(_attempt(check, scope, f"require.{number}") for number, check in checks)


def _with_settled_dtypes(signature: Signature, scope: Scope) -> Scope:
    for section, sources in (("dtypes", signature.derived), ("compute", signature.compute)):
        for variable, source in sources.items():
            where, dtype = f"{section}.{variable}", scope[variable]
            if section == "compute" and dtype is not None:
                dtype = _attempt(source, scope, where, as_dtype)
            if dtype is UNKNOWN:
                raise VariantError(f"`{source}` is not known until the call", where)
    return scope


def _retyped(signature: Signature, scope: Scope, special: int) -> Iterator[Scope]:
    """The scopes in which a special case's body can run, once it has set its dtypes."""
    choices = {}
    for variable, source in signature.specials[special].dtypes.items():
        dtype = _attempt(source, scope, special, as_dtype)
        listed = scope[f"accepted({variable})"]
        choices[variable] = [own for own in listed if dtype is UNKNOWN or own is dtype]
    for row in itertools.product(*choices.values()):
        changed = copy.copy(scope)
        changed.update(zip(choices, row, strict=True))
        _derive(signature, changed)
        yield _with_settled_dtypes(signature, changed)


def _cases(signature: Signature, scope: Scope) -> Iterator[Variant]:
    seen: set[str] = set()
    for position, special in enumerate(signature.specials):
        holds = _attempt(special.when, scope, position)
        if holds and special.when not in seen:
            yield from (Variant(position, own) for own in _retyped(signature, scope, position))
        if holds and holds is not UNKNOWN:
            return
        seen.add(special.when)
    yield Variant(None, scope)


def reachable(signature: Signature) -> Iterator[Variant]:
    """Every case that a call can reach, with what is known of that call at build time."""
    for arch in signature.dtypes:
        for _, scope in sift(signature, arch, compiled_choices(signature, arch)):
            if scope is None or any(scope[output.dtype] is None for output in signature.outputs):
                continue
            for variant in _cases(signature, _with_settled_dtypes(signature, scope)):
                variant.scope[EXACT] = False
                yield variant
                if exact_variables(signature, variant.scope):
                    exact = copy.copy(variant.scope)
                    exact[EXACT] = True
                    yield Variant(variant.special, exact)
