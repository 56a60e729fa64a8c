/* Workspace sizes for the algorithms in isa/, which are the same on every ISA. */
#include "ordering_layout.h"

int64_t og_sort_workspace(int dtype, int64_t rows, int64_t count, int threads) {
    (void)dtype;
    if (rows == 0 || count <= OG_TINY) return 0;
    og_sort_layout layout = og_lay_out_sort(rows, count, threads);
    return layout.threads * (int64_t)sizeof(og_scratch) + layout.spares * layout.spare_bytes;
}

static int64_t hashing_bytes(int64_t count, int want_inverse, int parts) {
    int64_t entries = og_hash_entries(count, parts);
    int64_t sorting = 16 * entries + og_sort_workspace(OG_DTYPE_int64, 1, entries, 1);
    int64_t ids = want_inverse ? og_whole_lines(2 * count) : 0;
    return parts * og_hash_table_bytes(entries) + sorting + ids;
}

int64_t og_distinct_workspace(int dtype, int64_t count, int want_inverse, int threads) {
    if (count <= OG_TINY) return 0;
    if (count <= OG_LEAF) return sizeof(og_scratch);
    int parts = og_part_count(count, threads);
    if (og_always_counted(dtype, count)) {
        return og_larger(parts, og_fewest_tables(count)) * (4 << (8 * og_itemsize(dtype)));
    }
    /* The items, and a spare array of them unless the inverse can serve as that. */
    int64_t arrays = (want_inverse ? 1 : 2) * og_whole_lines(8 * count);
    int64_t sorting = parts * (int64_t)sizeof(og_scratch) + arrays;
    return og_larger(sorting, hashing_bytes(count, want_inverse, parts));
}
