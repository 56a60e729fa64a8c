/* Cuts a program into batches, chunks and tiles, and decides how many threads it is worth. */
#include "program.h"

#define STAGED_ELEMENTS 4096      /* a tile of these and its buffers stay in the first cache */
#define REVISITED_ELEMENTS 8192   /* in a batch that several passes read */
#define TRANSPOSED_ELEMENTS 65536 /* long enough runs on both sides of a transpose */
#define MOST_FOLDED_ELEMENTS (1 << 18)
#define TRANSPOSED_WIDTH 256
#define TURNED_WIDTH 128             /* of long rows side by side */
#define WIDEST_BATCH 1024            /* rows side by side */
#define ACROSS_STATE_BYTES (1 << 20) /* for their accumulators */
#define ALONG_SLOTS 96               /* accumulators in a batch; a tail saves them on the stack */
#define KEPT_BYTES (1 << 20)         /* for each thread; past it, costly values are recomputed */
#define WINDOW_BYTES (1 << 19)
#define CACHED_BYTES (4 << 20) /* a call that moves less is not worth fetching ahead for */
#define COST_PER_BYTE 4        /* up to this, a kernel waits for memory */
#define MANY_STREAMS 4         /* with these, the CPU's own fetching keeps memory busy */
#define CHEAP_STEP 2           /* cycles; a scan this quick is not worth transposing for */
#define TABLE_WORTHY_COST 22   /* below it, computing is as quick as looking up */
#define ELEMENTS_PER_CODE 4    /* with fewer, filling the table takes back the gain */
#define NANOSECONDS_PER_THREAD 2500
#define NANOSECONDS_PER_TASK 100000

void og_finish_operand(og_operand *operand, const og_space spaces[2]) {
    for (int s = 0; s < 2; s++) {
        const int64_t *strides = operand->strides[s];
        int last = spaces[s].ndim - 1;
        operand->step[s] = last < 0 ? 0 : strides[last];
        operand->linear[s] = 1;
        for (int d = 0; d < last; d++)
            operand->linear[s] &= strides[d] == strides[d + 1] * spaces[s].shape[d + 1];
    }
}

typedef struct {
    int64_t rows, inner, run;
    int passes; /* of the route that is tried first */
    int sequential, rounds, has_state;
    int votes;       /* for rows lying side by side in memory, less those against */
    int transposed;  /* some operand is contiguous across the lanes, and not along them */
    int folded;      /* some input is contiguous from one line of a row to the next */
    int large;       /* inputs that vary in both spaces */
    int moving;      /* and those that vary along a row */
    int bytes, kept; /* for each element */
} facts;

static facts gather_facts(const og_program *program, int64_t inner, og_strategy *strategy) {
    const og_space *rows = &program->spaces[OG_ROWS];
    facts f = {.rows = rows->size, .inner = inner};
    f.run = rows->ndim > 1 ? rows->shape[rows->ndim - 1] : f.rows;
    for (int p = 0; p < program->pass_count; p++) {
        const og_pass *pass = &program->passes[p];
        if (p && !pass[-1].continues) strategy->first = p;
        f.sequential = og_most(f.sequential, pass->sequential);
        f.rounds |= pass->rounds;
        strategy->total_slots = og_most(strategy->total_slots, pass->total_slots);
    }
    f.passes = program->pass_count - strategy->first;
    f.has_state = program->row_slots > 0;
    for (int k = 0; k < program->kept; k++) f.kept += program->kept_sizes[k];
    for (int i = 0; i < program->inputs + program->outputs; i++) {
        const og_operand *operand = &program->operands[i];
        int64_t across = __builtin_llabs(operand->step[OG_ROWS]);
        int64_t along = __builtin_llabs(operand->step[OG_INNER]);
        int size = og_itemsize(operand->stored);
        if (across && along) f.votes += across < along ? size : -size;
        f.large += across && along && i < program->inputs;
        f.moving += along && i < program->inputs;
        f.transposed |= across == size && along > size;
        f.folded |= i < program->inputs && og_is_folded(program, operand);
        f.bytes += across || along ? size * (og_is_plain(operand) ? 1 : 2) : 0;
    }
    return f;
}

static int goes_along(const facts *f) {
    if (!f->has_state || f->inner == 0) return 1;
    if (f->rounds && f->inner <= OG_SHORT_ROW) return f->rows == 1 && f->inner <= OG_LANES;
    if (f->votes > 0 && f->run >= OG_LANES / 2) return 0;
    /* A sum that rounds takes every 32nd element, so its rows are far slower to turn. */
    int is_cheap = f->sequential <= (f->rounds ? 2 * CHEAP_STEP : CHEAP_STEP);
    if (f->sequential) return f->rows < OG_LANES || (is_cheap && f->inner > OG_SHORT_ROW);
    return f->rows < OG_LANES / 2 || f->inner > OG_SHORT_ROW || f->inner % OG_LANES == 0;
}

