"""Judges other implementations of an op, from Python and from pytest."""

import math
import os
import time
from collections.abc import Callable, Sequence
from typing import Unpack

from opgen import compiler
from opgen.build.lookup import find_op
from opgen.errors import ConformanceError, UsageError
from opgen.signature.backward import backward_signature
from opgen.testing.conformance.implementation import Implementation, label
from opgen.testing.conformance.options import Settings, make_options
from opgen.testing.conformance.report import Report
from opgen.testing.conformance.runs import Run, execute
from opgen.testing.conformance.selection import Batch
from opgen.testing.definition import Definition, define

__all__ = ["ConformanceError", "Report", "conform", "conformance_tests"]

_Op = str | os.PathLike[str]


def find_definition(word: str) -> Definition:
    """The op is analysed but not built, so no C compiler is needed."""
    try:
        name, library, is_backward = find_op(word)
    except UsageError as error:
        raise ConformanceError(str(error)) from None
    signature = compiler.analyse(library[name], library).signature
    signature = backward_signature(signature) if is_backward else signature
    return define(signature, library[name].checks, conforming=True)


def _run(op: _Op, implementation: Implementation, settings: Settings) -> Run:
    if not isinstance(op, str | os.PathLike):
        raise ConformanceError(f"expected an op's name or the path of its spec, got {op!r}")
    if not isinstance(implementation, str) and not callable(implementation):
        raise ConformanceError(f'expected a callable or "module:function", got {implementation!r}')
    word, options, isolate = os.fspath(op), make_options(settings), settings.get("isolate", True)
    return Run(find_definition(word), word, implementation, options, isolate=isolate)


def conform(
    op: _Op | Sequence[_Op], implementation: Implementation, **settings: Unpack[Settings]
) -> Report:
    """Judges an implementation by an op's spec, as `opgen conform` does.

    `op` is an op's name or the path of its spec, or a list of them. `implementation` is a callable,
    "module:function", "numpy", "torch" or "jax".
    """
    ops = list(op) if isinstance(op, list | tuple) else [op]
    if not ops:
        raise ConformanceError("name at least one op")
    return execute([_run(one, implementation, settings) for one in ops])  # type: ignore[arg-type]


def conformance_tests(
    op: _Op, implementation: Implementation, **settings: Unpack[Settings]
) -> Callable[..., None]:
    """A pytest test with one item for each group of cases. Assign it to a name `test_...`.

    A last item, `any-case`, fails if the implementation supports too little to be judged.
    """
    import pytest

    from opgen.testing import brevity

    run = _run(op, implementation, settings)
    steps = [step for step in run.steps() if run.selection.has_cases(step)]
    seconds_left = run.options.time_limit or math.inf
    reports: dict[str, Report] = {}

    def take(step: Batch) -> Report:
        nonlocal seconds_left
        report = Report(label(implementation), [run.definition.name], run.options)
        reports[step.name] = report
        run.deadline = time.monotonic() + seconds_left
        run.take(step, report)
        seconds_left = run.deadline - time.monotonic()
        return report

    @pytest.mark.parametrize("step", [*steps, None], ids=lambda s: s.name if s else "any-case")
    def test(step: Batch | None, request: pytest.FixtureRequest) -> None:
        request.config.add_cleanup(run.close)
        brevity.install(request.config)
        if step is not None:
            report = take(step)
            if report.failed or report.unfinished:
                lines = [report.details(), *report.unfinished.values(), report.verdict()]
                pytest.fail("\n".join(filter(None, lines)), pytrace=False)
            if not report.passed:
                pytest.skip("the implementation supports none of these cases in full")
            return
        if not steps:
            pytest.fail(run.obstacle() or "no case matches the options", pytrace=False)
        # The other items may have been deselected, or have run in other processes.
        whole = Report(label(implementation), [run.definition.name], run.options)
        for other in run.steps():
            whole.absorb(reports[other.name] if other.name in reports else take(other))
        whole.trivial[run.definition.name] = run.weights.triviality()
        print(whole.counts())  # pytest shows it if this item fails, or under -rP
        brevity.note(request, f"{run.definition.name} by {whole.implementation}: {whole.verdict()}")
        if problem := whole.gaps(run.definition.name).get("any case"):
            pytest.fail(problem, pytrace=False)

    return test
