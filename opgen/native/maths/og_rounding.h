/* Rounding among integers, float32 and float64, and the masks that keep it free of branches.
 *
 * Conditions are turned into masks, and joined with & and |, because gcc 12 gives up on a loop
 * in which it meets && or ||, or a test of a run-time mode mixed with a test of an element. */
#ifndef OG_ROUNDING_H
#define OG_ROUNDING_H

#include "og_base.h"

#define OG_SIGN32 0x80000000u
#define OG_INF32 0x7F800000u
#define OG_QUIET32 0x00400000u
#define OG_SIGN64 0x8000000000000000u

#if defined(__AVX512DQ__) || defined(__aarch64__)
#define OG_CONVERTS_INT64_VECTORS 1
#else
#define OG_CONVERTS_INT64_VECTORS 0
#endif

/* A set of modes has bit `mode` set for each member. */
enum {
    OG_TIES_EVEN = 1 << OG_RINT,
    OG_TIES_AWAY = 1 << OG_ROUND | 1 << OG_HYBRID,
    OG_UPWARD = 1 << OG_CEIL,
    OG_DOWNWARD = 1 << OG_FLOOR,
    OG_DIRECTED = OG_UPWARD | OG_DOWNWARD | 1 << OG_TRUNC,
};

/* All ones if `mode` is in the set, else 0. */
OG_INLINE int32_t og_mode_mask(int mode, int set) { return -(set >> mode & 1); }

/* All ones if a directed mode moves an inexact value away from zero; `negative` is a mask. */
OG_INLINE int32_t og_outward_mask(int mode, int32_t negative) {
    return (negative & og_mode_mask(mode, OG_DOWNWARD)) |
           (~negative & og_mode_mask(mode, OG_UPWARD));
}

OG_INLINE int32_t og_inward_mask(int mode, int32_t negative) {
    return og_mode_mask(mode, OG_DIRECTED) & ~og_outward_mask(mode, negative);
}

/* og_choose_T(mask, a, b): a where the mask is all ones, b where it is 0.
 * og_saturate_T(v, saturate): infinities become the largest finite value; NaN stays. */
#define OG_DEFINE_CHOICES(T, Mask, infinity_bits)                                        \
    OG_INLINE og_##T og_choose_##T(Mask mask, og_##T a, og_##T b) {                      \
        return og_##T##_from_bits((og_bits_##T(a) & mask) | (og_bits_##T(b) & ~mask));   \
    }                                                                                    \
    OG_INLINE og_##T og_saturate_##T(og_##T v, int saturate) {                           \
        Mask infinite = -(Mask)(og_bits_##T(v) << 1 == infinity_bits << 1);              \
        return og_##T##_from_bits(og_bits_##T(v) + (infinite & -(Mask)(saturate != 0))); \
    }
OG_DEFINE_CHOICES(float32, int32_t, OG_INF32)
OG_DEFINE_CHOICES(float64, int64_t, 0x7FF0000000000000u)

/* og_whole_T(v, mode): v rounded to a whole number. A zero has the sign of v. */
#if defined(__SSE4_1__) || defined(__aarch64__)
#define OG_DEFINE_WHOLE_STEPS(T, f, Mask, first_without_fraction)                   \
    OG_INLINE og_##T og_whole_even_##T(og_##T v) { return __builtin_rint##f(v); }   \
    OG_INLINE og_##T og_whole_below_##T(og_##T v) { return __builtin_floor##f(v); } \
    OG_INLINE og_##T og_whole_above_##T(og_##T v) { return __builtin_ceil##f(v); }  \
    OG_INLINE og_##T og_whole_inward_##T(og_##T v) { return __builtin_trunc##f(v); }
