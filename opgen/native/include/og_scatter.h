/* The two ways in which `+=` gets its wide sums without a wide copy of the output. */
#ifndef OG_SCATTER_H
#define OG_SCATTER_H

#include "og_nest.h"

/* The rounds of a loop, to be sorted by where they write. Start it as zeros. */
typedef struct {
    int64_t *keys, *indices, count, room;
} og_rounds;

/* Gives the place for this round's indices, or NULL if there is no memory. */
OG_INLINE int64_t *og_record(og_frame *frame, og_rounds *rounds, int64_t key, int width) {
    if (rounds->count == rounds->room) {
        int64_t bytes = 8 * rounds->count, room = rounds->room ? 4 * rounds->room : 256;
        rounds->keys = og_take_for(frame, rounds->keys, bytes, 8.0 * room);
        rounds->indices = og_take_for(frame, rounds->indices, bytes * width, 8.0 * room * width);
        if (frame->has_stopped) return NULL;
        rounds->room = room;
    }
    rounds->keys[rounds->count] = key;
    return rounds->indices + width * rounds->count++;
}

/* Fills three temporaries: the indices in order of key, where each key starts, and how many do. */
OG_COLD void og_group(og_frame *frame, og_rounds *rounds, int width, int sorted, int starts, int keys) {
    og_view *views = frame->views;
    og_team *team = frame->job->team;
    int64_t count = rounds->count, found = 0;
    int64_t scratch = og_runtime->sort_workspace(OG_DTYPE_int64, 1, count, team->threads);
    views[sorted].shape[0] = count, views[sorted].shape[1] = width, views[starts].shape[0] = count + 1;
    og_allocate(frame, sorted, 0, 2, 8), og_allocate(frame, starts, 0, 1, 8), og_allocate(frame, keys, 0, 0, 8);
    int64_t *order = og_take_for(frame, NULL, 0, 16.0 * count);
    void *workspace = og_take_for(frame, NULL, 0, scratch);
    if (!frame->has_stopped && count)
        og_runtime->sort_rows(team, OG_DTYPE_int64, rounds->keys, 1, count, 0, order + count, order, workspace);
    frame->has_stopped |= __atomic_load_n(&team->cancelled, __ATOMIC_RELAXED);
    if (!frame->has_stopped) {
        int64_t *indices = (int64_t *)views[sorted].data, *start = (int64_t *)views[starts].data;
        for (int64_t n = 0, *key = order + count; n < count; n++) {
            if (!n || key[n] != key[n - 1]) start[found++] = n;
            for (int part = 0; part < width; part++) *indices++ = rounds->indices[order[n] * width + part];
        }
        start[found] = count, *(int64_t *)views[keys].data = found;
    }
    og_runtime->give(workspace), og_runtime->give(order);
    og_runtime->give(rounds->keys), og_runtime->give(rounds->indices);
}

typedef struct {
    char *place;
    double sum, error;
} og_entry;

/* A hash table of what has been added to each element. Start it as zeros. */
typedef struct {
    og_entry *entries;
    int64_t count, room;
} og_tally;

/* Elements that are neighbours stay so, a few at a time. */
OG_INLINE og_entry *og_find(const og_tally *tally, const char *place, int itemsize) {
    uint64_t number = (uintptr_t)place / itemsize, mask = tally->room - 1;
    uint64_t slot = ((number >> 3) * 0x9E3779B97F4A7C15 >> 24 << 3) + (number & 7);
    while (tally->entries[slot & mask].place && tally->entries[slot & mask].place != place) slot += 8 + 1;
    return tally->entries + (slot & mask);
}

OG_COLD void og_grow(og_frame *frame, og_tally *tally, int itemsize) {
    og_tally grown = {NULL, tally->count, tally->room ? 2 * tally->room : 256};
    grown.entries = og_take_for(frame, NULL, 0, (double)grown.room * sizeof(og_entry));
    if (!grown.entries) return;
    __builtin_memset(grown.entries, 0, grown.room * sizeof(og_entry));
    for (og_entry *entry = tally->entries; entry < tally->entries + tally->room; entry++)
        if (entry->place) *og_find(&grown, entry->place, itemsize) = *entry;
    og_runtime->give(tally->entries);
    *tally = grown;
}

OG_INLINE void og_add_to(og_frame *frame, og_tally *tally, char *place, int itemsize, double value) {
    if (2 * tally->count >= tally->room && !frame->has_stopped) og_grow(frame, tally, itemsize);
    if (!place || frame->has_stopped) return;
    og_entry *entry = og_find(tally, place, itemsize);
    if (!entry->place) tally->count++, *entry = (og_entry){place, -0.0, 0};
    double sum = entry->sum + value, taken = sum - entry->sum;
    entry->error += (entry->sum - (sum - taken)) + (value - taken);
    entry->sum = sum;
}

/* After `=`, which replaces all that was added before. */
OG_INLINE void og_forget(og_tally *tally, char *place, int itemsize) {
    og_entry *entry = tally->room && place ? og_find(tally, place, itemsize) : NULL;
    if (entry) entry->sum = -0.0, entry->error = 0;
}

/* The error is NaN once the sum is not finite. */
OG_INLINE double og_tallied(const og_entry *entry) {
    return __builtin_fabs(entry->error) > 0 ? entry->sum + entry->error : entry->sum;
}

/* Whether there is anything to add. A sum of -0 changes no element, not even a NaN's payload. */
OG_INLINE int og_is_owed(const og_entry *entry) {
    return entry->place && og_bits_float64(og_tallied(entry)) != og_bits_float64(-0.0);
}

#endif
