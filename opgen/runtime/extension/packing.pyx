# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False, binding=False
# Copies the planner's blueprint into the C structures that a launch and the driver read.

from opgen.runtime.code_arrays import CodeArray

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Malloc
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint8_t, uintptr_t
from libc.string cimport memcpy

from .arrays cimport as_bits
from .capi cimport ndarray
from .driver cimport *
from .feeds cimport Feed


cdef class Memory:
    """C memory that lives as long as this object."""

    def __cinit__(self):
        self.blocks = []

    def __dealloc__(self):
        for block in self.blocks or ():
            PyMem_Free(<void*><uintptr_t>block)

    cdef void* take(self, size_t count, size_t size) except NULL:
        cdef void* block = PyMem_Calloc(count + 1, size)
        if block == NULL:
            raise MemoryError
        self.blocks.append(<uintptr_t>block)
        return block


@cython.final
@cython.no_gc
cdef class Block:
    """All that depends on sizes, strides and attrs, in one piece so that it is quick to copy."""

    def __init__(self, size_t size):
        self.start, self.size, self.traced = <char*>PyMem_Calloc(size, 1), size, []
        if self.start == NULL:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.start)

    cdef Block copy(self):
        cdef Block made = Block.__new__(Block)
        made.start, made.size = <char*>PyMem_Malloc(self.size), self.size
        if made.start == NULL:
            raise MemoryError
        memcpy(made.start, self.start, self.size)
        return made

    cdef void* take(self, size_t size) except NULL:
        if size % sizeof(int64_t) or size > self.size - self.used:
            raise SystemError("a launch does not fit the block that was measured for it")
        self.used += size
        return self.start + self.used - size

    cdef int put(self, void* field, number) except -1:
        """`number` may be a tape.Traced."""
        if type(number) is not int and hasattr(number, "register"):
            self.traced.append((<char*>field - self.start, number.register))
            number = number.value
        return store(field, number)

    cdef int64_t* integers(self, values) except NULL:
        cdef int64_t* fields = <int64_t*>self.take(len(values) * sizeof(int64_t))
        for position, value in enumerate(values):
            self.put(fields + <int>position, value)
        return fields


cdef size_t block_size(blueprint) except 0:
    cdef size_t size = 2 * sizeof(int64_t) + len(blueprint.feeds) * sizeof(Feed)
    for result in blueprint.results:
        size += sizeof(Result) + (len(result.shape) + len(result.strides)) * sizeof(int64_t)
    for view in blueprint.views:
        size += sizeof(og_array) + 2 * len(view.shape) * sizeof(int64_t)
    for loop in blueprint.loops:
        size += sizeof(Segment) + len(blueprint.operands) * sizeof(og_operand)
        size += (len(loop.rows) + len(loop.inner)) * sizeof(int64_t)
    return size


cdef Feed* read_feeds(Block block, feeds) except NULL:
    cdef Feed* first = <Feed*>block.take(len(feeds) * sizeof(Feed))
    cdef Feed* into = first
    for feed in feeds:
        into.argument, into.slot = feed.argument, feed.slot
        into.stored, into.via, into.seen = feed.stored.code, feed.via.code, feed.seen.code
        into.swapped, into.bounded = feed.swapped, feed.bounded
        block.put(&into.value, feed.value)
        block.put(&into.lowest, feed.lowest)
        block.put(&into.largest, feed.largest)
        into += 1
    return first


cdef Result* read_results(Block block, results) except NULL:
    cdef Result* first = <Result*>block.take(len(results) * sizeof(Result))
    cdef Result* into = first
    for result in results:
        dtype = result.dtype
        into.kind = <PyObject*>ndarray if dtype.metadata is None else <PyObject*>CodeArray
        into.dtype, into.ndim = <PyObject*>dtype, len(result.shape)
        into.shape = block.integers(result.shape)
        into.strides = block.integers(result.strides) if result.strides else NULL
        into.may_alias, into.bounded = result.may_alias, result.bounded
        into.updates = result.updates
        into += 1
    return first


