# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False, binding=False
# Runs a planned call on its arguments: reads scalars, allocates results and starts the kernel.

cimport cython
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF
from libc.stdint cimport int64_t, uint64_t, uintptr_t
from libc.string cimport memcpy

from .arrays cimport count_of, Extent, extent_of, given_out, is_same_view, may_overlap, size_of
from .capi cimport *
from .driver cimport *
from .feeds cimport Feed, fill_slots
from .packing cimport (
    Block, block_size, finish_segment, Memory, move_segment, moved, read_feeds, read_results,
    read_segments, read_views, Result, Segment,
)
from .team cimport (
    Interrupt, LONG_NANOSECONDS, STACK_WORKSPACE, start_team, stop_team, take_workspace,
)

_import_array()

cdef enum:
    MAX_OUTPUTS = 16
    STACK_SLOTS = 128
    # Past this, results bypass the cache: they would only push the inputs out of it.
    UNCACHED_BYTES = 12 << 20
    PAGE = 4096
    STORES_IN_FLIGHT = 384  # bytes

cdef extern from *:
    """
    #define OG_HANDLER(turn) {"opgen", 1, \\
        {(void *)turn, og_buffer_take, og_buffer_take_zeroed, og_buffer_resize, og_buffer_give}}
    static PyDataMem_Handler og_handlers[OG_TURNS] = {
        OG_HANDLER(0), OG_HANDLER(1), OG_HANDLER(2), OG_HANDLER(3),
        OG_HANDLER(4), OG_HANDLER(5), OG_HANDLER(6), OG_HANDLER(7),
    };
    """
    enum: OG_TURNS
    int og_handlers[OG_TURNS]
    uintptr_t OG_PLACE_IN_PAGE(int turn)

cdef list pool_handlers = [
    PyCapsule_New(&og_handlers[<int>turn], "mem_handler", NULL) for turn in range(OG_TURNS)
]