#else
#define OG_DEFINE_WHOLE_STEPS(T, f, Mask, first_without_fraction)                     \
    OG_INLINE og_##T og_whole_even_##T(og_##T v) {                                    \
        og_##T shift = __builtin_copysign##f(first_without_fraction, v);              \
        og_##T nearest = __builtin_copysign##f(v + shift - shift, v);                 \
        return __builtin_fabs##f(v) < first_without_fraction ? nearest : v;           \
    }                                                                                 \
    OG_INLINE og_##T og_whole_below_##T(og_##T v) {                                   \
        og_##T nearest = og_whole_even_##T(v);                                        \
        return nearest - (nearest > v ? (og_##T)1 : (og_##T)0);                       \
    }                                                                                 \
    OG_INLINE og_##T og_whole_above_##T(og_##T v) { return -og_whole_below_##T(-v); } \
    OG_INLINE og_##T og_whole_inward_##T(og_##T v) {                                  \
        return __builtin_copysign##f(og_whole_below_##T(__builtin_fabs##f(v)), v);    \
    }
#endif
#define OG_DEFINE_WHOLE(T, f, Mask, first_without_fraction, just_under_half)               \
    OG_DEFINE_WHOLE_STEPS(T, f, Mask, first_without_fraction)                              \
    OG_INLINE og_##T og_whole_##T(og_##T v, int mode) {                                    \
        og_##T nudged = v + __builtin_copysign##f(just_under_half, v);                     \
        og_##T r = og_choose_##T(og_mode_mask(mode, OG_TIES_AWAY), nudged, v);             \
        r = og_whole_inward_##T(r);                                                        \
        r = og_choose_##T(og_mode_mask(mode, OG_TIES_EVEN), og_whole_even_##T(v), r);      \
        r = og_choose_##T(og_mode_mask(mode, OG_DOWNWARD), og_whole_below_##T(v), r);      \
        return og_choose_##T(og_mode_mask(mode, OG_UPWARD), og_whole_above_##T(v), r);     \
    }                                                                                      \
    /* For a next step that itself rounds to even. */                                      \
    OG_INLINE og_##T og_whole_unless_rint_##T(og_##T v, int mode) {                        \
        return og_choose_##T(og_mode_mask(mode, OG_TIES_EVEN), v, og_whole_##T(v, mode));  \
    }                                                                                      \
    /* For a next step that itself truncates. */                                           \
    OG_INLINE og_##T og_whole_unless_trunc_##T(og_##T v, int mode) {                       \
        return og_choose_##T(og_mode_mask(mode, 1 << OG_TRUNC), v, og_whole_##T(v, mode)); \
    }
OG_DEFINE_WHOLE(float32, f, int32_t, 0x1p23f, 0x1.fffffep-2f)
OG_DEFINE_WHOLE(float64, , int64_t, 0x1p52, 0x1.fffffffffffffp-2)

/* Float to integer: rounded by mode and clamped, with 0 for NaN. */

/* For limits of up to 16 bits. Adding 1.5 * 2^23 leaves the integer in the low bits, and the
 * sum's bits, read as an int32, are in the order of v as far as the clamp can tell. */
OG_INLINE int32_t og_float32_to_short(float v, int mode, int32_t lowest, int32_t largest) {
    const int32_t zero = 0x4B400000;
    float number = og_choose_float32(-(v == v), v, 0);
    int32_t sum = (int32_t)og_bits_float32(og_whole_unless_rint_float32(number, mode) + 0x1.8p23f);
    sum = sum > zero + lowest ? sum : zero + lowest;
    sum = sum < zero + largest ? sum : zero + largest;
    return sum - zero;
}

OG_INLINE int32_t og_float32_to_int32(float v, int mode) {
    float whole = og_whole_unless_trunc_float32(v, mode);
    int32_t fits = -(__builtin_fabsf(v) < 0x1p31f);
    int32_t limit = (-(v >= 0x1p31f) & INT32_MAX) | (-(v <= -0x1p31f) & INT32_MIN);
    return (int32_t)og_choose_float32(fits, whole, 0) | limit;
}

