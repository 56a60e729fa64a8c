/* Sorts a long row: stable partitions by leading digits, until the buckets are leaves.
 *
 * What moves is a 64-bit item: as many leading bits of the key as fit above the element's index.
 * Bits that do not fit are fetched again from the input when they come to matter. A partition makes
 * a fine histogram and joins neighbouring bins into buckets of even size, so skew costs little.
 * Each level divides a bucket's size by OG_FANOUT or its range by 2^7, which bounds the depth.
 */
#include "ordering_parts.h"

/* Half a leaf, since the network's cost per key grows with its size. */
#define BUCKET_AIM (OG_LEAF / 2)
#define FEWEST_BIN_BITS 8
#define ITEMS_PER_BIN 8

/* Items in index order, that will be the row's places from `offset` on.
 * item = INT64_MIN + ((key - base) >> dropped << index_bits) + index. */
typedef struct {
    const og_long_row *row;
    og_crew crew;
    og_scratch *scratch;
    int64_t *items; /* NULL if they are still to be made from the whole input */
    int64_t *other; /* room for as many */
    int64_t offset;
    int64_t count;
    int64_t base;
    int dropped;
    int index_bits;
} segment;

typedef struct {
    const segment *whole;
    int64_t min;
    int shift;
    int bins;
    int buckets;
    int64_t bounds[OG_BUCKETS + 1];
} partition;

static int sort_segment(segment s);

OG_INLINE int64_t index_mask(const segment *s) { return ((int64_t)1 << s->index_bits) - 1; }

OG_INLINE int64_t item_of(const segment *s, uint64_t above_base, int64_t index) {
    return INT64_MIN + (int64_t)(above_base >> s->dropped << s->index_bits) + index;
}

/* Without its dropped bits. */
OG_INLINE int64_t key_of(const segment *s, int64_t item) {
    return s->base + (int64_t)((uint64_t)(item - INT64_MIN) >> s->index_bits << s->dropped);
}

OG_INLINE int bits_to_drop(int key_bits, int index_bits) {
    return (int)og_larger(0, key_bits + index_bits - 64);
}

static void fetch_keys(segment s, const int64_t *items, int64_t count, int64_t *keys) {
    for (int64_t done = 0; done < count; done += OG_KEY_BLOCK) {
        int64_t length = og_smaller(OG_KEY_BLOCK, count - done);
        int64_t indices[OG_KEY_BLOCK], elements[OG_KEY_BLOCK];
        for (int64_t i = 0; i < length; i++) indices[i] = items[done + i] & index_mask(&s);
        og_gather(s.row->codec.dtype, s.row->x, indices, length, elements);
        og_encode(&s.row->codec, elements, length, keys + done);
    }
}

/* Writes the outputs for sorted items. `keys` is room for their keys, and may be `items`. */
static void emit(segment s, int64_t place, const int64_t *items, int64_t count, int64_t *keys) {
    const og_long_row *row = s.row;
    void *values = og_element(row->values, row->codec.dtype, place);
    int64_t *indices = row->indices + place, mask = index_mask(&s);
    int indexed = row->indexed, decoded = row->decoded;
    for (int64_t i = 0; i < count; i++) {
        int64_t item = items[i];
        if (indexed) indices[i] = item & mask;
        if (decoded) keys[i] = key_of(&s, item);
    }
    if (decoded) {
        og_decode(&row->codec, keys, count, values);
    } else {
        og_gather(row->codec.dtype, row->x, indices, count, values);
    }
}

static void emit_piece(void *context, int part, int64_t begin, int64_t end) {
    const segment *s = context;
    for (; begin < end; begin += OG_LEAF) {
        int64_t count = og_smaller(OG_LEAF, end - begin);
        emit(*s, s->offset + begin, s->items + begin, count, s->scratch[part].leaf.keys);
    }
}