@cython.final
@cython.no_gc
cdef class Launch:
    """A kernel bound to the dtypes, layouts and attrs of a call, ready for any call like it."""

    def __init__(self, blueprint, result_type):
        cdef void** functions = <void**><uintptr_t>blueprint.functions
        self.memory, self.block = Memory(), Block(block_size(blueprint))
        self.result_type, self.dtypes = result_type, [own.dtype for own in blueprint.results]
        self.machine = og_machine_for(blueprint.isa)
        (<const og_services**>functions[0])[0] = &self.machine.services
        self.input_count, self.argument_count = blueprint.input_count, blueprint.argument_count
        self.slot_count, self.count_slot = blueprint.slot_count, blueprint.count_slot
        self.feed_count, self.output_count = len(blueprint.feeds), len(blueprint.results)
        self.operand_count, self.segment_count = len(blueprint.operands), len(blueprint.loops)
        self.places = <int64_t*>self.memory.take(self.operand_count, sizeof(int64_t))
        for number, operand in enumerate(blueprint.operands):
            self.places[<int>number] = operand.place
        self.feeds = read_feeds(self.block, blueprint.feeds)
        self.results = read_results(self.block, blueprint.results)
        self.update_count = sum([own.updates >= 0 for own in blueprint.results])
        self.views, self.view_count = read_views(self.block, blueprint.views), len(blueprint.views)
        self.faults = blueprint.faults
        self.domain = self.block.integers((blueprint.rows, blueprint.row_length))
        kernel = blueprint.kernel
        if blueprint.loops:
            self.setup = <setup_function>functions[<int>kernel.setup] if kernel.setup else NULL
            self.segments = read_segments(self.block, self.memory, blueprint, functions)
            self.finish()
        else:
            self.job = <job_function>functions[<int>kernel.run]
            if self.faults is None and kernel.workspace:
                self.measure = <workspace_function>functions[<int>kernel.workspace]

    cdef void finish(self) noexcept:
        """Works out all that follows from the block's sizes and strides."""
        cdef int number
        for number in range(self.segment_count):
            finish_segment(self.segments + number, self.machine)

    cdef Launch copy(self):
        """One with a block of its own, to be given other numbers and then finished."""
        cdef Launch made = Launch.__new__(Launch)
        cdef Block block = self.block.copy()
        cdef Py_ssize_t shift = block.start - self.block.start
        cdef int number
        made.memory, made.result_type, made.dtypes = self.memory, self.result_type, self.dtypes
        made.machine, made.places, made.block = self.machine, self.places, block
        made.input_count, made.argument_count = self.input_count, self.argument_count
        made.slot_count, made.count_slot = self.slot_count, self.count_slot
        made.feed_count, made.output_count = self.feed_count, self.output_count
        made.operand_count, made.segment_count = self.operand_count, self.segment_count
        made.setup, made.job, made.measure = self.setup, self.job, self.measure
        made.update_count, made.view_count = self.update_count, self.view_count
        made.faults, made.views = self.faults, <og_array*>moved(self.views, shift)
        made.feeds = <Feed*>moved(self.feeds, shift)
        made.results = <Result*>moved(self.results, shift)
        made.segments = <Segment*>moved(self.segments, shift)
        made.domain = <int64_t*>moved(self.domain, shift)
        for number in range(self.output_count):
            made.results[number].shape = <int64_t*>moved(self.results[number].shape, shift)
            made.results[number].strides = <int64_t*>moved(self.results[number].strides, shift)
        for number in range(self.view_count):
            made.views[number].shape = <int64_t*>moved(self.views[number].shape, shift)
            made.views[number].strides = <int64_t*>moved(self.views[number].strides, shift)
        for number in range(self.segment_count):
            move_segment(made.segments + number, shift)
        return made

    def __call__(self, *arguments, bint scratch=False):
        """Runs on arguments as the planner saw them, with no overlap between them.

        `out` has an entry for each updated input too. With `scratch`, no array in it is the
        caller's, so that a signal may end the call.
        """
        cdef og_float_state host_state = og_float_enter()
        try:
            return self.run(PySequence_Fast_ITEMS(arguments), NULL, host_state, False, scratch)
        finally:
            og_float_leave(host_state)

    def needs(self, *arguments):
        """The threads and the bytes of scratch that a call would take."""
        cdef Memory memory = Memory()
        cdef og_value* slots = <og_value*>memory.take(self.slot_count, sizeof(og_value))
        cdef og_job job
        cdef int number
        if self.job != NULL:
            self.feed(PySequence_Fast_ITEMS(arguments), slots)
            return opgen_get_num_threads(), describe_job(self, &job, slots, NULL)
        strategies = [self.segments[number].strategy for number in range(self.segment_count)]
        return max([s["threads"] for s in strategies]), max([s["workspace"] for s in strategies])

    cdef bint feed(self, PyObject** arguments, og_value* slots) noexcept:
        return fill_slots(self.feeds, self.feed_count, self.machine, arguments, slots)

    cdef object run(
        self, PyObject** arguments, PyObject* like, og_float_state host_state, bint checks,
        bint scratch,
    ):
        """Gives the results, or NotImplemented if the call has to go to the planner.

        `like` gives the shape of a call on contiguous arrays, if the plan was for any such.
        With `checks`, the arguments are as a caller gives them.
        """
        cdef og_value stack_slots[STACK_SLOTS]
        cdef og_value* slots = stack_slots
        cdef PyObject* outputs[MAX_OUTPUTS]
        cdef PyObject* out = arguments[self.argument_count]
        cdef uint64_t cached = 0
        cdef Interrupt interrupt = Interrupt(NULL, host_state, True)
        cdef int number
        if self.slot_count > STACK_SLOTS:
            heap = Memory()
            slots = <og_value*>(<Memory>heap).take(self.slot_count, sizeof(og_value))
        if not self.feed(arguments, slots):
            return NotImplemented
        cdef int skipped = self.update_count if checks else 0
        for number in range(skipped):
            outputs[number] = arguments[self.results[number].updates]
        for number in range(skipped, self.output_count):
            outputs[number] = given_out(out, number - skipped)
        if skipped or out != <PyObject*>None:
            if overlaps(self, arguments, outputs, &cached) and checks:
                return NotImplemented
        arrays = None if self.output_count == 1 else []
        for number in range(self.output_count):
            array = <object>outputs[number]
            if array is None:
                array = allocate(self, arguments, number, like, &cached)
                outputs[number] = <PyObject*>array
            else:
                interrupt.allowed = scratch
            if arrays is not None:
                (<list>arrays).append(array)
        if self.faults is not None:
            run_nest(self, arguments, outputs, slots, &interrupt)
        elif self.job != NULL:
            run_job(self, arguments, outputs, slots, &interrupt)
        else:
            run_loops(self, arguments, outputs, slots, like, cached, &interrupt)
        return array if arrays is None else og_new_named_tuple(self.result_type, (arrays,))


