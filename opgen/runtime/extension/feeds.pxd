# Puts the single values of a call in the slots that its kernel reads; see planning/feeds.py.

from cpython.object cimport PyObject
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from .capi cimport *
from .driver cimport *

cdef struct Feed:
    int argument  # where to read the value at each call; -1 if it is in `value`
    int stored, via, seen, slot
    bint swapped, bounded
    og_value value
    int64_t lowest, largest  # of the Python integers that need no second look


cdef inline bint fill_slots(
    const Feed* feed, int count, const og_machine* machine, PyObject** arguments, og_value* slots
) noexcept:
    """False if a Python number is not one that the planner allowed for."""
    cdef og_value value, between
    cdef PyObject* given
    cdef int overflow = 0
    for _ in range(count):
        value = feed.value
        if feed.argument >= 0:
            given = arguments[feed.argument]
            if PyFloat_CheckExact(given):
                value.as_float64 = PyFloat_AS_DOUBLE(given)
                if feed.bounded and not feed.lowest < value.as_float64 < feed.largest:
                    if value.as_uint64 != feed.value.as_uint64:  # the planner passed that one
                        return False
            elif PyLong_CheckExact(given) or PyBool_Check(given):
                value.as_int64 = PyLong_AsLongLongAndOverflow(given, &overflow)
                if overflow or not feed.lowest <= value.as_int64 <= feed.largest:
                    return False
                if feed.stored == OG_DTYPE_float64:
                    value.as_float64 = <double>value.as_int64
            else:
                memcpy(&value, og_data(given), og_itemsize(feed.stored))
                if feed.swapped:
                    og_swap_bytes(<char*>&value, 1, og_itemsize(feed.stored))
        if feed.via != feed.stored:
            machine.convert(feed.stored, &value, feed.via, &between, 1)
            value = between
        if feed.via != feed.seen or feed.seen == OG_DTYPE_bool:
            machine.convert(feed.via, &value, feed.seen, slots + feed.slot, 1)
        else:
            slots[feed.slot] = value
        feed += 1
    return True
