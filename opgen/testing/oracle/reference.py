"""Runs a spec's reference on a case, and says what each output may be."""

import contextlib
import functools
import math
import traceback
import warnings
from collections.abc import Iterator, Sequence
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from opgen import dtypes
from opgen.dtypes import Array, DType
from opgen.errors import ChecksError
from opgen.signature import shapes
from opgen.signature.call import Call, InputInfo, OutputInfo
from opgen.signature.expression import ExpressionError, evaluate
from opgen.signature.integers import EXACT
from opgen.signature.model import grad_name
from opgen.spec.model import Tolerance
from opgen.testing import formats
from opgen.testing.case import Case
from opgen.testing.definition import Definition
from opgen.testing.layouts import Reply
from opgen.testing.oracle import names, precise
from opgen.testing.oracle.gradients import allowed, derive
from opgen.testing.oracle.gradients.tape import Estimate
from opgen.testing.rounding import decode

_INDEX_HINT = (
    "\n  if an input holds indices, give it a `domain` such as [0, n - 1], or make it in `generate`"
)


class Allowance(NamedTuple):
    """`ulp` steps of the result dtype, taken at `scale` where that is larger, and `plus` more."""

    ulp: float = 0
    scale: Array | None = None
    plus: Array | None = None
    free: Array | None = None  # where any result will do


