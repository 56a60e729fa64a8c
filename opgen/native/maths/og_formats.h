/* The narrow formats, to and from float32. HiFloat8 is in og_hifloat8.h. */
#ifndef OG_FORMATS_H
#define OG_FORMATS_H

#include "og_hifloat8.h"
#include "og_rounding.h"

/* `as_normal` is a code's magnitude read with an implicit leading 1, which a subnormal lacks.
 * No float32 subnormal takes part, since some CPUs trap into microcode for those. */
OG_INLINE uint32_t og_correct_subnormal(float as_normal, float smallest_normal) {
    int32_t normal = (int32_t)og_bits_float32(as_normal);
    int32_t subnormal = (int32_t)og_bits_float32(as_normal - smallest_normal + as_normal);
    return (uint32_t)(subnormal < normal ? subnormal : normal);
}

/* `aligned` has the sign in bit 31 and five exponent bits in 27..23. */
OG_INLINE float og_decode_five_bit_exponent(uint32_t aligned) {
    float scaled = og_float32_from_bits((aligned | 0x70000000u) & ~OG_SIGN32);
    uint32_t size = og_correct_subnormal(scaled * 0x1p-112f, 0x1p-14f);
    return og_float32_from_bits(size | (aligned & OG_SIGN32));
}

OG_INLINE float og_decode_float16(og_float16 code) {
    return og_decode_five_bit_exponent((uint32_t)(int16_t)code << 13);
}

OG_INLINE float og_decode_float8_e5m2(og_float8_e5m2 code) {
    return og_decode_five_bit_exponent((uint32_t)(int8_t)code << 21);
}

OG_INLINE float og_decode_bfloat16(og_bfloat16 code) {
    return og_float32_from_bits((uint32_t)code << 16);
}

OG_INLINE float og_decode_float8_e4m3fn(og_float8_e4m3fn code) {
    uint32_t aligned = (uint32_t)(int8_t)code << 20;
    uint32_t size = og_correct_subnormal(
        og_float32_from_bits((aligned & 0x07F00000u) + (120u << 23)), 0x1p-6f);
    size = size == og_bits_float32(480.0f) ? OG_INF32 | OG_QUIET32 : size;
    return og_float32_from_bits(size | (aligned & OG_SIGN32));
}

OG_INLINE float og_decode_float4_e2m1fn(og_float4_e2m1fn code) {
    uint32_t aligned = (uint32_t)((int32_t)((uint32_t)code << 28) >> 6);
    uint32_t size = og_correct_subnormal(
        og_float32_from_bits((aligned & 0x01C00000u) + (126u << 23)), 1.0f);
    return og_float32_from_bits(size | (aligned & OG_SIGN32));
}

/* The top fraction bit makes code 0 the subnormal 2^-127, and code 255 NaN. */
OG_INLINE float og_decode_float8_e8m0fnu(og_float8_e8m0fnu code) {
    uint16_t at_an_end = (uint8_t)(code + 1) < 2 ? 0x40 : 0;
    return og_decode_bfloat16((uint16_t)(code << 7 | at_an_end));
}

OG_INLINE int8_t og_decode_int4(og_int4 code) { return (int8_t)(((code & 15) ^ 8) - 8); }

/* A format with a sign, an exponent, a fraction and subnormals. */
typedef struct {
    int width, fraction_bits;
    float smallest_normal, largest;
    float overflow; /* what the code that stands for overflow would be worth as a number */
} og_minifloat;

/* The code of v, in the top `format.width` bits. Staying in 32 bits until one last shift lets
 * the compiler narrow its vectors once. */
OG_INLINE uint32_t og_encode_minifloat(float v, int mode, int saturate, og_minifloat format) {
    const int unused_bits = 32 - format.width, dropped_bits = 23 - format.fraction_bits;
    const int32_t smallest_normal = (int32_t)og_bits_float32(format.smallest_normal);
    uint32_t bits = og_bits_float32(v);
    int32_t negative = (int32_t)bits >> 31, size = (int32_t)(bits & ~OG_SIGN32);
    int32_t inward = og_inward_mask(mode, negative);

    int32_t stays_finite = -(saturate != 0) | (inward & -(size < (int32_t)OG_INF32));
    int32_t limit =
        (int32_t)og_bits_float32(og_choose_float32(stays_finite, format.largest, format.overflow));
    size = size < limit ? size : limit;
    int32_t exponent = size & (int32_t)OG_INF32;
    exponent = exponent > smallest_normal ? exponent : smallest_normal;

    /* The last place of `shift` is the format's at this exponent, so the float addition rounds,
     * and leaves the significand in the low bits. They start out holding minus the bias. */
    uint32_t bias = (uint32_t)-(smallest_normal >> dropped_bits) << unused_bits >> unused_bits;
    float shift = og_float32_from_bits((uint32_t)exponent + ((uint32_t)dropped_bits << 23) + bias);
    float exact = og_float32_from_bits((uint32_t)(size | (og_mode_mask(mode, OG_TIES_AWAY) & 1)));
    float sum = exact + shift;
    uint32_t significand = og_bits_float32(sum);
    significand -= -(sum - shift < exact) & og_outward_mask(mode, negative);
    significand += -(sum - shift > exact) & inward;

    uint32_t code =
        (significand << unused_bits) + ((uint32_t)exponent << (unused_bits - dropped_bits));
    return code | (bits & OG_SIGN32);
}

