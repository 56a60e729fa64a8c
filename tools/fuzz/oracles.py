"""What must hold whatever the input: the outcome is a result, or our own error with its place.

Each function raises AssertionError, or lets a foreign exception through, where it does not.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import dataclasses
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from unittest import mock

from opgen import compiler
from opgen.emit.wrapper import render_wrapper
from opgen.errors import ConformanceError, Problem, SpecError
from opgen.spec.model import Spec
from opgen.spec.reader import parse_spec_partly
from opgen.testing.conformance import exchange
from opgen.testing.conformance.options import Options
from opgen.testing.conformance.report import Report
from opgen.testing.definition import Definition

SOURCE = "op.yaml"


@contextlib.contextmanager
def running_no_text() -> Iterator[None]:
    """Imports, Jinja and dataclasses run text of their own, so only opgen's calls are refused."""

    def guarded(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(code: Any, *scopes: Any) -> Any:
            caller = sys._getframe(1)
            assert caller.f_globals.get("__name__", "").split(".")[0] != "opgen", f"ran {code!r}"
            return function(code, *(scopes or (caller.f_globals, caller.f_locals)))

        return call

    with mock.patch.multiple(builtins, eval=guarded(eval), exec=guarded(exec)):
        yield


def check_places(problems: Iterable[Problem], text: str | None = None) -> None:
    """Each problem has a cause, can be printed, and points into its line of `text`."""
    for problem in problems:
        place = problem.place
        assert problem.cause, problem
        assert place.line >= 1, problem
        assert 1 <= place.column <= len(place.text) + 1, problem
        assert str(problem).encode().startswith(f"{place.path}:".encode())
        if text is not None and place.path == SOURCE and place.text:
            assert place.text == text.split("\n")[place.line - 1], problem


def read(data: bytes, library: Mapping[str, Spec] | None = None) -> Spec | None:
    """The spec in these bytes, or None if it has faults.

    Given a library, the bodies of a faulty spec are checked too, as `opgen check` does.
    """
    with running_no_text():
        spec, problems = parse_spec_partly(data, "op", SOURCE)
        assert spec is not None or problems
        assert all(problem.place.path == SOURCE for problem in problems)
        try:
            if spec and problems and library is not None:
                compiler.analyse(spec, library)
        except SpecError as error:
            problems += error.problems
    check_places(problems)
    return None if problems else spec


def translate(
    spec: Spec, library: Mapping[str, Spec], text: str | None = None
) -> compiler.Compiled | None:
    """The spec's files, or None if it is refused. `text` is what the spec was read from."""
    try:
        with running_no_text():
            compiled = compiler.compile_spec(spec, library, "ops", SOURCE)
    except SpecError as error:
        assert error.problems
        check_places(error.problems, text)
        return None
    for name, source in compiled.files.items():
        data = source.encode()
        if name.endswith(".py"):
            compile(data, name, "exec")
    undocumented = render_wrapper(dataclasses.replace(spec, doc=""), compiled.signature, SOURCE)
    assert without_strings(compiled.files[f"ops/_{spec.name}.py"]) == without_strings(undocumented)
    return compiled


def without_strings(source: str) -> str:
    """What Python code does, whatever its strings and comments say."""
    tree = ast.parse(source.encode())
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = ""
    return ast.dump(tree)


def judge(definition: Definition, folder: Path, manifest: bytes) -> Report:
    """Judges a copy of an exported folder by its own results, under another manifest."""
    (folder / "manifest.json").write_bytes(manifest)
    folders = folder, folder / "expected"
    return exchange.judge_files(definition, definition.name, folders, Options(), lambda *_: None)


def check_manifest(definition: Definition, folder: Path, manifest: bytes) -> None:
    try:
        report = judge(definition, folder, manifest)
    except ConformanceError as error:
        assert str(error)
        return
    assert str(report)
    assert report.to_junit()
    assert json.loads(report.to_json())["ok"] == report.ok
