/* Hyperbolic functions, roots and the rest, for og_each_real.h. Part of og_further.h. */

/* With |x| = n log(2) + r, either function is 2^(n - 1) (own cosh(r) + other sinh(r)), where own
   and other are 1 + 4^-n and 1 - 4^-n for cosh, and the reverse for sinh. */
OG_INLINE OG_REAL OG_TYPED(og_hyperbolic)(OG_REAL x, _Bool is_sinh) {
    const OG_REAL highest = OG_BY_TYPE(90, 711), rounder = OG_SCALE_ROUNDER - 1;
    OG_REAL a = OG_CHOOSE(OG_ABS(x) > highest, highest, OG_ABS(x));
    OG_REAL rounded = OG_FMA(a, OG_LOG2_E, rounder);
    OG_REAL r = OG_TYPED(og_exp_reduce)(a, rounded - rounder), square = r * r;
    OG_WORD n = OG_BITS(rounded) - OG_BITS(rounder);
    OG_REAL small = OG_FROM_BITS((OG_BITS(1) - (n << (OG_FRACTION_BITS + 1))) & OG_MASK(a < 32));
    OG_REAL even = square * OG_POLYNOMIAL(cosh)(square);
    OG_REAL odd = square * r * OG_POLYNOMIAL(sinh)(square), sum;
    if (is_sinh)
        sum = OG_FMA(1 + small, r, 1 - small) + OG_FMA(1 - small, even, (1 + small) * odd);
    else
        sum = 1 + OG_FMA(small, 1 + ((even - odd) - r), r + (even + odd));
    return OG_TYPED(og_exp_scale)(sum, rounded);
}

OG_INLINE OG_REAL OG_TYPED(og_sinh)(OG_REAL x) {
    return OG_TYPED(og_add_sign)(OG_TYPED(og_hyperbolic)(x, 1), x);
}

OG_INLINE OG_REAL OG_TYPED(og_cosh)(OG_REAL x) { return OG_TYPED(og_hyperbolic)(x, 0); }

/* ---- Inverse hyperbolic functions ---- */

/* Past this, x^2 + 1 is as good as x^2; below its reciprocal, asinh and atanh are as good as x. */
#define OG_LARGE OG_BY_TYPE(0x1p12, 0x1p26)

/* log(2^doublings v) + extra, for v >= 1 and an extra of a few ULP of 1. */
OG_INLINE OG_REAL OG_TYPED(og_log_plus)(OG_REAL v, OG_REAL doublings, OG_REAL extra) {
    const OG_WORD lowest = OG_BITS((OG_REAL)0x1.6a09e667f3bcdp-1);
    OG_WORD word = OG_BITS(v) - lowest;
    OG_REAL f = OG_FROM_BITS((word & (OG_EXPONENT_UNIT - 1)) + lowest) - 1, s = f / (2 + f);
    OG_REAL exponent = OG_TYPED(og_log_exponent)(word) + doublings;
    OG_REAL low = OG_FMA(-s, OG_TYPED(og_log_factor)(f, s), OG_FMA(exponent, OG_LN2_LOW, extra));
    return OG_CHOOSE(v < OG_INFINITY, OG_FMA(exponent, OG_LN2, f) + low, v);
}

/* log(a + sqrt(a^2 + step)), given what the root's square falls short by and what the sum drops. */
OG_INLINE OG_REAL OG_TYPED(og_log_with_root)(OG_REAL a, OG_REAL root, OG_REAL shortfall,
                                             OG_REAL dropped) {
    OG_REAL sum = a + root, extra = OG_FMA(shortfall, OG_HALF, root * dropped) / (root * sum);
    _Bool large = a >= OG_LARGE;
    return OG_TYPED(og_log_plus)(OG_CHOOSE(large, a, sum), OG_CHOOSE(large, 1, 0),
                                 OG_CHOOSE(large, 0, extra));
}

OG_INLINE OG_REAL OG_TYPED(og_asinh)(OG_REAL x) {
    OG_REAL a = OG_ABS(x), square = OG_FMA(a, a, 1), root = OG_SQRT(square);
    OG_REAL shortfall = OG_FMA(-root, root, square) + OG_FMA(a, a, 1 - square);
    OG_REAL area = OG_TYPED(og_log_with_root)(a, root, shortfall, (root - (a + root)) + a);
    return OG_TYPED(og_add_sign)(OG_CHOOSE(a < 1 / OG_LARGE, a, area), x);
}

OG_INLINE OG_REAL OG_TYPED(og_acosh)(OG_REAL x) {
    OG_REAL square = x * x, root = OG_SQRT(OG_FMA(x, x, -1));
    OG_REAL shortfall = OG_FMA(-root, root, square - 1) + OG_FMA(x, x, -square);
    OG_REAL area = OG_TYPED(og_log_with_root)(x, root, shortfall, (x - (x + root)) + root);
    return OG_FROM_BITS((OG_BITS(area) & OG_MASK(x != 1)) | OG_MASK(x < 1));
}

/* Half of log((1 + a) / (1 - a)), with the three roundings inside it put back. */
OG_INLINE OG_REAL OG_TYPED(og_atanh)(OG_REAL x) {
    OG_REAL a = OG_ABS(x), above = 1 + a, below = 1 - a, ratio = above / below;
    OG_REAL shortfall = OG_FMA(-ratio, below, above) + ((1 - above) + a);
    shortfall = OG_FMA(-ratio, (1 - below) - a, shortfall);
    OG_REAL area = OG_HALF * OG_TYPED(og_log_plus)(ratio, 0, shortfall / above);
    area = OG_FROM_BITS(OG_BITS(OG_CHOOSE(a < 1 / OG_LARGE, a, area)) | OG_MASK(a > 1));
    return OG_TYPED(og_add_sign)(area, x);
}

