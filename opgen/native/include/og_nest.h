/* The frame in which an indexed body's nests run: its arrays, its threads and its faults.
 *
 * Once a frame has stopped, each function here does nothing, so a kernel needs no test after each.
 */
#ifndef OG_NEST_H
#define OG_NEST_H

#include "og_patterns.h"

#define OG_MAX_SHARED 8 /* loops */
#define OG_NANOSECONDS_PER_THREAD 2500
#define OG_NANOSECONDS_PER_TASK 100000

typedef struct {
    og_job *job;
    og_view *views;
    int view_count, has_stopped;
    int leading_axes;
    int64_t leading_shape[OG_MAX_LEADING];
    /* A task has one round of each loop before `level`, a piece of that one, and all of the rest. */
    int loops, level;
    int64_t counts[OG_MAX_SHARED], pieces, piece;
    int64_t first_fault; /* the lowest task that has one */
    char fault_lock;
} og_frame;

OG_INLINE void og_open(og_frame *frame, og_job *job, og_view *views, int count) {
    frame->job = job, frame->views = views, frame->view_count = count;
    frame->has_stopped = frame->leading_axes = frame->fault_lock = 0;
    frame->first_fault = INT64_MAX;
    for (int n = 0; n < count; n++) views[n].is_temporary = 0, views[n].data = NULL;
}

OG_INLINE void og_release(og_view *view) {
    if (view->is_temporary) og_runtime->give(view->data);
    view->is_temporary = 0;
}

OG_COLD void og_close(og_frame *frame) {
    for (int n = 0; n < frame->view_count; n++) og_release(frame->views + n);
}

OG_COLD void *og_take_for(og_frame *frame, void *old, int64_t kept, double bytes) {
    void *fresh = frame->has_stopped || bytes > 0x1p62 ? NULL : og_runtime->take((int64_t)bytes + 1);
    if (fresh && kept) __builtin_memcpy(fresh, old, kept);
    if (!fresh && !frame->has_stopped) frame->has_stopped = 1, frame->job->fault = OG_OUT_OF_MEMORY;
    og_runtime->give(old);
    return fresh;
}

/* Takes an input's leading axes into those of the call. They are known to broadcast. */
OG_COLD void og_broadcast(og_frame *frame, int position, int named) {
    const og_array *array = frame->job->operands + position;
    int axes = array->data ? array->ndim - named : 0;
    int64_t *last = frame->leading_shape + OG_MAX_LEADING - 1;
    for (int back = 0; back < axes; back++)
        if (back >= frame->leading_axes || last[-back] == 1) last[-back] = array->shape[axes - 1 - back];
    if (axes > frame->leading_axes) frame->leading_axes = axes;
}

OG_COLD void og_bind(og_frame *frame, int number, int position, int named, int itemsize) {
    const og_array *array = frame->job->operands + position;
    og_view *view = frame->views + number;
    int own = array->ndim - named, axes = own ? frame->leading_axes : 0, is_dense = 1;
    int64_t bytes = itemsize, *strides = view->outer_strides;
    const int64_t *shape = frame->leading_shape + OG_MAX_LEADING - axes;
    for (int axis = array->ndim; axis--; bytes *= array->shape[axis])
        is_dense &= array->shape[axis] == 1 || array->strides[axis] == bytes;
    view->data = array->data, view->end = is_dense ? array->data + bytes : NULL;
    view->is_large = bytes >= OG_LARGE_BYTES;
    for (int axis = 0; axis < named; axis++) {
        view->shape[axis] = array->shape[own + axis];
        view->strides[axis] = view->shape[axis] == 1 ? itemsize : array->strides[own + axis];
    }
    for (int axis = 0, at = own - axes; axis < axes; axis++, at++)
        strides[axis] = at < 0 || array->shape[at] == 1 ? 0 : array->strides[at];
    view->row_stride = 0, view->run = 1;
    for (; axes; view->run *= shape[--axes]) {
        if (view->run == 1) view->row_stride = strides[axes - 1];
        if (shape[axes - 1] != 1 && strides[axes - 1] != view->row_stride * view->run) break;
    }
    if (!axes || !frame->job->rows) view->run = INT64_MAX;
    int skipped = 0;
    while (skipped < axes && !strides[skipped]) skipped++;
    for (int axis = skipped; axis < axes; axis++) strides[axis - skipped] = strides[axis];
    view->outer_axes = axes - skipped, view->outer_shape = shape + skipped;
}

/* A temporary in C order. Its `shape` has been set; a negative size counts as 0. */
OG_COLD void og_allocate(og_frame *frame, int number, int is_leading, int named, int itemsize) {
    og_view *view = frame->views + number;
    int64_t rows = is_leading ? frame->job->rows : 1, stride = itemsize;
    double bytes = (double)itemsize * rows;
    for (int axis = named; axis--; stride *= view->shape[axis]) {
        bytes *= view->shape[axis] = og_max_int64(view->shape[axis], 0);
        view->strides[axis] = stride;
    }
    int64_t spare = OG_LANES * itemsize;
    view->data = og_take_for(frame, NULL, 0, bytes + spare);
    view->end = view->data ? view->data + stride * rows + spare : NULL;
    view->row_stride = view->data ? stride : 0, view->run = INT64_MAX, view->is_temporary = 1;
}

