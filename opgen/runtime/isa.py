"""The instruction sets that kernels are built for, and the check that a build fits this runtime."""

from __future__ import annotations

import os
from importlib.machinery import EXTENSION_SUFFIXES

# Raise it with any change to og_kernel.h, to the tables in kernels.py and signature.py, or to how
# wrappers call the runtime.
ABI_VERSION = 3

# From the plainest up. The native code numbers them in this order.
ARCHITECTURE_ISAS = {"x86_64": ("baseline", "x86-64-v3", "x86-64-v4"), "aarch64": ("aarch64",)}


def chosen_isa() -> str:
    return os.environ.get("OPGEN_ISA", "").strip().lower().replace("_", "-")


def kernel_file(op: str, digest: str, isa: str) -> str:
    return f"{op}.{digest}.{isa}{EXTENSION_SUFFIXES[0]}"


def not_built() -> ImportError:
    checkout = os.path.realpath(__file__).rsplit(os.sep, 3)[0]
    return ImportError(
        f"Python found opgen in {checkout}, where it has not been built for this interpreter. "
        "Run `python -m opgen build` there, or start Python in another directory to use an "
        "installed copy."
    )


def require_core() -> None:
    try:
        import opgen.runtime._core  # noqa: F401
    except ModuleNotFoundError as error:
        if error.name != "opgen.runtime._core":
            raise
        raise not_built() from None


def require_abi(version: int, package: str) -> None:
    if version != ABI_VERSION:
        raise ImportError(
            f"{package} was built for version {version} of opgen's runtime, but the installed "
            f"opgen has version {ABI_VERSION}; rebuild it with this opgen (`opgen build`, or "
            "reinstall it from source), or install the opgen that built it"
        )
    require_core()  # `import opgen.ops` gets here first
