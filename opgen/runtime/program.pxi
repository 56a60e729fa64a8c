# Copies the planner's description of a loop into the structures that the driver reads.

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


cdef inline void move_segment(Segment* segment, Py_ssize_t shift) noexcept:
    cdef og_program* program = &segment.program
    cdef int space
    program.operands = <og_operand*>moved(program.operands, shift)
    for space in range(2):
        program.spaces[space].shape = <int64_t*>moved(program.spaces[space].shape, shift)