cdef inline bint overlaps(
    Launch launch, PyObject** arguments, PyObject** outputs, uint64_t* aliased
) noexcept:
    """Whether an output may share memory with another array, other than by being an input."""
    cdef PyObject* array
    cdef PyObject* other
    cdef Extent extent
    cdef int number, position
    for number in range(launch.output_count):
        array = outputs[number]
        if array == <PyObject*>None:
            continue
        extent = extent_of(array)
        for position in range(launch.input_count):
            other = arguments[position]
            if PyArray_Check(other) and may_overlap(extent, other):
                if position != launch.results[number].updates:
                    if not (launch.results[number].may_alias and is_same_view(array, other)):
                        return True
                aliased[0] |= 1ULL << number
        for position in range(number):
            other = outputs[position]
            if other != <PyObject*>None and may_overlap(extent, other):
                return True
    return False


cdef inline int run_loops(
    Launch launch, PyObject** arguments, PyObject** outputs, og_value* slots, PyObject* like,
    uint64_t cached, Interrupt* interrupt,
) except -1:
    cdef char* data[OG_MAX_STREAMS]
    cdef uint64_t uncached = 0
    cdef int64_t place, written = 0
    cdef int number
    for number in range(launch.operand_count):
        place = launch.places[number]
        if place < 0:
            data[number] = <char*>(slots + ~place)
        elif place < launch.argument_count:
            data[number] = og_data(arguments[place])
        else:
            place -= launch.argument_count
            data[number] = og_data(outputs[place])
            written += size_of(outputs[place]) * og_item_bytes(outputs[place])
            uncached |= (~cached >> place & 1) << number
    if written < UNCACHED_BYTES:
        uncached = 0
    for number in range(launch.segment_count):
        run_segment(launch, launch.segments + number, data, slots, like, uncached, interrupt)
    return 0


cdef inline int run_segment(
    Launch launch, Segment* segment, char** data, og_value* slots, PyObject* like,
    uint64_t uncached, Interrupt* interrupt,
) except -1:
    cdef char stack[STACK_WORKSPACE + 64]
    cdef int64_t inner = segment.strategy.inner if like == NULL else size_of(like)
    cdef int limit = opgen_get_num_threads()
    cdef og_team team
    if inner != segment.strategy.inner or limit != segment.strategy.limit:
        og_choose(&segment.strategy, &segment.program, inner, limit)
    # A copy, since another thread may choose anew once the GIL is released.
    cdef og_strategy strategy = segment.strategy
    cdef char* workspace = take_workspace(strategy.workspace, stack)
    if launch.count_slot >= 0:
        slots[launch.count_slot].as_int64 = segment.count
    if launch.setup != NULL:
        launch.setup(slots)
    start_team(&team, interrupt, strategy.nanoseconds > LONG_NANOSECONDS)
    og_run(&segment.program, &strategy, data, uncached, slots, workspace, &team)
    try:
        return stop_team(&team, interrupt)
    finally:
        if strategy.workspace > STACK_WORKSPACE:
            og_buffer_give(NULL, workspace, 0)


cdef int64_t describe_job(Launch launch, og_job* job, og_value* slots, og_team* team) noexcept:
    """Fills in all but the addresses, and gives the bytes of scratch needed."""
    cdef int number
    cdef Result* result
    job.team, job.threads, job.call = team, opgen_get_num_threads(), slots
    job.rows, job.count = launch.domain[0], launch.domain[1]
    for number in range(launch.input_count):
        job.arrays[number] = NULL
        job.sizes[number] = job.rows * job.count if launch.places[number] >= 0 else 1
        if launch.view_count:
            job.sizes[number] = count_of(launch.views[number].shape, launch.views[number].ndim)
    for number in range(launch.output_count):
        result = launch.results + number
        job.arrays[launch.input_count + number] = NULL
        job.sizes[launch.input_count + number] = count_of(result.shape, result.ndim)
    if launch.measure == NULL or not (launch.view_count or job.rows * job.count):
        return 0
    return max(0, launch.measure(job))


