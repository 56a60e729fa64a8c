"""Lets threadpoolctl see and limit the pool."""

from __future__ import annotations

import os

import opgen
from opgen.runtime import _core


def register() -> None:
    try:
        import threadpoolctl
    except ImportError:
        return
    if not hasattr(threadpoolctl, "register"):  # before 3.2
        return

    class Controller(threadpoolctl.LibController):  # type: ignore[misc, unused-ignore]
        user_api = internal_api = "opgen"
        filename_prefixes = (os.path.basename(os.path.realpath(_core.__file__)).lower(),)
        # Other packages have extensions of the same name.
        check_symbols = ("opgen_get_num_threads",)

        def get_num_threads(self) -> int:
            return _core.get_threads()

        def set_num_threads(self, num_threads: int) -> None:
            _core.set_threads(min(num_threads, 2**31 - 1))

        def get_version(self) -> str:
            return opgen.__version__

    threadpoolctl.register(Controller)
