# Runs a planned call on its arguments: reads scalars, allocates results and starts the kernel.

cdef struct Feed:
    int argument  # where to read the value at each call; -1 if it is in `value`
    int stored, via, seen, slot
    bint swapped, bounded
    og_value value
    int64_t lowest, largest  # of the Python integers that need no second look


cdef struct Result:
    PyObject* dtype
    int ndim
    int64_t* shape
    int64_t* strides
    bint may_alias  # whether it may be the very array that an input is
    bint bounded


cdef struct Extent:
    char* low
    char* high


cdef struct Interrupt:
    void* thread
    og_float_state host_state


cdef object pool_handler = PyCapsule_New(&og_handler, "mem_handler", NULL)
cdef object NEEDS_PLANNING = object()


cdef int check_signals(void* context) noexcept nogil:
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


cdef inline Extent extent_of(PyObject* array) noexcept:
    cdef Extent extent = Extent(og_data(array), og_data(array) + og_item_bytes(array))
    cdef int64_t reach
    cdef int axis
    for axis in range(og_ndim(array)):
        if og_shape(array)[axis] == 0:
            return Extent(NULL, NULL)
        reach = (og_shape(array)[axis] - 1) * og_strides(array)[axis]
        if reach < 0:
            extent.low += reach
        else:
            extent.high += reach
    return extent


cdef inline bint may_overlap(Extent extent, PyObject* array) noexcept:
    cdef Extent other = extent_of(array)
    return extent.low < other.high and other.low < extent.high


cdef inline bint is_same_view(PyObject* a, PyObject* b) noexcept:
    cdef size_t size = og_ndim(a) * sizeof(int64_t)
    return (
        og_data(a) == og_data(b) and og_ndim(a) == og_ndim(b)
        and og_item_bytes(a) == og_item_bytes(b)
        and (size == 0 or memcmp(og_shape(a), og_shape(b), size) == 0)
        and (size == 0 or memcmp(og_strides(a), og_strides(b), size) == 0)
    )


cdef inline int64_t size_of(PyObject* array) noexcept:
    cdef int64_t size = 1
    cdef int axis
    for axis in range(og_ndim(array)):
        size *= og_shape(array)[axis]
    return size


cdef inline PyObject* given_out(PyObject* out, int number) noexcept:
    return PyTuple_GET_ITEM(out, number) if PyTuple_Check(out) else out


