# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False, binding=False
# Joins reductions that ran on separate parts of one row, with the kernel's own merge and finish.

from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint64_t, uintptr_t
from libc.string cimport memcpy

from .capi cimport ndarray, og_data, PySequence_Fast_ITEMS
from .driver cimport og_pass, og_value
from .launch cimport Launch
from .packing cimport Memory, Segment

ctypedef void (*merge_function)(char*, const char*, const og_value*) noexcept nogil
ctypedef void (*finish_function)(char*, const og_value*) noexcept nogil

cdef enum:
    SLOT_LANES = 32
    SLOT_BYTES = SLOT_LANES * 8  # of og_lanes


cdef void fill_lanes(char* slots, const uint64_t* totals, const og_pass* own) noexcept:
    cdef int slot, lane, size
    for slot in range(own.total_slots):
        size = own.total_sizes[slot]
        for lane in range(SLOT_LANES):
            memcpy(slots + slot * SLOT_BYTES + lane * size, totals + slot, size)


def join_partials(Launch launch, list arguments, ndarray partials):
    """The first 8 bytes of each row slot, once the launch's only pass is finished.

    `partials` is a contiguous uint64 array with a row of accumulators' bits for each part.
    """
    cdef Segment* segment = launch.segments
    cdef const og_pass* own = segment.program.passes
    cdef int slot, row_slots = segment.program.row_slots
    cdef Memory memory = Memory()
    cdef og_value* call = <og_value*>memory.take(launch.slot_count, sizeof(og_value))
    cdef uintptr_t start = <uintptr_t>memory.take(2 * row_slots + 1, SLOT_BYTES)
    cdef char* row = <char*>((start + 63) & ~<uintptr_t>63)
    cdef char* other = row + row_slots * SLOT_BYTES
    cdef const uint64_t* totals = <uint64_t*>og_data(<PyObject*>partials)
    cdef int64_t part
    launch.feed(PySequence_Fast_ITEMS(arguments), call)
    if launch.count_slot >= 0:
        call[launch.count_slot].as_int64 = segment.count
    if launch.setup != NULL:
        launch.setup(call)
    fill_lanes(row, totals, own)
    for part in range(1, len(partials)):
        fill_lanes(other, totals + part * own.total_slots, own)
        (<merge_function>own.merge)(row, other, call)
    if own.finish != NULL:
        (<finish_function>own.finish)(row, call)
    return [(row + slot * SLOT_BYTES)[:8] for slot in range(row_slots)]
