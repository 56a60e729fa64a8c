/* What the files that sort and find distinct values share. */
#ifndef OG_ORDERING_PARTS_H
#define OG_ORDERING_PARTS_H

#include <string.h>

#include "../ordering_layout.h"

/* Elements that are made into keys at a time, on the stack. */
#define OG_KEY_BLOCK 256

/* Runs `statement` with T as the unsigned type of `size` bytes. */
#define OG_WITH_SIZE(size, statement)                      \
    switch (size) {                                        \
        case 1: { typedef uint8_t T; statement; } break;   \
        case 2: { typedef uint16_t T; statement; } break;  \
        case 4: { typedef uint32_t T; statement; } break;  \
        default: { typedef uint64_t T; statement; } break; \
    }

OG_INLINE void *og_element(const void *array, int dtype, int64_t index) {
    return (char *)array + index * og_itemsize(dtype);
}

OG_INLINE uint64_t og_span(og_range range) { return (uint64_t)range.max - (uint64_t)range.min; }

OG_INLINE og_range og_join_ranges(og_range a, og_range b) {
    return (og_range){og_smaller(a.min, b.min), og_larger(a.max, b.max)};
}

#define OG_EMPTY_RANGE ((og_range){INT64_MAX, INT64_MIN})

/* ordering_crew.c: the threads on one row. */

/* With one part it is thread `worker` alone, and may be inside a task. Otherwise it is the team. */
typedef struct {
    og_team *team;
    int worker;
    int parts;
} og_crew;

typedef void (*og_piece)(void *context, int part, int64_t begin, int64_t end);

OG_INLINE int64_t og_part_begin(int64_t count, int parts, int part) {
    return part == parts ? count : count / parts * part;
}

/* Gives each part its share of 0 to `count`, in order, in pieces. Returns non-zero if cancelled. */
#define og_run_parts OG_PER_ISA(og_run_parts)
int og_run_parts(og_crew crew, int64_t count, og_piece piece, void *context);

/* og_parallel, with `worker` below `threads`, which is at most team->threads. */
#define og_run_tasks OG_PER_ISA(og_run_tasks)
int og_run_tasks(og_team *team, int threads, int64_t count, og_task task, void *context);

/* Prepares a fresh array for scattered writes, and spoils its contents. Without this, one piece
 * could take a fault on every page and keep a cancellation waiting. Non-zero if cancelled. */
#define og_touch_pages OG_PER_ISA(og_touch_pages)
int og_touch_pages(og_crew crew, int64_t *array, int64_t count);

/* ordering_keys.c: elements as int64 keys that compare as the elements should. */

typedef struct {
    int dtype;
    int64_t flip; /* -1 to descend, else 0 */
    int64_t gap;  /* float magnitudes from 1 to this do not occur, and get no keys */
    int shift;    /* integers agree in this many low bits, which the keys leave out */
    uint64_t low_bits;
} og_codec;

/* Sets the gap, shift and low bits to suit `x`, and returns the range of its keys. */
#define og_fit_codec OG_PER_ISA(og_fit_codec)
og_range og_fit_codec(og_crew crew, og_codec *codec, const void *x, int64_t count);

#define og_encode OG_PER_ISA(og_encode)
void og_encode(const og_codec *codec, const void *x, int64_t count, int64_t *keys);

/* For ascending codecs. Gives +0 for both zeros, and one NaN for all. */
#define og_decode OG_PER_ISA(og_decode)
void og_decode(const og_codec *codec, const int64_t *keys, int64_t count, void *values);

/* The bits of +inf, or 0 if the dtype is not a float. A NaN's magnitude is greater. */
OG_INLINE int64_t og_infinity_bits(int dtype) {
    switch (dtype) {
        case OG_DTYPE_float16: return 0x7C00;
        case OG_DTYPE_bfloat16: return 0x7F80;
        case OG_DTYPE_float32: return 0x7F800000;
        case OG_DTYPE_float64: return 0x7FF0000000000000;
        default: return 0;
    }
}

/* ordering_leaf.c: stable sorts of keys that fit in the first-level cache. */

#define og_range_of OG_PER_ISA(og_range_of)
og_range og_range_of(const int64_t *keys, int64_t count);

/* Gives each key its place in the order. All OG_TINY keys must be readable, whatever `count`. */
#define og_rank_tiny OG_PER_ISA(og_rank_tiny)
void og_rank_tiny(const int64_t *keys, int count, int64_t ranks[OG_TINY]);

/* Fills leaf->sorted, and leaf->order with where each key was. A wrong `range` is safe. */
#define og_order_leaf OG_PER_ISA(og_order_leaf)
void og_order_leaf(og_leaf *leaf, const int64_t *keys, int count, og_range range);

/* Fills leaf->sorted alone. */
#define og_sort_leaf OG_PER_ISA(og_sort_leaf)
void og_sort_leaf(og_leaf *leaf, const int64_t *keys, int count, og_range range);

/* ordering_radix.c: rows of more than OG_LEAF elements. */

typedef struct {
    og_codec codec;
    og_range range;
    const void *x;
    int64_t count;
    int indexed; /* whether `indices` is wanted; if not, it is only worked in */
    int decoded; /* whether `values` come from og_decode, not from `x`; needed unless `indexed` */
    void *values;
    int64_t *indices;
    int64_t *spare;      /* room for `count` */
    og_scratch *scratch; /* one for each part */
} og_long_row;

/* Returns non-zero, with the outputs unfinished, if it was cancelled or saw `x` change. */
#define og_sort_long_row OG_PER_ISA(og_sort_long_row)
int og_sort_long_row(og_crew crew, const og_long_row *row);

OG_INLINE void og_gather(int dtype, const void *x, const int64_t *indices, int64_t count,
                         void *values) {
    OG_WITH_SIZE(og_itemsize(dtype), {
        _Pragma("GCC unroll 4")
        for (int64_t i = 0; i < count; i++) ((T *)values)[i] = ((const T *)x)[indices[i]];
    })
}

/* distinct_*.c: each method returns the number of values, with all NaNs as one. */

typedef struct {
    og_crew crew;
    og_codec codec;
    og_range range;
    const void *x;
    int64_t count;
    void *values;
    int64_t *inverse;
    int64_t *counts;
    char *workspace;
    int64_t workspace_bytes;
} og_distinct_call;

/* What a method returns when the input does not suit it. */
#define OG_UNSUITED (-1)

#define og_distinct_by_counting OG_PER_ISA(og_distinct_by_counting)
int64_t og_distinct_by_counting(const og_distinct_call *call);

#define og_distinct_by_hashing OG_PER_ISA(og_distinct_by_hashing)
int64_t og_distinct_by_hashing(const og_distinct_call *call);

#define og_distinct_by_sorting OG_PER_ISA(og_distinct_by_sorting)
int64_t og_distinct_by_sorting(const og_distinct_call *call);

#endif
