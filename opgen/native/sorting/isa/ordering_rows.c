/* og_sort_rows: picks a method by the rows' length, and shares out the rows. */
#include "ordering_parts.h"

/* Elements in a task of several rows. */
#define TASK_COUNT 2048

typedef struct {
    og_team *team;
    og_codec codec;
    const void *x;
    int64_t rows;
    int64_t count;
    void *values;
    int64_t *indices;
    og_scratch *scratch;
    og_sort_layout layout;
    int64_t rows_per_task;
} sorting;

static void sort_tiny_rows(const sorting *s, int64_t first, int64_t rows) {
    int dtype = s->codec.dtype, count = (int)s->count;
    int64_t keys[OG_KEY_BLOCK + OG_TINY] OG_ALIGNED, ranks[OG_KEY_BLOCK + OG_TINY] OG_ALIGNED;
    int64_t step = OG_KEY_BLOCK / count * count, end = (first + rows) * count;
    for (int64_t begin = first * count; begin < end; begin += step) {
        int64_t length = og_smaller(step, end - begin), *indices = s->indices + begin;
        const void *x = og_element(s->x, dtype, begin);
        void *values = og_element(s->values, dtype, begin);
        og_encode(&s->codec, x, length, keys);
        memset(keys + length, 0, OG_TINY * sizeof *keys);
        for (int64_t row = 0; row < length; row += count) {
            og_rank_tiny(keys + row, count, ranks + row);
        }
        OG_WITH_SIZE(og_itemsize(dtype), for (int64_t row = 0; row < length; row += count) {
            _Pragma("GCC unroll 4") for (int64_t i = 0; i < count; i++) {
                int64_t place = row + ranks[row + i];
                indices[place] = i;
                ((T *)values)[place] = ((const T *)x)[row + i];
            }
        })
    }
}

static void sort_row(const sorting *s, og_crew crew, int64_t number) {
    int dtype = s->codec.dtype;
    int64_t count = s->count, *indices = s->indices + number * count;
    const void *x = og_element(s->x, dtype, number * count);
    void *values = og_element(s->values, dtype, number * count);
    og_codec codec = s->codec;
    og_range range = og_fit_codec(crew, &codec, x, count);
    og_scratch *scratch = s->scratch + crew.worker;
    if (count > OG_LEAF) {
        int64_t *spares = (int64_t *)(s->scratch + s->layout.threads);
        og_long_row row = {.codec = codec,
                           .range = range,
                           .x = x,
                           .count = count,
                           .indexed = 1,
                           .values = values,
                           .indices = indices,
                           .spare = spares + crew.worker * s->layout.spare_bytes / 8,
                           .scratch = scratch};
        og_sort_long_row(crew, &row);
        return;
    }
    og_leaf *leaf = &scratch->leaf;
    og_encode(&codec, x, count, leaf->keys);
    og_order_leaf(leaf, leaf->keys, (int)count, range);
    for (int64_t i = 0; i < count; i++) indices[i] = leaf->order[i];
    og_gather(dtype, x, indices, count, values);
}

static void sort_rows_task(void *context, int64_t task, int worker) {
    const sorting *s = context;
    int64_t first = task * s->rows_per_task, rows = og_smaller(s->rows_per_task, s->rows - first);
    if (s->count <= OG_TINY) {
        sort_tiny_rows(s, first, rows);
        return;
    }
    og_crew alone = {s->team, worker, 1};
    for (int64_t row = first; row < first + rows; row++) sort_row(s, alone, row);
}

void OG_PER_ISA(og_sort_rows)(og_team *team, int dtype, const void *x, int64_t rows, int64_t count,
                              int descending, void *values, int64_t *indices, void *workspace) {
    if (rows == 0 || count == 0) return;
    og_sort_layout layout = og_lay_out_sort(rows, count, team->threads);
    og_codec codec = {.dtype = dtype, .flip = descending ? -1 : 0};
    sorting s = {team, codec, x, rows, count, values, indices, workspace, layout, rows};
    if (layout.shares_rows) {
        for (int64_t row = 0; row < rows; row++) {
            sort_row(&s, (og_crew){team, 0, layout.threads}, row);
        }
    } else if (rows * count <= TASK_COUNT) {
        sort_rows_task(&s, 0, 0);
    } else {
        s.rows_per_task = og_larger(1, TASK_COUNT / count);
        int64_t tasks = (rows + s.rows_per_task - 1) / s.rows_per_task;
        og_run_tasks(team, layout.threads, tasks, sort_rows_task, &s);
    }
}
