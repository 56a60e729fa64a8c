/* Memory for large results and scratch. Freed blocks are kept, up to a cap, because the page
 * faults of a fresh block can cost more than the kernel that fills it.
 *
 * Any thread may call these. The first four functions are a NumPy allocator, whose context is a
 * turn: a number below OG_TURNS. */
#ifndef OG_BUFFERS_H
#define OG_BUFFERS_H

#include "og_base.h"

/* Below this, malloc does as well. */
#define OG_POOLED_BYTES (128 << 10)

/* The CPU takes a load and a recent store for one address if they have the same place in a page.
   So a result starts far from where NumPy's own arrays do, at one of several places. */
#define OG_TURNS 8
#define OG_PLACE_IN_PAGE(turn) (2048 - 256 * (turn))

void *og_buffer_take(void *turn, size_t bytes); /* 64-byte aligned; NULL if there is no memory */
void *og_buffer_take_zeroed(void *turn, size_t count, size_t size);
void *og_buffer_resize(void *turn, void *data, size_t bytes);
void og_buffer_give(void *unused, void *data, size_t bytes);

/* Whether a block's pages were in use before. */
int og_buffer_is_reused(const void *data);

void og_buffers_set_cap(size_t bytes);
size_t og_buffers_release(void); /* returns the bytes given back to the system */

#endif
