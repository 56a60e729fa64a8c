"""Values for inputs and attrs whose domain depends on sizes, and inputs that depend on others."""

from collections.abc import Sequence

import numpy as np

from opgen.dtypes import Array
from opgen.errors import ChecksError
from opgen.testing import formats
from opgen.testing.case import Case
from opgen.testing.cases.values import Random, Values
from opgen.testing.definition import Definition
from opgen.testing.oracle import reference
from opgen.testing.rounding import decode

# Each side of where a narrow integer, or a float, stops holding an index.
_LANDMARKS = [n + step for n in (0, 2**7, 2**8, 2**11, 2**15, 2**16) for step in (-2, -1, 0, 1)]
_REACH = 1000  # from the one end of a range that has no other


def draw_indices(random: Random, values: Values, size: int, notable: Sequence[int] = ()) -> Array:
    """Integers from all over a range, with its ends and with repeats.

    Negative ones often mean "skip this", so they are few, however far down the range goes.
    """
    low, high = int(values.low), int(values.high)
    start = max(low, 0 if high >= 0 else high - _REACH)
    stop = high if high < values.dtype.largest or values.dtype.bits <= 16 else start + _REACH
    stop = min(stop, high)
    marks = [n for n in (*_LANDMARKS, *notable, low + 1, stop - 1) if low <= n <= high]
    ends = list(dict.fromkeys([stop, start, low, high]))
    drawn = random.integers(start, stop, size, endpoint=True).astype(object)
    for pool, share in ((marks, 0.15), (marks[-5:], 0.1), (drawn[:3].tolist(), 0.15)):
        places = np.flatnonzero(random.random(size) < share * bool(pool))
        drawn[places] = np.array(pool, object)[random.integers(len(pool) or 1, size=places.size)]
    # A narrow integer shows only past its limit, and a large case has few indices.
    if limit := max((n for n in (2**8, 2**16) if start < n <= stop), default=0):
        places = np.flatnonzero(random.random(size) < 0.4)
        drawn[places] = random.integers(limit, stop, places.size, endpoint=True)
    wanted = [end for end in ends if random.random() < min(0.9, 0.15 + size / 10)][:size]
    drawn[random.choice(size, len(wanted), replace=False)] = wanted
    style = random.random()
    if style < 0.1:
        drawn.sort()
    elif style < 0.15 and not limit:
        drawn[:] = drawn[:1]
    elif style > 0.6 and size > 2:  # chance gives no repeat among a few of many
        drawn[np.argsort(drawn)[size // 2]] = drawn.max()
    return drawn.astype(np.int64 if low < 0 else np.uint64).astype(values.dtype.numpy)


def spread_over(random: Random, values: Values, array: Array) -> Array:
    """Floats such as coordinates: half of the finite ones are moved to anywhere in the range."""
    if max(-values.low, values.high) == values.dtype.largest:
        return array
    moves = np.isfinite(decode(array, values.dtype)) & (random.random(array.size) < 0.5)
    return np.where(moves, values.uniform(random, array.size), array)


def related(definition: Definition, case: Case, random: Random) -> Case:
    """The case with its inputs as `test.generate` leaves them."""
    if not definition.generate:
        return case
    variables = reference.variables_of(case)
    before = {name: variables[name].copy() for name in case.call.inputs}
    variables.setdefault("rng", random)
    reference.run_python(definition.generate, "generate", variables, case)
    arguments = dict(case.arguments)
    for name, old in before.items():
        dtype, new = case.call.inputs[name].operand.dtype, np.asarray(variables[name])
        if dtype is None or (new.dtype == old.dtype and np.array_equal(new, old, equal_nan=True)):
            continue
        what = f"test.generate gives {name}"
        try:
            new = np.broadcast_to(new, old.shape)
            array = formats.convert(new, dtype)
        except (TypeError, ValueError) as error:
            cause = f"the shape {new.shape}, not {old.shape}" if new.shape != old.shape else error
            hint = "`domain` can limit a size by others, as in `t: [0, s]`"
            raise ChecksError(f"{what} {cause}\n  for {case.summary()}\n  {hint}") from None
        if not dtype.is_float and (decode(array, dtype) != new).any():
            raise ChecksError(f"{what} values that {dtype} cannot hold\n  for {case.summary()}")
        given = arguments[name]
        arguments[name] = np.array(array, order="C").view(given.dtype).reshape(given.shape)
    return Case(arguments, case.outs, case.call, case.layouts)
