/* Whole blocks of OG_LANES elements, between a narrow format and its compute type:
 *
 *     og_load_<N>(lanes, from)                   every narrow N
 *     og_widen_<T>(lanes, from, count)           16 or 32 int8 or uint8, to int32
 *     og_add_values(sums, from)                  float32, each to its lane's float64
 *     og_add_squares(sums, from)
 *     og_pack_float16(codes, lanes)              ties to even, not saturating
 *     og_pack_bfloat16(codes, lanes)
 *     og_pack_int32(bools, lanes)                from lanes that hold 0 or 1
 *     og_pack_int64(bools, lanes)
 *
 * Pointers need only be aligned for their elements. Instructions are named in assembly because
 * <immintrin.h> would add half a second to each kernel's build. So that stores can be forwarded,
 * `lanes` is written in the widest vectors that a loop might read, and read in the narrowest. */
#ifndef OG_BLOCKS_H
#define OG_BLOCKS_H

#include "og_formats.h"

#define OG_VECTOR_OF(type, count) \
    type __attribute__((vector_size(sizeof(type) * (count)), aligned(1), may_alias))

/* Left alone, clang sizes its vectors for the floats and does the byte work eight at a time. */
#if defined(__clang__) && defined(__AVX2__)
#define OG_WHOLE_BLOCK_AT_ONCE _Pragma("clang loop vectorize_width(OG_LANES)")
#else
#define OG_WHOLE_BLOCK_AT_ONCE
#endif

#define OG_PLAIN_LOAD(N, Lane)                                                               \
    OG_INLINE void og_load_##N(Lane *restrict lanes, const og_##N *restrict from) {          \
        OG_WHOLE_BLOCK_AT_ONCE                                                               \
        for (int lane = 0; lane < OG_LANES; lane++) lanes[lane] = og_decode_##N(from[lane]); \
    }

#define OG_PLAIN_PACK(N)                                                              \
    OG_INLINE void og_pack_##N(og_##N *restrict codes, const float *restrict lanes) { \
        for (int lane = 0; lane < OG_LANES; lane++)                                   \
            codes[lane] = og_encode_##N(lanes[lane], OG_RINT, 0);                     \
    }

OG_PLAIN_LOAD(int4, int8_t)
OG_PLAIN_LOAD(hifloat8, float)
OG_PLAIN_LOAD(float8_e8m0fnu, float)

#if defined(__AVX2__) && defined(__F16C__) && defined(__FMA__)

#ifdef __AVX512BW__
#define OG_LOAD_WIDTH 16
#else
#define OG_LOAD_WIDTH 8
#endif

typedef OG_VECTOR_OF(uint8_t, OG_LOAD_WIDTH) og_load_bytes;
typedef OG_VECTOR_OF(uint16_t, OG_LOAD_WIDTH) og_load_halves;
typedef OG_VECTOR_OF(uint32_t, OG_LOAD_WIDTH) og_load_words;
typedef OG_VECTOR_OF(float, OG_LOAD_WIDTH) og_load_floats;
typedef OG_VECTOR_OF(uint8_t, 32) og_pack_bytes;
typedef OG_VECTOR_OF(uint16_t, 8) og_pack_eight_halves;
typedef OG_VECTOR_OF(uint16_t, 16) og_pack_halves;
typedef OG_VECTOR_OF(uint32_t, 8) og_pack_words;
typedef OG_VECTOR_OF(float, 8) og_pack_floats;
typedef long long og_two_words __attribute__((vector_size(16)));

#define OG_EACH_VECTOR(lane, width) \
    _Pragma("GCC unroll 4") for (int lane = 0; lane < OG_LANES; lane += (width))

/* Assembly that names memory would keep gcc from holding a loop's accumulators in registers. It
   still folds the load in where it may. */
#if defined(__clang__)
#define OG_LOADED "v"
#else
#define OG_LOADED "vm"
#endif

OG_INLINE void og_load_float16(float *lanes, const og_float16 *from) {
    OG_EACH_VECTOR(lane, OG_LOAD_WIDTH) {
        og_load_floats values;
        og_load_halves stored = *(const og_load_halves *)(from + lane);
        __asm__("vcvtph2ps %1, %0" : "=v"(values) : OG_LOADED(stored));
        *(og_load_floats *)(lanes + lane) = values;
    }
}

