/* How sorting and finding distinct values divide their work and their workspace. */
#ifndef OG_ORDERING_LAYOUT_H
#define OG_ORDERING_LAYOUT_H

#include "ordering.h"

#define OG_TINY 16           /* the most keys that are ranked by comparing every pair */
#define OG_LEAF 2048         /* the most keys that go through the sorting network */
#define OG_BINS 4096         /* the most histogram bins of one partition */
#define OG_FANOUT 256        /* a partition aims at buckets of at least count / OG_FANOUT */
#define OG_BUCKETS (2 * OG_FANOUT + 2) /* since two neighbours together exceed that aim */
#define OG_MOST_PARTS 64     /* the most threads that share one row */
#define OG_PART_COUNT 8192   /* elements of one row that are worth a thread */
#define OG_ROWS_COUNT 2048   /* elements of separate rows that are worth a thread */
#define OG_SHORT_KEYS 16384  /* from this count, 16-bit keys always go through a table */
#define OG_MOST_HASHED 32768 /* entries of a hash table, so that an id fits in 16 bits */
#define OG_SLOTS_PER_ENTRY 8

#define OG_ALIGNED __attribute__((aligned(64)))

OG_INLINE int64_t og_smaller(int64_t a, int64_t b) { return a < b ? a : b; }
OG_INLINE int64_t og_larger(int64_t a, int64_t b) { return a > b ? a : b; }
OG_INLINE int64_t og_whole_lines(int64_t bytes) { return (bytes + 63) & ~(int64_t)63; }

/* Bits needed to write `value`; 0 for 0. */
OG_INLINE int og_bit_length(uint64_t value) { return value ? 64 - __builtin_clzll(value) : 0; }

typedef struct {
    int64_t min, max;
} og_range;

typedef struct OG_ALIGNED {
    int32_t words[OG_LEAF];
    int32_t sorted_words[OG_LEAF];
    int64_t keys[OG_LEAF];
    int64_t sorted[OG_LEAF];
    uint16_t order[OG_LEAF];
    int64_t run_keys[OG_LEAF];
    uint16_t run_order[OG_LEAF];
} og_leaf;

/* One thread's tables. A partition is over before its buckets are sorted, so they share room. */
typedef union OG_ALIGNED {
    og_leaf leaf;
    struct {
        int64_t histogram[OG_BINS];
        uint16_t bucket_of[OG_BINS];
        int64_t cursors[OG_BUCKETS];
        int64_t ends[OG_BUCKETS];
        og_range range;
    };
} og_scratch;

/* Threads that share one row of `count` elements. */
OG_INLINE int og_part_count(int64_t count, int threads) {
    return (int)og_larger(1, og_smaller(og_smaller(threads, OG_MOST_PARTS), count / OG_PART_COUNT));
}

/* The workspace holds an og_scratch for each thread, then `spares` arrays of `spare_bytes`. */
typedef struct {
    int shares_rows;
    int threads;
    int spares;
    int64_t spare_bytes;
} og_sort_layout;

OG_INLINE og_sort_layout og_lay_out_sort(int64_t rows, int64_t count, int threads) {
    int64_t spare_bytes = count > OG_LEAF ? og_whole_lines(8 * count) : 0;
    int parts = og_part_count(count, threads);
    if (rows < parts) return (og_sort_layout){1, parts, 1, spare_bytes};
    int64_t useful = og_smaller(rows, rows * count / OG_ROWS_COUNT);
    threads = (int)og_larger(1, og_smaller(threads, useful));
    return (og_sort_layout){0, threads, threads, spare_bytes};
}

/* Entries in each part's hash table: a power of two, small enough for hashing to beat sorting. */
OG_INLINE int64_t og_hash_entries(int64_t count, int parts) {
    int bits = og_bit_length((uint64_t)og_larger(count / (8 * parts), 16)) - 1;
    return og_smaller((int64_t)1 << bits, OG_MOST_HASHED);
}

/* Per entry: a key, a count, a rank and its slots. */
OG_INLINE int64_t og_hash_table_bytes(int64_t entries) {
    return og_whole_lines(entries * (8 + 8 + 2 + 2 * OG_SLOTS_PER_ENTRY));
}

/* Counters are 32 bits wide, so a huge input needs more counting tables than threads. */
OG_INLINE int64_t og_fewest_tables(int64_t count) { return (count >> 31) + 1; }

OG_INLINE int og_always_counted(int dtype, int64_t count) {
    return og_itemsize(dtype) == 1 || (og_itemsize(dtype) == 2 && count >= OG_SHORT_KEYS);
}

#endif