static void sort_leaf_by_items(segment s) {
    og_leaf *leaf = &s.scratch->leaf;
    og_sort_leaf(leaf, s.items, (int)s.count, og_range_of(s.items, s.count));
    emit(s, s.offset, leaf->sorted, s.count, leaf->keys);
}

static void sort_leaf_by_keys(segment s) {
    const og_long_row *row = s.row;
    og_leaf *leaf = &s.scratch->leaf;
    fetch_keys(s, s.items, s.count, leaf->keys);
    og_order_leaf(leaf, leaf->keys, (int)s.count, og_range_of(leaf->keys, s.count));
    int64_t *restrict before = leaf->keys, *indices = row->indices + s.offset;
    for (int64_t i = 0; i < s.count; i++) before[i] = s.items[i] & index_mask(&s);
    for (int64_t i = 0; i < s.count; i++) indices[i] = before[leaf->order[i]];
    void *values = og_element(row->values, row->codec.dtype, s.offset);
    if (row->decoded) {
        og_decode(&row->codec, leaf->sorted, s.count, values);
    } else {
        og_gather(row->codec.dtype, row->x, indices, s.count, values);
    }
}

/* Remakes items that agree in all their key bits from the bits that were dropped. */
static void refill_piece(void *context, int part, int64_t begin, int64_t end) {
    segment old = *(const segment *)context, s = old;
    s.dropped = bits_to_drop(old.dropped, old.index_bits);
    uint64_t low_bits = ((uint64_t)1 << old.dropped) - 1;
    int64_t *keys = s.scratch[part].leaf.keys;
    for (; begin < end; begin += OG_LEAF) {
        int64_t count = og_smaller(OG_LEAF, end - begin), *items = s.items + begin;
        fetch_keys(s, items, count, keys);
        for (int64_t i = 0; i < count; i++) {
            uint64_t above_base = (uint64_t)(keys[i] - s.base) & low_bits;
            items[i] = item_of(&s, above_base, items[i] & index_mask(&s));
        }
    }
}

static int sort_tied_segment(segment s) {
    if (s.dropped == 0) return og_run_parts(s.crew, s.count, emit_piece, &s);
    s.base = key_of(&s, s.items[0]);
    if (og_run_parts(s.crew, s.count, refill_piece, &s)) return 1;
    s.dropped = bits_to_drop(s.dropped, s.index_bits);
    return sort_segment(s);
}

OG_INLINE const int64_t *read_items(const segment *s, int64_t begin, int64_t count,
                                    int64_t *restrict block) {
    if (s->items) return s->items + begin;
    const og_codec *codec = &s->row->codec;
    og_encode(codec, og_element(s->row->x, codec->dtype, begin), count, block);
    for (int64_t i = 0; i < count; i++) {
        block[i] = item_of(s, (uint64_t)(block[i] - s->base), (begin + i) & index_mask(s));
    }
    return block;
}

/* The mask matters only if the input has changed since its range was taken. */
OG_INLINE void find_bins(const partition *p, const int64_t *items, int64_t count,
                         uint32_t *restrict bins) {
    for (int64_t i = 0; i < count; i++) {
        bins[i] = (uint32_t)((uint64_t)(items[i] - p->min) >> p->shift) & (uint32_t)(p->bins - 1);
    }
}

static void count_piece(void *context, int part, int64_t begin, int64_t end) {
    const partition *p = context;
    segment s = *p->whole;
    int64_t *histogram = s.scratch[part].histogram;
    if (begin == og_part_begin(s.count, s.crew.parts, part)) {
        memset(histogram, 0, p->bins * sizeof *histogram);
    }
    for (; begin < end; begin += OG_KEY_BLOCK) {
        int64_t count = og_smaller(OG_KEY_BLOCK, end - begin), block[OG_KEY_BLOCK] OG_ALIGNED;
        uint32_t bins[OG_KEY_BLOCK] OG_ALIGNED;
        find_bins(p, read_items(&s, begin, count, block), count, bins);
        _Pragma("GCC unroll 4") for (int64_t i = 0; i < count; i++) histogram[bins[i]]++;
    }
}

