/* The functions that float32 and float64 share, for og_each_real.h. Part of og_maths.h. */

/* gcc makes one minps or maxps of a comparison and a choice only when it does not know the limit;
   a known one costs a blend, and a copy of the code that follows. It cannot see into a weak
   structure. */
#if defined(__ELF__) && !defined(__clang__)
__attribute__((weak, visibility("hidden")))
#else
__attribute__((unused)) static
#endif
const struct {
    OG_REAL exp_lowest, exp_highest, exp2_lowest, exp2_highest, expm1_lowest, tanh_highest, one;
    OG_REAL erf_highest, erfc_highest, short_exp2_lowest, short_exp2_highest, always_even;
    OG_REAL log_of_zero, normal_highest, decay_lowest;
} OG_LIMITS = {
    /* The lowest of exp and exp2 make the scale zero, which spares -inf a slow underflow. */
    .exp_lowest = OG_BY_TYPE(-176, -1418),
    .exp_highest = OG_BY_TYPE(89, 710),
    .exp2_lowest = -2 * OG_BIAS,
    .exp2_highest = OG_BIAS + 1,
    .expm1_lowest = OG_BY_TYPE(-20, -40),
    .tanh_highest = OG_BY_TYPE(10, 20),
    .one = 1,
    .erf_highest = OG_BY_TYPE(4, 6),
    .erfc_highest = OG_BY_TYPE(10.125, 27.25),
    .short_exp2_lowest = -1000,
    .short_exp2_highest = 1000,
    .always_even = 2 * OG_EXPONENT_UNIT,
    .log_of_zero = -OG_INFINITY,
    .normal_highest = OG_BY_TYPE(14.5, 38.7),
    .decay_lowest = OG_BY_TYPE(-105.3, -748.6),
};

OG_INLINE OG_WORD OG_MASK(_Bool condition) { return -(OG_WORD)condition; }

/* gcc turns ?: into branches and back, and on the way copies code and inverts comparisons. */
OG_INLINE OG_REAL OG_CHOOSE(_Bool condition, OG_REAL yes, OG_REAL no) {
#if defined(__clang__)
    return condition ? yes : no;
#else
    OG_WORD mask = OG_MASK(condition);
    return OG_FROM_BITS((OG_BITS(yes) & mask) | (OG_BITS(no) & ~mask));
#endif
}

/* A NaN in x passes through these. */
#if defined(__x86_64__)
OG_INLINE OG_REAL OG_TYPED(og_at_most)(OG_REAL x, OG_REAL limit) { return limit < x ? limit : x; }
OG_INLINE OG_REAL OG_TYPED(og_at_least)(OG_REAL x, OG_REAL limit) { return x < limit ? limit : x; }
#else
OG_INLINE OG_REAL OG_TYPED(og_at_most)(OG_REAL x, OG_REAL limit) {
    return OG_CHOOSE(limit < x, limit, x);
}
OG_INLINE OG_REAL OG_TYPED(og_at_least)(OG_REAL x, OG_REAL limit) {
    return OG_CHOOSE(x < limit, limit, x);
}
#endif

OG_INLINE OG_REAL OG_TYPED(og_within)(OG_REAL x, OG_REAL lowest, OG_REAL highest) {
    return OG_TYPED(og_at_most)(OG_TYPED(og_at_least)(x, lowest), highest);
}

/* copysign, for a magnitude whose sign bit is clear. */
OG_INLINE OG_REAL OG_TYPED(og_add_sign)(OG_REAL magnitude, OG_REAL x) {
    return OG_FROM_BITS(OG_BITS(magnitude) ^ (OG_BITS(x) & (OG_WORD)1 << OG_SIGN_SHIFT));
}

/* ---- Exponentials ---- */

/* value * 2^n, where rounded = n + OG_SCALE_ROUNDER. Two factors reach subnormals and overflow. */
OG_INLINE OG_REAL OG_TYPED(og_exp_scale)(OG_REAL value, OG_REAL rounded) {
    OG_WORD both = OG_BITS(rounded), first = both >> 1;
    value *= OG_FROM_BITS(first << OG_FRACTION_BITS);
    return value * OG_FROM_BITS((both - first) << OG_FRACTION_BITS);
}

