"""The calls to time, worked out from a signature. Each varies one thing from a base case."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.inputs import KINDS, Operand
from benchmarks.subjects import BenchmarkError, Subject
from opgen.dtypes import DTYPES
from opgen.errors import OpError
from opgen.interop.reading import resolve_call
from opgen.signature import scope
from opgen.signature.call import Call
from opgen.signature.expression import ExpressionError, evaluate
from opgen.signature.model import Attr, Input, Signature
from opgen.signature.resolve import Resolver
from opgen.signature.rules import new_scope

SIZES = {"small": 16, "medium": 65_536, "large": 2**24}
CASE_DTYPES = ("float32", "float16", "bfloat16", "float64", "int32", "int64")
VARIANTS = {
    "base": "contiguous, a fresh result, rows of 1,024 along the last axis",
    "out": "into an existing array",
    "rows-16": "short rows",
    "rows-65536": "long rows",
    "axis-0": "along the outer axis",
    "whole": "over all axes",
    "whole-transposed": "over all axes of a transposed input",
    "transposed": "the first input is transposed",
    "broadcast": "the last full input is one row",
    "scalar": "the last full input is a Python number",
    "mixed": "the last full input is bfloat16",
    "tensors": "the small call, on torch's tensors",
    "streamed": "ours alone, on weights of ten times the large size, which no cache holds",
    "scaling": "ours alone, uncached, with `out=` if it has one, at the large size and tenfold",
}
ALONE = ("streamed", "scaling")
_ROW = 1024
_SCALAR = 1.5


class Unsized(BenchmarkError):
    """An op has named axes, and nothing gives their sizes."""


class Case(NamedTuple):
    path: Path
    size_name: str
    size: int
    dtype: str
    variant: str
    inputs: tuple[Operand | None, ...]
    attrs: tuple[Any, ...]
    peers: Mapping[str, tuple[str, ...]]
    outputs: tuple[Operand, ...] = ()
    has_out: bool = False
    is_sparse: bool = False  # whether indices choose what is read or written
    is_random: bool = False  # whether each library draws its own random numbers
    compared: int | None = None  # how many of the outputs must agree, if not all

    def __str__(self) -> str:
        return f"{self.path.stem} {self.dtype} {self.size} {self.variant}"

    @property
    def key(self) -> tuple[str, ...]:
        return self.path.stem, self.dtype, self.size_name, self.variant

    @property
    def bytes(self) -> int:
        """What one call must read and write, or 0 where the shapes do not say."""
        arrays = () if self.is_sparse else (*self.inputs, *self.outputs)
        return sum(operand.bytes for operand in arrays if operand)


def resolve(signature: Signature, case: Case) -> Call:
    def described(operand: Operand | None) -> Any:
        if operand is None or operand.form == "scalar":
            return operand and operand.values
        dtype = DTYPES[operand.dtype]
        return scope.Operand(operand.shape, dtype, None, dtype.numpy)

    arguments = [*map(described, case.inputs), *case.attrs]
    return resolve_call(Resolver(signature), arguments, None, arch_of(signature))


def arch_of(signature: Signature) -> str:
    return "cpu" if "cpu" in signature.dtypes else next(iter(signature.dtypes))


def _accepted(signature: Signature, declared: str) -> tuple[str, ...]:
    return signature.dtypes[arch_of(signature)].get(declared, (declared,))


def _entry(subject: Subject, declared: Input) -> Mapping[str, Any]:
    return subject.arguments.get("inputs", {}).get(declared.name, {})  # type: ignore[no-any-return]


def _leader(subject: Subject) -> Input | Attr | None:
    """The argument that a case's dtype is about."""
    signature = subject.signature
    free = [i for i in signature.inputs if "dtype" not in _entry(subject, i) and not i.optional]
    listed: list[Input | Attr] = [i for i in free if i.dtype in signature.variables]
    return next(iter([*listed, *(a for a in signature.attrs if a.kind == "dtype"), *free]), None)


def _values(subject: Subject, declared: Input) -> Any:
    values = _entry(subject, declared).get("values")
    if isinstance(values, str) and values not in KINDS:
        kinds = ", ".join(KINDS)
        raise BenchmarkError(f"{subject.path.stem}: values {values!r} is not among {kinds}")
    if values is not None:
        return tuple(values) if isinstance(values, list) else values
    low, high = subject.domain.get(declared.name, (-6, 6))
    if low <= -6 and high >= 6:
        return "normal"
    return (max(low, min(high, 6) - 12), min(high, max(low, -6) + 12))


