"""Lists every choice that is settled at build time, and the cases that each can reach."""

from __future__ import annotations

import copy
import itertools
import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from opgen.dtypes import DTYPES
from opgen.errors import Place, Problem, SpecError
from opgen.frontend.syntax import size_names
from opgen.signature import resolve
from opgen.signature.expression import UNKNOWN, ExpressionError, Scope, Symbol, Unknown, evaluate
from opgen.signature.integers import EXACT, exact_variables
from opgen.signature.model import Attr, Signature
from opgen.signature.statics import Variant, variant_value
from opgen.spec import limits
from opgen.spec.model import Spec

_FEWER_HINT = f"the limit is {limits.MAX_VARIANTS}; shorten a list or make an enum `dynamic`"


def _attr_options(attr: Attr) -> list[Any]:
    options: list[Any]
    if attr.kind == "enum" and not attr.dynamic:
        options = list(attr.choices)
    elif attr.kind == "number":
        options = [Symbol("int"), Symbol("float")]
    else:
        options = [Symbol(attr.kind if attr.kind in ("int", "float", "bool") else "")]
    return options + [None] * (attr.optional and not attr.fallback)


def _variable_options(signature: Signature, arch: str, variable: str) -> list[Any]:
    listed = [DTYPES[name] for name in signature.dtypes[arch][variable]]
    set_by_attr = any(attr.variable == variable for attr in signature.attrs)
    if signature.promote.get(arch) == "to_float" and not set_by_attr:
        listed = [dtype for dtype in listed if dtype.is_float]
    return [*listed, None]


def _is_consistent(signature: Signature, scope: Scope, variable: str) -> bool:
    """Whether a variable is set exactly when some argument sets it."""
    by_input = any(i.dtype == variable and scope[i.name] is not None for i in signature.inputs)
    setters = [attr for attr in signature.attrs if attr.variable == variable]
    if scope[variable] is None:
        return not by_input and all(attr.optional and not attr.fallback for attr in setters)
    return by_input or bool(setters)


def _options(signature: Signature, arch: str) -> dict[str, list[Any]]:
    options = {v: _variable_options(signature, arch, v) for v in signature.variables}
    options |= {i.name: [Symbol(), *[None] * i.optional] for i in signature.inputs}
    return options | {a.name: _attr_options(a) for a in signature.attrs if a.kind != "dtype"}


def _scopes(spec: Spec) -> Iterator[Scope]:
    signature = spec.signature
    by_arch = {arch: _options(signature, arch) for arch in signature.dtypes}
    total = sum(math.prod(map(len, options.values())) for options in by_arch.values())
    if total > limits.MAX_VARIANTS:
        cause = f"the dtypes, enums and optional arguments make {total} combinations"
        raise SpecError([Problem(spec.place("dtypes"), cause, _FEWER_HINT)])
    for arch, options in by_arch.items():
        base = resolve.new_scope(signature)
        base.update(dict.fromkeys(size_names(signature), Symbol("int")), arch=arch, out=UNKNOWN)
        for variable, names in signature.dtypes[arch].items():
            base[f"accepted({variable})"] = tuple(DTYPES[name] for name in names)
        for values in itertools.product(*options.values()):
            scope = copy.copy(base)
            scope.update(zip(options, values, strict=True))
            consistent = all(_is_consistent(signature, scope, v) for v in signature.variables)
            if consistent and resolve.is_legal_combination(signature, scope):
                yield scope


def _settled(source: str, scope: Scope, place: Place) -> bool | None:
    try:
        return bool(evaluate(source, scope))
    except Unknown:
        return None
    except ExpressionError as error:
        raise SpecError([Problem(place, str(error))]) from None


def _derive(spec: Spec, scope: Scope) -> None:
    signature = spec.signature
    for attr in signature.attrs:
        if attr.kind == "dtype":
            scope[attr.name] = scope[attr.variable]
    for section, sources in (("dtypes", signature.derived), ("compute", signature.compute)):
        for variable, source in sources.items():
            if section == "compute" and scope[variable] is None:
                continue
            try:
                dtype = resolve.as_dtype(source, scope)
            except (Unknown, ExpressionError) as error:
                cause = str(error) or f"`{source}` is not known until the call"
                raise SpecError([Problem(spec.place(f"{section}.{variable}"), cause)]) from None
            if section == "dtypes":
                scope[variable] = dtype


def _retyped(spec: Spec, scope: Scope, special: int) -> Iterator[Scope]:
    """The scopes in which a special case's body can run, once it has set its dtypes."""
    options = {}
    for variable, source in spec.signature.specials[special].dtypes.items():
        options[variable] = scope[f"accepted({variable})"]
        try:
            dtype = resolve.as_dtype(source, scope)
            options[variable] = [dtype] * (dtype in options[variable])
        except Unknown:
            pass
        except ExpressionError as error:
            raise SpecError([Problem(spec.specials[special].when.place, str(error))]) from None
    for values in itertools.product(*options.values()):
        changed = copy.copy(scope)
        changed.update(zip(options, values, strict=True))
        _derive(spec, changed)
        yield changed


def _cases(spec: Spec, scope: Scope) -> Iterator[Variant]:
    seen: set[str] = set()
    for position, special in enumerate(spec.signature.specials):
        holds = _settled(special.when, scope, spec.specials[position].when.place)
        if holds is not False and special.when not in seen:
            yield from (Variant(position, own) for own in _retyped(spec, scope, position))
        if holds:
            return
        seen.add(special.when)
    yield Variant(None, scope)


def _reachable(spec: Spec) -> Iterator[Variant]:
    signature = spec.signature
    for scope in _scopes(spec):
        _derive(spec, scope)
        checks = enumerate(rule.check for rule in signature.rules)
        if any(_settled(c, scope, spec.place(f"require.{i}")) is False for i, c in checks):
            continue
        if all(scope[output.dtype] is not None for output in signature.outputs):
            for variant in _cases(spec, scope):
                variant.scope[EXACT] = False
                yield variant
                if exact_variables(signature, variant.scope):
                    exact = copy.copy(variant.scope)
                    exact[EXACT] = True
                    yield Variant(variant.special, exact)


def variants(spec: Spec) -> list[Variant]:
    """Every case that a call can reach, with what is known of that call at build time."""
    listed = list(itertools.islice(_reachable(spec), limits.MAX_VARIANTS + 1))
    if len(listed) > limits.MAX_VARIANTS:
        cause = "with its special cases, this op has too many combinations"
        raise SpecError([Problem(spec.place("special"), cause, _FEWER_HINT)])
    return listed


class Forecast:
    """How many kernels the variants can need. It spares making them all just to refuse the op."""

    def __init__(self, signature: Signature, listed: Sequence[Variant]) -> None:
        self._signature, self._listed = signature, listed
        self._most_read: dict[int | None, int] = {}
        self._counts: dict[int | None, int] = {}

    @property
    def kernels(self) -> int:
        return sum(self._counts.values())

    def note(self, special: int | None, read: Collection[str]) -> None:
        """Takes it that every variant of this case reads the names that one was seen to read."""
        if len(read) <= self._most_read.get(special, -1):
            return
        scopes = (variant.scope for variant in self._listed if variant.special == special)
        distinct = set()
        for scope in scopes:
            distinct.add(tuple(variant_value(self._signature, scope, name) for name in read))
            if len(distinct) > limits.MAX_KERNELS:
                break
        self._most_read[special], self._counts[special] = len(read), len(distinct)
