"""What a generated test file calls."""

import itertools
import os
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from opgen.errors import ChecksError, OpError
from opgen.runtime import settings
from opgen.runtime.op import signature_of
from opgen.spec.model import BackwardChecks, Bounds, Checks, Tolerance
from opgen.testing.case import Case
from opgen.testing.cases import notation
from opgen.testing.cases.catalogue import Catalogue, Group
from opgen.testing.cases.shrink import shrink
from opgen.testing.definition import define
from opgen.testing.layouts import Layout, Reply, perform
from opgen.testing.oracle import explain
from opgen.testing.oracle.explain import Failure, Finding
from opgen.testing.oracle.reference import Expected, canonical, expect
from opgen.testing.rounding import decode

_THREADED_FROM = 100_000  # elements
_SAMPLED_SPECIALS = 16  # calls that reach a special case


def _is_full() -> bool:
    return os.environ.get("OPGEN_TEST_FULL") == "1"


def _is_sampled() -> bool:
    return os.environ.get("OPGEN_TEST_SAMPLE") == "1" and not _is_full()


class _Conditions(NamedTuple):
    layout: Layout
    isa: str = ""
    threads: int = 0

    def __str__(self) -> str:
        words = [str(self.layout)] * (self.layout != Layout())
        words += [f"ISA {self.isa}"] * bool(self.isa)
        return ", ".join(words + [f"{self.threads} threads"] * bool(self.threads))

    @property
    def kind(self) -> str:
        return f"one {'ISA' if self.isa else 'thread count' if self.threads else 'layout'} only"

    @contextmanager
    def in_force(self) -> Iterator[None]:
        isa = settings.using_isa(self.isa) if self.isa else nullcontext()
        with isa, settings.using_threads(self.threads) if self.threads else nullcontext():
            yield