OG_INLINE uint32_t og_bits_if_nan(float v, uint32_t bits) { return bits & -(uint32_t)(v != v); }

/* NaN is clamped like an infinity; `to_nan` is the distance from that code to a NaN's. */
OG_INLINE og_float16 og_encode_float16(float v, int mode, int saturate) {
    const og_minifloat format = {16, 10, 0x1p-14f, 65504.0f, 65536.0f};
    uint32_t to_nan = og_bits_if_nan(v, saturate ? 0x02010000 : 0x02000000);
    return (og_float16)((og_encode_minifloat(v, mode, saturate, format) + to_nan) >> 16);
}

OG_INLINE og_float8_e5m2 og_encode_float8_e5m2(float v, int mode, int saturate) {
    const og_minifloat format = {8, 2, 0x1p-14f, 57344.0f, 65536.0f};
    uint32_t to_nan = og_bits_if_nan(v, saturate ? 0x03000000 : 0x02000000);
    return (og_float8_e5m2)((og_encode_minifloat(v, mode, saturate, format) + to_nan) >> 24);
}

OG_INLINE og_float8_e4m3fn og_encode_float8_e4m3fn(float v, int mode, int saturate) {
    const og_minifloat format = {8, 3, 0x1p-6f, 448.0f, 480.0f};
    uint32_t to_nan = og_bits_if_nan(v, saturate ? 0x01000000 : 0);
    return (og_float8_e4m3fn)((og_encode_minifloat(v, mode, saturate, format) + to_nan) >> 24);
}

/* With neither inf nor NaN, this format always saturates. */
OG_INLINE og_float4_e2m1fn og_encode_float4_e2m1fn(float v, int mode, int saturate) {
    const og_minifloat format = {4, 1, 1.0f, 6.0f, 6.0f};
    (void)saturate;
    float number = og_choose_float32(-(v == v), v, 0);
    return (og_float4_e2m1fn)(og_encode_minifloat(number, mode, 1, format) >> 28);
}

OG_INLINE og_bfloat16 og_encode_bfloat16(float v, int mode, int saturate) {
    uint32_t bits = og_bits_float32(v);
    uint32_t rounded = bits + ((0x7FFF + (bits >> 16 & 1)) & og_mode_mask(mode, OG_TIES_EVEN)) +
                       (0x8000 & og_mode_mask(mode, OG_TIES_AWAY)) +
                       (0xFFFF & og_outward_mask(mode, (int32_t)bits >> 31));
    rounded -= -((rounded & OG_INF32) == OG_INF32) & (saturate ? 0x10000 : 0);
    return (og_bfloat16)((rounded | og_bits_if_nan(v, OG_INF32 | OG_QUIET32)) >> 16);
}

/* Ties go up. Zero and negatives are out of range: NaN, or the smallest value with `saturate`. */
OG_INLINE og_float8_e8m0fnu og_encode_float8_e8m0fnu(float v, int mode, int saturate) {
    int32_t bits = (int32_t)og_bits_float32(v), saturating = -(saturate != 0);
    int32_t size = bits > (int32_t)OG_QUIET32 ? bits : (int32_t)OG_QUIET32;
    size = size < (int32_t)OG_INF32 ? size : (int32_t)OG_INF32;
    /* Code 0 is a float32 subnormal; this stretches the binade above it like the others. */
    int32_t stretched = (size - (int32_t)OG_QUIET32) * 2;
    size = size < 0x00800000 ? stretched : size;
    int32_t code = (size + (0x400000 & ~og_mode_mask(mode, OG_DIRECTED)) +
                    (0x7FFFFF & og_mode_mask(mode, OG_UPWARD))) >> 23;
    code = code < 255 + saturating ? code : 255 + saturating;
    return (og_float8_e8m0fnu)(code | -(v != v) | (-(v <= 0) & ~saturating));
}

#endif
