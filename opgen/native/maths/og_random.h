/* Philox4x32-10, of Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".
   Only the kernels that draw random numbers include this header. */
#ifndef OG_RANDOM_H
#define OG_RANDOM_H

#include "og_base.h"

typedef struct {
    uint32_t a, b, c, d;
} og_philox_words;

OG_INLINE og_philox_words og_philox_rounds(og_philox_words w, uint32_t key, uint32_t key_high) {
    _Pragma("GCC unroll 10") for (int round = 0; round < 10; round++) {
        uint64_t first = (uint64_t)w.a * 0xD2511F53u, second = (uint64_t)w.c * 0xCD9E8D57u;
        w = (og_philox_words){(uint32_t)(second >> 32) ^ w.b ^ key, (uint32_t)second,
                              (uint32_t)(first >> 32) ^ w.d ^ key_high, (uint32_t)first};
        key += 0x9E3779B9u, key_high += 0xBB67AE85u;
    }
    return w;
}

OG_INLINE og_philox_words og_philox_at(uint64_t seed, uint64_t block) {
    og_philox_words start = {(uint32_t)block, (uint32_t)(block >> 32), 0, 0};
    return og_philox_rounds(start, (uint32_t)seed, (uint32_t)(seed >> 32));
}

/* Word counter % 4 of the block counter / 4. */
OG_INLINE uint64_t og_philox_uint64(uint64_t seed, uint64_t counter) {
    og_philox_words w = og_philox_at(seed, counter >> 2);
    uint32_t odd = -((uint32_t)counter & 1), late = -((uint32_t)counter >> 1 & 1);
    return (((w.a & ~odd) | (w.b & odd)) & ~late) | (((w.c & ~odd) | (w.d & odd)) & late);
}

/* Lanes that count up from a block's start, with one seed, need a quarter of the work. */
static __attribute__((unused)) void og_philox_block_uint64(uint64_t *restrict word,
                                                           const uint64_t *restrict seed,
                                                           const uint64_t *restrict counter) {
    uint64_t differs = counter[0] & 3;
    OG_EACH_LANE differs |= (seed[lane] ^ seed[0]) | (counter[lane] ^ (counter[0] + lane));
    if (differs || counter[OG_LANES - 1] < counter[0]) {
        OG_EACH_LANE word[lane] = og_philox_uint64(seed[lane], counter[lane]);
        return;
    }
    for (int i = 0; i < OG_LANES / 4; i++) {
        og_philox_words w = og_philox_at(seed[0], (counter[0] >> 2) + i);
        word[4 * i] = w.a, word[4 * i + 1] = w.b, word[4 * i + 2] = w.c, word[4 * i + 3] = w.d;
    }
}

#endif
