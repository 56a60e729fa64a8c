"""What is assumed of a backward kernel's arithmetic, and the error that follows from it."""

import numpy as np

from opgen.dtypes import FLOAT32, FLOAT64, Array
from opgen.signature.call import Call
from opgen.testing import formats
from opgen.testing.definition import Definition
from opgen.testing.oracle.gradients.tape import Arithmetic

# A kernel's steps are not the formula's, and its functions are not correctly rounded.
_ULPS_A_STEP = 2
# On a device, so many times the root of the sum of the roundings' squares.
_DEVIATIONS = 2.5
# An intermediate may underflow before inputs of up to this size, together, multiply it.
_UNDERFLOW = 2.0**24


def arithmetic_of(definition: Definition, call: Call) -> Arithmetic:
    types = [info.compute for info in call.inputs.values() if info.compute.is_float]
    compute = FLOAT64 if all(own is FLOAT64 for own in types) else FLOAT32
    unit = _ULPS_A_STEP * float(formats.ulp(np.ones(1), compute)[0])
    is_strict = bool(definition.backward and definition.backward.formula)
    step, summing = definition.roundoffs
    if not step:
        return Arithmetic(compute, unit, unit, 1, is_strict)
    return Arithmetic(compute, _DEVIATIONS * step, max(_DEVIATIONS * summing, unit), 2, is_strict)


def underflow(arithmetic: Arithmetic) -> Array:
    return np.array(formats.smallest_normal(arithmetic.compute) * _UNDERFLOW, np.longdouble)


def is_map(call: Call) -> bool:
    """Whether each result follows from that place of the inputs alone."""
    signature = call.signature
    is_plain = signature.axis == "all" and not (signature.indexed or signature.whole_kernel)
    return is_plain and all(o.shape == call.domain.shape and not o.per_row for o in call.outputs)
