# The way into an op. A call that is like an earlier one reuses its launch; any other goes to the
# planner. The key holds all that the planner reads, so a hit has passed every check.

cdef enum:
    KEY_WORDS = 192
    SETS = 128
    WAYS = 4

cdef enum Tag:
    TAG_ARRAY = 1, TAG_FLOAT, TAG_INTEGER, TAG_INTEGERS, TAG_TEXT  # no address ends in these

cdef struct Key:
    int length
    bint fits
    uint64_t words[KEY_WORDS]


cdef inline void add(Key* key, uint64_t word) noexcept:
    if key.length < KEY_WORDS:
        key.words[key.length] = word
        key.length += 1
    else:
        key.fits = False


cdef inline void add_array(Key* key, PyObject* array, bint with_layout) noexcept:
    cdef int axis, flags = og_flags(array) & (NPY_ARRAY_ALIGNED | NPY_ARRAY_WRITEABLE)
    add(key, TAG_ARRAY | with_layout << 3 | og_ndim(array) << 4 | <uint64_t>flags << 16)
    add(key, <uintptr_t>array.ob_type)
    add(key, <uintptr_t>og_descr(array))
    for axis in range(og_ndim(array) if with_layout else 0):
        add(key, og_shape(array)[axis])
        add(key, og_strides(array)[axis])


cdef inline void add_text(Key* key, PyObject* text) noexcept:
    cdef Py_ssize_t start, length = PyUnicode_GET_LENGTH(text) * PyUnicode_KIND(text)
    cdef const unsigned char* data = <const unsigned char*>PyUnicode_DATA(text)
    cdef uint64_t word = 0
    add(key, TAG_TEXT | PyUnicode_KIND(text) << 4 | length << 8)
    for start in range(min(length, 8 * KEY_WORDS)):
        word = word << 8 | data[start]
        if start % 8 == 7 or start == length - 1:
            add(key, word)


cdef inline int add_value(Key* key, PyObject* value, bint by_value) except -1:
    """Objects go in by their address, which an entry keeps from being used again."""
    cdef og_value number
    cdef int overflow = 0
    cdef Py_ssize_t position
    if value == <PyObject*>None or PyBool_Check(value):
        add(key, <uintptr_t>value)
    elif PyFloat_CheckExact(value):
        number.as_float64 = PyFloat_AS_DOUBLE(value)
        add(key, TAG_FLOAT)
        add(key, number.as_uint64 if by_value else 0)
    elif PyLong_CheckExact(value):
        number.as_int64 = PyLong_AsLongLongAndOverflow(value, &overflow)
        key.fits &= not overflow
        add(key, TAG_INTEGER)
        add(key, number.as_uint64 if by_value else 0)
    elif PyUnicode_CheckExact(value):
        add_text(key, value)
    elif PyType_Check(value) or PyArray_DescrCheck(value):
        add(key, <uintptr_t>value)
    elif PyTuple_Check(value) or PyList_CheckExact(value):
        add(key, TAG_INTEGERS | Py_SIZE(value) << 4)
        for position in range(Py_SIZE(value)):
            if PyLong_CheckExact(PySequence_Fast_ITEMS(<object>value)[position]):
                add_value(key, PySequence_Fast_ITEMS(<object>value)[position], True)
            else:
                key.fits = False
    else:
        key.fits = False
    return 0


cdef inline bint is_like(PyObject* array, PyObject** like, bint is_input) noexcept:
    """Whether an array is contiguous and has the shape of the others. 0-d inputs need not."""
    cdef int axis, ndim = og_ndim(array)
    if ndim == 0 and is_input:
        return True
    if not og_flags(array) & NPY_ARRAY_C_CONTIGUOUS:
        return False
    if like[0] == NULL:
        like[0] = array
        return is_input
    if ndim != og_ndim(like[0]):
        return False
    for axis in range(ndim):
        if og_shape(array)[axis] != og_shape(like[0])[axis]:
            return False
    return True