/* x - n log(2). The first step is exact. */
OG_INLINE OG_REAL OG_TYPED(og_exp_reduce)(OG_REAL x, OG_REAL n) {
    return OG_FMA(n, -OG_LN2_LOW, OG_FMA(n, -OG_LN2, x));
}

OG_INLINE OG_REAL OG_TYPED(og_exp)(OG_REAL x) {
    x = OG_TYPED(og_within)(x, OG_LIMITS.exp_lowest, OG_LIMITS.exp_highest);
    OG_REAL rounded = OG_FMA(x, OG_LOG2_E, OG_SCALE_ROUNDER);
    OG_REAL r = OG_TYPED(og_exp_reduce)(x, rounded - OG_SCALE_ROUNDER);
    return OG_TYPED(og_exp_scale)(OG_FMA(OG_FMA(OG_POLYNOMIAL(exp)(r), r, 1), r, 1), rounded);
}

/* The bits of exp(x), for an x that is not above 0. The scale is 2^headroom too large and the
   polynomial as much too small, so that one factor reaches subnormals; at the lowest x it is zero. */
OG_INLINE OG_REAL OG_TYPED(og_decay)(OG_REAL x) {
    const OG_REAL rounder = OG_ROUNDER + OG_BIAS + OG_BY_TYPE(25, 57);
    const OG_REAL unit = OG_BY_TYPE(0x1p-25, 0x1p-57);
    x = OG_TYPED(og_at_least)(x, OG_LIMITS.decay_lowest);
    OG_REAL rounded = OG_FMA(x, OG_LOG2_E, rounder);
    OG_REAL r = OG_TYPED(og_exp_reduce)(x, rounded - rounder);
    OG_REAL value = OG_FMA(OG_FMA(OG_POLYNOMIAL(decay)(r), r, unit), r, unit);
    return value * OG_FROM_BITS(OG_BITS(rounded) << OG_FRACTION_BITS);
}

OG_INLINE OG_REAL OG_TYPED(og_exp2)(OG_REAL x) {
    x = OG_TYPED(og_within)(x, OG_LIMITS.exp2_lowest, OG_LIMITS.exp2_highest);
    OG_REAL rounded = x + OG_SCALE_ROUNDER;
    OG_REAL r = x - (rounded - OG_SCALE_ROUNDER);
    return OG_TYPED(og_exp_scale)(OG_FMA(OG_POLYNOMIAL(exp2)(r), r, 1), rounded);
}

/* Half the result is computed, since 2^n may overflow where the result does not. */
OG_INLINE OG_REAL OG_TYPED(og_expm1)(OG_REAL x) {
    const OG_REAL rounder = OG_ROUNDER + (OG_BIAS - 1);
    OG_REAL bounded = OG_TYPED(og_within)(x, OG_LIMITS.expm1_lowest, OG_LIMITS.exp_highest);
    OG_REAL rounded = OG_FMA(bounded, OG_LOG2_E, rounder);
    OG_REAL r = OG_TYPED(og_exp_reduce)(bounded, rounded - rounder);
    OG_REAL scale = OG_FROM_BITS(OG_BITS(rounded) << OG_FRACTION_BITS);
    OG_REAL linear = OG_FMA(r, scale, scale - OG_HALF);
    OG_REAL half = OG_FMA(r * r * scale, OG_POLYNOMIAL(expm1)(r), linear);
    return OG_CHOOSE(OG_ABS(x) < (OG_REAL)0x1p-60, x, half + half);
}

/* With |x| = n log(2) / 2 + r and t = tanh(r), the addition formula gives
   tanh |x| = (below + above t) / (above + below t), where below and above are 2^n -+ 1.
   That quotient's roundings come to 2.5 ULP, so it yields only the distance from a rough guess. */
