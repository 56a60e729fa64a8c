"""Reads the calls that a CSV table lists, with the columns of Ascend's ops-test-kit."""

import ast
import csv
import io
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from opgen.errors import ConformanceError

_MOST_BYTES = 2**24
# Each field, and the headings that it may have; the first that is there counts.
_COLUMNS = {
    "shapes": ("input_ori_shapes", "input_shapes", "tensor_view_shapes", "shapes", "shape"),
    "dtypes": ("input_dtypes", "tensor_dtypes", "dtypes", "dtype"),
    "ranges": ("input_data_ranges", "ranges", "range"),
    "attrs": ("attributes", "attrs"),
    "result dtypes": ("output_dtypes",),
    "results": ("output_tensor_indexes",),
    "op": ("op_name", "op"),
    "api": ("api_name",),
    "enabled": ("is_enabled",),
}
_WORDS = {"none": None, "true": True, "false": False, "inf": math.inf, "nan": math.nan}
_TYPOGRAPHY = str.maketrans(
    "\u2018\u2019\u201c\u201d\u2212\u2013\u00d7\uff08\uff09\uff0c\uff1a\u00a0", "''\"\"--x(),: "
)


def _heading(cell: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", cell.lower()))


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value=value):
            return value
        case ast.Name(id=word):
            return _WORDS.get(word.lower(), word)
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return tuple(map(_value, items))
        case ast.Dict(keys=keys, values=values) if all(keys):
            return {str(_value(k)): _value(v) for k, v in zip(keys, values, strict=True) if k}
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            return (-1 if isinstance(sign, ast.USub) else 1) * (_value(operand) + 0)
        case ast.Call(func=ast.Name(id="float"), args=[operand], keywords=[]):
            return float(_value(operand))
    raise TypeError


def read_cell(field: str, cell: str) -> Any:
    """The Python literal in a cell, which is never run. A bare word stands for its text."""
    text = cell.translate(_TYPOGRAPHY).strip()
    if field == "shapes":
        text = re.sub(r"\d+(?: ?x ?\d+)+", lambda sizes: f"({sizes[0].replace('x', ',')})", text)
    try:
        return _value(ast.parse(f"({text}\n)", mode="eval").body)
    except (SyntaxError, TypeError, ValueError, RecursionError, MemoryError):
        raise ValueError(f"cannot read the {field} {cell[:80]!r}") from None


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        yield reader.line_num, [cell.strip() for cell in cells]


def _rows(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """The separator is the one under which some row, below any title, has the headings."""
    for delimiter in ",;\t|":
        records = _records(text, delimiter)
        headed = ([*map(_heading, cells)] for _, cells in records)
        if headings := next((own for own in headed if {*own} & {*_COLUMNS["shapes"]}), None):
            break
    else:
        raise ValueError("no row has the heading input_shapes; save the table as CSV in UTF-8")
    for name in (name for names in _COLUMNS.values() for name in names):
        if headings.count(name) > 1:
            raise ValueError(f"two columns have the heading {name}")
    for line, cells in records:
        if any(cells[len(headings) :]):
            raise ValueError(f"line {line} has more cells than there are headings; quote its cells")
        named = dict(zip(headings, cells, strict=False))
        row = {
            field: next(filter(None, map(named.get, names)), "")
            for field, names in _COLUMNS.items()
        }
        is_call = any(row[field] for field in ("shapes", "dtypes", "ranges", "attrs"))
        if is_call and [*map(_heading, cells)] != headings:
            yield line, row


def read_rows(path: Path) -> list[tuple[int, dict[str, str]]]:
    """Each line's number and its cells by field. Only remarks need to be more than ASCII."""
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise ValueError(f"it is over the limit of {_MOST_BYTES} bytes")
        return list(_rows(path.read_text("utf-8-sig", "replace")))
    except OSError as error:
        raise ConformanceError(f"{path}: {error.strerror}") from None
    except (ValueError, csv.Error) as error:
        raise ConformanceError(f"{path}: {error}") from None
