/* The process's thread pool, behind og_parallel.
 *
 * The caller offers each worker a contiguous share of the tasks, works through its own, steals what
 * is left of the others, and withdraws the offers that nobody took. So it only ever waits for a
 * worker that is inside the job. An offer, its share and its answer travel in one cache line.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "og_float_state.h"
#include "og_team.h"

#define MOST_THREADS 1024
#define STACK_BYTES (4 << 20)
/* Two cache lines, because processors fetch them in pairs. */
#define APART __attribute__((aligned(128)))

#define SECOND 1000000000
#define YIELD_AFTER_NS 20000
#define SLEEP_AFTER_NS 100000
#define NAP_NS 10000000
#define POLL_EVERY_NS 50000000
#define RETRY_START_NS SECOND
#define SPINS_PER_CLOCK_READ 64

/* A few nanoseconds to read, and right to a few milliseconds. */
#ifdef CLOCK_MONOTONIC_COARSE
#define CHEAP_CLOCK CLOCK_MONOTONIC_COARSE
#else
#define CHEAP_CLOCK CLOCK_MONOTONIC
#endif

/* The caller makes IDLE or ASLEEP into OFFERED, OFFERED into IDLE, and WORKING into AWAITED.
 * The worker makes IDLE into ASLEEP, OFFERED into WORKING, and WORKING or AWAITED into IDLE. */
enum { IDLE, ASLEEP, OFFERED, WORKING, AWAITED };

typedef struct {
    og_team *team;
    og_task task;
    void *context;
    int threads;
} pool_job;

/* Whoever lowers `unclaimed` from above 0 has won one task: the owner takes it from the front of
 * the share and a thief from the back, so the two never meet. */
typedef struct APART {
    atomic_int state;
    _Atomic int64_t unclaimed;
    _Atomic int64_t back;
    int64_t front;
    pool_job job;
    sem_t wake;
} pool_seat;

/* Seat 0 is the caller's. */
static pool_seat seats[MOST_THREADS];

static struct APART {
    atomic_uintptr_t owner; /* the thread inside a parallel call, or 0; it guards the next three */
    int workers;
    int offered;
    int64_t next_start;
    sem_t finished;
    int usable;
} pool;

static struct APART {
    atomic_int forking;
    atomic_int caller_cpu; /* where the last job came from */
} notice;

static _Thread_local int is_worker;

static int64_t nanoseconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * SECOND + now.tv_nsec;
}

OG_INLINE uintptr_t this_thread(void) { return (uintptr_t)pthread_self(); }

OG_INLINE int is_cancelled(og_team *team) {
    return __atomic_load_n(&team->cancelled, __ATOMIC_RELAXED);
}

static void poll_if_due(og_team *team) {
    /* A nested call on a worker counts itself as worker 0, but is not on the caller's thread. */
    if (is_worker || is_cancelled(team)) return;
    int64_t now = nanoseconds(CHEAP_CLOCK);
    if (now < team->next_poll) return;
    int first_look = team->next_poll == 0;
    team->next_poll = now + POLL_EVERY_NS;
    if (!first_look && team->poll(team->poll_argument)) {
        __atomic_store_n(&team->cancelled, 1, __ATOMIC_RELAXED);
    }
}

int og_cancelled(og_team *team, int worker) {
    if (worker == 0 && team->poll) poll_if_due(team);
    return is_cancelled(team);
}

OG_INLINE void relax(void) {
#if defined(__x86_64__)
    __asm__ volatile("pause");
#else
    __asm__ volatile("isb");
#endif
}

/* The scheduler may wake a worker on its caller's CPU and leave it there, while another is idle.
 * Ruling that CPU out for a moment moves it. */
static void leave_callers_cpu(int worker) {
#ifdef __linux__
    int cpu = sched_getcpu();
    cpu_set_t allowed, others;
    if (cpu < 0 || cpu != atomic_load_explicit(&notice.caller_cpu, memory_order_relaxed)) return;
    if (sched_getaffinity(0, sizeof(allowed), &allowed) || worker >= CPU_COUNT(&allowed)) return;
    others = allowed;
    CPU_CLR(cpu, &others);
    if (!sched_setaffinity(0, sizeof(others), &others)) {
        sched_setaffinity(0, sizeof(allowed), &allowed);
    }
#endif
}

