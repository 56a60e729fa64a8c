# What a running kernel needs around it: the GIL released, signals answered, and scratch.

from libc.stdint cimport int64_t, uintptr_t
from libc.string cimport memset

from .capi cimport PyEval_RestoreThread, PyEval_SaveThread
from .driver cimport og_buffer_take, og_float_state, og_team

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
    # A call expected to take longer releases the GIL, and may answer Ctrl-C.
    LONG_NANOSECONDS = 4000

cdef struct Interrupt:
    void* thread
    og_float_state host_state
    bint allowed  # not while the caller's own array is being written


cdef inline int check_signals(void* context) noexcept nogil:
    cdef Interrupt* interrupt = <Interrupt*>context
    return run_handlers(interrupt)


cdef extern from *:
    """
    #define run_handlers(interrupt) __extension__({ \
        og_float_state own_state = og_float_read(); \
        og_float_write((interrupt)->host_state); \
        PyEval_RestoreThread((interrupt)->thread); \
        int failed = PyErr_CheckSignals(); \
        (interrupt)->thread = PyEval_SaveThread(); \
        og_float_write(own_state); \
        failed; })
    """
    int run_handlers(Interrupt*) nogil


cdef inline void start_team(og_team* team, Interrupt* interrupt, bint is_long) noexcept:
    memset(team, 0, sizeof(og_team))
    interrupt.thread = NULL
    if is_long:
        if interrupt.allowed:
            team.poll, team.poll_argument = check_signals, interrupt
        interrupt.thread = PyEval_SaveThread()


cdef inline int stop_team(og_team* team, Interrupt* interrupt) except -1:
    if interrupt.thread != NULL:
        PyEval_RestoreThread(interrupt.thread)
    return -1 if team.cancelled else 0


cdef inline char* take_workspace(int64_t size, char* stack) except NULL:
    if size <= STACK_WORKSPACE:
        return <char*>((<uintptr_t>stack + 63) & ~<uintptr_t>63)
    cdef char* workspace = <char*>og_buffer_take(NULL, size)
    if workspace == NULL:
        raise MemoryError(f"cannot allocate {size} bytes of scratch")
    return workspace
