# Makes the arrays that a call returns.

from opgen.runtime.code_arrays import CodeArray

cdef struct Result:
    PyObject* kind
    PyObject* dtype
    int ndim
    int64_t* shape
    int64_t* strides
    bint may_alias  # whether it may be the very array that an input is
    bint bounded


cdef object pool_handler = PyCapsule_New(&og_handler, "mem_handler", NULL)


cdef Result* read_results(Block block, results) except NULL:
    cdef Result* first = <Result*>block.take(len(results) * sizeof(Result))
    cdef Result* into = first
    for result in results:
        dtype = result.dtype
        into.kind = <PyObject*>cnp.ndarray if dtype.metadata is None else <PyObject*>CodeArray
        into.dtype, into.ndim = <PyObject*>dtype, len(result.shape)
        into.shape = block.integers(result.shape)
        into.strides = block.integers(result.strides) if result.strides else NULL
        into.may_alias, into.bounded = result.may_alias, result.bounded
        into += 1
    return first


cdef inline object allocate(const Result* result, int number, PyObject* like, uint64_t* cached):
    cdef int64_t* shape = result.shape if like == NULL else og_shape(like)
    cdef int64_t* strides = result.strides if like == NULL else NULL
    cdef double size = (<cnp.dtype>result.dtype).itemsize
    cdef int axis
    for axis in range(result.ndim):
        size *= shape[axis]
    if size < OG_POOLED_BYTES:
        Py_INCREF(<object>result.dtype)
        return og_new_array(result.kind, result.dtype, result.ndim, shape, strides)
    previous = PyDataMem_SetHandler(pool_handler)
    try:
        Py_INCREF(<object>result.dtype)
        array = og_new_array(result.kind, result.dtype, result.ndim, shape, strides)
    finally:
        PyDataMem_SetHandler(previous)
    # The system clears a new page just before we write it, which leaves it in the cache.
    if not og_buffer_is_reused(og_data(<PyObject*>array)):
        cached[0] |= 1ULL << number
    return array


cdef int shrink(PyObject* array, int64_t size) except -1:
    cdef cnp.npy_intp wanted = size
    cdef cnp.PyArray_Dims shape
    if not 0 <= size <= og_shape(array)[0]:
        raise RuntimeError(f"the kernel gave a size of {size}, outside 0 to {og_shape(array)[0]}")
    if size < og_shape(array)[0]:
        shape.ptr, shape.len = &wanted, 1
        cnp.PyArray_Resize(<cnp.ndarray>array, &shape, False, cnp.NPY_CORDER)
    return 0
