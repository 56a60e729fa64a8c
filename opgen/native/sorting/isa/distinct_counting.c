/* Distinct values of a narrow range: each part counts into a table with a bin for every key. */
#include "ordering_parts.h"

#define MOST_BINS (1 << 22)
#define BINS_PER_ELEMENT 2

typedef struct {
    const og_distinct_call *call;
    int tables;
    int64_t bins;
    int64_t stride;
    uint32_t *counters; /* the first table ends up holding each bin's rank */
} counting;

/* The limit matters only if the input has changed since its range was taken. */
OG_INLINE void read_bins(const counting *c, int64_t begin, int64_t count, uint32_t *restrict bins) {
    const og_distinct_call *call = c->call;
    int64_t keys[OG_KEY_BLOCK] OG_ALIGNED;
    og_encode(&call->codec, og_element(call->x, call->codec.dtype, begin), count, keys);
    uint32_t min = (uint32_t)call->range.min, last = (uint32_t)c->bins - 1;
    for (int64_t i = 0; i < count; i++) {
        uint32_t bin = (uint32_t)keys[i] - min;
        bins[i] = bin < last ? bin : last;
    }
}

static void count_piece(void *context, int part, int64_t begin, int64_t end) {
    const counting *c = context;
    uint32_t *table = c->counters + part * c->stride, bins[OG_KEY_BLOCK] OG_ALIGNED;
    if (begin == og_part_begin(c->call->count, c->tables, part)) {
        memset(table, 0, c->bins * sizeof *table);
    }
    for (; begin < end; begin += OG_KEY_BLOCK) {
        int64_t count = og_smaller(OG_KEY_BLOCK, end - begin);
        read_bins(c, begin, count, bins);
        _Pragma("GCC unroll 4") for (int64_t i = 0; i < count; i++) table[bins[i]]++;
    }
}

static void invert_piece(void *context, int part, int64_t begin, int64_t end) {
    const counting *c = context;
    const uint32_t *ranks = c->counters;
    uint32_t bins[OG_KEY_BLOCK] OG_ALIGNED;
    (void)part;
    for (; begin < end; begin += OG_KEY_BLOCK) {
        int64_t count = og_smaller(OG_KEY_BLOCK, end - begin), *inverse = c->call->inverse + begin;
        read_bins(c, begin, count, bins);
        _Pragma("GCC unroll 4") for (int64_t i = 0; i < count; i++) inverse[i] = ranks[bins[i]];
    }
}

/* Lists the values in `count` bins from `first` on, after the `found` before. Returns how many. */
static int64_t list_bins(const counting *c, int64_t first, int64_t count, int64_t found) {
    const og_distinct_call *call = c->call;
    int64_t totals[OG_KEY_BLOCK], keys[OG_KEY_BLOCK], listed = 0, base = call->range.min + first;
    uint32_t *ranks = c->counters + first;
    for (int64_t i = 0; i < count; i++) totals[i] = ranks[i];
    for (int table = 1; table < c->tables; table++) {
        const uint32_t *counters = ranks + table * c->stride;
        for (int64_t i = 0; i < count; i++) totals[i] += counters[i];
    }
    _Pragma("GCC unroll 4") for (int64_t i = 0; i < count; i++) {
        int64_t total = totals[i];
        ranks[i] = (uint32_t)(found + listed);
        keys[listed] = base + i;
        totals[listed] = total;
        listed += total != 0;
    }
    og_decode(&call->codec, keys, listed, og_element(call->values, call->codec.dtype, found));
    if (call->counts) memcpy(call->counts + found, totals, listed * sizeof *totals);
    return listed;
}

int64_t og_distinct_by_counting(const og_distinct_call *call) {
    uint64_t span = og_span(call->range);
    if (span >= MOST_BINS) return OG_UNSUITED;
    counting c = {call, 0, (int64_t)span + 1, 0, (uint32_t *)call->workspace};
    int forced = call->count > OG_LEAF && og_always_counted(call->codec.dtype, call->count);
    if (!forced && c.bins > BINS_PER_ELEMENT * call->count) return OG_UNSUITED;
    c.stride = og_whole_lines(4 * c.bins) / 4;
    int64_t fewest = og_fewest_tables(call->count), room = call->workspace_bytes / (4 * c.stride);
    if (room < fewest) return OG_UNSUITED;
    /* Tables are summed by one thread, so each must count about as many elements as it has bins. */
    int64_t useful = og_smaller(call->crew.parts, 2 * call->count / c.bins);
    c.tables = (int)og_larger(fewest, og_smaller(useful, room));
    og_crew counters = {call->crew.team, 0, c.tables};
    if (og_run_parts(counters, call->count, count_piece, &c)) return 0;
    int64_t found = 0;
    for (int64_t first = 0; first < c.bins; first += OG_KEY_BLOCK) {
        found += list_bins(&c, first, og_smaller(OG_KEY_BLOCK, c.bins - first), found);
    }
    if (call->inverse) og_run_parts(call->crew, call->count, invert_piece, &c);
    return found;
}
