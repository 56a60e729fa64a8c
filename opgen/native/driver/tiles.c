/* Runs one pass over one chunk of a batch, a tile at a time, along the rows or across them. */
#include "worker.h"

#define SLOW_COST 20 /* that of an exponential */

OG_INLINE void point_at_scratch(worker *w, const batch *b, const og_region *region) {
    const og_program *program = w->run->program;
    const og_strategy *s = w->run->strategy;
    int64_t length = s->along ? og_padded(s->inner) : s->inner, index = region->start[OG_INNER];
    char *base = b->kept;
    for (int k = 0; k < program->kept; k++) {
        og_stream *stream = &w->tile.streams[program->inputs + program->outputs + k];
        int64_t size = program->kept_sizes[k], block = OG_LANES * size;
        int64_t row = region->start[OG_ROWS] - b->first;
        if (s->along) *stream = (og_stream){base + index * size, length * size, block};
        else
            *stream = (og_stream){base + row * length * size + index * block, length * block,
                                  block * region->spacing};
        base += s->batch * length * size;
    }
}

OG_INLINE og_pass_function *function_of(const worker *w, const og_pass *pass) {
    return w->run->strategy->keeps || !pass->rerun ? pass->run : pass->rerun;
}

/* A load waits for any recent store with the same place in a page, and longest for one that goes
   past the cache. That stalls a slow kernel, whose blocks must overlap. */
static int is_trailed(const og_stream *streams, uint64_t reads, const og_stream *output) {
    for (; reads; reads &= reads - 1) {
        const og_stream *input = &streams[__builtin_ctzll(reads)];
        uintptr_t lead = ((uintptr_t)output->data - (uintptr_t)input->data) % 4096;
        if (lead && lead < 256 && input->block_step == output->block_step) return 1;
    }
    return 0;
}

/* One call of the kernel. The caller has set the tile's state and counts. */
static void run_tile(worker *w, const batch *b, const og_pass *pass, const og_region *region) {
    const og_program *program = w->run->program;
    og_pass_function *function = function_of(w, pass);
    og_stream *streams = w->tile.streams;
    uint64_t reads = function == pass->run ? pass->reads : pass->rereads;
    for (uint64_t left = reads; left; left &= left - 1) {
        int i = __builtin_ctzll(left);
        og_stage_input(&w->stage, i, region, &streams[i]);
        streams[i].ahead = w->run->strategy->fetches ? og_fetch_distance(w, pass, i, region) : 0;
    }
    uint64_t staged = 0;
    for (int i = program->inputs; !pass->continues && i < program->inputs + program->outputs; i++) {
        og_stream *stream = &streams[i];
        staged |= (uint64_t)og_stage_output(&w->stage, i, region, stream) << i;
        /* Across the rows, a line that a block fills only in part would go out in pieces. */
        uintptr_t steps = (uintptr_t)stream->data | stream->group_step | stream->block_step;
        int is_aligned = steps % (w->tile.along ? 16 : 64) == 0;
        stream->uncached = (w->run->uncached & ~staged) >> i & is_aligned;
        if (stream->uncached && program->cost >= SLOW_COST)
            stream->uncached = !is_trailed(streams, reads, stream);
    }
    if (program->kept && w->run->strategy->keeps) point_at_scratch(w, b, region);
    w->tile.index = region->start[OG_INNER];
    function(&w->tile);
    for (; staged; staged &= staged - 1)
        og_flush_output(&w->stage, __builtin_ctzll(staged), region);
}

/* Gives accumulators their starting values, and takes no element. */
static void run_nothing(worker *w, const og_pass *pass, int64_t index) {
    w->tile.blocks = 0;
    w->tile.index = index;
    function_of(w, pass)(&w->tile);
}

/* A padded block must leave its spare lanes' accumulators as they were. Until it has run, their
   values wait in the stack. */
static void run_padded_block(worker *w, const batch *b, const og_pass *pass,
                             const og_region *region) {
    const og_machine *machine = w->run->program->machine;
    int valid = w->tile.valid, slots = pass->total_slots;
    og_lanes before[slots * b->rows];
    for (int restoring = 0; restoring < 2; restoring++) {
        if (restoring) run_tile(w, b, pass, region);
        for (int slot = 0; slot < slots; slot++) {
            int size = pass->total_sizes[slot];
            og_grid live = {(char *)(w->totals + slot) + valid * size, slots * sizeof(og_lanes),
                            size};
            og_grid saved = {(char *)(before + slot), live.outer, size};
            machine->copy(restoring ? live : saved, restoring ? saved : live, b->rows,
                          OG_LANES - valid, size);
        }
    }
}

/* A short row's sums are taken in sequence. Each lane of its only block holds one element's part.
 */
