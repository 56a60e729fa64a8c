/* Stable sorts of up to OG_LEAF keys.
 *
 * A key's leading bits and its position are packed into a 32-bit word, and the words go through the
 * network. The few keys that agree in those bits but are out of order are then put right.
 */
#include "ordering_network.h"
#include "ordering_parts.h"

#define LONGEST_INSERTION 24

typedef int64_t key_vector __attribute__((vector_size(4 * WIDTH), aligned(8)));
#define KEY_WIDTH (WIDTH / 2)

og_range og_range_of(const int64_t *keys, int64_t count) {
    /* Two halves at once, since a 64-bit minimum is a slow chain of compare and select. */
    og_range front = OG_EMPTY_RANGE, back = OG_EMPTY_RANGE;
    const int64_t *rest = keys + count / 2;
    for (int64_t i = 0; i < count - count / 2; i++) {
        front = og_join_ranges(front, (og_range){keys[i], keys[i]});
        back = og_join_ranges(back, (og_range){rest[i], rest[i]});
    }
    return og_join_ranges(front, back);
}

void og_rank_tiny(const int64_t *keys, int count, int64_t ranks[OG_TINY]) {
    static const int64_t positions[OG_TINY] = {0, 1, 2,  3,  4,  5,  6,  7,
                                               8, 9, 10, 11, 12, 13, 14, 15};
    /* A key's rank is its position, less the greater keys before it, plus the lesser after it. */
    UNROLLED for (int first = 0; first < OG_TINY; first += KEY_WIDTH) {
        if (first >= count) return;
        key_vector own = *(const key_vector *)(keys + first);
        key_vector position = *(const key_vector *)(positions + first), rank = position;
        UNROLLED for (int other = 0; other < OG_TINY; other++) {
            if (other >= count) break;
            key_vector greater = keys[other] > own, lesser = keys[other] < own;
            if (other < first) {
                rank += greater;
            } else if (other >= first + KEY_WIDTH) {
                rank -= lesser;
            } else {
                rank += (greater & (position > other)) - (lesser & (position < other));
            }
        }
        *(key_vector *)(ranks + first) = rank;
    }
}

/* From leaf->words to leaf->sorted_words. */
static void sort_words(og_leaf *leaf, int count) {
    int size = 1 << og_bit_length((uint64_t)og_larger(count, HELD * WIDTH) - 1);
    for (int i = count; i < size; i++) leaf->words[i] = INT32_MAX;
    sort_matrix((vector *)leaf->words, size / WIDTH);
    read_columns((vector *)leaf->words, size / WIDTH, (vector *)leaf->sorted_words);
}

/* Sorts by (key - range.min) >> shift, stably, and returns that shift. */
static int order_roughly(og_leaf *leaf, const int64_t *restrict keys, int count, og_range range,
                         int64_t *restrict sorted, uint16_t *restrict order) {
    int position_bits = og_bit_length((uint64_t)count - 1);
    int shift = (int)og_larger(0, og_bit_length(og_span(range)) + position_bits - 32);
    int32_t *restrict words = leaf->words;
    for (int i = 0; i < count; i++) {
        uint32_t leading = (uint32_t)((uint64_t)(keys[i] - range.min) >> shift);
        words[i] = (int32_t)(leading << position_bits | (uint32_t)i) ^ INT32_MIN;
    }
    sort_words(leaf, count);
    int32_t mask = (1 << position_bits) - 1;
    for (ptrdiff_t i = 0; i < count; i++) order[i] = (uint16_t)(leaf->sorted_words[i] & mask);
    _Pragma("GCC unroll 4") for (ptrdiff_t i = 0; i < count; i++) sorted[i] = keys[order[i]];
    return shift;
}

static void insertion_sort(int64_t *sorted, uint16_t *order, int count) {
    for (int i = 1; i < count; i++) {
        int64_t key = sorted[i];
        uint16_t position = order[i];
        int place = i;
        for (; place > 0 && sorted[place - 1] > key; place--) {
            sorted[place] = sorted[place - 1];
            order[place] = order[place - 1];
        }
        sorted[place] = key;
        order[place] = position;
    }
}

/* The first place from `from` on whose key is below the one before it, or `count`. */
OG_INLINE int next_descent(const int64_t *sorted, int from, int count) {
#if defined(__AVX2__)
    for (; from + 2 * KEY_WIDTH <= count; from += 2 * KEY_WIDTH) {
        const key_vector *before = (const key_vector *)(sorted + from - 1);
        const key_vector *after = (const key_vector *)(sorted + from);
        int found = _mm256_movemask_pd((__m256d)(before[0] > after[0])) |
                    _mm256_movemask_pd((__m256d)(before[1] > after[1])) << KEY_WIDTH;
        if (found) return from + __builtin_ctz((unsigned)found);
    }
#endif
    while (from < count && sorted[from - 1] <= sorted[from]) from++;
    return from;
}

/* Finishes order_roughly. Each level settles 21 bits or more, so it recurses at most 3 deep. */
static void repair(og_leaf *leaf, int64_t *sorted, uint16_t *order, int count, int64_t min,
                   int shift) {
    if (shift == 0) return;
    for (int end = 1; (end = next_descent(sorted, end, count)) < count;) {
        uint64_t leading = (uint64_t)(sorted[end] - min) >> shift;
        int begin = end++;
        while (begin > 0 && (uint64_t)(sorted[begin - 1] - min) >> shift == leading) begin--;
        while (end < count && (uint64_t)(sorted[end] - min) >> shift == leading) end++;
        int length = end - begin;
        if (length <= LONGEST_INSERTION) {
            insertion_sort(sorted + begin, order + begin, length);
            continue;
        }
        memcpy(leaf->run_keys, sorted + begin, length * sizeof *sorted);
        memcpy(leaf->run_order, order + begin, length * sizeof *order);
        og_range range = og_range_of(leaf->run_keys, length);
        int rest =
            order_roughly(leaf, leaf->run_keys, length, range, sorted + begin, order + begin);
        for (int i = begin; i < end; i++) order[i] = leaf->run_order[order[i]];
        repair(leaf, sorted + begin, order + begin, length, range.min, rest);
    }
}

void og_order_leaf(og_leaf *leaf, const int64_t *keys, int count, og_range range) {
    int shift = order_roughly(leaf, keys, count, range, leaf->sorted, leaf->order);
    repair(leaf, leaf->sorted, leaf->order, count, range.min, shift);
}

void og_sort_leaf(og_leaf *leaf, const int64_t *keys, int count, og_range range) {
    if (og_span(range) > UINT32_MAX) {
        og_order_leaf(leaf, keys, count, range);
        return;
    }
    int64_t middle = range.min - INT32_MIN;
    int32_t *restrict words = leaf->words;
    for (int i = 0; i < count; i++) words[i] = (int32_t)(keys[i] - middle);
    sort_words(leaf, count);
    for (int i = 0; i < count; i++) leaf->sorted[i] = middle + leaf->sorted_words[i];
}