OG_INLINE uint32_t og_float32_to_uint32(float v, int mode) {
    float whole = og_whole_unless_trunc_float32(v, mode);
    int32_t over = -(v >= 0x1p32f);
    return (uint32_t)og_choose_float32(-(v > 0) & ~over, whole, 0) | (uint32_t)over;
}

OG_INLINE int32_t og_float64_to_short(double v, int mode, int32_t lowest, int32_t largest) {
    return og_float32_to_short((float)og_whole_float64(v, mode), OG_RINT, lowest, largest);
}

/* As og_float32_to_short, for limits of up to 32 bits. */
OG_INLINE uint32_t og_float64_to_word(double v, int mode, int64_t lowest, int64_t largest) {
    const int64_t zero = 0x4338000000000000;
    double number = og_choose_float64(-(int64_t)(v == v), v, 0);
    int64_t sum = (int64_t)og_bits_float64(og_whole_unless_rint_float64(number, mode) + 0x1.8p52);
    sum = sum > zero + lowest ? sum : zero + lowest;
    sum = sum < zero + largest ? sum : zero + largest;
    return (uint32_t)sum;
}

/* v rounded by mode, modulo 2^64, for |v| <= 2^64. Each sum leaves 32 bits in its low end. */
OG_INLINE uint64_t og_float64_to_halves(double v, int mode) {
    double whole = og_whole_unless_rint_float64(v, mode);
    double high = whole + 0x1.8p84;
    double low = whole - (high - 0x1.8p84) + 0x1.8p52;
    return (og_bits_float64(high) << 32) + og_bits_float64(low) - og_bits_float64(0x1.8p52);
}

OG_INLINE int64_t og_float64_to_int64(double v, int mode) {
    int64_t fits = -(int64_t)(__builtin_fabs(v) < 0x1p63);
    int64_t limit = (int64_t)((og_bits_float64(v) >> 63) + INT64_MAX) & -(int64_t)(v == v);
#if OG_CONVERTS_INT64_VECTORS
    int64_t whole = (int64_t)og_choose_float64(fits, og_whole_unless_trunc_float64(v, mode), 0);
#else
    int64_t whole = (int64_t)og_float64_to_halves(v, mode);
#endif
    return fits ? whole : limit;
}

OG_INLINE uint64_t og_float64_to_uint64(double v, int mode) {
    uint64_t positive = -(uint64_t)(v > 0), over = -(uint64_t)(v >= 0x1p64);
#if OG_CONVERTS_INT64_VECTORS
    double whole = og_whole_unless_trunc_float64(v, mode);
    return (uint64_t)og_choose_float64((int64_t)(positive & ~over), whole, 0) | over;
#else
    return (og_float64_to_halves(v, mode) & positive) | over;
#endif
}

/* Integer to float, and float64 to float32. */

/* high + low, rounded by mode, where `high` is a multiple of the last place of `low`. */
OG_INLINE double og_sum_by_mode(double high, double low, int mode) {
    double sum = high + low;
    uint64_t bits = og_bits_float64(sum);
    double excess = og_float64_from_bits(og_bits_float64(low - (sum - high)) ^ (bits & OG_SIGN64));
    double gap = __builtin_fabs(og_float64_from_bits(bits + 1) - sum);
    int64_t negative = -(int64_t)(sum < 0);
    int64_t outward = (negative & og_mode_mask(mode, OG_DOWNWARD)) |
                      (~negative & og_mode_mask(mode, OG_UPWARD));
    int64_t inward = og_mode_mask(mode, OG_DIRECTED) & ~outward;
    int64_t grow = (-(int64_t)(excess > 0) & outward) |
                   (-(int64_t)(excess + excess == gap) & og_mode_mask(mode, OG_TIES_AWAY));
    return og_float64_from_bits(bits - grow + (-(int64_t)(excess < 0) & inward));
}