/* Runs a nest. Its tasks share out the loops whose lengths are in `frame->counts`. A piece of the
   last is a multiple of `grain` rounds, if there are enough. With `few`, each task repeats work. */
OG_COLD void og_share(og_frame *frame, og_task task, int loops, int grain, int few, double cost) {
    if (frame->has_stopped) return;
    og_team *team = frame->job->team;
    double worth = cost / OG_NANOSECONDS_PER_THREAD, wanted = 1;
    if (worth >= 2) {
        wanted = worth < team->threads ? (int)worth : team->threads;
        if (!few) wanted *= 1 + (int64_t)og_min_float64(cost / wanted / OG_NANOSECONDS_PER_TASK, 1 << 20);
    }
    int64_t outer = 1, *counts = frame->counts;
    int level = 0;
    for (int loop = 0; loop < loops; loop++)
        if (counts[loop] <= 0) return;
    /* A level will do once its rounds, with those before, share out about evenly. */
    for (; level + 1 < loops; outer *= counts[level++]) {
        double rounds = (double)outer * counts[level];
        if (rounds >= 4 * wanted || (rounds >= wanted && (int64_t)rounds % (int64_t)wanted == 0)) break;
    }
    frame->loops = loops, frame->level = level, frame->pieces = 1;
    if (loops) {
        int64_t pieces = og_min_int64(((int64_t)wanted - 1) / outer + 1, counts[level]);
        if (outer % (int64_t)wanted && !few) pieces = og_min_int64(4 * pieces, counts[level]);
        frame->piece = (counts[level] - 1) / pieces + 1;
        if (level + 1 == loops && frame->piece > grain && frame->piece < counts[level])
            frame->piece += -frame->piece & (grain - 1);
        frame->pieces = (counts[level] - 1) / frame->piece + 1;
    }
    if (outer * frame->pieces == 1) task(frame, 0, 0);
    else frame->has_stopped |= og_runtime->parallel(team, outer * frame->pieces, task, frame) != 0;
    frame->has_stopped |= frame->job->fault || __atomic_load_n(&team->cancelled, __ATOMIC_RELAXED);
}

OG_COLD void og_box(const og_frame *frame, int64_t task, int64_t *first, int64_t *stop) {
    int level = frame->level;
    for (int loop = level; loop < frame->loops; loop++) first[loop] = 0, stop[loop] = frame->counts[loop];
    if (task) first[level] = task % frame->pieces * frame->piece, task /= frame->pieces;
    stop[level] = first[level] + og_min_int64(frame->piece, stop[level] - first[level]);
    while (level--) {
        first[level] = task ? task % frame->counts[level] : 0, stop[level] = first[level] + 1;
        task = task ? task / frame->counts[level] : 0;
    }
}

/* For a loop whose length no array bounds. It looks up once in 2^20 rounds. */
OG_INLINE int og_is_cancelled(og_frame *frame, int worker, int64_t round, int64_t count) {
    return __builtin_expect((round & 0xFFFFF) + count > 0xFFFFF, 0) &&
           og_runtime->cancelled(frame->job->team, worker);
}

OG_INLINE int og_is_refused(og_frame *frame, int64_t task) {
    return __atomic_load_n(&frame->first_fault, __ATOMIC_RELAXED) < task;
}

/* The first task's fault is the one reported, so the message does not depend on the threads. */
OG_COLD void og_refuse(og_frame *frame, int64_t task, int fault, int64_t value, int64_t extent) {
    og_job *job = frame->job;
    while (__atomic_test_and_set(&frame->fault_lock, __ATOMIC_ACQUIRE)) {}
    if (task < frame->first_fault) {
        __atomic_store_n(&frame->first_fault, task, __ATOMIC_RELAXED);
        job->fault = fault, job->fault_value = value, job->fault_extent = extent;
    }
    __atomic_clear(&frame->fault_lock, __ATOMIC_RELEASE);
}

/* Runs a called op's whole kernel on temporaries. A number of -1 is an input that is None. */
OG_COLD void og_call_kernel(og_frame *frame, og_job_function *run, og_workspace_function *measure,
                            const og_value *call, int64_t rows, int64_t count, int arrays,
                            const int64_t *numbers, const int64_t *itemsizes) {
    og_job job;
    job.team = frame->job->team, job.threads = frame->job->threads;
    job.rows = og_max_int64(rows, 0), job.count = og_max_int64(count, 0), job.call = call;
    for (int n = 0; n < arrays && !frame->has_stopped; n++) {
        const og_view *view = frame->views + og_max_int64(numbers[n], 0);
        job.arrays[n] = numbers[n] < 0 ? NULL : view->data;
        job.sizes[n] = numbers[n] < 0 ? 0 : (view->end - view->data) / itemsizes[n] - OG_LANES;
    }
    int is_measured = measure && job.rows && job.count && !frame->has_stopped;
    job.workspace = og_take_for(frame, NULL, 0, is_measured ? og_max_int64(measure(&job), 0) : 0);
    if (!frame->has_stopped) run(&job);
    og_runtime->give(job.workspace);
    frame->has_stopped |= __atomic_load_n(&job.team->cancelled, __ATOMIC_RELAXED);
}

#endif
