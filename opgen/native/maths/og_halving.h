/* og_add_lanes_<T>, og_min_lanes_<T> and og_max_lanes_int32 merge a block's lanes by halving. Left
   to itself, gcc does the last steps one lane at a time. */
#ifndef OG_HALVING_H
#define OG_HALVING_H

#include "og_arithmetic.h"
#include "og_blocks.h"

#define OG_MERGE_WITH(v, merge, Word, ...) v = merge(v, OG_SHUFFLED(v, Word, __VA_ARGS__))
#if defined(__clang__)
#define OG_SHUFFLED(v, Word, ...) __builtin_shufflevector(v, v, __VA_ARGS__)
#else
#define OG_SHUFFLED(v, Word, ...) \
    __builtin_shuffle(v, (Word __attribute__((vector_size(32)))){__VA_ARGS__})
#endif

#define OG_LAST_HALVINGS_float64(v, merge)        \
    OG_MERGE_WITH(v, merge, int64_t, 2, 3, 0, 1); \
    OG_MERGE_WITH(v, merge, int64_t, 1, 0, 3, 2)
#define OG_LAST_HALVINGS_float32(v, merge)                    \
    OG_MERGE_WITH(v, merge, int32_t, 4, 5, 6, 7, 0, 1, 2, 3); \
    OG_MERGE_WITH(v, merge, int32_t, 2, 3, 0, 1, 6, 7, 4, 5); \
    OG_MERGE_WITH(v, merge, int32_t, 1, 0, 3, 2, 5, 4, 7, 6)
#define OG_LAST_HALVINGS_int32 OG_LAST_HALVINGS_float32

#define OG_HALVING(name, T, merge)                                                        \
    OG_INLINE og_##T og_##name##_lanes_##T(const og_##T *lanes) {                         \
        typedef OG_VECTOR_OF(og_##T, 32 / sizeof(og_##T)) vector;                         \
        const vector *from = (const vector *)lanes;                                       \
        vector v[4] = {from[0], from[1], from[2], from[3]};                               \
        _Pragma("GCC unroll 4") for (size_t k = 4; k < sizeof(og_##T); k++)               \
            v[k - 4] = merge(v[k - 4], from[k]);                                          \
        v[0] = merge(v[0], v[2]), v[1] = merge(v[1], v[3]);                               \
        v[0] = merge(v[0], v[1]);                                                         \
        OG_LAST_HALVINGS_##T(v[0], merge);                                                \
        return v[0][0];                                                                   \
    }

#define OG_PLUS(a, b) ((a) + (b))
OG_HALVING(add, float32, OG_PLUS)
OG_HALVING(add, float64, OG_PLUS)

#if defined(__AVX2__) && defined(__F16C__) && defined(__FMA__)

/* As OG_FLOAT_MIN does for one lane. */
#define OG_LEAST(minimum, a, b) \
    ((__typeof__((a) + (b)))((og_pack_words)minimum(a, b) | (og_pack_words)minimum(b, a)))
#define OG_LEAST_float32(a, b) OG_LEAST(__builtin_ia32_minps256, a, b)
#define OG_LEAST_float64(a, b) OG_LEAST(__builtin_ia32_minpd256, a, b)
OG_HALVING(min, float32, OG_LEAST_float32)
OG_HALVING(min, float64, OG_LEAST_float64)

#define OG_WORDS_BY(instruction, a, b)                               \
    ({                                                               \
        vector merged;                                               \
        __asm__(instruction " %2, %1, %0" : "=x"(merged) : "x"(a), "x"(b)); \
        merged;                                                      \
    })
#define OG_LEAST_int32(a, b) OG_WORDS_BY("vpminsd", a, b)
#define OG_MOST_int32(a, b) OG_WORDS_BY("vpmaxsd", a, b)
OG_HALVING(min, int32, OG_LEAST_int32)
OG_HALVING(max, int32, OG_MOST_int32)

#else

#define OG_BEST_LANE(name, T, better)                                             \
    OG_INLINE og_##T og_##name##_lanes_##T(const og_##T *lanes) {                 \
        og_##T best[4] = {lanes[0], lanes[1], lanes[2], lanes[3]};                \
        for (int lane = 4; lane < OG_LANES; lane += 4)                            \
            for (int k = 0; k < 4; k++) best[k] = better(best[k], lanes[lane + k]); \
        return better(better(best[0], best[2]), better(best[1], best[3]));        \
    }
OG_BEST_LANE(min, float32, og_min_float32)
OG_BEST_LANE(min, float64, og_min_float64)
OG_BEST_LANE(min, int32, og_min_int32)
OG_BEST_LANE(max, int32, og_max_int32)

#endif
#endif
