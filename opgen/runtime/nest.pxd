# What the loop nests of an indexed body use. The C is in opgen/native/include/.

from opgen.runtime.kernel cimport Job, Task, Value, float64, int64

cdef extern from "og_scatter.h" nogil:
    ctypedef struct og_view:
        char* data
        int64* shape

    ctypedef struct og_axis:
        int64 stride

    ctypedef struct og_cursor:
        char* place
        int64 first, count, stride

    ctypedef struct og_frame:
        Job* job
        og_view* views
        int64* counts
        bint has_stopped

    enum:
        OG_ROW_AXIS

    void og_open(og_frame*, Job*, og_view* views, int count)
    void og_broadcast(og_frame*, int position, int named)
    void og_bind(og_frame*, int number, int position, int named, int itemsize)
    void og_allocate(og_frame*, int number, bint is_leading, int named, int itemsize)
    void og_release(og_view*)
    void og_close(og_frame*)
    void og_share(og_frame*, Task, int loops, int grain, bint few, float64 nanoseconds)
    void og_box(og_frame*, int64 task, int64* first, int64* stop)
    bint og_is_cancelled(og_frame*, int worker, int64 round, int64 count)
    bint og_is_refused(og_frame*, int64 task)
    void og_refuse(og_frame*, int64 task, int fault, int64 value, int64 extent)
    void og_call_kernel(
        og_frame*, void (*run)(Job*) noexcept nogil, int64 (*measure)(Job*) noexcept nogil,
        const Value* call, int64 rows, int64 count,
        int arrays, const int64* numbers, const int64* itemsizes,
    )

    char* og_row(og_view*, int64 row)
    char* og_next_row(og_cursor*, og_view*, int64 row)
    og_axis og_axis_of(og_view*, int axis)
    char* og_along(char* place, og_axis, int64 subscript)
    const void* og_or_zero(char* place)
    # A buffer, the strip's length, a block's, the item size, and where the strip lies.
    const void* og_window(void*, int64, int, int, char*, og_axis, int64 first, int64 step)
    void* og_outlet(void*, int64, int, int, char*, og_axis, int64 first, int64 step)
    void og_drain(void*, int64, int, int, char*, og_axis, int64 first, int64 step)
    const void* og_window_of_two(void*, int64, int, int, char*, og_axis, og_axis, int64 first)
    void* og_outlet_of_two(void*, int64, int, int, char*, og_axis, og_axis, int64 first)
    void og_drain_of_two(void*, int64, int, int, char*, og_axis, og_axis, int64 first)
    const void* og_window_of_repeats(void*, int64, int, char*, og_axis, int64 first, int shift)
    void og_drain_pairs(void*, void*, bint, bint, int64, int, char*, og_axis, int64 first, og_view*)
    void og_fetch_ahead(const void* window, int64 bytes, og_axis)
    void og_fetch_block(char* row, int64 element, int itemsize)
    bint og_is_uncached(og_view*, void* to, void* buffer)
    void og_fence(og_view*)
    void og_put_out(void* to, void* lanes, bint is_uncached)
    void og_put(void* to, void* lanes)
    void og_put_first(void* to, void* lanes, int count)
    int64 og_whole_blocks(int64 count)
    int64 og_while_in_run(int64 count, og_view*, int64 row)
    int64 og_while_less(int64 count, int64 a, int64 a_step, int64 b, int64 b_step)
    int64 og_while_quotient(int64 count, int64 a, int64 step, int64 divisor)

    ctypedef struct og_rounds:
        int64* keys
        int64* indices
        int64 count, room

    int64* og_record(og_frame*, og_rounds*, int64 key, int width)
    void og_group(og_frame*, og_rounds*, int width, int sorted, int starts, int keys)

    ctypedef struct og_entry:
        char* place

    ctypedef struct og_tally:
        og_entry* entries
        int64 count, room

    void og_add_to(og_frame*, og_tally*, char* place, int itemsize, float64 value)
    void og_forget(og_tally*, char* place, int itemsize)
    bint og_is_owed(og_entry*)
    float64 og_tallied(og_entry*)
