/* HiFloat8. Bit 7 is the sign; the value is 2^E * (1 + m / 2^w), and s is the sign of E.
 *
 *     bits 6..0     |E|      w
 *     11 s eee m    8 + e    1
 *     10 s ee mm    4 + e    2
 *     01 s e mmm    2 + e    3
 *     001 s mmm     1        3
 *     0001 mmm      0        3
 *     0000 kkk      2^(k - 23), for k >= 1
 *
 * 0x00 is zero, 0x80 is NaN, and 0x6F and 0xEF are the infinities, in the place of 49152.
 * The work is done on bytes, so that one AVX2 instruction serves a whole block. */
#ifndef OG_HIFLOAT8_H
#define OG_HIFLOAT8_H

#include "og_rounding.h"

/* 0xFF where a > b, else 0. */
OG_INLINE uint8_t og_byte_above(int8_t a, int8_t b) { return a > b ? 0xFF : 0; }

OG_INLINE uint8_t og_byte_equal(uint8_t a, uint8_t b) { return a == b ? 0xFF : 0; }

OG_INLINE uint8_t og_choose_byte(uint8_t mask, uint8_t a, uint8_t b) {
    return (uint8_t)(b ^ ((a ^ b) & mask));
}

OG_INLINE float og_decode_hifloat8(og_hifloat8 code) {
    int8_t size = code & 0x7F;
    uint8_t from_two = og_byte_above(size, 0x1F), from_one = og_byte_above(size, 0x0F);
    /* `fields` becomes |E| in bits 6..3 and the fraction in bits 2..0. */
    uint8_t fields = og_choose_byte(from_two, (code & 15) | 16, (code & 7) | (from_one & 8));
    fields += fields & og_byte_above(size, 0x3F);
    fields += fields & og_byte_above(size, 0x5F);
    uint8_t sign_bits = 0x18 ^ (from_two & 8);
    uint8_t below_one = og_byte_equal(code & sign_bits, sign_bits);
    uint8_t exponent = (uint8_t)(((fields >> 3) ^ below_one) - below_one + 127);

    uint8_t tiny = og_byte_above(8, size), nan = og_byte_equal(code, 0x80);
    uint8_t infinite = og_byte_equal((uint8_t)size, 0x6F);
    exponent = og_choose_byte(tiny, (uint8_t)(size + 104) & og_byte_above(size, 0), exponent);
    exponent |= infinite | nan;
    uint8_t fraction = (fields & 7 & ~(tiny | infinite)) | (nan & 4);
    uint8_t high = (uint8_t)((code & 0x80 & ~nan) | exponent >> 1);
    uint8_t low = (uint8_t)(exponent << 7 | fraction << 4);
    return og_float32_from_bits((uint32_t)(uint16_t)(high << 8 | low) << 16);
}

/* The distance between neighbours at exponent E, in sixteenths of 2^E. */
OG_INLINE uint8_t og_hifloat8_step(int8_t exponent) {
    int8_t distance = (int8_t)__builtin_abs(exponent);
    return (uint8_t)(2 + (og_byte_above(distance, 3) & 2) + (og_byte_above(distance, 7) & 4) +
                     (og_byte_above(distance, 15) & 8));
}

/* The code of 2^exponent * (1 + sixteenths / 16), which the format holds; 0 below its range. */
OG_INLINE uint8_t og_hifloat8_code(int8_t exponent, uint8_t sixteenths) {
    int8_t distance = (int8_t)__builtin_abs(exponent);
    uint8_t fields = (uint8_t)(distance << 3 | sixteenths >> 1);
    uint8_t from_two = og_byte_above(distance, 1);
    uint8_t code = (uint8_t)(fields + 8 + (from_two & 8));
    code = og_choose_byte(og_byte_above(distance, 3), (uint8_t)((fields >> 1) + 0x30), code);
    code = og_choose_byte(og_byte_above(distance, 7), (uint8_t)((fields >> 2) + 0x50), code);
    code += og_byte_above(0, exponent) & (uint8_t)(8 + (from_two & 8));
    int8_t tiny = (int8_t)(exponent + 23);
    return og_choose_byte(og_byte_above(-15, exponent), (uint8_t)(tiny > 0 ? tiny : 0), code);
}

