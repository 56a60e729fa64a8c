#include "machine.h"

#include "buffers.h"
#include "ordering.h"

static void *take(int64_t bytes) { return bytes < 0 ? NULL : og_buffer_take(NULL, bytes); }
static void give(void *data) { og_buffer_give(NULL, data, 0); }

#define OG_MACHINE(isa)                                                                   \
    og_copy_function og_copy_##isa;                                                       \
    static const og_machine isa = {                                                       \
        {og_sort_workspace, og_distinct_workspace, og_sort_rows_##isa, og_distinct_##isa, \
         og_parallel, og_cancelled, take, give},                                          \
        og_convert_##isa,                                                                 \
        og_copy_##isa,                                                                    \
    };

#if defined(__x86_64__)

#include <cpuid.h>

OG_MACHINE(baseline)
#ifdef OG_HAVE_x86_64_v3
OG_MACHINE(x86_64_v3)
#endif
#ifdef OG_HAVE_x86_64_v4
OG_MACHINE(x86_64_v4)
#endif

static int has_all(unsigned features, unsigned wanted) { return (features & wanted) == wanted; }

/* The levels of the x86-64 psABI: 0 for baseline, 1 for v3, 2 for v4. */
static int cpu_level(void) {
    unsigned a, b, c, d, saved;
    const unsigned first = bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_FMA |
                           bit_CMPXCHG16B | bit_MOVBE | bit_OSXSAVE | bit_AVX | bit_F16C;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, first)) return 0;
    if (!__get_cpuid(0x80000001, &a, &b, &c, &d) || !has_all(c, bit_LZCNT)) return 0;
    /* XCR0 says which registers the system saves: bits 1 and 2 for AVX, 5 to 7 for AVX-512. */
    __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if (!has_all(saved, 0x06) || !__get_cpuid_count(7, 0, &a, &b, &c, &d)) return 0;
    if (!has_all(b, bit_AVX2 | bit_BMI | bit_BMI2)) return 0;
    const unsigned wide = bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL;
    return has_all(saved, 0xE0) && has_all(b, wide) ? 2 : 1;
}

/* Asked once, since in a virtual machine each cpuid takes tens of microseconds. */
static int level;
__attribute__((constructor)) static void find_level(void) { level = cpu_level(); }

const og_machine *og_machine_for(int isa) {
#ifdef OG_HAVE_x86_64_v4
    if (isa == 2 && level >= 2) return &x86_64_v4;
#endif
#ifdef OG_HAVE_x86_64_v3
    if (isa == 1 && level >= 1) return &x86_64_v3;
#endif
    return isa == 0 ? &baseline : NULL;
}

#else

OG_MACHINE(aarch64)

const og_machine *og_machine_for(int isa) { return isa == 0 ? &aarch64 : NULL; }

#endif

static int thread_limit = 1;

/* Exported, since threadpoolctl finds a library by its symbols. */
__attribute__((visibility("default"))) int opgen_get_num_threads(void) {
    return __atomic_load_n(&thread_limit, __ATOMIC_RELAXED);
}

__attribute__((visibility("default"))) void opgen_set_num_threads(int threads) {
    __atomic_store_n(&thread_limit,
                     threads < 1      ? 1
                     : threads > 1024 ? 1024
                                      : threads,
                     __ATOMIC_RELAXED);
}
