/* Two patterns of subscripts that vectors can follow: `j // 4` in a read, and `2 * j` with
 * `2 * j + 1` in a write. */
#ifndef OG_PATTERNS_H
#define OG_PATTERNS_H

#include "og_views.h"

#define OG_REPEATING(bytes, Word)                                                                \
    OG_INLINE void og_repeat_##bytes(Word *restrict to, const Word *restrict from,               \
                                     int64_t count, int shift) {                                 \
        for (int64_t n = 0; n < count; n++)                                                      \
            if (bytes == 1 && shift == 3) ((og_any_word *)to)[n] = from[n] * (-1ULL / 255);      \
            else for (int k = 0; k < 1 << shift; k++) to[(n << shift) + k] = from[n];            \
    }                                                                                            \
    OG_COLD void og_gather_repeats_##bytes(Word *to, int64_t count, char *place, og_axis axis,   \
                                           uint64_t first, int shift) {                          \
        for (int64_t n = 0; n < count; n++) {                                                    \
            int64_t subscript = (int64_t)(first + n) >> shift;                                   \
            to[n] = *(const Word *)og_or_zero(og_along(place, axis, subscript));                 \
        }                                                                                        \
    }

typedef uint64_t __attribute__((may_alias)) og_any_word;
OG_REPEATING(1, uint8_t)
OG_REPEATING(2, uint16_t)
OG_REPEATING(4, uint32_t)
OG_REPEATING(8, uint64_t)

/* As og_window, for the subscripts `(first + n) >> shift`. A block is whole runs of repeats. */
OG_INLINE const void *og_window_of_repeats(void *buffer, int64_t count, int itemsize, char *place,
                                           og_axis axis, int64_t first, int shift) {
    og_strip strip = {place, first >> shift, 1, axis.size, axis.stride};
    int64_t padded = og_max_int64(count, OG_LANES), distinct = padded >> shift;
    if (first % (1 << shift) == 0 && og_is_plain(strip, distinct, itemsize)) {
        const void *from = place + strip.first * itemsize;
        OG_BY_SIZE(og_repeat, itemsize, buffer, from, distinct, shift);
    } else {
        OG_BY_SIZE(og_gather_repeats, itemsize, buffer, padded, place, axis, first, shift);
    }
    return buffer;
}

#define OG_PAIRING(bytes, Word)                                                                  \
    OG_COLD void og_interleave_##bytes(Word *to, const Word *even, const Word *odd,              \
                                       int64_t count, int is_uncached) {                         \
        for (int64_t block = 0; block < count; block += OG_LANES) {                              \
            Word both[2 * OG_LANES];                                                             \
            OG_EACH_LANE {                                                                       \
                both[2 * lane] = even[block + lane];                                             \
                both[2 * lane + 1] = odd[block + lane];                                          \
            }                                                                                    \
            og_store((og_stream){.uncached = is_uncached}, to + 2 * block, both, sizeof(both));  \
        }                                                                                        \
    }

OG_PAIRING(1, uint8_t)
OG_PAIRING(2, uint16_t)
OG_PAIRING(4, uint32_t)
OG_PAIRING(8, uint64_t)

/* Empties two buffers in turns, from the subscript `first` on. `view` is NULL if the array will be
   read soon. */
OG_INLINE void og_drain_pairs(void *even, void *odd, int has_even, int has_odd, int64_t count,
                              int itemsize, char *place, og_axis axis, int64_t first,
                              const og_view *view) {
    og_strip strip = {place, first, 1, axis.size, axis.stride};
    if (has_even && has_odd && count >= OG_LANES && og_is_plain(strip, 2 * count, itemsize)) {
        void *to = place + first * itemsize;
        int is_uncached = view && og_is_uncached(view, to, NULL);
        OG_BY_SIZE(og_interleave, itemsize, to, even, odd, count, is_uncached);
        return;
    }
    if (has_even) og_drain(even, count, OG_LANES, itemsize, place, axis, first, 2);
    if (has_odd) og_drain(odd, count, OG_LANES, itemsize, place, axis, first + 1, 2);
}

#endif
