"""An op's signature as a `torch.library` schema, and the op's arguments from torch's."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from opgen.dtypes import DTYPES
from opgen.errors import OpTypeError
from opgen.interop.tensors import TO_TORCH, written_type
from opgen.signature.model import Attr, Input, Output, Signature, grad_name

_TYPES = {
    "int": "SymInt",
    "float": "Scalar",  # torch would compile anew for each value of a "float"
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
    def __init__(self, signature: Signature) -> None:
        self.signature, self.name = signature, signature.name
        # For each argument whose type cannot hold all its values, the keyword that takes the rest.
        self.keywords: dict[str, str] = {}
        for attr in signature.attrs:
            names = [n for lists in signature.dtypes.values() for n in lists.get(attr.variable, ())]
            if any(DTYPES[name] not in TO_TORCH for name in names):
                keyword = f"{attr.name}_name"
                while any(keyword == parameter.name for parameter in signature.parameters):
                    keyword += "_"
                self.keywords[attr.name] = keyword

    def _declaration(self, parameter: Input | Attr) -> str:
        name = parameter.name
        if name in self.signature.updates:
            return f"{written_type(self.signature, name)} {name}"
        if isinstance(parameter, Input):
            return f"Tensor? {name}=None" if parameter.optional else f"Tensor {name}"
        kind, default = _TYPES[parameter.kind], _default_text(parameter)
        if parameter.required:
            return f"{kind}{'?' * (name in self.keywords)} {name}"
        return f"{kind} {name}={default}" if default else f"{kind}? {name}=None"

    def _result(self, output: Output) -> str:
        signature = self.signature
        if output.updated:
            return written_type(signature, output.name)
        optional = [grad_name(own.name) for own in signature.inputs if own.optional]
        return f"Tensor{'?' if signature.forward and output.name in optional else ''} {output.name}"

    def __str__(self) -> str:
        signature = self.signature
        parts = [*map(self._declaration, signature.positional), "*"]
        parts += [f"str? {keyword}=None" for keyword in self.keywords.values()]
        results = ", ".join(map(self._result, signature.outputs))
        return f"{self.name}({', '.join(parts)}, str? arch=None) -> ({results})"

    def to_op(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        """The op's arguments. torch leaves out those at the end that have their defaults."""
        values = []
        given = dict(zip([own.name for own in self.signature.positional], args, strict=False))
        for parameter in self.signature.parameters:
            value = given.get(parameter.name)
            other = kwargs.get(self.keywords.get(parameter.name, ""))
            if value is not None and other is not None:
                keyword = self.keywords[parameter.name]
                raise OpTypeError(f"{self.name}: give {parameter.name} or {keyword}, not both")
            value = other if value is None else value
            value = getattr(parameter, "default", None) if value is None else value
            values.append(tuple(value) if isinstance(value, list) else value)
        return values
