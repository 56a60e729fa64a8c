/* The threads that work on one call. */
#ifndef OG_TEAM_H
#define OG_TEAM_H

#include "og_base.h"

/* Lives on the caller's stack. Set the first three fields and zero the rest. */
typedef struct og_team {
    int threads;         /* the most threads that may work, the caller included */
    int (*poll)(void *); /* run now and then by the caller's thread; non-zero cancels; may be NULL */
    void *poll_argument;
    int cancelled;     /* read and written atomically */
    int64_t next_poll; /* monotonic nanoseconds; 0 until the first look at the clock */
} og_team;

/* `worker` is below team->threads and no two running tasks share it. The caller is worker 0. */
typedef void (*og_task)(void *context, int64_t task, int worker);

/* Runs tasks 0 to count - 1, each once. Returns non-zero if the call was cancelled. */
int og_parallel(og_team *team, int64_t count, og_task task, void *context);

/* For tasks that may run long: call it about once a millisecond, and return when it is non-zero. */
int og_cancelled(og_team *team, int worker);

#endif
