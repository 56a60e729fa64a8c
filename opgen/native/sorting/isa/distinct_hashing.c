/* Few distinct values in a wide range: each part counts into a small hash table.
 *
 * It gives up when a table fills or a probe runs long, so no choice of keys can make it slow.
 */
#include "ordering_parts.h"

#define LONGEST_PROBE 32
/* A sample of sqrt(SAMPLE_FACTOR * entries) from a full table's values repeats about 8 times. */
#define SAMPLE_FACTOR 16
#define FEWEST_REPEATS 5

/* Entries are numbered from 1, as they come. A slot holds an entry's id, or 0. */
typedef struct OG_ALIGNED {
    int64_t *keys;
    int64_t *counts;
    uint16_t *ranks;
    uint16_t *slots;
    int64_t entries;
    int64_t used;
    int shift;
} table;

typedef struct {
    const og_distinct_call *call;
    uint16_t *ids; /* each element's entry in its part's table */
    int failed;
    table tables[OG_MOST_PARTS];
} hashing;

static table table_at(char *room, int64_t entries) {
    int64_t *keys = (int64_t *)room;
    uint16_t *ranks = (uint16_t *)(keys + 2 * entries);
    int shift = 65 - og_bit_length((uint64_t)(OG_SLOTS_PER_ENTRY * entries));
    return (table){keys, keys + entries, ranks, ranks + entries, entries, 0, shift};
}

static void clear(table *t) {
    memset(t->slots, 0, OG_SLOTS_PER_ENTRY * t->entries * sizeof *t->slots);
    t->keys[0] = 0;
    t->used = 0;
}

/* Multiplies by 2^64 over the golden ratio. */
OG_INLINE uint64_t first_slot(int64_t key, int shift) {
    return ((uint64_t)key ^ (uint64_t)key >> 29) * 0x9E3779B97F4A7C15u >> shift;
}

/* Returns the key's id, adding it if it is new, or 0 to give up. */
static __attribute__((noinline)) int64_t find_or_add(table *t, int64_t key) {
    uint64_t slot = first_slot(key, t->shift), mask = UINT64_MAX >> t->shift;
    for (int probe = 0; probe < LONGEST_PROBE; probe++, slot = (slot + 1) & mask) {
        int64_t id = t->slots[slot];
        if (id != 0 && t->keys[id] == key) return id;
        if (id != 0) continue;
        if (t->used + 1 == t->entries) return 0;
        id = ++t->used;
        t->slots[slot] = (uint16_t)id;
        t->keys[id] = key;
        t->counts[id] = 0;
        return id;
    }
    return 0;
}

/* Samples one element from each stretch, at a varying place so as not to beat with a period. */
static int looks_repetitive(const og_distinct_call *call, char *room, int64_t entries) {
    int64_t samples = (int64_t)1 << og_bit_length((uint64_t)(SAMPLE_FACTOR * entries)) / 2;
    table t = table_at(room, og_smaller(entries, 2 * samples));
    clear(&t);
    int64_t stretch = call->count / samples;
    for (int64_t i = 0; i < samples; i++) {
        int64_t key, place = i * stretch + (int64_t)(first_slot(i * i, 40) % (uint64_t)stretch);
        og_encode(&call->codec, og_element(call->x, call->codec.dtype, place), 1, &key);
        if (!find_or_add(&t, key)) return 0;
        if (i + 1 - t.used >= FEWEST_REPEATS) return 1;
    }
    return 0;
}

static int count_keys(table *t, const int64_t *keys, int64_t count, uint16_t *ids) {
    const table held = *t;
    for (int64_t i = 0; i < count; i++) {
        int64_t key = keys[i], id = held.slots[first_slot(key, held.shift)];
        if (__builtin_expect(held.keys[id] != key || id == 0, 0)) {
            id = find_or_add(t, key);
            if (id == 0) return 0;
        }
        held.counts[id]++;
        ids[i] = (uint16_t)id;
    }
    return 1;
}

static void count_piece(void *context, int part, int64_t begin, int64_t end) {
    hashing *h = context;
    const og_distinct_call *call = h->call;
    if (begin == og_part_begin(call->count, call->crew.parts, part)) clear(&h->tables[part]);
    for (; begin < end && !__atomic_load_n(&h->failed, __ATOMIC_RELAXED); begin += OG_KEY_BLOCK) {
        int64_t count = og_smaller(OG_KEY_BLOCK, end - begin), keys[OG_KEY_BLOCK] OG_ALIGNED;
        uint16_t unwanted[OG_KEY_BLOCK];
        og_encode(&call->codec, og_element(call->x, call->codec.dtype, begin), count, keys);
        if (!count_keys(&h->tables[part], keys, count, call->inverse ? h->ids + begin : unwanted)) {
            __atomic_store_n(&h->failed, 1, __ATOMIC_RELAXED);
        }
    }
}

static void invert_piece(void *context, int part, int64_t begin, int64_t end) {
    const hashing *h = context;
    const uint16_t *ranks = h->tables[part].ranks, *ids = h->ids;
    int64_t *inverse = h->call->inverse;
    _Pragma("GCC unroll 4") for (int64_t i = begin; i < end; i++) inverse[i] = ranks[ids[i]];
}

/* Adds `part` to `all`, leaving in its ranks the ids that its entries have there. */
static int merge(table *all, table *part) {
    for (int64_t id = 1; id <= part->used; id++) {
        int64_t merged = find_or_add(all, part->keys[id]);
        if (merged == 0) return 0;
        all->counts[merged] += part->counts[id];
        part->ranks[id] = (uint16_t)merged;
    }
    return 1;
}

/* Writes the values and counts, and gives every table's entries their ranks. */
static void list_entries(hashing *h, int64_t *room) {
    const og_distinct_call *call = h->call;
    table *all = &h->tables[0];
    int64_t *sorted = room, *order = room + all->entries;
    OG_PER_ISA(og_sort_rows)(&(og_team){.threads = 1}, OG_DTYPE_int64, all->keys + 1, 1, all->used,
                             0, sorted, order, order + all->entries);
    og_decode(&call->codec, sorted, all->used, call->values);
    for (int64_t rank = 0; rank < all->used; rank++) {
        all->ranks[order[rank] + 1] = (uint16_t)rank;
        if (call->counts) call->counts[rank] = all->counts[order[rank] + 1];
    }
    for (table *t = all + 1; t < all + call->crew.parts; t++) {
        for (int64_t id = 1; id <= t->used; id++) t->ranks[id] = all->ranks[t->ranks[id]];
    }
}

int64_t og_distinct_by_hashing(const og_distinct_call *call) {
    int parts = call->crew.parts;
    int64_t entries = og_hash_entries(call->count, parts);
    char *room = call->workspace;
    if (!looks_repetitive(call, room, entries)) return OG_UNSUITED;
    hashing h;
    h.call = call;
    h.failed = 0;
    h.ids = (uint16_t *)room;
    if (call->inverse) room += og_whole_lines(2 * call->count);
    for (int part = 0; part < parts; part++, room += og_hash_table_bytes(entries)) {
        h.tables[part] = table_at(room, entries);
    }
    if (og_run_parts(call->crew, call->count, count_piece, &h)) return 0;
    if (h.failed) return OG_UNSUITED;
    for (int part = 1; part < parts; part++) {
        if (!merge(&h.tables[0], &h.tables[part])) return OG_UNSUITED;
    }
    list_entries(&h, (int64_t *)room);
    if (call->inverse) og_run_parts(call->crew, call->count, invert_piece, &h);
    return h.tables[0].used;
}
