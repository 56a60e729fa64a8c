"""A compiler from YAML specs to vectorised tensor ops, their wrappers and their tests."""

import importlib
import os
from typing import TYPE_CHECKING

from opgen import forks as _forks  # noqa: F401
from opgen.version import __version__

if TYPE_CHECKING:
    from opgen import ops  # type: ignore[attr-defined, unused-ignore]
    from opgen import torch as torch
    from opgen.build.loader import load, loads
    from opgen.errors import BuildError, OpError, OpIndexError, SpecError
    from opgen.runtime.settings import (
        available_isas,
        current_isa,
        get_num_threads,
        release_memory,
        set_num_threads,
        use_arch,
    )
    from opgen.runtime.two_phase import plan

__all__ = [
    "BuildError",
    "OpError",
    "OpIndexError",
    "SpecError",
    "__version__",
    "available_isas",
    "current_isa",
    "get_num_threads",
    "load",
    "loads",
    "ops",
    "plan",
    "release_memory",
    "set_num_threads",
    "use_arch",
]

# Each name is imported at its first use: the build has to run before anything is compiled, and
# calling an op must not import the compiler.
_HOMES = {
    "BuildError": "opgen.errors",
    "OpError": "opgen.errors",
    "OpIndexError": "opgen.errors",
    "SpecError": "opgen.errors",
    "available_isas": "opgen.runtime.settings",
    "current_isa": "opgen.runtime.settings",
    "get_num_threads": "opgen.runtime.settings",
    "load": "opgen.build.loader",
    "loads": "opgen.build.loader",
    "ops": "opgen.ops",
    "plan": "opgen.runtime.two_phase",
    "release_memory": "opgen.runtime.settings",
    "set_num_threads": "opgen.runtime.settings",
    "torch": "opgen.torch",  # not in __all__, or `import *` would need torch
    "use_arch": "opgen.runtime.settings",
}

_FOLDER = os.path.dirname(os.path.realpath(__file__))
_CHECKOUT = os.path.dirname(_FOLDER)

# A wheel has ops/ inside the package. A checkout has it in generated/.
if not os.path.isdir(os.path.join(_FOLDER, "ops")):
    __path__.append(os.path.join(_CHECKOUT, "generated"))


def _import(module: str) -> object:
    if module.startswith(("opgen.ops", "opgen.runtime", "opgen.torch")):
        from opgen.runtime import isa

        isa.require_core()
        if module == "opgen.ops" and not any(os.path.isdir(f"{own}/ops") for own in __path__):
            raise isa.not_built()
    return importlib.import_module(module)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'opgen' has no attribute {name!r}")
        module = _import(_HOMES[name])
        value = globals()[name] = module if name in ("ops", "torch") else getattr(module, name)
        return value


def __dir__() -> list[str]:
    return list(__all__)
