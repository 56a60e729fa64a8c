/* The memory layout of DLPack 1.x, with its nested structures written flat, and NumPy's side. */
#ifndef OG_DLPACK_ABI_H
#define OG_DLPACK_ABI_H

#include <Python.h>
#include <numpy/arrayobject.h>
#include <stdint.h>
#include <stdlib.h>

enum { OG_DL_CPU = 1, OG_DL_CUDA_HOST = 3, OG_DL_ROCM_HOST = 11 };

typedef struct {
    char *data;
    int32_t device_type, device_id, ndim;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides; /* in elements; no strides means C order */
    uint64_t byte_offset;
} og_dl_tensor;

typedef struct {
    og_dl_tensor tensor;
    void *context, *deleter;
} og_dl_managed;

typedef struct og_dl_versioned {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct og_dl_versioned *);
    uint64_t flags;
    og_dl_tensor tensor;
} og_dl_versioned;

typedef struct {
    uint32_t major, minor;
    void *older, *allocate, *from_object;
    int (*to_object)(og_dl_versioned *, PyObject **);
    int (*describe)(PyObject *, og_dl_tensor *);
} og_dl_exchange;

static inline int og_dl_is_on_host(const og_dl_tensor *tensor) {
    int type = tensor->device_type;
    return type == OG_DL_CPU || type == OG_DL_CUDA_HOST || type == OG_DL_ROCM_HOST;
}

static PyObject *og_dl_view(const og_dl_tensor *tensor, PyObject *dtype, PyObject *owner,
                            int writable) {
    static int64_t nothing; /* given no address, NumPy would allocate */
    npy_intp strides[NPY_MAXDIMS];
    int is_empty = 0;
    if (tensor->ndim < 0 || tensor->ndim > NPY_MAXDIMS)
        return PyErr_Format(PyExc_BufferError, "its rank is %d", tensor->ndim);
    for (int axis = 0; axis < tensor->ndim; axis++) {
        is_empty |= tensor->shape[axis] == 0;
        strides[axis] = tensor->strides ? tensor->strides[axis] * (tensor->bits / 8) : 0;
    }
    if (!tensor->data && !is_empty) return PyErr_Format(PyExc_BufferError, "it has no memory");
    Py_INCREF(dtype);
    PyObject *array = PyArray_NewFromDescr(
        &PyArray_Type, (PyArray_Descr *)dtype, tensor->ndim, (npy_intp *)tensor->shape,
        tensor->strides ? strides : NULL,
        is_empty ? (char *)&nothing : tensor->data + tensor->byte_offset,
        writable ? NPY_ARRAY_WRITEABLE : 0, NULL);
    if (array && PyArray_SetBaseObject((PyArrayObject *)array, Py_NewRef(owner))) Py_CLEAR(array);
    return array;
}

/* A consumer may call this from any thread, and after Python has shut down. */
static void og_dl_release(og_dl_versioned *managed) {
    if (Py_IsInitialized()) {
        PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF((PyObject *)managed->context);
        PyGILState_Release(state);
    }
    free(managed);
}

static og_dl_versioned *og_dl_export(PyObject *object, int code, int device_type) {
    PyArrayObject *array = (PyArrayObject *)object;
    int ndim = PyArray_NDIM(array), itemsize = PyArray_ITEMSIZE(array);
    og_dl_versioned *managed = malloc(sizeof *managed + 2 * ndim * sizeof(int64_t));
    if (!managed) return (og_dl_versioned *)PyErr_NoMemory();
    int64_t *shape = (int64_t *)(managed + 1), *strides = shape + ndim;
    for (int axis = 0; axis < ndim; axis++) {
        shape[axis] = PyArray_DIM(array, axis);
        strides[axis] = PyArray_STRIDE(array, axis) / itemsize;
    }
    *managed = (og_dl_versioned){
        1, 1, Py_NewRef(object), og_dl_release, 0,
        {PyArray_BYTES(array), device_type, 0, ndim, code, 8 * itemsize, 1, shape, strides, 0},
    };
    return managed;
}

#endif