OG_INLINE OG_REAL OG_TYPED(og_tanh)(OG_REAL x) {
    const OG_REAL rounder = (OG_ROUNDER + OG_BIAS) / 4;
    OG_REAL a = OG_TYPED(og_at_most)(OG_ABS(x), OG_LIMITS.tanh_highest);
    OG_REAL rounded = OG_FMA(a, OG_LOG2_E / 2, rounder), quarter_n = rounded - rounder;
    OG_REAL r = OG_FMA(quarter_n, -2 * OG_LN2, a), square = r * r;
#if OG_FRACTION_BITS == 23 /* float32 happens to hold log(2) to 1/32 ULP */
    OG_REAL t = OG_FMA(square * r, OG_POLYNOMIAL(tanh)(square), r);
#else
    OG_REAL t = r + OG_FMA(square * r, OG_POLYNOMIAL(tanh)(square), quarter_n * (-2 * OG_LN2_LOW));
#endif
    OG_REAL scale = OG_FROM_BITS(OG_BITS(rounded) << OG_FRACTION_BITS);
    OG_REAL below = scale - 1, above = scale + 1;
    OG_REAL guess = OG_TYPED(og_at_most)(quarter_n, OG_LIMITS.one);
    OG_REAL excess = OG_FMA(OG_FMA(-guess, below, above), t, OG_FMA(-guess, above, below));
    return OG_TYPED(og_add_sign)(guess + excess / OG_FMA(below, t, above), x);
}

/* ---- Logarithms ---- */

/* The signed number in the sign and exponent fields of a word. AVX2 can neither shift a signed
   64-bit integer nor convert one, so float64 builds 2^52 + offset + number instead. */
OG_INLINE OG_REAL OG_TYPED(og_log_exponent)(OG_WORD word) {
#if OG_FRACTION_BITS == 23
    return (OG_REAL)((int32_t)word >> 23);
#else
    return OG_FROM_BITS((word >> 52) ^ OG_BITS(0x1p52 + 2048)) - (0x1p52 + 2048);
#endif
}

/* x = 2^exponent * significand, with the significand between sqrt(1/2) and sqrt(2). */
typedef struct {
    OG_REAL exponent, significand;
} OG_TYPED(og_log_parts);

/* For positive finite x; any other gives finite parts. */
OG_INLINE OG_TYPED(og_log_parts) OG_TYPED(og_log_split)(OG_REAL x) {
    const OG_WORD lowest = OG_BITS((OG_REAL)0x1.6a09e667f3bcdp-1);
#if OG_FRACTION_BITS == 23 /* a subnormal's bits count units of 2^-149 */
    OG_WORD normalised = OG_BITS((OG_REAL)(int32_t)OG_BITS(x)) - 149 * OG_EXPONENT_UNIT;
#else
    OG_WORD normalised = OG_BITS(x * 0x1p52) - 52 * OG_EXPONENT_UNIT;
#endif
    _Bool subnormal = x < OG_FROM_BITS(OG_EXPONENT_UNIT);
    OG_WORD word = OG_BITS(OG_CHOOSE(subnormal, OG_FROM_BITS(normalised), x)) - lowest;
    OG_REAL significand = OG_FROM_BITS((word & (OG_EXPONENT_UNIT - 1)) + lowest);
    return (OG_TYPED(og_log_parts)){OG_TYPED(og_log_exponent)(word), significand};
}

/* The logarithm of zero, infinity or NaN; for any other x, `usual`. */
OG_INLINE OG_REAL OG_TYPED(og_log_ends)(OG_REAL usual, OG_REAL x) {
    return OG_CHOOSE(x == 0, OG_LIMITS.log_of_zero, OG_CHOOSE(x < OG_INFINITY, usual, x));
}

OG_INLINE OG_REAL OG_TYPED(og_log_special)(OG_REAL result, OG_REAL x) {
    return OG_TYPED(og_log_ends)(OG_FROM_BITS(OG_BITS(result) | OG_MASK(x < 0)), x);
}

/* With s = f / (2 + f), log(1 + f) = 2 atanh(s) = f - s * this. The exact f leads, so the error
   of s hardly counts. */
OG_INLINE OG_REAL OG_TYPED(og_log_factor)(OG_REAL f, OG_REAL s) {
    OG_REAL square = s * s;
    return OG_FMA(-square, OG_POLYNOMIAL(log)(square), f);
}

