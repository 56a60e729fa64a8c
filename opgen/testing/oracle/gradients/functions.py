"""NumPy's functions and a reference's helpers, for traced arrays."""

import functools
import math
import string
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from opgen.dtypes import Array
from opgen.testing.oracle import names, precise
from opgen.testing.oracle.gradients.tape import SlopeTape, Untrackable
from opgen.testing.oracle.gradients.traced import (
    FUNCTIONS,
    Tracked,
    all_lifted,
    applied,
    extreme,
    lifted,
    plain,
    stepped,
    summed,
    tape_of,
)

# They only move the elements of their first argument, or of each array in it.
_MOVING = """
    reshape ravel transpose matrix_transpose permute_dims swapaxes moveaxis rollaxis squeeze flip
    fliplr flipud expand_dims broadcast_to roll repeat tile take take_along_axis diag diagonal tril
    triu split array_split hsplit vsplit unstack delete copy atleast_1d atleast_2d resize rot90
    sliding_window_view
"""
_JOINING = "concatenate concat stack hstack vstack dstack column_stack"
# Their results have no slopes.
_ASKING = """
    argpartition nonzero flatnonzero count_nonzero any all searchsorted
    digitize shape ndim size isclose allclose array_equal isposinf isneginf
"""


def _moving(name: str, joins: bool) -> Callable[..., Any]:
    function = getattr(np, name, None) or getattr(np.lib.stride_tricks, name, None)

    def move(first: Any, *given: Any, **named: Any) -> Any:
        assert function is not None
        arrays = all_lifted(*first) if joins else all_lifted(first)
        places = [array.places for array in arrays]
        moved = function(places if joins else places[0], *given, **named)
        at = arrays[0].at
        return list(map(at, moved)) if isinstance(moved, list | tuple) else at(moved)

    return move


