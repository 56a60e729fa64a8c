/* Runs a program: batches of rows, passes over a batch and chunks of a pass, on threads. */
#include "worker.h"

OG_INLINE batch find_batch(const run *r, int64_t number, int area) {
    const og_strategy *s = r->strategy;
    char *own = r->workspace + s->threads * s->worker_bytes + area * s->batch_bytes;
    int64_t whole_runs = s->batches == s->batches_per_run ? 0 : number / s->batches_per_run;
    int64_t within = (number - whole_runs * s->batches_per_run) * s->batch;
    return (batch){whole_runs * s->run + within, og_least(s->batch, s->run - within),
                   (og_lanes *)own, own + s->row_bytes};
}

/* Returns the pass to run next, or NULL. If a shortcut does not hold, the full route starts. */
static const og_pass *finish_pass(const run *r, const batch *b, const og_pass *pass) {
    for (int64_t group = 0; pass->finish && group < groups_of(r, b); group++) {
        og_lanes *row = b->state + group * r->program->row_slots;
        pass->finish(row, r->call);
        if (pass->condition && memchr(row[pass->condition].as_bool, 0, OG_LANES))
            return r->program->passes;
    }
    return pass->continues ? pass + 1 : NULL;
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
        for (const og_pass *pass = program->passes + s->first; pass;
             pass = finish_pass(r, &b, pass)) {
            og_run_chunk(&w, &b, pass, 0, b.state, program->row_slots);
            for (int64_t chunk = 1; chunk < s->chunks; chunk++) {
                if ((s->batch > 1 || chunk % 16 == 0) && og_cancelled(r->team, number))
                    return stop_worker(&w);
                og_run_chunk(&w, &b, pass, chunk, w.partial, pass->total_slots);
                if (pass->merge) merge_groups(r, &b, pass, b.state, program->row_slots, w.partial);
            }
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
    w.stage.end = og_least(w.stage.end, (part->first + end) * part->run->strategy->chunk);
    for (int64_t i = first; i < end; i++)
        og_run_chunk(&w, part->batch, part->pass, part->first + i, partial_of(part, i),
                     part->pass->total_slots);
    stop_worker(&w);
}

static int share_pass(const run *r, const batch *b, const og_pass *pass) {
    const og_strategy *s = r->strategy;
    int64_t row_slots = r->program->row_slots;
    window part = {r, b, pass, .partials = (char *)b->state + s->batch_bytes};
    for (; part.first < s->chunks; part.first += part.count) {
        part.count = og_least(pass->merge ? s->window : s->chunks, s->chunks - part.first);
        int64_t most = s->along ? og_most(16, s->capacity / s->chunk) : 1;
        part.per_task = og_least(most, og_pieces(part.count, 4 * s->threads));
        if (og_parallel(r->team, og_pieces(part.count, part.per_task), run_chunks, &part)) return 1;
        for (int64_t i = 0; pass->merge && i < part.count; i++)
            (part.first + i ? merge_groups : copy_groups)(r, b, pass, b->state, row_slots,
                                                          partial_of(&part, i));
    }
    return 0;
}

static void share_batches(const run *r) {
    const og_program *program = r->program;
    for (int64_t index = 0; index < r->strategy->batches; index++) {
        batch b = find_batch(r, index, 0);
        for (const og_pass *pass = program->passes + r->strategy->first; pass;
             pass = finish_pass(r, &b, pass))
            if (share_pass(r, &b, pass)) return;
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

static void run_passes(run *r) {
    const og_strategy *s = r->strategy;
    if (s->split) share_batches(r);
    else if (s->batches == 1) run_batches(r, 0, 0);
    else if (s->batches)
        og_parallel(r->team, og_pieces(s->batches, s->batches_per_task), run_batches, r);
}

static void run_by_table(run r) {
    og_program program = *r.program;
    og_pass lookup;
    og_value call[3];
    if (og_tabulate(&r, &lookup, call)) return;
    program.passes = &lookup;
    r.program = &program;
    r.call = call;
    run_passes(&r);
}

void og_run(const og_program *program, const og_strategy *s, char *const *data, uint64_t uncached,
            const og_value *call, char *workspace, og_team *team) {
    run r = {program, s, data, uncached, call, workspace, team};
    team->threads = s->threads;
    if (s->lone) run_lone_block(&r);
    else if (s->table_bytes) run_by_table(r);
    else run_passes(&r);
}
