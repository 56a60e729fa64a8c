/* Names that every other header relies on: dtypes, rounding modes and bit views. */
#ifndef OG_BASE_H
#define OG_BASE_H

#include <stddef.h>
#include <stdint.h>

#define OG_INLINE static inline __attribute__((always_inline, unused))

/* Elements in a block. It fixes the order of float sums, so it is the same on every ISA. */
#define OG_LANES 32
#define OG_EACH_LANE for (int lane = 0; lane < OG_LANES; lane++)

/* Files under native/isa/ are compiled once per ISA, with OG_ISA set to its name. */
#define OG_JOIN_(a, b) a##_##b
#define OG_JOIN(a, b) OG_JOIN_(a, b)
#define OG_PER_ISA(name) OG_JOIN(name, OG_ISA)

/* X(name, C type of one stored element), in the order of the table in opgen/dtypes.py. */
#define OG_DTYPES(X)           \
    X(bool, uint8_t)           \
    X(int8, int8_t)            \
    X(uint8, uint8_t)          \
    X(int16, int16_t)          \
    X(uint16, uint16_t)        \
    X(int32, int32_t)          \
    X(uint32, uint32_t)        \
    X(int64, int64_t)          \
    X(uint64, uint64_t)        \
    X(float16, uint16_t)       \
    X(bfloat16, uint16_t)      \
    X(float32, float)          \
    X(float64, double)         \
    X(float8_e4m3fn, uint8_t)  \
    X(float8_e5m2, uint8_t)    \
    X(hifloat8, uint8_t)       \
    X(float8_e8m0fnu, uint8_t) \
    X(float4_e2m1fn, uint8_t)  \
    X(int4, uint8_t)

#define OG_DEFINE_TYPE(name, type) typedef type og_##name;
OG_DTYPES(OG_DEFINE_TYPE)

#define OG_DEFINE_CODE(name, type) OG_DTYPE_##name,
enum { OG_DTYPES(OG_DEFINE_CODE) OG_DTYPE_COUNT };

/* Only a step of a conversion, from a 64-bit integer to float64: what rounding leaves out. */
enum { OG_RESIDUE = OG_DTYPE_COUNT };

OG_INLINE int og_itemsize(int dtype) {
#define OG_SIZE_OF(name, type) sizeof(type),
    static const uint8_t sizes[] = {OG_DTYPES(OG_SIZE_OF) sizeof(double)};
    return sizes[dtype];
}

/* In the order of ROUNDING_MODES in opgen/dtypes.py. */
enum { OG_RINT, OG_ROUND, OG_FLOOR, OG_CEIL, OG_TRUNC, OG_HYBRID };

OG_INLINE uint32_t og_bits_float32(float v) {
    union { float value; uint32_t bits; } u = {.value = v};
    return u.bits;
}

OG_INLINE float og_float32_from_bits(uint32_t bits) {
    union { float value; uint32_t bits; } u = {.bits = bits};
    return u.value;
}

OG_INLINE uint64_t og_bits_float64(double v) {
    union { double value; uint64_t bits; } u = {.value = v};
    return u.bits;
}

OG_INLINE double og_float64_from_bits(uint64_t bits) {
    union { double value; uint64_t bits; } u = {.bits = bits};
    return u.value;
}

#endif
