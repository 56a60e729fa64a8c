# What other modules use of launch.pyx.

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int64_t

from .driver cimport og_array, og_float_state, og_job, og_machine, og_value
from .feeds cimport Feed
from .packing cimport Block, Memory, Result, Segment

ctypedef void (*setup_function)(og_value*) noexcept nogil
ctypedef void (*job_function)(og_job*) noexcept nogil
ctypedef int64_t (*workspace_function)(og_job*) noexcept nogil


@cython.final
cdef class Launch:
    cdef Memory memory
    cdef object result_type, dtypes
    cdef object faults  # None but for a loop nest
    cdef const og_machine* machine
    cdef int input_count, output_count, update_count, argument_count, view_count
    cdef int feed_count, slot_count, count_slot, operand_count, segment_count
    cdef int64_t* places  # for each operand: an argument; an output, after those; or ~slot
    cdef setup_function setup
    cdef job_function job
    cdef workspace_function measure

    cdef Block block  # holds all that follows
    cdef Feed* feeds
    cdef Result* results
    cdef Segment* segments
    cdef og_array* views  # without their data
    cdef int64_t* domain  # the number of rows, and their length

    cdef void finish(self) noexcept
    cdef Launch copy(self)
    cdef bint feed(self, PyObject** arguments, og_value* slots) noexcept
    cdef object run(
        self, PyObject** arguments, PyObject* like, og_float_state host_state, bint checks,
        bint scratch,
    )