OG_INLINE OG_REAL OG_TYPED(og_log)(OG_REAL x) {
    OG_TYPED(og_log_parts) parts = OG_TYPED(og_log_split)(x);
    OG_REAL f = parts.significand - 1, s = f / (parts.significand + 1);
    OG_REAL fraction = OG_FMA(-s, OG_TYPED(og_log_factor)(f, s), f);
    return OG_TYPED(og_log_special)(OG_FMA(parts.exponent, OG_LN2, fraction), x);
}

OG_INLINE OG_REAL OG_TYPED(og_log2)(OG_REAL x) {
    OG_TYPED(og_log_parts) parts = OG_TYPED(og_log_split)(x);
    OG_REAL f = parts.significand - 1, s = f / (parts.significand + 1);
    OG_REAL fraction = OG_FMA(f, OG_LOG2_E, s * -OG_LOG2_E * OG_TYPED(og_log_factor)(f, s));
    return OG_TYPED(og_log_special)(parts.exponent + fraction, x);
}

/* 1 + x = 2^k (1 + f), with 1 + f between 3/4 and 3/2, where f = x 2^-k - (1 - 2^-k) is exact for
   small k. Working with -k keeps the sign of a zero. */
OG_INLINE OG_REAL OG_TYPED(og_log1p)(OG_REAL x) {
    OG_REAL sum = 1 + x;
    OG_WORD minus_k = (OG_BITS((OG_REAL)1.5) - 1 - OG_BITS(sum)) & -OG_EXPONENT_UNIT;
    OG_REAL four_scales = OG_FROM_BITS(OG_BITS(4) + minus_k); /* 2^-k itself may be subnormal */
    OG_REAL f = OG_FROM_BITS(OG_BITS(x) + minus_k) - OG_FMA(four_scales, (OG_REAL)-0.25, 1);
    OG_REAL s = f / (2 + f), exponent = OG_TYPED(og_log_exponent)(minus_k);
#if OG_FRACTION_BITS == 23 /* as in tanh, float32 can do without the rest of log(2) */
    OG_REAL fraction = OG_FMA(-s, OG_TYPED(og_log_factor)(f, s), f);
#else
    OG_REAL fraction = f - OG_FMA(s, OG_TYPED(og_log_factor)(f, s), exponent * OG_LN2_LOW);
#endif
    return OG_TYPED(og_log_special)(OG_FMA(exponent, -OG_LN2, fraction), sum);
}

/* ---- Error functions ---- */

/* The fourth root of erfc is flat enough for a polynomial, which saves an exponential. */
OG_INLINE OG_REAL OG_TYPED(og_erf)(OG_REAL x) {
    const OG_REAL split = OG_BY_TYPE(0.9375, 1.0625);
    OG_REAL a = OG_TYPED(og_at_most)(OG_ABS(x), OG_LIMITS.erf_highest);
    OG_REAL near = OG_FMA(a, OG_POLYNOMIAL(erf_near)(a * a), a);
    OG_REAL root = OG_POLYNOMIAL(erf_far)(a - split), square = root * root;
    return OG_TYPED(og_add_sign)(OG_CHOOSE(a < split, near, OG_FMA(-square, square, 1)), x);
}

/* erfc(a) = exp(-a^2) (1 + g) / (1 + 2a), where g is small. The roundings of a^2 and of the
   reciprocal are recovered and put back. */
OG_INLINE OG_REAL OG_TYPED(og_erfc)(OG_REAL x) {
    OG_REAL a = OG_TYPED(og_at_most)(OG_ABS(x), OG_LIMITS.erfc_highest);
    OG_REAL t = a / (a + 4), g = t * OG_POLYNOMIAL(erfc)(t - OG_HALF);
    OG_REAL reciprocal = 1 / (1 + (a + a));
    OG_REAL shortfall = OG_FMA(-reciprocal, a + a, 1) - reciprocal;
    OG_REAL factor = OG_FMA(reciprocal, g + OG_FMA(shortfall, g, shortfall), reciprocal);

    OG_REAL square = a * a, rounded = OG_FMA(square, -OG_LOG2_E, OG_SCALE_ROUNDER);
    OG_REAL n = rounded - OG_SCALE_ROUNDER;
    OG_REAL r = OG_FMA(n, -OG_LN2, -square) + OG_FMA(n, -OG_LN2_LOW, OG_FMA(-a, a, square));
    OG_REAL growth = OG_FMA(r * r, OG_POLYNOMIAL(exp)(r), r);
    OG_REAL tail = OG_TYPED(og_exp_scale)(OG_FMA(factor, growth, factor), rounded);
    return OG_CHOOSE(x < 0, 2 - tail, tail);
}

