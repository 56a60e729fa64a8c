"""Conformance runs from Python and from pytest."""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable, Sequence
from typing import Any, TypedDict, Unpack

from opgen.testing.compare import Looseness
from opgen.testing.conformance import Run, Step, execute
from opgen.testing.definition import ConformanceError, Definition
from opgen.testing.implementation import Implementation, label
from opgen.testing.report import Report
from opgen.testing.selection import Options, read_dtype

Op = str | os.PathLike[str] | Callable[..., Any]


class Settings(TypedDict, total=False):
    """The options of `opgen conform`, and `isolate=False` to do without the child process."""

    dtype: Any  # one, or a list
    arch: str
    seed: int
    max_size: int | None
    case: str
    out: bool
    refusals: bool
    timeout: float
    time_limit: float | None
    ulp: float
    rtol: float
    atol: float
    mismatches: float
    isolate: bool


def make_options(settings: Settings) -> Options:
    given: dict[str, Any] = {k: v for k, v in settings.items() if v is not None and k != "isolate"}
    if unknown := sorted(settings.keys() - Settings.__annotations__.keys()):
        known = ", ".join(Settings.__annotations__)
        raise ConformanceError(f"unknown option {unknown[0]!r}; the options are {known}")
    dtypes = given.pop("dtype", [])
    dtypes = dtypes if type(dtypes) in (list, tuple) else [dtypes]
    looseness = Looseness(**{name: given.pop(name) for name in Looseness._fields if name in given})
    return Options(tuple(map(read_dtype, dtypes)), looseness=looseness, **given)


def _find(op: Op) -> tuple[Definition, str]:
    """Finding and analysing a spec is the command line's work, so it is not imported till now."""
    word = op.__name__ if callable(op) else os.fspath(op)
    definition: Definition = importlib.import_module("opgen.cli.conform").find_definition(word)
    return definition, word


def _run(op: Op, implementation: Implementation, settings: Settings) -> Run:
    if not isinstance(implementation, str) and not callable(implementation):
        raise ConformanceError(f'expected a callable or "module:function", got {implementation!r}')
    isolate = settings.get("isolate", True)
    return Run(*_find(op), implementation, make_options(settings), isolate=isolate)


def conform(
    op: Op | Sequence[Op], implementation: Implementation, **settings: Unpack[Settings]
) -> Report:
    """Judges an implementation by an op's spec, as `opgen conform` does.

    `op` is an op's name or the path of its spec. `implementation` is a callable,
    "module:function", "numpy" or "torch".
    """
    ops = list(op) if isinstance(op, list | tuple) else [op]
    if not ops:
        raise ConformanceError("name at least one op")
    return execute([_run(one, implementation, settings) for one in ops])  # type: ignore[arg-type]


def conformance_tests(
    op: Op, implementation: Implementation, **settings: Unpack[Settings]
) -> Callable[..., None]:
    """A pytest test with one item for each group of cases. Assign it to a name `test_...`."""
    import pytest

    run = _run(op, implementation, settings)
    steps = [step for step in run.steps() if step.has_cases()]

    @pytest.mark.parametrize("step", steps or [None], ids=lambda s: s.name if s else "no-case")
    def test(step: Step | None, request: pytest.FixtureRequest) -> None:
        if step is None:
            pytest.fail(run.obstacle() or "no case matches the options", pytrace=False)
        request.config.add_cleanup(run.close)
        report = Report(label(implementation), [run.definition.name], run.options)
        step.run(report)
        if report.failed:
            pytest.fail(str(report), pytrace=False)
        if not report.passed:
            pytest.skip("the implementation supports none of these cases")

    return test
