"""Reads and judges the calls that a spec writes out in `test.examples` and `test.cases`."""

import ast
import collections
import contextlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from opgen import dtypes
from opgen.archs import DEFAULT_ARCH
from opgen.dtypes import Array, DType
from opgen.errors import ChecksError, OpError
from opgen.interop.reading import as_input, as_outs
from opgen.runtime.planning.operands import describe
from opgen.signature.expression import parse
from opgen.testing import formats
from opgen.testing.case import Case, array_text, resolve
from opgen.testing.cases.attr_values import default_of
from opgen.testing.definition import Definition
from opgen.testing.oracle import compare, names, reference
from opgen.testing.oracle.reference import Allowance, Expected, quietly
from opgen.testing.rounding import decode

# What an element of a result may be off by. It is indexed in step with the result.
_SLACK = np.dtype([("ulp", "f8"), ("scale", "g"), ("plus", "g")])


def _plain(value: Any) -> Any:
    return formats.as_argument(value.row) if isinstance(value, names.Named) else value


def make_case(definition: Definition, given: tuple[Any, ...], keywords: Mapping[str, Any]) -> Case:
    """The case for a call written as a caller would. Raises OpError if it is refused."""
    signature = definition.signature
    arguments: dict[str, Any] = {declared.name: None for declared in signature.inputs}
    arguments.update({attr.name: default_of(attr) for attr in signature.attrs})
    named = {name: value for name, value in keywords.items() if name not in ("out", "arch")}
    order = [parameter.name for parameter in signature.positional]
    if len(given) > len(order) or not named.keys() <= set(order[len(given) :]):
        raise TypeError(f"the parameters of {signature.name} are {', '.join(order)}")
    arguments.update(zip(order, given, strict=False), **named)
    arguments = {name: _plain(value) for name, value in arguments.items()}
    for declared in signature.inputs:
        value = as_input(arguments[declared.name])
        arguments[declared.name] = formats.native(value) if isinstance(value, np.ndarray) else value
    outs: Any = None
    if keywords.get("out") is not None:
        outs = tuple(map(describe, as_outs(keywords["out"], signature)))
    call = resolve(definition.resolver, arguments, outs, keywords.get("arch") or DEFAULT_ARCH)
    return Case(arguments, outs, call)


def _evaluate(node: ast.expr, variables: dict[str, Any]) -> Any:
    with quietly():
        return eval(compile(ast.Expression(node), "example", "eval"), variables)


