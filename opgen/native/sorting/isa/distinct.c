/* og_distinct: picks a method by the input's size, range and variety, then sees to the NaNs. */
#include "ordering_parts.h"

/* `sorted` is overwritten with the distinct keys. */
OG_INLINE int64_t number_short(const og_distinct_call *call, int64_t *sorted,
                               const uint16_t *order) {
    int64_t *inverse = call->inverse, *counts = call->counts, count = call->count;
    int64_t last = 0, run = 0, previous = sorted[0];
    for (int64_t i = 0; i < count; i++) {
        int64_t key = sorted[i], fresh = key != previous;
        last += fresh;
        run = (run & (fresh - 1)) + 1;
        sorted[last] = previous = key;
        if (counts) counts[last] = run;
        if (inverse) inverse[order[i]] = last;
    }
    og_decode(&call->codec, sorted, last + 1, call->values);
    return last + 1;
}

static int64_t distinct_tiny(const og_distinct_call *call) {
    int64_t keys[OG_TINY] = {0}, ranks[OG_TINY], sorted[OG_TINY];
    uint16_t order[OG_TINY];
    og_encode(&call->codec, call->x, call->count, keys);
    og_rank_tiny(keys, (int)call->count, ranks);
    for (int i = 0; i < call->count; i++) {
        sorted[ranks[i]] = keys[i];
        order[ranks[i]] = (uint16_t)i;
    }
    return number_short(call, sorted, order);
}

static int64_t distinct_leaf(const og_distinct_call *call) {
    og_leaf *leaf = (og_leaf *)call->workspace;
    og_encode(&call->codec, call->x, call->count, leaf->keys);
    (call->inverse ? og_order_leaf : og_sort_leaf)(leaf, leaf->keys, (int)call->count, call->range);
    return number_short(call, leaf->sorted, leaf->order);
}

static int64_t distinct_keys(og_distinct_call *call) {
    if (call->count <= OG_TINY) return distinct_tiny(call);
    og_team *team = call->crew.team;
    call->crew.parts = og_part_count(call->count, team->threads);
    call->workspace_bytes =
        og_distinct_workspace(call->codec.dtype, call->count, call->inverse != NULL, team->threads);
    call->range = og_fit_codec(call->crew, &call->codec, call->x, call->count);
    int64_t found = og_distinct_by_counting(call);
    if (found != OG_UNSUITED) return found;
    if (call->count <= OG_LEAF) return distinct_leaf(call);
    /* There is no room for the other methods; only a changing input can get here. */
    if (og_always_counted(call->codec.dtype, call->count)) return 0;
    found = og_distinct_by_hashing(call);
    return found != OG_UNSUITED ? found : og_distinct_by_sorting(call);
}

OG_INLINE int is_nan(uint64_t bits, int size, int64_t infinity) {
    return (int64_t)(bits & INT64_MAX >> (64 - 8 * size)) > infinity;
}

typedef struct {
    const og_distinct_call *call;
    int merged;
    int64_t next;
    int64_t limit;
} nan_listing;

static void list_nans_piece(void *context, int part, int64_t begin, int64_t end) {
    nan_listing *list = context;
    og_distinct_call call = *list->call;
    int64_t infinity = og_infinity_bits(call.codec.dtype), next = list->next, limit = list->limit;
    (void)part;
    OG_WITH_SIZE(og_itemsize(call.codec.dtype), for (int64_t i = begin; i < end; i++) {
        T bits = ((const T *)call.x)[i];
        if (!is_nan(bits, sizeof bits, infinity)) continue;
        if (next == limit) break;
        if (call.counts && !list->merged) call.counts[next] = 1;
        if (call.inverse) call.inverse[i] = next;
        ((T *)call.values)[next++] = bits;
    })
    list->next = next;
}

/* Replaces the last value, which stands for every NaN, with the NaNs themselves. */
static int64_t list_nans(const og_distinct_call *call, int64_t found, int merged) {
    nan_listing list = {call, merged, found - 1, merged ? found : call->count};
    og_run_parts((og_crew){call->crew.team, 0, 1}, call->count, list_nans_piece, &list);
    return og_larger(found, list.next);
}

int64_t OG_PER_ISA(og_distinct)(og_team *team, int dtype, const void *x, int64_t count,
                                int equal_nan, void *values, int64_t *inverse, int64_t *counts,
                                void *workspace) {
    if (count == 0) return 0;
    og_distinct_call call = {
        {team, 0, 1}, {.dtype = dtype}, {0, 0}, x, count, values, inverse, counts, workspace, 0};
    int64_t found = distinct_keys(&call), infinity = og_infinity_bits(dtype);
    if (found == 0 || infinity == 0) return found;
    uint64_t last;
    OG_WITH_SIZE(og_itemsize(dtype), last = ((const T *)values)[found - 1])
    return is_nan(last, og_itemsize(dtype), infinity) ? list_nans(&call, found, equal_nan) : found;
}
