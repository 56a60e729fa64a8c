"""What the checks find out about a call, as plain data."""

from collections.abc import Mapping
from typing import Any, NamedTuple, NoReturn

import numpy as np

from opgen.dtypes import DType
from opgen.errors import OpValueError
from opgen.signature.domain import Domain, Shape
from opgen.signature.model import Signature
from opgen.signature.scope import Operand, Scope


class Unusable(NamedTuple):
    """Stands for an argument that is nothing that we can take, until its turn to be refused."""

    what: str


class InputInfo(NamedTuple):
    """An input is converted to `via`, which for most arrays is `promoted`, then to `compute`."""

    operand: Operand
    promoted: DType
    via: DType
    compute: DType
    is_exact: bool = False  # whether the kernel reads its residue too
    is_clamped: bool = False  # whether it is a bound beyond the range of `via`


class OutputInfo(NamedTuple):
    """A result is rounded to `result`, then stored as `stored`, which differs only for `out`."""

    name: str
    shape: Shape
    dtype: np.dtype[Any]
    result: DType
    stored: DType
    per_row: bool
    is_absent: bool = False  # the gradient of an input that is None


class Call(NamedTuple):
    """An accepted call."""

    signature: Signature
    arch: str
    scope: Scope  # the attrs, dtype variables and operands, by name
    inputs: Mapping[str, InputInfo]  # those given
    outputs: tuple[OutputInfo, ...]
    special: int | None
    domain: Domain
    forward: "Call | None" = None  # of a backward op: the call that it differentiates

    def refuse(self, text: str) -> NoReturn:
        """For what only its values or its memory show."""
        raise OpValueError(f"{self.signature.name}: {text} (arch {self.arch})")
