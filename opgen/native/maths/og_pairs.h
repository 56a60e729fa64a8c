/* Arithmetic on numbers held as high + low, where high is the nearest float64.

   og_pair_<name>_float64 gives a result's high part, and og_pair_<name>_low_float64 its low part.
   A sum of two inputs is rounded only once; products and quotients keep about 100 bits. */
#ifndef OG_PAIRS_H
#define OG_PAIRS_H

#include "og_arithmetic.h"

typedef struct {
    double high, low;
} og_pair;

OG_INLINE og_pair og_two_sum(double a, double b) {
    double total = a + b, taken = total - a;
    return (og_pair){total, (a - (total - taken)) + (b - taken)};
}

/* An error is NaN or inf beside a result that is not finite, and a zero may lose a sign. */
OG_INLINE _Bool og_error_counts(double error) {
    return (__builtin_fabs(error) > 0) & (__builtin_fabs(error) < OG_INF);
}

/* An inexact value's odd neighbour, which no later rounding takes for a tie. */
OG_INLINE double og_pair_to_odd_float64(double high, double low) {
    uint64_t word = og_bits_float64(high), inward = word - ((word ^ og_bits_float64(low)) >> 63);
    _Bool moves = og_error_counts(low) & (__builtin_fabs(high) < OG_INF);
    return og_select_float64(moves, og_float64_from_bits(inward | 1), high);
}

OG_INLINE og_pair og_pair_join(double high, double error) {
    og_pair sum = og_two_sum(high, error);
    return (og_pair){og_select_float64(og_error_counts(error), sum.high, high),
                     og_select_float64(og_error_counts(sum.low), sum.low, 0)};
}

OG_INLINE og_pair og_pair_add(double a, double a_low, double b, double b_low) {
    og_pair sum = og_two_sum(a, b), rest = og_two_sum(sum.low, a_low + b_low);
    return og_pair_join(sum.high, og_pair_to_odd_float64(rest.high, rest.low));
}

OG_INLINE og_pair og_pair_multiply(double a, double a_low, double b, double b_low) {
    double product = a * b, error = __builtin_fma(a_low, b, __builtin_fma(a, b, -product));
    return og_pair_join(product, __builtin_fma(b_low, a, error));
}

/* A tiny quotient is found 2^200 times too large, since its error would underflow. If scaling back
   meets a tie between subnormals, the low part settles it. */
OG_INLINE og_pair og_pair_divide(double a, double a_low, double b, double b_low) {
    _Bool is_tiny = __builtin_fabs(a) * 0x1p900 < __builtin_fabs(b);
    double up = og_select_float64(is_tiny, 0x1p200, 1);
    double down = og_select_float64(is_tiny, 0x1p-200, 1);
    double ratio = a * up / b, rest = __builtin_fma(-ratio, b, a * up) + a_low * up;
    og_pair q = og_pair_join(ratio, __builtin_fma(-ratio, b_low, rest) / b);
    _Bool is_tie = (__builtin_fabs(q.high - q.high * down * up) == 0x1p-875) & (q.low != 0);
    double nudge = og_select_float64(is_tie, __builtin_copysign(0x1p-875, q.low), -0.0);
    return (og_pair){(q.high + nudge) * down, q.low * down};
}

#define OG_PAIR_PART(name, ending, part)                                                     \
    OG_INLINE double og_pair_##name##ending(double a, double a_low, double b, double b_low) { \
        return og_pair_##name(a, a_low, b, b_low).part;                                      \
    }
#define OG_PAIR_PARTS(name) OG_PAIR_PART(name, _float64, high) OG_PAIR_PART(name, _low_float64, low)

OG_PAIR_PARTS(add)
OG_PAIR_PARTS(multiply)
OG_PAIR_PARTS(divide)

OG_INLINE double og_pair_join_float64(double a, double b) { return og_pair_join(a, b).high; }
OG_INLINE double og_pair_join_low_float64(double a, double b) { return og_pair_join(a, b).low; }

#endif
