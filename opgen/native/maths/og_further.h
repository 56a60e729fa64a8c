/* The elementary functions that few kernels need. Only those kernels include this header.
   They follow the rules of og_maths.h.

   og_<name>_float32 and og_<name>_float64            Error below, in ULP
   nextafter                                          exact
   log10, cbrt                                        1, so representable results are exact
   sin, cos, asin, acos, atan, atan2, hypot           2
   sinh, cosh, asinh, acosh, atanh                    2
   tan                                                4
   lgamma                                             4; for x < 0, at a magnitude of at least 1

   sin, cos and tan branch for a huge angle. Their og_<name>_block_<dtype> forms vectorise. */
#ifndef OG_FURTHER_H
#define OG_FURTHER_H

#include "og_further_polynomials.h"
#include "og_maths.h"
#include "og_rounding.h"

#define OG_HALF_PI ((OG_REAL)0x1.921fb54442d18p0)
#define OG_HALF_PI_LOW OG_BY_TYPE(-0x1.777a5cp-25, 0x1.1a62633145c07p-54)
#define OG_SQRT(x) _Generic((x), float: __builtin_sqrtf, double: __builtin_sqrt)(x)

#define OG_GENERIC "og_further_angles.h"
#include "og_each_real.h"

#define OG_GENERIC "og_further_generic.h"
#include "og_each_real.h"

/* ---- Huge angles ---- */

/* Payne and Hanek's method, for a finite a of at least 2^-10. With a = whole 2^exponent, the early
   bits of 2/pi give only whole turns, so the product takes the 192 bits after those. */
static __attribute__((noinline, unused)) og_angle_float64 og_huge_angle(double a) {
    static const uint64_t two_over_pi[] = { /* the whole part, and then the fraction */
        0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
        0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
        0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
        0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
        0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
    };
    typedef unsigned __int128 wide;
    uint64_t whole = (og_bits_float64(a) & ((1ULL << 52) - 1)) | 1ULL << 52;
    unsigned skipped = (unsigned)(og_bits_float64(a) >> 52) - 1075 + 62;
    const uint64_t *words = two_over_pi + skipped / 64;
    wide product = 0; /* quarter turns, with 126 bits after the point */
    for (int i = 0; i < 3; i++) {
        uint64_t window = (uint64_t)(((wide)words[i] << 64 | words[i + 1]) >> (64 - skipped % 64));
        wide part = (wide)whole * window;
        product += i == 0 ? part << 64 : i == 1 ? part : part >> 64;
    }
    __int128 fraction = (__int128)(product << 2);
    const int64_t mask = (1LL << 43) - 1;
    double first = (double)(int64_t)(fraction >> 86) * 0x1p-42;
    double second = (double)((int64_t)(fraction >> 43) & mask) * 0x1p-85;
    double high = first + second;
    double low = (first - high) + second + (double)((int64_t)fraction & mask) * 0x1p-128;
    const double half_pi = 0x1.921fb54442d18p0, half_pi_low = 0x1.1a62633145c07p-54;
    double r = high * half_pi;
    double rest = __builtin_fma(high, half_pi, -r) + __builtin_fma(high, half_pi_low, low * half_pi);
    return (og_angle_float64){r, rest, (uint64_t)(product >> 126) + (fraction < 0)};
}

/* The quick reductions hold for magnitudes below these. */
OG_INLINE _Bool og_is_huge_angle_float32(float x) {
    return (__builtin_fabsf(x) >= 0x1p17f) & (__builtin_fabsf(x) < __builtin_inff());
}

OG_INLINE _Bool og_is_huge_angle_float64(double x) {
    return (__builtin_fabs(x) >= 0x1p40) & (__builtin_fabs(x) < __builtin_inf());
}

#define OG_CIRCULAR(name)                                                                    \
    static __attribute__((noinline, unused)) double og_huge_##name(double x) {               \
        double a = __builtin_fabs(x);                                                        \
        return og_##name##_of_float64(                                                       \
            og_is_huge_angle_float64(a) ? og_huge_angle(a) : og_angle_of_float64(a), x);     \
    }                                                                                        \
    OG_CIRCULAR_IN(name, float32)                                                            \
    OG_CIRCULAR_IN(name, float64)

