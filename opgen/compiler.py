"""Specs in, text out. Nothing here writes a file or runs a spec's code.

spec/ reads ─ frontend/ types ─ graph/ ─┬─ cpu/module.py     kernels/<op>.pyx
                                        ├─ emit/wrapper.py   ops/
           (signature and `test:` only) ┴─ emit/tests.py     tests/test_<op>.py
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from opgen.cpu.module import render_module
from opgen.emit.describe import describe
from opgen.emit.tests import render_tests
from opgen.emit.wrapper import render_index, render_table, render_wrapper
from opgen.errors import Place, Problem, SpecError
from opgen.frontend import analyse, analyse_backward
from opgen.graph.versions import Analysis
from opgen.signature.model import Signature, backward_name
from opgen.spec.model import Spec

__all__ = ["Compiled", "analyse", "analyse_all", "compile_index", "compile_spec", "describe"]


class Compiled(NamedTuple):
    files: dict[str, str]  # by their paths under generated/
    digest: str  # of the kernel
    signature: Signature
    callees: tuple[str, ...]  # the ops that were inlined
    spec_lines: Mapping[int, Place]  # for each line of the kernel that is inline Cython
    backward: Compiled | None = None


def analyse_all(spec: Spec, library: Mapping[str, Spec]) -> list[Analysis]:
    """The op, and then its backward op if it has `grad`."""
    forward = analyse(spec, library)
    if not spec.signature.grad:
        return [forward]
    name = backward_name(spec.name)
    if name in library:
        cause = f"`grad` makes the op {name}, and there is a spec of that name already"
        raise SpecError(
            [Problem(spec.place("grad"), cause, "rename one, or move it into `backward`")]
        )
    return [forward, analyse_backward(forward, library)]


def compile_spec(spec: Spec, library: Mapping[str, Spec], package: str, source: str) -> Compiled:
    """One op's files. Its body may call the ops in `library`; headers name it as `source`."""
    forward, *more = (_compiled(own, package, source) for own in analyse_all(spec, library))
    return forward._replace(backward=more[0]) if more else forward


def _compiled(analysis: Analysis, package: str, source: str) -> Compiled:
    spec, signature, name = analysis.spec, analysis.signature, analysis.signature.name
    kernel = render_module(analysis, source)
    files = {
        f"kernels/{name}.pyx": kernel.text,
        f"ops/_{name}.py": render_wrapper(spec, signature, source),
        f"ops/_tables/{name}.py": render_table(kernel.table, source),
        f"tests/test_{name}.py": render_tests(signature, spec.checks, package, source),
    }
    callees = tuple(dict.fromkeys(callee.name for callee in analysis.callees))
    return Compiled(files, kernel.table.digest, signature, callees, kernel.spec_lines)


def compile_index(names: Sequence[str], package: str) -> dict[str, str]:
    """The files that depend only on which ops there are."""
    return render_index(names, package)
