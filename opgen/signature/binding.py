"""Gives attrs and dtype variables their values, for a call or for a body that inlines the op."""

from __future__ import annotations

import reprlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import NoReturn

from opgen.dtypes import DType
from opgen.errors import STATUS_MISSING, STATUS_REFUSED, OpError, OpTypeError, OpValueError
from opgen.signature import attrs
from opgen.signature.call import Unusable
from opgen.signature.expression import evaluate
from opgen.signature.model import Attr, Input, Signature
from opgen.signature.rules import accepted_dtypes, as_dtype
from opgen.signature.scope import Scope, Symbol


def listed(names: Iterable[object]) -> str:
    return ", ".join(map(str, names))


class Binding(ABC):
    """The scope starts with each argument as it was given, or as a Symbol if it has no value."""

    signature: Signature
    scope: Scope

    @abstractmethod
    def refuse(self, kind: type[OpError], text: str, status: int = STATUS_REFUSED) -> NoReturn: ...

    @abstractmethod
    def promoted(self, variable: str) -> DType | None:
        """What `promotion.promote` makes of the variable's inputs; None if it has none."""

    def accept(self, lists: Mapping[str, Sequence[str]], rule: str) -> None:
        """Sets the dtypes that each variable may be, and the rule of promotion."""
        self.lists, self.rule = lists, rule
        self.scope.update(accepted_dtypes(lists))

    def given_inputs(self) -> list[Input]:
        return [i for i in self.signature.inputs if self.scope[i.name] is not None]

    def check_given(self) -> None:
        for parameter in self.signature.parameters:
            if self.scope[parameter.name] is not None or parameter.optional:
                continue
            if isinstance(parameter, Attr) and "none" in parameter.choices:
                self.scope[parameter.name] = "none"
            else:
                self.refuse(OpTypeError, f"{parameter.name} is required, got None", STATUS_MISSING)

    def read_attrs(self) -> None:
        for attr in self.signature.attrs:
            given = self.scope[attr.name]
            if given is None or isinstance(given, Symbol):
                continue
            try:
                self.scope[attr.name] = attrs.convert(attr, given)
            except TypeError:
                expected = attrs.EXPECTED[attr.kind]
                if attr.kind == "dtype":
                    expected = f"one of {listed(self.lists[attr.variable])}"
                got = given.what if isinstance(given, Unusable) else reprlib.repr(given)
                self.refuse(OpTypeError, f"{attr.name} must be {expected}, got {got}")

    def check_members(self) -> None:
        for attr in self.signature.attrs:
            value = self.scope[attr.name]
            if attr.kind == "enum" and value is not None and value not in attr.choices:
                accepted = listed(attr.choices)
                self.refuse(OpValueError, f"{attr.name} is {value!r}; accepted are {accepted}")

    def bind_variables(self) -> None:
        for variable in self.lists:
            self.scope[variable] = self.promoted(variable)
        for attr in self.signature.attrs:
            if attr.kind == "dtype":
                self.bind_dtype_attr(attr)

    def bind_dtype_attr(self, attr: Attr) -> None:
        scope, variable = self.scope, attr.variable
        value = scope[attr.name] or scope[variable]
        if value is None and attr.fallback:
            value = as_dtype(attr.fallback, scope)
        if value is not None and value.name not in self.lists[variable]:
            accepted = listed(self.lists[variable])
            self.refuse(OpTypeError, f"{attr.name} is {value}; accepted are {accepted}")
        if scope[variable] not in (None, value):
            self.refuse(OpTypeError, f"{attr.name} is {value}, but the input is {scope[variable]}")
        scope[attr.name] = scope[variable] = value

    def fill_defaults(self) -> None:
        for attr in self.signature.attrs:
            if attr.fallback and self.scope[attr.name] is None:
                self.scope[attr.name] = attrs.convert(attr, evaluate(attr.fallback, self.scope))

    def derive(self) -> None:
        for variable, source in self.signature.derived.items():
            self.scope[variable] = as_dtype(source, self.scope)
