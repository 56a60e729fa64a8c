/* Includes the file that OG_GENERIC names twice, with macros that describe float32 and then
   float64. */

#ifndef OG_BITS
#define OG_BITS OG_TYPED(og_bits)
#define OG_POLYNOMIAL(name) OG_TYPED(og_##name##_polynomial)
#define OG_LIMITS OG_TYPED(og_maths_limits)
#define OG_CHOOSE OG_TYPED(og_maths_choose)
#define OG_MASK OG_TYPED(og_maths_mask)
#define OG_HALF ((OG_REAL)0.5)
#define OG_INFINITY ((OG_REAL)__builtin_inf())
#define OG_SIGN_SHIFT (8 * sizeof(OG_WORD) - 1)
#define OG_EXPONENT_UNIT ((OG_WORD)1 << OG_FRACTION_BITS)
#define OG_LOG2_E ((OG_REAL)0x1.71547652b82fep0)
#define OG_LN2 ((OG_REAL)0x1.62e42fefa39efp-1)
#define OG_LN2_LOW OG_BY_TYPE(-0x1.05c61p-29, 0x1.abc9e3b39803fp-56)

/* Adding this rounds to a whole number, and leaves that number in the low bits of the sum. */
#define OG_ROUNDER OG_BY_TYPE(0x1.8p23, 0x1.8p52)
#define OG_SCALE_ROUNDER (OG_ROUNDER + 2 * OG_BIAS)
#endif

#define OG_REAL float
#define OG_WORD uint32_t
#define OG_TYPED(name) name##_float32
#define OG_BY_TYPE(float32, float64) ((float)(float32))
#define OG_FRACTION_BITS 23
#define OG_BIAS 127
#define OG_FMA __builtin_fmaf
#define OG_ABS __builtin_fabsf
#define OG_FROM_BITS og_float32_from_bits
#include OG_GENERIC
#undef OG_REAL
#undef OG_WORD
#undef OG_TYPED
#undef OG_BY_TYPE
#undef OG_FRACTION_BITS
#undef OG_BIAS
#undef OG_FMA
#undef OG_ABS
#undef OG_FROM_BITS

#define OG_REAL double
#define OG_WORD uint64_t
#define OG_TYPED(name) name##_float64
#define OG_BY_TYPE(float32, float64) ((double)(float64))
#define OG_FRACTION_BITS 52
#define OG_BIAS 1023
#define OG_FMA __builtin_fma
#define OG_ABS __builtin_fabs
#define OG_FROM_BITS og_float64_from_bits
#include OG_GENERIC
#undef OG_REAL
#undef OG_WORD
#undef OG_TYPED
#undef OG_BY_TYPE
#undef OG_FRACTION_BITS
#undef OG_BIAS
#undef OG_FMA
#undef OG_ABS
#undef OG_FROM_BITS

#undef OG_GENERIC