/* Whether whole blocks never need a staging buffer, so that tiles may be of any size. */
static int is_direct(const og_program *program, const og_strategy *strategy) {
    int lanes = strategy->along ? OG_INNER : OG_ROWS;
    int rows_are_linear = strategy->run < program->spaces[OG_ROWS].size;
    for (int i = 0; i < program->inputs + program->outputs; i++) {
        const og_operand *operand = &program->operands[i];
        if (!operand->linear[OG_INNER] || !(operand->linear[OG_ROWS] || rows_are_linear)) return 0;
        if (operand->step[lanes] == 0 && i < program->inputs) continue;
        if (!og_is_plain(operand) || operand->step[lanes] != og_itemsize(operand->seen)) return 0;
    }
    return 1;
}

static int64_t share(int64_t size, int64_t parts) { return og_most(1, og_pieces(size, parts)); }

/* Enough lines of a row that is turned to read whole cache lines of each column. */
static int64_t folded_elements(const og_program *program) {
    const og_space *inner = &program->spaces[OG_INNER];
    int64_t line = og_least(inner->shape[inner->ndim - 1], MOST_FOLDED_ELEMENTS);
    return og_most(TRANSPOSED_ELEMENTS, og_least(64 * line, MOST_FOLDED_ELEMENTS));
}

static void cut_along(og_strategy *s, const og_program *program, const facts *f, int direct) {
    int64_t padded = og_padded(f->inner), most_rows = f->has_state ? OG_LANES : 128;
    if (s->total_slots) most_rows = og_most(1, og_least(most_rows, ALONG_SLOTS / s->total_slots));
    int is_single = f->passes == 1;
    int64_t elements = !direct ? STAGED_ELEMENTS : is_single ? 4 * OG_CHUNK : REVISITED_ELEMENTS;
    s->chunk = OG_CHUNK;
    s->width = direct ? OG_CHUNK : STAGED_ELEMENTS;
    if (f->transposed) {
        elements = TRANSPOSED_ELEMENTS;
        s->width = og_most(TRANSPOSED_WIDTH, elements / og_least(s->run, most_rows) & -OG_LANES);
        s->width = og_least(s->width, STAGED_ELEMENTS);
    }
    s->width = og_most(OG_LANES, og_least(s->width, padded));
    s->batch = og_most(1, og_least(og_least(elements / s->width, most_rows), s->run));
    int is_light = program->cost <= COST_PER_BYTE * f->bytes;
    s->streams = s->fetches && is_single && is_light && f->moving < MANY_STREAMS - 1;
    if (s->streams && padded > s->chunk) s->batch = 1;
    if (s->threads > 1 && padded <= s->chunk)
        s->batch = og_least(s->batch, share(f->rows, 2 * s->threads));
    s->keeps = f->kept * s->batch * padded <= KEPT_BYTES;
    s->capacity = s->batch * (direct ? OG_LANES : s->width);
    if (f->folded && s->batch == 1) s->capacity = og_least(folded_elements(program), padded);
    s->totals_bytes = s->batch * s->total_slots;
    s->partial_bytes = s->total_slots;
    s->row_bytes = program->row_slots;
    s->kept_bytes = s->keeps ? f->kept * s->batch * padded : 0;
}

static void cut_across(og_strategy *s, const og_program *program, const facts *f, int direct) {
    s->chunk = OG_CHUNK;
    s->classes = f->rounds && f->inner > OG_SHORT_ROW ? OG_LANES : 1;
    int64_t slots = s->classes * s->total_slots + program->row_slots;
    int64_t batch = og_least(WIDEST_BATCH, ACROSS_STATE_BYTES / (slots * sizeof(og_value)));
    /* Rows that are contiguous get transposed, a few at a time and each in a long run. */
    if (f->votes <= 0 || (f->inner <= OG_SHORT_ROW && f->passes > 1))
        batch = og_least(batch, STAGED_ELEMENTS / f->inner);
    if (f->sequential || f->inner < s->threads * s->chunk)
        batch = og_least(batch, og_padded(share(f->rows, s->threads)));
    batch = og_most(OG_LANES, batch & -OG_LANES);
    s->batch = og_padded(share(s->run, og_pieces(s->run, batch)));
    /* Each element of a tile is a stream through memory, and a cache has only so many ways. */
    int64_t deepest = f->sequential ? 16 : f->passes > 1 || f->large < 2 ? 8 : 4;
    int64_t width = direct ? og_most(deepest, 1024 / s->batch) : REVISITED_ELEMENTS / s->batch;
    if (f->votes < 0 && f->inner > OG_SHORT_ROW) width = TURNED_WIDTH;
    s->width = og_least(f->inner, width);
    s->keeps = f->kept * s->batch * f->inner <= KEPT_BYTES;
    s->capacity = direct ? og_most(s->batch, s->width * OG_LANES) : s->batch * s->width;
    int64_t groups = s->batch / OG_LANES;
    s->totals_bytes = s->classes * groups * s->total_slots;
    s->partial_bytes = groups * s->total_slots;
    s->row_bytes = groups * program->row_slots;
    s->kept_bytes = s->keeps ? f->kept * s->batch * f->inner : 0;
}

