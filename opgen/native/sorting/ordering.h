/* Sorting, and the distinct values of an array.
 *
 * Dtypes: bool (any non-zero byte is true), the eight integers, float16, bfloat16, float32 and
 * float64. Arrays are contiguous, aligned and native-endian, and do not overlap; `x` is only read.
 * `workspace` is 64-byte aligned, need not be initialised, and has at least the size given for the
 * same arguments and team->threads. Results do not depend on the thread count or the ISA.
 *
 * After a cancellation (see team->cancelled), or if another thread changes `x` during the call,
 * the results are useless, but nothing outside the arrays is read or written.
 */
#ifndef OG_ORDERING_H
#define OG_ORDERING_H

#include "og_team.h"

/* Bytes of scratch; 0 for an empty input. */
int64_t og_sort_workspace(int dtype, int64_t rows, int64_t count, int threads);
int64_t og_distinct_workspace(int dtype, int64_t count, int want_inverse, int threads);

/* Sorts each row of `count` elements, stably in both directions. NaN is the largest value and -0
 * equals +0. `values` gets the elements bit for bit, and `indices` their places in the row. */
typedef void og_sort_rows_function(og_team *team, int dtype, const void *x, int64_t rows,
                                   int64_t count, int descending, void *values, int64_t *indices,
                                   void *workspace);

/* Writes the distinct values in ascending order and returns their number. The two zeros are one
 * value, given as +0, and true is given as 1. NaNs come last, bit for bit: each on its own in input
 * order, or with `equal_nan` the first for all. `values` and `counts` have room for `count`
 * elements, of which the rest is unspecified. `inverse` and `counts` may be NULL. */
typedef int64_t og_distinct_function(og_team *team, int dtype, const void *x, int64_t count,
                                     int equal_nan, void *values, int64_t *inverse, int64_t *counts,
                                     void *workspace);

#define OG_DECLARE_ORDERING(isa)                      \
    og_sort_rows_function OG_JOIN(og_sort_rows, isa); \
    og_distinct_function OG_JOIN(og_distinct, isa);

OG_DECLARE_ORDERING(baseline)
OG_DECLARE_ORDERING(x86_64_v3)
OG_DECLARE_ORDERING(x86_64_v4)
OG_DECLARE_ORDERING(aarch64)

#endif