def _is_call(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == name


def read_case(definition: Definition, source: str) -> Case:
    """The case that an entry of `test.cases` stands for."""
    variables = names.namespace()
    variables[definition.name] = lambda *given, **named: make_case(definition, given, named)
    try:
        case = _evaluate(parse(source), variables)
    except Exception as error:
        raise ChecksError(f"test.cases: {source}\n  {type(error).__name__}: {error}") from error
    if not isinstance(case, Case):
        raise ChecksError(f"test.cases: {source}\n  this is not a call of {definition.name}")
    return case


def readable_cases(definition: Definition, sources: Iterable[str]) -> list[Case]:
    cases = []
    for source in sources:
        with contextlib.suppress(ChecksError):
            cases.append(read_case(definition, source))
    return cases


def example_cases(definition: Definition) -> list[Case]:
    """The accepted calls among the examples, as far as they can be read without running the op."""
    nodes = (node for source in definition.examples for node in ast.walk(parse(source)))
    return readable_cases(
        definition, (ast.unparse(n) for n in nodes if _is_call(n, definition.name))
    )


def as_result(case: Case, results: list[Array]) -> Any:
    """One array for each output, as the op returns them."""
    fields = [output.name for output in case.call.signature.outputs]
    arrays = case.as_returned(results)
    return arrays[0] if len(arrays) == 1 else collections.namedtuple("Result", fields)(*arrays)


def _text(value: Any) -> str:
    known = dtypes.from_numpy(value.dtype) if isinstance(value, np.ndarray) else None
    return array_text(value, known, 64) if known else repr(value)


class Example:
    """Runs one example against a function with the op's own interface."""

    def __init__(self, definition: Definition, function: Callable[..., Any]) -> None:
        self.definition, self.function = definition, function
        self.variables = names.namespace()
        self.variables[definition.name] = self._call

    def _call(self, *given: Any, **named: Any) -> Any:
        named = {name: _plain(value) for name, value in named.items()}
        if named.get("arch") is None:
            named["arch"] = DEFAULT_ARCH
        return self.function(*map(_plain, given), **named)

    def check(self, source: str) -> str:
        """What is wrong, or nothing."""
        try:
            return self._check(parse(source))
        except OpError as error:
            return f"it raised {type(error).__name__}: {error}"

    def _check(self, node: ast.expr) -> str:
        if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
            return next(filter(None, map(self._check, node.values)), "")
        if isinstance(node, ast.Call) and _is_call(node, "raises") and len(node.args) == 2:
            return self._raises(*node.args)
        if isinstance(node, ast.Compare) and [type(op) for op in node.ops] == [ast.Eq]:
            left, right = node.left, node.comparators[0]
            if not any(_is_call(part, self.definition.name) for part in ast.walk(left)):
                left, right = right, left
            got, wanted = (_evaluate(side, self.variables) for side in (left, right))
            return self._compare(got, wanted, self._slack(left))
        value = _evaluate(node, self.variables)
        if not isinstance(value, bool | np.bool_):
            return f"it gives {_text(value)}, and an example must be a comparison or raises(...)"
        return "" if value else "it is false"

    def _raises(self, kind: ast.expr, call: ast.expr) -> str:
        wanted = _evaluate(kind, {**self.variables, "OpError": OpError})
        try:
            value = _evaluate(call, self.variables)
        except OpError as error:
            return "" if isinstance(error, wanted) else f"it raised {type(error).__name__}: {error}"
        return f"nothing was raised; the call gave {_text(value)}"

    def _slack(self, node: ast.expr) -> Any:
        """The tolerance for each element, if the expression is the op's result or part of it."""
        inner = node
        while isinstance(inner, ast.Subscript | ast.Attribute):
            inner = inner.value
        is_inexact = self.definition.tolerances or self.definition.forward
        if not is_inexact or not _is_call(inner, self.definition.name):
            return None
        arguments = {**self.variables, "_arguments": lambda *given, **named: (given, named)}
        assert isinstance(inner, ast.Call)
        gather = ast.Call(ast.Name("_arguments", ast.Load()), inner.args, inner.keywords)
        case = make_case(self.definition, *_evaluate(ast.fix_missing_locations(gather), arguments))
        whole = as_result(case, self._slacks(case))
        return _evaluate(node, {**self.variables, self.definition.name: lambda *_, **__: whole})

    def _slacks(self, case: Case) -> list[Array]:
        outputs = case.call.outputs
        found = [reference.tolerance_for(self.definition, case.call, o) for o in outputs]
        slacks = [np.zeros(output.shape, _SLACK) for output in outputs]
        for slack, tolerance in zip(slacks, found, strict=True):
            slack["ulp"] = tolerance.ulp if tolerance else 0
        if case.call.forward or any(own and (own.scale or own.plus) for own in found):
            for position, expected in enumerate(reference.expect(self.definition, case)):
                slacks[position] = slack = np.zeros(expected.array.shape, _SLACK)
                for field in ("ulp", "scale", "plus"):
                    value = getattr(expected.allowance or Allowance(), field)
                    slack[field] = 0 if value is None else value
        return slacks

    def _compare(self, got: Any, wanted: Any, slack: Any) -> str:
        if isinstance(got, tuple) and isinstance(wanted, tuple):
            if len(got) != len(wanted):
                return f"got {len(got)} values, not {len(wanted)}"
            slacks = slack if isinstance(slack, tuple) else [None] * len(got)
            return next(filter(None, map(self._compare, got, wanted, slacks)), "")
        if not isinstance(got, np.ndarray | np.generic):
            same = not isinstance(wanted, np.ndarray) and wanted == got
            return "" if same else f"got {got!r}, not {_text(wanted)}"
        got = formats.native(np.asarray(got))
        dtype = formats.dtype_of(got)
        if not isinstance(wanted, np.ndarray | np.generic):
            if not dtype.is_float:
                same = decode(got, dtype).tolist() == wanted
                return "" if same else f"got {_text(got)}, not {wanted!r}"
            wanted = formats.convert(wanted, dtype)
        wanted = formats.native(np.asarray(wanted))
        alike = formats.holds(wanted, dtype) and wanted.shape == got.shape
        is_signed = not self.definition.forward  # whether the sign of a zero counts
        if alike and _is_close(got, wanted.view(dtype.numpy), dtype, slack, is_signed):
            return ""
        equal = alike and np.array_equal(decode(got, dtype), decode(wanted, dtype), equal_nan=True)
        hint = "; only the sign of a zero differs, which counts in an example" * equal
        return f"got {_text(got)}, not {_text(wanted)}{hint}"


def _is_close(got: Array, wanted: Array, dtype: DType, slack: Any, is_signed: bool) -> bool:
    """A literal is itself rounded, so it may be half a ULP further off than the true value."""
    allowance = None
    if getattr(slack, "dtype", None) == _SLACK and np.shape(slack) == got.shape:
        ulps, scale, plus = (np.asarray(slack[field]) for field in ("ulp", "scale", "plus"))
        if ulps.any() or plus.any():
            values = decode(wanted, dtype)
            half = formats.ulp(values, dtype) / 2 if dtype.is_float else 0
            allowance = Allowance(float(ulps.max()), scale, np.asarray(plus + half))
            zeros = (values == 0) & (decode(got, dtype) == 0)
            if is_signed and (zeros & (formats.codes(got) != formats.codes(wanted))).any():
                return False
    expected = Expected("", dtype, dtype, wanted, decode(wanted, dtype), allowance)
    return not compare.wrong_places(expected, got).size