cdef int run_job(
    Launch launch, PyObject** arguments, PyObject** outputs, og_value* slots, Interrupt* interrupt
) except -1:
    cdef char stack[STACK_WORKSPACE + 64]
    cdef og_job job
    cdef og_team team
    cdef int64_t size = describe_job(launch, &job, slots, &team)
    cdef int number
    for number in range(launch.input_count):
        if launch.places[number] < 0:
            job.arrays[number] = slots + ~launch.places[number]
        elif arguments[number] != <PyObject*>None:
            job.arrays[number] = og_data(arguments[number])
    for number in range(launch.output_count):
        job.arrays[launch.input_count + number] = og_data(outputs[number])
    job.workspace = take_workspace(size, stack)
    start_team(&team, interrupt, launch.view_count or job.rows * job.count > 1024)
    team.threads = job.threads
    launch.job(&job)
    try:
        stop_team(&team, interrupt)
    finally:
        if size > STACK_WORKSPACE:
            og_buffer_give(NULL, job.workspace, 0)
    for number in range(launch.output_count):
        if launch.results[number].bounded:
            shrink(outputs[number], job.sizes[launch.input_count + number])
    return 0


cdef int run_nest(
    Launch launch, PyObject** arguments, PyObject** outputs, og_value* slots, Interrupt* interrupt
) except -1:
    """The shapes are the plan's and not the arrays' own, which another thread could change."""
    cdef og_job job
    cdef og_team team
    cdef int64_t place
    cdef int number
    job.team, job.threads, job.call = &team, opgen_get_num_threads(), slots
    job.rows, job.count = launch.domain[0], launch.domain[1]
    job.workspace, job.fault = NULL, 0
    memcpy(job.operands, launch.views, launch.view_count * sizeof(og_array))
    for number in range(launch.input_count):
        place = launch.places[number]
        if place < 0:
            job.operands[number].data = <char*>(slots + ~place)
        elif place < launch.input_count:
            job.operands[number].data = og_data(arguments[number])
    for number in range(launch.output_count):
        job.operands[launch.input_count + number].data = og_data(outputs[number])
    start_team(&team, interrupt, True)  # its ranges may come from the data
    team.threads = job.threads
    launch.job(&job)
    stop_team(&team, interrupt)
    if job.fault == OG_OUT_OF_MEMORY:
        raise MemoryError("cannot allocate the op's scratch")
    if job.fault:
        raise launch.faults.error(job.fault, job.fault_value, job.fault_extent)
    return 0


cdef int turn_of(Launch launch, PyObject** arguments, int number) noexcept:
    """Gives each result its own place in a page, and none just ahead of an input's."""
    cdef int turn, position
    cdef uintptr_t lead
    for turn in range(OG_TURNS):
        for position in range(launch.input_count):
            if PyArray_Check(arguments[position]):
                lead = (OG_PLACE_IN_PAGE(turn) - <uintptr_t>og_data(arguments[position])) % PAGE
                if 0 < lead < STORES_IN_FLIGHT:
                    break
        else:
            if number == 0:
                return turn
            number -= 1
    return number % OG_TURNS


cdef inline object allocate(
    Launch launch, PyObject** arguments, int number, PyObject* like, uint64_t* cached
):
    cdef const Result* result = launch.results + number
    cdef int64_t* shape = result.shape if like == NULL else og_shape(like)
    cdef int64_t* strides = result.strides if like == NULL else NULL
    cdef double size = og_dtype_bytes(result.dtype)
    cdef int axis
    for axis in range(result.ndim):
        size *= shape[axis]
    if size < OG_POOLED_BYTES:
        Py_INCREF(<object>result.dtype)
        return og_new_array(result.kind, result.dtype, result.ndim, shape, strides)
    previous = PyDataMem_SetHandler(pool_handlers[turn_of(launch, arguments, number)])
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
    cdef Py_ssize_t wanted = size
    cdef PyArray_Dims shape
    if not 0 <= size <= og_shape(array)[0]:
        raise RuntimeError(f"the kernel gave a size of {size}, outside 0 to {og_shape(array)[0]}")
    if size < og_shape(array)[0]:
        shape.ptr, shape.len = &wanted, 1
        PyArray_Resize(<ndarray>array, &shape, False, NPY_CORDER)
    return 0
