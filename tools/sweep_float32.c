/* The loops of sweep_float32.py. */
#include <math.h>

#include "og_further.h"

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
    return fmaf(fabsf(x) > 40 ? -40 : -fabsf(x), og_normal_tail_float32(x), x < 0 ? -0.0f : x);
}

OG_INLINE float og_gelu_tanh_float32(float x) {
    float slope = fmaf(x * x, -0.1029432395800235f, -2.3022081981443248f);
    float unit = x < -7 ? 0x1.00001p-100f : 1;
    return (x < -40 ? -40 : x) * unit / (unit + og_exp2_float32(fmaf(x, slope, x < -7 ? -100 : 0)));
}

static double sigmoid(double x) { return 1 / (1 + exp(-x)); }
static double softplus(double x) { return x > 100 ? x : log1p(exp(x)); }
static double normal_tail(double x) { return 0.5 * erfc(fabs(x) * M_SQRT1_2); }
static double gelu(double x) { return x < -40 ? 0 : 0.5 * x * erfc(-x * M_SQRT1_2); }

static double gelu_tanh(double x) {
    return x < -40 ? 0 : x * sigmoid(sqrt(8 / M_PI) * (x + 0.044715 * x * x * x));
}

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
    /* A coarser run can hold a whole wave of a sine, or poles of lgamma. */
    int is_wavy = reference == sin || reference == cos || reference == tan || reference == lgamma;
    int is_coarse = is_wavy && fabsf(x[0]) > 1024;
    if ((bend < 0.001 && !is_coarse) || (isnan(first) && isnan(last)))
        for (int i = 0; i < RUN; i++) expected[i] = first + i * slope;
    else
        for (int i = 0; i < RUN; i++) expected[i] = capped(reference(x[i]));
}

/* The reciprocal of 2^-23 of v, or of a subnormal's spacing. */
OG_INLINE double per_epsilon(double v) {
    return 0x1p23 / (fabs(v) > 0x1p-126 ? fabs(v) : 0x1p-126);
}

OG_INLINE double error_in_units(float got, double expected, double per_unit) {
    double error = fabs(capped(got) - expected) * per_unit;
    return error == error ? error : ((got != got) & (expected != expected)) ? 0 : INFINITY;
}

#define MEASURE(title, name, per_unit)                                                \
    double sweep_##title(uint32_t stride, float *worst_argument) {                    \
        double worst = 0, expected[RUN], errors[RUN];                                 \
        float x[RUN], got[RUN];                                                       \
        for (uint64_t start = 0; start >> 32 == 0; start += (uint64_t)stride * RUN) { \
            for (uint32_t i = 0; i < RUN; i++)                                        \
                x[i] = og_float32_from_bits((uint32_t)start + i);                     \
            for (int i = 0; i < RUN; i++) got[i] = og_##name##_float32(x[i]);         \
            fill_expected(name, x, expected);                                         \
            int64_t worse = 0;                                                        \
            for (int i = 0; i < RUN; i++) {                                           \
                errors[i] = error_in_units(got[i], expected[i], per_unit);            \
                worse += errors[i] > worst;                                           \
            }                                                                         \
            for (int i = 0; worse && i < RUN; i++)                                    \
                if (errors[i] > worst) worst = errors[i], *worst_argument = x[i];     \
        }                                                                             \
        return worst;                                                                 \
    }

/* `magnitude` is the array at whose values an ULP is measured. */
#define SWEEP(name, magnitude) MEASURE(name, name, per_ulp(magnitude[i]))
#define SWEEP_RELATIVE(name) MEASURE(name##_relative, name, per_epsilon(expected[i]))

SWEEP(exp, expected)
SWEEP(exp2, expected)
SWEEP(expm1, expected)
SWEEP(log, expected)
SWEEP(log2, expected)
SWEEP(log1p, expected)
SWEEP(tanh, expected)
SWEEP(erf, expected)
SWEEP(erfc, expected)
SWEEP(sin, expected)
SWEEP(cos, expected)
SWEEP(tan, expected)
SWEEP(asin, expected)
SWEEP(acos, expected)
SWEEP(atan, expected)
SWEEP(sinh, expected)
SWEEP(cosh, expected)
SWEEP(asinh, expected)
SWEEP(acosh, expected)
SWEEP(atanh, expected)
SWEEP(log10, expected)
SWEEP(cbrt, expected)
MEASURE(lgamma, lgamma, per_ulp(x[i] < 0 && fabs(expected[i]) < 1 ? 1 : expected[i]))
SWEEP(sigmoid, expected)
SWEEP(softplus, expected)
SWEEP(gelu, x)
SWEEP(gelu_tanh, x)
MEASURE(normal_tail, normal_tail, per_ulp(0.5))
SWEEP_RELATIVE(gelu)
SWEEP_RELATIVE(gelu_tanh)
SWEEP_RELATIVE(normal_tail)