/* The standard normal distribution's mass beyond |x|: exp(-x^2 / 2) times a rational function.
   The rounding of x^2 is most of the error far out. The scale is 2^headroom too large and the ratio
   as much too small, so that one factor reaches subnormals; at the highest x the scale is zero. */
OG_INLINE OG_REAL OG_TYPED(og_normal_tail)(OG_REAL x) {
    const OG_REAL headroom = OG_BY_TYPE(25, 57), rounder = OG_ROUNDER + OG_BIAS + headroom;
    OG_REAL a = OG_TYPED(og_at_most)(OG_ABS(x), OG_LIMITS.normal_highest), square = a * a;
    OG_REAL rounded = OG_FMA(square, -OG_LOG2_E / 2, rounder);
    OG_REAL r = OG_FMA(rounded - rounder, 2 * OG_LN2, square);
    OG_REAL ratio = OG_POLYNOMIAL(normal_numerator)(a) / OG_POLYNOMIAL(normal_denominator)(a);
    OG_REAL scale = OG_FROM_BITS(OG_BITS(rounded) << OG_FRACTION_BITS);
    return OG_FMA(ratio, r * OG_POLYNOMIAL(normal_decay)(r), ratio) * scale;
}

/* ---- The parts of pow that do not depend on the working precision ---- */

/* exp(high + low) within 0.8 ULP, for |low| < 2^-12. low is ignored where high is out of range. */
OG_INLINE OG_REAL OG_TYPED(og_exp_sum)(OG_REAL high, OG_REAL low) {
    OG_REAL x = OG_TYPED(og_within)(high, OG_LIMITS.exp_lowest, OG_LIMITS.exp_highest);
    OG_REAL rounded = OG_FMA(x, OG_LOG2_E, OG_SCALE_ROUNDER), n = rounded - OG_SCALE_ROUNDER;
    OG_REAL r_high = OG_FMA(n, -OG_LN2, x);
    OG_REAL r_low = OG_FMA(n, -OG_LN2_LOW, OG_FROM_BITS(OG_BITS(low) & OG_MASK(x == high)));
    OG_REAL r = r_high + r_low, head = 1 + r_high;
    OG_REAL tail = OG_FMA(r * r, OG_POLYNOMIAL(exp)(r), ((1 - head) + r_high) + r_low);
    return OG_TYPED(og_exp_scale)(head + tail, rounded);
}

/* x^(y + low), given exp(y log |x|), which is NaN for zero times infinity. An exponent with a low
   part never counts as whole. */
OG_INLINE OG_REAL OG_TYPED(og_pow_special)(OG_REAL magnitude, OG_REAL x, OG_REAL y, OG_REAL low) {
    const OG_REAL always_whole = OG_EXPONENT_UNIT;
    OG_REAL size = OG_TYPED(og_at_most)(OG_ABS(y), OG_LIMITS.always_even);
    OG_REAL rounder = OG_FROM_BITS(OG_BITS(always_whole) & OG_MASK(size < always_whole));
    OG_REAL rounded = size + rounder;
    OG_WORD whole = OG_MASK((rounded - rounder == size) & (low == 0));
    OG_WORD sign = OG_BITS(rounded) << OG_SIGN_SHIFT & OG_BITS(x);
    OG_WORD undefined = OG_MASK((x < 0) & (x > -OG_INFINITY));
    magnitude = OG_CHOOSE((y == 0) | (OG_ABS(x) == 1), 1, magnitude);
    return OG_FROM_BITS(OG_BITS(magnitude) | (sign & whole) | (undefined & ~whole));
}
