/* Branch-free elementary functions that vectorise, with the special values of C99 Annex F.

   og_<name>_float32 and og_<name>_float64    Error below, in ULP
   pow, and og_pow_sum_float64                1, so representable results are exact
   exp                                        1
   log1p                                      1.25
   exp2, expm1, log, log2, tanh, erf          2
   erfc                                       4
   normal_tail                                2 at 1/2; 2^-17 (float64: 2^-42) of a normal result

   exp2 of a whole number and log2 of a power of two are exact. Only IEEE operations are used, so
   every ISA gives the same bits. All else in these headers is private. */
#ifndef OG_MATHS_H
#define OG_MATHS_H

#include "og_base.h"
#include "og_maths_polynomials.h"

#define OG_REAL float
#define OG_WORD uint32_t
#define OG_TYPED(name) name##_float32
#define OG_BY_TYPE(float32, float64) ((float)(float32))
#define OG_FRACTION_BITS 23
#define OG_BIAS 127
#define OG_FMA __builtin_fmaf
#define OG_ABS __builtin_fabsf
#define OG_FROM_BITS og_float32_from_bits
#include "og_maths_generic.h"

#define OG_REAL double
#define OG_WORD uint64_t
#define OG_TYPED(name) name##_float64
#define OG_BY_TYPE(float32, float64) ((double)(float64))
#define OG_FRACTION_BITS 52
#define OG_BIAS 1023
#define OG_FMA __builtin_fma
#define OG_ABS __builtin_fabs
#define OG_FROM_BITS og_float64_from_bits
#include "og_maths_generic.h"

#include "og_maths_pow.h"

#endif
