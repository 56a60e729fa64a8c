/* A bitonic sorting network for 32-bit words.
 *
 * The words are a matrix with one vector to a row, and come out sorted down the columns: place p is
 * in row p % rows, lane p / rows. That way only the last few merges move words between lanes.
 */
#ifndef OG_ORDERING_NETWORK_H
#define OG_ORDERING_NETWORK_H

#include "og_base.h"

#if defined(__AVX2__)
#include <immintrin.h>
#define WIDTH 8
#define EACH_LANE(f, a) f(0, a), f(1, a), f(2, a), f(3, a), f(4, a), f(5, a), f(6, a), f(7, a)
#else
#define WIDTH 4
#define EACH_LANE(f, a) f(0, a), f(1, a), f(2, a), f(3, a)
#endif

#if defined(__aarch64__)
#include <arm_neon.h>
#endif

/* Rows that are held in registers at once, and so the fewest that can be sorted. */
#define HELD 8
#define UNROLLED _Pragma("GCC unroll 16")

typedef int32_t vector __attribute__((vector_size(4 * WIDTH)));

#if defined(__clang__)
#define SHUFFLE(a, b, f, bits) __builtin_shufflevector(a, b, EACH_LANE(f, bits))
#else
#define SHUFFLE(a, b, f, bits) __builtin_shuffle(a, b, (vector){EACH_LANE(f, bits)})
#endif
#define PARTNER_LANE(lane, bits) ((lane) ^ (bits))
#define CHOSEN_LANE(lane, bit) ((lane) & (bit) ? (lane) + WIDTH : (lane))
#define PARTNERS(a, bits) SHUFFLE(a, a, PARTNER_LANE, bits)
/* Takes `b` in the lanes whose number has `bit`. */
#define CHOOSE(a, b, bit) SHUFFLE(a, b, CHOSEN_LANE, bit)

OG_INLINE void exchange(vector *low, vector *high) {
    vector a = *low, b = *high;
#if defined(__AVX2__)
    *low = (vector)_mm256_min_epi32((__m256i)a, (__m256i)b);
    *high = (vector)_mm256_max_epi32((__m256i)a, (__m256i)b);
#elif defined(__aarch64__)
    *low = (vector)vminq_s32((int32x4_t)a, (int32x4_t)b);
    *high = (vector)vmaxq_s32((int32x4_t)a, (int32x4_t)b);
#else
    vector change = (a ^ b) & (a > b);
    *low = a ^ change;
    *high = b ^ change;
#endif
}

/* Orders each held row with the one whose number differs in `bits`. */
OG_INLINE void exchange_held(vector *held, int bits) {
    UNROLLED for (int i = 0; i < HELD; i++) {
        if (i < (i ^ bits)) exchange(&held[i], &held[i ^ bits]);
    }
}

/* Batcher's odd-even merge sort of eight. */
OG_INLINE void sort_held(vector *held) {
    static const uint8_t pairs[19][2] = {{0, 1}, {2, 3}, {4, 5}, {6, 7}, {0, 2}, {1, 3}, {4, 6},
                                         {5, 7}, {1, 2}, {5, 6}, {0, 4}, {1, 5}, {2, 6}, {3, 7},
                                         {2, 4}, {3, 5}, {1, 2}, {3, 4}, {5, 6}};
    _Pragma("GCC unroll 19")
    for (int i = 0; i < 19; i++) exchange(&held[pairs[i][0]], &held[pairs[i][1]]);
}

/* Three steps on each run of `size` rows. The first compares mirror images if the run is two
 * sorted halves, and rows half a run apart if it is bitonic. Each eighth is then bitonic. */
OG_INLINE void split_in_eight(vector *matrix, int rows, int size, int mirrored) {
    ptrdiff_t stride = size / HELD;
    for (vector *run = matrix; run < matrix + rows; run += size) {
        for (ptrdiff_t i = 0; i < stride; i++) {
            vector held[HELD], *low = run + i;
            vector *high = run + size / 2 + (mirrored ? stride - 1 - i : i);
            UNROLLED for (int k = 0; k < 4; k++) held[k] = low[k * stride];
            UNROLLED for (int k = 0; k < 4; k++) held[4 + k] = high[k * stride];
            exchange_held(held, mirrored ? 7 : 4);
            exchange_held(held, 2);
            exchange_held(held, 1);
            UNROLLED for (int k = 0; k < 4; k++) low[k * stride] = held[k];
            UNROLLED for (int k = 0; k < 4; k++) high[k * stride] = held[4 + k];
        }
    }
}

