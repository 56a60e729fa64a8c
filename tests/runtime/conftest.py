import numpy as np
import pytest


def unaligned(array):
    moved = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    moved[...] = array
    return moved


LAYOUTS = {
    "plain": np.copy,
    "transposed": np.asfortranarray,
    "backwards": lambda array: np.repeat(array[..., ::-1], 2, -1)[..., ::-2],
    "unaligned": unaligned,
    "swapped": lambda array: array.astype(array.dtype.newbyteorder()),
}


@pytest.fixture(params=LAYOUTS)
def laid(request):
    """Copies an array into each layout in turn."""
    return LAYOUTS[request.param]
