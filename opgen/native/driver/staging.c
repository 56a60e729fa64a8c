#include "staging.h"

/* The offset of an index, and how far the last dimension and the one before it still run. */
typedef struct {
    int64_t offset, left, left_before;
} position;

static position locate_in(const og_space *space, const int64_t *strides, int64_t index) {
    position at = {0, 0, 1};
    for (int d = space->ndim - 1; d >= 0; d--) {
        int64_t size = space->shape[d], own = index % size;
        at.offset += own * strides[d];
        if (d == space->ndim - 1) at.left = size - own;
        if (d == space->ndim - 2) at.left_before = size - own;
        index /= size;
    }
    return at;
}

OG_INLINE position locate(const og_stage *stage, const og_operand *operand, int space,
                          int64_t index) {
    if (operand->linear[space]) return (position){index * operand->step[space], INT64_MAX, 1};
    return locate_in(&stage->spaces[space], operand->strides[space], index);
}

/* The region as one grid in memory. Its data is NULL if the region is not that regular. */
OG_INLINE og_grid as_grid(const og_stage *stage, int number, const og_region *region) {
    const og_operand *operand = &stage->program->operands[number];
    int lanes = region->lanes, other = !lanes;
    position line = locate(stage, operand, other, region->start[other]);
    position lane = locate(stage, operand, lanes, region->start[lanes]);
    int fits = (region->count[other] - 1) * region->spacing < line.left &&
               region->count[lanes] <= lane.left;
    char *data = stage->data[number] + operand->offset + line.offset + lane.offset;
    return (og_grid){fits ? data : NULL, operand->step[other] * region->spacing,
                     operand->step[lanes]};
}

OG_INLINE void copy(const og_stage *stage, og_grid buffer, og_grid memory, int64_t outer,
                    int64_t inner, int size, int outwards) {
    og_copy_function *function = stage->program->machine->copy;
    if (outwards) function(memory, buffer, outer, inner, size);
    else function(buffer, memory, outer, inner, size);
}

/* Copies an irregular region a rectangle at a time. */
static void copy_pieces(const og_stage *stage, int number, const og_region *region, og_grid buffer,
                        int outwards) {
    const og_operand *operand = &stage->program->operands[number];
    int lanes = region->lanes, other = !lanes, size = buffer.inner;
    const og_space *space = &stage->spaces[lanes];
    int64_t count = region->count[lanes], spacing = region->spacing;
    for (int64_t i = 0, lines; i < region->count[other]; i += lines) {
        position line = locate(stage, operand, other, region->start[other] + i * spacing);
        lines = og_least(region->count[other] - i, og_pieces(line.left, spacing));
        for (int64_t j = 0, taken; j < count; j += taken) {
            position lane = locate(stage, operand, lanes, region->start[lanes] + j);
            og_grid near = {buffer.data + i * buffer.outer + j * size, buffer.outer, size};
            og_grid far = {stage->data[number] + operand->offset + line.offset + lane.offset,
                           operand->step[other] * spacing, operand->step[lanes]};
            int64_t run = og_least(count - j, lane.left), runs = 1;
            if (lines == 1 && !operand->linear[lanes] && run == space->shape[space->ndim - 1]) {
                runs = og_least((count - j) / run, lane.left_before);
                near.outer = run * size;
                far.outer = operand->strides[lanes][space->ndim - 2];
            }
            copy(stage, near, far, lines * runs, run, size, outwards);
            taken = runs * run;
        }
    }
}

void og_swap_bytes(char *data, int64_t count, int size) {
    uint16_t *shorts = (uint16_t *)data;
    uint32_t *words = (uint32_t *)data;
    uint64_t *longs = (uint64_t *)data;
    if (size == 2)
        for (int64_t i = 0; i < count; i++) shorts[i] = __builtin_bswap16(shorts[i]);
    if (size == 4)
        for (int64_t i = 0; i < count; i++) words[i] = __builtin_bswap32(words[i]);
    if (size == 8)
        for (int64_t i = 0; i < count; i++) longs[i] = __builtin_bswap64(longs[i]);
}

OG_INLINE char *spare(const og_stage *stage, int which) {
    const og_program *program = stage->program;
    return og_buffer(stage, program->inputs + program->outputs + program->row_outputs + which);
}

OG_INLINE void convert_input(const og_stage *stage, const og_operand *operand, const char *from,
                             char *to, int64_t count) {
    og_convert_function *convert = stage->program->machine->convert;
    int dtype = operand->stored;
    if (operand->via != dtype && operand->via != operand->seen) {
        convert(dtype, from, operand->via, spare(stage, 1), count);
        dtype = operand->via, from = spare(stage, 1);
    }
    convert(dtype, from, operand->seen, to, count);
}

/* Padding repeats a line's first element, so that inline Cython meets only values from the data. */
static void fill(og_stage *stage, int number, const og_region *region, og_grid memory) {
    const og_operand *operand = &stage->program->operands[number];
    int64_t lines = region->count[!region->lanes], count = region->count[region->lanes];
    int64_t padded = og_padded(count);
    int size = og_itemsize(operand->stored), converts = og_needs_converting(operand);
    char *own = og_buffer(stage, number);
    int is_readable =
        memory.data && memory.inner == size && !operand->swapped && !operand->unaligned;
    if (converts && is_readable && count == padded) {
        int64_t line_bytes = count * og_itemsize(operand->seen);
        if (memory.outer == count * size) count *= lines, lines = 1;
        for (int64_t i = 0; i < lines; i++)
            convert_input(stage, operand, memory.data + i * memory.outer, own + i * line_bytes,
                          count);
        return;
    }
    og_grid buffer = {converts ? spare(stage, 0) : own, padded * size, size};
    if (memory.data && (memory.inner == 0 || count < padded)) {
        og_grid first = {memory.data, memory.outer, 0};
        copy(stage, buffer, first, lines, padded, size, 0);
        if (memory.inner && count > 1) copy(stage, buffer, memory, lines, count, size, 0);
    } else if (memory.data) {
        copy(stage, buffer, memory, lines, count, size, 0);
    } else {
        copy_pieces(stage, number, region, buffer, 0);
        og_grid rest = {buffer.data + count * size, buffer.outer, size};
        og_grid first = {buffer.data, buffer.outer, 0};
        if (count < padded) copy(stage, rest, first, lines, padded - count, size, 0);
    }
    if (operand->swapped) og_swap_bytes(buffer.data, lines * padded, size);
    if (converts) convert_input(stage, operand, buffer.data, own, lines * padded);
}

