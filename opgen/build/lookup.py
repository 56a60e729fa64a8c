"""Find the op that a user names.

A name is one of the current project's ops, or else a built-in one. A word that ends in .yaml or
.yml is the path of a spec.
"""

from __future__ import annotations

import os
from pathlib import Path

from opgen.build.library import Library
from opgen.errors import UsageError, unknown
from opgen.project import SPEC_SUFFIXES, find_project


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
