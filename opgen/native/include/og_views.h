/* How a loop nest reaches memory. Every subscript is tested here, whatever was checked before: an
 * element outside its array reads as zero, and is not written. A NULL place stands for one. */
#ifndef OG_VIEWS_H
#define OG_VIEWS_H

#include "og_access.h"

#define OG_MAX_AXES 32 /* named ones; a temporary may have more than an input */
#define OG_MAX_LEADING 64
#define OG_ROW_AXIS (-1)
#define OG_COLD static __attribute__((noinline, unused))

typedef struct {
    char *data;
    char *end; /* if its elements leave no gaps, a short block may be read on up to here */
    /* The row counts through the leading axes. For `run` rows at a time its stride is constant. */
    int64_t row_stride, run;
    int outer_axes; /* the leading axes before those, less any at the front that are broadcast */
    const int64_t *outer_shape;
    int64_t outer_strides[OG_MAX_LEADING];
    int64_t shape[OG_MAX_AXES], strides[OG_MAX_AXES];
    int is_temporary;
} og_view;

OG_COLD __attribute__((pure)) char *og_far_row(const og_view *view, uint64_t row) {
    uint64_t outer = row / (uint64_t)view->run;
    char *place = view->data + (int64_t)(row - outer * view->run) * view->row_stride;
    for (int axis = view->outer_axes; axis-- && outer; outer /= (uint64_t)view->outer_shape[axis])
        place += (int64_t)(outer % (uint64_t)view->outer_shape[axis]) * view->outer_strides[axis];
    return place;
}

/* Rows are never data: only loops count them. */
OG_INLINE char *og_row(const og_view *view, int64_t row) {
    return row < view->run ? view->data + row * view->row_stride : og_far_row(view, row);
}

OG_INLINE char *og_along(char *place, const og_view *view, int axis, int64_t subscript) {
    int is_inside = (place != NULL) & ((uint64_t)subscript < (uint64_t)view->shape[axis]);
    return is_inside ? (char *)((uintptr_t)place + subscript * view->strides[axis]) : NULL;
}

static __attribute__((unused)) const og_value og_zero_element;

OG_INLINE const void *og_or_zero(const char *place) {
    return place ? (const void *)place : &og_zero_element;
}

/* A strip of `count` elements along one axis, from `first`, at every `step`-th subscript. */
typedef struct {
    char *place; /* of subscript 0 */
    int64_t first, step, size, stride;
} og_strip;

OG_INLINE og_strip og_strip_of(char *place, const og_view *view, int axis, int64_t first,
                               int64_t step) {
    if (axis == OG_ROW_AXIS) return (og_strip){place, 0, 1, INT64_MAX, view->row_stride};
    return (og_strip){place, first, step, view->shape[axis], view->strides[axis]};
}

OG_INLINE int og_is_plain(og_strip strip, int64_t count, int itemsize) {
    return strip.place && strip.step == 1 && strip.stride == itemsize && strip.first >= 0 &&
           strip.first <= strip.size - count;
}

OG_INLINE int og_is_inside(og_strip strip, int64_t count) {
    __int128 last = (__int128)strip.first + (__int128)strip.step * (count - 1);
    return strip.place && strip.first >= 0 && strip.first < strip.size && last >= 0 &&
           last < strip.size;
}

#define OG_STRIP_PARTS char *place, int64_t first, int64_t step, int64_t size, int64_t stride
#define OG_PARTS_OF(strip) strip.place, strip.first, strip.step, strip.size, strip.stride

#define OG_STAGING(bytes, Word)                                                                  \
    OG_COLD void og_gather_##bytes(Word *restrict to, int64_t count, OG_STRIP_PARTS) {           \
        og_strip strip = {place, first, step, size, stride};                                     \
        int64_t low = 0, high = 0;                                                               \
        if (count < OG_LANES) OG_EACH_LANE to[lane] = 0;                                         \
        if (og_is_inside(strip, count)) high = count;                                            \
        else if (place && step == 1 && first > -count && first < size) {                         \
            low = first < 0 ? -first : 0;                                                        \
            high = size - count < first ? size - first : count;                                  \
        } else if (place && step != 1) {                                                         \
            for (int64_t n = 0; n < count; n++) {                                                \
                uint64_t at = first + n * step;                                                  \
                to[n] = at < (uint64_t)size ? *(Word *)(place + (int64_t)at * stride) : 0;       \
            }                                                                                    \
            return;                                                                              \
        }                                                                                        \
        for (int64_t n = 0; n < low; n++) to[n] = 0;                                             \
        if (high < count) __builtin_memset(to + high, 0, (count - high) * bytes);                \
        if (high == low) return;                                                                 \
        const Word *restrict from = (Word *)(place + (first + low * step) * stride);             \
        int64_t gap = step * stride;                                                             \
        to += low, count = high - low;                                                           \
        if (gap == bytes) __builtin_memcpy(to, from, count * bytes);                             \
        else if (gap == 2 * bytes) og_every_other_##bytes(to, from, count);                      \
        else for (int64_t n = 0; n < count; n++) to[n] = *(Word *)((char *)from + n * gap);      \
    }                                                                                            \
    OG_COLD void og_spread_##bytes(const Word *restrict from, int64_t count, OG_STRIP_PARTS) {   \
        og_strip strip = {place, first, step, size, stride};                                     \
        if (og_is_plain(strip, count, bytes))                                                    \
            __builtin_memcpy(place + first * bytes, from, count * bytes);                        \
        else if (og_is_inside(strip, count))                                                     \
            for (int64_t n = 0; n < count; n++)                                                  \
                *(Word *)(place + (first + n * step) * stride) = from[n];                        \
        else if (place)                                                                          \
            for (int64_t n = 0; n < count; n++) {                                                \
                uint64_t at = first + n * step;                                                  \
                if (at < (uint64_t)size) *(Word *)(place + (int64_t)at * stride) = from[n];      \
            }                                                                                    \
    }

