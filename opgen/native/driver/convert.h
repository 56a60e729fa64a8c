/* Contiguous runs from any dtype to any other. */
#ifndef OG_CONVERT_H
#define OG_CONVERT_H

#include "og_base.h"

/* Converts `count` elements with the target's default rounding, not saturating. `from` and `to`
 * are OG_DTYPE_ codes. The runs are aligned for their elements and do not overlap. Any bool byte
 * other than 0 counts as 1. */
typedef void og_convert_function(int from, const void *source, int to, void *target, int64_t count);

og_convert_function og_convert_baseline, og_convert_x86_64_v3, og_convert_x86_64_v4,
    og_convert_aarch64;

#endif
