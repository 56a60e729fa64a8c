/* A kernel bound to a layout: all that is needed to run it, but the arrays' addresses.
 *
 * The elements form two index spaces: ROWS says which row, and INNER which element of it. For an
 * op without rows, the planner splits the dimensions between the two as suits the layout. */
#ifndef OG_PROGRAM_H
#define OG_PROGRAM_H

#include "machine.h"

#define OG_MAX_DIMS 66
#define OG_MAX_KEPT 8

/* These two fix the order of a float reduction, and so its bits. A row of up to OG_SHORT_ROW
 * elements is taken in sequence. A longer one is cut into chunks; in each, lane k takes elements
 * k, k + OG_LANES and so on, the lanes are merged by halving, and the chunks from left to right. */
#define OG_SHORT_ROW 64
#define OG_CHUNK 8192

enum { OG_ROWS, OG_INNER };

typedef struct {
    int ndim;
    int64_t size;
    const int64_t *shape; /* read only if ndim > 1 */
} og_space;

typedef struct {
    int stored, via, seen; /* dtypes: in memory, on the way in, and as the kernel has it */
    int swapped, unaligned;
    int widened;     /* see og_stream */
    int slot;        /* of a per-row output */
    int linear[2];   /* whether one step describes the whole space */
    int64_t step[2]; /* that of each space's last dimension, or 0 */
    int64_t offset;  /* from the array's first element */
    int64_t strides[2][OG_MAX_DIMS];
} og_operand;

/* runtime/kernels.py describes the fields. */
typedef struct {
    og_pass_function *run, *rerun;
    og_merge_function *merge;
    og_fold_function *fold;
    og_finish_function *finish;
    uint64_t reads, rereads; /* a bit for each input */
    int total_slots;
    const uint8_t *total_sizes;
    int sequential, rounds, condition, continues, tabulable;
} og_pass;

typedef struct {
    const og_machine *machine;
    og_space spaces[2];
    int inputs, outputs, row_outputs;
    og_operand *operands; /* in that order */
    int pass_count;
    const og_pass *passes;
    int row_slots, kept;
    uint8_t kept_sizes[OG_MAX_KEPT];
    int cost;
} og_program;

/* How a program is cut into work. */
typedef struct {
    int64_t inner; /* the row's length, which may differ from the program's if that is 1-D */
    int limit;     /* the thread limit that it was made for */
    int threads;
    int first;     /* the pass to start with: a shortcut's, if there is one */
    int along;     /* see og_tile */
    int split;     /* the threads share each batch's chunks, and not the batches */
    int lone;      /* all the work is one block, of plain operands */
    int fetches;   /* inputs are fetched ahead of their use */
    int streams;   /* memory sets the pace, and each input is read once, in order */
    int keeps;     /* costly values stay in scratch */
    int64_t run;   /* batches do not cross a multiple of this many rows */
    int64_t batch; /* rows worked on together */
    int64_t batches, batches_per_run, batches_per_task;
    int64_t chunk, chunks;
    int64_t width;       /* elements of each row in one tile */
    int64_t capacity;    /* elements in a staging buffer */
    int64_t window;      /* chunks whose totals can wait to be merged */
    int64_t nanoseconds; /* a rough guess, for one thread */
    /* Bytes. Each worker has buffers, accumulators and a partial total; the batch has the rest. */
    int64_t buffer_bytes, totals_bytes, partial_bytes, row_bytes, kept_bytes;
    int64_t worker_bytes, batch_bytes, workspace;
    int total_slots, classes;
    int table_key;       /* the input whose codes index a table of results */
    int64_t table_bytes; /* at the workspace's end; 0 if there is no table */
} og_strategy;

void og_finish_operand(og_operand *operand, const og_space spaces[2]);
void og_choose(og_strategy *strategy, const og_program *program, int64_t inner, int limit);

/* `data` has each operand's array. A bit of `uncached` is set for an output that may bypass the
 * cache. `workspace` is 64-byte aligned. */
void og_run(const og_program *program, const og_strategy *strategy, char *const *data,
            uint64_t uncached, const og_value *call, char *workspace, og_team *team);

OG_INLINE int64_t og_least(int64_t a, int64_t b) { return a < b ? a : b; }
OG_INLINE int64_t og_most(int64_t a, int64_t b) { return a > b ? a : b; }
OG_INLINE int64_t og_pieces(int64_t size, int64_t piece) {
    return size ? (size - 1) / piece + 1 : 0;
}
OG_INLINE int64_t og_padded(int64_t count) { return (count + OG_LANES - 1) & -(int64_t)OG_LANES; }

OG_INLINE int og_needs_converting(const og_operand *operand) {
    return operand->stored != operand->seen || operand->via != operand->seen;
}

/* Whether a row spans several axes, of which the last is long and the one before contiguous. */
OG_INLINE int og_is_folded(const og_program *program, const og_operand *operand) {
    int ndim = program->spaces[OG_INNER].ndim;
    return ndim > 1 && program->spaces[OG_INNER].shape[ndim - 1] > 4 * OG_LANES &&
           operand->strides[OG_INNER][ndim - 2] == og_itemsize(operand->stored);
}

OG_INLINE int og_is_plain(const og_operand *operand) {
    return !(operand->swapped | operand->unaligned | og_needs_converting(operand));
}

#endif