OG_INLINE og_load_floats og_widen_bfloat16(og_load_halves stored) {
    og_load_words codes;
#if OG_LOAD_WIDTH == 8 && !defined(__clang__)
    /* A load that fills both halves is free, which leaves one step within each. */
    const og_load_words places = {0x0100FFFF, 0x0302FFFF, 0x0504FFFF, 0x0706FFFF,
                                  0x0908FFFF, 0x0B0AFFFF, 0x0D0CFFFF, 0x0F0EFFFF};
    codes = (og_load_words)__builtin_ia32_vbroadcastsi256((og_two_words)stored);
    __asm__("vpshufb %2, %1, %0" : "=x"(codes) : "x"(codes), "x"(places));
    return (og_load_floats)codes;
#else
    __asm__("vpmovzxwd %1, %0" : "=v"(codes) : OG_LOADED(stored));
    return (og_load_floats)(codes << 16);
#endif
}

OG_INLINE void og_load_bfloat16(float *lanes, const og_bfloat16 *from) {
    OG_EACH_VECTOR(lane, OG_LOAD_WIDTH) {
        og_load_halves stored = *(const og_load_halves *)(from + lane);
        *(og_load_floats *)(lanes + lane) = og_widen_bfloat16(stored);
    }
}

/* Converting from memory takes half the time, and gcc would take every other vector from a
   register. The conversion needs an adder, so the addition goes to a multiplier. */
#define OG_WIDE_SUM(name, factor)                                                           \
    OG_INLINE void og_add_##name(double *sums, const float *from) {                         \
        typedef OG_VECTOR_OF(float, OG_LOAD_WIDTH / 2) narrow;                              \
        typedef OG_VECTOR_OF(double, OG_LOAD_WIDTH / 2) wide;                               \
        _Pragma("GCC unroll 8") for (int at = 0; at < OG_LANES; at += OG_LOAD_WIDTH / 2) {  \
            narrow stored = *(const narrow *)(from + at);                                   \
            wide value, sum = *(wide *)(sums + at);                                         \
            __asm__("vcvtps2pd %1, %0" : "=v"(value) : OG_LOADED(stored));                  \
            __asm__("vfmadd231pd %2, %1, %0" : "+v"(sum) : "v"(value), "v"(factor));        \
            *(wide *)(sums + at) = sum;                                                     \
        }                                                                                   \
    }

OG_WIDE_SUM(values, (wide){0} + 1)
OG_WIDE_SUM(squares, value)

#if OG_LOAD_WIDTH == 8
typedef double __attribute__((aligned(1), may_alias)) og_some_bytes;
#else
typedef og_load_bytes og_some_bytes;
#endif

/* Left alone, gcc widens bytes in two steps. */
#define OG_WIDEN_BYTES(T, instruction)                                                    \
    OG_INLINE void og_widen_##T(int32_t *lanes, const og_##T *from, int count) {          \
        _Pragma("GCC unroll 4") for (int lane = 0; lane < count; lane += OG_LOAD_WIDTH) { \
            og_load_words words;                                                          \
            og_some_bytes stored = *(const og_some_bytes *)(from + lane);                 \
            __asm__(instruction " %1, %0" : "=v"(words) : OG_LOADED(stored));             \
            *(og_load_words *)(lanes + lane) = words;                                     \
        }                                                                                 \
    }

OG_WIDEN_BYTES(int8, "vpmovsxbd")
OG_WIDEN_BYTES(uint8, "vpmovzxbd")

OG_INLINE og_load_halves og_sign_extend_bytes(const uint8_t *from) {
    og_load_halves codes;
    __asm__("vpmovsxbw %1, %0" : "=v"(codes) : "m"(*(const og_load_bytes *)from));
    return codes;
}

OG_INLINE og_load_floats og_widen_float16(og_load_halves codes) {
    og_load_floats values;
    __asm__("vcvtph2ps %1, %0" : "=v"(values) : "v"(codes));
    return values;
}

/* These three move their fields into a float16, where subnormals line up, and then rescale. */
OG_INLINE void og_load_float8_e5m2(float *lanes, const og_float8_e5m2 *from) {
    OG_EACH_VECTOR(lane, OG_LOAD_WIDTH) {
        og_load_halves codes = og_sign_extend_bytes(from + lane) << 8;
        *(og_load_floats *)(lanes + lane) = og_widen_float16(codes);
    }
}

