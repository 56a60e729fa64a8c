"""The class of NumPy results that are codes.

The format is in the dtype's metadata, which `np.asarray` keeps. This class carries it through the
two steps in which NumPy drops it: joining arrays, and taking one element.
"""

from __future__ import annotations

from typing import Any

import numpy as np

_JOINS: set[Any] = {
    np.concatenate,
    np.stack,
    np.hstack,
    np.vstack,
    np.dstack,
    np.column_stack,
    np.block,
}
_JOINS |= {np.append, np.resize, np.where, np.select, np.choose}


class CodeArray(np.ndarray[Any, Any]):
    def __array_function__(self, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
        result = super().__array_function__(func, types, args, kwargs)
        is_bytes = isinstance(result, np.ndarray) and result.dtype == self.dtype == np.uint8
        return result.view(self.dtype, CodeArray) if is_bytes and func in _JOINS else result

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """What arithmetic makes of codes is plain."""
        plain = np.asarray(array)
        plain = plain.view(np.uint8) if plain.dtype == np.uint8 else plain
        return plain[()] if return_scalar else plain

    def __getitem__(self, key: Any) -> Any:
        item = super().__getitem__(key)
        is_code = isinstance(item, np.uint8) and self.dtype.metadata
        return np.array(item).view(self.dtype, CodeArray) if is_code else item

    def __hash__(self) -> int:  # type: ignore[override]
        """One element can be a key, as a NumPy scalar can."""
        return hash(np.asarray(self)[()])
