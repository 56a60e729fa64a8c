"""The specs that a body may call, read only when they are asked for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from opgen.archs import Arch
from opgen.build.files import key_of
from opgen.errors import Place, Problem, SpecError
from opgen.project import BUILT_IN_SPECS, Project, find_project, shown, spec_files

if TYPE_CHECKING:
    from opgen.spec.model import Spec

# Past the reader's limit, so that it refuses a huge file without our reading all of it.
_MOST_BYTES_READ = 2**24


class Library(Mapping[str, "Spec"]):
    """Specs by name: the first of `paths` with that name, else the built-in one.

    Each file is read once, so what is hashed is what is compiled. `asked` collects the names
    that were looked up, found or not: a result depends on those specs and on no others.
    """

    def __init__(self, paths: Iterable[Path] = (), archs: tuple[Arch, ...] = ()) -> None:
        self.archs = archs
        self.needs_tests = True
        self.asked: set[str] = set()
        self.paths: dict[str, Path] = {}
        for path in (*paths, *spec_files(BUILT_IN_SPECS)):
            self.paths.setdefault(path.stem, path)
        self._data: dict[str, bytes] = {}
        self._specs: dict[str, Spec] = {}

    @classmethod
    def of_project(cls, project: Project | None) -> Library:
        return cls(spec_files(project.specs), project.archs) if project else cls()

    @classmethod
    def around(cls, path: Path) -> Library:
        """One file, the specs beside it, and those of the project that it lies in."""
        project = find_project(path.parent)
        further = spec_files(project.specs) if project else []
        return cls([path, *spec_files(path.parent), *further], project.archs if project else ())

    @classmethod
    def of_text(cls, name: str, data: bytes) -> Library:
        """One spec that is in no file. Messages give `<name>` as its path."""
        library = cls()
        library.paths[name], library._data[name] = Path(f"<{name}>"), data
        return library

    def __getitem__(self, name: str) -> Spec:
        from opgen.spec.reader import parse_spec

        self.asked.add(name)
        if name not in self._specs:
            path = self.paths[name]
            archs = () if path.parent == BUILT_IN_SPECS else self.archs
            data = self._read(name)
            self._specs[name] = parse_spec(data, name, shown(path), archs, self.needs_tests)
        return self._specs[name]

    def __contains__(self, name: object) -> bool:
        self.asked.add(str(name))
        return name in self.paths

    def __iter__(self) -> Iterator[str]:
        return iter(self.paths)

    def __len__(self) -> int:
        return len(self.paths)

    def fingerprint(self, name: str) -> str:
        """A hash of a spec's bytes; empty if there is no such spec."""
        return key_of(self._read(name)) if name in self.paths else ""

    def _read(self, name: str) -> bytes:
        if name not in self._data:
            try:
                with self.paths[name].open("rb") as file:
                    self._data[name] = file.read(_MOST_BYTES_READ)
            except OSError as error:
                place = Place(shown(self.paths[name]))
                raise SpecError([Problem(place, f"cannot read it: {error.strerror}")]) from None
        return self._data[name]
