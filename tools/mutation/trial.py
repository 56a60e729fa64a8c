"""Runs an op's generated cases on one mutant, in a child process, up to the first failure."""

from __future__ import annotations

import contextlib
import multiprocessing
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Literal, NamedTuple
from unittest import mock

import opgen
from opgen import compiler
from opgen.build.translate import Translation, translate
from opgen.errors import SpecError
from opgen.graph.gradients import rules
from opgen.graph.operations import OPERATIONS
from opgen.graph.versions import Analysis
from opgen.runtime.op import op_of
from opgen.spec.model import Spec
from opgen.testing import Suite
from opgen.testing.case import Case
from opgen.testing.cases.catalogue import Group
from opgen.testing.definition import Definition, define
from opgen.testing.oracle.explain import Failure, Finding
from tools.mutation.building import Builder, CannotBuild, Kernels, Unaffected
from tools.mutation.mutants import Mutant, backward_mutants_of, faults_of, mutants_of

_TIMEOUT = 600  # seconds
_BRIEF_GROUPS = 6


class Outcome(NamedTuple):
    """A mutant is `void` if the compiler refuses it, or gives it the original's very code."""

    verdict: Literal["caught", "survived", "void", "error"]
    detail: str


class _QuickSuite(Suite):
    """The generated suite on one ISA, without shrinking, and without calls that cannot differ."""

    def __init__(
        self, op: Callable[..., Any], definition: Definition, builder: Builder | None = None
    ) -> None:
        super().__init__(op, reference=definition.reference)
        # The cases follow from the true signature, whatever the mutant's is.
        self._definition = definition
        self._catalogue = type(self._catalogue)(definition)
        self._builder = builder
        self.judged = 0

    def _other_isas(self) -> list[str]:
        return []

    def _failure(self, name: str, case: Case, conditions: Any, findings: list[Finding]) -> Failure:
        return Failure(name, case.summary(), tuple(findings))

    def _check_all(self, name: str, cases: Iterable[Case]) -> int:
        builder = self._builder
        for case in cases:
            if not builder or not builder.keeps_signature or builder.affects(case.call):
                with contextlib.suppress(Unaffected):
                    self.judged += super()._check_all(name, [case])
        return 1

    def _seems_affected(self, group: Group) -> bool:
        builder, first = self._builder, next(self._catalogue.cases(group))
        return not builder or not builder.keeps_signature or builder.affects(first.call)

    def tests(self, is_brief: bool) -> Iterator[tuple[str, Any]]:
        """Each as a method's name and its argument, with the likeliest to fail first."""
        yield from (("check_example", number) for number in self.examples())
        yield from (("check_case", number) for number in self.cases())
        yield from (("check_special_case", number) for number in self.special_cases())

        def is_unusual(group: Group) -> tuple[bool, bool]:
            return group.variant.arch != "cpu", "float32" not in str(group)

        later, taken = [], 0
        for group in sorted(self.groups(), key=is_unusual):
            if is_brief and taken == _BRIEF_GROUPS:
                return
            if self._seems_affected(group):
                taken += 1
                yield "check_group", group
            elif not is_brief:
                later.append(group)
        yield from (("check_group", group) for group in later)


class Subject:
    """An op or its backward op, with what its mutants share."""

    def __init__(self, path: Path, library: Mapping[str, Spec], is_backward: bool = False) -> None:
        self.path, self.library, self.spec = path, library, library[path.stem]
        self.is_backward = is_backward
        with mock.patch.object(rules, "passed_on", wraps=rules.passed_on) as applied:
            analysis = self._analysed(self.spec)
        self._primitives = {call.args[1].operation.name for call in applied.call_args_list}
        self.kernels = Kernels(analysis)
        self.definition = define(analysis.signature, self.spec.checks)

    def mutants(self, seed: int) -> list[Mutant]:
        if self.is_backward:
            return backward_mutants_of(self.spec, self._primitives, seed)
        return [*faults_of(self.spec), *mutants_of(self.spec, seed)]

    def _analysed(self, spec: Spec, rule: tuple[str, str] | None = None) -> Analysis:
        if not self.is_backward:
            return compiler.analyse(spec, self.library)
        wrong = {rule[0]: OPERATIONS[rule[0]]._replace(derivative=rule[1])} if rule else {}
        with mock.patch.dict(OPERATIONS, wrong):
            return compiler.analyse_all(spec, self.library)[1]

    def _true_op(self) -> Callable[..., Any]:
        op = getattr(opgen.ops, self.spec.name, None)
        fresh = compiler.compile_spec(self.spec, self.library, "opgen", f"specs/{self.path.name}")
        if not op or op_of(op).built.table.digest != fresh.digest:
            op = opgen.load(self.path)
        return (self.is_backward and op_of(op).backward) or op

    def _failed(self, method: str, argument: Any) -> Outcome:
        """A failure proves nothing unless the true op passes that test."""
        test = f"{method.removeprefix('check_')} {argument}"
        try:
            getattr(_QuickSuite(self._true_op(), self.definition), method)(argument)
        except AssertionError:
            return Outcome("error", f"{test} fails without the mutant too")
        return Outcome("caught", test)

    def _judge(self, mutant: Mutant, folder: Path, is_brief: bool) -> Outcome:
        own = self.kernels
        if not mutant.fault:
            try:
                own = Kernels(self._analysed(mutant.spec, mutant.rule))
            except SpecError:
                return Outcome("void", "the compiler refuses it")
            if own.whole[:2] == self.kernels.whole[:2]:
                return Outcome("void", "it compiles to the same code")
        builder = Builder(self.kernels, own, mutant.fault, folder, is_brief)
        op = builder.function()
        if self.is_backward:
            op_of(op).forward = op_of(self._true_op()).forward
        suite = _QuickSuite(op, self.definition, builder)
        for method, argument in suite.tests(is_brief):
            try:
                getattr(suite, method)(argument)
            except Unaffected:
                continue
            except AssertionError:
                return self._failed(method, argument)
        return Outcome("survived", f"{suite.judged} cases on {len(builder.codes)} kernels")

    def _report(self, mutant: Mutant, folder: Path, is_brief: bool, pipe: Connection) -> None:
        try:
            pipe.send(self._judge(mutant, folder, is_brief))
        except (Exception, CannotBuild) as error:
            pipe.send(Outcome("error", f"{type(error).__name__}: {str(error)[:400]}"))

    def trial(self, mutant: Mutant, is_brief: bool = False) -> Outcome:
        """A brief trial is for a mutant that is known to be equivalent: it runs a sample."""
        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe(duplex=False)
        with ours, tempfile.TemporaryDirectory(prefix="opgen-mutant-") as folder:
            arguments = mutant, Path(folder), is_brief, theirs
            child = context.Process(target=self._report, args=arguments)
            child.start()
            theirs.close()
            try:
                return ours.recv() if ours.poll(_TIMEOUT) else Outcome("error", "out of time")
            except EOFError:
                child.join()
                if mutant.spec.kernel and (child.exitcode or 0) < 0:
                    return Outcome("caught", "it crashed")
                return Outcome("error", f"the trial ended with status {child.exitcode}")
            finally:
                child.kill()
                child.join()


def warm_up() -> None:
    """Cython's first run in a process is slow. After this, each child inherits a ready one."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "empty.pyx").write_text("cdef int number = 1\nNUMBER = number\n")
        translate(Translation(Path(folder), "empty.pyx", "empty"))
