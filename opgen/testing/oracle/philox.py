"""The random numbers of bodies, for references."""

from typing import Any

import numpy as np

from opgen.dtypes import Array

_LOW = 2**32 - 1


def _wrapped(value: Any) -> Array:
    return np.asarray(value % 2**64 if isinstance(value, int) else value).astype(np.uint64)


def random_bits(seed: Any, counter: Any) -> Array:
    """Word `counter % 4` of Philox4x32-10, keyed by `seed`, at the block `counter // 4`."""
    key, place = np.broadcast_arrays(_wrapped(seed), _wrapped(counter))
    words = [place >> 2 & _LOW, place >> 34, place * 0, place * 0]
    for step in range(10):
        first, second = words[0] * 0xD2511F53, words[2] * 0xCD9E8D57
        keys = (key & _LOW) + step * 0x9E3779B9, (key >> 32) + step * 0xBB67AE85
        words = [second >> 32 ^ words[1] ^ keys[0], second, first >> 32 ^ words[3] ^ keys[1], first]
        words = [word & _LOW for word in words]
    return np.asarray(np.choose((place & 3).astype(np.intp), words), np.uint32)


def random_uniform(seed: Any, counter: Any) -> Array:
    return np.asarray((random_bits(seed, counter) >> 8) / 2**24)
