"""Adds a kernel for one more ISA to a build in place: `python -m opgen.build.on_demand TEXT FILE`.

The runtime starts this as a process, so that a program that calls ops never imports the compilers.
"""

from __future__ import annotations

import hashlib
import sys
from pathlib import Path

from opgen.build import files, workshop
from opgen.build.cache import Cache
from opgen.build.recipes import Recipes
from opgen.errors import BuildError
from opgen.toolchain import find_toolchain


def add_kernel(text_path: Path, kernel_path: Path) -> None:
    op, digest, isa, _ = kernel_path.name.split(".", 3)
    text = text_path.read_bytes()
    if not hashlib.sha256(text).hexdigest().startswith(digest):
        raise BuildError(f"{text_path} has changed since the op was built")
    cache, recipes = Cache(), Recipes(find_toolchain())
    binary = recipes.kernel(op, text, isa)
    files.write(kernel_path, workshop.make([binary], recipes, cache)[binary.key])
    cache.trim()


if __name__ == "__main__":
    try:
        add_kernel(*map(Path, sys.argv[1:]))
    except (BuildError, OSError) as error:
        sys.exit(str(error))
