/* Many distinct values: sort into `values`, then number the runs and close them up in place. */
#include "ordering_parts.h"

#define PREFETCH_AHEAD 24

/* A part's place in the sorted values. It closes up its own runs at its own beginning. */
typedef struct OG_ALIGNED {
    uint64_t previous; /* the value before the next to be read */
    int64_t starts;    /* runs that start in the part */
    int64_t first;     /* the rank of the first of those */
    int64_t rank;      /* of the run being read */
    int64_t length;    /* of that run so far */
    int64_t inherited; /* elements that belong to a run of an earlier part */
} part_state;

typedef struct {
    const og_distinct_call *call;
    const int64_t *indices;
    part_state parts[OG_MOST_PARTS];
} numbering;

static void count_starts_piece(void *context, int part, int64_t begin, int64_t end) {
    numbering *n = context;
    part_state *state = &n->parts[part];
    int is_first = begin == og_part_begin(n->call->count, n->call->crew.parts, part);
    OG_WITH_SIZE(og_itemsize(n->call->codec.dtype), {
        const T *values = n->call->values;
        if (is_first) state->previous = begin ? values[begin - 1] : (T)~values[0];
        uint32_t starts = begin == 0;
        for (int64_t i = begin + starts; i < end; i++) starts += values[i] != values[i - 1];
        state->starts += starts;
    })
}

static void number_piece(void *context, int part, int64_t begin, int64_t end) {
    numbering *n = context;
    const og_distinct_call *call = n->call;
    const int64_t *indices = n->indices;
    part_state s = n->parts[part];
    int64_t *inverse = call->inverse, *counts = call->counts, i = begin;
    int64_t shift = og_part_begin(call->count, call->crew.parts, part) - s.first;
    OG_WITH_SIZE(og_itemsize(call->codec.dtype), {
        T *values = call->values;
        for (; s.rank < s.first && i < end && values[i] == s.previous; i++, s.inherited++) {
            if (inverse) inverse[indices[i]] = s.rank;
        }
        for (; i < end; i++) {
            int64_t fresh = values[i] != s.previous;
            s.previous = values[i];
            s.rank += fresh;
            s.length = (s.length & (fresh - 1)) + 1;
            values[shift + s.rank] = (T)s.previous;
            if (counts) counts[s.rank] = s.length;
            if (!inverse) continue;
            __builtin_prefetch(inverse + indices[og_smaller(i + PREFETCH_AHEAD, end - 1)], 1);
            inverse[indices[i]] = s.rank;
        }
    })
    n->parts[part] = s;
}

/* As number_piece, when only the values are wanted. */
static void close_up_piece(void *context, int part, int64_t begin, int64_t end) {
    numbering *n = context;
    part_state *s = &n->parts[part];
    int64_t shift = og_part_begin(n->call->count, n->call->crew.parts, part) - s->first;
    OG_WITH_SIZE(og_itemsize(n->call->codec.dtype), {
        T *values = n->call->values;
        T previous = (T)s->previous;
        int64_t next = shift + s->rank + 1;
        _Pragma("GCC unroll 4") for (int64_t i = begin; i < end; i++) {
            T value = values[i];
            values[next] = value;
            next += value != previous;
            previous = value;
        }
        s->previous = previous;
        s->rank = next - shift - 1;
    })
}

typedef struct {
    char *to;
    const char *from;
} move;

static void move_piece(void *context, int part, int64_t begin, int64_t end) {
    const move *m = context;
    (void)part;
    memmove(m->to + begin, m->from + begin, (size_t)(end - begin));
}

static void join_parts(const numbering *n) {
    const og_distinct_call *call = n->call;
    int dtype = call->codec.dtype;
    og_crew alone = {call->crew.team, 0, 1};
    for (int part = 1; part < call->crew.parts; part++) {
        const part_state *s = &n->parts[part];
        int64_t begin = og_part_begin(call->count, call->crew.parts, part);
        move m = {og_element(call->values, dtype, s->first),
                  og_element(call->values, dtype, begin)};
        if (m.to != m.from) og_run_parts(alone, s->starts * og_itemsize(dtype), move_piece, &m);
        if (call->counts) call->counts[s->first - 1] += s->inherited;
    }
}

static int sort_values(const og_distinct_call *call, int64_t *indices) {
    int64_t *spare = call->inverse ? call->inverse : indices + og_whole_lines(8 * call->count) / 8;
    og_long_row row = {.codec = call->codec,
                       .range = call->range,
                       .x = call->x,
                       .count = call->count,
                       .indexed = call->inverse != NULL,
                       .decoded = 1,
                       .values = call->values,
                       .indices = indices,
                       .spare = spare,
                       .scratch = (og_scratch *)call->workspace};
    return og_sort_long_row(call->crew, &row);
}

int64_t og_distinct_by_sorting(const og_distinct_call *call) {
    int parts = call->crew.parts;
    int64_t *indices = (int64_t *)((og_scratch *)call->workspace + parts), found = 0;
    if (sort_values(call, indices)) return 0;
    if (call->inverse && og_touch_pages(call->crew, call->inverse, call->count)) return 0;
    numbering n;
    n.call = call;
    n.indices = indices;
    memset(n.parts, 0, parts * sizeof *n.parts);
    if (og_run_parts(call->crew, call->count, count_starts_piece, &n)) return 0;
    for (int part = 0; part < parts; part++) {
        n.parts[part].first = found;
        n.parts[part].rank = found - 1;
        found += n.parts[part].starts;
    }
    og_piece piece = call->inverse || call->counts ? number_piece : close_up_piece;
    if (og_run_parts(call->crew, call->count, piece, &n)) return 0;
    join_parts(&n);
    return found;
}
