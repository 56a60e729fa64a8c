/* Elements of any dtype, by value. A kernel's dtypes are constants, so no switch is left in it. */
#ifndef OG_ELEMENTS_H
#define OG_ELEMENTS_H

#include "og_cast.h"

#define OG_LOAD_PLAIN(name) \
    case OG_DTYPE_##name: return (double)((const og_##name *)array)[index];
#define OG_LOAD_CODE(name) \
    case OG_DTYPE_##name: return og_decode_##name(((const og_##name *)array)[index]);

OG_INLINE double og_load_float(int dtype, const void *array, int64_t index) {
    switch (dtype) {
        OG_LOAD_PLAIN(int8) OG_LOAD_PLAIN(int16) OG_LOAD_PLAIN(int32) OG_LOAD_PLAIN(int64)
        OG_LOAD_PLAIN(uint8) OG_LOAD_PLAIN(uint16) OG_LOAD_PLAIN(uint32) OG_LOAD_PLAIN(uint64)
        OG_LOAD_PLAIN(float32) OG_LOAD_PLAIN(float64)
        OG_LOAD_CODE(float16) OG_LOAD_CODE(bfloat16) OG_LOAD_CODE(hifloat8) OG_LOAD_CODE(int4)
        OG_LOAD_CODE(float8_e4m3fn) OG_LOAD_CODE(float8_e5m2) OG_LOAD_CODE(float8_e8m0fnu)
        OG_LOAD_CODE(float4_e2m1fn)
    default: return ((const og_bool *)array)[index] != 0;
    }
}

#define OG_STORE(name, type)                                                             \
    case OG_DTYPE_##name:                                                                \
        ((type *)array)[index] = og_cast_float64_to_##name(value, og_usual_mode(dtype), 0); \
        break;

/* As DType.default_rounding in opgen/dtypes.py. */
OG_INLINE int og_usual_mode(int dtype) {
    if (dtype == OG_DTYPE_hifloat8) return OG_ROUND;
    return dtype <= OG_DTYPE_uint64 || dtype == OG_DTYPE_int4 ? OG_TRUNC : OG_RINT;
}

OG_INLINE void og_store_float(int dtype, void *array, int64_t index, double value) {
    switch (dtype) { OG_DTYPES(OG_STORE) }
}

#endif