@cython.final
@cython.no_gc
cdef class Launch:
    """A kernel bound to the dtypes, layouts and attrs of a call, ready for any call like it."""

    cdef Memory memory
    cdef object blueprint, result_type
    cdef const og_machine* machine
    cdef int input_count, output_count, argument_count
    cdef int feed_count, slot_count, count_slot, operand_count, segment_count
    cdef Feed* feeds
    cdef Result* results
    cdef int64_t* places  # for each operand: an argument; an output, after those; or ~slot
    cdef Segment* segments
    cdef setup_function setup
    cdef job_function job
    cdef workspace_function measure
    cdef int64_t rows, count

    def __init__(self, blueprint, result_type):
        cdef void** functions = <void**><uintptr_t>blueprint.functions
        cdef int number
        self.memory, self.blueprint, self.result_type = Memory(), blueprint, result_type
        self.machine = og_machine_for(blueprint.isa)
        (<const og_services**>functions[0])[0] = &self.machine.services
        self.input_count, self.argument_count = blueprint.input_count, blueprint.argument_count
        self.slot_count, self.count_slot = blueprint.slot_count, blueprint.count_slot
        self.operand_count = len(blueprint.operands)
        self.places = self.memory.integers([operand.place for operand in blueprint.operands])
        self.read_feeds(blueprint.feeds)
        self.read_results(blueprint.results)
        kernel = blueprint.kernel
        if not blueprint.loops:
            self.job = <job_function>functions[<int>kernel.run]
            if kernel.workspace:
                self.measure = <workspace_function>functions[<int>kernel.workspace]
            self.rows, self.count = blueprint.rows, blueprint.row_length
            return
        if kernel.setup:
            self.setup = <setup_function>functions[<int>kernel.setup]
        self.segment_count = len(blueprint.loops)
        self.segments = <Segment*>self.memory.take(self.segment_count, sizeof(Segment))
        cdef og_pass* passes = read_passes(self.memory, kernel.passes, functions)
        for number in range(self.segment_count):
            self.segments[number].program.machine = self.machine
            self.segments[number].program.passes = passes
            loop = blueprint.loops[number]
            read_segment(self.segments + number, self.memory, kernel, blueprint.operands, loop)

    cdef int read_feeds(self, feeds) except -1:
        self.feed_count = len(feeds)
        self.feeds = <Feed*>self.memory.take(self.feed_count, sizeof(Feed))
        cdef Feed* into = self.feeds
        for feed in feeds:
            into.argument, into.slot, into.swapped = feed.argument, feed.slot, feed.swapped
            into.stored, into.via, into.seen = feed.stored.code, feed.via.code, feed.seen.code
            into.value.as_uint64, into.lowest, into.largest = feed.bits, feed.lowest, feed.largest
            into.bounded = feed.bounded
            into += 1
        return 0

    cdef int read_results(self, results) except -1:
        self.output_count = len(results)
        self.results = <Result*>self.memory.take(self.output_count, sizeof(Result))
        cdef Result* into = self.results
        for result in results:
            dtype = result.dtype
            into.dtype, into.ndim = <PyObject*>dtype, len(result.shape)
            into.shape = self.memory.integers(result.shape)
            into.strides = self.memory.integers(result.strides) if result.strides else NULL
            into.may_alias, into.bounded = result.may_alias, result.bounded
            into += 1
        return 0

    def __call__(self, *arguments):
        """Runs on arguments as the planner saw them, with no overlap between them."""
        cdef og_float_state host_state = og_float_enter()
        try:
            return self.run(PySequence_Fast_ITEMS(arguments), NULL, host_state, False)
        finally:
            og_float_leave(host_state)

    def needs(self, *arguments):
        """The threads and the bytes of scratch that a call would take."""
        cdef og_value slots[MAX_ARGUMENTS]
        cdef og_job job
        cdef int number
        if self.job != NULL:
            self.feed(PySequence_Fast_ITEMS(arguments), slots)
            return opgen_get_num_threads(), self.describe_job(&job, slots, NULL)
        strategies = [self.segments[number].strategy for number in range(self.segment_count)]
        return max([s["threads"] for s in strategies]), max([s["workspace"] for s in strategies])

    cdef inline bint feed(self, PyObject** arguments, og_value* slots) noexcept:
        """False if a Python number is not one that the planner allowed for."""
        cdef Feed* feed = self.feeds
        cdef og_value value, between
        cdef PyObject* given
        cdef int overflow = 0
        for _ in range(self.feed_count):
            value = feed.value
            if feed.argument >= 0:
                given = arguments[feed.argument]
                if PyFloat_CheckExact(given):
                    value.as_float64 = PyFloat_AS_DOUBLE(given)
                    if feed.bounded and not feed.lowest < value.as_float64 < feed.largest:
                        if value.as_uint64 != feed.value.as_uint64:  # the planner passed that one
                            return False
                elif PyLong_CheckExact(given) or PyBool_Check(given):
                    value.as_int64 = PyLong_AsLongLongAndOverflow(given, &overflow)
                    if overflow or not feed.lowest <= value.as_int64 <= feed.largest:
                        return False
                    if feed.stored == OG_DTYPE_float64:
                        value.as_float64 = <double>value.as_int64
                else:
                    memcpy(&value, og_data(given), og_itemsize(feed.stored))
                    if feed.swapped:
                        og_swap_bytes(<char*>&value, 1, og_itemsize(feed.stored))
            if feed.via != feed.stored:
                self.machine.convert(feed.stored, &value, feed.via, &between, 1)
                value = between
            if feed.via != feed.seen or feed.seen == OG_DTYPE_bool:
                self.machine.convert(feed.via, &value, feed.seen, slots + feed.slot, 1)
            else:
                slots[feed.slot] = value
            feed += 1
        return True

    cdef inline bint overlaps(self, PyObject** arguments, uint64_t* aliased) noexcept:
        """Whether `out` may share memory with another array, other than by being an input."""
        cdef PyObject* out = arguments[self.argument_count]
        cdef PyObject* array
        cdef PyObject* other
        cdef Extent extent
        cdef int number, position
        for number in range(self.output_count):
            array = given_out(out, number)
            if array == <PyObject*>None:
                continue
            extent = extent_of(array)
            for position in range(self.input_count):
                other = arguments[position]
                if PyArray_Check(other) and may_overlap(extent, other):
                    if not (self.results[number].may_alias and is_same_view(array, other)):
                        return True
                    aliased[0] |= 1ULL << number
            for position in range(number):
                other = given_out(out, position)
                if other != <PyObject*>None and may_overlap(extent, other):
                    return True
        return False

    cdef inline object allocate(self, int number, PyObject* like, uint64_t* cached):
        cdef Result* result = self.results + number
        cdef int64_t* shape = result.shape if like == NULL else og_shape(like)
        cdef int64_t* strides = result.strides if like == NULL else NULL
        cdef double size = (<cnp.dtype>result.dtype).itemsize
        cdef int axis
        for axis in range(result.ndim):
            size *= shape[axis]
        if size < OG_POOLED_BYTES:
            Py_INCREF(<object>result.dtype)
            return og_new_array(result.dtype, result.ndim, shape, strides)
        previous = PyDataMem_SetHandler(pool_handler)
        try:
            Py_INCREF(<object>result.dtype)
            array = og_new_array(result.dtype, result.ndim, shape, strides)
        finally:
            PyDataMem_SetHandler(previous)
        # The system clears a new page just before we write it, which leaves it in the cache.
        if not og_buffer_is_reused(og_data(<PyObject*>array)):
            cached[0] |= 1ULL << number
        return array

    cdef object run(
        self, PyObject** arguments, PyObject* like, og_float_state host_state, bint checks
    ):
        """`like` gives the shape of a call on contiguous arrays, if the plan was for any such."""
        cdef og_value stack_slots[STACK_SLOTS]
        cdef og_value* slots = stack_slots
        cdef PyObject* outputs[MAX_OUTPUTS]
        cdef PyObject* out = arguments[self.argument_count]
        cdef uint64_t cached = 0
        cdef int number
        if self.slot_count > STACK_SLOTS:
            heap = Memory()
            slots = <og_value*>(<Memory>heap).take(self.slot_count, sizeof(og_value))
        if not self.feed(arguments, slots):
            return NEEDS_PLANNING
        if out != <PyObject*>None and self.overlaps(arguments, &cached) and checks:
            return NEEDS_PLANNING
        arrays = None if self.output_count == 1 else []
        for number in range(self.output_count):
            outputs[number] = given_out(out, number)
            array = <object>outputs[number]
            if array is None:
                array = self.allocate(number, like, &cached)
                outputs[number] = <PyObject*>array
            if arrays is not None:
                (<list>arrays).append(array)
        if self.job != NULL:
            self.run_job(arguments, outputs, slots, host_state)
        else:
            self.run_loops(arguments, outputs, slots, like, cached, host_state)
        return array if arrays is None else og_new_named_tuple(self.result_type, (arrays,))

    cdef inline int run_loops(
        self, PyObject** arguments, PyObject** outputs, og_value* slots, PyObject* like,
        uint64_t cached, og_float_state host_state,
    ) except -1:
        cdef char* data[OG_MAX_STREAMS]
        cdef uint64_t uncached = 0
        cdef int64_t place, written = 0
        cdef int number
        for number in range(self.operand_count):
            place = self.places[number]
            if place < 0:
                data[number] = <char*>(slots + ~place)
            elif place < self.argument_count:
                data[number] = og_data(arguments[place])
            else:
                place -= self.argument_count
                data[number] = og_data(outputs[place])
                written += size_of(outputs[place]) * og_item_bytes(outputs[place])
                uncached |= (~cached >> place & 1) << number
        if written < UNCACHED_BYTES:
            uncached = 0
        for number in range(self.segment_count):
            self.run_segment(self.segments + number, data, slots, like, uncached, host_state)
        return 0

    cdef inline int run_segment(
        self, Segment* segment, char** data, og_value* slots, PyObject* like, uint64_t uncached,
        og_float_state host_state,
    ) except -1:
        cdef char stack[STACK_WORKSPACE + 64]
        cdef int64_t inner = segment.strategy.inner if like == NULL else size_of(like)
        cdef int limit = opgen_get_num_threads()
        cdef og_team team
        cdef Interrupt interrupt
        if inner != segment.strategy.inner or limit != segment.strategy.limit:
            og_choose(&segment.strategy, &segment.program, inner, limit)
        # A copy, since another thread may choose anew once the GIL is released.
        cdef og_strategy strategy = segment.strategy
        cdef char* workspace = take_workspace(strategy.workspace, stack)
        if self.count_slot >= 0:
            slots[self.count_slot].as_int64 = segment.count
        if self.setup != NULL:
            self.setup(slots)
        interrupt.host_state = host_state
        start_team(&team, &interrupt, strategy.nanoseconds > LONG_NANOSECONDS)
        og_run(&segment.program, &strategy, data, uncached, slots, workspace, &team)
        try:
            return stop_team(&team, &interrupt)
        finally:
            if strategy.workspace > STACK_WORKSPACE:
                og_buffer_give(NULL, workspace, 0)

    cdef int64_t describe_job(self, og_job* job, og_value* slots, og_team* team) noexcept:
        """Fills in all but the addresses, and gives the bytes of scratch needed."""
        cdef int number, axis
        cdef Result* result
        job.team, job.threads, job.call = team, opgen_get_num_threads(), slots
        job.rows, job.count = self.rows, self.count
        for number in range(self.input_count):
            job.arrays[number] = NULL
            job.sizes[number] = self.rows * self.count if self.places[number] >= 0 else 1
        for number in range(self.output_count):
            result = self.results + number
            job.arrays[self.input_count + number] = NULL
            job.sizes[self.input_count + number] = 1
            for axis in range(result.ndim):
                job.sizes[self.input_count + number] *= result.shape[axis]
        if self.measure == NULL or self.rows * self.count == 0:
            return 0
        return max(0, self.measure(job))

    cdef int run_job(
        self, PyObject** arguments, PyObject** outputs, og_value* slots, og_float_state host_state
    ) except -1:
        cdef char stack[STACK_WORKSPACE + 64]
        cdef og_job job
        cdef og_team team
        cdef Interrupt interrupt
        cdef int64_t size = self.describe_job(&job, slots, &team)
        cdef int number
        for number in range(self.input_count):
            if self.places[number] < 0:
                job.arrays[number] = slots + ~self.places[number]
            elif arguments[number] != <PyObject*>None:
                job.arrays[number] = og_data(arguments[number])
        for number in range(self.output_count):
            job.arrays[self.input_count + number] = og_data(outputs[number])
        job.workspace = take_workspace(size, stack)
        interrupt.host_state = host_state
        start_team(&team, &interrupt, self.rows * self.count > 1024)
        team.threads = job.threads
        self.job(&job)
        try:
            stop_team(&team, &interrupt)
        finally:
            if size > STACK_WORKSPACE:
                og_buffer_give(NULL, job.workspace, 0)
        for number in range(self.output_count):
            if self.results[number].bounded:
                shrink(outputs[number], job.sizes[self.input_count + number])
        return 0


cdef int shrink(PyObject* array, int64_t size) except -1:
    cdef cnp.npy_intp wanted = size
    cdef cnp.PyArray_Dims shape
    if not 0 <= size <= og_shape(array)[0]:
        raise RuntimeError(f"the kernel gave a size of {size}, outside 0 to {og_shape(array)[0]}")
    if size < og_shape(array)[0]:
        shape.ptr, shape.len = &wanted, 1
        cnp.PyArray_Resize(<cnp.ndarray>array, &shape, False, cnp.NPY_CORDER)
    return 0
