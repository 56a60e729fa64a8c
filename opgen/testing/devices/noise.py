"""Arithmetic that errs as a device may: each inexact result moves up or down by a rounding."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from opgen.dtypes import FLOAT32, FLOAT64, Array, DType
from opgen.signature.call import Call
from opgen.testing import formats
from opgen.testing.cases.values import Random
from opgen.testing.devices.profile import Profile
from opgen.testing.devices.rewriting import FILE
from opgen.testing.oracle import precise
from opgen.testing.rounding import facts

# A kernel's roundings are not quite those of the formula, so each move is this much larger.
_MARGIN = 1.25
# A device's float32 functions are good to about 4 ULP, which is this many roundings.
_APPROXIMATE = 8

# NumPy's functions, methods and operators, and the reference's helpers, by name.
_EXACT = """
    abs absolute fabs negative positive sign copysign max min amax amin nanmax nanmin maximum
    minimum fmax fmin clip where select choose nan_to_num sort partition unique median take
    take_along_axis compress delete diag diagonal tril triu reshape ravel flatten squeeze
    expand_dims transpose swapaxes moveaxis broadcast_to flip roll repeat tile pad stack hstack
    vstack concatenate append insert copy view array asarray ascontiguousarray atleast_1d
    atleast_2d zeros ones empty full zeros_like ones_like empty_like full_like arange eye fmod
    remainder mod ldexp nextafter heaviside item float float64 longdouble astype decode ulp
    largest lowest smallest_normal sliding_window_view random_uniform