/* 0xFF where the first 14 bits dropped are at least the last 14 bits of the float32. */
OG_INLINE uint8_t og_hifloat8_hybrid_goes_up(uint32_t bits, int16_t exponent) {
    int16_t distance = (int16_t)__builtin_abs(exponent);
    uint16_t dropped = (uint16_t)(bits >> 7);
    dropped += dropped & (distance < 16 ? 0xFFFF : 0);
    dropped += dropped & (distance < 8 ? 0xFFFF : 0);
    dropped = exponent == -23 ? (uint16_t)(dropped >> 1 | 0x8000) : dropped;
    return (int16_t)(dropped >> 2) >= (int16_t)(bits & 0x3FFF) ? 0xFF : 0;
}

OG_INLINE og_hifloat8 og_encode_hifloat8(float v, int mode, int saturate) {
    const uint8_t even = (uint8_t)og_mode_mask(mode, OG_TIES_EVEN);
    const uint8_t away = (uint8_t)og_mode_mask(mode, OG_TIES_AWAY);
    const uint8_t hybrid = (uint8_t)og_mode_mask(mode, 1 << OG_HYBRID);
    uint32_t bits = og_bits_float32(v);
    /* The top half of |v|, held to 2^-24 .. 2^16, where every answer is already decided. */
    int16_t top = (int16_t)(bits >> 16), size = top & 0x7FFF;
    size = size < 0x4780 ? size : 0x4780;
    size = size > 0x3380 ? size : 0x3380;
    int8_t exponent = (int8_t)((size >> 7) - 127);
    uint8_t sixteenths = (uint8_t)size >> 3 & 15;
    uint8_t negative = top < 0 ? 0xFF : 0, inexact = bits & 0x7FFFF ? 1 : 0;
    uint8_t outward = og_choose_byte(negative, (uint8_t)og_mode_mask(mode, OG_DOWNWARD),
                                     (uint8_t)og_mode_mask(mode, OG_UPWARD));

    uint8_t step = og_hifloat8_step(exponent), half = step >> 1;
    uint8_t odd = (uint8_t)((sixteenths | (uint8_t)(exponent + 1) << 4) & step) ? 1 : 0;
    uint8_t by_threshold = hybrid & og_byte_above((int8_t)step, 2);
    uint8_t goes_up = og_hifloat8_hybrid_goes_up(bits, (int16_t)((size >> 7) - 127));
    uint8_t bias = (uint8_t)((even & (half - 1 + (odd | inexact))) | (away & half) |
                             (outward & (step - 1 + inexact)));
    bias = og_choose_byte(by_threshold, goes_up & step, bias);
    uint8_t rounded = (uint8_t)(sixteenths + bias) & (uint8_t)-step;
    int8_t final_exponent = (int8_t)(exponent - og_byte_above((int8_t)rounded, 15));
    uint8_t code = og_hifloat8_code(final_exponent, rounded & 15);

    /* Between 0 and 2^-22 the tie is 2^-23, not one and a half times a power of two. */
    uint8_t past_tie = even & ~og_byte_equal(sixteenths | inexact, 0);
    code |= og_byte_equal((uint8_t)exponent, (uint8_t)-23) & (past_tie | (away & ~hybrid)) & 1;
    code &= ~(hybrid & og_byte_above(-23, exponent));
    code |= og_byte_above(-22, exponent) & outward & (v != 0 ? 1 : 0);

    uint8_t overflow = og_byte_above(final_exponent, 15) | og_byte_equal(code, 0x6F);
    overflow |= hybrid & og_byte_equal((uint8_t)exponent, 15) & og_byte_above(sixteenths, 3);
    uint8_t inward = (uint8_t)og_mode_mask(mode, OG_DIRECTED) & ~outward;
    uint8_t finite = __builtin_fabsf(v) < __builtin_inff() ? 1 : 0;
    code = og_choose_byte(overflow, 0x6F ^ ((saturate != 0) | (inward & finite)), code);
    code |= negative & og_byte_above((int8_t)code, 0) & 0x80;
    return og_choose_byte(v != v ? 0xFF : 0, 0x80, code);
}

#endif
