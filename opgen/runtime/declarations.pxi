# What the extension uses of Python's, NumPy's and our own C.

cimport cython
cimport numpy as cnp
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_GET_SIZE
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Malloc
from cpython.object cimport PyObject, PyTypeObject
from cpython.ref cimport Py_INCREF
from libc.stdint cimport int64_t, uint8_t, uint64_t, uintptr_t
from libc.string cimport memcmp, memcpy, memset

cdef extern from "Python.h":
    ctypedef struct PyMethodDef:
        const char* ml_name
        void* ml_meth
        int ml_flags
        const char* ml_doc

    int METH_FASTCALL
    PyTypeObject PyTuple_Type
    PyObject* Py_True
    object PyCFunction_NewEx(PyMethodDef*, PyObject*, PyObject*)
    object PyCapsule_New(void*, const char*, void*)
    int PyContextVar_Get(PyObject*, PyObject*, PyObject**) except -1
    int PyErr_CheckSignals()
    PyObject* PyErr_Occurred()
    bint PyFloat_CheckExact(PyObject*)
    bint PyLong_CheckExact(PyObject*)
    bint PyBool_Check(PyObject*)
    bint PyTuple_Check(PyObject*)
    bint PyType_Check(PyObject*)
    bint PyUnicode_CheckExact(PyObject*)
    bint PyList_CheckExact(PyObject*)
    Py_ssize_t Py_SIZE(PyObject*)
    Py_ssize_t PyUnicode_GET_LENGTH(PyObject*)
    int PyUnicode_KIND(PyObject*)
    void* PyUnicode_DATA(PyObject*)
    double PyFloat_AS_DOUBLE(PyObject*)
    long long PyLong_AsLongLongAndOverflow(PyObject*, int*)
    bint PyLong_Check(PyObject*)
    unsigned long long PyLong_AsUnsignedLongLongMask(object) except? -1
    object PyObject_Vectorcall(PyObject*, PyObject**, size_t, PyObject*)
    Py_ssize_t PyTuple_GET_SIZE(PyObject*)
    PyObject* PyTuple_GET_ITEM(PyObject*, Py_ssize_t)
    PyObject** PySequence_Fast_ITEMS(object)
    void Py_DECREF(PyObject*)
    void* PyEval_SaveThread()
    void PyEval_RestoreThread(void*)

cdef extern from "numpy/arrayobject.h":
    """
    #define og_array(object) ((PyArrayObject *)(object))
    #define og_data(object) PyArray_BYTES(og_array(object))
    #define og_ndim(object) PyArray_NDIM(og_array(object))
    #define og_shape(object) ((int64_t *)PyArray_DIMS(og_array(object)))
    #define og_strides(object) ((int64_t *)PyArray_STRIDES(og_array(object)))
    #define og_flags(object) PyArray_FLAGS(og_array(object))
    #define og_descr(object) ((void *)PyArray_DESCR(og_array(object)))
    #define og_item_bytes(object) PyArray_ITEMSIZE(og_array(object))
    #define og_is_numpy_scalar(object) PyArray_IsScalar(object, Generic)
    #define og_is_numpy_float(object) PyArray_IsScalar(object, Floating)
    #define og_is_numpy_integer(object) \
        (PyArray_IsScalar(object, Integer) && !PyArray_IsScalar(object, Timedelta))
    #define og_plain_array(object) \
        PyArray_FROM_OF(object, NPY_ARRAY_CARRAY_RO | NPY_ARRAY_ENSUREARRAY)
    #define og_new_array(type, descr, ndim, shape, strides) PyArray_NewFromDescr( \
        (PyTypeObject *)(type), (PyArray_Descr *)(descr), ndim, (npy_intp *)(shape), \
        (npy_intp *)(strides), NULL, 0, NULL)
    #define og_new_named_tuple(type, arguments) \
        PyTuple_Type.tp_new((PyTypeObject *)(type), arguments, NULL)
    """
    char* og_data(PyObject*)
    int og_ndim(PyObject*)
    int64_t* og_shape(PyObject*)
    int64_t* og_strides(PyObject*)
    int og_flags(PyObject*)
    void* og_descr(PyObject*)
    int64_t og_item_bytes(PyObject*)
    bint og_is_numpy_scalar(PyObject*)
    bint og_is_numpy_float(PyObject*)
    bint og_is_numpy_integer(PyObject*)
    object og_plain_array(object)
    object og_new_array(PyObject* type, PyObject* descr, int ndim, int64_t* shape, int64_t* strides)
    object og_new_named_tuple(object, tuple)
    bint PyArray_Check(PyObject*)
    bint PyArray_DescrCheck(PyObject*)
    object PyArray_FromScalar(PyObject*, void*)
    object PyDataMem_SetHandler(object)

    enum:
        NPY_ARRAY_ALIGNED, NPY_ARRAY_C_CONTIGUOUS, NPY_ARRAY_WRITEABLE

