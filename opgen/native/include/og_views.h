/* How a loop nest reaches memory. Every subscript is tested here, whatever was checked before: an
 * element outside its array reads as zero, and is not written. A NULL place stands for one. */
#ifndef OG_VIEWS_H
#define OG_VIEWS_H

#include "og_access.h"

#define OG_MAX_AXES 32 /* named ones; a temporary may have more than an input */
#define OG_MAX_LEADING 64
#define OG_LARGE_BYTES (12 << 20)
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
    int is_temporary, is_large;
} og_view;

OG_COLD __attribute__((pure)) char *og_far_row(const og_view *view, uint64_t row) {
    uint64_t outer = row / (uint64_t)view->run;
    char *place = view->data + (int64_t)(row - outer * view->run) * view->row_stride;
    for (int axis = view->outer_axes; axis-- && outer;) {
        uint64_t size = view->outer_shape[axis], rest = outer < size ? 0 : outer / size;
        place += (int64_t)(outer - rest * size) * view->outer_strides[axis];
        outer = rest;
    }
    return place;
}

/* A function keeps these parts of a view in locals, where no store to an array can change them. */
typedef struct {
    int64_t size, stride;
    char *end;
} og_axis;

OG_INLINE og_axis og_axis_of(const og_view *view, int axis) {
    if (axis == OG_ROW_AXIS) return (og_axis){INT64_MAX, view->row_stride, view->end};
    return (og_axis){view->shape[axis], view->strides[axis], view->end};
}

/* Rows are never data: only loops count them. */
OG_INLINE char *og_row(const og_view *view, int64_t row) {
    return row < view->run ? view->data + row * view->row_stride : og_far_row(view, row);
}

/* Where a loop over rows has got to, so that it divides only once in each run. */
typedef struct {
    char *place;
    int64_t first, count, stride;
} og_cursor;

OG_INLINE char *og_next_row(og_cursor *cursor, const og_view *view, int64_t row) {
    if (__builtin_expect((uint64_t)(row - cursor->first) >= (uint64_t)cursor->count, 0)) {
        int64_t first = row < view->run ? 0 : row - row % view->run;
        *cursor = (og_cursor){og_row(view, first), first, view->run, view->row_stride};
    }
    return cursor->place + (row - cursor->first) * cursor->stride;
}

