# For inline Cython that names them. They are not in kernel.pxd, since a spec may have its own.

from libc.stdint cimport int64_t

cdef extern from "og_elements.h" nogil:
    double load_float "og_load_float"(int dtype, const void* array, int64_t index)
    void store_float "og_store_float"(int dtype, void* array, int64_t index, double value)
