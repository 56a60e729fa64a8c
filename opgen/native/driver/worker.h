/* What one thread knows while it runs its part of a program. Private to the driver. */
#ifndef OG_WORKER_H
#define OG_WORKER_H

#include <string.h>

#include "staging.h"

typedef struct {
    const og_program *program;
    const og_strategy *strategy;
    char *const *data;
    uint64_t uncached;
    const og_value *call;
    char *workspace;
    og_team *team;
} run;

/* Rows that are worked on together, with what is carried from pass to pass. */
typedef struct {
    int64_t first, rows;
    og_lanes *state;
    char *kept;
} batch;

typedef struct {
    const run *run;
    int number;
    og_lanes *totals, *partial;
    og_stage stage;
    og_tile tile;
} worker;

OG_INLINE void start_worker(worker *w, const run *r, int number) {
    const og_strategy *s = r->strategy;
    const og_program *program = r->program;
    char *own = r->workspace + number * s->worker_bytes;
    w->run = r;
    w->number = number;
    w->totals = (og_lanes *)own;
    w->partial = (og_lanes *)(own + s->totals_bytes);
    w->stage.program = program;
    w->stage.spaces[OG_ROWS] = program->spaces[OG_ROWS];
    w->stage.spaces[OG_INNER] = program->spaces[OG_INNER];
    w->stage.data = r->data;
    w->stage.buffers = own + s->totals_bytes + s->partial_bytes;
    w->stage.buffer_bytes = s->buffer_bytes;
    w->stage.capacity = s->capacity;
    w->stage.end = s->inner;
    for (int i = 0; i < program->inputs; i++) w->stage.held[i] = (og_held){0};
    w->tile.along = s->along;
    w->tile.call = r->call;
    w->tile.row_slots = program->row_slots;
}

OG_INLINE void stop_worker(const worker *w) {
#if defined(__x86_64__)
    if (w->run->uncached) __builtin_ia32_sfence();
#endif
}

OG_INLINE int64_t groups_of(const run *r, const batch *b) {
    return r->strategy->along ? 1 : og_pieces(b->rows, OG_LANES);
}

OG_INLINE void merge_groups(const run *r, const batch *b, const og_pass *pass, og_lanes *own,
                            int64_t own_slots, const og_lanes *other) {
    for (int64_t group = 0; group < groups_of(r, b); group++)
        pass->merge(own + group * own_slots, other + group * pass->total_slots, r->call);
}

OG_INLINE void copy_groups(const run *r, const batch *b, const og_pass *pass, og_lanes *own,
                           int64_t own_slots, const og_lanes *other) {
    for (int64_t group = 0; group < groups_of(r, b); group++)
        memcpy(own + group * own_slots, other + group * pass->total_slots,
               pass->total_slots * sizeof(og_lanes));
}

/* Takes one chunk of each row through a pass, and leaves its totals in `into`. */
void og_run_chunk(worker *w, const batch *b, const og_pass *pass, int64_t chunk, og_lanes *into,
                  int64_t into_slots);

/* For og_stream's `ahead`, once the input's stream points at the region. */
int64_t og_fetch_distance(const worker *w, const og_pass *pass, int input, const og_region *region);

/* Fills a table with the kernel's result for every code, and makes a pass that reads it. Returns
 * non-zero if it was interrupted. */
int og_tabulate(const run *r, og_pass *pass, og_value *call);

#endif
