"""Reads a folder of exported cases, trusting nothing in it. docs/conformance.md has the format."""

import json
import math
import re
import reprlib
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from opgen.dtypes import DTYPES, Array, DType
from opgen.errors import ConformanceError, OpError
from opgen.signature.model import Attr, Signature
from opgen.signature.resolve import Resolver
from opgen.testing import formats
from opgen.testing.case import Case, resolve
from opgen.testing.cases.variants import storage
from opgen.testing.devices.profile import STRICT_PROFILE, Profile, profile_from_json
from opgen.testing.devices.sizes import MOST_ELEMENTS

NAME = "manifest.json"
FORMAT = "opgen-cases"
VERSION = 1
INPUTS, EXPECTED = "inputs", "expected"
UNSUPPORTED = ".unsupported"  # after a result's name, for a file that stands in its place

_MOST_BYTES = 2**27
_MOST_AXES = 32
_FILE_NAME = re.compile(r"\w[\w.-]{0,200}")


class Stored(NamedTuple):
    """An array in a file."""

    dtype: DType
    shape: tuple[int, ...]
    file: str
    crc32: int

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


class ExportedCase(NamedTuple):
    id: str
    inputs: dict[str, Stored]
    attrs: dict[str, Any]
    outputs: dict[str, Stored]


class Manifest(NamedTuple):
    folder: Path
    op: str
    arch: str
    seed: int
    entries: list[ExportedCase]
    profile: Profile
    left_out: dict[str, int]  # by group
    max_size: int | None


def to_bytes(array: Array) -> bytes:
    return formats.codes(array).astype(f"<u{array.itemsize}").tobytes()


def read_array(path: Path, dtype: DType, shape: tuple[int, ...]) -> Array:
    """Raises ValueError with the kind of fault and a message, if the file is not of that size."""
    wanted = math.prod(shape) * dtype.itemsize
    expected = f"expected {wanted} bytes ({dtype} of shape {shape})"
    try:
        if not path.is_file():
            raise ValueError("missing file", f"{path} is missing; {expected}")
        size = path.stat().st_size
        if size != wanted:
            kind = "short file" if size < wanted else "long file"
            raise ValueError(kind, f"{path} has {size} bytes; {expected}")
        bits = np.fromfile(path, f"<u{dtype.itemsize}")
    except OSError as error:
        raise ValueError("missing file", f"cannot read {path}: {error.strerror}") from None
    return bits.astype(f"=u{dtype.itemsize}").view(dtype.numpy).reshape(shape)


def _field(table: Any, key: str, kind: type, where: str) -> Any:
    value = table.get(key) if isinstance(table, dict) else None
    if type(value) is not kind or (kind is str and not str(value).isprintable()):
        wanted = {str: "a line of text", int: "an integer", list: "a list", dict: "an object"}[kind]
        raise ValueError(f"{where}{key} must be {wanted}, got {reprlib.repr(value)}")
    return value


def _arrays(case: Any, key: str, where: str) -> dict[str, Stored]:
    arrays = {}
    for position, item in enumerate(_field(case, key, list, where)):
        at = f"{where}{key}[{position}]."
        dtype, file = _field(item, "dtype", str, at), _field(item, "file", str, at)
        shape = _field(item, "shape", list, at)
        if dtype not in DTYPES:
            raise ValueError(f"{at}dtype is {reprlib.repr(dtype)}, which opgen does not know")
        if not _FILE_NAME.fullmatch(file):
            raise ValueError(f"{at}file must be a plain file name, got {reprlib.repr(file)}")
        are_sizes = len(shape) <= _MOST_AXES and all(type(n) is int and n >= 0 for n in shape)
        if not are_sizes or _extent(shape) > MOST_ELEMENTS:
            raise ValueError(f"{at}shape must list sizes for at most {MOST_ELEMENTS} elements")
        stored = Stored(DTYPES[dtype], tuple(shape), file, _field(item, "crc32", int, at))
        arrays[_field(item, "name", str, at)] = stored
    return arrays


def _extent(shape: Any) -> int:
    return math.prod(max(size, 1) for size in shape)