static int64_t aligned(int64_t bytes) { return (bytes + 63) & -64; }

static void share_out(og_strategy *s, const facts *f) {
    s->batches_per_run = og_pieces(s->run, s->batch);
    s->batches = f->rows / s->run * s->batches_per_run;
    s->chunks = og_most(1, og_pieces(f->inner, s->chunk));
    int is_uneven = s->batches < 4 * s->threads && s->batches % s->threads;
    s->split = s->threads > 1 && is_uneven && s->chunks > 1 && !f->sequential;
    s->threads = og_least(s->threads, s->split ? s->chunks : s->batches);
    int64_t tasks = og_most(s->threads * 4, s->nanoseconds / NANOSECONDS_PER_TASK);
    s->batches_per_task = share(s->batches, tasks);
}

static void lay_out_workspace(og_strategy *s, const og_program *program) {
    int operands = program->inputs + program->outputs + program->row_outputs;
    s->totals_bytes *= sizeof(og_lanes);
    s->partial_bytes *= sizeof(og_lanes);
    s->row_bytes *= sizeof(og_lanes);
    int widest = 1, spares = 0;
    for (const og_operand *own = program->operands; own < program->operands + operands; own++) {
        widest = og_most(og_most(widest, og_itemsize(own->stored)),
                         og_most(og_itemsize(own->via), og_itemsize(own->seen)));
        if (og_needs_converting(own)) spares = 2;
    }
    /* One buffer for each operand, and two for the steps of a conversion. Few are ever touched. */
    s->buffer_bytes = aligned(s->capacity * widest) + 64 * (s->capacity > OG_LANES);
    s->window =
        s->partial_bytes ? og_least(s->chunks, share(WINDOW_BYTES, s->partial_bytes)) : s->chunks;
    s->worker_bytes = (operands + spares) * s->buffer_bytes + s->totals_bytes + s->partial_bytes;
    s->batch_bytes = s->row_bytes + aligned(s->kept_bytes);
    s->workspace = s->threads * s->worker_bytes;
    s->workspace +=
        s->split ? s->batch_bytes + s->window * s->partial_bytes : s->threads * s->batch_bytes;
}

/* The one input that varies, if it has so few codes that a table of its results would pay. */
static void consider_table(og_strategy *s, const og_program *program, double elements) {
    if (!program->passes->tabulable || program->cost < TABLE_WORTHY_COST) return;
    int varying = 0;
    for (int i = 0; i < program->inputs; i++) {
        const og_operand *input = &program->operands[i];
        int is_constant =
            input->linear[0] && input->linear[1] && !input->step[0] && !input->step[1];
        if (!is_constant) varying++, s->table_key = i;
    }
    int size = varying == 1 ? og_itemsize(program->operands[s->table_key].seen) : 8;
    if (size > 2 || elements < (double)ELEMENTS_PER_CODE * (1 << 8 * size)) return;
    s->table_bytes = og_itemsize(program->operands[program->inputs].seen) << 8 * size;
}

void og_choose(og_strategy *s, const og_program *program, int64_t inner, int limit) {
    *s = (og_strategy){.inner = inner, .limit = limit, .threads = 1, .along = 1, .classes = 1};
    facts f = gather_facts(program, inner, s);
    if (f.rows == 0 || (inner == 0 && !program->row_outputs)) return;
    double elements = (double)f.rows * (double)og_most(inner, 1);
    double guess = elements * (0.014 * program->cost + 0.012 * f.bytes * f.passes);
    s->nanoseconds = guess < 1e18 ? guess : 1e18;
    s->threads = og_most(1, og_least(limit, s->nanoseconds / NANOSECONDS_PER_THREAD));
    s->along = goes_along(&f);
    int is_followed = f.passes == 1 && f.moving >= MANY_STREAMS;
    s->fetches = (s->along ? !is_followed : f.votes < 0) && elements * f.bytes > CACHED_BYTES;
    s->run = f.run >= (s->along ? 4 : OG_LANES) || inner >= STAGED_ELEMENTS ? f.run : f.rows;
    if (!s->along && f.run < OG_LANES / 2) s->run = f.rows;
    int direct = is_direct(program, s);
    (s->along ? cut_along : cut_across)(s, program, &f, direct);
    s->lone = direct && !f.has_state && f.rows == 1 && inner <= OG_LANES;
    for (int i = 0; i < program->inputs; i++) s->lone &= og_is_plain(&program->operands[i]);
    share_out(s, &f);
    lay_out_workspace(s, program);
    consider_table(s, program, elements);
    s->workspace += s->table_bytes;
}