/* Each half of v is written into the fraction of a constant; the constants then cancel. */
OG_INLINE double og_halves_to_float64(uint64_t v, int is_signed, int mode) {
    uint64_t offset = og_bits_float64(is_signed ? 0x1p84 + 0x1p63 : 0x1p84);
    double high = og_float64_from_bits(v >> 32 ^ offset) - (og_float64_from_bits(offset) + 0x1p52);
    double low = og_float64_from_bits((v & 0xFFFFFFFFu) | og_bits_float64(0x1p52));
    return og_sum_by_mode(high, low, mode);
}

OG_INLINE double og_wide_to_float64(uint64_t v, int is_signed, int mode) {
    double result = og_halves_to_float64(v, is_signed, mode);
#if OG_CONVERTS_INT64_VECTORS
    double nearest = is_signed ? (double)(int64_t)v : (double)v;
    result = og_choose_float64(og_mode_mask(mode, OG_TIES_EVEN), nearest, result);
#endif
    return result;
}

OG_INLINE float og_float64_to_float32(double v, int mode) {
    /* Setting the last bit breaks a tie outwards and moves nothing else across one. */
    uint64_t finite = __builtin_fabs(v) < __builtin_inf();
    uint64_t nudge = finite & (uint64_t)(int64_t)og_mode_mask(mode, OG_TIES_AWAY);
    float nearest = (float)og_float64_from_bits(og_bits_float64(v) | nudge);
    uint32_t bits = og_bits_float32(nearest);
    int32_t negative = (int32_t)bits >> 31;
    double exact = __builtin_fabs(v), rounded = __builtin_fabs((double)nearest);
    bits -= -(rounded < exact) & og_outward_mask(mode, negative);
    bits += -(rounded > exact) & og_inward_mask(mode, negative);
    return og_float32_from_bits(bits);
}

/* Rounding to odd: bits are dropped, and the last one kept is set if any of them was. A later
 * rounding to at least two bits fewer then gives what one rounding of the original would. */
#define OG_ROUND_TO_ODD(v, dropped) (((v) | (((v) & (dropped)) + (dropped))) & ~(dropped))

/* Exact below 2^24; at least 17 bits are kept above. */
OG_INLINE float og_word_to_odd_float32(uint32_t v, int is_signed) {
    uint32_t large = (v + (is_signed ? 1u << 24 : 0)) >> (24 + is_signed);
    uint32_t dropped = large ? 0xFF : 0;
    v = OG_ROUND_TO_ODD(v, dropped);
    return is_signed ? (float)(int32_t)v : (float)v;
}

/* Exact below 2^53; at least 43 bits are kept above. */
OG_INLINE double og_wide_to_odd_float64(uint64_t v, int is_signed) {
    uint64_t large = (v + (is_signed ? 1ull << 53 : 0)) >> (53 + is_signed);
    uint64_t dropped = large ? 0x7FF : 0;
    return og_wide_to_float64(OG_ROUND_TO_ODD(v, dropped), is_signed, OG_RINT);
}

/* Keeps 14 bits, which float32 holds down to 2^-136, below the last tie of any narrow type.
 * Where the mask `keep_range` is set, a finite value other than 0 becomes neither 0 nor inf. */
OG_INLINE float og_float64_to_odd_float32(double v, int32_t keep_range) {
    uint64_t odd = OG_ROUND_TO_ODD(og_bits_float64(v), (1ull << 39) - 1);
    double size = __builtin_fabs(og_float64_from_bits(odd));
    size = og_choose_float64(-(int64_t)(size > 0) & -(int64_t)(size < 0x1p-140), 0x1p-140, size);
    size = og_choose_float64(-(int64_t)(size >= 0x1p128) & -(int64_t)(size < __builtin_inf()),
                             0x1.fff8p127, size);
    return (float)og_choose_float64(keep_range, __builtin_copysign(size, v),
                                    og_float64_from_bits(odd));
}

#endif
