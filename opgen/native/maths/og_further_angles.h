/* Trigonometric functions and their inverses, for og_each_real.h. Part of og_further.h. */

/* |x| = quadrant pi/2 + high + low. Only the two lowest bits of `quadrant` count. */
typedef struct {
    OG_REAL high, low;
    OG_WORD quadrant;
} OG_TYPED(og_angle);

/* For an x that is not huge. The first step is exact, and so is the second where much cancels. */
OG_INLINE OG_TYPED(og_angle) OG_TYPED(og_angle_of)(OG_REAL x) {
    const OG_REAL half_pi_lowest = OG_BY_TYPE(-0x1.ee59dap-50, -0x1.f1976b7ed8fbcp-110);
    OG_REAL a = OG_ABS(x), rounded = OG_FMA(a, (OG_REAL)0x1.45f306dc9c883p-1, OG_ROUNDER);
    OG_REAL n = rounded - OG_ROUNDER;
    OG_REAL high = OG_FMA(n, -OG_HALF_PI_LOW, OG_FMA(n, -OG_HALF_PI, a));
    return (OG_TYPED(og_angle)){high, n * -half_pi_lowest, OG_BITS(rounded)};
}

/* The sine of the angle and some more quarter turns. `low` is too small to change a cosine. */
OG_INLINE OG_REAL OG_TYPED(og_turned_sine)(OG_TYPED(og_angle) angle, OG_WORD more) {
    OG_REAL r = angle.high, square = r * r;
    OG_REAL sine = r + OG_FMA(square * r, OG_POLYNOMIAL(sin)(square), angle.low);
    OG_REAL cosine = OG_FMA(square, OG_POLYNOMIAL(cos)(square), 1);
    OG_WORD quadrant = angle.quadrant + more, odd = -(quadrant & 1);
    OG_WORD chosen = (OG_BITS(cosine) & odd) | (OG_BITS(sine) & ~odd);
    return OG_FROM_BITS(chosen ^ quadrant >> 1 << OG_SIGN_SHIFT);
}

/* These take the angle of x, and x for its sign. */
OG_INLINE OG_REAL OG_TYPED(og_sin_of)(OG_TYPED(og_angle) angle, OG_REAL x) {
    return OG_TYPED(og_add_sign)(OG_TYPED(og_turned_sine)(angle, 0), x);
}

OG_INLINE OG_REAL OG_TYPED(og_cos_of)(OG_TYPED(og_angle) angle, OG_REAL x) {
    (void)x;
    return OG_TYPED(og_turned_sine)(angle, 1);
}

OG_INLINE OG_REAL OG_TYPED(og_tan_of)(OG_TYPED(og_angle) angle, OG_REAL x) {
    return OG_TYPED(og_sin_of)(angle, x) / OG_TYPED(og_cos_of)(angle, x);
}

/* ---- Inverses ---- */

/* Above 1/2, acos(a) = 2 asin(sqrt((1 - a) / 2)). */
OG_INLINE OG_REAL OG_TYPED(og_asin)(OG_REAL x) {
    OG_REAL a = OG_ABS(x);
    _Bool far = a > OG_HALF;
    OG_REAL square = OG_CHOOSE(far, OG_FMA(a, -OG_HALF, OG_HALF), a * a);
    OG_REAL v = OG_CHOOSE(far, OG_SQRT(square), a), low = OG_CHOOSE(far, -OG_HALF_PI_LOW / 2, 0);
    OG_REAL arc = v + OG_FMA(v * square, OG_POLYNOMIAL(asin)(square), low);
    return OG_TYPED(og_add_sign)(OG_CHOOSE(far, OG_FMA(arc, -2, OG_HALF_PI), arc), x);
}

OG_INLINE OG_REAL OG_TYPED(og_acos)(OG_REAL x) {
    OG_REAL a = OG_ABS(x);
    _Bool far = a > OG_HALF, is_small = x > OG_HALF;
    OG_REAL square = OG_CHOOSE(far, OG_FMA(a, -OG_HALF, OG_HALF), a * a);
    OG_REAL v = OG_CHOOSE(far, OG_SQRT(square), x), low = OG_CHOOSE(is_small, 0, -OG_HALF_PI_LOW);
    OG_REAL arc = v + OG_FMA(v * square, OG_POLYNOMIAL(asin)(square), low);
    arc = OG_CHOOSE(is_small, arc, OG_HALF_PI - arc);
    return OG_CHOOSE(far, arc + arc, arc);
}

/* quarters pi/2 + atan(v), for |v| <= 1. */
OG_INLINE OG_REAL OG_TYPED(og_turned_atan)(OG_REAL v, OG_REAL quarters) {
    OG_REAL square = v * v;
    OG_REAL arc = v + OG_FMA(v * square, OG_POLYNOMIAL(atan)(square), quarters * OG_HALF_PI_LOW);
    return OG_FMA(quarters, OG_HALF_PI, arc);
}

OG_INLINE OG_REAL OG_TYPED(og_atan)(OG_REAL x) {
    OG_REAL a = OG_ABS(x);
    OG_REAL arc = OG_TYPED(og_turned_atan)(OG_CHOOSE(a > 1, -1 / a, a), OG_CHOOSE(a > 1, 1, 0));
    return OG_TYPED(og_add_sign)(arc, x);
}

OG_INLINE OG_REAL OG_TYPED(og_atan2)(OG_REAL y, OG_REAL x) {
    OG_REAL rise = OG_ABS(y), run = OG_ABS(x);
    _Bool steep = rise > run;
    OG_REAL ratio = OG_CHOOSE(steep, -run, rise) / OG_CHOOSE(steep, rise, run);
    ratio = OG_CHOOSE(rise == run, OG_CHOOSE(run == 0, 0, 1), ratio); /* two zeros or infinities */
    OG_REAL quarters = OG_CHOOSE(steep, 1, 1 - OG_TYPED(og_add_sign)(1, x));
    OG_REAL arc = OG_TYPED(og_turned_atan)(OG_TYPED(og_add_sign)(ratio, x), quarters);
    return OG_TYPED(og_add_sign)(arc, y);
}
