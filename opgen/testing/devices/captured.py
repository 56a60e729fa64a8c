"""Makes a case of the inputs that were captured from a model, in a safetensors or an npz file."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from opgen.dtypes import BFLOAT16, DTYPES, Array
from opgen.errors import ConformanceError, OpError
from opgen.testing import formats
from opgen.testing.case import Case, resolve
from opgen.testing.cases.attr_values import default_of
from opgen.testing.definition import Definition
from opgen.testing.devices import given
from opgen.testing.devices.sizes import MOST_ELEMENTS

_MOST_BYTES = 8 * MOST_ELEMENTS
_SAFETENSORS_DTYPES = {
    "BOOL": "bool",
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "BF16": "bfloat16",
    "F8_E4M3": "float8_e4m3fn",
    "F8_E5M2": "float8_e5m2",
    "F8_E8M0": "float8_e8m0fnu",
}


def _read_safetensors(path: Path) -> dict[str, Array]:
    try:
        import safetensors
    except ImportError:
        raise ValueError("reading it needs safetensors: pip install safetensors") from None
    try:
        tensors = safetensors.deserialize(path.read_bytes())  # type: ignore[no-untyped-call,unused-ignore]
    except safetensors.SafetensorError as error:
        raise ValueError(f"it is neither an npz nor a safetensors file: {error}") from None
    arrays = {}
    for name, tensor in tensors:
        if tensor["dtype"] not in _SAFETENSORS_DTYPES:
            raise ValueError(f"{name} has the dtype {tensor['dtype']}, which opgen lacks")
        dtype = DTYPES[_SAFETENSORS_DTYPES[tensor["dtype"]]]
        arrays[name] = np.frombuffer(tensor["data"], dtype.numpy).reshape(tensor["shape"])
    return arrays


def _read_npz(path: Path) -> dict[str, Array]:
    with np.load(path, allow_pickle=False) as archive:
        if sum(member.file_size for member in archive.zip.infolist()) > _MOST_BYTES:
            raise ValueError(f"its arrays are over the limit of {_MOST_BYTES} bytes")
        arrays = dict(archive)
    for name, array in arrays.items():
        if not isinstance(array, np.ndarray):
            raise ValueError("it is a zip file of something else than arrays, as torch.save writes")
        if array.dtype == "V2":  # npz forgets the names of ml_dtypes' types
            arrays[name] = array.view(BFLOAT16.numpy)
        elif array.dtype == "V1":
            raise ValueError(f"npz does not say which 8-bit dtype {name} has; use safetensors")
    return arrays


def _arguments(
    definition: Definition, arrays: dict[str, Array], fixed: Mapping[str, Any]
) -> dict[str, Any]:
    signature = definition.signature
    names = [parameter.name for parameter in signature.parameters]
    for name in sorted(arrays.keys() - {*names, *(output.name for output in signature.outputs)}):
        raise given.unknown_name(signature, "argument", name, names)
    arguments: dict[str, Any] = {}
    for declared in signature.inputs:
        array = arrays.get(declared.name)
        arguments[declared.name] = None if array is None else formats.native(array)
    for attr in signature.attrs:
        if attr.name in fixed:
            arguments[attr.name] = fixed[attr.name]
        elif attr.name in arrays:
            array = arrays[attr.name]
            arguments[attr.name] = given.read_attr(attr, array.item() if array.size == 1 else array)
        elif attr.required:
            raise ValueError(f"it lacks {attr.name}; pass --attr {attr.name}=VALUE")
        else:
            arguments[attr.name] = default_of(attr)
    return arguments


def read_case(definition: Definition, path: Path, fixed: Mapping[str, Any], arch: str) -> Case:
    """An attr has its value from `fixed`, else from the file, and else its default."""
    try:
        if path.stat().st_size > _MOST_BYTES or not path.is_file():
            raise ValueError(f"it must be a file of at most {_MOST_BYTES} bytes")
        arrays = _read_npz(path) if zipfile.is_zipfile(path) else _read_safetensors(path)
        arguments = _arguments(definition, arrays, fixed)
        case = Case(arguments, None, resolve(definition.resolver, arguments, None, arch))
        if case.size > MOST_ELEMENTS:
            raise ValueError(f"the call is over the limit of {MOST_ELEMENTS} elements")
    except OSError as error:
        raise ConformanceError(f"{path}: {error.strerror or error}") from None
    except (
        ValueError,
        EOFError,
        MemoryError,
        OpError,
        ConformanceError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise ConformanceError(f"{path}: {error}") from None
    return case
