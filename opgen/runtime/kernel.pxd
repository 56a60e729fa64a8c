# What generated kernels and inline Cython can use. The C is in opgen/native/include/.

cdef extern from "og_access.h" nogil:
    ctypedef unsigned char boolean "og_bool"
    ctypedef signed char int8 "og_int8"
    ctypedef unsigned char uint8 "og_uint8"
    ctypedef short int16 "og_int16"
    ctypedef unsigned short uint16 "og_uint16"
    ctypedef int int32 "og_int32"
    ctypedef unsigned int uint32 "og_uint32"
    ctypedef long long int64 "og_int64"
    ctypedef unsigned long long uint64 "og_uint64"
    ctypedef unsigned long long uint128 "__uint128_t"
    ctypedef float float32 "og_float32"
    ctypedef double float64 "og_float64"

    # These hold codes, not values.
    ctypedef unsigned short float16 "og_float16"
    ctypedef unsigned short bfloat16 "og_bfloat16"
    ctypedef unsigned char float8_e4m3fn "og_float8_e4m3fn"
    ctypedef unsigned char float8_e5m2 "og_float8_e5m2"
    ctypedef unsigned char hifloat8 "og_hifloat8"
    ctypedef unsigned char float8_e8m0fnu "og_float8_e8m0fnu"
    ctypedef unsigned char float4_e2m1fn "og_float4_e2m1fn"
    ctypedef unsigned char int4 "og_int4"

    enum:
        LANES "OG_LANES"
        OG_RINT, OG_ROUND, OG_FLOOR, OG_CEIL, OG_TRUNC, OG_HYBRID

    const double OG_INF, OG_NAN

    ctypedef union Value "og_value":
        boolean as_bool
        int8 as_int8
        uint8 as_uint8
        int16 as_int16
        uint16 as_uint16
        int32 as_int32
        uint32 as_uint32
        int64 as_int64
        uint64 as_uint64
        float32 as_float32
        float64 as_float64

    ctypedef union Lanes "og_lanes":
        boolean as_bool[LANES]
        int8 as_int8[LANES]
        uint8 as_uint8[LANES]
        int16 as_int16[LANES]
        uint16 as_uint16[LANES]
        int32 as_int32[LANES]
        uint32 as_uint32[LANES]
        int64 as_int64[LANES]
        uint64 as_uint64[LANES]
        float32 as_float32[LANES]
        float64 as_float64[LANES]

    ctypedef struct Stream "og_stream":
        pass

    ctypedef struct Tile "og_tile":
        int64 groups, blocks, index, index_step
        bint along, fresh
        int valid
        const Value* call
        Stream* streams

    void* og_at(Stream, int64 group, int64 block)
    void* og_fetch(Stream, int64 group, int64 block, size_t size)
    void og_write(Stream, int64 group, int64 block, void* lanes)
    void og_offsets(void* lanes, const Tile*)
    void og_get_row(void* lanes, const Tile*, int64 group, int slot)
    void og_put_row(const Tile*, int64 group, int slot, void* lanes)
    void og_get_total(void* lanes, const Tile*, int64 group, int slot)
    void og_put_total(const Tile*, int64 group, int slot, void* lanes)

    ctypedef struct Team "og_team":
        pass

    ctypedef struct og_array:
        char* data
        int ndim
        const int64* shape
        const int64* strides

    enum:
        OG_OUT_OF_MEMORY

    ctypedef struct Job "og_job":
        Team* team
        int threads
        int64 rows, count
        const Value* call
        void* workspace
        void** arrays
        int64* sizes
        og_array* operands
        int fault
        int64 fault_value, fault_extent

    ctypedef void (*Task "og_task")(void* context, int64 task, int worker) noexcept nogil

    const void* og_runtime
    int parallel "og_runtime->parallel"(Team*, int64 tasks, Task, void* context)
    bint cancelled "og_runtime->cancelled"(Team*, int worker)
    void* og_take "og_runtime->take"(int64 size)
    void og_give "og_runtime->give"(void*)
    int64 sort_workspace "og_runtime->sort_workspace"(int, int64 rows, int64 count, int threads)
    void sort_rows "og_runtime->sort_rows"(
        Team*, int dtype, const void* x, int64 rows, int64 count, bint descending,
        void* values, int64* indices, void* workspace,
    )
    int64 distinct_workspace "og_runtime->distinct_workspace"(
        int dtype, int64 count, bint wants_inverse, int threads
    )
    int64 distinct "og_runtime->distinct"(
        Team*, int dtype, const void* x, int64 count, bint equal_nan,
        void* values, int64* inverse, int64* counts, void* workspace,
    )
