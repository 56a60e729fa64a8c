"""The JSON Schema with which editors complete and check specs.

It describes the usual spellings; the reader takes more, and checks more.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from opgen import dtypes
from opgen.archs import ARCHS, NAMED_LISTS
from opgen.signature.model import BOUNDS, INTEGER_RULES, PROMOTION_RULES
from opgen.spec import keys, limits

Schema = dict[str, Any]

_STRING: Schema = {"type": "string"}
# YAML 1.1 readers take 1e-5 and inf for strings.
_NUMBER: Schema = {"type": ["number", "string"], "pattern": r"^[-+]?\.?([0-9]|[iI]nf|pi$)"}
_CAPITALS_OR_PREFIX = r"^[\w.]*[A-Z.][\w.]*$"


def _ref(form: str) -> Schema:
    return {"$ref": f"#/definitions/{form}"}


def _either(*schemas: Schema) -> Schema:
    return {"anyOf": list(schemas)}


def _list(item: Schema, least: int = 0) -> Schema:
    return {"type": "array", "items": item, "minItems": least}


def _one_or_list(item: Schema, least: int = 0) -> Schema:
    return _either(item, _list(item, least))


def _mapping(value: Schema, **bounds: int) -> Schema:
    return {"type": "object", "additionalProperties": value, **bounds}


def _offering(examples: Iterable[str], **rest: Any) -> Schema:
    """Any string, with some for the editor to offer."""
    return {**_STRING, "examples": list(examples), **rest}


def _keyed(table: Mapping[str, keys.Key]) -> Schema:
    return {
        "type": "object",
        "properties": {
            name: {"description": key.description, "allOf": [_ref(key.form)]}
            for name, key in table.items()
        },
        "required": [name for name, key in table.items() if key.required],
        "additionalProperties": False,
    }


def _needing(*names: str) -> list[Schema]:
    return [{"required": [name]} for name in names]


def _forms() -> dict[str, Schema]:
    dtype_list = _list(_ref("dtype"), 1)
    rule = {"enum": list(PROMOTION_RULES)}
    rank = {"type": "integer", "minimum": 0}
    archs = [arch.name for arch in ARCHS] + sorted({arch.family for arch in ARCHS} - {""})
    array_type = _offering(["T", *dtypes.DTYPES], pattern=r"^\s*[^\s\[=]+\s*([\[=]|$)")
    attr_type = _offering([*keys.ATTR_KINDS, "enum(a, b)"], pattern=r"^\s*[^\s(=]+\s*([(=]|$)")
    special = {**_keyed(keys.SPECIAL), "anyOf": _needing("body", "dtypes", "outputs")}
    return {
        "text": _STRING,
        "code": _STRING,
        "truth": {"type": "boolean"},
        "expression": {"type": ["string", "number", "boolean"]},
        "expressions": _mapping(_ref("expression")),
        "names": _one_or_list(_STRING),
        "dtype": _either(
            {"enum": [*dtypes.DTYPES, *dtypes.GROUPS, *NAMED_LISTS]},
            {**_STRING, "pattern": f"^({'|'.join(_other_spellings())})$|{_CAPITALS_OR_PREFIX}"},
        ),
        "archs": _one_or_list(_offering(archs), 1),
        "inputs": _mapping(array_type, maxProperties=limits.MAX_INPUTS),
        "attrs": _mapping(attr_type, maxProperties=limits.MAX_ATTRS),
        "outputs": _mapping(array_type, minProperties=1, maxProperties=limits.MAX_OUTPUTS),
        "variables": _mapping(
            _either(dtype_list, _mapping(_one_or_list(_ref("dtype"), 1)), _STRING)
        ),
        "combinations": _list(_mapping(_one_or_list(_ref("dtype"), 1), minProperties=1)),
        "promote": _either(rule, _mapping(rule)),
        "ranks": _either(rank, _mapping(rank)),
        "compute": _either(_STRING, _mapping(_STRING)),
        "integers": {"enum": list(INTEGER_RULES)},
        "bounds": _mapping({"enum": list(BOUNDS)}),
        "axis": _either({"type": "integer"}, _offering(["all"])),
        "block": _either({"type": "integer", "minimum": 1}, _STRING),
        "split": _mapping(_list(_STRING, 2)),
        "aliases": _mapping(_mapping(_one_or_list({"type": ["integer", "string"]}))),
        "out": {"enum": list(keys.OUT_SHAPES)},
        "rows": {"enum": list(keys.ROWS)},
        "rules": _list(_keyed(keys.RULE)),
        "status": {"type": "integer", "minimum": 1},
        "define": _either(_STRING, _mapping(_ref("expression"))),
        "specials": {**_list(special), "maxItems": limits.MAX_SPECIALS},
        "test": _keyed(keys.TEST),
        "backward tests": _keyed(keys.BACKWARD_TEST),
        "examples": _one_or_list(_STRING, 1),
        "calls": _one_or_list(_STRING),
        "domain": _mapping({**_list({"type": ["number", "string"]}, 2), "maxItems": 2}),
        "tolerances": _one_or_list(_keyed(keys.TOLERANCE)),
        "ulp": {**_NUMBER, "minimum": 0},
        "peers": _keyed(keys.PEERS),
    }


def _other_spellings() -> list[str]:
    return [word for words in dtypes.SPELLINGS.values() for word in words if "." not in word]


def json_schema() -> Schema:
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "opgen spec",
        "description": "One tensor op. The file's name is the op's name.",
        **_keyed(keys.SPEC),
        "oneOf": _needing("body", "kernel"),
        "anyOf": _needing("outputs", "updates"),
        "dependencies": {"workspace": ["kernel"], "broadcast": ["kernel"], "backward": ["grad"]},
        "definitions": _forms(),
    }
