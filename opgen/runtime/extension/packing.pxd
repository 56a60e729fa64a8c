# What other modules use of packing.pyx.

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint64_t, uintptr_t

from .capi cimport PyFloat_AS_DOUBLE, PyFloat_CheckExact, PyLong_AsUnsignedLongLongMask
from .driver cimport og_array, og_machine, og_operand, og_program, og_strategy
from .feeds cimport Feed

cdef struct Segment:
    og_program program
    og_strategy strategy
    int64_t count  # what count() gives

cdef struct Result:
    PyObject* kind
    PyObject* dtype
    int ndim
    int64_t* shape
    int64_t* strides
    bint may_alias  # whether it may be the very array that an input is
    bint bounded
    int updates  # the position of the input that it is, or -1


cdef class Memory:
    cdef list blocks

    cdef void* take(self, size_t count, size_t size) except NULL


@cython.final
cdef class Block:
    cdef char* start
    cdef size_t size, used
    cdef list traced  # the offset and the register of each number that came from a tape

    cdef Block copy(self)
    cdef void* take(self, size_t size) except NULL
    cdef int put(self, void* field, number) except -1
    cdef int64_t* integers(self, values) except NULL


cdef size_t block_size(blueprint) except 0
cdef Feed* read_feeds(Block block, feeds) except NULL
cdef Result* read_results(Block block, results) except NULL
cdef og_array* read_views(Block block, views) except NULL
cdef Segment* read_segments(Block block, Memory memory, blueprint, void** functions) except NULL
cdef void finish_segment(Segment* segment, const og_machine* machine) noexcept


cdef inline int store(void* field, number) except -1:
    """As a float64, or as an integer of 64 bits that may be signed or not."""
    if PyFloat_CheckExact(<PyObject*>number):
        (<double*>field)[0] = PyFloat_AS_DOUBLE(<PyObject*>number)
    else:
        (<uint64_t*>field)[0] = PyLong_AsUnsignedLongLongMask(number)
    return 0


cdef inline void* moved(const void* pointer, Py_ssize_t shift) noexcept:
    return NULL if pointer == NULL else <void*>(<uintptr_t>pointer + shift)


cdef inline void move_segment(Segment* segment, Py_ssize_t shift) noexcept:
    cdef og_program* program = &segment.program
    cdef int space
    program.operands = <og_operand*>moved(program.operands, shift)
    for space in range(2):
        program.spaces[space].shape = <int64_t*>moved(program.spaces[space].shape, shift)
