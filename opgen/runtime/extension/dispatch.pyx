# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False, binding=False
# The way into an op. A call that is like an earlier one reuses its launch: the key holds all that
# the planner reads, so a hit has passed every check. One that differs only in sizes, strides and
# numbers gets a launch from a trace of its family. Any other goes to the planner, which the
# steps here ask for by giving NotImplemented.

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_GET_SIZE
from cpython.object cimport PyObject
from libc.stdint cimport uint64_t, uintptr_t
from libc.string cimport memcmp

from .arrays cimport as_bits, given_out, is_same_view, listed
from .capi cimport *
from .dlpack cimport TensorBridge
from .driver cimport og_float_enter, og_float_leave, og_float_state
from .keys cimport (
    add, add_array, add_number, add_value, Detail, is_like, Key, LAYOUT, OUTLINE, RANK,
)
from .launch cimport Launch
from .replay cimport Family

_import_array()

cdef enum:
    SET_BITS = 7
    WAYS = 4
    FAMILIES = 64
    MAX_ARGUMENTS = 50  # inputs, attrs, out and arch

cdef int current_isa = 0
cdef object arch_variable = None
cdef TensorBridge tensor_bridge = None


@cython.final
@cython.no_gc
cdef class CachedCall:
    cdef bytes key
    cdef uint64_t hash
    cdef object launch  # or, for calls that need copies, the list that Prepared.recipe gives
    cdef list kept_alive

    cdef inline bint has_key(self, const void* words, Py_ssize_t size) noexcept:
        return PyBytes_GET_SIZE(self.key) == size and not memcmp(
            PyBytes_AS_STRING(self.key), words, size
        )


