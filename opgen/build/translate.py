"""Cython to C."""

from __future__ import annotations

import contextlib
import importlib
import io
from pathlib import Path
from typing import NamedTuple

from opgen import forks

_DIRECTIVES = {"language_level": 3}
# Cython keeps its state in globals.
_IN_USE = forks.lock()


class Translation(NamedTuple):
    folder: Path  # holds the source, and the opgen package that it cimports from
    path: str
    module: str

    @property
    def output(self) -> Path:
        return self.folder / f"{self.path}.c"


def cython_identity() -> str:
    return f"{importlib.import_module('Cython').__version__} {_DIRECTIVES}"


def translate(translation: Translation) -> str | None:
    """Write the C, or give what Cython said if it failed."""
    cython = importlib.import_module("Cython.Compiler.Main")
    said = io.StringIO()
    with _IN_USE, contextlib.redirect_stderr(said):
        options = cython.CompilationOptions(
            cython.default_options,
            include_path=[str(translation.folder)],
            output_file=str(translation.output),
            compiler_directives=dict(_DIRECTIVES),
        )
        result = cython.compile_single(
            str(translation.folder / translation.path), options, translation.module
        )
    return said.getvalue().strip() if result.num_errors else None
