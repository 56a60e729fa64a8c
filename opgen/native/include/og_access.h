/* How a kernel moves blocks between its local lane arrays and the tile. */
#ifndef OG_ACCESS_H
#define OG_ACCESS_H

#include "og_blocks.h"
#include "og_division.h"
#include "og_halving.h"
#include "og_kernel.h"
#include "og_pairs.h"

#if defined(__AVX2__)
#define OG_MOVE_BYTES 32
#else
#define OG_MOVE_BYTES 16
#endif

#if defined(__AVX512BW__)
#define OG_WIDEST_BYTES 64
#else
#define OG_WIDEST_BYTES OG_MOVE_BYTES
#endif

typedef OG_VECTOR_OF(long long, OG_WIDEST_BYTES / 8) og_widest;
typedef OG_VECTOR_OF(long long, OG_MOVE_BYTES / 8) og_moved;
typedef OG_VECTOR_OF(long long, 2) og_moved_16;

#define OG_EACH_MOVE(offset, bytes, width) \
    _Pragma("GCC unroll 16") for (size_t offset = 0; offset < (bytes); offset += (width))

/* A call that waits for memory has time to spare for a jump, and one in the cache has none. */
#define OG_IN_LARGE_CALLS(condition) __builtin_expect((condition) != 0, 0)

/* In whole vectors: memcpy may use narrower moves, from which a wide load cannot be forwarded. */
OG_INLINE void og_move(void *to, const void *from, size_t bytes) {
    OG_EACH_MOVE (offset, bytes, OG_MOVE_BYTES)
        *(og_moved *)((char *)to + offset) = *(const og_moved *)((const char *)from + offset);
}

/* For lanes that a loop reads next. It would stall on each 64-byte load of two 32-byte stores. */
OG_INLINE void og_move_wide(void *to, const void *from, size_t bytes) {
    if (bytes < OG_WIDEST_BYTES) return og_move(to, from, bytes);
    OG_EACH_MOVE (offset, bytes, OG_WIDEST_BYTES)
        *(og_widest *)((char *)to + offset) = *(const og_widest *)((const char *)from + offset);
}

OG_INLINE void *og_at(og_stream stream, int64_t group, int64_t block) {
    return stream.data + group * stream.group_step + block * stream.block_step;
}

/* Memory delivers four streams faster than one. So while a kernel walks through one window, it
   fetches the four quarters of the next, a piece of each in turn. */
OG_INLINE uintptr_t og_interleaved(uintptr_t address, size_t piece) {
    uintptr_t offset = address % OG_FETCH_WINDOW, next = address - offset + OG_FETCH_WINDOW;
    uintptr_t turn = offset / piece;
    return next + turn % 4 * (OG_FETCH_WINDOW / 4) + turn / 4 * piece + offset % piece;
}

/* An input's block. Memory is fetched while the kernel computes, and not between its passes. */
OG_INLINE void *og_fetch(og_stream stream, int64_t group, int64_t block, size_t size) {
    char *data = og_at(stream, group, block);
    if (OG_IN_LARGE_CALLS(stream.ahead)) {
        uintptr_t wanted = (uintptr_t)data + stream.ahead;
        if (stream.ahead == OG_NEXT_WINDOW)
            wanted = og_interleaved((uintptr_t)data, size < 4 ? 128 : OG_LANES * size);
        OG_EACH_MOVE (offset, OG_LANES * size, 64) __builtin_prefetch((char *)wanted + offset);
    }
    return data;
}

OG_INLINE void og_store(og_stream stream, void *to, const void *lanes, size_t bytes) {
#if defined(__x86_64__)
    if (OG_IN_LARGE_CALLS(stream.uncached)) {
        OG_EACH_MOVE (offset, bytes, OG_MOVE_BYTES) {
            og_moved whole = *(const og_moved *)((const char *)lanes + offset);
            OG_EACH_MOVE (part, OG_MOVE_BYTES, 16) {
                og_moved_16 half = {whole[part / 8], whole[part / 8 + 1]};
#if defined(__AVX2__)
                /* gcc would use a permutation, which takes twice as long. */
                if (part) __asm__("vextracti128 $1, %1, %0" : "=x"(half) : "x"(whole));
#endif
#if defined(__clang__)
                typedef long long aligned __attribute__((vector_size(16)));
                __builtin_nontemporal_store((aligned)half, (aligned *)((char *)to + offset + part));
#else
                __builtin_ia32_movntdq((void *)((char *)to + offset + part), half);
#endif
            }
        }
        return;
    }
#endif
    og_move(to, lanes, bytes);
}

#define og_write(stream, group, block, lanes) \
    og_store(stream, og_at(stream, group, block), lanes, sizeof(lanes))

#define OG_WRITER(name, Stored, pack, Lane)                                                       \
    OG_INLINE void og_write_##name(og_stream stream, int64_t group, int64_t block, Lane *lanes) { \
        Stored codes[OG_LANES];                                                                   \
        pack(codes, lanes);                                                                       \
        og_write(stream, group, block, codes);                                                    \
    }