static void fold_in_sequence(worker *w, const og_pass *pass, int64_t count, og_lanes *into) {
    for (int64_t lane = 0; lane < count; lane++) {
        og_lanes *filled = lane ? w->partial : into;
        for (int slot = 0; slot < pass->total_slots; slot++) {
            int size = pass->total_sizes[slot];
            og_fill_block((char *)(filled + slot), (char *)(w->totals + slot) + lane * size, size);
        }
        if (lane) pass->merge(into, filled, w->tile.call);
    }
}

static void chunk_along(worker *w, const batch *b, const og_pass *pass, int64_t start, int64_t end,
                        og_lanes *into) {
    og_tile *tile = &w->tile;
    og_region region = {{b->first, start}, {b->rows, 0}, 1, OG_INNER};
    int64_t whole = end - (end - start) % OG_LANES;
    tile->groups = b->rows;
    tile->fresh = 1;
    tile->valid = tile->index_step = OG_LANES;
    tile->row = b->state;
    tile->totals = w->totals;
    tile->total_slots = pass->total_slots;
    for (; region.start[OG_INNER] < whole; region.start[OG_INNER] += region.count[OG_INNER]) {
        region.count[OG_INNER] = og_least(w->run->strategy->width, whole - region.start[OG_INNER]);
        tile->blocks = region.count[OG_INNER] / OG_LANES;
        run_tile(w, b, pass, &region);
        tile->fresh = 0;
    }
    if (tile->fresh && (pass->total_slots || start == end)) {
        run_nothing(w, pass, start);
        tile->fresh = 0;
    }
    if (whole < end) {
        tile->valid = region.count[OG_INNER] = end - whole;
        tile->blocks = 1;
        (pass->total_slots ? run_padded_block : run_tile)(w, b, pass, &region);
    }
    int64_t inner = w->run->strategy->inner;
    if (pass->rounds && inner && inner <= OG_SHORT_ROW) fold_in_sequence(w, pass, inner, into);
    else if (pass->fold) pass->fold(w->totals, b->rows, into, tile->call);
}

/* Takes `count` elements, `spacing` apart, of every row of the batch. */
static void tile_across(worker *w, const batch *b, const og_pass *pass, int64_t index,
                        int64_t count, int64_t spacing, og_lanes *totals) {
    og_tile *tile = &w->tile;
    int64_t whole = b->rows / OG_LANES, rest = b->rows % OG_LANES;
    og_region region = {{b->first, index}, {whole * OG_LANES, count}, spacing, OG_ROWS};
    tile->blocks = count;
    tile->index_step = spacing;
    tile->row = b->state;
    tile->totals = totals;
    tile->groups = whole + (rest && !count);
    if (!count) return run_nothing(w, pass, index);
    if (whole) run_tile(w, b, pass, &region);
    if (!rest) return;
    region.start[OG_ROWS] += whole * OG_LANES;
    region.count[OG_ROWS] = rest;
    tile->groups = 1;
    tile->row += whole * tile->row_slots;
    tile->totals += whole * tile->total_slots;
    run_tile(w, b, pass, &region);
}

/* Each class of accumulators here stands for one lane of chunk_along, so the bits are the same. */
static void chunk_across(worker *w, const batch *b, const og_pass *pass, int64_t start, int64_t end,
                         og_lanes *into, int64_t into_slots) {
    const run *r = w->run;
    int classes = pass->rounds ? r->strategy->classes : 1;
    int64_t depth = classes > 1 && pass->sequential ? 1 : r->strategy->width;
    int64_t class_slots = groups_of(r, b) * pass->total_slots;
    og_lanes *totals = classes > 1 ? w->totals : into;
    w->tile.total_slots = classes > 1 ? pass->total_slots : into_slots;
    for (int64_t index = start; index < end; index += classes * depth) {
        w->tile.fresh = index == start;
        for (int k = 0; k < classes && (w->tile.fresh || index + k < end); k++) {
            int64_t count = og_least(depth, og_pieces(og_most(0, end - index - k), classes));
            tile_across(w, b, pass, index + k, count, classes, totals + k * class_slots);
        }
    }
    for (int width = classes / 2; width; width /= 2)
        for (int k = 0; k < width; k++)
            merge_groups(r, b, pass, totals + k * class_slots, pass->total_slots,
                         totals + (k + width) * class_slots);
    if (classes > 1) copy_groups(r, b, pass, into, into_slots, totals);
}

void og_run_chunk(worker *w, const batch *b, const og_pass *pass, int64_t chunk, og_lanes *into,
                  int64_t into_slots) {
    const og_strategy *s = w->run->strategy;
    int64_t start = chunk * s->chunk, end = og_least(start + s->chunk, s->inner);
    if (s->along) chunk_along(w, b, pass, start, end, into);
    else chunk_across(w, b, pass, start, end, into, into_slots);
}
