# What other modules use of replay.pyx.

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport uint64_t


@cython.final
cdef class Family:
    cdef list kept_alive
    cdef tuple traces  # replaced whole, since a step may let another thread in
    cdef uint64_t misses

    cdef object launch(self, planner, PyObject** arguments, int argument_count, bint any_shape)
