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
from opgen.signature.model import backward_name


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


def find_op(word: str) -> tuple[str, Library, bool]:
    """As `find_spec`, and whether the word means that op's backward op.

    That of `folder/op.yaml` is named `folder/op_backward.yaml`, though there is no such file.
    """
    try:
        return *find_spec(word), False
    except UsageError as error:
        path = Path(word)
        suffix = path.suffix if path.suffix.lower() in SPEC_SUFFIXES else ""
        ending = backward_name("") + suffix
        if not word.endswith(ending):
            raise
        try:
            name, library = find_spec(word.removesuffix(ending) + suffix)
        except UsageError:
            raise error from None
    if not library[name].signature.grad:
        raise UsageError(f"{name} has no backward op; add `grad: [INPUT, ...]` to its spec")
    return name, library, True
