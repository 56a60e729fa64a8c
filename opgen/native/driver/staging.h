/* Shows a kernel any operand as contiguous blocks of its own dtype, through a small buffer where
 * the operand is not that already. */
#ifndef OG_STAGING_H
#define OG_STAGING_H

#include "program.h"

/* A range in each space. In the space that is not the lanes', it takes every `spacing`th index. */
typedef struct {
    int64_t start[2], count[2], spacing;
    int lanes; /* the space along which lanes run */
} og_region;

/* What a buffer holds, so that a broadcast operand, or a tile that a later pass reads again, is
 * staged once. */
typedef struct {
    const char *source;
    int64_t lines, count, spacing;
    int64_t row, start; /* of a stretch that is staged ahead; it has no `source` */
} og_held;

typedef struct {
    const og_program *program;
    og_space spaces[2];
    char *const *data;
    char *buffers; /* the operands' own, then two spare ones if any is converted */
    int64_t buffer_bytes, capacity;
    int64_t end; /* of the part of the row that this worker will read */
    og_held held[OG_MAX_STREAMS];
} og_stage;

OG_INLINE char *og_buffer(const og_stage *stage, int operand) {
    return stage->buffers + operand * stage->buffer_bytes;
}

#define OG_REPEAT(type) \
    for (int lane = 0; lane < OG_LANES; lane++) ((type *)block)[lane] = *(const type *)element

OG_INLINE void og_fill_block(char *restrict block, const char *restrict element, int size) {
    if (size == 4) OG_REPEAT(uint32_t);
    else if (size == 8) OG_REPEAT(uint64_t);
    else if (size == 2) OG_REPEAT(uint16_t);
    else OG_REPEAT(uint8_t);
}

void og_stage_input(og_stage *stage, int operand, const og_region *region, og_stream *stream);

/* Returns non-zero if the kernel will write to a buffer, which og_flush_output must then empty. */
int og_stage_output(og_stage *stage, int operand, const og_region *region, og_stream *stream);
void og_flush_output(og_stage *stage, int operand, const og_region *region);

void og_swap_bytes(char *data, int64_t count, int size);

#endif
