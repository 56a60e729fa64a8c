"""The frame round a whole kernel that the spec gives in inline Cython."""

from __future__ import annotations

from dataclasses import dataclass

from opgen.dtypes import BOOL, DTYPES, FLOAT64, INT32, INT64, DType
from opgen.emit.expressions import c_type, member
from opgen.errors import Place
from opgen.lang.analysis import AnalysedKernel
from opgen.runtime.kernels import Parameter
from opgen.runtime.signature import Attr, Signature
from opgen.spec.model import Text

# Marks a line of inline Cython in the rendered text, until its line number has been noted.
MARK = "\0"


@dataclass
class JobFunction:
    kind: str
    name: str
    declarations: list[str]
    lines: list[str]
    writes: list[str]


class SpecLines:
    """Follows lines of inline Cython into the kernel, so that errors can be shown in the spec."""

    def __init__(self) -> None:
        self.places: list[Place] = []

    def marked(self, text: Text | None) -> list[str]:
        lines = []
        for number, line in enumerate(text.value.rstrip().split("\n") if text else (), 1):
            assert text is not None
            self.places.append(text.at(number, len(line) - len(line.lstrip()), len(line.strip())))
            lines.append(f"{line.replace(MARK, ' ')}{MARK}{len(self.places) - 1}")
        return lines

    def resolve(self, rendered: str) -> tuple[str, dict[int, Place]]:
        parts = [line.partition(MARK) for line in rendered.split("\n")]
        found = {n: self.places[int(mark)] for n, (_, _, mark) in enumerate(parts, 1) if mark}
        return "\n".join(line.rstrip() for line, _, _ in parts), found


def _attr_dtype(attr: Attr, static: str | None) -> DType | None:
    if static is None or attr.kind in ("dtype", "axes", "shape"):
        return None
    if attr.kind == "enum":
        return INT32
    return BOOL if attr.kind == "bool" else FLOAT64 if "float" in (attr.kind, static) else INT64


def job_frame(
    signature: Signature, kernel: AnalysedKernel
) -> tuple[list[str], list[str], tuple[Parameter, ...]]:
    """The declarations that inline Cython sees, the lines that end it, and its parameters."""
    scope = kernel.variant.scope
    declarations = ["Team* team = job.team", "int threads = job.threads"]
    declarations += ["int64 rows = job.rows", "int64 count = job.count"]
    for variable in (*signature.variables, *signature.derived):
        dtype = scope[variable]
        declarations.append(f"int {variable} = {-1 if dtype is None else dtype.code}  # {dtype}")
    arrays = [
        (i.name, "const ", DTYPES.get(kernel.statics[i.name] or "")) for i in signature.inputs
    ]
    arrays += [(o.name, "", scope[o.dtype]) for o in signature.outputs_of(kernel.variant.special)]
    writes = []
    for position, (name, const, dtype) in enumerate(arrays):
        pointer = f"{const}{c_type(dtype) if dtype else 'void'}*"
        declarations.append(f"{pointer} {name} = <{pointer}>job.arrays[{position}]")
        declarations.append(f"int64 {name}_size = job.sizes[{position}]")
        writes += [] if const else [f"job.sizes[{position}] = {name}_size"]
    parameters: list[Parameter] = []
    for attr in signature.attrs:
        if dtype := _attr_dtype(attr, kernel.statics.get(attr.name)):
            slot = f"job.call[{len(parameters)}].{member(dtype)}"
            declarations.append(f"{c_type(dtype)} {attr.name} = {slot}")
            policy = "member" if attr.kind == "enum" else "refuse"
            parameters.append(Parameter(attr.name, dtype.name, policy))  # type: ignore[arg-type]
    return declarations, writes, tuple(parameters)
