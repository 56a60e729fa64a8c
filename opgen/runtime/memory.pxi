# The C memory behind a launch.

cdef class Memory:
    """C memory that lives as long as this object."""

    cdef list blocks

    def __cinit__(self):
        self.blocks = []

    def __dealloc__(self):
        for block in self.blocks or ():
            PyMem_Free(<void*><uintptr_t>block)

    cdef void* take(self, size_t count, size_t size) except NULL:
        cdef void* block = PyMem_Calloc(count + 1, size)
        if block == NULL:
            raise MemoryError
        self.blocks.append(<uintptr_t>block)
        return block


@cython.final
@cython.no_gc
cdef class Block:
    """All that depends on sizes, strides and attrs, in one piece so that it is quick to copy."""

    cdef char* start
    cdef size_t size, used
    cdef list traced  # the offset and the register of each number that came from a tape

    def __init__(self, size_t size):
        self.start, self.size, self.traced = <char*>PyMem_Calloc(size, 1), size, []
        if self.start == NULL:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.start)

    cdef Block copy(self):
        cdef Block made = Block.__new__(Block)
        made.start, made.size = <char*>PyMem_Malloc(self.size), self.size
        if made.start == NULL:
            raise MemoryError
        memcpy(made.start, self.start, self.size)
        return made

    cdef void* take(self, size_t size) except NULL:
        if size % sizeof(int64_t) or size > self.size - self.used:
            raise SystemError("a launch does not fit the block that was measured for it")
        self.used += size
        return self.start + self.used - size

    cdef int put(self, void* field, number) except -1:
        """`number` may be a tape.Traced."""
        if type(number) is not int and hasattr(number, "register"):
            self.traced.append((<char*>field - self.start, number.register))
            number = number.value
        return store(field, number)

    cdef int64_t* integers(self, values) except NULL:
        cdef int64_t* fields = <int64_t*>self.take(len(values) * sizeof(int64_t))
        for position, value in enumerate(values):
            self.put(fields + <int>position, value)
        return fields


cdef inline int store(void* field, number) except -1:
    """As a float64, or as an integer of 64 bits that may be signed or not."""
    if PyFloat_CheckExact(<PyObject*>number):
        (<double*>field)[0] = PyFloat_AS_DOUBLE(<PyObject*>number)
    else:
        (<uint64_t*>field)[0] = PyLong_AsUnsignedLongLongMask(number)
    return 0


cdef inline void* moved(const void* pointer, Py_ssize_t shift) noexcept:
    return NULL if pointer == NULL else <void*>(<uintptr_t>pointer + shift)