cdef extern from * nogil:
    bint add_overflows "__builtin_add_overflow"(int64_t, int64_t, int64_t*)
    bint subtract_overflows "__builtin_sub_overflow"(int64_t, int64_t, int64_t*)
    bint multiply_overflows "__builtin_mul_overflow"(int64_t, int64_t, int64_t*)

cdef extern from "og_float_state.h" nogil:
    ctypedef uint64_t og_float_state
    og_float_state og_float_enter()
    void og_float_leave(og_float_state)
    og_float_state og_float_read()
    void og_float_write(og_float_state)

cdef extern from "buffers.h":
    enum:
        OG_POOLED_BYTES

    void* og_buffer_take(void*, size_t)
    void og_buffer_give(void*, void*, size_t)
    bint og_buffer_is_reused(const void*)
    void og_buffers_set_cap(size_t)
    size_t og_buffers_release()

cdef extern from *:
    """
    static PyDataMem_Handler og_handler = {
        "opgen", 1,
        {NULL, og_buffer_take, og_buffer_take_zeroed, og_buffer_resize, og_buffer_give},
    };
    """
    int og_handler

cdef extern from "staging.h" nogil:
    enum:
        OG_MAX_STREAMS, OG_DTYPE_bool, OG_DTYPE_int64, OG_DTYPE_float64

    ctypedef union og_value:
        uint8_t as_bool
        int64_t as_int64
        uint64_t as_uint64
        double as_float64

    ctypedef struct og_team:
        int threads
        int (*poll)(void*) noexcept nogil
        void* poll_argument
        int cancelled

    ctypedef struct og_services:
        pass

    ctypedef struct og_machine:
        og_services services
        void (*convert)(int, const void*, int, void*, int64_t) noexcept nogil

    ctypedef struct og_job:
        og_team* team
        int threads
        int64_t rows, count
        const og_value* call
        void* workspace
        void* arrays[OG_MAX_STREAMS]
        int64_t sizes[OG_MAX_STREAMS]

    ctypedef struct og_space:
        int ndim
        int64_t size
        const int64_t* shape

    ctypedef struct og_operand:
        int stored, via, seen, swapped, unaligned, widened, slot
        int64_t offset
        int64_t** strides

    ctypedef struct og_pass:
        void* run
        void* rerun
        void* merge
        void* fold
        void* finish
        uint64_t reads, rereads
        int total_slots
        const uint8_t* total_sizes
        int sequential, rounds, condition, continues, tabulable

    ctypedef struct og_program:
        const og_machine* machine
        og_space spaces[2]
        int inputs, outputs, row_outputs
        og_operand* operands
        int pass_count
        const og_pass* passes
        int row_slots, kept
        uint8_t* kept_sizes
        int cost

    ctypedef struct og_strategy:
        int64_t inner
        int limit, threads, along
        int64_t nanoseconds, workspace

    const og_machine* og_machine_for(int)
    int opgen_get_num_threads()
    void opgen_set_num_threads(int)
    int og_itemsize(int)
    void og_swap_bytes(char*, int64_t, int)
    void og_finish_operand(og_operand*, const og_space*)
    void og_choose(og_strategy*, const og_program*, int64_t, int)
    void og_run(
        const og_program*, const og_strategy*, char**, uint64_t, const og_value*, char*, og_team*
    )

ctypedef void (*setup_function)(og_value*) noexcept nogil
ctypedef void (*job_function)(og_job*) noexcept nogil
ctypedef int64_t (*workspace_function)(og_job*) noexcept nogil

cdef extern from *:
    """
    #ifdef __SANITIZE_ADDRESS__ /* It sees where scratch ends only if that is on the heap. */
    #define STACK_WORKSPACE 0
    #else
    #define STACK_WORKSPACE 16384
    #endif
    """
    enum: STACK_WORKSPACE

cdef enum:
    MAX_ARGUMENTS = 50  # inputs, attrs, out and arch
    MAX_OUTPUTS = 16
    STACK_SLOTS = 128
    # A call expected to take longer releases the GIL, and may answer Ctrl-C.
    LONG_NANOSECONDS = 4000
    # Past this, results bypass the cache: they would only push the inputs out of it.
    UNCACHED_BYTES = 12 << 20
