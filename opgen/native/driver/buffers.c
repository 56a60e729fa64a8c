#include "buffers.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define PLACES 32
#define HUGE_PAGE ((size_t)2 << 20)
#define MAPPED_HEADER OG_PLACE_IN_PAGE(0)
#define SMALL_HEADER 64

/* Just before the data. */
typedef struct {
    size_t mapped; /* the whole mapping's length, or 0 for a block from malloc */
    size_t used, offset; /* the second is from the mapping's start */
    int reused;
} header;

static void *idle[PLACES]; /* oldest first */
static int idle_count;
static size_t idle_bytes, cap;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* of those four */

/* A thread that held the lock is gone, and may have left the list half changed. Taking the lock
   before a fork could deadlock, since the pool then waits for tasks that may need it. */
static void in_child(void) {
    if (pthread_mutex_trylock(&lock)) idle_count = 0, idle_bytes = 0;
    pthread_mutex_init(&lock, NULL);
}

__attribute__((constructor)) static void prepare_buffers(void) {
    pthread_atfork(NULL, NULL, in_child);
}

static header *header_of(const void *data) { return (header *)data - 1; }

static void *unlist(int place) {
    void *data = idle[place];
    idle_bytes -= header_of(data)->mapped;
    memmove(idle + place, idle + place + 1, (--idle_count - place) * sizeof(void *));
    return data;
}

static void unmap(void *data) {
    munmap((char *)data - header_of(data)->offset, header_of(data)->mapped);
}

size_t og_buffers_release(void) {
    pthread_mutex_lock(&lock);
    size_t released = idle_bytes;
    while (idle_count) unmap(unlist(0));
    pthread_mutex_unlock(&lock);
    return released;
}

void og_buffers_set_cap(size_t bytes) {
    pthread_mutex_lock(&lock);
    cap = bytes;
    while (idle_bytes > cap) unmap(unlist(0));
    pthread_mutex_unlock(&lock);
}

static void *map(size_t length) {
    size_t slack = length >= 2 * HUGE_PAGE ? HUGE_PAGE : 0;
    char *start =
        mmap(NULL, length + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return NULL;
    if (slack) {
        size_t before = -(uintptr_t)start % HUGE_PAGE;
        if (before) munmap(start, before);
        start += before;
        munmap(start + length, slack - before);
#ifdef MADV_HUGEPAGE
        madvise(start, length, MADV_HUGEPAGE);
#endif
    }
    *header_of(start + MAPPED_HEADER) = (header){.mapped = length, .offset = MAPPED_HEADER};
    return start + MAPPED_HEADER;
}

static void *take_small(size_t bytes) {
    char *start;
    if (posix_memalign((void **)&start, SMALL_HEADER, SMALL_HEADER + bytes)) return NULL;
    *header_of(start + SMALL_HEADER) = (header){.used = bytes};
    return start + SMALL_HEADER;
}

static void *placed(void *data, size_t offset, size_t used) {
    header own = *header_of(data);
    data = (char *)data - own.offset + offset;
    *header_of(data) = (header){own.mapped, used, offset, own.reused};
    return data;
}

void *og_buffer_take(void *turn, size_t bytes) {
    if (bytes > SIZE_MAX / 2) return NULL;
#if !defined(__SANITIZE_ADDRESS__)
    if (bytes < OG_POOLED_BYTES)
#endif
        return take_small(bytes);
    size_t length = (bytes + MAPPED_HEADER + 65535) & -(size_t)65536; /* a multiple of any page */
    void *data = NULL;
    pthread_mutex_lock(&lock);
    for (int place = idle_count - 1; place >= 0 && !data; place--) {
        size_t mapped = header_of(idle[place])->mapped;
        if (length <= mapped && mapped <= length + length / 8) data = unlist(place);
    }
    pthread_mutex_unlock(&lock);
    if (!data) data = map(length);
    if (!data && og_buffers_release()) data = map(length);
    return data ? placed(data, OG_PLACE_IN_PAGE((uintptr_t)turn), bytes) : NULL;
}

void *og_buffer_take_zeroed(void *turn, size_t count, size_t size) {
    size_t bytes;
    void *data = __builtin_mul_overflow(count, size, &bytes) ? NULL : og_buffer_take(turn, bytes);
    return data ? memset(data, 0, bytes) : NULL;
}

void og_buffer_give(void *unused, void *data, size_t bytes) {
    if (!data) return;
    header *own = header_of(data);
    if (!own->mapped) return free((char *)data - SMALL_HEADER);
    pthread_mutex_lock(&lock);
    if (own->mapped > cap) {
        unmap(data);
    } else {
        while (idle_count == PLACES || idle_bytes + own->mapped > cap) unmap(unlist(0));
        own->reused = 1;
        idle_bytes += own->mapped;
        idle[idle_count++] = data;
    }
    pthread_mutex_unlock(&lock);
}

void *og_buffer_resize(void *turn, void *data, size_t bytes) {
    if (!data) return og_buffer_take(turn, bytes);
    header *own = header_of(data);
    if (bytes + MAPPED_HEADER <= own->mapped && bytes >= own->mapped / 2) {
        own->used = bytes;
        return data;
    }
    void *other = og_buffer_take(turn, bytes);
    if (!other) return NULL;
    memcpy(other, data, bytes < own->used ? bytes : own->used);
    og_buffer_give(turn, data, 0);
    return other;
}

int og_buffer_is_reused(const void *data) { return header_of(data)->reused; }