OG_WRITER(float16_from_float32, og_float16, og_pack_float16, float)
OG_WRITER(bfloat16_from_float32, og_bfloat16, og_pack_bfloat16, float)
OG_WRITER(bool_from_int32, og_bool, og_pack_int32, int32_t)
OG_WRITER(bool_from_int64, og_bool, og_pack_int64, int64_t)

/* The two ways meet in `either`, which the compiler can hold in registers; `lanes` it cannot. */
#define OG_READER(N, Lane, Either)                                                            \
    OG_INLINE void og_read_##N(Lane *lanes, og_stream stream, int64_t group, int64_t block) { \
        Either either[OG_LANES * sizeof(Lane) / sizeof(Either)];                              \
        if (__builtin_expect(stream.widened, 0))                                              \
            og_move_wide(either, og_at(stream, group, block), sizeof(either));                \
        else og_load_##N((Lane *)either, og_fetch(stream, group, block, sizeof(og_##N)));     \
        og_move_wide(lanes, either, sizeof(either));                                          \
    }

OG_READER(float16, float, og_widest)
OG_READER(bfloat16, float, og_widest)
OG_READER(float8_e4m3fn, float, og_widest)
OG_READER(float8_e5m2, float, og_widest)
OG_READER(hifloat8, float, og_widest)
OG_READER(float8_e8m0fnu, float, og_widest)
OG_READER(float4_e2m1fn, float, og_widest)
OG_READER(int4, int8_t, og_moved)

#define OG_CODE_READER(N)                                                                       \
    OG_INLINE void og_read_codes_##N(og_##N *lanes, og_stream stream, int64_t group,            \
                                     int64_t block) {                                           \
        og_moved either[OG_LANES * sizeof(og_##N) / OG_MOVE_BYTES];                             \
        if (__builtin_expect(stream.widened, 0))                                                \
            og_pack_##N((og_##N *)either, og_at(stream, group, block));                         \
        else og_move(either, og_fetch(stream, group, block, sizeof(og_##N)), sizeof(either));   \
        og_move(lanes, either, sizeof(either));                                                 \
    }

OG_CODE_READER(float16)
OG_CODE_READER(bfloat16)

#define OG_SLOT(lanes, slot) ((__typeof__((lanes)[0]) *)(slot))

#define og_fill(lanes, value)                    \
    do {                                         \
        __typeof__((lanes)[0]) filler = (value); \
        OG_EACH_LANE(lanes)[lane] = filler;      \
    } while (0)

/* Each lane's distance, in the row, from its block's position. */
#define og_offsets(lanes, tile)                     \
    do {                                            \
        int spacing = (tile)->along;                \
        OG_EACH_LANE(lanes)[lane] = lane * spacing; \
    } while (0)

/* A per-row value, for each lane of a group. */
#define og_get_row(lanes, tile, group, slot)                                            \
    do {                                                                                \
        if ((tile)->along) og_fill(lanes, OG_SLOT(lanes, (tile)->row + (slot))[group]); \
        else og_move_wide(lanes, (tile)->row + (group) * (tile)->row_slots + (slot),    \
                          sizeof(lanes));                                               \
    } while (0)

/* The first row fills every lane, so that `finish` never meets a value that no row had. */
#define og_put_lane(slot_lanes, group, value)     \
    do {                                          \
        if (group) (slot_lanes)[group] = (value); \
        else og_fill(slot_lanes, value);          \
    } while (0)

#define OG_PUTTER(name, type)                                                 \
    OG_INLINE void og_put_##name(og_lanes *slot, int64_t group, type value) { \
        og_put_lane(slot->as_##name, group, value);                           \
    }
OG_DTYPES(OG_PUTTER)

/* The state of a scan. Along a row it is carried in lane 0. */
#define og_put_row(tile, group, slot, lanes)                                              \
    do {                                                                                  \
        if (!(tile)->along)                                                               \
            og_move_wide((tile)->row + (group) * (tile)->row_slots + (slot), lanes,       \
                         sizeof(lanes));                                                  \
        else if ((tile)->index) OG_SLOT(lanes, (tile)->row + (slot))[group] = (lanes)[0]; \
        else og_put_lane(OG_SLOT(lanes, (tile)->row + (slot)), group, (lanes)[0]);        \
    } while (0)

#define og_get_total(lanes, tile, group, slot) \
    og_move_wide(lanes, (tile)->totals + (group) * (tile)->total_slots + (slot), sizeof(lanes))

#define og_put_total(tile, group, slot, lanes) \
    og_move_wide((tile)->totals + (group) * (tile)->total_slots + (slot), lanes, sizeof(lanes))

/* Set by the runtime when it loads the kernel. */
static __attribute__((unused)) const og_services *og_runtime;

#endif
