/* Runs a program: batches of rows, passes over each batch, chunks of a pass, tiles of a chunk. */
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
    for (int i = 0; i < program->inputs; i++) w->stage.held[i].source = NULL;
    w->tile.along = s->along;
    w->tile.call = r->call;
    w->tile.row_slots = program->row_slots;
}

OG_INLINE void stop_worker(const worker *w) {
#if defined(__x86_64__)
    if (w->run->uncached) __builtin_ia32_sfence();
#endif
}

OG_INLINE batch find_batch(const run *r, int64_t number, int area) {
    const og_strategy *s = r->strategy;
    char *own = r->workspace + s->threads * s->worker_bytes + area * s->batch_bytes;
    int64_t whole_runs = s->batches == s->batches_per_run ? 0 : number / s->batches_per_run;
    int64_t within = (number - whole_runs * s->batches_per_run) * s->batch;
    return (batch){whole_runs * s->run + within, og_least(s->batch, s->run - within),
                   (og_lanes *)own, own + s->row_bytes};
}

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

/* The first pass waits for memory, so it looks a little ahead. Later ones find their batch in the
   cache, and fetch the next one while they compute. */
static int64_t fetch_distance(const worker *w, const og_pass *pass, int input) {
    const og_program *program = w->run->program;
    const og_strategy *s = w->run->strategy;
    const og_operand *operand = &program->operands[input];
    if (!og_is_plain(operand) || operand->step[OG_INNER] != og_itemsize(operand->seen)) return 0;
    if (s->batch > 1 && !operand->step[OG_ROWS]) return 0;
    if (pass == program->passes || s->chunks > 1) return 2048;
    return s->batch * operand->step[OG_ROWS];
}

