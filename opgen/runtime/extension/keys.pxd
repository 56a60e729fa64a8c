# Spells out a call's arguments as words that can be hashed and compared.

from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint64_t, uintptr_t

from .capi cimport *
from .driver cimport og_value

cdef extern from *:
    int __builtin_ctzll(unsigned long long) noexcept nogil

cdef enum:
    KEY_WORDS = 192

# How much of an array's layout a key holds. An outline has only whether each size is 0, 1 or more.
cdef enum Detail:
    RANK, OUTLINE, LAYOUT

cdef enum Tag:
    TAG_ARRAY = 1, TAG_FLOAT, TAG_INTEGER, TAG_INTEGERS, TAG_TEXT  # no address ends in these

cdef struct Key:
    int length
    bint fits
    uint64_t words[KEY_WORDS]


cdef inline void add(Key* key, uint64_t word) noexcept:
    if key.length < KEY_WORDS:
        key.words[key.length] = word
        key.length += 1
    else:
        key.fits = False


cdef inline void add_array(Key* key, PyObject* array, Detail detail) noexcept:
    cdef int axis, flags = og_flags(array) & (NPY_ARRAY_ALIGNED | NPY_ARRAY_WRITEABLE)
    add(key, TAG_ARRAY | <int>detail << 3 | og_ndim(array) << 5 | <uint64_t>flags << 16)
    add(key, <uintptr_t>array.ob_type)
    add(key, <uintptr_t>og_descr(array))
    if detail == LAYOUT:
        for axis in range(og_ndim(array)):
            add(key, og_shape(array)[axis])
            add(key, og_strides(array)[axis])
    elif detail == OUTLINE:
        for axis in range(og_ndim(array)):
            add(key, min(og_shape(array)[axis], 2))


cdef inline void add_text(Key* key, PyObject* text) noexcept:
    cdef Py_ssize_t start, length = PyUnicode_GET_LENGTH(text) * PyUnicode_KIND(text)
    cdef const unsigned char* data = <const unsigned char*>PyUnicode_DATA(text)
    cdef uint64_t word = 0
    add(key, TAG_TEXT | PyUnicode_KIND(text) << 4 | length << 8)
    for start in range(min(length, 8 * KEY_WORDS)):
        word = word << 8 | data[start]
        if start % 8 == 7 or start == length - 1:
            add(key, word)


cdef inline void add_number(Key* key, PyObject* value, bint is_input) noexcept:
    """Which dtypes hold a Python number, since that chooses a kernel; see integers.py."""
    cdef int overflow = 0
    cdef int64_t whole
    cdef uint64_t size, odd
    cdef double real
    if is_input and PyFloat_CheckExact(value):
        real = PyFloat_AS_DOUBLE(value)
        add(key, <float>real == real or real != real)
    elif PyLong_CheckExact(value):
        whole = PyLong_AsLongLongAndOverflow(value, &overflow)
        size = ~whole if whole < 0 else whole
        odd = size + (whole < 0)
        odd >>= __builtin_ctzll(odd | 1ULL << 63)
        add(key, (whole < 0) | (
            (size >> 7 > 0) + (size >> 8 > 0) + (size >> 15 > 0) + (size >> 16 > 0)
            + (size >> 31 > 0) + (size >> 32 > 0)
        ) << 1 | ((odd >> 8 > 0) + (odd >> 11 > 0) + (odd >> 24 > 0) + (odd >> 53 > 0)) << 4
            | (whole == -65536) << 7)


cdef inline int add_value(Key* key, PyObject* value, bint by_value) except -1:
    """Objects go in by their address, which an entry keeps from being used again."""
    cdef og_value number
    cdef int overflow = 0
    cdef Py_ssize_t position
    if value == <PyObject*>None or PyBool_Check(value):
        add(key, <uintptr_t>value)
    elif PyFloat_CheckExact(value):
        number.as_float64 = PyFloat_AS_DOUBLE(value)
        add(key, TAG_FLOAT)
        add(key, number.as_uint64 if by_value else 0)
    elif PyLong_CheckExact(value):
        number.as_int64 = PyLong_AsLongLongAndOverflow(value, &overflow)
        key.fits &= not overflow
        add(key, TAG_INTEGER)
        add(key, number.as_uint64 if by_value else 0)
    elif PyUnicode_CheckExact(value):
        add_text(key, value)
    elif PyType_Check(value) or PyArray_DescrCheck(value):
        add(key, <uintptr_t>value)
    elif PyTuple_Check(value) or PyList_CheckExact(value):
        add(key, TAG_INTEGERS | Py_SIZE(value) << 4)
        for position in range(Py_SIZE(value)):
            if PyLong_CheckExact(PySequence_Fast_ITEMS(<object>value)[position]):
                add_value(key, PySequence_Fast_ITEMS(<object>value)[position], by_value)
            else:
                key.fits = False
    else:
        key.fits = False
    return 0


cdef inline bint is_like(PyObject* array, PyObject** like, bint is_input) noexcept:
    """Whether an array is contiguous and has the shape of the others. 0-d inputs need not."""
    cdef int axis, ndim = og_ndim(array)
    if ndim == 0 and is_input:
        return True
    if not og_flags(array) & NPY_ARRAY_C_CONTIGUOUS:
        return False
    if like[0] == NULL:
        like[0] = array
        return is_input
    if ndim != og_ndim(like[0]):
        return False
    for axis in range(ndim):
        if og_shape(array)[axis] != og_shape(like[0])[axis]:
            return False
    return True
