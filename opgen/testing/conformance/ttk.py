"""Lists exported cases in the table that Ascend's ops-test-kit runs in its kernel mode."""

import csv
import io
import re
from pathlib import Path
from typing import Any

from opgen.signature.model import Attr, Signature
from opgen.testing.conformance.manifest import EXPECTED, INPUTS

NAME = "cases.csv"

_DTYPES = {"float8_e8m0fnu": "float8_e8m0", "float4_e2m1fn": "float4_e2m1"}


def _attr(attr: Attr, value: Any) -> str:
    """The kit reads a bare inf or nan as a float. A dtype goes by the spec's number for it."""
    if attr.kind in ("float", "number") and isinstance(value, str):
        return value
    numbers = [
        alias for alias, name in attr.aliases.items() if name == value and type(alias) is int
    ]
    if attr.kind == "dtype":
        value = numbers[0] if numbers else _DTYPES.get(value, value)
    return ascii(list(value) if isinstance(value, tuple) else value)


def _arrays(side: str, arrays: list[dict[str, Any] | None], folder: Path) -> dict[str, str]:
    """None holds the place of an input that is left out."""
    files = "manual_input_binaries" if side == "input" else "manual_golden_binaries"
    columns: dict[str, list[Any]] = {
        f"{side}_shapes": [a and tuple(map(int, a["shape"])) for a in arrays],
        f"{side}_dtypes": [a and _DTYPES.get(a["dtype"], a["dtype"]) for a in arrays],
        files: [a and str(folder / a["file"]) for a in arrays],
    }
    return {heading: ascii(tuple(items)) for heading, items in columns.items()}


def _row(signature: Signature, entry: dict[str, Any], folder: Path) -> dict[str, str]:
    inputs = {array["name"]: array for array in entry["inputs"]}
    attrs = [
        f"{attr.name!a}: {_attr(attr, entry['attrs'][attr.name])}"
        for attr in signature.attrs
        if entry["attrs"][attr.name] is not None
    ]
    unknown = [at for at, output in enumerate(signature.outputs) if "at_most" in output.shape]
    return {
        # The kit names files after a case.
        "testcase_name": re.sub(r"\W", "_", f"{signature.name}_{entry['id']}", flags=re.ASCII),
        "op_name": signature.name,
        **_arrays("input", [inputs.get(one.name) for one in signature.inputs], folder / INPUTS),
        **_arrays("output", entry["outputs"], folder / EXPECTED),
        "attributes": f"{{{', '.join(attrs)}}}",
        "output_shape_unknown_indexes": ascii(tuple(unknown)),
    }


def table(signature: Signature, entries: list[dict[str, Any]], folder: Path) -> bytes:
    """For a manifest's entries. The kit opens each path as it stands, so they are absolute."""
    rows = [_row(signature, entry, folder.resolve()) for entry in entries]
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0] if rows else [], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()
