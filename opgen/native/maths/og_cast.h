/* og_cast_<S>_to_<D>(v, mode, saturate), for S among bool, the eight integer types, float32 and
 * float64, and D among all dtypes. A narrow D gives its code. docs/conversions.md has the rules. */
#ifndef OG_CAST_H
#define OG_CAST_H

#include "og_formats.h"

#define OG_CAST(S, D, result)                                                 \
    OG_INLINE og_##D og_cast_##S##_to_##D(og_##S v, int mode, int saturate) { \
        (void)mode, (void)saturate;                                           \
        return (og_##D)(result);                                              \
    }

/* `odd` rounds to every narrow type as v does; `positive` does too, and is 0 only if v is. */
#define OG_CASTS_TO_NARROW_FLOATS(S, odd, positive)                                             \
    OG_CAST(S, float16, og_encode_float16(odd, mode, saturate))                                 \
    OG_CAST(S, bfloat16, og_encode_bfloat16(odd, mode, saturate))                               \
    OG_CAST(S, float8_e4m3fn, og_encode_float8_e4m3fn(odd, mode, saturate))                     \
    OG_CAST(S, float8_e5m2, og_encode_float8_e5m2(odd, mode, saturate))                         \
    OG_CAST(S, float4_e2m1fn, og_encode_float4_e2m1fn(odd, mode, saturate))                     \
    OG_CAST(S, float8_e8m0fnu, og_encode_float8_e8m0fnu(positive, mode, saturate))              \
    OG_CAST(S, hifloat8,                                                                        \
            og_encode_hifloat8(og_choose_float32(og_mode_mask(mode, 1 << OG_HYBRID),            \
                                                 og_cast_##S##_to_float32(v, OG_RINT, 0), odd), \
                               mode, saturate))

/* og_limit_S holds v to a target's range if `saturate` is set. */
#define OG_CASTS_TO_INTEGERS(S, least, most)                                                  \
    OG_INLINE og_##S og_limit_##S(og_##S v, int saturate, int64_t lowest, uint64_t largest) { \
        og_##S low = saturate && lowest > least ? (og_##S)lowest : least;                     \
        og_##S high = saturate && largest < most ? (og_##S)largest : most;                    \
        v = v > low ? v : low;                                                                \
        return v < high ? v : high;                                                           \
    }                                                                                         \
    OG_CAST(S, bool, v != 0)                                                                  \
    OG_CAST(S, int4, og_limit_##S(v, saturate, -8, 7) & 15)                                   \
    OG_CAST(S, int8, og_limit_##S(v, saturate, INT8_MIN, INT8_MAX))                           \
    OG_CAST(S, uint8, og_limit_##S(v, saturate, 0, UINT8_MAX))                                \
    OG_CAST(S, int16, og_limit_##S(v, saturate, INT16_MIN, INT16_MAX))                        \
    OG_CAST(S, uint16, og_limit_##S(v, saturate, 0, UINT16_MAX))                              \
    OG_CAST(S, int32, og_limit_##S(v, saturate, INT32_MIN, INT32_MAX))                        \
    OG_CAST(S, uint32, og_limit_##S(v, saturate, 0, UINT32_MAX))                              \
    OG_CAST(S, int64, og_limit_##S(v, saturate, INT64_MIN, INT64_MAX))                        \
    OG_CAST(S, uint64, og_limit_##S(v, saturate, 0, UINT64_MAX))

#define OG_CASTS_FROM_SHORT(S, least, most) \
    OG_CASTS_TO_INTEGERS(S, least, most)    \
    OG_CAST(S, float32, (int32_t)v)         \
    OG_CAST(S, float64, (int32_t)v)         \
    OG_CASTS_TO_NARROW_FLOATS(S, (float)v, (float)v)

#define OG_CASTS_FROM_WORD(S, least, most)                                \
    OG_CASTS_TO_INTEGERS(S, least, most)                                  \
    OG_CAST(S, float32,                                                   \
            og_choose_float32(og_mode_mask(mode, OG_TIES_EVEN), (float)v, \
                              og_float64_to_float32(v, mode)))            \
    OG_CAST(S, float64, v)                                                \
    OG_CASTS_TO_NARROW_FLOATS(S, og_word_to_odd_float32(v, least < 0),    \
                              og_word_to_odd_float32(v, least < 0))

#define OG_CASTS_FROM_WIDE(S, least, most)                                                 \
    OG_CASTS_TO_INTEGERS(S, least, most)                                                   \
    OG_CAST(S, float32, og_float64_to_float32(og_wide_to_odd_float64(v, least < 0), mode)) \
    OG_CAST(S, float64, og_wide_to_float64(v, least < 0, mode))                            \
    OG_CASTS_TO_NARROW_FLOATS(                                                             \
        S, og_float64_to_odd_float32(og_wide_to_odd_float64(v, least < 0), 0),             \
        og_float64_to_odd_float32(og_wide_to_odd_float64(v, least < 0), 0))

#define OG_CASTS_FROM_FLOAT(S, to_short)                       \
    OG_CAST(S, bool, v != 0)                                   \
    OG_CAST(S, int4, to_short(v, mode, -8, 7) & 15)            \
    OG_CAST(S, int8, to_short(v, mode, INT8_MIN, INT8_MAX))    \
    OG_CAST(S, uint8, to_short(v, mode, 0, UINT8_MAX))         \
    OG_CAST(S, int16, to_short(v, mode, INT16_MIN, INT16_MAX)) \
    OG_CAST(S, uint16, to_short(v, mode, 0, UINT16_MAX))       \
    OG_CAST(S, int64, og_float64_to_int64(v, mode))            \
    OG_CAST(S, uint64, og_float64_to_uint64(v, mode))          \
    OG_CAST(S, float64, og_saturate_float64(v, saturate))

OG_CASTS_FROM_SHORT(bool, 0, UINT8_MAX)
OG_CASTS_FROM_SHORT(int8, INT8_MIN, INT8_MAX)
OG_CASTS_FROM_SHORT(uint8, 0, UINT8_MAX)
OG_CASTS_FROM_SHORT(int16, INT16_MIN, INT16_MAX)
OG_CASTS_FROM_SHORT(uint16, 0, UINT16_MAX)
OG_CASTS_FROM_WORD(int32, INT32_MIN, INT32_MAX)
OG_CASTS_FROM_WORD(uint32, 0, UINT32_MAX)
OG_CASTS_FROM_WIDE(int64, INT64_MIN, INT64_MAX)
OG_CASTS_FROM_WIDE(uint64, 0, UINT64_MAX)

OG_CASTS_FROM_FLOAT(float32, og_float32_to_short)
OG_CAST(float32, int32, og_float32_to_int32(v, mode))
OG_CAST(float32, uint32, og_float32_to_uint32(v, mode))
OG_CAST(float32, float32, og_saturate_float32(v, saturate))
OG_CASTS_TO_NARROW_FLOATS(float32, v, v)

OG_CASTS_FROM_FLOAT(float64, og_float64_to_short)
OG_CAST(float64, int32, og_float64_to_word(v, mode, INT32_MIN, INT32_MAX))
OG_CAST(float64, uint32, og_float64_to_word(v, mode, 0, UINT32_MAX))
OG_CAST(float64, float32, og_saturate_float32(og_float64_to_float32(v, mode), saturate))
OG_CASTS_TO_NARROW_FLOATS(float64, og_float64_to_odd_float32(v, og_mode_mask(mode, OG_DIRECTED)),
                          og_float64_to_odd_float32(v, -1))

#endif
