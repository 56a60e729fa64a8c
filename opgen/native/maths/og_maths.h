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

#define OG_GENERIC "og_maths_generic.h"
#include "og_each_real.h"

#include "og_maths_pow.h"

#endif
