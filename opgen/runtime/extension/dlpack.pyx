# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False, binding=False
# NumPy views of DLPack tensors and the reverse, with the dtypes that NumPy's own import lacks.

cimport cython
from cpython.object cimport PyObject

from .arrays cimport listed
from .capi cimport _import_array, og_descr, og_new_named_tuple, Py_DECREF

_import_array()

cdef extern from "Python.h":
    bint PyCapsule_IsValid(object, const char*)
    void* PyCapsule_GetPointer(object, const char*) except NULL

cdef dict dlpack_dtypes = {}  # by code << 8 | bits
cdef dict dlpack_codes = {}  # by scalar type


def set_dlpack_dtypes(dtypes):
    """`dtypes` has a NumPy dtype for each DLPack type code and width."""
    for (code, bits), dtype in dtypes.items():
        dlpack_dtypes[code << 8 | bits] = dtype
        dlpack_codes[dtype.type] = code


cdef object view_of(const og_dl_tensor* tensor, owner, bint writable):
    dtype = dlpack_dtypes.get(tensor.code << 8 | tensor.bits)
    if dtype is None or tensor.lanes != 1:
        raise BufferError(f"DLPack type {tensor.code} with {tensor.bits} bits is not supported")
    if not og_dl_is_on_host(tensor):
        raise BufferError("its memory is not on the CPU")
    return og_dl_view(tensor, <PyObject*>dtype, owner, writable)


def view_capsule(capsule, bint writable):
    """The view keeps the capsule unconsumed, so the producer's destructor frees the tensor."""
    cdef og_dl_versioned* versioned
    if not PyCapsule_IsValid(capsule, "dltensor_versioned"):
        return view_of(
            &(<og_dl_managed*>PyCapsule_GetPointer(capsule, "dltensor")).tensor, capsule, writable
        )
    versioned = <og_dl_versioned*>PyCapsule_GetPointer(capsule, "dltensor_versioned")
    if versioned.major != 1:
        raise BufferError(f"DLPack version {versioned.major} is not supported")
    return view_of(&versioned.tensor, capsule, writable)


@cython.final
cdef class TensorBridge:
    """Runs calls on plain torch tensors through DLPack's C exchange API, without Python code.

    It refuses nothing: what it cannot run goes to opgen/interop/.
    """

    def __init__(self, torch, dtype_names, to_tensor, watchers):
        capsule = torch.Tensor.__dlpack_c_exchange_api__
        self.api = <og_dl_exchange*>PyCapsule_GetPointer(capsule, "dlpack_exchange_api")
        if self.api.major != 1 or self.api.describe == NULL:
            raise ValueError("this version of the exchange API is not supported")
        self.tensor_type, self.parameter_type = torch.Tensor, torch.nn.Parameter
        self.dtype_type, self.dtype_names, self.to_tensor = torch.dtype, dtype_names, to_tensor
        self.is_neg, self.is_grad_enabled = torch.Tensor.is_neg, torch.is_grad_enabled
        # The public function is Python, where a signal that is waiting would cut in.
        self.increment_version = torch._C._increment_version
        self.is_tracing, self.has_dispatch_mode, self.has_function_mode = watchers
        self.forward_ad = vars(torch.autograd.forward_ad)

    cdef bint is_watched(self) except -1:
        """Whether torch must see the call, or a tensor may have a tangent."""
        return (
            self.is_tracing() or self.has_dispatch_mode() or self.has_function_mode()
            or <long>self.forward_ad["_current_level"] >= 0
        )

    cdef bint is_tensor(self, value) noexcept:
        return type(value) is self.tensor_type or type(value) is self.parameter_type

    cdef object view(self, value):
        cdef og_dl_tensor tensor
        if self.is_neg(value) or (value.requires_grad and self.is_grad_enabled()):
            return NotImplemented
        try:
            self.api.describe(<PyObject*>value, &tensor)
            # torch describes its narrower integers as bytes, and uint8 may be codes.
            if tensor.bits == 8 and tensor.code <= 1:
                if value.dtype not in self.dtype_names:
                    return NotImplemented
                if tensor.code == 1 and getattr(value, "opgen_format", None) is not None:
                    return NotImplemented
            return view_of(&tensor, value, True)
        except Exception:
            return NotImplemented

    cdef object result(self, array, out):
        cdef PyObject* made = NULL
        if out is not None:
            if self.is_tensor(out):
                self.increment_version((out,))
            return out
        dtype = <object>og_descr(<PyObject*>array)
        code = dlpack_codes.get(dtype.type)
        if code is None or (<int>code == 1 and dtype.metadata is not None):
            return self.to_tensor(array)
        self.api.to_object(og_dl_export(<PyObject*>array, code, OG_DL_CPU), &made)
        tensor = <object>made
        Py_DECREF(made)
        return tensor

    def views(self, values):
        """With views in place of the tensors; None if torch must see the call, or one is odd."""
        if self.is_watched():
            return None
        found = []
        for value in values:
            if isinstance(value, self.tensor_type):
                value = self.view(value) if self.is_tensor(value) else NotImplemented
                if value is NotImplemented:
                    return None
            found.append(value)
        return found

    def tensors(self, arrays):
        return [None if array is None else self.result(array, None) for array in arrays]

    cdef list as_arrays(self, PyObject** given, int input_count, int argument_count):
        """The call with views in place of its tensors; None if it has none, or cannot run so."""
        cdef int number, last = argument_count
        cdef bint found = False
        cdef list plain = listed(given, last + 2)
        out = plain[last]
        cdef bint several = isinstance(out, tuple)
        if several:
            plain += out
        for number in range(len(plain)):
            value = plain[number]
            if input_count <= number < last:
                if type(value) is self.dtype_type:
                    plain[number] = self.dtype_names.get(value, value)
            elif self.is_tensor(value):
                if not found and self.is_watched():
                    return None
                found = True
                plain[number] = value = self.view(value)
                if value is NotImplemented:
                    return None
        if several:
            plain[last] = tuple(plain[last + 2:])
        return plain if found else None

    cdef object as_tensors(self, arrays, out, int output_count):
        cdef bint several = isinstance(out, tuple)
        cdef int number
        if output_count == 1:
            return self.result(arrays, out[0] if several else out)
        tensors = [
            self.result(arrays[number], out[number] if several else None)
            for number in range(output_count)
        ]
        return og_new_named_tuple(type(arrays), (tensors,))
