/* Powers, as exp(y log |x|). The exponential multiplies the logarithm's relative error by up to
   104 (float32) or 745 (float64), so the logarithm needs 9 or 12 bits more than the result.
   Part of og_maths.h. */

OG_INLINE float og_any_pow_float32(float x, float y) {
    float a = __builtin_fabsf(x);
    og_log_parts_float32 parts = og_log_split_float32(a);
    double significand = parts.significand, s = (significand - 1) / (significand + 1);
    double exponent = og_log_ends_float32(parts.exponent, a);
    double product = y * __builtin_fma(s, og_short_log2_polynomial_float64(s * s), exponent);
    product = og_within_float64(product, og_maths_limits_float64.short_exp2_lowest,
                                og_maths_limits_float64.short_exp2_highest);

    const double rounder = 0x1.8p52 + 1023;
    double rounded = product + rounder, r = product - (rounded - rounder);
    double scale = og_float64_from_bits(og_bits_float64(rounded) << 52);
    double magnitude = __builtin_fma(og_short_exp2_polynomial_float64(r), r, 1) * scale;
    return og_pow_special_float32((float)magnitude, x, y, 0);
}

typedef struct {
    double high, low;
} og_long_log;

/* log(a) to about 66 bits, for a that is not negative. With f the significand less one and
   s = f / (1 + f/2), log(1 + f) = s + s^3 (1/12 + s^2 polynomial(s^2)). */
OG_INLINE og_long_log og_long_log_float64(double a) {
    const double twelfth = 0x1.5555555555555p-4, twelfth_low = 0x1.5555555555555p-58;
    const double ln2 = 0x1.62e42fefa39efp-1, ln2_low = 0x1.abc9e3b39803fp-56;
    og_log_parts_float64 parts = og_log_split_float64(a);
    double f = parts.significand - 1, half_f = 0.5 * f, divisor = 1 + half_f, s = f / divisor;

    /* What the division left over, times the derivative of the series with respect to it. */
    double low = __builtin_fma(-s, half_f, f - s) * (divisor / parts.significand);

    double square = s * s, square_low = __builtin_fma(s, s, -square);
    double cube = square * s;
    double cube_low = __builtin_fma(square_low, s, __builtin_fma(square, s, -cube));
    double series = og_long_log_polynomial_float64(square);
    double factor = __builtin_fma(square, series, twelfth);
    double factor_low = __builtin_fma(square, series, twelfth - factor) +
                        __builtin_fma(square_low, series, twelfth_low);
    double fraction = __builtin_fma(cube, factor, s);
    low = __builtin_fma(parts.exponent, ln2_low, low);
    low = __builtin_fma(cube, factor_low, __builtin_fma(cube_low, factor, low));
    low += __builtin_fma(cube, factor, s - fraction);

    double high = __builtin_fma(parts.exponent, ln2, fraction);
    low += __builtin_fma(parts.exponent, ln2, -high) + fraction;
    return (og_long_log){og_log_ends_float64(high, a), low};
}

OG_INLINE double og_any_pow_float64(double x, double y) {
    og_long_log logarithm = og_long_log_float64(__builtin_fabs(x));
    double product = y * logarithm.high;
    double rest = __builtin_fma(y, logarithm.low, __builtin_fma(y, logarithm.high, -product));
    return og_pow_special_float64(og_exp_sum_float64(product, rest), x, y, 0);
}

/* Squares, square roots and reciprocals are correctly rounded, and a block of them is quick. */
#define OG_POWERS(T, f)                                                                            \
    OG_INLINE og_##T og_root_power_##T(og_##T x) {                                                 \
        return og_maths_choose_##T(x == -__builtin_inf##f(), -x, __builtin_sqrt##f(x) + 0);        \
    }                                                                                              \
    OG_INLINE og_##T og_pow_##T(og_##T x, og_##T y) {                                              \
        og_##T power = og_maths_choose_##T(y == 2, x * x, og_any_pow_##T(x, y));                   \
        power = og_maths_choose_##T(y == -1, 1 / x, power);                                        \
        return og_maths_choose_##T(y == (og_##T)0.5, og_root_power_##T(x), power);                 \
    }                                                                                              \
    OG_INLINE void og_pow_block_##T(og_##T *power, const og_##T *x, const og_##T *y) {             \
        __typeof__(og_bits_##T(0)) seen = 0;                                                       \
        if (y[0] == 2) {                                                                           \
            OG_EACH_LANE {                                                                         \
                seen |= og_bits_##T(y[lane]) ^ og_bits_##T(2);                                     \
                power[lane] = x[lane] * x[lane];                                                   \
            }                                                                                      \
            if (!seen) return;                                                                     \
            seen = 0;                                                                              \
        }                                                                                          \
        OG_EACH_LANE {                                                                             \
            __typeof__(seen) square = y[lane] == 2, inverse = y[lane] == -1;                       \
            __typeof__(seen) root = y[lane] == (og_##T)0.5;                                        \
            seen |= square | inverse << 1 | root << 2 | ((square | inverse | root) ^ 1) << 3;      \
            power[lane] = x[lane] * x[lane];                                                       \
        }                                                                                          \
        if (seen & 8) OG_EACH_LANE OG_POWER_IF(T, y[lane] != 2, og_any_pow_##T(x[lane], y[lane])); \
        if (seen & 2) OG_EACH_LANE OG_POWER_IF(T, y[lane] == -1, 1 / x[lane]);                     \
        if (seen & 4)                                                                              \
            OG_EACH_LANE OG_POWER_IF(T, y[lane] == (og_##T)0.5, og_root_power_##T(x[lane]));       \
    }

#define OG_POWER_IF(T, condition, value) \
    power[lane] = og_maths_choose_##T(condition, value, power[lane])

OG_POWERS(float32, f)
OG_POWERS(float64, )

/* base^(high + low), for |low| <= ulp(high) / 2. When low is not zero the exponent counts as a
   fraction, so a finite negative base gives NaN. */
OG_INLINE double og_pow_sum_float64(double base, double high, double low) {
    og_long_log logarithm = og_long_log_float64(__builtin_fabs(base));
    double product = high * logarithm.high;
    double rest = __builtin_fma(high, logarithm.low, __builtin_fma(high, logarithm.high, -product));
    rest = __builtin_fma(low, logarithm.high, rest);
    return og_pow_special_float64(og_exp_sum_float64(product, rest), base, high, low);
}