#define OG_CIRCULAR_IN(name, T)                                                              \
    OG_INLINE og_##T og_##name##_##T(og_##T x) {                                             \
        if (__builtin_expect(og_is_huge_angle_##T(x), 0)) return (og_##T)og_huge_##name(x);  \
        return og_##name##_of_##T(og_angle_of_##T(x), x);                                    \
    }                                                                                        \
    OG_INLINE void og_##name##_block_##T(og_##T *restrict y, const og_##T *restrict x) {     \
        __typeof__(og_bits_##T(0)) seen = 0;                                                 \
        OG_EACH_LANE {                                                                       \
            seen |= og_maths_mask_##T(og_is_huge_angle_##T(x[lane]));                        \
            y[lane] = og_##name##_of_##T(og_angle_of_##T(x[lane]), x[lane]);                 \
        }                                                                                    \
        if (__builtin_expect(seen != 0, 0))                                                  \
            OG_EACH_LANE                                                                     \
                if (og_is_huge_angle_##T(x[lane])) y[lane] = (og_##T)og_huge_##name(x[lane]); \
    }

OG_CIRCULAR(sin)
OG_CIRCULAR(cos)
OG_CIRCULAR(tan)

/* ---- The logarithm of the gamma function ---- */

OG_INLINE og_long_log og_lgamma_log(double a, _Bool is_short) {
    return is_short ? (og_long_log){og_log_float64(a), 0} : og_long_log_float64(a);
}

/* With a = |x|: a polynomial below 3, and Stirling's series from there. Below 1 it is
   lgamma(a + 1) - log(a), and lgamma(-a) = -log(a |sin(pi a)| / pi) - lgamma(a). Those two terms
   can cancel, so each has a low part. float32 is computed in float64, and `is_short`. */
OG_INLINE double og_any_lgamma(double x, _Bool is_short) {
#define OG_EITHER(name, v) \
    (is_short ? og_short_##name##_polynomial_float64(v) : og_##name##_polynomial_float64(v))
    const double constant = 0x1.acfe390c97d69p-2; /* (log(2 pi) - 1) / 2 */
    double a = __builtin_fabs(x), shift = og_maths_choose_float64(a < 1, 0, 1);
    double t = a - (shift + 1), near = t * (a - shift) * OG_EITHER(lgamma_near, t);

    og_long_log logarithm = og_lgamma_log(a, is_short);
    double half_less = a - 0.5, factor = logarithm.high - 1, far = half_less * factor;
    double inverse = 1 / a, rest = __builtin_fma(inverse, OG_EITHER(lgamma_far, inverse * inverse),
                                                 constant);
    if (!is_short)
        rest += __builtin_fma(half_less, logarithm.low, __builtin_fma(half_less, factor, -far));
    double high = og_maths_choose_float64(a < 3, near, far);
    double low = og_maths_choose_float64(a < 3, 0, rest);

    double d = __builtin_fabs(a - og_whole_even_float64(a)), square = d * d;
    double scaled = d * og_maths_choose_float64(a < 1, 1, a);
    double sine = __builtin_fma(scaled * square, OG_EITHER(sinc, square), scaled);
    logarithm = og_lgamma_log(
        og_maths_choose_float64(x < 0, sine, og_maths_choose_float64(a < 1, a, 1)), is_short);
    high = og_maths_choose_float64(x < 0, -high, high) - logarithm.high;
    low = og_maths_choose_float64(x < 0, -low, low) - logarithm.low;
    return og_maths_choose_float64((a >= 3) & (far == __builtin_inf()), far, high + low);
#undef OG_EITHER
}

OG_INLINE float og_lgamma_float32(float x) { return (float)og_any_lgamma(x, 1); }
OG_INLINE double og_lgamma_float64(double x) { return og_any_lgamma(x, 0); }

#endif