static void note_callers_cpu(void) {
#ifdef __linux__
    int cpu = sched_getcpu();
    if (cpu != atomic_load_explicit(&notice.caller_cpu, memory_order_relaxed)) {
        atomic_store_explicit(&notice.caller_cpu, cpu, memory_order_relaxed);
    }
#endif
}

/* Returns 0 if the seat is still in `state` when it is time to sleep. A polite spinner lets others
 * have its core, which the caller may be waiting for when there are more threads than cores. */
static int spin_while(pool_seat *seat, int state, int polite) {
    for (int64_t start = 0;;) {
        for (int spin = 0; spin < SPINS_PER_CLOCK_READ; spin++) {
            if (atomic_load_explicit(&seat->state, memory_order_acquire) != state) return 1;
            relax();
        }
        int64_t now = nanoseconds(CLOCK_MONOTONIC);
        if (start == 0) start = now;
        if (now - start > SLEEP_AFTER_NS) return 0;
        if (polite && now - start > YIELD_AFTER_NS) sched_yield();
    }
}

OG_INLINE int change_state(pool_seat *seat, int from, int to) {
    return atomic_compare_exchange_strong(&seat->state, &from, to);
}

OG_INLINE int claim(const pool_job *job, pool_seat *seat, int worker) {
    if (atomic_load_explicit(&seat->unclaimed, memory_order_relaxed) <= 0) return 0;
    if (og_cancelled(job->team, worker)) return 0;
    if (worker != 0 && atomic_load_explicit(&notice.forking, memory_order_relaxed)) return 0;
    return atomic_fetch_sub_explicit(&seat->unclaimed, 1, memory_order_acquire) > 0;
}

static void work(pool_job job, int64_t front, int worker) {
    while (claim(&job, &seats[worker], worker)) job.task(job.context, front++, worker);
    for (int other = worker + 1;; other++) {
        if (other == job.threads) other = 0;
        if (other == worker) return;
        pool_seat *seat = &seats[other];
        while (claim(&job, seat, worker)) {
            int64_t back = atomic_fetch_sub_explicit(&seat->back, 1, memory_order_relaxed);
            job.task(job.context, back - 1, worker);
        }
    }
}

static void *worker_main(void *argument) {
    pool_seat *seat = argument;
    is_worker = 1;
    og_float_write(OG_FLOAT_DEFAULT);
    for (;;) {
        leave_callers_cpu((int)(seat - seats));
        if (!spin_while(seat, IDLE, 1) && change_state(seat, IDLE, ASLEEP)) {
            while (sem_wait(&seat->wake) != 0) {}
            leave_callers_cpu((int)(seat - seats));
        }
        if (!change_state(seat, OFFERED, WORKING)) continue;
        work(seat->job, seat->front, (int)(seat - seats));
        if (atomic_exchange(&seat->state, IDLE) == AWAITED) sem_post(&pool.finished);
    }
    return NULL;
}

