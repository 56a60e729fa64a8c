/* Copies between layouts: runs, repeats, reversals and transposes. */
#include <string.h>

#include "machine.h"

#define VECTOR(type, bytes) type __attribute__((vector_size(bytes), aligned(1), may_alias))

#if defined(__clang__) || __GNUC__ >= 12
#define SHUFFLE(type, a, b, ...) __builtin_shufflevector((type)(a), (type)(b), __VA_ARGS__)
#else
#define SHUFFLE(type, a, b, ...) __builtin_shuffle((type)(a), (type)(b), (type){__VA_ARGS__})
#endif

/* A transpose works on 16-byte halves; with AVX2 it does two squares at once, one in each. */
#if defined(__AVX2__)
#define HALVES 2
#define ZIP(pairs, half, n) pairs(half *n / 2, 2 * n), pairs(n + half * n / 2, 2 * n)
#else
#define HALVES 1
#define ZIP(pairs, half, n) pairs(half *n / 2, n)
#endif
#define PAIRS1(i, other) (i), (i) + (other)
#define PAIRS2(i, other) PAIRS1(i, other), PAIRS1((i) + 1, other)
#define PAIRS4(i, other) PAIRS2(i, other), PAIRS2((i) + 2, other)
#define PAIRS8(i, other) PAIRS4(i, other), PAIRS4((i) + 4, other)

typedef VECTOR(uint8_t, 16 * HALVES) bytes;
typedef VECTOR(uint16_t, 16 * HALVES) shorts;
typedef VECTOR(uint32_t, 16 * HALVES) words;
typedef VECTOR(uint64_t, 16 * HALVES) longs;
typedef VECTOR(uint64_t, 16) one_half;

#define INTERLEAVE(a, b, half, size)                                  \
    (size == 1   ? (longs)SHUFFLE(bytes, a, b, ZIP(PAIRS8, half, 16)) \
     : size == 2 ? (longs)SHUFFLE(shorts, a, b, ZIP(PAIRS4, half, 8)) \
     : size == 4 ? (longs)SHUFFLE(words, a, b, ZIP(PAIRS2, half, 4))  \
                 : (longs)SHUFFLE(longs, a, b, ZIP(PAIRS1, half, 2)))

#define UNROLLED _Pragma("GCC unroll 16")

OG_INLINE longs load_halves(const char *low, const char *high) {
#if HALVES == 2
    longs both;
    __asm__("vmovdqu %1, %x0\n\tvinserti128 $1, %2, %0, %0"
            : "=&x"(both)
            : "m"(*(const one_half *)low), "m"(*(const one_half *)high));
    return both;
#else
    return *(const one_half *)low;
#endif
}

/* Reads side * HALVES runs of 16 bytes, and writes `side` runs. */
OG_INLINE void transpose_square(char *to, int64_t to_step, const char *from, int64_t step,
                                int size) {
    const int side = 16 / size;
    longs rows[16], mixed[16];
    UNROLLED for (int i = 0; i < side; i++) rows[i] =
        load_halves(from + i * step, from + (i + side * (HALVES - 1)) * step);
    UNROLLED for (int width = 1; width < side; width *= 2) {
        UNROLLED for (int i = 0; i < side / 2; i++) {
            mixed[2 * i] = INTERLEAVE(rows[i], rows[i + side / 2], 0, size);
            mixed[2 * i + 1] = INTERLEAVE(rows[i], rows[i + side / 2], 1, size);
        }
        UNROLLED for (int i = 0; i < side; i++) rows[i] = mixed[i];
    }
    UNROLLED for (int i = 0; i < side; i++) * (longs *)(to + i * to_step) = rows[i];
}

OG_INLINE void copy_run(char *restrict to, int64_t to_step, const char *restrict from, int64_t step,
                        int64_t count, int size) {
    for (int64_t i = 0; i < count; i++) memcpy(to + i * to_step, from + i * step, size);
}

OG_INLINE og_grid turned(og_grid grid) { return (og_grid){grid.data, grid.inner, grid.outer}; }

OG_INLINE og_grid moved(og_grid grid, int64_t outer, int64_t inner) {
    grid.data += outer * grid.outer + inner * grid.inner;
    return grid;
}

OG_INLINE void copy_singly(og_grid to, og_grid from, int64_t outer, int64_t inner, int size) {
    if (inner < 8 && outer > inner) {
        int64_t longer = outer;
        to = turned(to), from = turned(from), outer = inner, inner = longer;
    }
    for (int64_t i = 0; i < outer; i++) {
        char *target = to.data + i * to.outer, *source = from.data + i * from.outer;
        _Pragma("GCC unroll 4") for (int64_t j = 0; j < inner; j++)
            memcpy(target + j * to.inner, source + j * from.inner, size);
    }
}

