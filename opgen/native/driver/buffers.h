/* Memory for large results and scratch. Freed blocks are kept, up to a cap, because the page
 * faults of a fresh block can cost more than the kernel that fills it.
 *
 * Any thread may call these. The first four functions are a NumPy allocator, whose context is a
 * number from 0 to 3: the result's turn among those of its call. */
#ifndef OG_BUFFERS_H
#define OG_BUFFERS_H

#include "og_base.h"

/* Below this, malloc does as well. */
#define OG_POOLED_BYTES (128 << 10)

void *og_buffer_take(void *turn, size_t bytes); /* 64-byte aligned; NULL if there is no memory */
void *og_buffer_take_zeroed(void *turn, size_t count, size_t size);
void *og_buffer_resize(void *turn, void *data, size_t bytes);
void og_buffer_give(void *unused, void *data, size_t bytes);

/* Whether a block's pages were in use before. */
int og_buffer_is_reused(const void *data);

void og_buffers_set_cap(size_t bytes);
size_t og_buffers_release(void); /* returns the bytes given back to the system */

#endif
