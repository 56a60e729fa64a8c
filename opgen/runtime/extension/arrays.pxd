# A call's arguments, the sizes of its arrays, and the memory that they span.

from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcmp

from .capi cimport *

cdef struct Extent:
    char* low
    char* high


cdef inline Extent extent_of(PyObject* array) noexcept:
    cdef Extent extent = Extent(og_data(array), og_data(array) + og_item_bytes(array))
    cdef int64_t reach
    cdef int axis
    for axis in range(og_ndim(array)):
        if og_shape(array)[axis] == 0:
            return Extent(NULL, NULL)
        reach = (og_shape(array)[axis] - 1) * og_strides(array)[axis]
        if reach < 0:
            extent.low += reach
        else:
            extent.high += reach
    return extent


cdef inline bint may_overlap(Extent extent, PyObject* array) noexcept:
    cdef Extent other = extent_of(array)
    return extent.low < other.high and other.low < extent.high


cdef inline bint is_same_view(PyObject* a, PyObject* b) noexcept:
    cdef size_t size = og_ndim(a) * sizeof(int64_t)
    return (
        og_data(a) == og_data(b) and og_ndim(a) == og_ndim(b)
        and og_item_bytes(a) == og_item_bytes(b)
        and (size == 0 or memcmp(og_shape(a), og_shape(b), size) == 0)
        and (size == 0 or memcmp(og_strides(a), og_strides(b), size) == 0)
    )


cdef inline int64_t count_of(const int64_t* shape, int ndim) noexcept:
    cdef int64_t size = 1
    cdef int axis
    for axis in range(ndim):
        size *= shape[axis]
    return size


cdef inline int64_t size_of(PyObject* array) noexcept:
    return count_of(og_shape(array), og_ndim(array))


cdef inline PyObject* given_out(PyObject* out, int number) noexcept:
    return PyTuple_GET_ITEM(out, number) if PyTuple_Check(out) else out


cdef inline list listed(PyObject** values, Py_ssize_t count):
    cdef Py_ssize_t number
    return [<object>values[number] for number in range(count)]


cdef inline uint64_t as_bits(positions) except? 0:
    return sum([1 << position for position in positions])
