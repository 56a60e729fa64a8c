/* Decides what a kernel prefetches while it reads an input, in a call too large for the cache. */
#include "worker.h"

#define NEARBY 2048             /* bytes */
#define LONGEST_BATCH (1 << 20) /* that stays in the cache from one batch to the next */

OG_INLINE int is_dense(const og_operand *operand, int64_t inner) {
    int size = og_itemsize(operand->stored);
    return operand->linear[OG_ROWS] && operand->linear[OG_INNER] &&
           operand->step[OG_INNER] == size && operand->step[OG_ROWS] == inner * size;
}

/* While the kernel walks through a staging buffer, it fetches the array's next tile. */
static int64_t to_next_tile(const worker *w, int input, const og_region *region) {
    const og_operand *operand = &w->run->program->operands[input];
    int64_t row = region->start[OG_ROWS] + region->count[OG_ROWS] - 1;
    int64_t end = region->start[OG_INNER] + region->count[OG_INNER];
    uintptr_t next = (uintptr_t)w->run->data[input] + operand->offset +
                     row * operand->step[OG_ROWS] + end * operand->step[OG_INNER];
    return next - (uintptr_t)w->tile.streams[input].data;
}

/* Rows that are turned side by side are read a piece of each at a time, which the CPU cannot
   follow. So each tile fetches its share of the next batch, in the order of memory. */
static int64_t to_next_batch(const worker *w, int input, const og_region *region) {
    const og_operand *operand = &w->run->program->operands[input];
    const og_strategy *s = w->run->strategy;
    int64_t batch = s->batch * operand->step[OG_ROWS];
    if (!is_dense(operand, s->inner) || s->batch > OG_LANES || batch > LONGEST_BATCH) return 0;
    uintptr_t next = (uintptr_t)w->run->data[input] + operand->offset + batch +
                     region->start[OG_ROWS] * operand->step[OG_ROWS] +
                     region->start[OG_INNER] * s->batch * operand->step[OG_INNER];
    return next - (uintptr_t)w->tile.streams[input].data;
}

int64_t og_fetch_distance(const worker *w, const og_pass *pass, int input,
                          const og_region *region) {
    const og_program *program = w->run->program;
    const og_strategy *s = w->run->strategy;
    const og_operand *operand = &program->operands[input];
    if (!s->along) return to_next_batch(w, input, region);
    int size = og_itemsize(operand->stored);
    int is_long = operand->linear[OG_INNER] && operand->step[OG_INNER] == size && s->batch == 1 &&
                  s->inner * size > 16 * OG_FETCH_WINDOW;
    int is_stream =
        is_long || (is_dense(operand, s->inner) && (s->batch == 1 || s->width >= s->inner));
    if (!og_is_plain(operand)) return is_stream ? to_next_tile(w, input, region) : 0;
    if (operand->step[OG_INNER] != size || (s->batch > 1 && !operand->step[OG_ROWS])) return 0;
    if (s->streams && is_stream) return OG_NEXT_WINDOW;
    /* The first pass waits for memory, so it looks a little ahead. Later ones find their batch in
       the cache, and fetch the next one while they compute. */
    int is_first = pass == program->passes || !pass[-1].continues;
    int is_held = !s->split && s->batch * s->inner * size <= LONGEST_BATCH;
    return is_first || !is_held ? NEARBY : s->batch * operand->step[OG_ROWS];
}