class Expected(NamedTuple):
    name: str
    result: DType
    stored: DType
    array: Array  # of the stored dtype
    unrounded: Array  # real numbers of any dtype
    allowance: Allowance | None  # None where the bits must match
    unwritten: Array | None = None  # of an updated input: where even a NaN's payload must stay

    def is_like(self, got: Array) -> bool:
        return formats.holds(got, self.stored) and got.shape == self.array.shape


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """For a spec's own Python, which is given inf and NaN on purpose."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        yield


@functools.cache
def _compiled(source: str, field: str) -> CodeType:
    if field.rpartition(".")[2] in ("reference", "generate", "canonical", "formula", "textbook"):
        return compile(source, f"test.{field}", "exec")
    return compile(f"(\n{source}\n)", f"test.{field}", "eval")


def run_python(source: str, field: str, variables: dict[str, Any], case: Case) -> Any:
    try:
        with quietly():
            return eval(_compiled(source, field), variables)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == f"test.{field}"]
        where = f", line {lines[-1]}," if lines else ""
        cause = f"{type(error).__name__}: {error}"
        hint = _INDEX_HINT * (isinstance(error, IndexError) and field == "reference")
        text = f"test.{field}{where} raised {cause}\n  for {case.summary()}{hint}"
        raise ChecksError(text) from error


def _as_seen(value: Any, info: InputInfo, overridden: bool) -> Array:
    """An input after the conversions that come before the body, widened."""
    source = info.via
    if info.is_exact and source is dtypes.FLOAT64:
        own = info.operand.dtype
        values = formats.widen(np.asarray(value), own) if own else np.array(value, object)
        return precise.as_floats(values).astype(np.longdouble)
    if info.is_clamped:
        value = min(max(value, source.lowest), source.largest)
    if info.operand.dtype is None:
        array = formats.convert(value, source)
    else:
        array = formats.recast(np.asarray(value), info.operand.dtype, source)
    if overridden or info.is_exact:
        array, source = formats.recast(array, source, info.compute), info.compute
    return formats.widen(array, source)


def _is_row_of_one(call: Call) -> bool:
    return bool(call.inputs) and call.signature.axis != "all" and call.domain.shape == ()


def variables_of(case: Case) -> dict[str, Any]:
    call, signature = case.call, case.call.signature
    variables = names.namespace()
    sizes = signature.size_names
    for name in (*signature.variables, *signature.derived, *sizes, *case.arguments, "arch"):
        variables[name] = names.named(call.scope.get(name))
    variables.setdefault("is_exact", call.scope[EXACT])
    for declared in signature.inputs:
        if declared.name in call.inputs:
            info, overridden = call.inputs[declared.name], declared.dtype in signature.compute
            seen = _as_seen(case.arguments[declared.name], info, overridden)
            lifted = _is_row_of_one(call) and not declared.per_call
            variables[declared.name] = seen.reshape(1) if lifted else seen
    for output in signature.fresh_outputs:
        variables.pop(output.name, None)
    return variables


def tolerance_for(definition: Definition, call: Call, output: OutputInfo) -> Tolerance | None:
    if output.result.kind == "bool":
        return None
    for tolerance in definition.tolerances:
        if tolerance.outputs and output.name not in tolerance.outputs:
            continue
        try:
            if evaluate(tolerance.when, call.scope):
                return tolerance if tolerance.ulp or tolerance.plus else None
        except ExpressionError as error:
            raise ChecksError(f"test.tolerance: {error}") from error
    return None


def _shaped(value: Any, shape: tuple[int, ...], what: str, case: Case) -> Array:
    is_numpy = isinstance(value, np.ndarray | np.generic)
    array = np.asarray(value, None if is_numpy else object)
    call = case.call
    if shapes.is_bounded(shape) and array.ndim == 1 and array.size <= shape[0]:
        return array
    reshapes = _is_row_of_one(call) or call.signature.out_shape == "size"
    if array.shape == shape or (reshapes and array.size == math.prod(shape)):
        return array.reshape(shape)
    try:
        return np.broadcast_to(array, shape)
    except ValueError:
        is_one_row = call.signature.axis == "all" and any(o.per_row for o in call.outputs)
        hint = "\n  a row is the whole array in this spec; did you mean `axis: -1`?" * is_one_row
        raise ChecksError(
            f"{what} has shape {array.shape}, but the spec declares {shape}\n"
            f"  for {case.summary()}{hint}"
        ) from None


def _allowance(
    tolerance: Tolerance, variables: dict[str, Any], shape: tuple[int, ...], case: Case
) -> Allowance:
    def measure(source: str, field: str) -> Array | None:
        if not source:
            return None
        value = precise.as_floats(run_python(source, f"tolerance.{field}", variables, case))
        return _shaped(np.abs(value), shape, f"test.tolerance.{field}", case)

    scale, plus = measure(tolerance.scale, "scale"), measure(tolerance.plus, "plus")
    return Allowance(tolerance.ulp, scale, plus)


def _expected(
    definition: Definition, case: Case, output: OutputInfo, variables: dict[str, Any]
) -> Expected:
    if output.name not in variables:
        raise ChecksError(f"test.reference does not assign {output.name}\n  for {case.summary()}")
    what = f"{output.name} in test.reference"
    values = _shaped(variables[output.name], output.shape, what, case)
    result = output.result
    try:
        if formats.holds(values, result):
            array, values = values.view(result.numpy), decode(values, result)
        else:
            array = formats.convert(values, result)
    except (TypeError, ValueError) as error:
        raise ChecksError(f"{what}: {error}\n  for {case.summary()}") from error
    known = dtypes.from_numpy(values.dtype)
    if not result.is_float:
        values = decode(array, result)
    elif known is not None:
        values = decode(values, known)
    tolerance = tolerance_for(definition, case.call, output)
    allowance = _allowance(tolerance, variables, values.shape, case) if tolerance else None
    stored = np.asarray(formats.recast(array, result, output.stored), order="C")
    return Expected(output.name, result, output.stored, stored, values, allowance)


def expect(definition: Definition, case: Case) -> tuple[Expected, ...]:
    """What the reference says of each output. It is not run when all of them are empty."""
    outputs = case.call.outputs
    if all(0 in output.shape for output in outputs):
        empty = [np.empty(tuple(map(int, o.shape)), o.stored.numpy) for o in outputs]
        return tuple(
            Expected(o.name, o.result, o.stored, array, np.empty(array.shape), None)
            for o, array in zip(outputs, empty, strict=True)
        )
    if definition.forward:
        return expected_gradients(definition, case, estimate_gradients(definition, case))
    variables = variables_of(case)
    run_python(definition.reference, "reference", variables, case)
    expected = [_expected(definition, case, output, variables) for output in outputs]
    variables.clear()  # a function that the reference defines would keep its arrays alive
    if case.call.signature.indexed:
        for position in range(len(case.call.signature.updates)):
            expected[position] = _with_unwritten(definition, case, expected[position])
    return tuple(expected)


def _backward_variables(case: Case) -> dict[str, Any]:
    names = map(grad_name, case.call.signature.grad_outputs)
    given = {n: _as_seen(case.arguments[n], case.call.inputs[n], False) for n in names}
    return variables_of(case.forward) | given


def _seed(definition: Definition, call: Call, output: OutputInfo, given: Array) -> Estimate:
    """An output's gradient. The ULPs that the output is allowed count as an error of it."""
    tolerance = tolerance_for(definition, call, output)
    ulps = max(tolerance.ulp - 0.5, 0) if tolerance else 0
    return Estimate(given, np.abs(given) * ulps * formats.ulp(np.ones(()), output.result))


def _estimates(definition: Definition, case: Case, field: str, code: str) -> list[Estimate]:
    """`code` assigns the gradients outright, or else the forward op's outputs."""
    call, forward = case.call, case.call.forward
    assert forward and definition.forward
    is_outright = field in ("backward.reference", "backward.textbook")
    variables, arithmetic = _backward_variables(case), allowed.arithmetic_of(definition, call)
    results = [o for o in forward.outputs if o.name in call.signature.grad_outputs]
    if not is_outright and all(0 in output.shape for output in results):
        return [Estimate(*np.zeros((2, *output.shape))) for output in call.outputs]
    outputs = {o.name: o.shape for o in (call.outputs if is_outright else results)}
    source = derive.without_measures(code, tuple(outputs))

    def run(variables: dict[str, Any]) -> None:
        run_python(source, field, variables, case)
        for name in outputs.keys() - variables.keys():
            raise ChecksError(f"test.{field} does not assign {name}\n  for {case.summary()}")

    floats = tuple(name for name, info in call.inputs.items() if info.promoted.is_float)
    snippet = derive.Snippet(run, variables, floats, outputs, allowed.is_map(forward))
    with quietly():
        if is_outright:
            return derive.evaluated(snippet, arithmetic)
        seeds = [
            _seed(definition.forward, forward, o, variables[grad_name(o.name)]) for o in results
        ]
        wanted = [name for name in forward.signature.grad if name in call.inputs]
        found = derive.gradients(snippet, wanted, seeds, arithmetic)
    pairs = zip(found, call.outputs, strict=True)
    return [Estimate(*(np.reshape(part, o.shape) for part in one)) for one, o in pairs]


