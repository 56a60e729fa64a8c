"""Imports each of a package's ops at its first use, so that many ops are no slower to import."""

import importlib
import sys
from collections.abc import Callable
from typing import Any


def on_first_use(package: str) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The `__getattr__` and `__dir__` of a module whose `__all__` lists its ops."""
    names = vars(sys.modules[package])

    def find(name: str) -> Any:
        if name not in names["__all__"]:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        names[name] = getattr(importlib.import_module(f"{package}._{name}"), name)
        return names[name]

    # Any op's module declares the project's archs, which a program may choose before any call.
    for name in names["__all__"][:1]:
        find(name)
    return find, lambda: sorted({*names, *names["__all__"]})