class Suite:
    """The tests of one compiled op, from its signature and the `test:` block of its spec.

    Each `check` method raises AssertionError with an explanation.
    """

    def __init__(
        self,
        op: Callable[..., Any],
        *,
        reference: str,
        canonical: str = "",
        examples: Sequence[str] = (),
        domain: Mapping[str, Bounds] | None = None,
        ranges: Mapping[str, tuple[str, str]] | None = None,
        generate: str = "",
        tolerances: Sequence[Mapping[str, Any]] = (),
        cases: Sequence[str] = (),
        backward: Mapping[str, Any] | None = None,
    ) -> None:
        """A backward op is given its forward op's block."""
        self._op = op
        own = dict(backward or {})
        own["tolerances"] = tuple(Tolerance(**entry) for entry in own.get("tolerances", ()))
        checks = Checks(
            reference,
            tuple(examples),
            domain or {},
            tuple(Tolerance(**entry) for entry in tolerances),
            tuple(cases),
            ranges=ranges or {},
            generate=generate,
            canonical=canonical,
            backward=BackwardChecks(**own),
        )
        self._definition = define(signature_of(op), checks)
        self._catalogue = Catalogue(self._definition, int(os.environ.get("OPGEN_TEST_SEED", "0")))

    def examples(self) -> range:
        return range(1, len(self._definition.examples) + 1)

    def cases(self) -> range:
        return range(1, len(self._catalogue.definition.cases) + 1)

    def special_cases(self) -> range:
        return range(1, len(self._catalogue.signature.specials) + 1)

    def groups(self) -> list[Group]:
        """Each is named arch-dtypes-enums-family."""
        if _is_full():
            return self._catalogue.all_groups()
        return self._catalogue.sample() if _is_sampled() else self._catalogue.groups()

    def refusals(self) -> list[str]:
        return self._catalogue.refusal_groups()

    def check_example(self, number: int) -> None:
        __tracebackhide__ = True
        source = self._definition.examples[number - 1]
        for isa in ("", *self._other_isas()):
            with _Conditions(Layout(), isa).in_force():
                problem = notation.Example(self._definition, self._watched).check(source)
            if problem:
                raise AssertionError(f"{source}\n  {problem}" + f" (ISA {isa})" * bool(isa))

    def check_case(self, number: int) -> None:
        __tracebackhide__ = True
        written = self._catalogue.definition
        if self._definition.forward:  # a call on integers has no gradient
            cases = notation.readable_cases(written, written.cases[number - 1 : number])
        else:
            cases = [notation.read_case(written, written.cases[number - 1])]
        self._check_all(f"case{number}", self._catalogue.completed(cases, number))

    def check_special_case(self, number: int) -> None:
        __tracebackhide__ = True
        catalogue, special = self._catalogue, number - 1
        most = _SAMPLED_SPECIALS if _is_sampled() else None
        cases = itertools.islice(catalogue.special_cases(special), most)
        count = self._check_all(f"special{number}", cases)
        if not count and not catalogue.backward and not catalogue.is_written_for(special):
            when = self._definition.signature.specials[special].when.strip()
            raise ChecksError(
                f"no test reaches the special case `{when}`; add a call that does to `test.cases`"
            )

    def check_group(self, group: Group) -> None:
        __tracebackhide__ = True
        dropped: list[str] = []
        self._check_all(str(group), self._catalogue.cases(group, dropped))
        if "PYTEST_CURRENT_TEST" in os.environ:  # pytest keeps it for the test's report
            for call in dict.fromkeys(dropped):
                print(f"dropped {call}")

    def check_refusals(self, group: str) -> None:
        __tracebackhide__ = True
        for refusal in self._catalogue.refusals(group):
            findings = refusal.judge(perform(self._call, refusal.request))
            if findings:
                raise AssertionError(Failure(group, refusal.what, tuple(findings)))

    def _watched(self, *given: Any, **named: Any) -> Any:
        """The op, for an example: updated inputs are returned, and a refusal changes nothing."""
        __tracebackhide__ = True
        signature = self._definition.signature
        arguments = dict(zip([p.name for p in signature.positional], given, strict=False), **named)
        arrays = {n: v for n, v in arguments.items() if isinstance(v, np.ndarray)}
        before = {name: array.tobytes() for name, array in arrays.items()}
        try:
            result = self._op(*given, **named)
        except OpError:
            for name, array in arrays.items():
                assert array.tobytes() == before[name], f"the call raised, but changed {name}"
            raise
        results = result if isinstance(result, tuple) else (result,)
        for name, item in zip(signature.updates, results, strict=False):
            assert item is arguments[name], f"the call did not return the {name} that it was given"
        return result

    def _call(self, arguments: dict[str, Any], out: Any, arch: str) -> Any:
        keywords = {} if out is None else {"out": out}
        given = [arguments[parameter.name] for parameter in self._definition.signature.positional]
        return self._op(*given, **keywords, arch=arch)

    def _other_isas(self) -> list[str]:
        """A build in place compiles these at their first use, which only a full run waits for."""
        others = [isa for isa in settings.available_isas() if isa != settings.current_isa()]
        op = getattr(self._op, "__opgen__", None)
        compiled = others if op is None or _is_full() else op.built.compiled_isas()
        return [isa for isa in others if isa in compiled]

    def _perform(self, case: Case, conditions: _Conditions) -> Reply:
        with conditions.in_force():
            return perform(self._call, case.request(conditions.layout))

    def _conditions(self, case: Case, is_sample: bool) -> Iterator[_Conditions]:
        yield from map(_Conditions, case.layouts)
        if case.work >= _THREADED_FROM:
            for layout in case.layouts:
                yield from (_Conditions(layout, threads=count) for count in (1, 2, 3))
        if is_sample or _is_full():
            layouts = case.layouts if _is_full() else case.layouts[:1]
            yield from (_Conditions(one, isa) for isa in self._other_isas() for one in layouts)

    def _findings(
        self,
        case: Case,
        expected: Sequence[Expected],
        usual: Reply | None,
        outcome: Reply,
        kind: str,
    ) -> list[Finding]:
        """A case's first run is judged by the reference, and every other must repeat its bits."""
        if usual is None or len(usual.results) != len(expected):
            return explain.judge(
                case, expected, canonical(self._definition, case, expected, outcome)
            )
        same = [
            one._replace(array=array, unrounded=decode(array, one.stored), allowance=None)
            for one, array in zip(expected, usual.results, strict=True)
        ]
        return [finding.also(kind) for finding in explain.judge(case, same, outcome)]

    def _check_all(self, name: str, cases: Iterable[Case]) -> int:
        __tracebackhide__ = True
        count = 0
        for count, case in enumerate(cases, 1):
            expected = expect(self._definition, case)
            usual = None
            for conditions in self._conditions(case, count % 4 == 1):
                outcome = self._perform(case, conditions)
                findings = self._findings(case, expected, usual, outcome, conditions.kind)
                if findings:
                    failure = self._failure(f"{name}/{count}", case, conditions, findings)
                    raise AssertionError(failure)
                usual = usual or outcome
        return count

    def _failure(
        self, name: str, case: Case, conditions: _Conditions, findings: list[Finding]
    ) -> Failure:
        first = _Conditions(case.layouts[0])

        def run(smaller: Case) -> list[Finding]:
            expected = expect(self._definition, smaller)
            usual = None if conditions == first else self._perform(smaller, first)
            outcome = self._perform(smaller, conditions)
            return self._findings(smaller, expected, usual, outcome, conditions.kind)

        smallest, found = shrink(self._definition, case, findings, run, seconds=2)
        test = os.environ.get("PYTEST_CURRENT_TEST", "").removesuffix(" (call)")
        variables = ("OPGEN_TEST_FULL", "OPGEN_TEST_SEED", "OPGEN_ISA")
        words = [f"{v}={shlex.quote(os.environ[v])}" for v in variables if v in os.environ]
        return Failure(
            name,
            case.summary(),
            tuple(findings),
            str(conditions),
            "" if smallest is case else smallest.summary(80),
            tuple(found),
            " ".join([*words, "pytest", shlex.quote(test)]) if test else "",
            explain.zero_hint(findings, "add `plus: 1e-320` to test.tolerance"),
        )
