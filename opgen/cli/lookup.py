"""Find the op that a command line names.

A name is one of the current project's ops, or else a built-in one. A word that ends in .yaml or
.yml is the path of a spec.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import opgen
from opgen.build.library import Library
from opgen.cli import UsageError
from opgen.cli.wording import unknown
from opgen.project import BUILT_IN_SPECS, SPEC_SUFFIXES, find_project
from opgen.spec import Spec


def find_spec(word: str) -> tuple[str, Library]:
    """An op's name, and a library that has its spec and those that it may call."""
    path = Path(os.path.abspath(word))
    if path.suffix.lower() in SPEC_SUFFIXES:
        if not path.is_file():
            raise UsageError(f"there is no file {word}")
        return path.stem, Library.around(path)
    library = Library.of_project(find_project())
    if word not in library:
        raise unknown("op", word, library)
    return word, library


def find_op(word: str) -> tuple[Callable[..., Any], Spec]:
    """An op and its spec. One that is not built in is built into the cache, so it is current."""
    name, library = find_spec(word)
    path = library.paths[name]
    built_in = getattr(opgen.ops, name, None) if path.parent == BUILT_IN_SPECS else None
    return built_in or opgen.load(path), library[name]