def _parse(folder: Path, document: Any) -> Manifest:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError("this is not a manifest that `opgen cases` wrote")
    version = _field(document, "version", int, "")
    if version != VERSION:
        raise ValueError(f"its version is {reprlib.repr(version)}; this opgen reads {VERSION}")
    entries = []
    for position, case in enumerate(_field(document, "cases", list, "")):
        where = f"cases[{position}]."
        name, attrs = _field(case, "id", str, where), _field(case, "attrs", dict, where)
        inputs, outputs = _arrays(case, "inputs", where), _arrays(case, "outputs", where)
        entries.append(ExportedCase(name, inputs, attrs, outputs))
    op, arch = (_field(document, key, str, "") for key in ("op", "arch"))
    profile, left_out = STRICT_PROFILE, {}
    if "profile" in document:
        profile = profile_from_json(_field(document, "profile", dict, ""))
        counts = _field(document, "left_out", dict, "")
        left_out = {group: _field(counts, group, int, "left_out.") for group in counts}
    seed = _field(document, "seed", int, "")
    most = _field(document, "max_size", int, "") if "max_size" in document else None
    return Manifest(folder, op, arch, seed, entries, profile, left_out, most)


def read_manifest(folder: Path) -> Manifest:
    path = folder / NAME
    try:
        if not path.is_file():
            raise ValueError("there is no such file; `opgen cases OP --out DIR` writes it")
        if path.stat().st_size > _MOST_BYTES:
            raise ValueError(f"it is larger than {_MOST_BYTES} bytes")
        return _parse(folder, json.loads(path.read_bytes()))
    except (ValueError, OSError) as error:
        raise ConformanceError(f"{path}: {error}") from None
    except RecursionError:
        raise ConformanceError(f"{path}: it is nested too deeply") from None


def attr_to_json(value: Any) -> Any:
    if isinstance(value, DType):
        return value.name
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _attr_from_json(attr: Attr, value: Any) -> Any:
    if attr.kind in ("float", "number") and value in ("inf", "-inf", "nan"):
        return float(value)
    if attr.kind == "dtype" and value is not None:
        if not isinstance(value, str) or value not in DTYPES:
            raise ValueError(f"{attr.name} must name a dtype, got {reprlib.repr(value)}")
        return formats.as_argument(DTYPES[value])
    return tuple(value) if isinstance(value, list) else value


def _load(manifest: Manifest, entry: ExportedCase, signature: Signature) -> Case:
    arguments: dict[str, Any] = {declared.name: None for declared in signature.inputs}
    attrs = {attr.name for attr in signature.attrs}
    if not entry.inputs.keys() <= arguments.keys() or entry.attrs.keys() != attrs:
        raise ValueError(f"its arguments are not those of {signature.name}")
    for declared in signature.inputs:
        if stored := entry.inputs.get(declared.name):
            path = manifest.folder / INPUTS / stored.file
            array = read_array(path, stored.dtype, stored.shape)
            if zlib.crc32(to_bytes(array)) != stored.crc32:
                raise ValueError(f"{path} has changed since it was written")
            own = storage(signature, manifest.arch, declared.dtype, stored.dtype)
            arguments[declared.name] = array.view(own)
    arguments.update({a.name: _attr_from_json(a, entry.attrs[a.name]) for a in signature.attrs})
    call = resolve(Resolver(signature), arguments, None, manifest.arch)
    if max(map(_extent, [call.domain.shape, *(o.shape for o in call.outputs)])) > MOST_ELEMENTS:
        raise ValueError(f"it has more than {MOST_ELEMENTS} elements")
    declared_as = {name: stored.dtype for name, stored in entry.outputs.items()}
    if declared_as != {output.name: output.result for output in call.outputs}:
        raise ValueError(f"its outputs are not those of {signature.name}; export the cases again")
    return Case(arguments, None, call)


def load_case(manifest: Manifest, entry: ExportedCase, signature: Signature) -> Case:
    try:
        if manifest.arch not in signature.dtypes:
            raise ValueError(f"the arch {reprlib.repr(manifest.arch)} lacks {signature.name}")
        return _load(manifest, entry, signature)
    except (ValueError, OpError) as error:
        where = f"{manifest.folder / NAME}: case {entry.id[:200]}"
        raise ConformanceError(f"{where}: {error.args[-1]}") from None