OG_INLINE char *og_along(char *place, og_axis axis, int64_t subscript) {
    uint64_t size = place ? axis.size : 0;
    return (uint64_t)subscript < size ? (char *)((uintptr_t)place + subscript * axis.stride) : NULL;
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

/* All but the last comparison is the same from round to round. It is kept as a size, since gcc would
   store a flag as a byte and then stall on loading it as a word. */
OG_INLINE int og_is_plain(og_strip strip, int64_t count, int itemsize) {
    int64_t size = ((strip.step ^ 1) | (strip.stride ^ itemsize)) ? 0 : strip.size;
    uint64_t starts = og_max_int64(size - count + 1, 0);
    return strip.place && (uint64_t)strip.first < starts;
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
        if (og_is_inside(strip, count))                                                          \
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

/* The strip as whole blocks that can be read: where it lies if it can be, or else in `buffer`.
   A block has `lanes` elements. */
OG_INLINE const void *og_window(void *buffer, int64_t count, int lanes, int itemsize, char *place,
                                og_axis axis, int64_t first, int64_t step) {
    og_strip strip = {place, first, step, axis.size, axis.stride};
    if (__builtin_expect(og_is_plain(strip, count, itemsize), 1)) {
        char *start = place + first * itemsize;
        if (count >= lanes || (uintptr_t)start + lanes * itemsize <= (uintptr_t)axis.end) return start;
    }
    OG_BY_SIZE(og_gather, itemsize, buffer, count, OG_PARTS_OF(strip));
    return buffer;
}

/* Where to write the strip's whole blocks. If that is `buffer`, og_drain must follow. */
OG_INLINE void *og_outlet(void *buffer, int64_t count, int lanes, int itemsize, char *place,
                          og_axis axis, int64_t first, int64_t step) {
    og_strip strip = {place, first, step, axis.size, axis.stride};
    int is_direct = count >= lanes && og_is_plain(strip, count, itemsize);
    return __builtin_expect(is_direct, 1) ? place + first * itemsize : buffer;
}

/* Copies less than a block. */
OG_INLINE void og_copy_part(char *to, const char *from, int bytes, int itemsize) {
#if defined(__AVX512BW__)
    for (int done = 0; done < OG_LANES * itemsize && done < bytes; done += 64) {
        uint64_t mask = __builtin_ia32_bzhi_di(-1ULL, og_min_int32(bytes - done, 64));
        og_widest part = *(const og_widest *)(from + done);
        __asm__ volatile("vmovdqu8 %1, (%0)%{%2%}" : : "r"(to + done), "v"(part), "Yk"(mask) : "memory");
    }
#else
    __builtin_memcpy(to, from, bytes);
#endif
}

OG_INLINE void og_drain(void *buffer, int64_t count, int lanes, int itemsize, char *place,
                        og_axis axis, int64_t first, int64_t step) {
    og_strip strip = {place, first, step, axis.size, axis.stride};
    if (og_is_plain(strip, count, itemsize))
        og_copy_part(place + first * itemsize, buffer, count * itemsize, itemsize);
    else OG_BY_SIZE(og_spread, itemsize, buffer, count, OG_PARTS_OF(strip));
}

/* The same three, for a strip that counts through two axes as if they were one. */
OG_COLD void og_copy_across(char *buffer, int64_t count, int itemsize, int is_drain, char *place,
                            int64_t rows, int64_t row_stride, int64_t size, int64_t stride,
                            int64_t first) {
    og_axis outer = {rows, row_stride, NULL}, inner = {size, stride, NULL};
    if (!is_drain) __builtin_memset(buffer, 0, og_max_int64(count, OG_LANES) * itemsize);
    for (int64_t done = 0, part; done < count && size > 0; done += part) {
        int64_t row = (first + done) / size, at = (first + done) % size;
        og_strip strip = {og_along(place, outer, row), at, 1, inner.size, inner.stride};
        void *own = buffer + done * itemsize;
        part = og_min_int64(count - done, size - at);
        if (is_drain) OG_BY_SIZE(og_spread, itemsize, own, part, OG_PARTS_OF(strip));
        else if (strip.place)
            for (int64_t n = 0; n < part; n++)
                __builtin_memcpy((char *)own + n * itemsize, strip.place + (at + n) * stride, itemsize);
    }
}

#define OG_TWO_AXES void *buffer, int64_t count, int lanes, int itemsize, char *place, \
                    og_axis outer, og_axis inner, int64_t first
#define OG_ARE_ONE (outer.size == 1 || outer.stride == inner.size * inner.stride)
#define OG_AS_ONE buffer, count, lanes, itemsize, place, \
                  (og_axis){outer.size * inner.size, inner.stride, inner.end}, first, 1
#define OG_COPY_ACROSS(is_drain) \
    og_copy_across(buffer, count, itemsize, is_drain, place, outer.size, outer.stride, inner.size, \
                   inner.stride, first)

OG_INLINE const void *og_window_of_two(OG_TWO_AXES) {
    return OG_ARE_ONE ? og_window(OG_AS_ONE) : (OG_COPY_ACROSS(0), buffer);
}

OG_INLINE void *og_outlet_of_two(OG_TWO_AXES) { return OG_ARE_ONE ? og_outlet(OG_AS_ONE) : buffer; }

OG_INLINE void og_drain_of_two(OG_TWO_AXES) {
    if (OG_ARE_ONE) og_drain(OG_AS_ONE);
    else OG_COPY_ACROSS(1);
}

OG_INLINE int64_t og_outer_part_int64(int64_t a, int64_t size) { return og_quotient_int64(a, size); }
OG_INLINE int64_t og_inner_part_int64(int64_t a, int64_t size) { return og_modulo_int64(a, size); }

/* Short rows that lie far apart are fetched some rounds ahead, since the CPU does not see them. */
OG_INLINE void og_fetch_ahead(const void *window, int64_t bytes, og_axis axis) {
    if (axis.stride >= bytes + 128 && bytes <= 1024)
        for (int64_t offset = 0; offset < bytes; offset += 64)
            __builtin_prefetch((char *)((uintptr_t)window + 12 * axis.stride + offset), 0, 2);
}

/* One block of a row that a later round will gather. */
#define og_fetch_block(row, element, itemsize)                  \
    OG_EACH_MOVE (offset, OG_LANES * (itemsize), 64)            \
    __builtin_prefetch((char *)((uintptr_t)(row) + (element) * (itemsize) + offset), 0, 2)

/* A large result would only push the inputs out of the cache, so it goes past that. */
OG_INLINE int og_is_uncached(const og_view *view, const void *to, const void *buffer) {
    return view->is_large && to != buffer && (uintptr_t)to % 16 == 0;
}

OG_INLINE void og_fence(const og_view *view) {
#if defined(__x86_64__)
    if (view->is_large) __builtin_ia32_sfence();
#endif
}

#define og_put_out(to, lanes, is_uncached) \
    og_store((og_stream){.uncached = (is_uncached)}, to, lanes, sizeof(lanes))
#define og_put(to, lanes) og_move_wide(to, lanes, sizeof(lanes))
#define og_put_first(to, lanes, count) __builtin_memcpy(to, lanes, (count) * sizeof((lanes)[0]))

OG_INLINE float og_plus_product_float32(float a, float b, float c) { return __builtin_fmaf(b, c, a); }

/* For one value. In a loop over lanes, the compiler could not vectorise it. */
OG_INLINE float og_decode_one_float16(og_float16 code) {
#if defined(__F16C__)
    OG_VECTOR_OF(uint32_t, 4) codes = {code};
    OG_VECTOR_OF(float, 4) values;
    __asm__("vcvtph2ps %1, %0" : "=x"(values) : "x"(codes));
    return values[0];
#else
    return og_decode_float16(code);
#endif
}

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
