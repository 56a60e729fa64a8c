# What the extension uses of Python's and NumPy's C. numpy.pxd would slow each module's build.

from cpython.object cimport PyObject, PyTypeObject
from libc.stdint cimport int64_t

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
    #define og_numpy(object) ((PyArrayObject *)(object))
    #define og_data(object) PyArray_BYTES(og_numpy(object))
    #define og_ndim(object) PyArray_NDIM(og_numpy(object))
    #define og_shape(object) ((int64_t *)PyArray_DIMS(og_numpy(object)))
    #define og_strides(object) ((int64_t *)PyArray_STRIDES(og_numpy(object)))
    #define og_flags(object) PyArray_FLAGS(og_numpy(object))
    #define og_descr(object) ((void *)PyArray_DESCR(og_numpy(object)))
    #define og_item_bytes(object) PyArray_ITEMSIZE(og_numpy(object))
    #define og_dtype_bytes(descr) PyDataType_ELSIZE((PyArray_Descr *)(descr))
    #define og_is_numpy_scalar(object) PyArray_IsScalar(object, Generic)
    #define og_is_numpy_float(object) PyArray_IsScalar(object, Floating)
    #define og_is_numpy_integer(object) \
        (PyArray_IsScalar(object, Integer) && !PyArray_IsScalar(object, Timedelta))
    #define og_plain_array(object) \
        PyArray_FROM_OF(object, NPY_ARRAY_CARRAY_RO | NPY_ARRAY_ENSUREARRAY)
    #define og_copy_of(object) PyArray_NewCopy(og_numpy(object), NPY_CORDER)
    #define og_new_array(type, descr, ndim, shape, strides) PyArray_NewFromDescr( \
        (PyTypeObject *)(type), (PyArray_Descr *)(descr), ndim, (npy_intp *)(shape), \
        (npy_intp *)(strides), NULL, 0, NULL)
    #define og_new_named_tuple(type, arguments) \
        PyTuple_Type.tp_new((PyTypeObject *)(type), arguments, NULL)
    """
    ctypedef class numpy.ndarray [object PyArrayObject, check_size ignore]:
        pass

    ctypedef struct PyArray_Dims:
        Py_ssize_t* ptr
        int len

    char* og_data(PyObject*)
    int og_ndim(PyObject*)
    int64_t* og_shape(PyObject*)
    int64_t* og_strides(PyObject*)
    int og_flags(PyObject*)
    void* og_descr(PyObject*)
    int64_t og_item_bytes(PyObject*)
    int64_t og_dtype_bytes(PyObject*)
    bint og_is_numpy_scalar(PyObject*)
    bint og_is_numpy_float(PyObject*)
    bint og_is_numpy_integer(PyObject*)
    object og_plain_array(object)
    object og_copy_of(PyObject*)
    object og_new_array(PyObject* type, PyObject* descr, int ndim, int64_t* shape, int64_t* strides)
    object og_new_named_tuple(object, tuple)
    bint PyArray_Check(PyObject*)
    bint PyArray_DescrCheck(PyObject*)
    object PyArray_FromScalar(PyObject*, void*)
    object PyArray_Resize(ndarray, PyArray_Dims*, bint, int)
    object PyDataMem_SetHandler(object)
    int _import_array() except -1  # Each module has its own pointer to NumPy's functions.

    enum:
        NPY_ARRAY_ALIGNED, NPY_ARRAY_C_CONTIGUOUS, NPY_ARRAY_WRITEABLE, NPY_CORDER
