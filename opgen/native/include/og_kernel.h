/* What a generated kernel and the runtime agree on. Raise isa.ABI_VERSION with any change here. */
#ifndef OG_KERNEL_H
#define OG_KERNEL_H

#include "og_base.h"
#include "og_team.h"

#define OG_MAX_STREAMS 56 /* a spec's inputs and their residues, outputs and kept values */

/* An `ahead` for an input that is read densely, and in order, for many such windows. */
#define OG_NEXT_WINDOW 1
#define OG_FETCH_WINDOW 65536

#define OG_ONE_OF(name, type) type as_##name;
#define OG_LANES_OF(name, type) type as_##name[OG_LANES];

/* A slot for a per-call value. */
typedef union {
    OG_DTYPES(OG_ONE_OF)
} og_value;

/* A slot for an accumulator's lanes, or for one value of each of OG_LANES rows. */
typedef union __attribute__((aligned(64))) {
    OG_DTYPES(OG_LANES_OF)
} og_lanes;

/* Where an operand's blocks are. A step of 0 repeats a block, which is how operands broadcast. */
typedef struct {
    char *data;
    int64_t group_step, block_step; /* bytes */
    int64_t ahead;                  /* from an input's block to one that is wanted soon, or 0 */
    int widened;                    /* a narrow input that is given in its compute type */
    int uncached;                   /* an output, 16-byte aligned, that will not be read soon */
} og_stream;

/* One call of a pass: `groups` runs of `blocks` blocks of OG_LANES elements.
 *
 * Along:  a group is a row, and a block is OG_LANES neighbours in that row.
 * Across: a group is OG_LANES rows, and a block is the same element of each. */
typedef struct {
    int64_t groups, blocks;
    int along;
    int fresh;                 /* the accumulators start anew */
    int valid;                 /* along: the lanes of a block that are real; the rest are padding */
    int64_t index, index_step; /* the first block's position in the row, and the step to the next */
    const og_value *call;
    og_lanes *row; /* along: lane g is group g's. Across: each group has row_slots of its own. */
    int64_t row_slots;
    og_lanes *totals;
    int64_t total_slots;
    og_stream streams[OG_MAX_STREAMS]; /* inputs, then per-element outputs, then scratch */
} og_tile;

typedef void og_setup_function(og_value *call);
typedef void og_pass_function(const og_tile *tile);
/* Merges `other` into `own`, lane by lane. */
typedef void og_merge_function(og_lanes *own, const og_lanes *other, const og_value *call);
/* Merges the lanes of each row's accumulators, into one lane of `row`. */
typedef void og_fold_function(og_lanes *totals, int64_t rows, og_lanes *row, const og_value *call);
typedef void og_finish_function(og_lanes *row, const og_value *call);

/* The algorithms that the runtime offers to inline Cython; native/ordering.h describes them. */
typedef struct {
    int64_t (*sort_workspace)(int dtype, int64_t rows, int64_t count, int threads);
    int64_t (*distinct_workspace)(int dtype, int64_t count, int want_inverse, int threads);
    void (*sort_rows)(og_team *, int dtype, const void *x, int64_t rows, int64_t count,
                      int descending, void *values, int64_t *indices, void *workspace);
    int64_t (*distinct)(og_team *, int dtype, const void *x, int64_t count, int equal_nan,
                        void *values, int64_t *inverse, int64_t *counts, void *workspace);
    int (*parallel)(og_team *, int64_t count, og_task task, void *context);
    int (*cancelled)(og_team *, int worker);
    /* Scratch, for any thread. It is 64-byte aligned, or NULL if there is no memory. */
    void *(*take)(int64_t bytes);
    void (*give)(void *);
} og_services;

/* An array as it lies. */
typedef struct {
    char *data; /* NULL for an input that is None or has one value */
    int ndim;
    const int64_t *shape, *strides; /* the strides are in bytes */
} og_array;

#define OG_OUT_OF_MEMORY (-1)

/* One call of a whole kernel in inline Cython, or of a loop nest. */
typedef struct {
    og_team *team;
    int threads;
    int64_t rows, count;
    const og_value *call;
    void *workspace;
    void *arrays[OG_MAX_STREAMS];  /* inputs, then outputs; contiguous, with each row in one run */
    int64_t sizes[OG_MAX_STREAMS]; /* elements; the kernel lowers those that depend on the data */
    /* A loop nest has these in place of `arrays` and `sizes`, in the same order. */
    og_array operands[OG_MAX_STREAMS];
    int fault; /* 0, OG_OUT_OF_MEMORY, or k for the k-th of the kernel's faults */
    int64_t fault_value, fault_extent; /* the subscript, and the size of its axis */
} og_job;

typedef void og_job_function(og_job *job);
typedef int64_t og_workspace_function(og_job *job);

#endif
