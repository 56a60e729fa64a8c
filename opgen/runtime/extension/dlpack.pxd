# What other modules use of dlpack.pyx.

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint64_t, uint8_t

cdef extern from "dlpack_abi.h":
    ctypedef struct og_dl_tensor:
        char* data
        int device_type, device_id, ndim
        uint8_t code, bits
        int lanes
        int64_t* shape
        int64_t* strides
        uint64_t byte_offset

    ctypedef struct og_dl_managed:
        og_dl_tensor tensor

    ctypedef struct og_dl_versioned:
        int major
        og_dl_tensor tensor

    ctypedef struct og_dl_exchange:
        int major
        int (*to_object)(og_dl_versioned*, PyObject**) except -1
        int (*describe)(PyObject*, og_dl_tensor*) except -1

    int OG_DL_CPU
    bint og_dl_is_on_host(const og_dl_tensor*)
    og_dl_versioned* og_dl_export(PyObject*, int, int) except NULL
    object og_dl_view(const og_dl_tensor*, PyObject*, object, bint)


@cython.final
cdef class TensorBridge:
    cdef og_dl_exchange* api
    cdef object tensor_type, parameter_type, dtype_type
    cdef object is_neg, is_grad_enabled, increment_version, to_tensor
    cdef object is_tracing, has_dispatch_mode, has_function_mode
    cdef dict dtype_names, forward_ad

    cdef list as_arrays(self, PyObject** given, int input_count, int argument_count)
    cdef object as_tensors(self, arrays, out, int output_count)
    cdef bint is_tensor(self, value) noexcept

    # For its own use.
    cdef bint is_watched(self) except -1
    cdef object view(self, value)
    cdef object result(self, array, out)
