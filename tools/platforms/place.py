"""A copy of the checkout to build in, so that the checkout keeps its own build."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / ".nox" / "platforms"

_LEFT_OUT = shutil.ignore_patterns(".*", "__pycache__", "_compiled", "*.so")
_FOLDERS = ("opgen", "specs", "generated", "tests", "tools", "docs", "examples")
_FILES = ("pyproject.toml", "README.md", "LICENSE", "MANIFEST.in")
# What a developer has set for their own build would change what is being checked.
_NOT_INHERITED = ("CC", "CFLAGS", "CPPFLAGS", "LDFLAGS", "OPGEN_BUILD_ISAS", "OPGEN_ISA")

Words = Sequence[str | Path]


class CheckError(Exception):
    """A check failed, or could not be made."""


def require(program: str, remedy: str) -> str:
    found = shutil.which(program)
    if found is None:
        raise CheckError(f"{program} was not found; {remedy}")
    return found


def run(
    *command: str | Path,
    folder: Path = ROOT,
    variables: Mapping[str, str] | None = None,
    capture: bool = False,
) -> str:
    words = list(map(str, command))
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    environment = {**inherited, "PYTHONPATH": "", **(variables or {})}
    output = subprocess.PIPE if capture else None
    done = subprocess.run(words, cwd=folder, env=environment, stdout=output, text=True)
    if done.returncode:
        raise CheckError(f"status {done.returncode} in {folder} from: {shlex.join(words)[:400]}")
    return done.stdout or ""


def requirements(*, oldest: bool = False) -> list[str]:
    """opgen's dependencies, as declared or each at its lower bound."""
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    return [re.sub(">=", "==", one) if oldest else one for one in declared]


def make_environment(name: str, python: str, packages: Sequence[str]) -> Path:
    """The Python of a virtual environment that holds these packages, and no torch."""
    folder = WORK / "environments" / name
    own = folder / "bin" / "python"
    if not own.exists():
        run(python, "-m", "venv", folder)
    run(own, "-m", "pip", "install", "-q", "--disable-pip-version-check", "--upgrade", *packages)
    return own


@dataclass
class Place:
    folder: Path
    python: Words = (sys.executable,)
    variables: dict[str, str] = field(default_factory=dict)

    @classmethod
    def fresh(cls, name: str, python: Words = (sys.executable,), **variables: str) -> Place:
        folder = WORK / name
        shutil.rmtree(folder, ignore_errors=True)
        for part in _FOLDERS:
            shutil.copytree(ROOT / part, folder / part, ignore=_LEFT_OUT)
        for part in _FILES:
            shutil.copy(ROOT / part, folder)
        return cls(folder, python, {"PYTHONPATH": str(folder), **variables})

    def run(self, *arguments: str | Path, capture: bool = False, **variables: str) -> str:
        """Runs this place's Python."""
        own = self.variables | variables
        return run(*self.python, *arguments, folder=self.folder, variables=own, capture=capture)

    def build(self, ops: Sequence[str], jobs: int, **variables: str) -> None:
        self.run("-m", "opgen", "build", *ops, f"-j{jobs}", capture=False, **variables)