/* `to` is contiguous along inner, and `from` along outer. */
OG_INLINE void transpose(og_grid to, og_grid from, int64_t outer, int64_t inner, int size) {
    const int side = 16 / size, run = side * HALVES;
    int64_t whole_outer = outer - outer % side, whole_inner = inner - inner % run;
    /* Stay on the side whose runs are far apart, so that each of its lines is fetched once. */
    if (__builtin_llabs(from.inner) >= __builtin_llabs(to.outer)) {
        for (int64_t j = 0; j < whole_inner; j += run)
            for (int64_t i = 0; i < whole_outer; i += side)
                transpose_square(moved(to, i, j).data, to.outer, moved(from, i, j).data, from.inner,
                                 size);
    } else {
        /* Only the first sweep waits for memory, so all of them fetch the tile that follows. */
        uintptr_t next = (uintptr_t)from.data + inner * from.inner;
        int64_t pace = from.inner == outer * size ? 16 * run : 0;
        for (int64_t i = 0; i < whole_outer; i += side)
            for (int64_t j = 0; j < whole_inner; j += run, next += pace) {
                for (int line = 0; line < 16 * run; line += 64)
                    __builtin_prefetch((char *)next + line);
                transpose_square(moved(to, i, j).data, to.outer, moved(from, i, j).data, from.inner,
                                 size);
            }
    }
    if (whole_inner < inner)
        copy_singly(moved(to, 0, whole_inner), moved(from, 0, whole_inner), outer,
                    inner - whole_inner, size);
    if (whole_outer < outer && whole_inner)
        copy_singly(moved(to, whole_outer, 0), moved(from, whole_outer, 0), outer - whole_outer,
                    whole_inner, size);
}

OG_INLINE void repeat(char *to, const char *from, int64_t count, int size) {
    uint64_t value = 0;
    memcpy(&value, from, size);
    value *= size == 1   ? 0x0101010101010101
             : size == 2 ? 0x0001000100010001
             : size == 4 ? 0x100000001
                         : 1;
    const int64_t width = sizeof(longs), length = count * size;
    if (length < width) return copy_run(to, size, (char *)&value, 0, count, size);
    for (int64_t i = 0; i < length - width; i += width) *(longs *)(to + i) = (longs){0} + value;
    *(longs *)(to + length - width) = (longs){0} + value;
}

OG_INLINE void copy_bytes(char *to, const char *from, int64_t length) {
    const int64_t width = sizeof(longs);
    if (length < width || length > 8 * width) return (void)memcpy(to, from, length);
    for (int64_t i = 0; i < length - width; i += width)
        *(longs *)(to + i) = *(const longs *)(from + i);
    *(longs *)(to + length - width) = *(const longs *)(from + length - width);
}

OG_INLINE void copy_grid(og_grid to, og_grid from, int64_t outer, int64_t inner, int size) {
    if (to.inner != size && to.outer == size && outer > 1) {
        int64_t other = outer;
        to = turned(to), from = turned(from), outer = inner, inner = other;
    }
    if (to.inner != size || inner < 4) return copy_singly(to, from, outer, inner, size);
    if (from.inner != size && from.inner && from.outer == size && outer > 1)
        return transpose(to, from, outer, inner, size);
    for (int64_t i = 0; i < outer; i++) {
        char *target = to.data + i * to.outer, *source = from.data + i * from.outer;
        if (from.inner == size) copy_bytes(target, source, inner * size);
        else if (from.inner == 0) repeat(target, source, inner, size);
        else if (from.inner == -size) copy_run(target, size, source, -size, inner, size);
        else copy_singly(moved(to, i, 0), moved(from, i, 0), 1, inner, size);
    }
}

#define COPIER(size)                                                                          \
    static __attribute__((noinline)) void copy_##size(const og_grid *to, const og_grid *from, \
                                                      int64_t outer, int64_t inner) {         \
        copy_grid(*to, *from, outer, inner, size);                                            \
    }

COPIER(1)
COPIER(2)
COPIER(4)
COPIER(8)

void OG_PER_ISA(og_copy)(og_grid to, og_grid from, int64_t outer, int64_t inner, int size) {
    (size == 4   ? copy_4
     : size == 2 ? copy_2
     : size == 8 ? copy_8
                 : copy_1)(&to, &from, outer, inner);
}