/* Sorts runs of 2, 4 or 8 rows that are bitonic, or with `size` 0 any runs of 8. */
OG_INLINE void sort_short_runs(vector *matrix, int rows, int size) {
    for (vector *run = matrix; run < matrix + rows; run += HELD) {
        vector held[HELD];
        UNROLLED for (int k = 0; k < HELD; k++) held[k] = run[k];
        if (size == 0) sort_held(held);
        if (size >= 8) exchange_held(held, 4);
        if (size >= 4) exchange_held(held, 2);
        if (size >= 2) exchange_held(held, 1);
        UNROLLED for (int k = 0; k < HELD; k++) run[k] = held[k];
    }
}

static void sort_bitonic_runs(vector *matrix, int rows, int size) {
    for (; size > HELD; size /= HELD) split_in_eight(matrix, rows, size, 0);
    if (size == 8) sort_short_runs(matrix, rows, 8);
    if (size == 4) sort_short_runs(matrix, rows, 4);
    if (size == 2) sort_short_runs(matrix, rows, 2);
}

/* Macros, since a shuffle's pattern must be a constant expression. */
#define EXCHANGE_LANES(row, bit)                     \
    do {                                             \
        vector near = row, far = PARTNERS(row, bit); \
        exchange(&near, &far);                       \
        row = CHOOSE(near, far, bit);                \
    } while (0)

/* Merges sorted groups of `half` columns in pairs. */
#define MERGE_COLUMNS(matrix, rows, half)                                          \
    do {                                                                           \
        for (vector *a = matrix, *b = matrix + rows - 1; a < b; a++, b--) {        \
            vector low = *a, high = PARTNERS(*b, 2 * half - 1);                    \
            exchange(&low, &high);                                                 \
            vector top = CHOOSE(low, high, half), rest = CHOOSE(high, low, half);  \
            vector bottom = PARTNERS(rest, 2 * half - 1);                          \
            if (half > 2) EXCHANGE_LANES(top, 2);                                  \
            if (half > 2) EXCHANGE_LANES(bottom, 2);                               \
            if (half > 1) EXCHANGE_LANES(top, 1);                                  \
            if (half > 1) EXCHANGE_LANES(bottom, 1);                               \
            *a = top;                                                              \
            *b = bottom;                                                           \
        }                                                                          \
        sort_bitonic_runs(matrix, rows, rows);                                     \
    } while (0)

/* `rows` is a power of two, and at least HELD. */
static void sort_matrix(vector *matrix, int rows) {
    sort_short_runs(matrix, rows, 0);
    for (int size = 2 * HELD; size <= rows; size *= 2) {
        split_in_eight(matrix, rows, size, 1);
        sort_bitonic_runs(matrix, rows, size / HELD);
    }
    MERGE_COLUMNS(matrix, rows, 1);
    MERGE_COLUMNS(matrix, rows, 2);
#if WIDTH == 8
    MERGE_COLUMNS(matrix, rows, 4);
#endif
}

/* Swaps `bit` of the row's number with that of the lane's, in a square of rows. */
#define TRANSPOSE_BIT(square, bit)                            \
    UNROLLED for (int i = 0; i < WIDTH; i++) {                \
        if (i & bit) continue;                                \
        vector a = square[i], b = square[i | bit];            \
        square[i] = SHUFFLE(a, b, UPPER_ROW_LANE, bit);       \
        square[i | bit] = SHUFFLE(a, b, LOWER_ROW_LANE, bit); \
    }
#define UPPER_ROW_LANE(lane, bit) ((lane) & (bit) ? WIDTH + ((lane) ^ (bit)) : (lane))
#define LOWER_ROW_LANE(lane, bit) ((lane) & (bit) ? WIDTH + (lane) : (lane) ^ (bit))

/* Writes the columns one after another. */
static void read_columns(const vector *matrix, int rows, vector *columns) {
    ptrdiff_t squares = rows / WIDTH;
    for (ptrdiff_t number = 0; number < squares; number++) {
        vector square[WIDTH];
        UNROLLED for (int i = 0; i < WIDTH; i++) square[i] = matrix[number * WIDTH + i];
        TRANSPOSE_BIT(square, 1)
        TRANSPOSE_BIT(square, 2)
#if WIDTH == 8
        TRANSPOSE_BIT(square, 4)
#endif
        UNROLLED for (int i = 0; i < WIDTH; i++) columns[i * squares + number] = square[i];
    }
}

#endif
