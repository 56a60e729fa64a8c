# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False, binding=False
"""The native side of the runtime: one binary, which also holds the modules in extension/."""

import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec

from cpython.object cimport PyObject

from .extension.arrays cimport size_of
from .extension.capi cimport ndarray, og_data
from .extension.driver cimport *

# Each comes after those that it cimports. Python would look for them in files of their own.
for name in ("packing", "launch", "partials", "replay", "dlpack", "dispatch"):
    loader = ExtensionFileLoader(f"opgen.runtime.extension.{name}", __file__)
    module = loader.create_module(ModuleSpec(loader.name, loader, origin=__file__))
    sys.modules[loader.name] = module
    loader.exec_module(module)

from .extension.dispatch import Dispatcher, set_tensor_bridge  # no-cython-lint
from .extension.dispatch import get_isa, set_arch_variable, set_isa  # no-cython-lint
from .extension.dlpack import TensorBridge, set_dlpack_dtypes, view_capsule  # no-cython-lint
from .extension.launch import Launch  # no-cython-lint
from .extension.partials import join_partials  # no-cython-lint
from .extension.replay import Trace  # no-cython-lint


def has_isa(int isa):
    return og_machine_for(isa) != NULL


def get_threads():
    return opgen_get_num_threads()


def set_threads(int threads):
    opgen_set_num_threads(threads)


def set_pool_cap(size_t size):
    og_buffers_set_cap(size)


def release_pool():
    return og_buffers_release()


def in_default_float_state(function, *arguments):
    """Calls `function` with the rounding mode and the handling of subnormals at their defaults."""
    cdef og_float_state host_state = og_float_enter()
    try:
        return function(*arguments)
    finally:
        og_float_leave(host_state)


def without_pause(first, then):
    """Gives `first()`, and unless that is NotImplemented, calls each of `then`.

    Python runs signal handlers only in Python code, so none comes between compiled functions.
    """
    result = first()
    if result is not NotImplemented:
        for step in then:
            step()
    return result


def convert(int source, ndarray values, int target, ndarray into):
    """Between two aligned, dense, native arrays of one shape and order, by dtype code."""
    cdef const og_machine* machine = og_machine_for(get_isa())
    cdef char* start = og_data(<PyObject*>values)
    machine.convert(source, start, target, og_data(<PyObject*>into), size_of(<PyObject*>into))
