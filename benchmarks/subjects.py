"""The ops to be timed: each one's function, peers and typical arguments."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

import opgen
from opgen.project import BUILT_IN_SPECS, read_project, spec_files
from opgen.runtime.op import signature_of
from opgen.signature.model import Signature
from opgen.spec.reader import read_spec

_KEYS = (
    *("attrs", "inputs", "by_dtype", "variants", "scalars", "large", "simple", "streamed"),
    *("sizes", "leading", "grows", "peers", "random", "compared"),
)
# The files in peers/. Each gives further code for the library's ops.
_LANGUAGES = ("onnx", "openvino", "torchao", "gguf")


class BenchmarkError(Exception):
    """A run that cannot be made."""


class Subject(NamedTuple):
    path: Path
    signature: Signature
    peers: Mapping[str, tuple[str, ...]]  # for each language, one or more forms of the op
    domain: Mapping[str, tuple[float, float]]
    arguments: Mapping[str, Any]  # its entry in arguments.yaml
    ranges: Mapping[str, tuple[str, str]] = {}  # the domains that are expressions over sizes


@functools.cache
def function_of(path: Path) -> Callable[..., Any]:
    built_in = getattr(opgen.ops, path.stem, None) if path.parent == BUILT_IN_SPECS else None
    return built_in or opgen.load(path)


def read_arguments(path: Path) -> dict[str, Any]:
    try:
        entries = (yaml.safe_load(path.read_text()) if path.exists() else None) or {}
    except yaml.YAMLError as error:
        raise BenchmarkError(f"{path}: {error}") from None
    if not isinstance(entries, dict):
        raise BenchmarkError(f"{path} must map the names of ops to their entries")
    for op, entry in entries.items():
        if not isinstance(entry, dict) or entry.keys() - set(_KEYS):
            raise BenchmarkError(f"{path}: the keys under {op} must be among {', '.join(_KEYS)}")
    return entries


@functools.cache
def further_peers() -> dict[str, dict[str, Any]]:
    folder = Path(__file__).with_name("peers")
    return {name: yaml.safe_load((folder / f"{name}.yaml").read_text()) for name in _LANGUAGES}


def find_subjects(names: Sequence[str], folder: Path | None = None) -> list[Subject]:
    """The named ops, or all, of the project in `folder` or else of the library."""
    project = read_project(folder.resolve()) if folder else None
    if folder and not project:
        raise BenchmarkError(f"{folder} has no pyproject.toml with a [tool.opgen] table")
    own = project if project and not project.is_opgen else None
    paths = {path.stem: path for path in spec_files(own.specs if own else BUILT_IN_SPECS)}
    if unknown := [name for name in names if name not in paths]:
        raise BenchmarkError(f"unknown op {unknown[0]!r}; the ops are {', '.join(paths)}")
    data = own.root / "benchmarks.yaml" if own else Path(__file__).with_name("arguments.yaml")
    arguments = read_arguments(data)
    subjects = []
    for name in names or paths:
        checks = read_spec(paths[name], own.archs if own else ()).checks
        signature = signature_of(function_of(paths[name]))
        entry = arguments.get(name, {})
        kept = {} if own else {k: ops[name] for k, ops in further_peers().items() if name in ops}
        peers = {
            language: (code,) if isinstance(code, str) else tuple(code)
            for language, code in {**checks.peers, **kept, **entry.get("peers", {})}.items()
        }
        subjects.append(Subject(paths[name], signature, peers, checks.domain, entry, checks.ranges))
    return subjects
