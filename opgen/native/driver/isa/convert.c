/* Contiguous runs from any dtype to any other: one loop, or two through a tile. */
#include "../convert.h"

#include <string.h>

#include "og_blocks.h"
#include "og_cast.h"

/* Converts a whole number of blocks. */
typedef void loop(const void *restrict source, void *restrict target, int64_t count);

enum { TILE = 8 * OG_LANES };

OG_INLINE int is_whole(int dtype) { return dtype <= OG_DTYPE_uint64 || dtype == OG_DTYPE_int4; }

OG_INLINE int default_mode(int to) {
    if (to == OG_DTYPE_hifloat8) return OG_ROUND;
    return is_whole(to) ? OG_TRUNC : OG_RINT;
}

#define EACH_BLOCK(S, D, ...)                                                                   \
    static void S##_to_##D(const void *restrict source, void *restrict target, int64_t count) { \
        const og_##S *from = source;                                                            \
        og_##D *to = target;                                                                    \
        for (; count > 0; count -= OG_LANES, from += OG_LANES, to += OG_LANES) {                \
            __VA_ARGS__                                                                         \
        }                                                                                       \
    }

#define EACH_LANE(to, value) \
    for (int lane = 0; lane < OG_LANES; lane++) to[lane] = value;

#define CAST(S, D, v) og_cast_##S##_to_##D(v, default_mode(OG_DTYPE_##D), 0)
#define READ(S) (OG_DTYPE_##S == OG_DTYPE_bool ? (og_##S)(from[lane] != 0) : from[lane])

/* The kinds of loop. */
#define PLAIN(S, D) EACH_BLOCK(S, D, EACH_LANE(to, CAST(S, D, READ(S))))
#define LOADED(S, D) EACH_BLOCK(S, D, og_load_##S(to, from);)
#define LOADED_PLAIN(S, D)                                            \
    EACH_BLOCK(S, D, float lanes[OG_LANES]; og_load_##S(lanes, from); \
               EACH_LANE(to, CAST(float32, D, lanes[lane])))
