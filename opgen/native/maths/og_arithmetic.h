/* The primitives that need no polynomial. Each is total and branch-free. */
#ifndef OG_ARITHMETIC_H
#define OG_ARITHMETIC_H

#include "og_cast.h"
#include "og_maths.h"

#define OG_INF (__builtin_inf())
#define OG_NAN (__builtin_nan(""))

#define OG_ORDERED(T)                                                                   \
    OG_INLINE og_##T og_select_##T(og_bool c, og_##T a, og_##T b) { return c ? a : b; } \
    OG_INLINE og_##T og_min_##T(og_##T a, og_##T b) { return a < b ? a : b; }           \
    OG_INLINE og_##T og_max_##T(og_##T a, og_##T b) { return a > b ? a : b; }           \
    OG_INLINE og_##T og_abs_##T(og_##T a) { return a > 0 ? a : a < 1 && OG_IS_SIGNED(T) ? -a : a; }

#define OG_IS_SIGNED(T) ((og_##T) - 1 < 1)

/* A count outside 0 to bits - 1 shifts everything out. */
#define OG_SHIFTS(T, U)                                                          \
    OG_INLINE og_##T og_shift_left_##T(og_##T a, og_##T n) {                     \
        return (U)n < 8 * sizeof(U) ? (U)a << (n & (8 * sizeof(U) - 1)) : 0;     \
    }                                                                            \
    OG_INLINE og_##T og_shift_right_##T(og_##T a, og_##T n) {                    \
        og_##T shifted = a >> ((U)n < 8 * sizeof(U) ? (U)n : 8 * sizeof(U) - 1); \
        return OG_IS_SIGNED(T) || (U)n < 8 * sizeof(U) ? shifted : 0;            \
    }

#define OG_INTEGER(T, U) \
    OG_ORDERED(T)        \
    OG_SHIFTS(T, U)

OG_ORDERED(bool)
OG_INTEGER(int8, uint8_t)
OG_INTEGER(uint8, uint8_t)
OG_INTEGER(int16, uint16_t)
OG_INTEGER(uint16, uint16_t)
OG_INTEGER(int32, uint32_t)
OG_INTEGER(uint32, uint32_t)
OG_INTEGER(int64, uint64_t)
OG_INTEGER(uint64, uint64_t)

/* x86's minimum gives its second operand for a NaN or two zeros. Taking both orders and joining
   their bits keeps any NaN, and gives -0 if either zero is. */
#if defined(__x86_64__)
#define OG_FLOAT_MIN(T, a, b) \
    og_##T##_from_bits(og_bits_##T(a < b ? a : b) | og_bits_##T(b < a ? b : a))
#else
#define OG_FLOAT_MIN(T, a, b)                                    \
    og_##T##_from_bits(og_bits_##T(og_select_##T(b < a, b, a)) | \
                       og_bits_##T(og_select_##T(a < b, a, b)))
#endif

#define OG_REAL_PRIMITIVES(T, f, Signed)                                                         \
    OG_INLINE og_##T og_select_##T(og_bool c, og_##T a, og_##T b) {                              \
        return og_maths_choose_##T(c, a, b);                                                     \
    }                                                                                            \
    OG_INLINE og_##T og_min_##T(og_##T a, og_##T b) { return OG_FLOAT_MIN(T, a, b); }            \
    OG_INLINE og_##T og_max_##T(og_##T a, og_##T b) { return -og_min_##T(-a, -b); }              \
    OG_INLINE og_##T og_abs_##T(og_##T a) { return __builtin_fabs##f(a); }                       \
    OG_INLINE og_##T og_sqrt_##T(og_##T a) { return __builtin_sqrt##f(a); }                      \
    OG_INLINE og_##T og_fma_##T(og_##T a, og_##T b, og_##T c) {                                  \
        return __builtin_fma##f(a, b, c);                                                        \
    }                                                                                            \
    OG_INLINE og_##T og_copysign_##T(og_##T a, og_##T b) { return __builtin_copysign##f(a, b); } \
    OG_INLINE og_##T og_floor_##T(og_##T a) { return og_whole_below_##T(a); }                    \
    OG_INLINE og_##T og_ceil_##T(og_##T a) { return og_whole_above_##T(a); }                     \
    OG_INLINE og_##T og_trunc_##T(og_##T a) { return og_whole_inward_##T(a); }                   \
    OG_INLINE og_##T og_rint_##T(og_##T a) { return og_whole_even_##T(a); }                      \
    OG_INLINE og_bool og_isnan_##T(og_##T a) { return a != a; }                                  \
    OG_INLINE og_bool og_isinf_##T(og_##T a) { return og_abs_##T(a) == (og_##T)OG_INF; }         \
    OG_INLINE og_bool og_signbit_##T(og_##T a) { return (Signed)og_bits_##T(a) < 0; }

OG_REAL_PRIMITIVES(float32, f, int32_t)
OG_REAL_PRIMITIVES(float64, , int64_t)

#if defined(__FMA__)
/* Weak, so that the compiler cannot know its value and make a subtraction of the product. */
__attribute__((weak)) double og_minus_one = -1;

OG_INLINE double og_less_by_fma_float64(double a, double b) {
    return __builtin_fma(b, og_minus_one, a);
}
#else
OG_INLINE double og_less_by_fma_float64(double a, double b) { return a - b; }
#endif

OG_INLINE double og_plus_exact_product_float64(double a, double b, double c) {
#if defined(__FMA__) || defined(__aarch64__)
    return __builtin_fma(b, c, a);
#else
    return a + b * c;
#endif
}

#endif
