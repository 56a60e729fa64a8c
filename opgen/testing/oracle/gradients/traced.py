"""An array whose arithmetic goes on a tape, and the few steps that all of it comes down to."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from opgen import dtypes
from opgen.dtypes import Array
from opgen.testing import formats
from opgen.testing.oracle.gradients import slopes
from opgen.testing.oracle.gradients.tape import Slope, SlopeTape, Untrackable

# By name: NumPy's functions, an array's methods, and those of ufuncs, as "add.reduce".
FUNCTIONS: dict[str, Callable[..., Any]] = {}
_COMPARISONS = (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal)


class Tracked(np.lib.mixins.NDArrayOperatorsMixin):
    """It refuses to become plain numbers if they vary, since their slopes would be lost."""

    dtype = np.dtype(np.longdouble)

    def __init__(self, tape: SlopeTape, places: Any) -> None:
        self.tape, self.places = tape, np.asarray(places)

    @property
    def values(self) -> Array:
        return np.asarray(self.tape.values[self.places])

    @property
    def errors(self) -> Array:
        return np.asarray(self.tape.errors[self.places])

    def at(self, places: Any) -> "Tracked":
        return Tracked(self.tape, places)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        if self.tape.varies[self.places].any():
            raise Untrackable("it makes plain numbers of an input")
        return np.asarray(self.values, dtype)

    def __float__(self) -> float:
        return float(self.__array__())

    def __int__(self) -> int:
        return int(self.values)

    def __bool__(self) -> bool:
        return bool(self.values)

    def __len__(self) -> int:
        return len(self.places)

    def __iter__(self) -> Iterator["Tracked"]:
        return map(self.at, self.places)

    def __getitem__(self, index: Any) -> "Tracked":
        return self.at(self.places[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        self.places[index] = lifted(self.tape, value).places

    def __getattr__(self, name: str) -> Any:
        if name in ("shape", "ndim", "size"):
            return getattr(self.places, name)
        if name in ("T", "mT", "flat"):
            return self.at(getattr(self.places, name))
        if name in ("reshape", "transpose", "flatten", "copy"):
            return lambda *given, **named: self.at(getattr(self.places, name)(*given, **named))
        if name in FUNCTIONS and name != "sort":
            return functools.partial(FUNCTIONS[name], self)
        raise AttributeError(name)

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        known = dtypes.from_numpy(np.dtype(dtype))
        if np.dtype(dtype).kind in "biu":
            return self.values.astype(dtype)
        if known is None or known is dtypes.FLOAT64:
            return self.at(self.places.copy())
        return stepped(lambda v: formats.widen(formats.convert(v, known), known), self, slope=1)

    def __array_function__(self, function: Any, types: Any, given: Any, named: Any) -> Any:
        if function.__name__ not in FUNCTIONS:
            raise Untrackable(f"it calls {function.__name__}")
        return FUNCTIONS[function.__name__](*given, **named)

    def __array_ufunc__(self, ufunc: Any, method: str, *given: Any, **named: Any) -> Any:
        if method != "__call__":
            own = FUNCTIONS.get(f"{ufunc.__name__}.{method}")
            return own(*given, **named) if own else FUNCTIONS[f".{method}"](ufunc, *given, **named)
        (out,), where = named.pop("out", (None,)), named.pop("where", True)
        named.pop("dtype", None)
        own = FUNCTIONS.get(ufunc.__name__)
        result = own(*given, **named) if own else applied(ufunc, *given, **named)
        if out is None:
            return result
        out[...] = result if where is True else np.where(where, result, out)
        return out


def tape_of(value: Any) -> SlopeTape | None:
    """That of the first traced array in nested sequences."""
    if isinstance(value, list | tuple):
        return next(filter(None, map(tape_of, value)), None)
    return value.tape if isinstance(value, Tracked) else None


def lifted(tape: SlopeTape, value: Any) -> Tracked:
    if isinstance(value, Tracked):
        return value
    if tape_of(value):
        return Tracked(tape, [lifted(tape, item).places for item in value])
    return Tracked(tape, tape.constant(value))


def all_lifted(*values: Any) -> list[Tracked]:
    tape = tape_of(values)
    assert tape is not None
    return [lifted(tape, value) for value in values]


def plain(value: Any) -> Any:
    return value.values if isinstance(value, Tracked) else value


def in_doubt(tape: SlopeTape, gap: Array, errors: Any) -> Array:
    """Where a kernel may be on either side of a branch, or have another convention for the tie."""
    reach = tape.reach(errors)
    is_near = (np.abs(gap) <= reach) & np.isfinite(gap)
    return np.asarray(is_near & (reach > 0) if tape.arithmetic.is_strict else is_near)


def _moved(
    function: Callable[..., Any], arrays: list[Tracked], reaches: list[Any]
) -> Iterator[Any]:
    """The function's results with one argument at a time at an end of its reach."""
    values = [array.values for array in arrays]
    for position, reach in enumerate(reaches):
        for sign in (1, -1)[: 2 * bool(np.any(reach))]:
            yield function(
                *values[:position], values[position] + sign * reach, *values[position + 1 :]
            )


