# Copies the planner's description of a loop into the structures that the driver reads.

cdef class Memory:
    """C memory that lives as long as this object."""

    cdef list blocks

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

    cdef int64_t* integers(self, values) except NULL:
        cdef int64_t* copied = <int64_t*>self.take(len(values), sizeof(int64_t))
        for position, value in enumerate(values):
            copied[<int>position] = value
        return copied


cdef struct Segment:
    og_program program
    og_strategy strategy
    int64_t count  # what count() gives


cdef uint64_t as_bits(positions) except? 0:
    return sum([1 << position for position in positions])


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
        into.total_slots = len(own.totals)
        into.total_sizes = sizes = <uint8_t*>memory.take(into.total_slots, 1)
        for slot, size in enumerate(own.totals):
            sizes[<int>slot] = size
        into += 1
    return first


cdef int read_operand(og_operand* into, operand, loop, int number) except -1:
    cdef int space, dimension
    into.stored, into.via, into.seen = operand.stored.code, operand.via.code, operand.seen.code
    into.swapped, into.unaligned = operand.swapped, operand.unaligned
    into.widened, into.slot, into.offset = operand.widened, operand.slot, loop.offsets[number]
    for space in range(2):
        for dimension, own in enumerate(loop[space]):
            into.strides[space][dimension] = own.strides[number]
    return 0


cdef int read_segment(Segment* into, Memory memory, kernel, operands, loop) except -1:
    cdef og_program* program = &into.program
    cdef int space, number
    for space in range(2):
        sizes = [dimension.size for dimension in loop[space]]
        program.spaces[space].ndim = len(sizes)
        program.spaces[space].shape = memory.integers(sizes)
        program.spaces[space].size = prod(sizes)
    program.inputs, program.row_outputs = len(kernel.sources), len(kernel.row_outputs)
    program.outputs = len(operands) - program.inputs - program.row_outputs
    program.operands = <og_operand*>memory.take(len(operands), sizeof(og_operand))
    for number in range(len(operands)):
        read_operand(program.operands + number, operands[number], loop, number)
        og_finish_operand(program.operands + number, program.spaces)
    program.pass_count, program.row_slots = len(kernel.passes), kernel.row_slots
    program.kept, program.cost = len(kernel.scratch), kernel.cost
    for number in range(program.kept):
        program.kept_sizes[number] = kernel.scratch[number]
    into.count = loop.row_length
    og_choose(&into.strategy, program, program.spaces[1].size, opgen_get_num_threads())
    return 0
