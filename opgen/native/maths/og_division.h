/* Whole quotients, remainders and integer powers. An integer zero divisor gives 0.
 *
 * og_<name>_block_<T> does OG_LANES at once, and takes its slow path only if a lane needs it. */
#ifndef OG_DIVISION_H
#define OG_DIVISION_H

#include "og_arithmetic.h"

/* `q` is the quotient rounded towards zero. */
#define OG_FROM_QUOTIENT(T)                                                                  \
    OG_INLINE og_##T og_fmod_given_##T(og_##T a, og_##T b, og_##T q) {                       \
        return b == 0 ? 0 : (og_##T)((uint64_t)a - (uint64_t)q * (uint64_t)b);               \
    }                                                                                        \
    OG_INLINE og_##T og_steps_down_##T(og_##T r, og_##T b) {                                 \
        return OG_IS_SIGNED(T) & (r != 0) & ((r > 0) != (b > 0));                            \
    }                                                                                        \
    OG_INLINE og_##T og_trunc_divide_given_##T(og_##T a, og_##T b, og_##T q) { return q; }   \
    OG_INLINE og_##T og_quotient_given_##T(og_##T a, og_##T b, og_##T q) {                   \
        return q - og_steps_down_##T(og_fmod_given_##T(a, b, q), b);                         \
    }                                                                                        \
    OG_INLINE og_##T og_modulo_given_##T(og_##T a, og_##T b, og_##T q) {                     \
        og_##T r = og_fmod_given_##T(a, b, q);                                               \
        return r + (b & -og_steps_down_##T(r, b));                                           \
    }                                                                                        \
    OG_BY_QUOTIENT(T, fmod) OG_BY_QUOTIENT(T, quotient) OG_BY_QUOTIENT(T, modulo)

#define OG_BY_QUOTIENT(T, name)                                            \
    OG_INLINE og_##T og_##name##_##T(og_##T a, og_##T b) {                 \
        return og_##name##_given_##T(a, b, og_trunc_divide_##T(a, b));     \
    }

/* Vector units have no integer division, but a float wider than the operands truncates exactly.
   MIN / -1 alone does not fit, and wraps; dividing by infinity gives the 0 of a zero divisor. */
#define OG_DIVISION_BY_FLOAT(T, Real, truncated)                                  \
    OG_INLINE og_##T og_trunc_divide_##T(og_##T a, og_##T b) {                    \
        og_##Real q = (og_##Real)a / og_select_##Real(b == 0, OG_INF, b);         \
        return (og_##T)(truncated);                                               \
    }                                                                             \
    OG_FROM_QUOTIENT(T)

#define OG_LOW_WORD(q) og_bits_float64(og_trunc_float64(q) + 0x1.8p52)

OG_DIVISION_BY_FLOAT(int8, float32, (int32_t)q)
OG_DIVISION_BY_FLOAT(uint8, float32, (int32_t)q)
OG_DIVISION_BY_FLOAT(int16, float32, (int32_t)q)
OG_DIVISION_BY_FLOAT(uint16, float32, (int32_t)q)
OG_DIVISION_BY_FLOAT(int32, float64, OG_LOW_WORD(q))
OG_DIVISION_BY_FLOAT(uint32, float64, OG_LOW_WORD(q))

/* Integers of magnitude below 2^50 pass to and from float64 by one addition. */
#define OG_SMALL_BIAS 0x4338000000000000

OG_INLINE int64_t og_small_quotient(int64_t a, int64_t b) {
    double top = og_float64_from_bits(a + OG_SMALL_BIAS) - 0x1.8p52;
    double bottom = og_float64_from_bits(b + OG_SMALL_BIAS) - 0x1.8p52;
    return OG_LOW_WORD(top / og_select_float64(b == 0, OG_INF, bottom)) - OG_SMALL_BIAS;
}

#define OG_WIDE_BLOCK(T, name)                                                               \
    OG_INLINE void og_##name##_block_##T(og_##T *y, const og_##T *a, const og_##T *b) {      \
        uint64_t large = 0, offset = OG_IS_SIGNED(T) ? (uint64_t)1 << 50 : 0;                \
        OG_EACH_LANE large |= (a[lane] + offset) | (b[lane] + offset);                       \
        if (large >> 51)                                                                     \
            OG_EACH_LANE y[lane] = og_##name##_given_##T(                                    \
                a[lane], b[lane], og_trunc_divide_##T(a[lane], b[lane]));                    \
        else                                                                                 \
            OG_EACH_LANE y[lane] = og_##name##_given_##T(                                    \
                a[lane], b[lane], og_small_quotient(a[lane], b[lane]));                      \
    }

#define OG_WIDE_DIVISION(T)                                                              \
    OG_INLINE og_##T og_trunc_divide_##T(og_##T a, og_##T b) {                           \
        return b == 0 ? 0 : OG_IS_SIGNED(T) && b == (og_##T)-1 ? -a : a / b;             \
    }                                                                                    \
    OG_FROM_QUOTIENT(T)                                                                  \
    OG_WIDE_BLOCK(T, trunc_divide) OG_WIDE_BLOCK(T, fmod)                                \
    OG_WIDE_BLOCK(T, quotient) OG_WIDE_BLOCK(T, modulo)

OG_WIDE_DIVISION(int64)
OG_WIDE_DIVISION(uint64)

/* A rounded quotient can reach a whole number that the true one falls short of; the exact
   remainder shows it. Below `whole`, every whole number is a float. */
