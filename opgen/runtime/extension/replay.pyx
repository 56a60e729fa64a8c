# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False, binding=False
# Plans a call without the planner, by running a tape (tape.py) on the call's own numbers.

import operator

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.object cimport PyObject
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from .arrays cimport given_out, listed
from .capi cimport *
from .launch cimport Launch
from .packing cimport Memory, store

cdef extern from * nogil:
    bint add_overflows "__builtin_add_overflow"(int64_t, int64_t, int64_t*)
    bint subtract_overflows "__builtin_sub_overflow"(int64_t, int64_t, int64_t*)
    bint multiply_overflows "__builtin_mul_overflow"(int64_t, int64_t, int64_t*)

cdef enum:
    TRACES = 16  # in a family
    RETRY_INTERVAL = 32  # calls between traces, once a family has had that many tries
    STEP_OPERANDS = 8

cdef enum Opcode:
    CALL, SIZE, STRIDE, NUMBER, ITEM
    ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER, ABSOLUTE
    EQUAL, UNEQUAL, LESS, AT_MOST, GREATER, AT_LEAST

# From ADD on these are only short cuts: what they cannot do in int64, the function itself does.
cdef dict OPCODES = {
    "size": SIZE, "stride": STRIDE, "number": NUMBER, "item": ITEM,
    operator.add: ADD, operator.sub: SUBTRACT, operator.mul: MULTIPLY,
    operator.floordiv: DIVIDE, operator.mod: REMAINDER, abs: ABSOLUTE,
    operator.eq: EQUAL, operator.ne: UNEQUAL, operator.lt: LESS, operator.le: AT_MOST,
    operator.gt: GREATER, operator.ge: AT_LEAST,
}


cdef struct Register:
    int64_t integer
    bint is_integer  # whether that holds the value
    PyObject* boxed  # borrowed; NULL until an integer is needed as an object


cdef struct Step:
    Opcode opcode
    int count
    int operands[STEP_OPERANDS]  # registers; the constants' come before the first
    PyObject* function
    PyObject* outcome


cdef struct Patch:
    Py_ssize_t offset
    int source


cdef inline void load(Register* into, PyObject* value) noexcept:
    cdef int overflow = 1
    if PyLong_Check(value):
        into.integer = PyLong_AsLongLongAndOverflow(value, &overflow)
    into.is_integer, into.boxed = not overflow, value


cdef inline bint compute(Opcode opcode, int64_t a, int64_t b, int64_t* result) noexcept:
    """False where C's answer might not be Python's."""
    if opcode == ADD:
        return not add_overflows(a, b, result)
    elif opcode == SUBTRACT:
        return not subtract_overflows(a, b, result)
    elif opcode == MULTIPLY:
        return not multiply_overflows(a, b, result)
    elif opcode == ABSOLUTE:
        result[0] = a
        return a >= 0
    if a < 0 or b <= 0:
        return False
    result[0] = a // b if opcode == DIVIDE else a % b
    return True


cdef inline bint holds(Opcode opcode, int64_t a, int64_t b) noexcept:
    if opcode == EQUAL:
        return a == b
    elif opcode == UNEQUAL:
        return a != b
    elif opcode == LESS:
        return a < b
    elif opcode == AT_MOST:
        return a <= b
    elif opcode == GREATER:
        return a > b
    return a >= b


cdef inline int accept(const Step* step, Register* into, result, list alive) except -1:
    """Whether a result is the truth value, or has the type, that it had in the trace."""
    if PyBool_Check(step.outcome):
        return <PyObject*>result == step.outcome
    alive.append(result)
    load(into, <PyObject*>result)
    return <PyObject*>(<PyObject*>result).ob_type == step.outcome


cdef int call_step(const Step* step, Register* registers, Register* into, list alive) except -1:
    cdef PyObject* operands[STEP_OPERANDS]
    cdef Register* own
    cdef int number
    for number in range(step.count):
        own = registers + step.operands[number]
        if own.boxed == NULL:
            boxed = <object>own.integer
            alive.append(boxed)
            own.boxed = <PyObject*>boxed
        operands[number] = own.boxed
    try:
        result = PyObject_Vectorcall(step.function, operands, step.count, NULL)
    except (TypeError, AttributeError, LookupError, ValueError, ArithmeticError):
        return False  # the planner will say why
    return accept(step, into, result, alive)


cdef inline int read_step(
    const Step* step, PyObject* given, int64_t index, Register* into, list alive
) except -1:
    # The family's key has settled ranks and lengths, but another thread may have run since.
    if step.opcode == NUMBER:
        return accept(step, into, <object>given, alive)
    if step.opcode == ITEM:
        if index >= Py_SIZE(given):
            return False
        return accept(step, into, <object>PySequence_Fast_ITEMS(<object>given)[index], alive)
    if index >= og_ndim(given):
        return False
    into.integer = (og_shape(given) if step.opcode == SIZE else og_strides(given))[index]
    return True


