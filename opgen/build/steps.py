"""Bring a project's generated folder up to date, or say how it is not."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from opgen.build import files
from opgen.build.cache import Cache
from opgen.build.diagnostics import CompileError, explain
from opgen.build.editable import link_for_type_checkers
from opgen.build.generate import GeneratedOp, Generator
from opgen.build.library import Library
from opgen.build.ownership import COMPILED
from opgen.build.recipes import CORE, Binary, Recipes
from opgen.build.tree import Tree
from opgen.errors import BuildError
from opgen.project import Project, shown, spec_files, specs_by_name
from opgen.runtime.cpus import usable_cpus
from opgen.runtime.isa import kernel_file
from opgen.signature.model import backward_name
from opgen.toolchain import EXTENSION_SUFFIX, build_isas, find_toolchain


class BuildReport(NamedTuple):
    ops: list[str]
    isas: tuple[str, ...]
    changed_ops: list[str]
    written: list[Path]
    removed: list[Path]


def build(
    project: Project, names: Sequence[str] = (), *, into: Path | None = None, jobs: int = 0
) -> BuildReport:
    """Build the named ops, or all. Nothing is written until everything has been compiled.

    With `into`, the project is left as it is, and that folder stands for both the generated
    folder and the package's.
    """
    with files.locked(into or project.root):
        cache, jobs = Cache(), jobs or usable_cpus()
        generator = Generator(Library.of_project(project), project.package, cache)
        ops = generator.ops(_sources(project, names), jobs)
        tree = Tree(into or project.generated)
        listed = {op.name for op in ops}
        if names:
            others = {path.stem for path in spec_files(project.specs)} - listed
            listed |= tree.built_ops() & {*others, *map(backward_name, others)}
        texts = _texts(ops) | generator.index(sorted(listed))

        isas, recipes = build_isas(in_place=into is None), Recipes(find_toolchain())
        kernels = {op.name: kernel_binaries(op, isas, recipes, tree.folder / "ops") for op in ops}
        binaries = {path: made for each in kernels.values() for path, made in each.items()}
        if project.is_opgen and CORE in recipes.runtime_files:
            core = (into or project.package_folder) / "runtime" / f"_core{EXTENSION_SUFFIX}"
            binaries[core] = recipes.runtime(build_isas())
        due = {path: b for path, b in binaries.items() if not tree.holds_binary(path, b.key)}
        tree.require_own(tree.differing(texts), due)
        contents = compile_binaries(due, ops, generator, recipes, cache, jobs, bar=True)
        rewritten = tree.differing(texts)
        tree.require_own(rewritten, due)  # Compiling leaves time for someone to save a file.

        # Each file is in place before anything refers to it, and goes only once nothing does.
        for path, data in contents.items():
            tree.install_binary(path, due[path].key, data)
        for name in rewritten:
            files.write(tree.folder / name, texts[name].encode())
        stale = [] if names else tree.stale_texts(texts)
        stale += tree.stale_kernels(ops, binaries, all_ops=not names)
        for path in stale + files.unfinished(tree.folder):
            files.remove(path)
        tree.save_record(stale)
        cache.trim()
        if into is None:
            tree.byte_compile(texts, rewritten)
            link_for_type_checkers(project)

    changed = [
        op.name for op in ops if op.files.keys() & rewritten or kernels[op.name].keys() & due.keys()
    ]
    written = [*due, *(tree.folder / name for name in rewritten)]
    return BuildReport([op.name for op in ops], isas, changed, written, stale)


def out_of_date(project: Project, names: Sequence[str] = ()) -> dict[Path, str]:
    """Each text file that a build would write or remove, with the reason. This changes nothing."""
    generator = Generator(Library.of_project(project), project.package, Cache(read_only=True))
    ops = generator.ops(_sources(project, names), usable_cpus())
    texts = _texts(ops) | ({} if names else generator.index(sorted(op.name for op in ops)))
    tree = Tree(project.generated)
    paths = [tree.folder / name for name in tree.differing(texts)]
    found = {path: "differs" if path.exists() else "missing" for path in paths}
    return found | dict.fromkeys([] if names else tree.stale_texts(texts), "stale")


def kernel_binaries(
    op: GeneratedOp, isas: Sequence[str], recipes: Recipes, package: Path
) -> dict[Path, Binary]:
    """An op's binaries, by their places in the package of ops."""
    folder, text = package / Path(COMPILED).name, op.files[op.kernel_path].encode()
    return {
        folder / kernel_file(op.name, op.digest, isa): recipes.kernel(op.name, text, isa)
        for isa in isas
    }


def compile_binaries(
    binaries: Mapping[Path, Binary],
    ops: Sequence[GeneratedOp],
    generator: Generator,
    recipes: Recipes,
    cache: Cache,
    jobs: int = 0,
    *,
    bar: bool = False,
) -> dict[Path, bytes]:
    if not binaries:
        return {}
    from opgen.build import workshop

    try:
        made = workshop.make(binaries.values(), recipes, cache, jobs, bar=bar)
    except CompileError as error:
        raise explain(error, ops, generator) from None
    return {path: made[binary.key] for path, binary in binaries.items()}


def _sources(project: Project, names: Sequence[str]) -> dict[str, str]:
    if not project.specs.is_dir():
        raise BuildError(f"there is no folder {shown(project.specs)}; `opgen new NAME` makes it")
    paths = specs_by_name(p for p in spec_files(project.specs) if not names or p.stem in names)
    return {name: path.relative_to(project.root).as_posix() for name, path in paths.items()}


def _texts(ops: Sequence[GeneratedOp]) -> dict[str, str]:
    """Every op's files, the deepest first, since a wrapper imports its table."""
    return {
        name: op.files[name]
        for op in ops
        for name in sorted(op.files, key=lambda name: -name.count("/"))
    }