@cython.final
cdef class Dispatcher:
    """`planner` is the op's runtime.op.Op."""

    cdef object planner
    cdef list entries
    cdef dict families
    cdef int input_count, argument_count, output_count
    cdef int out_count  # the outputs that are not updated inputs
    cdef tuple updated_positions
    cdef uint64_t updated, by_value, traced, floats, integers, exact
    cdef bint any_shape

    def __init__(self, planner):
        self.planner = planner

    def configure(
        self, input_count, argument_count, output_count, *, updated, by_value, traced, floats,
        integers, exact, any_shape,
    ):
        """`by_value` lists the arguments whose value, and not only whose type, decides the plan,
        and `traced` those of them that a trace reads. `floats` and `integers` are attrs that take
        such numbers, and `exact` those whose integers can call for an exact kernel.
        With `any_shape`, one plan serves contiguous arrays of every shape.
        `updated` has the position of each input that is also a result."""
        self.input_count, self.argument_count = input_count, argument_count
        self.output_count, self.any_shape = output_count, any_shape
        self.by_value, self.traced = as_bits(by_value), as_bits(traced)
        self.floats, self.integers = as_bits(floats), as_bits(integers)
        self.exact, self.updated = as_bits(exact), as_bits(updated)
        self.updated_positions, self.out_count = tuple(updated), output_count - len(updated)
        self.families = {}
        self.entries = [None] * (WAYS << SET_BITS)

    def function(self):
        """Takes the op's arguments, then `out`, then `arch`."""
        return PyCFunction_NewEx(&entry_point, <PyObject*>self, NULL)

    def try_call(self, *arguments):
        """As that function, but gives NotImplemented where it would go back to the planner."""
        return self.call(PySequence_Fast_ITEMS(arguments))

    cdef inline PyObject* common_shape(self, PyObject** arguments) noexcept:
        cdef PyObject* like = NULL
        cdef PyObject* out = arguments[self.argument_count]
        cdef int number
        for number in range(self.input_count):
            if PyArray_Check(arguments[number]) and not is_like(arguments[number], &like, True):
                return NULL
        for number in range(self.out_count if out != <PyObject*>None else 0):
            if PyArray_Check(given_out(out, number)):
                if not is_like(given_out(out, number), &like, False):
                    return NULL
        return like

    cdef inline int fill_key(
        self, Key* key, PyObject** arguments, Detail detail, uint64_t by_value
    ) except -1:
        cdef PyObject* value
        cdef PyObject* out = arguments[self.argument_count]
        cdef int number
        key.length, key.fits = 0, True
        add(key, current_isa)
        for number in range(self.argument_count):
            value = arguments[number]
            if number < self.input_count and PyArray_Check(value):
                add_array(key, value, detail)
            elif number < self.input_count and (PyTuple_Check(value) or PyList_CheckExact(value)):
                key.fits = False
            else:
                add_value(key, value, by_value >> number & 1)
                if number < self.input_count or self.exact >> number & 1:
                    add_number(key, value, number < self.input_count)
        for number in range(self.out_count if out != <PyObject*>None else 0):
            value = given_out(out, number)
            if PyArray_Check(value):
                add_array(key, value, detail)
            else:
                key.fits &= value == <PyObject*>None
                add(key, <uintptr_t>value)
        return add_value(key, arguments[self.argument_count + 1], True)

    cdef inline CachedCall find(self, Key* key, PyObject** arguments, bint any_shape):
        cdef uint64_t hash = 0
        cdef int number
        for number in range(key.length):
            hash = (hash << 7 | hash >> 57) + key.words[number]
        # Only the top bits of a product depend on every bit of the words.
        hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15ULL
        cdef int first = (hash >> (64 - SET_BITS)) * WAYS
        cdef Py_ssize_t size = key.length * sizeof(uint64_t)
        cdef PyObject* entry
        for number in range(first, first + WAYS):
            entry = PySequence_Fast_ITEMS(self.entries)[number]
            if entry != <PyObject*>None and (<CachedCall>entry).hash == hash:
                if (<CachedCall>entry).has_key(key.words, size):
                    return <CachedCall>entry
        cdef CachedCall made = CachedCall()
        made.key, made.hash = (<char*>key.words)[:size], hash
        self.plan(made, key, arguments, any_shape)
        cdef PyObject** ways = PySequence_Fast_ITEMS(self.entries) + first
        for number in range(WAYS - 1, 0, -1):
            ways[number], ways[number - 1] = ways[number - 1], ways[number]
        self.entries[first] = made  # in place of the oldest
        return made

    cdef int plan(self, CachedCall entry, Key* key, PyObject** arguments, bint any_shape) except -1:
        """Gives a new entry its launch. `key` is overwritten."""
        self.fill_key(key, arguments, RANK if any_shape else OUTLINE, self.by_value & ~self.traced)
        name = (<char*>key.words)[:key.length * sizeof(uint64_t)]
        cdef Family family = self.families.get(name)
        if family is not None:
            entry.launch = family.launch(self.planner, arguments, self.argument_count, any_shape)
        if entry.launch is None:
            given = listed(arguments, self.argument_count + 2)
            entry.launch = self.planner.prepare(given, any_shape)
            if family is None:
                family = Family(identities(given))
                self.families[name] = family
                if len(self.families) > FAMILIES:
                    del self.families[next(iter(self.families))]
        entry.kept_alive = family.kept_alive
        return 0

    cdef object call(self, PyObject** given):
        cdef PyObject* arguments[MAX_ARGUMENTS]
        cdef PyObject* out = given[self.argument_count]
        cdef PyObject* like = NULL
        cdef PyObject* found
        cdef Key key
        cdef int number, last = self.argument_count + 1
        if out != <PyObject*>None:
            if (PyTuple_GET_SIZE(out) if PyTuple_Check(out) else 1) != self.out_count:
                return NotImplemented
        for number in range(last + 1):
            arguments[number] = given[number]
        if arguments[last] == <PyObject*>None:
            PyContextVar_Get(<PyObject*>arch_variable, NULL, &found)
            _kept_alive = <object>found
            Py_DECREF(found)
            arguments[last] = found
        if self.any_shape:
            like = self.common_shape(arguments)
        self.fill_key(&key, arguments, LAYOUT if like == NULL else RANK, self.by_value)
        if not key.fits:
            return NotImplemented
        cdef og_float_state host_state = og_float_enter()
        cdef CachedCall entry
        try:
            entry = self.find(&key, arguments, like != NULL)
            if type(entry.launch) is Launch:
                result = (<Launch>entry.launch).run(arguments, like, host_state, True, False)
                if result is not NotImplemented or (<Launch>entry.launch).job == NULL:
                    return result
        finally:
            og_float_leave(host_state)
        if type(entry.launch) is Launch:
            return self.call_in_place(arguments)
        return self.call_on_copies(arguments, entry.launch)

    cdef object call_in_place(self, PyObject** given):
        """A kernel that may read any element gets a copy of each input that is also an out."""
        cdef PyObject* out = given[self.argument_count]
        cdef PyObject* target
        cdef list plain = None
        cdef int number, position
        for position in range(self.input_count if out != <PyObject*>None else 0):
            if self.updated >> position & 1 or not PyArray_Check(given[position]):
                continue
            for number in range(self.out_count):
                target = given_out(out, number)
                if PyArray_Check(target) and is_same_view(given[position], target):
                    plain = plain or listed(given, self.argument_count + 2)
                    plain[position] = og_copy_of(given[position])
        return NotImplemented if plain is None else self.call(PySequence_Fast_ITEMS(plain))

    cdef object call_on_copies(self, PyObject** given, list positions):
        if not positions:
            return NotImplemented
        cdef list plain = listed(given, self.argument_count + 2)
        for position in positions:
            plain[position] = og_plain_array(plain[position])
        return self.call(PySequence_Fast_ITEMS(plain))

    cdef list without_numpy_scalars(self, PyObject** given):
        """The call as Op.normalised would have it, or None if it has no such scalar."""
        cdef list plain = None
        cdef int number
        for number in range(self.argument_count):
            if not og_is_numpy_scalar(given[number]):
                continue
            if number < self.input_count and not self.updated >> number & 1:
                value = PyArray_FromScalar(given[number], NULL)
            elif self.floats >> number & 1 and og_is_numpy_float(given[number]):
                value = float(<object>given[number])
            elif self.integers >> number & 1 and og_is_numpy_integer(given[number]):
                value = int(<object>given[number])
            else:
                return None
            if plain is None:
                plain = listed(given, self.argument_count + 2)
            plain[number] = value
        return plain

    cdef object call_converted(self, PyObject** given):
        """For a call that may have NumPy scalars or tensors."""
        cdef list plain = self.without_numpy_scalars(given)
        result = NotImplemented
        if plain is not None:
            given = PySequence_Fast_ITEMS(plain)
            result = self.call(given)
        if result is NotImplemented and tensor_bridge is not None:
            result = self.call_on_tensors(tensor_bridge, given)
        return result

    cdef object call_on_tensors(self, TensorBridge bridge, PyObject** given):
        cdef list plain = bridge.as_arrays(given, self.input_count, self.argument_count)
        arrays = NotImplemented if plain is None else self.call(PySequence_Fast_ITEMS(plain))
        if arrays is NotImplemented:
            return arrays
        out = <object>given[self.argument_count]
        if self.updated:
            outs = out if isinstance(out, tuple) else (out,) * self.out_count
            out = (*[<object>given[<int>position] for position in self.updated_positions], *outs)
        return bridge.as_tensors(arrays, out, self.output_count)


cdef object enter(Dispatcher self, PyObject** given, Py_ssize_t count):
    if self.entries is not None and count == self.argument_count + 2:
        if tensor_bridge is not None and tensor_bridge.is_tensor(<object>given[0]):
            result = self.call_on_tensors(tensor_bridge, given)
        else:
            result = self.call(given)
        if result is NotImplemented:
            result = self.call_converted(given)
        if result is not NotImplemented:
            return result
    return self.planner.call(listed(given, count))


cdef PyMethodDef entry_point = PyMethodDef("call", <void*>enter, METH_FASTCALL, NULL)


cdef list identities(values):
    """All that a key may hold by its address. No array is kept."""
    kept = []
    for value in values:
        if PyArray_Check(<PyObject*>value):
            kept += [type(value), <object>og_descr(<PyObject*>value)]
        else:
            kept += identities(value) if isinstance(value, tuple) else [value]
    return kept


def get_isa():
    return current_isa


def set_isa(int isa):
    global current_isa
    current_isa = isa


def set_arch_variable(variable):
    global arch_variable
    arch_variable = variable


def set_tensor_bridge(TensorBridge bridge):
    """Returns the one that was in use."""
    global tensor_bridge
    previous, tensor_bridge = tensor_bridge, bridge
    return previous