#define OG_REAL_DIVISION(T, f, whole)                                                            \
    OG_INLINE og_##T og_trunc_divide_##T(og_##T a, og_##T b) {                                   \
        og_##T ratio = a / b, q = og_trunc_##T(og_abs_##T(ratio));                               \
        og_bool over = (og_fma_##T(-q, og_abs_##T(b), og_abs_##T(a)) < 0) & (q <= whole);        \
        return og_copysign_##T(q - og_select_##T(over, 1, 0), ratio);                            \
    }                                                                                            \
    OG_INLINE og_##T og_quotient_##T(og_##T a, og_##T b) {                                       \
        og_##T q = og_floor_##T(a / b), r = og_fma_##T(-q, b, a) * og_copysign_##T(1, b);        \
        return q - og_select_##T((r < 0) & (og_abs_##T(q) <= whole), 1, 0);                      \
    }                                                                                            \
    OG_INLINE og_##T og_fmod_##T(og_##T a, og_##T b) { return __builtin_fmod##f(a, b); }         \
    OG_INLINE void og_fmod_block_##T(og_##T *y, const og_##T *a, const og_##T *b) {              \
        int hard = 0;                                                                            \
        OG_EACH_LANE {                                                                           \
            og_##T top = og_abs_##T(a[lane]), bottom = og_abs_##T(b[lane]);                      \
            og_##T q = og_trunc_##T(top / bottom), r = og_fma_##T(-q, bottom, top);              \
            r = og_copysign_##T(r + og_select_##T(r < 0, bottom, 0), a[lane]);                   \
            y[lane] = og_select_##T(q < whole, r, OG_NAN);                                       \
            hard |= y[lane] != y[lane];                                                          \
        }                                                                                        \
        if (hard) OG_EACH_LANE if (y[lane] != y[lane]) y[lane] = og_fmod_##T(a[lane], b[lane]);  \
    }                                                                                            \
    OG_INLINE og_##T og_modulo_given_##T(og_##T r, og_##T b) {                                   \
        og_##T wrapped = og_select_##T(r * og_copysign_##T(1, b) < 0, b, 0);                     \
        return og_copysign_##T(r + wrapped, b);                                                  \
    }                                                                                            \
    OG_INLINE og_##T og_modulo_##T(og_##T a, og_##T b) {                                         \
        return og_modulo_given_##T(og_fmod_##T(a, b), b);                                        \
    }                                                                                            \
    OG_INLINE void og_modulo_block_##T(og_##T *y, const og_##T *a, const og_##T *b) {            \
        og_fmod_block_##T(y, a, b);                                                              \
        OG_EACH_LANE y[lane] = og_modulo_given_##T(y[lane], b[lane]);                            \
    }

OG_REAL_DIVISION(float32, f, 0x1p24f)
OG_REAL_DIVISION(float64, , 0x1p53)

/* |a| modulo a divisor of at least 2^53, which float64 need not hold; 0 for a divisor of 0. */
OG_INLINE uint64_t og_long_fmod_uint64(double a, uint64_t divisor) {
    if (!divisor) return 0;
    int doublings = (int)(og_bits_float64(a) >> 52 & 0x7FF) - 1075;
    uint64_t rest = (og_bits_float64(a) & ((1ULL << 52) - 1)) | 1ULL << 52;
    if (doublings < 0) return doublings < -52 ? 0 : rest >> -doublings;
    while (doublings--) rest = rest < divisor - rest ? rest + rest : rest - (divisor - rest);
    return rest;
}

/* Powers wrap. A negative exponent gives the truncated value: 0, unless the base is 1 or -1. */
#define OG_INTEGER_POWER(T, U)                                                           \
    OG_INLINE U og_power_start_##T(og_##T a, og_##T n) {                                 \
        return !OG_IS_SIGNED(T) | (n > -1) | (a == 1) | (a == (og_##T)-1);               \
    }                                                                                    \
    OG_INLINE U og_power_steps_##T(og_##T n) {                                           \
        return OG_IS_SIGNED(T) && n < 1 ? n & 1 : n;                                     \
    }                                                                                    \
    OG_INLINE og_##T og_pow_##T(og_##T a, og_##T n) {                                    \
        uint64_t y = og_power_start_##T(a, n), base = a;                                 \
        for (U left = og_power_steps_##T(n); left; left >>= 1, base *= base)             \
            y *= left & 1 ? base : 1;                                                    \
        return y;                                                                        \
    }                                                                                    \
    OG_INLINE void og_pow_block_##T(og_##T *y, const og_##T *a, const og_##T *n) {       \
        U base[OG_LANES], left[OG_LANES], any = 0;                                       \
        OG_EACH_LANE {                                                                   \
            U steps = og_power_steps_##T(n[lane]);                                       \
            y[lane] = (steps & 1 ? a[lane] : 1) & -og_power_start_##T(a[lane], n[lane]); \
            base[lane] = a[lane];                                                        \
            any |= left[lane] = steps >> 1;                                              \
        }                                                                                \
        for (; any; any >>= 1) OG_EACH_LANE {                                            \
            base[lane] = 1u * base[lane] * base[lane];                                   \
            y[lane] = 1u * (U)y[lane] * (left[lane] & 1 ? base[lane] : 1);               \
            left[lane] >>= 1;                                                            \
        }                                                                                \
    }

OG_INTEGER_POWER(int8, uint8_t)
OG_INTEGER_POWER(uint8, uint8_t)
OG_INTEGER_POWER(int16, uint16_t)
OG_INTEGER_POWER(uint16, uint16_t)
OG_INTEGER_POWER(int32, uint32_t)
OG_INTEGER_POWER(uint32, uint32_t)
OG_INTEGER_POWER(int64, uint64_t)
OG_INTEGER_POWER(uint64, uint64_t)

#endif