static void scatter_piece(void *context, int part, int64_t begin, int64_t end) {
    const partition *p = context;
    segment s = *p->whole;
    const uint16_t *bucket_of = s.scratch->bucket_of;
    int64_t *cursors = s.scratch[part].cursors;
    for (; begin < end; begin += OG_KEY_BLOCK) {
        int64_t count = og_smaller(OG_KEY_BLOCK, end - begin), block[OG_KEY_BLOCK] OG_ALIGNED;
        uint32_t bins[OG_KEY_BLOCK] OG_ALIGNED;
        const int64_t *items = read_items(&s, begin, count, block);
        find_bins(p, items, count, bins);
        _Pragma("GCC unroll 4") for (int64_t i = 0; i < count; i++) {
            int64_t place = cursors[bucket_of[bins[i]]]++;
            if (__builtin_expect(place >= s.count, 0)) continue;
            s.other[place] = items[i];
            __builtin_prefetch((void *)((uintptr_t)(s.other + place) + 64), 1);
        }
    }
}

/* Gives each part its stretch of the next bucket, which holds bins `first` to `last` - 1. */
static void add_bucket(partition *p, int first, int last) {
    og_scratch *scratch = p->whole->scratch;
    int bucket = p->buckets++;
    int64_t place = p->bounds[bucket];
    for (int bin = first; bin < last; bin++) scratch->bucket_of[bin] = (uint16_t)bucket;
    for (int part = 0; part < p->whole->crew.parts; part++) {
        scratch[part].cursors[bucket] = place;
        for (int bin = first; bin < last; bin++) place += scratch[part].histogram[bin];
        scratch[part].ends[bucket] = place;
    }
    p->bounds[bucket + 1] = place;
}

static void choose_buckets(partition *p) {
    const segment *s = p->whole;
    int64_t aim = og_larger(BUCKET_AIM, s->count / OG_FANOUT + 1), filled = 0;
    /* The network pads to a power of two, so sizes between the two would waste its work. */
    if (aim > BUCKET_AIM) aim = og_larger(aim, OG_LEAF);
    int first = 0, parts = s->crew.parts, bins = p->bins;
    for (int bin = 0; bin < bins; bin++) {
        int64_t size = s->scratch->histogram[bin];
        for (int part = 1; part < parts; part++) size += s->scratch[part].histogram[bin];
        if (filled + size > aim && filled > 0 && size > 0) {
            add_bucket(p, first, bin);
            first = bin;
            filled = 0;
        }
        filled += size;
    }
    add_bucket(p, first, bins);
}

/* Moves the items to `other`. Fails unless every place there was written exactly once. */
static int split(partition *p, const segment *s, og_range range) {
    int bits = og_bit_length((uint64_t)og_smaller(s->count / ITEMS_PER_BIN, OG_BINS)) - 1;
    bits = (int)og_larger(bits, FEWEST_BIN_BITS);
    /* Equal keys must stay together, so no bin may depend on the index. */
    range.min &= ~index_mask(s);
    p->whole = s;
    p->min = range.min;
    p->shift = (int)og_larger(s->index_bits, og_bit_length(og_span(range)) - bits);
    p->bins = 1 << bits;
    p->buckets = 0;
    p->bounds[0] = 0;
    if (og_run_parts(s->crew, s->count, count_piece, p)) return 1;
    choose_buckets(p);
    if (og_touch_pages(s->crew, s->other, s->count)) return 1;
    if (og_run_parts(s->crew, s->count, scatter_piece, p)) return 1;
    for (int part = 0; part < s->crew.parts; part++) {
        const og_scratch *scratch = &s->scratch[part];
        if (memcmp(scratch->cursors, scratch->ends, p->buckets * sizeof(int64_t))) return 1;
    }
    return 0;
}

