/* Runs loops over a row on one thread or on the team, looking out for cancellation. */
#include "ordering_parts.h"

/* Elements between two looks at the cancellation flag. */
#define PIECE_COUNT 65536
#define WORDS_PER_PAGE 512
#define FEWEST_TOUCHED (1 << 18)

typedef struct {
    og_crew crew;
    int64_t count;
    og_piece piece;
    void *context;
} loop;

static void run_part(void *context, int64_t part, int worker) {
    const loop *l = context;
    int64_t begin = og_part_begin(l->count, l->crew.parts, (int)part);
    int64_t end = og_part_begin(l->count, l->crew.parts, (int)part + 1);
    for (; begin < end && !og_cancelled(l->crew.team, worker); begin += PIECE_COUNT) {
        l->piece(l->context, (int)part, begin, og_smaller(end, begin + PIECE_COUNT));
    }
}

int og_run_parts(og_crew crew, int64_t count, og_piece piece, void *context) {
    loop l = {crew, count, piece, context};
    if (crew.parts > 1) return og_parallel(crew.team, crew.parts, run_part, &l);
    run_part(&l, 0, crew.worker);
    return __atomic_load_n(&crew.team->cancelled, __ATOMIC_RELAXED);
}

static void touch_piece(void *array, int part, int64_t begin, int64_t end) {
    (void)part;
    for (int64_t i = begin; i < end; i += WORDS_PER_PAGE) ((int64_t *)array)[i] = 0;
}

int og_touch_pages(og_crew crew, int64_t *array, int64_t count) {
    return count >= FEWEST_TOUCHED && og_run_parts(crew, count, touch_piece, array);
}

int og_run_tasks(og_team *team, int threads, int64_t count, og_task task, void *context) {
    int allowed = team->threads;
    team->threads = threads;
    int cancelled = og_parallel(team, count, task, context);
    team->threads = allowed;
    return cancelled;
}