#define OG_EVERY_OTHER(bytes, Word)                                                              \
    OG_INLINE void og_every_other_##bytes(Word *restrict to, const Word *restrict from,          \
                                          int64_t count) {                                       \
        for (int64_t n = 0; n < count; n++) to[n] = from[2 * n];                                 \
    }                                                                                            \
    OG_STAGING(bytes, Word)

OG_EVERY_OTHER(1, uint8_t)
OG_EVERY_OTHER(2, uint16_t)
OG_EVERY_OTHER(4, uint32_t)
OG_EVERY_OTHER(8, uint64_t)

#define OG_BY_SIZE(function, itemsize, ...)             \
    do {                                                \
        if (itemsize == 1) function##_1(__VA_ARGS__);   \
        if (itemsize == 2) function##_2(__VA_ARGS__);   \
        if (itemsize == 4) function##_4(__VA_ARGS__);   \
        if (itemsize == 8) function##_8(__VA_ARGS__);   \
    } while (0)

/* The strip as whole blocks that can be read: where it lies if it can be, or else in `buffer`. */
OG_INLINE const void *og_window(void *buffer, int64_t count, int itemsize, char *place,
                                const og_view *view, int axis, int64_t first, int64_t step) {
    og_strip strip = og_strip_of(place, view, axis, first, step);
    if (__builtin_expect(og_is_plain(strip, count, itemsize), 1)) {
        char *start = place + strip.first * itemsize;
        if (count >= OG_LANES || (uintptr_t)start + OG_LANES * itemsize <= (uintptr_t)view->end)
            return start;
    }
    OG_BY_SIZE(og_gather, itemsize, buffer, count, OG_PARTS_OF(strip));
    return buffer;
}

/* Where to write the strip's whole blocks. If that is `buffer`, og_drain must follow. */
OG_INLINE void *og_outlet(void *buffer, int64_t count, int itemsize, char *place,
                          const og_view *view, int axis, int64_t first, int64_t step) {
    og_strip strip = og_strip_of(place, view, axis, first, step);
    int is_direct = count >= OG_LANES && og_is_plain(strip, count, itemsize);
    return __builtin_expect(is_direct, 1) ? place + strip.first * itemsize : buffer;
}

OG_INLINE void og_drain(void *buffer, int64_t count, int itemsize, char *place,
                        const og_view *view, int axis, int64_t first, int64_t step) {
    og_strip strip = og_strip_of(place, view, axis, first, step);
    OG_BY_SIZE(og_spread, itemsize, buffer, count, OG_PARTS_OF(strip));
}

#define og_put(to, lanes) og_move(to, lanes, sizeof(lanes))

/* Each of these shortens a strip. A strip is whole blocks, or else one part of a block. */
OG_INLINE int64_t og_whole_blocks(int64_t count) {
    return count < OG_LANES ? count : count & -OG_LANES;
}

OG_INLINE int64_t og_while_in_run(int64_t count, const og_view *view, int64_t row) {
    return og_min_int64(count, view->run - (row < view->run ? row : row % view->run));
}

OG_INLINE int og_wraps(int64_t first, int64_t step, int64_t count) {
    int64_t last;
    return __builtin_mul_overflow(step, count - 1, &last) || __builtin_add_overflow(first, last, &last);
}

/* For as long as `a < b` stays as it is. */
OG_INLINE int64_t og_while_less(int64_t count, int64_t a, int64_t a_step, int64_t b, int64_t b_step) {
    __int128 gap = (__int128)b - a, rate = (__int128)a_step - b_step;
    if (og_wraps(a, a_step, count) || og_wraps(b, b_step, count)) return 1;
    if (gap <= 0) gap = 1 - gap, rate = -rate;
    if (rate <= 0 || gap > rate * (count - 1)) return count;
    return rate == 1 ? gap : (gap - 1) / rate + 1;
}

/* For as long as `a // divisor` stays as it is. The step is 1 or -1. */
OG_INLINE int64_t og_while_quotient(int64_t count, int64_t a, int64_t step, int64_t divisor) {
    if (og_wraps(a, step, count)) return 1;
    if (!divisor) return count;
    uint64_t done = og_abs_int64(og_modulo_int64(a, divisor)), size = og_abs_int64(divisor);
    return og_min_uint64(count, (step > 0) == (divisor > 0) ? size - done : done + 1);
}

OG_INLINE int64_t og_distance_int64(int64_t low, int64_t high) {
    return high <= low ? 0 : og_min_uint64((uint64_t)high - (uint64_t)low, INT64_MAX);
}

#endif