OG_INLINE void point(og_stream *stream, int lanes, char *data, int64_t line_step,
                     int64_t block_step) {
    stream->data = data;
    stream->group_step = lanes == OG_INNER ? line_step : block_step;
    stream->block_step = lanes == OG_INNER ? block_step : line_step;
}

OG_INLINE int is_direct(const og_operand *operand, const og_region *region, og_grid memory) {
    return memory.data && memory.inner == og_itemsize(operand->seen) && og_is_plain(operand) &&
           region->count[region->lanes] % OG_LANES == 0;
}

/* A tile of a folded row would use only a part of each cache line that it touches. So as much of
   the row as the buffer holds is transposed at once, and the next tiles are found there. */
static char *stage_ahead(og_stage *stage, int number, const og_region *region) {
    og_held *held = &stage->held[number];
    int64_t row = region->start[OG_ROWS], start = region->start[OG_INNER];
    if (held->source || held->lines || held->row != row || start < held->start ||
        start + region->count[OG_INNER] > held->start + held->count) {
        og_region stretch = *region;
        int64_t left = (stage->end - start) & -OG_LANES;
        stretch.count[OG_INNER] = og_least(stage->capacity, left);
        fill(stage, number, &stretch, as_grid(stage, number, &stretch));
        *held = (og_held){.count = stretch.count[OG_INNER], .row = row, .start = start};
    }
    int size = og_itemsize(stage->program->operands[number].seen);
    return og_buffer(stage, number) + (start - held->start) * size;
}

void og_stage_input(og_stage *stage, int number, const og_region *region, og_stream *stream) {
    const og_operand *operand = &stage->program->operands[number];
    og_grid memory = as_grid(stage, number, region);
    int lanes = region->lanes, size = og_itemsize(operand->seen);
    stream->widened = operand->widened;
    if (is_direct(operand, region, memory))
        return point(stream, lanes, memory.data, memory.outer, OG_LANES * size);
    if (lanes == OG_INNER && region->count[OG_ROWS] == 1 && region->count[lanes] % OG_LANES == 0 &&
        region->count[lanes] < stage->capacity && og_is_folded(stage->program, operand))
        return point(stream, lanes, stage_ahead(stage, number, region), 0, OG_LANES * size);
    /* What repeats is staged once: one line for all lines, or one block for a whole line. */
    og_region needed = *region;
    int same_lines = memory.data && memory.outer == 0,
        same_lanes = memory.data && memory.inner == 0;
    if (same_lines) needed.count[!lanes] = 1;
    if (same_lanes) needed.count[lanes] = 1;
    og_held *held = &stage->held[number];
    if (!memory.data || held->source != memory.data || held->lines != needed.count[!lanes] ||
        held->count != needed.count[lanes] || held->spacing != memory.outer) {
        fill(stage, number, &needed, memory);
        *held = (og_held){memory.data, needed.count[!lanes], needed.count[lanes], memory.outer};
    }
    int64_t line_step = same_lines ? 0 : og_padded(needed.count[lanes]) * size;
    point(stream, lanes, og_buffer(stage, number), line_step, same_lanes ? 0 : OG_LANES * size);
}

int og_stage_output(og_stage *stage, int number, const og_region *region, og_stream *stream) {
    const og_operand *operand = &stage->program->operands[number];
    og_grid memory = as_grid(stage, number, region);
    int lanes = region->lanes, size = og_itemsize(operand->seen);
    if (is_direct(operand, region, memory)) {
        point(stream, lanes, memory.data, memory.outer, OG_LANES * size);
        return 0;
    }
    point(stream, lanes, og_buffer(stage, number), og_padded(region->count[lanes]) * size,
          OG_LANES * size);
    return 1;
}

void og_flush_output(og_stage *stage, int number, const og_region *region) {
    const og_operand *operand = &stage->program->operands[number];
    og_convert_function *convert = stage->program->machine->convert;
    og_grid memory = as_grid(stage, number, region);
    int64_t lines = region->count[!region->lanes], count = region->count[region->lanes];
    int64_t padded = og_padded(count);
    int size = og_itemsize(operand->stored);
    og_grid buffer = {og_buffer(stage, number), padded * size, size};
    if (og_needs_converting(operand)) {
        int64_t line_bytes = padded * og_itemsize(operand->seen);
        if (memory.data && memory.inner == size && !operand->swapped && !operand->unaligned) {
            for (int64_t i = 0; i < lines; i++)
                convert(operand->seen, buffer.data + i * line_bytes, operand->stored,
                        memory.data + i * memory.outer, count);
            return;
        }
        convert(operand->seen, buffer.data, operand->stored, spare(stage, 0), lines * padded);
        buffer.data = spare(stage, 0);
    }
    if (operand->swapped) og_swap_bytes(buffer.data, lines * padded, size);
    if (memory.data) copy(stage, buffer, memory, lines, count, size, 1);
    else copy_pieces(stage, number, region, buffer, 1);
}