@cython.final
@cython.no_gc
cdef class Entry:
    cdef bytes key
    cdef uint64_t hash
    cdef object launch  # None for calls that need copies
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
    cdef unsigned int turn
    cdef int input_count, argument_count, output_count
    cdef uint64_t by_value
    cdef bint any_shape

    def __init__(self, planner):
        self.planner = planner

    def configure(self, input_count, argument_count, output_count, by_value, any_shape):
        """`by_value` lists the arguments whose value, and not only whose type, decides the plan.
        With `any_shape`, one plan serves contiguous arrays of every shape."""
        self.input_count, self.argument_count = input_count, argument_count
        self.output_count, self.any_shape = output_count, any_shape
        self.by_value = as_bits(by_value)
        self.entries = [None] * (SETS * WAYS)

    def function(self):
        """Takes the op's arguments, then `out`, then `arch`."""
        return PyCFunction_NewEx(&entry_point, <PyObject*>self, NULL)

    def try_call(self, *arguments):
        """As that function, but gives NotImplemented where it would go back to the planner."""
        result = self.call(PySequence_Fast_ITEMS(arguments))
        return NotImplemented if result is NEEDS_PLANNING else result

    cdef inline PyObject* common_shape(self, PyObject** arguments) noexcept:
        cdef PyObject* like = NULL
        cdef PyObject* out = arguments[self.argument_count]
        cdef int number
        for number in range(self.input_count):
            if PyArray_Check(arguments[number]) and not is_like(arguments[number], &like, True):
                return NULL
        for number in range(self.output_count if out != <PyObject*>None else 0):
            if PyArray_Check(given_out(out, number)):
                if not is_like(given_out(out, number), &like, False):
                    return NULL
        return like

    cdef inline int fill_key(self, Key* key, PyObject** arguments, bint with_layout) except -1:
        cdef PyObject* value
        cdef PyObject* out = arguments[self.argument_count]
        cdef int number
        key.length, key.fits = 0, True
        add(key, current_isa)
        for number in range(self.argument_count):
            value = arguments[number]
            if number < self.input_count and PyArray_Check(value):
                add_array(key, value, with_layout)
            elif number < self.input_count and (PyTuple_Check(value) or PyList_CheckExact(value)):
                key.fits = False
            else:
                add_value(key, value, self.by_value >> number & 1)
        for number in range(self.output_count if out != <PyObject*>None else 0):
            value = given_out(out, number)
            if PyArray_Check(value):
                add_array(key, value, with_layout)
            else:
                key.fits &= value == <PyObject*>None
                add(key, <uintptr_t>value)
        return add_value(key, arguments[self.argument_count + 1], True)

    cdef inline Entry find(self, Key* key, PyObject** arguments, bint any_shape):
        cdef uint64_t hash = 0
        cdef int number
        for number in range(key.length):
            hash = (hash << 7 | hash >> 57) + key.words[number]
        hash *= 0x9E3779B97F4A7C15ULL
        cdef int first = (hash >> 40) % SETS * WAYS
        cdef Py_ssize_t size = key.length * sizeof(uint64_t)
        cdef PyObject* entry
        for number in range(first, first + WAYS):
            entry = PySequence_Fast_ITEMS(self.entries)[number]
            if entry != <PyObject*>None and (<Entry>entry).hash == hash:
                if (<Entry>entry).has_key(key.words, size):
                    return <Entry>entry
        cdef Entry made = Entry()
        made.key, made.hash = (<char*>key.words)[:size], hash
        given = [<object>arguments[number] for number in range(self.argument_count + 2)]
        made.launch = self.planner.prepare(given, any_shape)
        made.kept_alive = identities(given)
        self.turn += 1
        self.entries[first + self.turn % WAYS] = made
        return made

    cdef object call(self, PyObject** given):
        cdef PyObject* arguments[MAX_ARGUMENTS]
        cdef PyObject* out = given[self.argument_count]
        cdef PyObject* like = NULL
        cdef PyObject* found
        cdef Key key
        cdef int number, last = self.argument_count + 1
        if out != <PyObject*>None:
            if (PyTuple_GET_SIZE(out) if PyTuple_Check(out) else 1) != self.output_count:
                return NEEDS_PLANNING
        for number in range(last + 1):
            arguments[number] = given[number]
        if arguments[last] == <PyObject*>None:
            PyContextVar_Get(<PyObject*>arch_variable, NULL, &found)
            arch = <object>found
            Py_DECREF(found)
            arguments[last] = found
        if self.any_shape:
            like = self.common_shape(arguments)
        self.fill_key(&key, arguments, like == NULL)
        if not key.fits:
            return NEEDS_PLANNING
        cdef og_float_state host_state = og_float_enter()
        cdef Entry entry
        try:
            entry = self.find(&key, arguments, like != NULL)
            if entry.launch is None:
                return NEEDS_PLANNING
            return (<Launch>entry.launch).run(arguments, like, host_state, True)
        finally:
            og_float_leave(host_state)


cdef list identities(values):
    """All that a key may hold by its address. No array is kept."""
    kept = []
    for value in values:
        if PyArray_Check(<PyObject*>value):
            kept += [type(value), <object>og_descr(<PyObject*>value)]
        else:
            kept += identities(value) if isinstance(value, tuple) else [value]
    return kept


cdef object enter(Dispatcher self, PyObject** given, Py_ssize_t count):
    cdef Py_ssize_t number
    if self.entries is not None and count == self.argument_count + 2:
        result = self.call(given)
        if result is NEEDS_PLANNING and tensor_bridge is not None:
            result = tensor_bridge.call(self, given)
        if result is not NEEDS_PLANNING:
            return result
    return self.planner.call([<object>given[number] for number in range(count)])


cdef PyMethodDef entry_point = PyMethodDef("call", <void*>enter, METH_FASTCALL, NULL)
