# What the extension uses of opgen/native/.

from libc.stdint cimport int64_t, uint64_t, uint8_t

cdef extern from "og_float_state.h" nogil:
    ctypedef uint64_t og_float_state
    og_float_state og_float_enter()
    void og_float_leave(og_float_state)
    og_float_state og_float_read()
    void og_float_write(og_float_state)

cdef extern from "buffers.h":
    enum:
        OG_POOLED_BYTES

    void* og_buffer_take(void*, size_t)
    void og_buffer_give(void*, void*, size_t)
    bint og_buffer_is_reused(const void*)
    void og_buffers_set_cap(size_t)
    size_t og_buffers_release()

cdef extern from "staging.h" nogil:
    enum:
        OG_MAX_STREAMS, OG_OUT_OF_MEMORY, OG_DTYPE_bool, OG_DTYPE_int64, OG_DTYPE_float64

    ctypedef union og_value:
        uint8_t as_bool
        int64_t as_int64
        uint64_t as_uint64
        double as_float64

    ctypedef struct og_team:
        int threads
        int (*poll)(void*) noexcept nogil
        void* poll_argument
        int cancelled

    ctypedef struct og_services:
        pass

    ctypedef struct og_machine:
        og_services services
        void (*convert)(int, const void*, int, void*, int64_t) noexcept nogil

    ctypedef struct og_array:
        char* data
        int ndim
        const int64_t* shape
        const int64_t* strides

    ctypedef struct og_job:
        og_team* team
        int threads
        int64_t rows, count
        const og_value* call
        void* workspace
        void* arrays[OG_MAX_STREAMS]
        int64_t sizes[OG_MAX_STREAMS]
        og_array operands[OG_MAX_STREAMS]
        int fault
        int64_t fault_value, fault_extent

    ctypedef struct og_space:
        int ndim
        int64_t size
        const int64_t* shape

    ctypedef struct og_operand:
        int stored, via, seen, swapped, unaligned, widened, slot
        int64_t offset
        int64_t** strides

    ctypedef struct og_pass:
        void* run
        void* rerun
        void* merge
        void* fold
        void* finish
        uint64_t reads, rereads
        int total_slots
        const uint8_t* total_sizes
        int sequential, rounds, condition, continues, tabulable

    ctypedef struct og_program:
        const og_machine* machine
        og_space spaces[2]
        int inputs, outputs, row_outputs
        og_operand* operands
        int pass_count
        const og_pass* passes
        int row_slots, kept
        uint8_t* kept_sizes
        int cost

    ctypedef struct og_strategy:
        int64_t inner
        int limit, threads, along
        int64_t nanoseconds, workspace

    const og_machine* og_machine_for(int)
    int opgen_get_num_threads()
    void opgen_set_num_threads(int)
    int og_itemsize(int)
    void og_swap_bytes(char*, int64_t, int)
    void og_finish_operand(og_operand*, const og_space*)
    void og_choose(og_strategy*, const og_program*, int64_t, int)
    void og_run(
        const og_program*, const og_strategy*, char**, uint64_t, const og_value*, char*, og_team*
    )