def estimate_gradients(definition: Definition, case: Case) -> list[Estimate]:
    """For each output of a backward call. A device may also make the errors of a `textbook`."""
    own, forward = definition.backward, definition.forward
    assert own and forward
    field = "backward.reference" if own.reference else "backward.formula"
    field = field if own.reference or own.formula else "reference"
    found = _estimates(definition, case, field, definition.reference)
    code = own.textbook or forward.textbook
    if not (definition.roundoffs[0] and code) or code == definition.reference:
        return found
    usual = _estimates(definition, case, "backward.textbook" if own.textbook else "textbook", code)
    return [
        Estimate(value, np.where(np.isfinite(loose), np.maximum(error, loose), error))
        for (value, error), (_, loose) in zip(found, usual, strict=True)
    ]


def expected_gradients(
    definition: Definition, case: Case, estimates: Sequence[Estimate]
) -> tuple[Expected, ...]:
    """One is not judged where it, or the bound on its error, is not finite."""
    floor = allowed.underflow(allowed.arithmetic_of(definition, case.call))
    pairs, expected = list(zip(case.call.outputs, estimates, strict=True)), []
    variables = {output.name: estimate.value for output, estimate in pairs}
    if definition.tolerances:
        variables = _backward_variables(case) | variables
    for output, (value, error) in pairs:
        one = _expected(definition, case, output, variables)
        ulp, scale, plus, _ = one.allowance or Allowance()
        with quietly():
            free = ~np.isfinite(value + error)
            plus = np.where(free, 0, error) + floor + (0 if plus is None else plus)
        expected.append(one._replace(allowance=Allowance(ulp + 0.5, scale, plus, free)))
    return tuple(expected)


def _stays(new: Any, old: Array) -> Array:
    return np.asarray((new == old) | ((new != new) & (old != old)))


def _with_unwritten(definition: Definition, case: Case, expected: Expected) -> Expected:
    """Marks the elements of an updated input that the reference leaves alone.

    One may be written and keep its value by chance. So the reference runs again, with other values
    in that input and NaN in the other floats, and the element must stay there too.
    """
    name, array = expected.name, case.arguments[expected.name].view(expected.stored.numpy)
    old = formats.widen(array, expected.stored)
    stays = _stays(expected.unrounded, old)
    if (
        not expected.stored.is_float
        or not (stays & (np.isnan(old) | bool(expected.allowance))).any()
    ):
        return expected
    variables = variables_of(case)
    for other, info in case.call.inputs.items():
        if info.promoted.is_float and other not in definition.ranges:
            variables[other] = np.full_like(variables[other], np.nan)
    marked = np.resize(np.array([0.75, -1.5, 3], old.dtype), old.shape)
    variables[name] = marked.copy()
    try:
        run_python(definition.reference, "reference", variables, case)
    except ChecksError:
        return expected
    stays = stays & (variables[name] == marked)
    stays &= np.isnan(old) | (formats.codes(array) == formats.codes(expected.array))
    return expected._replace(array=np.where(stays, array, expected.array), unwritten=stays)


def _as_came(got: Array, expected: Expected) -> Array:
    """Integers are integers again, if an `out` of floats holds them."""
    values = formats.widen(got, expected.stored)
    if expected.result.is_integer and expected.stored.is_float:
        with quietly():
            whole = values.astype(np.int64)
        return whole if (whole == values).all() else values
    return values


def canonical(
    definition: Definition, case: Case, expected: Sequence[Expected], outcome: Reply
) -> Reply:
    """The outcome with its results as `test.canonical` rewrites them.

    Results of the wrong dtype or shape are left to be reported as that.
    """
    if not definition.canonical or len(outcome.results) != len(expected):
        return outcome
    pairs = list(zip(expected, outcome.results, strict=True))
    if not all(one.is_like(got) for one, got in pairs) or not any(
        got.size for got in outcome.results
    ):
        return outcome
    variables = variables_of(case) | {one.name: _as_came(got, one) for one, got in pairs}
    try:
        run_python(definition.canonical, "canonical", variables, case)
        results = [formats.convert(variables[one.name], one.stored) for one in expected]
    except (ChecksError, KeyError, TypeError, ValueError) as error:
        fault = "invalid result", str(error).partition("\n")[0]
        return Reply(faults=(*outcome.faults, fault))
    return outcome._replace(results=tuple(results))