/* One call of the kernel. The caller has set the tile's state and counts. */
static void run_tile(worker *w, const batch *b, const og_pass *pass, const og_region *region) {
    const og_program *program = w->run->program;
    og_pass_function *function = function_of(w, pass);
    og_stream *streams = w->tile.streams;
    for (uint64_t reads = function == pass->run ? pass->reads : pass->rereads; reads;
         reads &= reads - 1) {
        int i = __builtin_ctzll(reads);
        og_stage_input(&w->stage, i, region, &streams[i]);
        streams[i].ahead = w->run->strategy->fetches ? fetch_distance(w, pass, i) : 0;
    }
    uint64_t staged = 0;
    int is_last = pass == &program->passes[program->pass_count - 1];
    for (int i = program->inputs; is_last && i < program->inputs + program->outputs; i++) {
        og_stream *stream = &streams[i];
        staged |= (uint64_t)og_stage_output(&w->stage, i, region, stream) << i;
        int is_aligned =
            ((uintptr_t)stream->data | stream->group_step | stream->block_step) % 16 == 0;
        stream->uncached = (w->run->uncached & ~staged) >> i & is_aligned;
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
    if (pass->fold) pass->fold(w->totals, b->rows, into, tile->call);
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

OG_INLINE int64_t groups_of(const run *r, const batch *b) {
    return r->strategy->along ? 1 : og_pieces(b->rows, OG_LANES);
}

static void merge_groups(const run *r, const batch *b, const og_pass *pass, og_lanes *own,
                         int64_t own_slots, const og_lanes *other) {
    for (int64_t group = 0; group < groups_of(r, b); group++)
        pass->merge(own + group * own_slots, other + group * pass->total_slots, r->call);
}

static void copy_groups(const run *r, const batch *b, const og_pass *pass, og_lanes *own,
                        int64_t own_slots, const og_lanes *other) {
    for (int64_t group = 0; group < groups_of(r, b); group++)
        memcpy(own + group * own_slots, other + group * pass->total_slots,
               pass->total_slots * sizeof(og_lanes));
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

OG_INLINE void run_chunk(worker *w, const batch *b, const og_pass *pass, int64_t chunk,
                         og_lanes *into, int64_t into_slots) {
    const og_strategy *s = w->run->strategy;
    int64_t start = chunk * s->chunk, end = og_least(start + s->chunk, s->inner);
    if (s->along) chunk_along(w, b, pass, start, end, into);
    else chunk_across(w, b, pass, start, end, into, into_slots);
}

static void finish_pass(const run *r, const batch *b, const og_pass *pass) {
    for (int64_t group = 0; pass->finish && group < groups_of(r, b); group++)
        pass->finish(b->state + group * r->program->row_slots, r->call);
}

static void write_row_outputs(worker *w, const batch *b) {
    const og_program *program = w->run->program;
    og_region region = {{b->first, 0}, {b->rows, 1}, 1, OG_ROWS};
    for (int k = 0; k < program->row_outputs; k++) {
        int number = program->inputs + program->outputs + k;
        const og_operand *operand = &program->operands[number];
        int size = og_itemsize(operand->seen);
        og_stream stream;
        int staged = og_stage_output(&w->stage, number, &region, &stream);
        og_grid from = {(char *)(b->state + operand->slot), program->row_slots * sizeof(og_lanes),
                        size};
        og_grid to = {stream.data, stream.group_step, size};
        program->machine->copy(to, from, groups_of(w->run, b), OG_LANES, size);
        if (staged) og_flush_output(&w->stage, number, &region);
    }
}

static void run_batches(void *context, int64_t task, int number) {
    const run *r = context;
    const og_program *program = r->program;
    const og_strategy *s = r->strategy;
    worker w;
    start_worker(&w, r, number);
    int64_t first = task * s->batches_per_task,
            end = og_least(first + s->batches_per_task, s->batches);
    for (int64_t index = first; index < end; index++) {
        batch b = find_batch(r, index, number);
        for (const og_pass *pass = program->passes; pass < program->passes + program->pass_count;
             pass++) {
            run_chunk(&w, &b, pass, 0, b.state, program->row_slots);
            for (int64_t chunk = 1; chunk < s->chunks; chunk++) {
                if ((s->batch > 1 || chunk % 16 == 0) && og_cancelled(r->team, number))
                    return stop_worker(&w);
                run_chunk(&w, &b, pass, chunk, w.partial, pass->total_slots);
                if (pass->merge) merge_groups(r, &b, pass, b.state, program->row_slots, w.partial);
            }
            finish_pass(r, &b, pass);
        }
        if (program->row_outputs) write_row_outputs(&w, &b);
    }
    stop_worker(&w);
}

/* Some chunks of one pass over one batch, shared between the threads. */
typedef struct {
    const run *run;
    const batch *batch;
    const og_pass *pass;
    int64_t first, count, per_task;
    char *partials;
} window;

OG_INLINE og_lanes *partial_of(const window *part, int64_t chunk) {
    return (og_lanes *)(part->partials + chunk * part->run->strategy->partial_bytes);
}

static void run_chunks(void *context, int64_t task, int number) {
    const window *part = context;
    worker w;
    start_worker(&w, part->run, number);
    int64_t first = task * part->per_task, end = og_least(first + part->per_task, part->count);
    for (int64_t i = first; i < end; i++)
        run_chunk(&w, part->batch, part->pass, part->first + i, partial_of(part, i),
                  part->pass->total_slots);
    stop_worker(&w);
}

static int share_pass(const run *r, const batch *b, const og_pass *pass) {
    const og_strategy *s = r->strategy;
    int64_t row_slots = r->program->row_slots;
    window part = {r, b, pass, .partials = (char *)b->state + s->batch_bytes};
    for (; part.first < s->chunks; part.first += part.count) {
        part.count = og_least(pass->merge ? s->window : s->chunks, s->chunks - part.first);
        part.per_task = s->along ? og_least(16, og_pieces(part.count, 4 * s->threads)) : 1;
        if (og_parallel(r->team, og_pieces(part.count, part.per_task), run_chunks, &part)) return 1;
        for (int64_t i = 0; pass->merge && i < part.count; i++)
            (part.first + i ? merge_groups : copy_groups)(r, b, pass, b->state, row_slots,
                                                          partial_of(&part, i));
    }
    finish_pass(r, b, pass);
    return 0;
}

static void share_batches(const run *r) {
    const og_program *program = r->program;
    for (int64_t index = 0; index < r->strategy->batches; index++) {
        batch b = find_batch(r, index, 0);
        for (int p = 0; p < program->pass_count; p++)
            if (share_pass(r, &b, &program->passes[p])) return;
        worker w;
        start_worker(&w, r, 0);
        write_row_outputs(&w, &b);
    }
}

/* For so few elements, finding tiles would take longer than the kernel. */
static void run_lone_block(const run *r) {
    const og_program *program = r->program;
    int64_t count = r->strategy->inner, spacing = r->strategy->buffer_bytes;
    og_tile tile;
    tile.groups = tile.blocks = tile.along = tile.fresh = 1;
    tile.index = tile.index_step = 0;
    tile.call = r->call;
    for (int i = 0; i < program->inputs + program->outputs; i++) {
        const og_operand *operand = &program->operands[i];
        char *block = r->workspace + i * spacing, *data = r->data[i] + operand->offset;
        tile.streams[i] = (og_stream){.data = block, .widened = operand->widened};
        if (i >= program->inputs) continue;
        int size = og_itemsize(operand->seen);
        og_fill_block(block, data, size);
        if (operand->step[OG_INNER]) memcpy(block, data, count * size);
    }
    program->passes->run(&tile);
    for (int i = program->inputs; i < program->inputs + program->outputs; i++) {
        const og_operand *operand = &program->operands[i];
        memcpy(r->data[i] + operand->offset, tile.streams[i].data,
               count * og_itemsize(operand->seen));
    }
}

void og_run(const og_program *program, const og_strategy *s, char *const *data, uint64_t uncached,
            const og_value *call, char *workspace, og_team *team) {
    run r = {program, s, data, s->along ? uncached : 0, call, workspace, team};
    team->threads = s->threads;
    if (s->lone) run_lone_block(&r);
    else if (s->split) share_batches(&r);
    else if (s->batches == 1) run_batches(&r, 0, 0);
    else if (s->batches)
        og_parallel(team, og_pieces(s->batches, s->batches_per_task), run_batches, &r);
}
