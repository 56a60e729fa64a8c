# cython: language_level=3, cdivision=True, boundscheck=False, wraparound=False
# cython: auto_pickle=False, binding=False
"""The native side of the runtime."""

import operator

include "declarations.pxi"

cnp.import_array()

cdef int current_isa = 0
cdef object arch_variable = None

include "arrays.pxi"
include "memory.pxi"
include "program.pxi"
include "feeds.pxi"
include "results.pxi"
include "team.pxi"
include "launch.pxi"
include "replay.pxi"
include "keys.pxi"
include "dispatch.pxi"
include "dlpack.pxi"
include "partials.pxi"


def has_isa(int isa):
    return og_machine_for(isa) != NULL


def get_isa():
    return current_isa


def set_isa(int isa):
    global current_isa
    current_isa = isa


def set_arch_variable(variable):
    global arch_variable
    arch_variable = variable


def get_threads():
    return opgen_get_num_threads()


def set_threads(int threads):
    opgen_set_num_threads(threads)


def set_pool_cap(size_t size):
    og_buffers_set_cap(size)


def release_pool():
    return og_buffers_release()


def in_default_float_state(function, *arguments):
    """Calls `function` with the rounding mode and the handling of subnormals at their defaults."""
    cdef og_float_state host_state = og_float_enter()
    try:
        return function(*arguments)
    finally:
        og_float_leave(host_state)


def without_pause(first, then):
    """Gives `first()`, and unless that is NotImplemented, calls each of `then`.

    Python runs signal handlers only in Python code, so none comes between compiled functions.
    """
    result = first()
    if result is not NotImplemented:
        for step in then:
            step()
    return result


def convert(int source, cnp.ndarray values, int target, cnp.ndarray into):
    """Between two aligned, dense, native arrays of one shape and order, by dtype code."""
    cdef const og_machine* machine = og_machine_for(current_isa)
    cdef char* start = og_data(<PyObject*>values)
    machine.convert(source, start, target, og_data(<PyObject*>into), size_of(<PyObject*>into))