@cython.final
@cython.no_gc
cdef class Trace:
    """What the planner did for one call, and the launch that came of it. It never changes."""

    cdef Memory memory
    cdef object kept_alive, launch
    cdef int step_count, constant_count, patch_count
    cdef Step* steps
    cdef Register* constants
    cdef Patch* patches

    def __init__(self, steps, constants, launch):
        cdef int number
        patches = (<Launch>launch).block.traced if type(launch) is Launch else []
        self.memory, self.kept_alive, self.launch = Memory(), (steps, constants), launch
        self.step_count, self.constant_count = len(steps), len(constants)
        self.patch_count = len(patches)
        self.steps = <Step*>self.memory.take(self.step_count, sizeof(Step))
        self.constants = <Register*>self.memory.take(self.constant_count, sizeof(Register))
        self.patches = <Patch*>self.memory.take(self.patch_count, sizeof(Patch))
        for number, constant in enumerate(reversed(constants)):
            load(self.constants + number, <PyObject*>constant)
        for number, (offset, source) in enumerate(patches):
            self.patches[number] = Patch(offset, source)
        cdef Step* into = self.steps
        for function, operands, outcome in steps:
            if not 0 < len(operands) <= STEP_OPERANDS:
                raise ValueError(f"a step has 1 to {STEP_OPERANDS} operands")
            into.opcode, into.count = <Opcode><int>OPCODES.get(function, CALL), len(operands)
            into.function, into.outcome = <PyObject*>function, <PyObject*>outcome
            into.operands[1] = operands[0]  # so that every step has two to look at
            for number, operand in enumerate(operands):
                into.operands[number] = operand
            into += 1

    cdef int run(
        self, Register* registers, PyObject** arguments, int argument_count, list alive
    ) except -1:
        """Whether every guard held. Outputs are numbered on from the arguments."""
        cdef const Step* step
        cdef Register* a
        cdef Register* b
        cdef Register* into
        cdef PyObject* given
        cdef int number
        for number in range(self.step_count):
            step, into = self.steps + number, registers + number
            a, b = registers + step.operands[0], registers + step.operands[1]
            into.is_integer, into.boxed = True, NULL
            if step.opcode >= ADD and a.is_integer and b.is_integer:
                if step.opcode >= EQUAL:
                    if holds(step.opcode, a.integer, b.integer) != (step.outcome == Py_True):
                        return False
                    continue
                if compute(step.opcode, a.integer, b.integer, &into.integer):
                    continue
            if SIZE <= step.opcode <= ITEM:
                given = arguments[min(a.integer, argument_count)]
                if a.integer >= argument_count:
                    given = given_out(given, a.integer - argument_count)
                if not read_step(step, given, b.integer, into, alive):
                    return False
            elif not call_step(step, registers, into, alive):
                return False
        return True

    cdef Launch patched(self, const Register* registers):
        cdef Launch launch = (<Launch>self.launch).copy()
        cdef const Register* source
        cdef char* field
        cdef int number
        for number in range(self.patch_count):
            source = registers + self.patches[number].source
            field = launch.block.start + self.patches[number].offset
            if source.is_integer:
                (<int64_t*>field)[0] = source.integer
            else:
                store(field, <object>source.boxed)
        launch.finish()
        return launch

    cdef object replay(self, PyObject** arguments, int argument_count):
        """What Op.prepare would give, or None if it would have gone another way."""
        cdef list alive = []
        cdef size_t count = self.constant_count + self.step_count
        cdef Register* first = <Register*>PyMem_Malloc(count * sizeof(Register))
        if first == NULL:
            raise MemoryError
        cdef Register* registers = first + self.constant_count
        memcpy(first, self.constants, self.constant_count * sizeof(Register))
        try:
            if not self.run(registers, arguments, argument_count, alive):
                return None
            return self.patched(registers) if type(self.launch) is Launch else self.launch
        finally:
            PyMem_Free(first)


@cython.final
@cython.no_gc
cdef class Family:
    """Calls that differ only in sizes, strides and numbers. The first of them is never traced."""

    def __init__(self, kept_alive):
        self.kept_alive, self.traces = kept_alive, ()

    cdef object launch(self, planner, PyObject** arguments, int argument_count, bint any_shape):
        """None if the call must be planned in the ordinary way."""
        cdef Trace trace
        for trace in self.traces:
            launch = trace.replay(arguments, argument_count)
            if launch is not None:
                return launch
        # Tracing costs several plans, which is lost on calls that keep going new ways.
        trace = None
        if self.misses < TRACES or self.misses % RETRY_INTERVAL == 0:
            trace = planner.trace(listed(arguments, argument_count + 2), any_shape)
        self.misses += 1
        if trace is None:
            return None
        self.traces = (*self.traces[len(self.traces) == TRACES:], trace)
        return trace.replay(arguments, argument_count)
