"""How far each element of a result may stray on a device, found by running the spec's formula again
and again with its intermediates moved."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from opgen import dtypes
from opgen.dtypes import Array, DType
from opgen.errors import ChecksError
from opgen.signature import shapes
from opgen.signature.call import OutputInfo
from opgen.testing import formats
from opgen.testing.case import Case
from opgen.testing.definition import Definition
from opgen.testing.devices import rewriting
from opgen.testing.devices.noise import Noise, Precision, Survey, flushed, is_real
from opgen.testing.oracle import precise
from opgen.testing.oracle.reference import quietly, variables_of
from opgen.testing.rounding import decode

RUNS = 64
# A kernel may round more often than a short formula does. This many roundings are always allowed.
_LEAST = 3
_MANY = 4000  # operations in one run, as a loop in Python makes


def is_coarse(dtype: DType) -> bool:
    """Whether a result moves in steps that are wider than the errors of arithmetic."""
    return not dtype.is_float or dtype.bits <= 8


def allowance(furthest: Array, true: Array, dtype: DType, precision: Precision) -> Array:
    """The error allowed to elements that strayed this far. One that never moved is to be exact."""
    if is_coarse(dtype):
        # An index that strays at all may stray further than a few runs show.
        return np.fmax(2 * furthest - 1, furthest) if dtype.bits >= 32 else furthest
    size = np.abs(true)
    reach = np.fmax(furthest, _LEAST * precision.coarse * size)
    return np.where(furthest > 0, reach + formats.ulp(size + reach, dtype) / 2, 0)


class Drift:
    """The formula of one op, with the places in it that a sample case shows to be rounded."""

    def __init__(self, definition: Definition, sample: Case, precision: Precision) -> None:
        outputs = tuple(output.name for output in definition.signature.outputs)
        self._field = "textbook" if definition.textbook else "reference"
        self._code = rewriting.rewritten(definition.textbook or definition.reference, outputs)
        self._precision, self._random = precision, np.random.default_rng(0)
        variables = variables_of(sample)
        first, second = Survey(precision.storage), Survey(precision.storage)
        self._run(sample, variables, first)
        for name in self._stored_inputs(sample):
            shifts = self._random.uniform(0.999, 1, np.shape(variables[name]))
            variables[name] = np.asarray(variables[name] * shifts)
        self._run(sample, variables, second)
        stored = {key for key, digest in first.digests.items() if second.digests[key] != digest}
        self._noise = Noise(precision, stored, first.inexact, self._random)
        self.is_slow = first.operations > _MANY

    def _stored_inputs(self, case: Case) -> list[str]:
        inputs, bits = case.call.inputs.items(), self._precision.storage.bits
        return [name for name, i in inputs if i.promoted.is_float and i.promoted.bits <= bits]

    def _run(self, case: Case, given: dict[str, Any], hook: Callable[..., Any]) -> list[Array]:
        variables = {k: v.copy() if isinstance(v, np.ndarray) else v for k, v in given.items()}
        variables |= {**rewriting.OPERATORS, rewriting.HOOK: hook}
        try:
            with quietly():
                exec(self._code, variables)
                return [_result(variables, output) for output in case.call.outputs]
        except Exception as error:
            raise ChecksError(
                f"test.{self._field} raised {type(error).__name__}: {error}\n"
                f"  while a device's allowance was derived for {case.summary()}"
            ) from error
        finally:
            variables.clear()  # a function that it defines would keep its arrays alive

    def runs(self, case: Case) -> Iterator[list[Array]]:
        """For each run, how far each element of each output moved. 0 where that is not finite."""
        given, noise = variables_of(case), self._noise
        plain = self._run(case, given, lambda _, function, /, *a, **k: function(*a, **k))
        without_subnormals = given | {
            name: np.asarray(flushed(given[name], info.promoted))
            for name, info in case.call.inputs.items()
            if is_real(given[name]) and info.promoted.is_float and info.promoted.bits >= 16
        }
        largest = max(array.size for array in plain)
        while True:
            for flushes in (False, self._precision.flushes):
                noise.flush_from = largest if flushes else math.inf
                try:
                    moved = self._run(case, without_subnormals if flushes else given, noise)
                except ChecksError:  # a moved number became a length or an index
                    moved = plain
                yield [_difference(new, old) for new, old in zip(moved, plain, strict=True)]


def _result(variables: dict[str, Any], output: OutputInfo) -> Array:
    """An output as flat real numbers, rounded only if its type is coarse."""
    if output.name not in variables:
        raise NameError(f"it does not assign {output.name}")
    values, dtype = np.asarray(variables[output.name]), output.result
    if formats.holds(values, dtype):
        values = decode(values, dtype)
    elif is_coarse(dtype):
        values = decode(formats.convert(values, dtype), dtype)
    elif known := dtypes.from_numpy(values.dtype):
        values = decode(values, known)
    if values.size != math.prod(output.shape) and not shapes.is_bounded(output.shape):
        values = np.broadcast_to(values, output.shape)
    return precise.as_floats(values).reshape(-1)


def _difference(new: Array, old: Array) -> Array:
    if new.shape != old.shape:
        return np.zeros(old.shape)
    with np.errstate(all="ignore"):
        difference = new - old
    return np.where(np.isfinite(difference), difference, 0)