#define LOADED_PACKED(S, D) \
    EACH_BLOCK(S, D, float lanes[OG_LANES]; og_load_##S(lanes, from); og_pack_##D(to, lanes);)
#define PACKED(S, D) \
    EACH_BLOCK(S, D, float lanes[OG_LANES]; EACH_LANE(lanes, ODD_##S) og_pack_##D(to, lanes);)
#define NONZERO(S, D) EACH_BLOCK(S, D, EACH_LANE(to, (from[lane] & NONZERO_BITS_##S) != 0))
#define ALWAYS_TRUE(S, D) EACH_BLOCK(S, D, EACH_LANE(to, 1))
#define DECODED(S, D) EACH_BLOCK(S, D, EACH_LANE(to, og_decode_##S(from[lane])))

/* An element as a float32 that rounds to a 16-bit float as the element itself would. */
#define ODD_bool (from[lane] != 0)
#define ODD_int8 from[lane]
#define ODD_uint8 from[lane]
#define ODD_int16 from[lane]
#define ODD_uint16 from[lane]
#define ODD_int32 og_word_to_odd_float32(from[lane], 1)
#define ODD_uint32 og_word_to_odd_float32(from[lane], 0)
#define ODD_int64 og_float64_to_odd_float32(og_wide_to_odd_float64(from[lane], 1), 0)
#define ODD_uint64 og_float64_to_odd_float32(og_wide_to_odd_float64(from[lane], 0), 0)
#define ODD_float32 from[lane]
#define ODD_float64 og_float64_to_odd_float32(from[lane], 0)

#define NONZERO_BITS_float16 0x7FFF
#define NONZERO_BITS_bfloat16 0x7FFF
#define NONZERO_BITS_float8_e4m3fn 0x7F
#define NONZERO_BITS_float8_e5m2 0x7F
#define NONZERO_BITS_hifloat8 0xFF
#define NONZERO_BITS_float4_e2m1fn 7
#define NONZERO_BITS_int4 15

/* X(kind, source, target) for each pair that has a loop of its own. Wrapping gives the same bits
 * in a signed and an unsigned target, so an integer source has loops to the signed ones only. */
#define TO_SIGNED(X, kind, S) \
    X(kind, S, int8) X(kind, S, int16) X(kind, S, int32) X(kind, S, int64)
#define TO_UNSIGNED(X, kind, S) \
    X(kind, S, uint8) X(kind, S, uint16) X(kind, S, uint32) X(kind, S, uint64)
#define FROM_INTEGER(X, S)                                                             \
    X(PLAIN, S, bool) TO_SIGNED(X, PLAIN, S) X(PLAIN, S, float32) X(PLAIN, S, float64) \
    X(PACKED, S, float16) X(PACKED, S, bfloat16)
#define FROM_WIDE_FLOAT(X, S)                                                 \
    FROM_INTEGER(X, S) TO_UNSIGNED(X, PLAIN, S) X(PLAIN, S, int4)             \
    X(PLAIN, S, float8_e4m3fn) X(PLAIN, S, float8_e5m2) X(PLAIN, S, hifloat8) \
    X(PLAIN, S, float8_e8m0fnu) X(PLAIN, S, float4_e2m1fn)
#define FROM_NARROW_FLOAT(X, S) X(NONZERO, S, bool) X(LOADED, S, float32)
#define FROM_HALF(X, S, other)                                                            \
    FROM_NARROW_FLOAT(X, S) TO_SIGNED(X, LOADED_PLAIN, S) TO_UNSIGNED(X, LOADED_PLAIN, S) \
    X(LOADED_PLAIN, S, float64) X(LOADED_PACKED, S, other)
#define LOOPS(X)                                                            \
    FROM_INTEGER(X, bool)                                                   \
    FROM_INTEGER(X, int8) FROM_INTEGER(X, uint8)                            \
    FROM_INTEGER(X, int16) FROM_INTEGER(X, uint16)                          \
    FROM_INTEGER(X, int32) FROM_INTEGER(X, uint32)                          \
    FROM_INTEGER(X, int64) FROM_INTEGER(X, uint64)                          \
    FROM_WIDE_FLOAT(X, float32) FROM_WIDE_FLOAT(X, float64)                 \
    FROM_HALF(X, float16, bfloat16) FROM_HALF(X, bfloat16, float16)         \
    FROM_NARROW_FLOAT(X, float8_e4m3fn) FROM_NARROW_FLOAT(X, float8_e5m2)   \
    FROM_NARROW_FLOAT(X, hifloat8) FROM_NARROW_FLOAT(X, float4_e2m1fn)      \
    X(ALWAYS_TRUE, float8_e8m0fnu, bool) X(LOADED, float8_e8m0fnu, float32) \
    X(NONZERO, int4, bool) X(LOADED, int4, int8) X(DECODED, int4, float32)  \
    X(PLAIN, int8, int4)

#define DEFINE_LOOP(kind, S, D) kind(S, D)
LOOPS(DEFINE_LOOP)

#define TABLE_ENTRY(kind, S, D) [OG_DTYPE_##S][OG_DTYPE_##D] = S##_to_##D,
static loop *const loops[OG_DTYPE_COUNT][OG_DTYPE_COUNT] = {LOOPS(TABLE_ENTRY)};

/* The first steps from a 32- or 64-bit integer to a float of 8 bits or fewer. */
#define TO_ODD(S)                                                                               \
    static void S##_to_odd(const void *restrict source, void *restrict target, int64_t count) { \
        const og_##S *from = source;                                                            \
        float *to = target;                                                                     \
        for (; count > 0; count -= OG_LANES, from += OG_LANES, to += OG_LANES)                  \
            EACH_LANE(to, ODD_##S)                                                              \
    }
TO_ODD(int32)
TO_ODD(uint32)
TO_ODD(int64)
TO_ODD(uint64)

static loop *const to_odd[OG_DTYPE_COUNT] = {
    [OG_DTYPE_int32] = int32_to_odd,
    [OG_DTYPE_uint32] = uint32_to_odd,
    [OG_DTYPE_int64] = int64_to_odd,
    [OG_DTYPE_uint64] = uint64_to_odd,
};

/* Each half of the word is a float64, and so is the error of their sum. */
#define TO_RESIDUE(S, Half)                                                                   \
    EACH_BLOCK(S, residue, OG_EACH_LANE {                                                     \
        double upper = (Half)(from[lane] >> 32) * 0x1p32, lower = (uint32_t)from[lane];       \
        to[lane] = lower - ((upper + lower) - upper);                                         \
    })
typedef double og_residue;
TO_RESIDUE(int64, int32_t)
TO_RESIDUE(uint64, uint32_t)

/* `second` is NULL where one loop does it all. */
typedef struct {
    loop *first, *second;
} route;

static int signed_twin(int dtype) {
    switch (dtype) {
    case OG_DTYPE_uint8: return OG_DTYPE_int8;
    case OG_DTYPE_uint16: return OG_DTYPE_int16;
    case OG_DTYPE_uint32: return OG_DTYPE_int32;
    case OG_DTYPE_uint64: return OG_DTYPE_int64;
    default: return dtype;
    }
}

static route find_route(int from, int to) {
    if (to == OG_RESIDUE)
        return (route){from == OG_DTYPE_int64 ? int64_to_residue : uint64_to_residue, NULL};
    if (is_whole(from)) to = signed_twin(to);
    if (loops[from][to]) return (route){loops[from][to], NULL};
    if (is_whole(from) && is_whole(to))
        return (route){loops[from][OG_DTYPE_int8], loops[OG_DTYPE_int8][to]};
    loop *first = to_odd[from] ? to_odd[from] : loops[from][OG_DTYPE_float32];
    return (route){first, loops[OG_DTYPE_float32][to]};
}

static void convert_blocks(route way, const char *source, int source_size, char *target,
                           int target_size, int64_t count) {
    if (!way.second) {
        way.first(source, target, count);
        return;
    }
    _Alignas(64) float tile[TILE];
    for (int64_t done = 0; done < count; done += TILE) {
        int64_t length = count - done < TILE ? count - done : TILE;
        way.first(source + done * source_size, tile, length);
        way.second(tile, target + done * target_size, length);
    }
}

void OG_PER_ISA(og_convert)(int from, const void *source, int to, void *target, int64_t count) {
    if (count <= 0) return;
    const int source_size = og_itemsize(from), target_size = og_itemsize(to);
    if ((from == to && from != OG_DTYPE_bool) || from == OG_RESIDUE) {
        memcpy(target, source, (size_t)count * source_size);
        return;
    }
    const route way = find_route(from, to);
    const int64_t rest = count % OG_LANES, whole = count - rest;
    convert_blocks(way, source, source_size, target, target_size, whole);
    if (!rest) return;
    _Alignas(64) uint64_t padded[OG_LANES] = {0}, converted[OG_LANES];
    memcpy(padded, (const char *)source + whole * source_size, (size_t)rest * source_size);
    convert_blocks(way, (const char *)padded, source_size, (char *)converted, target_size,
                   OG_LANES);
    memcpy((char *)target + whole * target_size, converted, (size_t)rest * target_size);
}