def _operand(
    subject: Subject, declared: Input, dtype: str, shape: tuple[int, ...]
) -> Operand | None:
    if declared.optional and declared.name not in subject.arguments.get("inputs", {}):
        return None
    entry, accepted = _entry(subject, declared), _accepted(subject.signature, declared.dtype)
    if declared.shape is not None and declared.shape[:1] != ("...",):
        sizes = zip(declared.shape[::-1], (*shape[::-1], *[1] * len(declared.shape)), strict=False)
        shape = tuple(own if isinstance(own, int) else usual for own, usual in sizes)[::-1]
    elif "shape" in entry:
        shape = {"row": shape[-1:], "one": ()}.get(entry["shape"], shape)
    usual = next(name for name in (dtype, "float32", *accepted) if name in accepted)
    seed = subject.signature.inputs.index(declared)
    return Operand(shape, entry.get("dtype", usual), _values(subject, declared), seed)


def _named_sizes(subject: Subject, size_name: str, variant: str, times: int) -> dict[str, Any]:
    """A model's sizes, with the attrs among them."""
    arguments = subject.arguments
    if size_name not in arguments.get("sizes", {}):
        raise Unsized(f"{subject.path.stem}, which needs `sizes` for {', '.join(SIZES)}")
    sizes = {**arguments["sizes"][size_name], **arguments.get("variants", {}).get(variant, {})}
    grows = arguments.get("grows", list(sizes)[:1])
    return {name: size * times if name in grows else size for name, size in sizes.items()}


def _model_operand(
    subject: Subject, declared: Input, dtype: str, sizes: Mapping[str, Any]
) -> Operand | None:
    """An input whose shape follows from named sizes. Indices are int64, which torch prefers."""
    operand, entry = _operand(subject, declared, dtype, ()), _entry(subject, declared)
    if operand is None:
        return None
    leading = entry.get("leading", subject.arguments.get("leading", ())) * declared.axes.leading
    scope = new_scope(subject.signature)
    scope.update({attr.name: attr.default for attr in subject.signature.attrs} | dict(sizes))
    try:
        shape = tuple(evaluate(str(size), scope) for size in (*leading, *declared.axes.sizes))
        ends = [evaluate(end, scope) for end in subject.ranges.get(declared.name, ())]
    except ExpressionError as error:
        raise BenchmarkError(f"{subject.path.stem}: {error}; give it under `sizes`") from None
    if ends and "values" not in entry:
        is_wide = "dtype" not in entry and "int64" in _accepted(subject.signature, declared.dtype)
        own = "int64" if is_wide else operand.dtype
        return operand._replace(shape=shape, dtype=own, values=(max(ends[0], 0), ends[1]))
    return operand._replace(shape=shape)


def _filled_in(value: Any, size: int) -> Any:
    if isinstance(value, list):
        return tuple(_filled_in(item, size) for item in value)
    return {"$size": size, "$step": 1 / size}.get(value, value)


def _attrs(
    subject: Subject, dtype: str, size: int, variant: str, sizes: Mapping[str, Any]
) -> tuple[Any, ...]:
    signature, arguments, leader = subject.signature, subject.arguments, _leader(subject)
    values = {attr.name: attr.default for attr in signature.attrs}
    for attr in signature.attrs:
        if attr.name == signature.axis:
            axes = {"axis-0": 0, "whole": None, "whole-transposed": None}
            values[attr.name] = axes.get(variant, -1)
        elif attr is leader:
            values[attr.name] = dtype
        elif attr.required and attr.name in subject.domain:
            values[attr.name] = subject.domain[attr.name][1]
    values |= arguments.get("attrs", {})
    values |= arguments.get("by_dtype", {}).get(dtype, {})
    values |= arguments.get("variants", {}).get(variant, {})
    values |= sizes
    return tuple(_filled_in(values[attr.name], size) for attr in signature.attrs)


def _varied(
    subject: Subject, inputs: list[Operand | None], shape: tuple[int, ...], variant: str
) -> list[Operand | None] | None:
    """The inputs as the variant has them, or None if it does not apply."""
    full = [(i, one) for i, one in enumerate(inputs) if one and one.shape == shape]
    full = [(i, one) for i, one in full if one.dtype != "bool"] or full
    changes: dict[str, dict[str, Any]] = {
        "broadcast": {"shape": shape[-1:]},
        "mixed": {"dtype": "bfloat16"},
    }
    for name, value in {"scalar": _SCALAR, **subject.arguments.get("scalars", {})}.items():
        changes[name] = {"shape": (), "form": "scalar", "values": value}
    if variant in changes:
        if len(full) < 2:
            return None
        inputs[full[-1][0]] = full[-1][1]._replace(**changes[variant])
    elif variant in ("transposed", "whole-transposed"):
        if not full:
            return None
        inputs[full[0][0]] = full[0][1]._replace(form="transposed")
    return inputs


