"""`opgen.load` and `opgen.loads`: build one spec into the cache, and import it from there."""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from opgen.build import files
from opgen.build.cache import Cache
from opgen.build.files import key_of
from opgen.build.generate import Generator
from opgen.build.library import Library
from opgen.build.recipes import Recipes
from opgen.build.steps import compile_binaries, kernel_binaries
from opgen.build.tree import Tree
from opgen.errors import BuildError, Place, Problem, SpecError
from opgen.project import find_project
from opgen.runtime.isa import require_core
from opgen.spec.words import Mistake, check_op_name, quoted
from opgen.toolchain import find_toolchain

_PARENT = "opgen._loaded"


def load(path: str | os.PathLike[str]) -> Callable[..., Any]:
    """Build the spec in a file into the user's cache, and return its op.

    If the spec has `grad`, the op's attribute `backward` is its backward op.

    The body may call the specs beside the file, those of the project that it lies in, and the
    built-in ones. `test` may be left out. Loading a file again after an edit gives the new op, and
    leaves the old one working. Inline Cython in the spec runs in this process, so load only specs
    that you trust.

    Raises SpecError for a bad or missing spec, and BuildError if it cannot be compiled.
    """
    spec = Path(os.path.abspath(path))
    return _built(Library.around(spec), spec.stem, _source(spec))


def loads(text: str | bytes, name: str = "op") -> Callable[..., Any]:
    """As `load`, for a spec's text. The op gets this name, and may call the built-in ones."""
    if not isinstance(text, str | bytes):
        raise TypeError(f"expected a spec's text, got {type(text).__name__}; `load` takes a path")
    if not isinstance(name, str):
        raise TypeError(f"name must be a string, got {type(name).__name__}")
    try:
        check_op_name(name)
    except Mistake:
        hint = "use ASCII letters, digits and underscores, start with a letter, and no keyword"
        cause = f"{quoted(name)} cannot name an op"
        raise SpecError([Problem(Place("<name>"), cause, hint)]) from None
    data = text.encode(errors="surrogatepass") if isinstance(text, str) else text
    return _built(Library.of_text(name, data), name, f"<{name}>")


def _built(library: Library, op_name: str, source: str) -> Callable[..., Any]:
    require_core()
    from opgen.runtime.op import op_of
    from opgen.runtime.settings import current_isa

    cache = Cache()
    library.needs_tests = False
    generator = Generator(library, _PARENT, cache)
    ops = generator.ops({op_name: source})
    texts = {name: text for own in ops for name, text in own.files.items()}
    op, texts = ops[0], texts | generator.index([own.name for own in ops])
    texts = {name: text for name, text in texts.items() if not name.startswith("tests/")}
    recipes = Recipes(find_toolchain())
    each = [kernel_binaries(own, [current_isa()], recipes, Path("ops")) for own in ops]
    binaries = {place: binary for own in each for place, binary in own.items()}
    name = f"{op.name}_{key_of(texts, [binary.key for binary in binaries.values()])}"

    tree = Tree(cache.loaded / name)
    cache.mark_used(tree.folder)
    due = {p: b for p, b in binaries.items() if not tree.holds_binary(tree.folder / p, b.key)}
    contents = compile_binaries(due, ops, generator, recipes, cache)
    try:
        # The folder is named by a hash of what belongs in it, so a file that differs is damage.
        for place, data in contents.items():
            tree.install_binary(tree.folder / place, due[place].key, data)
        for place_name in tree.differing(texts):
            files.write(tree.folder / place_name, texts[place_name].encode())
        tree.save_record([])
    except OSError as error:
        raise BuildError(
            f"cannot write to the cache in {cache.folder}: {error.strerror}; "
            "set OPGEN_CACHE_DIR to a folder that can be written"
        ) from None
    cache.trim()
    _make_importable(cache.loaded)
    package = importlib.import_module(f"{_PARENT}.{name}.ops")
    for own in ops:
        op_of(getattr(package, own.name)).built.loaded()  # From here on, the cache may go.
    return cast(Callable[..., Any], getattr(package, op.name))


def _source(spec: Path) -> str:
    """The path that headers give. It is the project's own, so that both share cached kernels."""
    project = find_project(spec.parent)
    if project and spec.parent == project.specs:
        return spec.relative_to(project.root).as_posix()
    return spec.name


def _make_importable(folder: Path) -> None:
    # OPGEN_CACHE_DIR may have changed since the parent was imported.
    importlib.import_module(_PARENT).__path__[:] = [str(folder)]
    importlib.invalidate_caches()