def _asking(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *given, **named: function(*map(plain, given), **named)


def _ranking(function: Callable[..., Any], usual_axis: int | None) -> Callable[..., Any]:
    """Numbers that differ by less than their errors may change places, and so may their slopes."""

    def rank(x: Tracked, axis: int | None = usual_axis, **named: Any) -> Any:
        rows = x.flatten() if axis is None else x.at(np.moveaxis(x.places, axis, -1))
        rows = rows.at(np.take_along_axis(rows.places, np.argsort(rows.values), -1))
        gaps, errors = np.diff(rows.values), rows.errors[..., 1:] + rows.errors[..., :-1]
        is_close = ((gaps > 0) & (gaps <= x.tape.reach(errors))).any(-1)
        x.tape.unsure.append(rows.places[is_close])
        return function(x.values, axis, **named)

    return rank


def _sort(x: Tracked, axis: int = -1, **_: Any) -> Tracked:
    return x.at(np.take_along_axis(x.places, np.argsort(x, axis, kind="stable"), axis))


def _picking(pick: Callable[..., Any], *choices: Any) -> Any:
    if not tape_of(choices):
        return pick(*choices)
    arrays = all_lifted(*choices)
    return arrays[0].at(pick(*(array.places for array in arrays)))


def _pad(x: Tracked, widths: Any, mode: Any = "constant", constant_values: Any = 0) -> Tracked:
    if mode == "constant":
        filler = lifted(x.tape, constant_values).places
        return x.at(np.pad(x.places, widths, constant_values=filler))
    if mode not in ("edge", "reflect", "symmetric", "wrap"):
        raise Untrackable(f"it pads with {mode}")
    return x.at(np.pad(x.places, widths, mode))


def _clip(x: Any, min: Any = None, max: Any = None) -> Any:
    x = x if min is None else np.where(x < min, min, x)
    return x if max is None else np.where(x > max, max, x)


def _nan_to_num(x: Tracked, **named: Any) -> Any:
    return np.where(np.isfinite(x.values), x, np.nan_to_num(x.values, **named))


def _halved(ufunc: Any, rows: Any) -> Any:
    while (length := rows.shape[-1]) > 1:
        paired = ufunc(rows[..., : length - 1 : 2], rows[..., 1::2])
        rows = np.concatenate([paired, rows[..., length - length % 2 :]], -1)
    return rows[..., 0]


def _reduce(
    ufunc: Any, x: Any, axis: Any = 0, dtype: Any = None, keepdims: bool = False, **named: Any
) -> Any:
    initial = named.pop("initial", ufunc.identity)
    if "where" in named:
        x = np.where(named.pop("where"), x, ufunc.identity or (0 if ufunc is np.add else initial))
    if named:
        raise Untrackable(f"it gives {', '.join(named)} to a reduction")
    axes = normalize_axis_tuple(tuple(range(x.ndim)) if axis is None else axis, x.ndim)
    kept = [own for own in range(x.ndim) if own not in axes]
    length = math.prod(x.shape[own] for own in axes)
    rows = x.transpose([*kept, *axes]).reshape([*(x.shape[own] for own in kept), length])
    if ufunc is np.add:
        result = summed(rows, lambda v: precise.accurate_sum(v, -1), lambda p: p[..., None])
    elif not length:
        result = lifted(x.tape, np.full(rows.shape[:-1], initial))
    elif ufunc in (np.maximum, np.minimum):
        result = extreme(rows, ufunc)
    else:
        result = _halved(ufunc, rows)
    if length and initial not in (ufunc.identity, -np.inf, np.inf):
        result = ufunc(result, initial)
    return np.expand_dims(result, axes) if keepdims else result


def _accumulate(ufunc: Any, x: Any, axis: int | None = 0, dtype: Any = None) -> Any:
    y = np.moveaxis(x.flatten() if axis is None else x.copy(), axis or 0, 0)
    for power in range(max(len(y) - 1, 0).bit_length()):
        y[2**power :] = ufunc(y[: -(2**power)], y[2**power :])
    return np.moveaxis(y, 0, axis or 0)


def _add_at(target: Tracked, index: Any, terms: Any) -> None:
    own = np.arange(target.size).reshape(target.shape)
    chosen = np.asarray(own[index])
    where = np.concatenate([own.ravel(), chosen.ravel()])

    def add(values: Array) -> Array:
        sums = np.zeros(own.size, np.longdouble)
        np.add.at(sums, where, values)
        return sums

    added = np.broadcast_to(lifted(target.tape, terms).places, chosen.shape)
    every = target.at(np.concatenate([target.places.ravel(), added.ravel()]))
    target[...] = summed(every, add, lambda places: places[where]).reshape(own.shape)


def _mean(x: Any, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Any:
    total = np.sum(x, axis, keepdims=keepdims)
    return total / (x.size // max(total.size, 1))


def _var(x: Any, axis: Any = None, ddof: float = 0, keepdims: bool = False) -> Any:
    total = np.sum(np.square(x - _mean(x, axis, keepdims=True)), axis, keepdims=keepdims)
    return total / (x.size // max(total.size, 1) - ddof)


def _norm(x: Any, ord: None = None, axis: Any = None, keepdims: bool = False) -> Any:
    if ord is not None and (ord != 2 or not isinstance(axis, int)):
        raise Untrackable(f"it takes the norm of order {ord}")
    return np.sqrt(np.sum(x * x, axis, keepdims=keepdims))


def _einsum(subscripts: str, *operands: Any, optimize: Any = None) -> Any:
    left, arrow, right = subscripts.replace(" ", "").partition("->")
    if not arrow:
        right = "..." + "".join(sorted(c for c in left if c.isalpha() and left.count(c) == 1))
    spare = "".join(c for c in string.ascii_letters if c not in subscripts)
    arrays, words = all_lifted(*operands), []
    for array, word in zip(arrays, left.split(","), strict=True):
        words.append(word.replace("...", spare[: array.ndim - len(word) + 3][::-1]))
    right = right.replace("...", "".join(c for c in spare[::-1] if c in "".join(words)))
    order = "".join(dict.fromkeys(right + "".join(words)))
    factors: list[Any] = []
    for array, word in zip(arrays, words, strict=True):
        places = np.einsum(f"{word}->{''.join(c for c in order if c in word)}", array.places)
        absent = [axis for axis, c in enumerate(order) if c not in word]
        factors.append(array.at(np.expand_dims(places, absent)))
    return np.sum(functools.reduce(np.multiply, factors), tuple(range(len(right), len(order))))


def _matmul(a: Any, b: Any) -> Any:
    rows, columns = "i" * (np.ndim(a) > 1), "k" * (np.ndim(b) > 1)
    return _einsum(f"...{rows}j,...j{columns}->...{rows}{columns}", a, b)


def _reducing(ufunc: Any) -> Callable[..., Any]:
    return lambda x, axis=None, **named: _reduce(ufunc, x, axis, **named)


FUNCTIONS.update(
    {
        **{name: _moving(name, False) for name in _MOVING.split()},
        **{name: _moving(name, True) for name in _JOINING.split()},
        **{name: _asking(getattr(np, name)) for name in _ASKING.split()},
        **dict.fromkeys(("max", "amax"), _reducing(np.maximum)),
        **dict.fromkeys(("min", "amin"), _reducing(np.minimum)),
        **dict.fromkeys(("round", "around"), lambda x, d=0: stepped(lambda v: v.round(d), x)),
        "where": lambda c, a, b: _picking(functools.partial(np.where, plain(c)), a, b),
        "choose": lambda c, among: _picking(lambda *own: np.choose(c, own), *among),
        "select": lambda c, among, default=0: _picking(
            lambda *own: np.select(c, own[1:], own[0]), default, *among
        ),
        "broadcast_arrays": lambda *given: [
            np.broadcast_to(own, np.broadcast_shapes(*map(np.shape, given))) for own in given
        ],
        "put_along_axis": lambda x, index, values, axis: np.put_along_axis(
            x.places, index, lifted(x.tape, values).places, axis
        ),
        "ldexp": lambda x, power: x * np.ldexp(np.longdouble(1), power),
        "frexp": lambda x: (np.ldexp(x, -(power := np.frexp(x.values)[1])), power),
        "argsort": _ranking(np.argsort, -1),
        "argmax": _ranking(np.argmax, None),
        "argmin": _ranking(np.argmin, None),
        "pad": _pad,
        "sort": _sort,
        "clip": _clip,
        "nan_to_num": _nan_to_num,
        "sum": _reducing(np.add),
        "prod": _reducing(np.multiply),
        "cumsum": lambda x, axis=None: _accumulate(np.add, x, axis),
        "cumprod": lambda x, axis=None: _accumulate(np.multiply, x, axis),
        "mean": _mean,
        "var": _var,
        "std": lambda *given, **named: np.sqrt(_var(*given, **named)),
        "norm": _norm,
        "einsum": _einsum,
        "matmul": _matmul,
        ".reduce": _reduce,
        ".accumulate": _accumulate,
        "add.at": _add_at,
    }
)


class _NumPy:
    """`np`, but the arrays of floats that it makes can be assigned traced numbers."""

    def __init__(self, tape: SlopeTape) -> None:
        self._tape = tape

    def __getattr__(self, name: str) -> Any:
        found = getattr(np, name)
        if name.removesuffix("_like") in ("zeros", "ones", "empty", "full"):
            return functools.partial(self._make, found)
        if name in ("array", "asarray", "ascontiguousarray"):
            return functools.partial(self._convert, found)
        return found

    def _make(self, function: Any, first: Any, *given: Any, **named: Any) -> Any:
        made = function(plain(first), *given, **named)
        return lifted(self._tape, made) if made.dtype.char in "dg" else made

    def _convert(self, function: Any, value: Any, dtype: Any = None, **named: Any) -> Any:
        if not tape_of(value):
            return function(value, dtype, **named)
        return lifted(self._tape, value).astype(np.longdouble if dtype is None else dtype)


def _rounded(values: Tracked, dtype: Any, *given: Any, **named: Any) -> Tracked:
    """A cast between floats has slope 1, and one to an integer has slope 0."""
    step = functools.partial(names.namespace()["rounded"], dtype=dtype, **named)
    options = dict(zip(("mode", "saturate"), given, strict=False))
    return stepped(functools.partial(step, **options), values, slope=names.unnamed(dtype).is_float)


_HELPERS: dict[str, Callable[..., Any]] = {
    "round_to": _rounded,
    "rounded": _rounded,
    "decode": lambda values, dtype: values,
    "exact": lambda values: values,
    "exact_fma": lambda a, b, c: a * b + c,
    "exact_divide": lambda a, b: a / b,
    "exact_sqrt": np.sqrt,
    "accurate_sum": lambda x, axis=None, keepdims=False: _reduce(np.add, x, axis, None, keepdims),
    "erf": functools.partial(applied, precise.erf),
    "erfc": functools.partial(applied, precise.erfc),
    "stop_gradient": lambda x: x.at(x.tape.add(x.values, x.errors, False)),
    "ulp": _asking(names.namespace()["ulp"]),
    "sum_error": _asking(names.namespace()["sum_error"]),
}


def _either(usual: Callable[..., Any], traced: Callable[..., Any], /, *a: Any, **k: Any) -> Any:
    return (traced if tape_of(a) else usual)(*a, **k)


def tracing(variables: dict[str, Any], tape: SlopeTape) -> dict[str, Any]:
    """A reference's variables, with helpers that follow traced arrays. Arguments hide helpers."""
    usual = names.namespace()
    own = {name: functools.partial(_either, usual[name], new) for name, new in _HELPERS.items()}
    changed = {**own, "np": _NumPy(tape)}
    return variables | {n: new for n, new in changed.items() if variables.get(n) is usual[n]}