OG_INLINE void og_load_float8_e4m3fn(float *lanes, const og_float8_e4m3fn *from) {
    OG_EACH_VECTOR(lane, OG_LOAD_WIDTH) {
        og_load_halves codes = og_sign_extend_bytes(from + lane) << 7;
        /* Bit 14 is a copy of the sign. It must be 0, but 1 for NaN, which alone carries. */
        codes ^= (codes + 0x80) & 0x4000;
        *(og_load_floats *)(lanes + lane) = og_widen_float16(codes) * 0x1p8f;
    }
}

OG_INLINE void og_load_float4_e2m1fn(float *lanes, const og_float4_e2m1fn *from) {
    typedef OG_VECTOR_OF(int16_t, OG_LOAD_WIDTH) signed_halves;
    OG_EACH_VECTOR(lane, OG_LOAD_WIDTH) {
        signed_halves top = (signed_halves)(og_sign_extend_bytes(from + lane) << 12);
        og_load_halves codes = (og_load_halves)(top >> 3) & 0x8E00;
        *(og_load_floats *)(lanes + lane) = og_widen_float16(codes) * 0x1p14f;
    }
}

OG_INLINE void og_pack_float16(og_float16 *codes, const float *lanes) {
    /* Joined in a register: a 32-byte load of two 16-byte stores would stall. */
    OG_EACH_VECTOR(lane, 16) {
        const og_pack_floats *from = (const og_pack_floats *)(lanes + lane);
        og_pack_eight_halves high = (og_pack_eight_halves)__builtin_ia32_vcvtps2ph256(from[1], 0);
        og_pack_halves both;
        __asm__("vcvtps2ph $0, %1, %x0\n\tvinserti128 $1, %2, %0, %0"
                : "=&x"(both)
                : "x"(from[0]), "x"(high));
        *(og_pack_halves *)(codes + lane) = both;
    }
}

/* Makes each NaN one that rounding leaves alone. */
OG_INLINE og_pack_floats og_shorten_nans(og_pack_floats values) {
    og_pack_words nan = (og_pack_words)(values != values);
    return (og_pack_floats)(((og_pack_words)values | (nan & OG_QUIET32)) & ~(nan >> 16));
}

/* Rounds sixteen values at once, with their high and low halves in a vector each. */
OG_INLINE og_pack_halves og_round_to_bfloat16(og_pack_floats first, og_pack_floats second) {
    const og_pack_bytes low_then_high = {0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15,
                                         0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15};
    og_pack_halves a, b, low, high, carry, codes;
    __asm__("vpshufb %2, %1, %0" : "=x"(a) : "x"(first), "x"(low_then_high));
    __asm__("vpshufb %2, %1, %0" : "=x"(b) : "x"(second), "x"(low_then_high));
    __asm__("vpunpcklqdq %2, %1, %0" : "=x"(low) : "x"(a), "x"(b));
    __asm__("vpunpckhqdq %2, %1, %0" : "=x"(high) : "x"(a), "x"(b));
    /* The average has 17 bits inside: (low + 0x7FFF + the last bit of high) / 2. */
    __asm__("vpavgw %2, %1, %0" : "=x"(carry) : "x"(low), "x"((high & 1) | 0x7FFE));
    __asm__("vpermq $0xD8, %1, %0" : "=x"(codes) : "x"(high + (carry >> 15)));
    return codes;
}

OG_INLINE void og_pack_bfloat16(og_bfloat16 *codes, const float *lanes) {
    const og_pack_floats *from = (const og_pack_floats *)lanes;
    og_pack_floats a = from[0], b = from[1], c = from[2], d = from[3];
    og_pack_words nan_in_ab, nan_in_cd;
    __asm__("vcmpunordps %2, %1, %0" : "=x"(nan_in_ab) : "x"(a), "x"(b));
    __asm__("vcmpunordps %2, %1, %0" : "=x"(nan_in_cd) : "x"(c), "x"(d));
    if (__builtin_expect(__builtin_ia32_movmskps256((og_pack_floats)(nan_in_ab | nan_in_cd)), 0)) {
        a = og_shorten_nans(a), b = og_shorten_nans(b);
        c = og_shorten_nans(c), d = og_shorten_nans(d);
    }
    *(og_pack_halves *)codes = og_round_to_bfloat16(a, b);
    *(og_pack_halves *)(codes + 16) = og_round_to_bfloat16(c, d);
}

/* Left alone, gcc masks and permutes after each of these steps. */
OG_INLINE og_pack_words og_halve_words(og_pack_words first, og_pack_words second) {
    __asm__("vpackssdw %1, %0, %0" : "+x"(first) : "x"(second));
    return first;
}

