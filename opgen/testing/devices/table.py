"""Makes cases of the rows of a user's table: shapes, dtypes, ranges of values and attrs."""

import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from opgen import dtypes
from opgen.dtypes import Array, DType
from opgen.errors import ConformanceError
from opgen.signature.attrs import dtype_argument
from opgen.signature.domain import Shape
from opgen.signature.model import Signature
from opgen.testing import formats
from opgen.testing.case import Case
from opgen.testing.cases import indices
from opgen.testing.cases.attr_values import default_of
from opgen.testing.cases.builder import CaseBuilder, Wish
from opgen.testing.cases.catalogue import Catalogue
from opgen.testing.cases.values import Random, Values
from opgen.testing.cases.variants import CaseVariant
from opgen.testing.devices import given, sizes
from opgen.testing.devices.everyday import Everyday
from opgen.testing.devices.profile import Profile
from opgen.testing.devices.spreadsheet import read_cell, read_rows

# What ops-test-kit and Ascend's ops call things that specs name otherwise.
_DTYPES = {
    "float": "float32",
    "bfp16": "bfloat16",
    **{f"s{n}": f"int{n}" for n in (4, 8, 16, 32, 64)},
    "u8": "uint8",
}
_ATTRS = {
    "epsilon": "eps",
    "dim": "axis",
    "axes": "axis",
    "keep_dims": "keepdims",
    "keepdim": "keepdims",
}
_OPEN_RANGE = (-2, 2)  # where an end is None
_SWITCHES = {
    "": True,
    "true": True,
    "1": True,
    "yes": True,
    "false": False,
    "0": False,
    "no": False,
}


class TableRow(NamedTuple):
    line: int
    shapes: dict[str, Shape | None]
    dtypes: dict[str, DType]  # of inputs and outputs
    ranges: dict[str, tuple[float, ...]]  # the ends, and then values that must be there
    attrs: dict[str, Any]
    values: dict[str, Any]  # of small inputs that the attributes spell out


def _each(cell: Any) -> tuple[Any, ...]:
    """One item for each tensor. A flat tuple of numbers is a single shape or range."""
    items = cell if isinstance(cell, tuple) else (cell,)
    is_flat = any(isinstance(item, int | float) for item in items)
    return (items,) if is_flat else items


def _spelt(word: Any) -> DType | None:
    name = str(word).lower()
    return dtypes.from_spelling(_DTYPES.get(name, name))


def _dtype(word: Any) -> DType:
    if found := _spelt(word):
        return found
    raise ValueError(f"opgen has no dtype {word!r}; choose other rows with --dtype")


def _range(ends: Any) -> tuple[float, ...]:
    ends = (None, None) if ends is None else ends
    if not (isinstance(ends, tuple) and len(ends) >= 2):
        raise ValueError(f"a range is (low, high), got {ends!r}")
    numbers = [usual if end is None else end for end, usual in zip(ends, _OPEN_RANGE, strict=False)]
    if not all(isinstance(number, int | float) for number in (*numbers, *ends[2:])):
        raise ValueError(f"a range holds numbers, got {ends!r}")
    if numbers[0] > numbers[1]:
        raise ValueError(f"the range {ends!r} is empty")
    return (*numbers, *ends[2:])


def _spread(items: Sequence[Any], names: Sequence[str]) -> dict[str, Any]:
    """The last item stands for those that are missing."""
    return {name: items[min(at, len(items) - 1)] for at, name in enumerate(names) if items}