/* A bucket of the row's own items, in `indices`. The spare array is free for whoever sorts it. */
static segment outer_bucket(const partition *p, int64_t bucket) {
    segment s = *p->whole;
    s.offset += p->bounds[bucket];
    s.count = p->bounds[bucket + 1] - p->bounds[bucket];
    s.items = s.row->indices + s.offset;
    s.other = s.row->spare;
    return s;
}

OG_INLINE int needs_whole_crew(const segment *s) {
    return s->crew.parts > 1 && s->count > s->row->count / (2 * s->crew.parts);
}

static void sort_bucket_task(void *context, int64_t bucket, int worker) {
    segment s = outer_bucket(context, bucket);
    if (needs_whole_crew(&s)) return;
    s.other += og_part_begin(s.row->count, s.crew.parts, worker);
    s.scratch += worker;
    s.crew = (og_crew){s.crew.team, worker, 1};
    sort_segment(s);
}

static int sort_outer_buckets(partition *p) {
    og_crew crew = p->whole->crew;
    if (crew.parts > 1 && og_run_tasks(crew.team, crew.parts, p->buckets, sort_bucket_task, p)) {
        return 1;
    }
    for (int bucket = 0; bucket < p->buckets; bucket++) {
        segment s = outer_bucket(p, bucket);
        if ((crew.parts == 1 || needs_whole_crew(&s)) && sort_segment(s)) return 1;
    }
    return 0;
}

/* One thread's buckets go back and forth between the two arrays. */
static int sort_inner_buckets(const partition *p) {
    for (int bucket = 0; bucket < p->buckets; bucket++) {
        segment s = *p->whole;
        s.offset += p->bounds[bucket];
        s.count = p->bounds[bucket + 1] - p->bounds[bucket];
        s.items = p->whole->other + p->bounds[bucket];
        s.other = p->whole->items + p->bounds[bucket];
        if (sort_segment(s)) return 1;
    }
    return 0;
}

static void range_piece(void *context, int part, int64_t begin, int64_t end) {
    const segment *s = context;
    og_range *range = &s->scratch[part].range;
    *range = og_join_ranges(*range, og_range_of(s->items + begin, end - begin));
}

static void copy_back_piece(void *context, int part, int64_t begin, int64_t end) {
    const segment *s = context;
    (void)part;
    memcpy(s->items + begin, s->other + begin, (end - begin) * sizeof *s->items);
}

static int sort_segment(segment s) {
    if (s.count <= OG_LEAF) {
        (s.dropped ? sort_leaf_by_keys : sort_leaf_by_items)(s);
        return og_cancelled(s.crew.team, s.crew.worker);
    }
    og_range range = OG_EMPTY_RANGE;
    for (int part = 0; part < s.crew.parts; part++) s.scratch[part].range = range;
    if (og_run_parts(s.crew, s.count, range_piece, &s)) return 1;
    for (int part = 0; part < s.crew.parts; part++) {
        range = og_join_ranges(range, s.scratch[part].range);
    }
    if (range.min >> s.index_bits == range.max >> s.index_bits) return sort_tied_segment(s);
    partition p;
    if (split(&p, &s, range)) return 1;
    if (s.crew.parts == 1) return sort_inner_buckets(&p);
    return og_run_parts(s.crew, s.count, copy_back_piece, &s) || sort_outer_buckets(&p);
}

int og_sort_long_row(og_crew crew, const og_long_row *row) {
    segment s = {row, crew, row->scratch, NULL, row->indices, 0, row->count, row->range.min, 0, 0};
    s.index_bits = row->indexed ? og_bit_length((uint64_t)row->count - 1) : 0;
    s.dropped = bits_to_drop(og_bit_length(og_span(row->range)), s.index_bits);
    partition p;
    og_range range = {item_of(&s, 0, 0), item_of(&s, og_span(row->range), 0)};
    return split(&p, &s, range) || sort_outer_buckets(&p);
}