def _variants(subject: Subject) -> list[str]:
    signature = subject.signature
    axis = next((attr for attr in signature.attrs if attr.name == signature.axis), None)
    applies = {"base": False, "out": signature.takes_out, "streamed": False}
    applies |= dict.fromkeys(("rows-16", "rows-65536"), signature.axis != "all")
    applies["axis-0"] = axis is not None
    applies |= dict.fromkeys(("whole", "whole-transposed"), axis is not None and axis.optional)
    usual = [variant for variant in VARIANTS if applies.get(variant, True)]
    if "sizes" in subject.arguments:
        usual = [variant for variant in usual if variant in ("out", "tensors", "scaling")]
    return [*usual, *subject.arguments.get("variants", {}), *subject.arguments.get("scalars", {})]


def _inputs_in_rows(
    subject: Subject, size: int, dtype: str, variant: str
) -> list[Operand | None] | None:
    row = {"rows-16": 16, "rows-65536": 65_536}.get(variant, _ROW)
    shape = (size,) if size < row else (size // row, row)
    usual = [_operand(subject, declared, dtype, shape) for declared in subject.signature.inputs]
    return _varied(subject, usual, shape, variant)


def build_case(
    subject: Subject, size_name: str, dtype: str, variant: str, times: int = 1
) -> Case | None:
    """Raises OpError if the op refuses it."""
    signature = subject.signature
    large = subject.arguments.get("large") if size_name == "large" else None
    size = (large or SIZES[size_name]) * times
    inputs: list[Operand | None] | None
    if signature.indexed or "sizes" in subject.arguments:
        sizes = _named_sizes(subject, size_name, variant, times)
        inputs = [_model_operand(subject, declared, dtype, sizes) for declared in signature.inputs]
    else:
        sizes, inputs = {}, _inputs_in_rows(subject, size, dtype, variant)
    if inputs is None:
        return None
    attrs = _attrs(subject, dtype, size, variant, sizes)
    case = Case(subject.path, size_name, size, dtype, variant, tuple(inputs), attrs, subject.peers)
    outputs = [
        Operand(tuple(map(int, output.shape)), output.stored.name, seed=position)
        for position, output in enumerate(resolve(signature, case).outputs)
    ]
    return case._replace(
        size=max(one.size for one in (*inputs, *outputs) if one) if sizes else size,
        outputs=tuple(outputs),
        has_out=variant in ("out", "scaling") and signature.takes_out,
        is_sparse=any(declared.name in subject.ranges for declared in signature.inputs),
        is_random=subject.arguments.get("random", False),
        compared=subject.arguments.get("compared"),
    )


def dtypes_of(subject: Subject) -> list[str]:
    leader = _leader(subject)
    if leader is None:
        return [CASE_DTYPES[0]]
    declared = leader.dtype if isinstance(leader, Input) else leader.variable
    accepted = _accepted(subject.signature, declared)
    return [dtype for dtype in CASE_DTYPES if dtype in accepted] or [accepted[-1]]


def cases_of(subject: Subject) -> Iterator[Case]:
    """Raises OpError if the op refuses even its base case."""
    dtypes = dtypes_of(subject)
    base = dtypes[0]
    build_case(subject, "medium", base, "base")
    wanted = [(size, dtype, "base") for size in SIZES for dtype in dtypes]
    for variant in _variants(subject):
        sizes = ["large"] if variant in ("out", "scaling") else ["medium", "large"]
        wanted += [(size, base, variant) for size in (["small"] if variant == "tensors" else sizes)]
    if streamed := subject.arguments.get("streamed"):
        wanted.append(("large", streamed, "streamed"))
    for size, dtype, variant in wanted:
        try:
            case = build_case(subject, size, dtype, variant, 10 if variant == "streamed" else 1)
        except OpError:
            continue
        # An op that sends integers to floats has no integer kernel to time.
        if case and (dtype == base or DTYPES[dtype].is_float or not _gives_floats(case)):
            yield case


def _gives_floats(case: Case) -> bool:
    return any(DTYPES[output.dtype].is_float for output in case.outputs)