#undef OG_LARGE

/* ---- Others ---- */

/* The high part of log10(2) is short enough for its multiples to be exact. */
OG_INLINE OG_REAL OG_TYPED(og_log10)(OG_REAL x) {
    const OG_REAL of_e = (OG_REAL)0x1.bcb7b1526e50ep-2;
    const OG_REAL of_e_low = OG_BY_TYPE(-0x1.5b235ep-27, 0x1.95355baaafad3p-57);
    const OG_REAL of_two = OG_BY_TYPE(0x1.344p-2, 0x1.34413509f8p-2);
    const OG_REAL of_two_low = OG_BY_TYPE(0x1.3509f8p-18, -0x1.80433b83b532ap-44);
    OG_TYPED(og_log_parts) parts = OG_TYPED(og_log_split)(x);
    OG_REAL f = parts.significand - 1, s = f / (2 + f), square = s * s;
    OG_REAL half_square = OG_HALF * f * f, lead = f - half_square;
    OG_REAL rest = OG_FMA(s, OG_FMA(square, OG_POLYNOMIAL(log)(square), half_square),
                          OG_FMA(-OG_HALF * f, f, f - lead));
    OG_REAL whole = parts.exponent * of_two, high = OG_FMA(lead, of_e, whole);
    OG_REAL low = OG_FMA(lead, of_e_low, OG_FMA(lead, of_e, whole - high));
    low = OG_FMA(parts.exponent, of_two_low, OG_FMA(rest, of_e, low));
    return OG_TYPED(og_log_special)(high + low, x);
}

/* |x| = 8^n t. A guess at t^(-1/3) gives the root, and the slope for one step of Newton's. */
OG_INLINE OG_REAL OG_TYPED(og_cbrt)(OG_REAL x) {
    const OG_REAL third = (OG_REAL)1 / 3, rounder = OG_ROUNDER + OG_BIAS;
    OG_REAL a = OG_ABS(x);
    OG_TYPED(og_log_parts) parts = OG_TYPED(og_log_split)(a);
    OG_REAL rounded = OG_FMA(parts.exponent, third, rounder);
    /* `left` is -1, 0 or 1, and the two parabolas in it give 2^left and 2^(-left / 3). */
    OG_REAL left = OG_FMA(rounded - rounder, -3, parts.exponent);
    OG_REAL t = parts.significand * OG_FMA(left, OG_FMA(left, (OG_REAL)0.25, (OG_REAL)0.75), 1);
    OG_REAL guess = OG_POLYNOMIAL(cbrt)(parts.significand) *
                    OG_FMA(left, OG_FMA(left, (OG_REAL)0.026810788, (OG_REAL)-0.233110262), 1);
#if OG_FRACTION_BITS == 52
    OG_REAL miss = OG_FMA(-t * guess, guess * guess, 1);
    guess = OG_FMA(guess * miss, OG_FMA(miss, 2.0 / 9, third), guess);
#endif
    OG_REAL slope = guess * guess, root = t * slope, square = root * root;
    OG_REAL shortfall = OG_FMA(-OG_FMA(root, root, -square), root, OG_FMA(-square, root, t));
    root = OG_FMA(shortfall * third, slope, root);
    root *= OG_FROM_BITS(OG_BITS(rounded) << OG_FRACTION_BITS);
    return OG_TYPED(og_add_sign)(OG_CHOOSE((a > 0) & (a < OG_INFINITY), root, a), x);
}

/* The scale keeps the larger square normal. An infinity wins over a NaN. */
OG_INLINE OG_REAL OG_TYPED(og_hypot)(OG_REAL x, OG_REAL y) {
    const OG_REAL up = OG_BY_TYPE(0x1p86, 0x1p600), edge = OG_BY_TYPE(0x1p40, 0x1p400);
    OG_REAL a = OG_ABS(x), b = OG_ABS(y);
    OG_REAL longer = OG_CHOOSE(a < b, b, a), shorter = OG_CHOOSE(a < b, a, b);
    OG_REAL scale = OG_CHOOSE(longer > edge, 1 / up, OG_CHOOSE(longer < 1 / edge, up, 1));
    longer *= scale, shorter *= scale;
    OG_REAL length = OG_SQRT(OG_FMA(longer, longer, shorter * shorter));
    length *= OG_FROM_BITS(2 * OG_BITS(1) - OG_BITS(scale));
    return OG_CHOOSE((a == OG_INFINITY) | (b == OG_INFINITY), OG_INFINITY, length);
}

OG_INLINE OG_REAL OG_TYPED(og_nextafter)(OG_REAL x, OG_REAL towards) {
    OG_REAL next = OG_FROM_BITS(OG_BITS(x) + ((OG_MASK(x < towards) ^ OG_MASK(x > 0)) | 1));
    next = OG_CHOOSE(x == 0, OG_TYPED(og_add_sign)(OG_FROM_BITS(1), towards), next);
    next = OG_CHOOSE(x == towards, towards, next);
    return OG_FROM_BITS(OG_BITS(next) | OG_MASK(x != x) | OG_MASK(towards != towards));
}
