"""The table of dtypes, and the ways people spell them."""

from __future__ import annotations

import functools
import importlib
from typing import Any, Literal, NamedTuple

import numpy as np

Array = np.ndarray[Any, Any]
Kind = Literal["bool", "int", "uint", "float"]

# In the order of the enum in og_base.h.
ROUNDING_MODES = ("rint", "round", "floor", "ceil", "trunc", "hybrid")


class DType(NamedTuple):
    """One element type. `lowest` and `largest` are its extreme finite values."""

    name: str
    code: int
    kind: Kind
    bits: int
    lowest: int | float
    largest: int | float
    loads_as: str

    def __repr__(self) -> str:
        return self.name

    def __hash__(self) -> int:
        return self.code

    @property
    def numpy(self) -> np.dtype[Any]:
        """NumPy's dtype. That is uint8 for hifloat8, which is held as codes."""
        return _numpy_dtype("uint8" if self.name == "hifloat8" else self.name)

    @property
    def codes(self) -> np.dtype[Any]:
        """A dtype that equals uint8, and tells `from_numpy` that its bytes are our codes."""
        return _codes_dtype(self.name)

    @property
    def itemsize(self) -> int:
        return max(1, self.bits // 8)

    @property
    def is_float(self) -> bool:
        return self.kind == "float"

    @property
    def is_integer(self) -> bool:
        return self.kind in ("int", "uint")

    @property
    def is_narrow(self) -> bool:
        """Whether this is a storage format only, with arithmetic done in `compute`."""
        return self.loads_as != self.name

    @property
    def compute(self) -> DType:
        return DTYPES[self.loads_as]

    @property
    def default_rounding(self) -> str:
        if self.is_integer:
            return "trunc"
        return "round" if self.name == "hifloat8" else "rint"


@functools.cache
def _numpy_dtype(name: str) -> np.dtype[Any]:
    # ml_dtypes can take most of a second to import, so only those who use its types wait for it.
    home = np if hasattr(np, name) else importlib.import_module("ml_dtypes")
    dtype: np.dtype[Any] = np.dtype(getattr(home, name))
    return dtype


@functools.cache
def _codes_dtype(name: str) -> np.dtype[Any]:
    return np.dtype(np.uint8, metadata={"opgen": name})


_FLOAT32_MAX = (2 - 2.0**-23) * 2.0**127
_BFLOAT16_MAX = (2 - 2.0**-7) * 2.0**127
_FLOAT64_MAX = (2 - 2.0**-52) * 2.0**1023

# In the order of OG_DTYPES in og_base.h.
_ROWS: tuple[tuple[str, Kind, int, int | float, int | float, str], ...] = (
    ("bool", "bool", 8, 0, 1, "bool"),
    ("int8", "int", 8, -(2**7), 2**7 - 1, "int8"),
    ("uint8", "uint", 8, 0, 2**8 - 1, "uint8"),
    ("int16", "int", 16, -(2**15), 2**15 - 1, "int16"),
    ("uint16", "uint", 16, 0, 2**16 - 1, "uint16"),
    ("int32", "int", 32, -(2**31), 2**31 - 1, "int32"),
    ("uint32", "uint", 32, 0, 2**32 - 1, "uint32"),
    ("int64", "int", 64, -(2**63), 2**63 - 1, "int64"),
    ("uint64", "uint", 64, 0, 2**64 - 1, "uint64"),
    ("float16", "float", 16, -65504.0, 65504.0, "float32"),
    ("bfloat16", "float", 16, -_BFLOAT16_MAX, _BFLOAT16_MAX, "float32"),
    ("float32", "float", 32, -_FLOAT32_MAX, _FLOAT32_MAX, "float32"),
    ("float64", "float", 64, -_FLOAT64_MAX, _FLOAT64_MAX, "float64"),
    ("float8_e4m3fn", "float", 8, -448.0, 448.0, "float32"),
    ("float8_e5m2", "float", 8, -57344.0, 57344.0, "float32"),
    ("hifloat8", "float", 8, -32768.0, 32768.0, "float32"),
    ("float8_e8m0fnu", "float", 8, 2.0**-127, 2.0**127, "float32"),
    ("float4_e2m1fn", "float", 4, -6.0, 6.0, "float32"),
    ("int4", "int", 4, -8, 7, "int8"),
)

DTYPES = {row[0]: DType(row[0], code, *row[1:]) for code, row in enumerate(_ROWS)}

BOOL = DTYPES["bool"]
UINT8 = DTYPES["uint8"]
INT32 = DTYPES["int32"]
INT64 = DTYPES["int64"]
UINT64 = DTYPES["uint64"]
FLOAT16 = DTYPES["float16"]
BFLOAT16 = DTYPES["bfloat16"]
FLOAT32 = DTYPES["float32"]
FLOAT64 = DTYPES["float64"]
HIFLOAT8 = DTYPES["hifloat8"]

GROUPS: dict[str, tuple[str, ...]] = {
    "ints": ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"),
    "floats": ("float16", "bfloat16", "float32", "float64"),
}

# Spellings that mean different types to different people, with what each could mean.
AMBIGUOUS: dict[str, tuple[str, ...]] = {
    "float": ("float32", "float64"),
    "int": ("int32", "int64"),
    "uint": ("uint32", "uint64"),
    "i4": ("int4", "int32"),
    "i8": ("int8", "int64"),
    "u8": ("uint8", "uint64"),
    "f4": ("float4_e2m1fn", "float32"),
    "f8": ("float8_e4m3fn", "float8_e5m2", "float64"),
    "fp8": ("float8_e4m3fn", "float8_e5m2", "hifloat8"),
    "float8": ("float8_e4m3fn", "float8_e5m2", "hifloat8"),
    "byte": ("int8", "uint8"),
}

SPELLINGS: dict[str, tuple[str, ...]] = {
    "bool": ("bool_", "boolean"),
    "int16": ("i16", "short"),
    "uint16": ("u16",),
    "int32": ("i32",),
    "uint32": ("u32",),
    "int64": ("i64", "long"),
    "uint64": ("u64",),
    "float16": ("f16", "fp16", "half"),
    "bfloat16": ("bf16",),
    "float32": ("f32", "fp32", "single", "dt_float", "acl_float", "torch.float"),
    "float64": ("f64", "fp64", "double"),
    "float8_e4m3fn": ("e4m3fn", "fp8_e4m3fn", "f8e4m3fn"),
    "float8_e5m2": ("e5m2", "fp8_e5m2", "f8e5m2"),
    "hifloat8": ("hif8",),
    "float8_e8m0fnu": ("e8m0", "e8m0fnu", "float8_e8m0"),
    "float4_e2m1fn": ("e2m1", "e2m1fn", "fp4_e2m1", "float4_e2m1"),
}
_BY_SPELLING = {
    **DTYPES,
    **{word: DTYPES[name] for name, words in SPELLINGS.items() for word in words},
    "torch.int": INT32,
}
_PREFIXES = ("torch.", "numpy.", "np.", "jnp.", "ml_dtypes.", "en_dtypes.", "dt_", "acl_")


def from_spelling(word: str) -> DType | None:
    """The dtype that a spec means by `word`, or None if it is unknown or ambiguous."""
    word = word.lower()
    if word in _BY_SPELLING:
        return _BY_SPELLING[word]
    for prefix in _PREFIXES:
        if word.startswith(prefix):
            return _BY_SPELLING.get(word.removeprefix(prefix))
    return None


def holds_codes(held: DType, format: DType) -> bool:
    """Whether arrays of `held` can be read as a narrow format. int8 holds int4's values too."""
    is_unsigned = held.kind == "uint" and held.itemsize == format.itemsize
    return format.is_narrow and (is_unsigned or (held is format.compute and held.is_integer))


def from_numpy(dtype: np.dtype[Any]) -> DType | None:
    """Our dtype for NumPy's, in either byte order, or None if we have none."""
    scalar: type = dtype.type
    if scalar is np.uint8 and dtype.metadata:
        return DTYPES.get(dtype.metadata.get("opgen", ""), UINT8)
    return _from_scalar_type(scalar)


@functools.cache
def _from_scalar_type(scalar: type) -> DType | None:
    # By name: C's long long is a second int64, and en_dtypes need not be installed.
    dtype = np.dtype(scalar if issubclass(scalar, np.generic) else object)
    found = DTYPES.get(dtype.name)
    return found if found is not None and found.itemsize == dtype.itemsize else None
