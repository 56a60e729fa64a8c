/* Kernels run with round-to-nearest, subnormals kept and traps masked, whatever the host set. */
#ifndef OG_FLOAT_STATE_H
#define OG_FLOAT_STATE_H

#include "og_base.h"

#if defined(__x86_64__)

typedef uint32_t og_float_state;

/* MXCSR: the low six bits are sticky flags; 0x1F80 masks every trap and sets nothing else. */
#define OG_FLOAT_CONTROL 0xFFC0u
#define OG_FLOAT_DEFAULT 0x1F80u

OG_INLINE og_float_state og_float_read(void) {
    og_float_state state;
    __asm__ volatile("stmxcsr %0" : "=m"(state) : : "memory");
    return state;
}

OG_INLINE void og_float_write(og_float_state state) {
    __asm__ volatile("ldmxcsr %0" : : "m"(state) : "memory");
}

#elif defined(__aarch64__)

typedef uint64_t og_float_state;

/* FPCR holds control bits only, and all of them are 0 by default. */
#define OG_FLOAT_CONTROL (~(uint64_t)0)
#define OG_FLOAT_DEFAULT 0

OG_INLINE og_float_state og_float_read(void) {
    og_float_state state;
    __asm__ volatile("mrs %0, fpcr" : "=r"(state) : : "memory");
    return state;
}

OG_INLINE void og_float_write(og_float_state state) {
    __asm__ volatile("msr fpcr, %0" : : "r"(state) : "memory");
}

#else
#error "opgen runs on x86-64 and aarch64"
#endif

OG_INLINE int og_float_is_default(og_float_state state) {
    return (state & OG_FLOAT_CONTROL) == OG_FLOAT_DEFAULT;
}

/* Returns the state to give to og_float_leave. */
OG_INLINE og_float_state og_float_enter(void) {
    og_float_state state = og_float_read();
    if (!og_float_is_default(state)) og_float_write(OG_FLOAT_DEFAULT);
    return state;
}

OG_INLINE void og_float_leave(og_float_state state) {
    if (!og_float_is_default(state)) og_float_write(state);
}

#endif
