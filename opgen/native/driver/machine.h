/* What the runtime uses of the CPU: its ISAs, and the routines compiled for each. */
#ifndef OG_MACHINE_H
#define OG_MACHINE_H

#include "convert.h"
#include "og_kernel.h"

/* A rectangle of elements in memory: two steps, in bytes. */
typedef struct {
    char *data;
    int64_t outer, inner;
} og_grid;

/* Copies outer x inner elements of `size` bytes. Neither side need be aligned. */
typedef void og_copy_function(og_grid to, og_grid from, int64_t outer, int64_t inner, int size);

typedef struct {
    og_services services;
    og_convert_function *convert;
    og_copy_function *copy;
} og_machine;

/* `isa` counts into isa.ARCHITECTURE_ISAS. NULL if it was not built, or this CPU lacks it. */
const og_machine *og_machine_for(int isa);

int opgen_get_num_threads(void);
void opgen_set_num_threads(int threads);

#endif
