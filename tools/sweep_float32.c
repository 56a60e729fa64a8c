/* The loops of sweep_float32.py. */
#include <math.h>

#include "og_maths.h"

/* Consecutive bit patterns, so a run lies within one binade and is evenly spaced. */
enum { RUN = 128 };

OG_INLINE float og_sigmoid_float32(float x) {
    float e = og_exp_float32(-fabsf(x));
    return (x < 0 ? e : 1) / (1 + e);
}

OG_INLINE float og_softplus_float32(float x) {
    return (x > 0 ? x : 0) + og_log1p_float32(og_exp_float32(-fabsf(x)));
}

OG_INLINE float og_gelu_float32(float x) {
    return 0.5f * x * (1 + og_erf_float32(x * (float)M_SQRT1_2));
}

static double sigmoid(double x) { return 1 / (1 + exp(-x)); }
static double softplus(double x) { return x > 100 ? x : log1p(exp(x)); }
static double gelu(double x) { return 0.5 * x * erfc(-x * M_SQRT1_2); }

/* Infinity counts as the float after the largest. */
OG_INLINE double capped(double v) { return fabs(v) > 0x1p128 ? copysign(0x1p128, v) : v; }

/* The reciprocal of float32's spacing at v. */
OG_INLINE double per_ulp(double v) {
    v = fabs(v) > 0x1p-126 ? fabs(v) : 0x1p-126;
    v = v < 0x1p127 ? v : 0x1p127;
    return og_float64_from_bits((1023 + 1023 + 23 - (og_bits_float64(v) >> 52)) << 52);
}

/* The C library takes ten times as long as the code under test. Where three calls show it to be
   straight within 1/1000 ULP over a run, the line stands in for it. */
static void fill_expected(double (*reference)(double), const float *x, double *expected) {
    double first = capped(reference(x[0])), last = capped(reference(x[RUN - 1]));
    double middle = capped(reference(x[RUN / 2])), slope = (last - first) / (RUN - 1);
    double bend = fabs(first + RUN / 2 * slope - middle) * per_ulp(fmin(fabs(first), fabs(last)));
    if (bend < 0.001 || (isnan(first) && isnan(last)))
        for (int i = 0; i < RUN; i++) expected[i] = first + i * slope;
    else
        for (int i = 0; i < RUN; i++) expected[i] = capped(reference(x[i]));
}

OG_INLINE double error_in_ulp(float got, double expected, double magnitude) {
    double error = fabs(capped(got) - expected) * per_ulp(magnitude);
    return error == error ? error : ((got != got) & (expected != expected)) ? 0 : INFINITY;
}

/* `magnitude` is the array at whose values an ULP is measured. */
#define SWEEP(name, magnitude)                                                        \
    double sweep_##name(uint32_t stride, float *worst_argument) {                     \
        double worst = 0, expected[RUN], errors[RUN];                                 \
        float x[RUN], got[RUN];                                                       \
        for (uint64_t start = 0; start >> 32 == 0; start += (uint64_t)stride * RUN) { \
            for (uint32_t i = 0; i < RUN; i++)                                        \
                x[i] = og_float32_from_bits((uint32_t)start + i);                     \
            for (int i = 0; i < RUN; i++) got[i] = og_##name##_float32(x[i]);         \
            fill_expected(name, x, expected);                                         \
            int64_t worse = 0;                                                        \
            for (int i = 0; i < RUN; i++) {                                           \
                errors[i] = error_in_ulp(got[i], expected[i], magnitude[i]);          \
                worse += errors[i] > worst;                                           \
            }                                                                         \
            for (int i = 0; worse && i < RUN; i++)                                    \
                if (errors[i] > worst) worst = errors[i], *worst_argument = x[i];     \
        }                                                                             \
        return worst;                                                                 \
    }

SWEEP(exp, expected)
SWEEP(exp2, expected)
SWEEP(expm1, expected)
SWEEP(log, expected)
SWEEP(log2, expected)
SWEEP(log1p, expected)
SWEEP(tanh, expected)
SWEEP(erf, expected)
SWEEP(erfc, expected)
SWEEP(sigmoid, expected)
SWEEP(softplus, expected)
SWEEP(gelu, x)