"""
_ROUNDING = "round_to rounded rint round around floor ceil trunc floor_divide"
_SUMS = "sum nansum accurate_sum mean nanmean average var std norm prod bincount trace"
_LONG_SUMS = "cumsum cumprod matmul imatmul dot vdot inner tensordot einsum convolve correlate"
_ARITHMETIC = "add sub mul truediv subtract multiply divide exact_fma exact_divide"
_SIMPLE = "sqrt exact_sqrt square reciprocal"
_KINDS = {
    name: kind
    for kind, names in {
        "exact": _EXACT,
        "rounding": _ROUNDING,
        "sum": _SUMS,
        "long sum": _LONG_SUMS,
        "arithmetic": f"{_ARITHMETIC} iadd isub imul itruediv",
        "simple": _SIMPLE,
        "function": "pow ipow erf erfc apply",
    }.items()
    for name in names.split()
}
_IN_PLACE = ("iadd", "isub", "imul", "itruediv", "ipow")
# Kernels get these from a form that cancels against 1, such as log(1 + x), in float32.
_CANCELLING = ("tanh", "erf", "expm1", "log1p", "logaddexp")


def roundoff(dtype: DType) -> float:
    """The largest relative error of one rounding."""
    return float(2.0 ** -(facts(dtype).nmant + 1))


class Precision(NamedTuple):
    """The relative size of each kind of error."""

    storage: DType  # the narrowest float of 16 bits or more that the call has
    coarse: float  # of a value that is worked out from inputs of that type
    fine: float  # of any other
    summing: float  # of one addition in a sum
    flushes: bool


def precision_of(call: Call, profile: Profile) -> Precision | None:
    """None if the call has no floats."""
    dtypes = [info.promoted for info in call.inputs.values()] + [o.result for o in call.outputs]
    floats = [dtype for dtype in dtypes if dtype.is_float]
    if not floats:
        return None
    storage = max((d for d in floats if d.bits >= 16), key=roundoff, default=FLOAT32)
    working = roundoff(FLOAT64 if storage is FLOAT64 else FLOAT32)
    fine = 0 if profile.intermediates == "spec" else _APPROXIMATE * working
    coarse = max(fine, roundoff(storage) * (profile.intermediates == "storage"))
    summing = roundoff(storage) if profile.sums == "storage" else working * bool(fine)
    return Precision(storage, coarse, fine, summing, profile.subnormals == "flushed")


def is_real(value: Any) -> bool:
    is_array = isinstance(value, np.ndarray) and value.dtype.kind == "f"
    return is_array or isinstance(value, float | np.floating)


def flushed(values: Any, dtype: DType) -> Any:
    return values * (np.abs(values) >= formats.smallest_normal(dtype))


def _kind_of(function: Any) -> tuple[str, str]:
    """Its name and kind. Of a method such as `np.maximum.reduce`, the ufunc decides."""
    name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
    if getattr(getattr(function, "__code__", None), "co_filename", "") == FILE:
        return name, "exact"  # its own operations are moved
    if isinstance(owner, np.ufunc):
        kind = {"at": "scatter", "outer": "simple", "accumulate": "long sum"}.get(name, "sum")
        return name, "exact" if _KINDS.get(owner.__name__) == "exact" else kind
    is_function = isinstance(function, np.ufunc) or getattr(function, "__module__", "") == "math"
    return name, _KINDS.get(name, "function" if is_function else "unknown")


class Survey:
    """Runs the operations as they are, and notes what passes through each place."""

    def __init__(self, storage: DType) -> None:
        self._storage = storage
        # By place and operand, or -1 for the result.
        self.digests: dict[tuple[int, int], int] = defaultdict(int)
        self.inexact: set[tuple[int, int]] = set()  # which the storage type cannot hold
        self.operations = 0

    def _note(self, key: tuple[int, int], value: Any) -> None:
        if is_real(value):
            # An even sample. Its step is odd, so that it does not stay in one column.
            sample = np.ravel(value)[:: np.size(value) // 2048 | 1].astype(np.float64)
            self.digests[key] += hash(sample.tobytes())
            if (sample.astype(self._storage.numpy) != sample).any():
                self.inexact.add(key)

    def __call__(self, place: int, function: Any, /, *arguments: Any, **named: Any) -> Any:
        self.operations += 1
        for position, argument in enumerate(arguments):
            self._note((place, position), argument)
        result = _as_reals(function, function(*arguments, **named))
        self._note((place, -1), result)
        return result


def _as_reals(function: Any, result: Any) -> Any:
    return precise.as_floats(result) if function is precise.apply else result


class Noise:
    """Runs the operations of one formula, and moves their results.

    `stored` has the values that follow from inputs of the storage type. Only they are rounded to
    it: no kernel works out an angle from a position, or `beta ** step`, in bfloat16.
    """

    def __init__(
        self,
        precision: Precision,
        stored: set[tuple[int, int]],
        inexact: set[tuple[int, int]],
        random: Random,
    ) -> None:
        self._precision, self._stored, self._inexact = precision, stored, inexact
        self._random = random
        self.flush_from = math.inf  # the size from which an array is flushed in this run

    def _either(self, shape: tuple[int, ...], low: Any, high: Any) -> Any:
        size = math.prod(shape)
        bits = np.unpackbits(np.frombuffer(self._random.bytes(size // 8 + 1), np.uint8), count=size)
        return np.array([low, high]).take(bits).reshape(shape)

    def signs(self, value: Any) -> Any:
        return self._either(np.shape(value), -1.0, 1.0)

    def moved(self, value: Any, unit: float) -> Any:
        if not unit or not is_real(value):
            return value
        one = np.longdouble(1) if self._precision.storage is FLOAT64 else 1.0
        return value * self._either(np.shape(value), one - _MARGIN * unit, one + _MARGIN * unit)

    def __call__(self, place: int, function: Any, /, *arguments: Any, **named: Any) -> Any:
        name, kind = _kind_of(function)
        precision = self._precision
        is_stored = (place, -1) in self._stored
        unit = precision.coarse if is_stored else precision.fine
        if kind == "exact" or (kind == "unknown" and (place, -1) not in self._inexact):
            return function(*arguments, **named)
        if kind == "rounding":
            is_rough = (place, 0) in self._stored & self._inexact and is_real(arguments[0])
            first = [self.moved(value, precision.coarse * is_rough) for value in arguments[:1]]
            return function(*first, *arguments[1:], **named)
        if kind == "scatter":
            return self._scatter(place, function, *arguments)
        if kind in ("sum", "long sum", "unknown"):
            return self._sum(function, arguments, named, unit, kind == "long sum")
        operands = list(arguments)
        for position in range(name in _IN_PLACE, len(operands)):
            key = place, position
            if kind == "arithmetic" and is_stored and key in self._inexact - self._stored:
                operands[position] = self.moved(operands[position], unit)
            elif kind == "function" and position == 0:
                # Functions scale their arguments first; exp2(x * log2(e)) is often written out.
                own = unit if name == "exp" else precision.fine
                operands[position] = self.moved(operands[position], own)
        exact = _as_reals(function, function(*operands, **named))
        if not is_real(exact):
            return exact
        result = self._flushed(name, arguments, self._erred(name, exact, unit))
        if isinstance(exact, np.ndarray) and (name in _IN_PLACE or "out" in named):
            exact[...] = result
            return exact
        return result

    def _erred(self, name: str, value: Any, unit: float) -> Any:
        fine = self._precision.fine
        if name == "erfc":  # as 1 - erf
            return self.moved(value, unit) + self.signs(value) * (unit / 2 + fine)
        if name in ("tanh", "erf"):  # below 1, a rounding is half as large as above it
            size = np.fmin(_MARGIN * unit * np.abs(value), unit / 2 + fine)
            result = value + self.signs(value) * size
        else:
            result = self.moved(value, unit)
        if name in _CANCELLING and self._precision.storage.bits == 16:
            return result + self.signs(value) * fine
        return result

    def _flushed(self, name: str, operands: tuple[Any, ...], result: Any) -> Any:
        """Squares and values for a whole row keep float32's range, or no norm could be judged."""
        is_square = name == "square" or (
            name in ("mul", "multiply", "pow", "power")
            and (operands[0] is operands[1] or np.array_equal(operands[1], 2))
        )
        if np.size(result) < self.flush_from or is_square:
            return result
        storage = self._precision.storage
        if "div" in name and np.size(operands[1]) == np.size(result):
            # A small quotient may be a product with a reciprocal that was flushed.
            is_vast = np.abs(operands[1]) * formats.smallest_normal(storage) > 1
            result = result * ~(is_vast & (np.abs(result) < 0.25))
        return flushed(result, storage)

    def _sum(
        self,
        function: Callable[..., Any],
        arguments: tuple[Any, ...],
        named: dict[str, Any],
        unit: float,
        is_long: bool,
    ) -> Any:
        """The terms move as well as the result, since partial sums may be larger than it."""
        result = function(*arguments, **named)
        owner = getattr(function, "__self__", None)
        given: list[Any] = [owner, *arguments]
        arrays = [value for value in given if is_real(value) and np.size(value)]
        if not is_real(result) or not np.size(result):
            return result
        if arrays:
            terms = max(np.size(array) // np.size(result) for array in arrays)
            terms = max(terms, *np.shape(arrays[0]), 1) if is_long else terms
            unit = max(unit, min(self._precision.summing * math.sqrt(terms), 0.5))
            if is_real(owner):
                function = getattr(self.moved(owner, unit), function.__name__)
            moved = [
                self.moved(one, unit) if is_real(one) and np.ndim(one) else one for one in arguments
            ]
            result = function(*moved, **named)
        return self.moved(result, unit)

    def _scatter(self, place: int, function: Any, target: Array, index: Any, *terms: Any) -> None:
        """Atomic additions round the running total each time."""
        if not (terms and is_real(target)):
            function(target, index, *terms)
            return
        unit = self._precision.coarse if (place, 2) in self._stored else self._precision.fine
        is_by_row = isinstance(index, np.ndarray) and index.dtype.kind in "iu"
        counts = np.zeros((len(target), *[1] * (target.ndim - 1)) if is_by_row else target.shape)
        np.add.at(counts, index, 1)
        reach = _MARGIN * unit * np.sqrt(counts / 2)
        spread = np.broadcast_arrays(reach[index], terms[0])[0]
        function(target, index, terms[0] * (1 + self.signs(spread) * spread))
        target *= 1 + self.signs(target) * reach