static int start_worker(pool_seat *seat) {
    /* After a fork the seat may hold part of the parent's job. */
    atomic_store(&seat->state, IDLE);
    atomic_store(&seat->unclaimed, 0);
    pthread_attr_t attributes;
    if (sem_init(&seat->wake, 0, 0) != 0 || pthread_attr_init(&attributes) != 0) return 0;
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t thread;
    int started = pthread_create(&thread, &attributes, worker_main, seat) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

static void grow(int workers) {
    if (nanoseconds(CHEAP_CLOCK) < pool.next_start) return;
    /* A thread inherits the mask, so there is no moment at which it could take a signal. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (pool.workers < workers && start_worker(&seats[pool.workers + 1])) pool.workers++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (pool.workers < workers) pool.next_start = nanoseconds(CHEAP_CLOCK) + RETRY_START_NS;
}

/* An early thief finds the later shares empty, as the last job left them, or else complete. */
static void offer(pool_job job, int64_t count) {
    int64_t each = count / job.threads, longer = count % job.threads, front = 0;
    for (int worker = 0; worker < job.threads; worker++) {
        pool_seat *seat = &seats[worker];
        int64_t size = each + (worker < longer);
        seat->job = job;
        seat->front = front;
        front += size;
        atomic_store_explicit(&seat->back, front, memory_order_relaxed);
        atomic_store_explicit(&seat->unclaimed, size, memory_order_release);
        if (worker != 0 && atomic_exchange(&seat->state, OFFERED) == ASLEEP) sem_post(&seat->wake);
    }
    pool.offered = job.threads;
}

static void nap(void) {
    int64_t until = nanoseconds(CLOCK_REALTIME) + NAP_NS;
    sem_timedwait(&pool.finished, &(struct timespec){until / SECOND, until % SECOND});
}

/* Returns when the seat's worker is out of the job. Polls for `team` unless that is NULL. */
static void dismiss(pool_seat *seat, og_team *team) {
    int state = atomic_load_explicit(&seat->state, memory_order_acquire);
    if (state == IDLE || state == ASLEEP) return;
    if (state == OFFERED && change_state(seat, OFFERED, IDLE)) return;
    if (spin_while(seat, WORKING, 0)) {
        if (atomic_load(&seat->state) != AWAITED) return;
    } else {
        change_state(seat, WORKING, AWAITED);
    }
    while (atomic_load(&seat->state) == AWAITED) {
        nap();
        if (team) og_cancelled(team, 0);
    }
}

static void dismiss_all(og_team *team) {
    for (int worker = 1; worker < pool.offered; worker++) dismiss(&seats[worker], team);
}

static void run_shared(pool_job job, int64_t count) {
    note_callers_cpu();
    offer(job, count);
    work(job, 0, 0);
    dismiss_all(job.team);
    pool.offered = 0;
    if (!is_cancelled(job.team)) return;
    for (int worker = 0; worker < job.threads; worker++) atomic_store(&seats[worker].unclaimed, 0);
}

/* Returns 0, having run nothing, if the pool is taken or has no worker. */
static int try_shared(pool_job job, int64_t count) {
    uintptr_t nobody = 0;
    if (!pool.usable || !atomic_compare_exchange_strong(&pool.owner, &nobody, this_thread())) {
        return 0;
    }
    if (pool.workers < job.threads - 1) grow(job.threads - 1);
    if (pool.workers < job.threads - 1) job.threads = pool.workers + 1;
    if (job.threads > 1) run_shared(job, count);
    atomic_store_explicit(&pool.owner, 0, memory_order_release);
    return job.threads > 1;
}

int og_parallel(og_team *team, int64_t count, og_task task, void *context) {
    int threads = team->threads < MOST_THREADS ? team->threads : MOST_THREADS;
    if (count < threads) threads = count > 0 ? (int)count : 0;
    if (threads < 2 || !try_shared((pool_job){team, task, context, threads}, count)) {
        for (int64_t next = 0; next < count && !og_cancelled(team, 0); next++) {
            task(context, next, 0);
        }
    }
    return is_cancelled(team);
}

/* A caller that forks from inside `poll` goes on with the call in both processes, and the child
 * could not redo half a task. So the workers finish the tasks they hold and leave it the rest. */
static void before_fork(void) {
    if (atomic_load(&pool.owner) != this_thread()) return;
    atomic_store(&notice.forking, 1);
    dismiss_all(NULL);
    atomic_store(&notice.forking, 0);
}

static void in_child(void) {
    if (atomic_load(&pool.owner) != this_thread()) atomic_store(&pool.owner, 0);
    atomic_store(&notice.forking, 0);
    pool.workers = 0;
    pool.offered = 0;
    pool.next_start = 0;
    pool.usable = sem_init(&pool.finished, 0, 0) == 0;
}

/* At load time, so that no fork can fall between the first call and the handlers. */
__attribute__((constructor)) static void prepare_pool(void) {
    pool.usable = sem_init(&pool.finished, 0, 0) == 0 &&
                  pthread_atfork(before_fork, NULL, in_child) == 0;
}
