import itertools

import numpy as np
import pytest

from opgen.signature.domain import Domain, Geometry


def rows_of(domain):
    """The elements of each row, by its index, as the segments give them."""
    elements = np.arange(np.prod(domain.shape)).reshape(domain.shape)
    found = {}
    for first, rows, row in domain.segments():
        for index in itertools.product(
            *(range(a, a + n) for a, n in zip(first, rows, strict=True))
        ):
            starts = np.multiply(index, domain.pitches)
            assert index not in found
            found[index] = elements[tuple(map(slice, starts, starts + row))].ravel().tolist()
    return found


@pytest.mark.parametrize("length", [0, 1, 3, 4, 5, 8, 11])
@pytest.mark.parametrize("pitch", [1, 4, 2**63 - 1])
def test_segments_hold_each_block_once(length, pitch):
    domain = Domain((2, length), (1,), Geometry(pitch=pitch), pitch)
    expected = {
        (row, block): list(range(row * length + start, row * length + min(start + pitch, length)))
        for row in range(2)
        for block, start in enumerate(range(0, length, pitch))
    }
    assert rows_of(domain) == expected
    assert domain.row_shape(False) == (2, len(expected) // 2)


def test_rows_along_several_axes_are_one_segment():
    assert rows_of(Domain((2, 2, 2), (0, 2))) == {(0, 0, 0): [0, 1, 4, 5], (0, 1, 0): [2, 3, 6, 7]}
    assert rows_of(Domain((2, 0), (1,))) == {(0, 0): [], (1, 0): []}


def test_a_longer_input_has_its_share_of_the_domain():
    geometry = Geometry({"x": 3})
    domain = Domain((7, 4, 5), (1,), geometry)
    assert (domain.share("x", (12, 5)), domain.share("other", (4, 5))) == ((4, 5), (4, 5))
    assert geometry.whole("x", (4, 5), 0) == (12, 5)
    assert domain.length_stride("x", (12, 5), (40, 8)) == 160
    assert (domain.grain, Domain((7, 4), (1,)).grain) == (4, 0)
