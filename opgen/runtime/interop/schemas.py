"""An op's signature as a `torch.library` schema, and its arguments in both forms."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from opgen.dtypes import DTYPES
from opgen.errors import OpTypeError
from opgen.runtime import attrs
from opgen.runtime.interop.tensors import TO_TORCH
from opgen.runtime.signature import Attr, Input, Signature

_TYPES = {
    "int": "SymInt",
    "float": "float",
    "number": "Scalar",
    "bool": "bool",
    "enum": "str",
    "axes": "int[1]",  # which takes a lone integer too
    "shape": "SymInt[]",
    "dtype": "ScalarType",
}


def _default_text(attr: Attr) -> str | None:
    """None where a schema cannot spell the default; the argument None then stands for it."""
    value = attr.default
    if value is None or attr.kind == "dtype":
        return None
    if isinstance(value, str):
        return f'"{value}"' if re.fullmatch(r"[\w.+-]+", value, re.ASCII) else None
    if attr.kind in ("axes", "shape"):
        return str(list(value) if isinstance(value, tuple) else [value])
    is_plain = math.isfinite(value) if isinstance(value, float) else abs(value) < 2**63
    return repr(value) if is_plain else None


class Schema:
    """With `takes_numbers`, each input may instead be a Python number, given by keyword."""

    def __init__(self, signature: Signature, takes_numbers: bool) -> None:
        self.signature = signature
        self.name = f"_{signature.name}_of_numbers" if takes_numbers else signature.name
        # For each argument whose type cannot hold all its values, the keyword that takes the rest.
        self.keywords: dict[str, str] = {}
        for declared in signature.inputs if takes_numbers else ():
            self._add_keyword(declared.name, "number")
        for attr in signature.attrs:
            names = [n for lists in signature.dtypes.values() for n in lists.get(attr.variable, ())]
            if any(DTYPES[name] not in TO_TORCH for name in names):
                self._add_keyword(attr.name, "name")

    def _add_keyword(self, name: str, ending: str) -> None:
        keyword = f"{name}_{ending}"
        while any(keyword == parameter.name for parameter in self.signature.parameters):
            keyword += "_"
        self.keywords[name] = keyword

    def _declaration(self, parameter: Input | Attr) -> str:
        is_input = isinstance(parameter, Input)
        kind = "Tensor" if isinstance(parameter, Input) else _TYPES[parameter.kind]
        if not parameter.optional and (is_input or getattr(parameter, "required", True)):
            return f"{kind}{'?' * (parameter.name in self.keywords)} {parameter.name}"
        text = None if isinstance(parameter, Input) else _default_text(parameter)
        return f"{kind} {parameter.name}={text}" if text else f"{kind}? {parameter.name}=None"

    def __str__(self) -> str:
        signature = self.signature
        inputs = {declared.name for declared in signature.inputs}
        parts = [*map(self._declaration, signature.parameters), "*"]
        parts += [
            f"{'Scalar' if name in inputs else 'str'}? {keyword}=None"
            for name, keyword in self.keywords.items()
        ]
        results = ", ".join(f"Tensor {output.name}" for output in signature.outputs)
        return f"{self.name}({', '.join(parts)}, str? arch=None) -> ({results})"

    def to_op(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        """The op's arguments. torch leaves out those at the end that have their defaults."""
        values = []
        for position, parameter in enumerate(self.signature.parameters):
            value = args[position] if position < len(args) else None
            other = kwargs.get(self.keywords.get(parameter.name, ""))
            if value is not None and other is not None:
                keyword = self.keywords[parameter.name]
                raise OpTypeError(f"{self.name}: give {parameter.name} or {keyword}, not both")
            value = other if value is None else value
            value = getattr(parameter, "default", None) if value is None else value
            values.append(tuple(value) if isinstance(value, list) else value)
        return values

    def from_op(self, values: Sequence[Any]) -> tuple[list[Any], dict[str, Any]]:
        args, kwargs = [], {}
        for parameter, value in zip(self.signature.parameters, values, strict=True):
            if isinstance(parameter, Input):
                fits = isinstance(value, torch.Tensor | None)
            else:
                value = _plain(parameter, value)
                fits = parameter.kind != "dtype" or not isinstance(value, str)
            if not fits and parameter.name in self.keywords:
                kwargs[self.keywords[parameter.name]], value = value, None
            args.append(value)
        return args, kwargs


def _plain(attr: Attr, value: Any) -> Any:
    if value is None:
        return "none" if "none" in attr.choices and not attr.optional else None
    if isinstance(value, torch.SymInt | torch.SymFloat) and attr.kind in ("float", "number"):
        return value
    plain = attrs.plain(attr, value)
    if attr.kind == "dtype" and isinstance(plain, str) and plain in DTYPES:
        return TO_TORCH.get(DTYPES[plain], plain)
    return plain