def _attrs(signature: Signature, cell: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    if not isinstance(cell, dict | None):
        raise ValueError(f"attributes are written as {{'eps': 1e-6}}, got {cell!r}")
    known, attrs, values = {attr.name: attr for attr in signature.attrs}, {}, {}
    for key, value in (cell or {}).items():
        name = key if key in known else _ATTRS.get(key.lower(), key.lower())
        if any(declared.name == key for declared in signature.inputs):
            values[key] = value
        elif name not in known:
            raise given.unknown_name(signature, "attr", key, list(known))
        else:
            is_one_axis = known[name].kind == "int" and isinstance(value, tuple) and len(value) == 1
            attrs[name] = given.read_attr(known[name], value[0] if is_one_axis else value)
    return attrs, values


def _row(signature: Signature, line: int, cells: Mapping[str, str]) -> TableRow:
    def items(field: str) -> tuple[Any, ...]:
        return _each(read_cell(field, cells[field])) if cells[field] else ()

    names = [declared.name for declared in signature.inputs]
    attrs, values = _attrs(signature, read_cell("attrs", cells["attrs"] or "None"))
    shapes = items("shapes")
    if names and not shapes:
        raise ValueError("it has no shapes")
    if cells["api"]:  # such a table lists the outputs among the tensors, by default last
        results = items("results")[0] if cells["results"] else range(len(names), len(shapes))
        shapes = tuple(shape for at, shape in enumerate(shapes) if at not in results)
    if signature.axis in attrs and len(shapes) == len(names) + 1 and len(shapes[-1] or ()) < 2:
        shapes = shapes[:-1]  # the axes, which Ascend's reductions take as a tensor too
    if len(shapes) > len(names):
        raise ValueError(
            f"it has {len(shapes)} shapes, and {signature.name} takes {', '.join(names)}"
        )
    absent = {declared.name: None for declared in signature.inputs if declared.optional}
    named = {n: given.read_shape(n, shape) for n, shape in zip(names, shapes, strict=False)}
    words = _spread(items("dtypes"), list(named))
    words |= _spread(items("result dtypes"), [output.name for output in signature.outputs])
    ranges = items("ranges")
    ranges = (ranges,) if ranges == (None, None) else ranges
    return TableRow(
        line,
        {**absent, **named},
        {name: _dtype(word) for name, word in words.items() if str(word) != "None"},
        {name: _range(ends) for name, ends in _spread(ranges, list(named)).items()},
        attrs,
        values,
    )


def _names_any(cell: str, chosen: Sequence[DType]) -> bool:
    """Whether a row may have one of these dtypes. Others may be ones that opgen lacks."""
    words = _each(read_cell("dtypes", cell)) if cell and chosen else ()
    return not words or any(_spelt(word) in chosen for word in words)


def read_table(
    signature: Signature, path: Path, chosen: Sequence[DType]
) -> tuple[list[TableRow], list[str]]:
    """The op's rows that are enabled, and the names of the other ops that the table has.

    A table of one op may call it by another name.
    """

    def plain(name: str) -> str:
        return re.sub(r"[\W_]", "", name.lower().rpartition(".")[2]).removeprefix("aclnn")

    rows = read_rows(path)
    ops = {line: plain(cells["op"] or cells["api"]) for line, cells in rows}
    wanted = {plain(signature.name), ""} if len({*ops.values()} - {""}) > 1 else {*ops.values()}
    found = []
    for line, cells in rows:
        try:
            is_enabled = _SWITCHES.get(cells["enabled"].lower())
            if is_enabled is None:
                raise ValueError(f"is_enabled must be TRUE or FALSE, got {cells['enabled']!r}")
            if is_enabled and ops[line] in wanted and _names_any(cells["dtypes"], chosen):
                found.append(_row(signature, line, cells))
        except (ValueError, TypeError, ConformanceError) as error:
            raise ConformanceError(f"{path}, line {line}: {error}") from None
    if not found:
        named = f" in {' or '.join(map(str, chosen))}" * bool(chosen)
        raise ConformanceError(f"{path} has no enabled row for {signature.name}{named}")
    others = (cells["op"] or cells["api"] for line, cells in rows if ops[line] not in wanted)
    return found, list(dict.fromkeys(others))


def _in_range(random: Random, dtype: DType, size: int, ends: tuple[float, ...]) -> Array:
    """Uniform values, with the ends and any further values among them."""
    values = Values(dtype, (ends[0], ends[1]))
    if ends[0] < ends[1] and values.exist:
        array = values.uniform(random, size)
        inside = values.near(random, np.array([values.low, values.high], np.float64))
        planted = np.concatenate([formats.convert(np.array(ends[2:], object), dtype), inside])
    else:
        planted = formats.convert(np.array([*ends[2:], ends[0]], object), dtype)
        array = planted[-1:].repeat(size)
    array[random.choice(size, min(size, planted.size), replace=False)] = planted[:size]
    return array


def _variants(
    signature: Signature, row: TableRow, variants: Sequence[CaseVariant], attrs: Mapping[str, Any]
) -> list[CaseVariant]:
    """One for each choice of dtypes that the row leaves open."""
    wanted: dict[str, DType] = {}
    for name, variable in [own[:2] for own in signature.inputs] + [
        o[:2] for o in signature.outputs
    ]:
        if name in row.dtypes and row.shapes.get(name, ()) is not None:
            wanted.setdefault(variable, row.dtypes[name])
    for attr in signature.attrs:
        value = attrs.get(attr.name, default_of(attr) if attr.variable not in wanted else None)
        if attr.kind == "dtype" and value is not None:
            wanted[attr.variable] = dtype_argument(value)
    used = [i.dtype for i in signature.inputs if row.shapes.get(i.name, ()) is not None]
    fitting = {
        tuple(map(variant.dtypes.get, used)): variant
        for variant in reversed(variants)
        if all(variant.dtypes.get(name, dtype) is dtype for name, dtype in wanted.items())
    }
    return list(reversed(fitting.values()))


def _case(builder: CaseBuilder, row: TableRow, profile: Profile, attrs: Mapping[str, Any]) -> Case:
    signature = builder.signature
    defaults = {
        a.name: default_of(a) for a in signature.attrs if not a.required and a.kind != "dtype"
    }
    maker = Everyday(builder, profile, {**defaults, **attrs})
    draft = sizes.with_shapes(builder, row.shapes, Wish((), inputs=row.dtypes), ())
    if draft is None:
        raise ValueError(builder.refusal)
    case = builder.fill(draft, maker.fill(draft))
    arguments = dict(case.arguments)
    for name, info in case.call.inputs.items():
        array, dtype = arguments[name], info.operand.dtype
        assert dtype is not None
        if name in row.values:
            made = np.broadcast_to(
                formats.convert(np.array(row.values[name], object), dtype), array.shape
            )
        elif name in row.ranges and array.size:
            ends = row.ranges[name]
            if not dtype.is_float:  # an index must stay inside its axis
                low, high = builder.definition.bounds(name, case.call.scope)
                ends = (min(max(ends[0], low), high), max(min(ends[1], high), low), *ends[2:])
            made = _in_range(builder.random, dtype, array.size, ends)
        else:
            continue
        arguments[name] = np.array(made.reshape(array.shape), order="C").view(array.dtype)
    case = dataclasses.replace(case, arguments=arguments)
    return (
        indices.related(builder.definition, case, builder.random)
        if row.ranges and not row.values
        else case
    )


def cases_of(
    catalogue: Catalogue,
    arch: str,
    profile: Profile,
    path: Path,
    row: TableRow,
    fixed: Mapping[str, Any],
) -> Iterator[Case]:
    """The attrs in `fixed` replace the row's."""
    signature, attrs = catalogue.signature, {**row.attrs, **fixed}
    own = [variant for variant in catalogue.variants if variant.arch == arch]
    try:
        variants = _variants(signature, row, own, attrs)
        if not variants:
            listed = ", ".join(f"{name} {dtype}" for name, dtype in row.dtypes.items())
            raise ValueError(f"{signature.name} does not take {listed} on {arch}")
        for variant in variants:
            # The values follow from the row alone, so that they stay when other rows are added.
            builder = catalogue.builder(variant, f"table {row._replace(line=0)}")
            yield _case(builder, row, profile, attrs)
    except (ValueError, TypeError) as error:
        raise ConformanceError(f"{path}, line {row.line}: {error}") from None