/* Each half of the result has four bytes from the same half of each of the four. */
OG_INLINE og_pack_words og_quarter_words(const og_pack_words words[4]) {
    og_pack_words low = og_halve_words(words[0], words[1]);
    __asm__("vpacksswb %1, %0, %0" : "+x"(low) : "x"(og_halve_words(words[2], words[3])));
    return low;
}

OG_INLINE void og_pack_int32(og_bool *bools, const int32_t *lanes) {
    const og_pack_words order = {0, 4, 1, 5, 2, 6, 3, 7};
    og_pack_words packed = og_quarter_words((const og_pack_words *)lanes);
    __asm__("vpermd %0, %1, %0" : "+x"(packed) : "x"(order));
    *(og_pack_words *)bools = packed;
}

OG_INLINE void og_pack_int64(og_bool *bools, const int64_t *lanes) {
    const og_pack_bytes order = {0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15,
                                 0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15};
    const og_pack_words *from = (const og_pack_words *)lanes;
    og_pack_words words[4] = {og_halve_words(from[0], from[1]), og_halve_words(from[2], from[3]),
                              og_halve_words(from[4], from[5]), og_halve_words(from[6], from[7])};
    og_pack_words packed = og_quarter_words(words);
    __asm__("vpermq $0xD8, %0, %0\n\tvpshufb %1, %0, %0" : "+&x"(packed) : "x"(order));
    *(og_pack_words *)bools = packed;
}

#else

OG_INLINE void og_pack_int32(og_bool *bools, const int32_t *lanes) {
    OG_EACH_LANE bools[lane] = lanes[lane];
}

OG_INLINE void og_pack_int64(og_bool *bools, const int64_t *lanes) {
    OG_EACH_LANE bools[lane] = lanes[lane];
}

#define OG_PLAIN_WIDEN(T)                                                     \
    OG_INLINE void og_widen_##T(int32_t *lanes, const og_##T *from, int count) { \
        for (int lane = 0; lane < count; lane++) lanes[lane] = from[lane];    \
    }

OG_INLINE void og_add_values(double *restrict sums, const float *restrict from) {
    OG_EACH_LANE sums[lane] += from[lane];
}

OG_INLINE void og_add_squares(double *restrict sums, const float *restrict from) {
    OG_EACH_LANE sums[lane] += (double)from[lane] * from[lane];
}

OG_PLAIN_WIDEN(int8)
OG_PLAIN_WIDEN(uint8)
OG_PLAIN_LOAD(bfloat16, float)
OG_PLAIN_LOAD(float8_e4m3fn, float)
OG_PLAIN_LOAD(float8_e5m2, float)
OG_PLAIN_LOAD(float4_e2m1fn, float)
OG_PLAIN_PACK(bfloat16)

#ifdef __aarch64__

typedef OG_VECTOR_OF(uint16_t, 8) og_neon_halves;
typedef OG_VECTOR_OF(float, 4) og_neon_floats;

OG_INLINE void og_load_float16(float *lanes, const og_float16 *from) {
#pragma GCC unroll 4
    for (int lane = 0; lane < OG_LANES; lane += 8) {
        og_neon_halves codes = *(const og_neon_halves *)(from + lane);
        og_neon_floats first, second;
        __asm__("fcvtl %0.4s, %1.4h" : "=w"(first) : "w"(codes));
        __asm__("fcvtl2 %0.4s, %1.8h" : "=w"(second) : "w"(codes));
        *(og_neon_floats *)(lanes + lane) = first;
        *(og_neon_floats *)(lanes + lane + 4) = second;
    }
}

OG_INLINE void og_pack_float16(og_float16 *codes, const float *lanes) {
#pragma GCC unroll 4
    for (int lane = 0; lane < OG_LANES; lane += 8) {
        const og_neon_floats *from = (const og_neon_floats *)(lanes + lane);
        og_neon_halves halves;
        __asm__("fcvtn %0.4h, %1.4s" : "=w"(halves) : "w"(from[0]));
        __asm__("fcvtn2 %0.8h, %1.4s" : "+w"(halves) : "w"(from[1]));
        *(og_neon_halves *)(codes + lane) = halves;
    }
}

#else

OG_PLAIN_LOAD(float16, float)
OG_PLAIN_PACK(float16)

#endif
#endif
#endif
