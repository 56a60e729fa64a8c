"""Make binaries from their recipes, in parallel, doing only the steps that are not cached."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from opgen.build import files
from opgen.build.cache import Cache
from opgen.build.diagnostics import CompileError, ToolFailure
from opgen.build.recipes import Binary, ObjectFile, Recipes, SourceFile
from opgen.build.translate import Translation, translate
from opgen.build.workers import run_all
from opgen.runtime.cpus import usable_cpus
from opgen.toolchain import python_includes


def make(
    binaries: Iterable[Binary], recipes: Recipes, cache: Cache, jobs: int = 0, *, bar: bool = False
) -> dict[str, bytes]:
    """The content of each binary, by its key."""
    wanted = {binary.key: binary for binary in binaries}
    made = {key: data for key in wanted if (data := cache.get(key)) is not None}
    missing = [binary for key, binary in wanted.items() if key not in made]
    for isa in sorted({part.isa for binary in missing for part in binary.objects}):
        recipes.toolchain.require_faithful(isa)
    if missing:
        with tempfile.TemporaryDirectory(prefix="opgen-") as folder:
            workshop = _Workshop(Path(folder).resolve(), recipes, cache, jobs or usable_cpus())
            made |= workshop.make(missing, bar)
    return made


class _Workshop:
    """One run of the compilers, in a private folder that starts as a copy of the runtime."""

    def __init__(self, folder: Path, recipes: Recipes, cache: Cache, jobs: int) -> None:
        self._folder = folder
        self._toolchain = recipes.toolchain
        self._python_includes = python_includes()
        self._cache = cache
        self._jobs = jobs
        self._failures: dict[str, ToolFailure] = {}
        self._made: dict[str, bytes] = {}
        for path, data in recipes.runtime_files.items():
            files.write(folder / path, data)
        for package in ("opgen", "opgen/runtime", "opgen/runtime/extension"):
            files.write(folder / package / "__init__.py", b"")

    def make(self, binaries: Sequence[Binary], bar: bool) -> dict[str, bytes]:
        # A kernel is linked and cached as soon as it is compiled, so a build that is stopped keeps
        # its progress. The runtime has many objects, and each of those is cached by itself.
        whole = {b.objects[0].key: b for b in binaries if len(b.objects) == 1}
        composite = [binary for binary in binaries if len(binary.objects) > 1]
        objects = [binary.objects[0] for binary in whole.values()]
        objects += [part for b in composite for part in b.objects if not self._restore(part)]
        with _progress_bar(len(objects), shown=bar) as advance:
            self._compile_all(objects, whole, advance)
        if not self._failures:
            for binary in composite:
                self._link(binary)
        if self._failures:
            raise CompileError(sorted(self._failures.values()))
        return self._made

    def _compile_all(
        self, objects: list[ObjectFile], whole: dict[str, Binary], advance: Callable[[str], None]
    ) -> None:
        def step(part: ObjectFile) -> None:
            if part.source.path not in self._failures and self._compile(part):
                if part.key in whole:
                    self._link(whole[part.key])
                else:
                    self._cache.put(part.key, self._object_path(part).read_bytes())
            advance(Path(part.source.path).stem)

        by_source: dict[SourceFile, list[ObjectFile]] = {}
        for part in sorted(objects, key=lambda part: -len(part.source.data)):
            by_source.setdefault(part.source, []).append(part)
        pool = ThreadPoolExecutor(self._jobs)
        futures: list[Future[None]] = []
        try:
            for source in self._as_c(list(by_source)):
                futures += [pool.submit(step, part) for part in by_source[source]]
            for future in futures:
                future.result()
        finally:
            pool.shutdown(cancel_futures=True)

    def _as_c(self, sources: list[SourceFile]) -> Iterator[SourceFile]:
        """Each source once its C is in the folder, or has failed."""
        waiting: dict[Translation, SourceFile] = {}
        for source in sources:
            translation = self._translation(source)
            if not source.module:
                yield source
            elif (c_text := self._cache.get(source.translation_key)) is not None:
                files.write(translation.output, c_text)
                yield source
            else:
                files.write(self._folder / source.path, source.data)
                waiting[translation] = source
        with closing(run_all(translate, list(waiting), self._jobs)) as results:
            for translation, said in results:
                source = waiting[translation]
                if said is None:
                    self._cache.put(source.translation_key, translation.output.read_bytes())
                else:
                    self._fail(source, "Cython", said)
                yield source

    def _compile(self, part: ObjectFile) -> bool:
        source = part.source
        c_path = self._translation(source).output if source.module else self._folder / source.path
        includes = [f"-I{self._folder / name}" for name in (*part.includes, *self._python_includes)]
        neutral_paths = f"-ffile-prefix-map={self._folder}/="
        output = ["-c", str(c_path), "-o", str(self._object_path(part))]
        said = self._toolchain.run([*includes, *part.flags, neutral_paths, *output])
        if said is not None:
            self._fail(source, "the C compiler", said, c_path.read_text("utf-8", "replace"))
        return said is None

    def _link(self, binary: Binary) -> None:
        output = self._folder / f"{binary.key}.so"
        inputs = [str(self._object_path(part)) for part in binary.objects]
        said = self._toolchain.run([*inputs, *self._toolchain.link_flags(), "-o", str(output)])
        if said is None:
            self._made[binary.key] = output.read_bytes()
            self._cache.put(binary.key, self._made[binary.key])
        else:
            self._fail(binary.objects[0].source, "the linker", said)

    def _restore(self, part: ObjectFile) -> bool:
        data = self._cache.get(part.key)
        if data is not None:
            self._object_path(part).write_bytes(data)
        return data is not None

    def _fail(self, source: SourceFile, tool: str, said: str, c_text: str = "") -> None:
        said = said.replace(f"{self._folder}/", "")
        self._failures.setdefault(source.path, ToolFailure(source.path, tool, said, c_text))

    def _translation(self, source: SourceFile) -> Translation:
        return Translation(self._folder, source.path, source.module)

    def _object_path(self, part: ObjectFile) -> Path:
        return self._folder / f"{part.key}.o"


@contextmanager
def _progress_bar(total: int, *, shown: bool) -> Iterator[Callable[[str], None]]:
    """For terminals only. Gives a function to call, from any thread, with each step's name."""
    if not (shown and total and sys.stderr.isatty()):
        yield lambda name: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("Compiling"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(file=sys.stderr),
        transient=True,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda name: bar.update(task, advance=1, description=name)