cdef og_array* read_views(Block block, views) except NULL:
    cdef og_array* first = <og_array*>block.take(len(views) * sizeof(og_array))
    cdef og_array* into = first
    for view in views:
        into.ndim = len(view.shape)
        into.shape, into.strides = block.integers(view.shape), block.integers(view.strides)
        into += 1
    return first


cdef og_pass* read_passes(Memory memory, passes, void** functions) except NULL:
    cdef og_pass* first = <og_pass*>memory.take(len(passes), sizeof(og_pass))
    cdef og_pass* into = first
    cdef uint8_t* sizes
    for own in passes:
        into.run = functions[<int>own.run]
        into.rerun = functions[<int>own.rerun] if own.rerun else NULL
        into.merge = functions[<int>own.merge] if own.merge else NULL
        into.fold = functions[<int>own.fold] if own.fold else NULL
        into.finish = functions[<int>own.finish] if own.finish else NULL
        into.reads, into.rereads = as_bits(own.reads), as_bits(own.rereads)
        into.sequential, into.rounds = own.sequential, own.rounds
        into.condition, into.continues = own.condition, own.continues
        into.tabulable = own.tabulable
        into.total_slots = len(own.totals)
        into.total_sizes = sizes = <uint8_t*>memory.take(into.total_slots, 1)
        for slot, size in enumerate(own.totals):
            sizes[<int>slot] = size
        into += 1
    return first


cdef int read_operand(og_operand* into, Block block, operand, loop, int number) except -1:
    cdef int space, dimension
    into.stored, into.via, into.seen = operand.stored.code, operand.via.code, operand.seen.code
    into.swapped, into.unaligned = operand.swapped, operand.unaligned
    into.widened, into.slot = operand.widened, operand.slot
    block.put(&into.offset, loop.offsets[number])
    for space in range(2):
        for dimension, own in enumerate(loop[space]):
            block.put(&into.strides[space][dimension], own.strides[number])
    return 0


cdef int read_segment(Segment* into, Block block, kernel, operands, loop) except -1:
    cdef og_program* program = &into.program
    cdef int space, number
    for space in range(2):
        program.spaces[space].ndim = len(loop[space])
        program.spaces[space].shape = block.integers([dimension.size for dimension in loop[space]])
    program.inputs, program.row_outputs = len(kernel.sources), len(kernel.row_outputs)
    program.outputs = len(operands) - program.inputs - program.row_outputs
    program.operands = <og_operand*>block.take(len(operands) * sizeof(og_operand))
    for number in range(len(operands)):
        read_operand(program.operands + number, block, operands[number], loop, number)
    program.pass_count, program.row_slots = len(kernel.passes), kernel.row_slots
    program.kept, program.cost = len(kernel.scratch), kernel.cost
    for number in range(program.kept):
        program.kept_sizes[number] = kernel.scratch[number]
    return block.put(&into.count, loop.row_length)


cdef Segment* read_segments(Block block, Memory memory, blueprint, void** functions) except NULL:
    cdef og_pass* passes = read_passes(memory, blueprint.kernel.passes, functions)
    cdef Segment* first = <Segment*>block.take(len(blueprint.loops) * sizeof(Segment))
    cdef Segment* into = first
    for loop in blueprint.loops:
        into.program.passes = passes
        read_segment(into, block, blueprint.kernel, blueprint.operands, loop)
        into += 1
    return first


cdef void finish_segment(Segment* segment, const og_machine* machine) noexcept:
    cdef og_program* program = &segment.program
    cdef int space, number
    program.machine = machine
    for space in range(2):
        program.spaces[space].size = 1
        for number in range(program.spaces[space].ndim):
            program.spaces[space].size *= program.spaces[space].shape[number]
    for number in range(program.inputs + program.outputs + program.row_outputs):
        og_finish_operand(program.operands + number, program.spaces)
    og_choose(&segment.strategy, program, program.spaces[1].size, opgen_get_num_threads())