def stepped(function: Callable[..., Any], *given: Any, slope: int = 0) -> Tracked:
    """A function that moves in steps. A kernel's own errors may take it to the next one."""
    arrays = all_lifted(*given)
    tape = arrays[0].tape
    result = np.asarray(function(*(array.values for array in arrays)), np.longdouble)
    errors = np.zeros_like(result)
    for other in _moved(function, arrays, [tape.reach(array.errors) for array in arrays]):
        errors = np.maximum(errors, np.where(other == result, 0, tape.size(other - result)))
    places = tape.add(result, errors)
    if slope:
        tape.link(Slope(arrays[0].places, places, slope))
    return Tracked(tape, places)


def _compared(ufunc: Any, result: Any, a: Tracked, b: Tracked) -> Any:
    tape = a.tape
    is_open = in_doubt(tape, a.values - b.values, a.errors + b.errors)
    is_open = is_open & (tape.varies[a.places] | tape.varies[b.places]) & (a.places != b.places)
    tape.has_ties |= bool(is_open.any())
    return np.where(is_open, ufunc(tape.lean, 0), result) if tape.lean else result


def _slips(function: Any, arrays: list[Tracked], found: list[Any]) -> list[Any]:
    """How far a kernel's slopes may be from those that were found."""
    tape, first, last = arrays[0].tape, arrays[0], arrays[-1]
    if function in slopes.KINKED_AT_ZERO:
        return [in_doubt(tape, first.values, first.errors) * tape.size(2), 0][: len(arrays)]
    if function in slopes.KINKED_AT_TIES:
        return [in_doubt(tape, first.values - last.values, first.errors + last.errors) * 1] * 2
    if all(isinstance(slope, int) for slope in found):
        return [0] * len(found)
    if function is np.multiply:
        return [last.errors, first.errors]
    reaches = [tape.reach(array.errors) for array in arrays]
    if function in slopes.TOUCHY:
        for position, array in enumerate(arrays):
            if tape.varies[array.places].any() or (array.values % 1).any():
                reaches[position] = reaches[position] + tape.reach(tape.rounding(array.values))
    slips = [tape.rounding(2 * slope) for slope in found]
    if tape.arithmetic.is_device and function in slopes.BY_RESULT:
        slips[0] = slips[0] + tape.rounding(slopes.BY_RESULT[function](first.values))
    for others in _moved(slopes.SLOPES[function], arrays, reaches):
        for position, (other, slope) in enumerate(zip(others, found, strict=True)):
            slips[position] = slips[position] + tape.size(other - slope) / 2
    return slips


def applied(function: Any, *given: Any) -> Any:
    """An elementwise function."""
    arrays = all_lifted(*given)
    tape = arrays[0].tape
    if function in _COMPARISONS:
        return _compared(function, function(*map(plain, arrays)), *arrays)
    if function is np.signbit:
        return _compared(np.less, np.signbit(arrays[0].values), arrays[0], lifted(tape, 0))
    if function in slopes.STEPS:
        return stepped(function, *arrays)
    values = [array.values for array in arrays]
    result = np.asarray(function(*values))
    if result.dtype.kind == "b":
        return result[()]
    varying = [bool(tape.varies[array.places].any()) for array in arrays]
    if function not in slopes.SLOPES:
        raise Untrackable(f"it calls {function.__name__}")
    found = list(slopes.SLOPES[function](*values))
    errors = 0 if function in slopes.EXACT else tape.rounding(result)
    for array, slope in zip(arrays, found, strict=True):
        errors = errors + tape.passed_on(array.places, 1 if function in slopes.EXACT else slope)
    places = tape.add(result, errors, any(varying))
    for array, varies, slope, slip in zip(
        arrays, varying, found, _slips(function, arrays, found), strict=True
    ):
        if varies:
            largest = tape.arithmetic.compute.largest  # a kernel holds the slope by itself too
            if np.any(overflows := np.abs(slope) > largest):
                slip = np.where(overflows & (np.abs(result) <= largest), np.inf, slip)
            tape.link(Slope(array.places, places, slope, slip))
    return Tracked(tape, places)


def summed(
    terms: Tracked, add: Callable[[Array], Any], targets: Callable[[Array], Array]
) -> Tracked:
    """Sums that `add` makes of the terms. `targets` gives each term the place of its sum."""
    tape, values = terms.tape, terms.values
    result = np.asarray(add(values))
    errors = add(terms.errors) + tape.size(tape.arithmetic.summing * add(np.abs(values)))
    places = tape.add(result, errors + tape.rounding(result) * (tape.arithmetic.power - 1))
    tape.link(Slope(terms.places, targets(places), 1))
    return Tracked(tape, places)


def extreme(rows: Tracked, ufunc: Any) -> Tracked:
    """The greatest or the least along the last axis. Ties share evenly."""
    tape, values, errors = rows.tape, rows.values, rows.errors
    best = ufunc.reduce(values, -1, keepdims=True)
    is_best = values == best
    error = np.where(is_best, errors, 0).max(-1, keepdims=True)
    is_open = in_doubt(tape, values - best, errors + error)
    is_open &= (is_open | is_best).sum(-1, keepdims=True) > 1
    is_open |= is_best & is_open.any(-1, keepdims=True)
    places = tape.add(best, error)
    shares = is_best / is_best.sum(-1, keepdims=True, dtype=np.longdouble)
    tape.link(Slope(rows.places, places, shares, is_open * 1))
    return Tracked(tape, places[..., 0])
