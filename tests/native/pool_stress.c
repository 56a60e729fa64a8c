/* Scenarios for the thread pool. Usage: pool_stress SCENARIO. Link with --wrap=pthread_create. */
#define _GNU_SOURCE
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "og_float_state.h"
#include "og_team.h"

#define CHECK(condition)                                           \
    do {                                                           \
        if (!(condition)) {                                        \
            fprintf(stderr, "line %d: %s\n", __LINE__, #condition); \
            _exit(1);                                              \
        }                                                          \
    } while (0)

#define MOST_TASKS 2048

static atomic_int threads_allowed = 1 << 20, threads_created;

int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*function)(void *), void *argument) {
    if (threads_created >= threads_allowed) return EAGAIN;
    threads_created++;
    return __real_pthread_create(thread, attributes, function, argument);
}

/* Plain ints, so that ThreadSanitizer checks the ordering that the pool promises. */
typedef struct {
    int threads, microseconds;
    int runs[MOST_TASKS], busy[MOST_TASKS];
} tally;

static void count_task(void *context, int64_t task, int worker) {
    tally *t = context;
    CHECK(worker >= 0 && worker < t->threads);
    CHECK(t->busy[worker]++ == 0);
    if (t->microseconds) usleep(t->microseconds);
    t->runs[task]++;
    t->busy[worker]--;
}

static void run_counted(og_team team, int count, int microseconds) {
    tally t = {.threads = team.threads, .microseconds = microseconds};
    CHECK(og_parallel(&team, count, count_task, &t) == 0);
    for (int task = 0; task < MOST_TASKS; task++) CHECK(t.runs[task] == (task < count));
}

static void run_varied(unsigned seed, int calls) {
    for (int call = 0; call < calls; call++) {
        og_team team = {.threads = 1 + rand_r(&seed) % 7};
        int slow = call % 64 == 0;
        run_counted(team, rand_r(&seed) % (slow || call % 2 ? 12 : 300), slow ? 150 : 0);
        if (call % 100 == 0) usleep(rand_r(&seed) % 300);
    }
}

typedef struct {
    int threads;
    atomic_int arrived;
} meeting;

/* Ends only if every task has a thread of its own, and so is the first of that thread's share. */
static void meet_task(void *context, int64_t task, int worker) {
    meeting *m = context;
    CHECK(task == worker);
    m->arrived++;
    while (m->arrived < m->threads) usleep(100);
    if (worker == 0) return;
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    CHECK(sigismember(&mask, SIGINT) && sigismember(&mask, SIGALRM));
    CHECK(og_float_is_default(og_float_read()));
}

static void meet(int threads) {
    meeting m = {.threads = threads};
    CHECK(og_parallel(&(og_team){.threads = threads}, threads, meet_task, &m) == 0);
}

static void expect_success(pid_t child) {
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void exactly_once(void) { run_varied(1, 5000); }

static void growth(void) {
    run_counted((og_team){.threads = 1}, 9, 0);
    run_counted((og_team){.threads = 8}, 1, 0);
    CHECK(threads_created == 0);
    meet(3);
    meet(2);
    CHECK(threads_created == 2);
    meet(7);
    CHECK(threads_created == 6);
}

static void cap(void) {
    run_counted((og_team){.threads = 2000}, 2000, 0);
    CHECK(threads_created <= 1023);
}

static void worker_state(void) {
    fesetround(FE_UPWARD);
    meet(3);
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    CHECK(!sigismember(&mask, SIGINT) && fegetround() == FE_UPWARD);
}

static void idle(void) {
    meet(4);
    usleep(50000);
    clock_t before = clock();
    usleep(200000);
    CHECK(clock() - before < CLOCKS_PER_SEC / 100);
    meet(4);
}

static void *varied_caller(void *seed) {
    run_varied((unsigned)(uintptr_t)seed, 600);
    return NULL;
}

static void concurrent(void) {
    pthread_t callers[8];
    for (uintptr_t i = 0; i < 8; i++) {
        CHECK(pthread_create(&callers[i], NULL, varied_caller, (void *)i) == 0);
    }
    for (int i = 0; i < 8; i++) pthread_join(callers[i], NULL);
}

static void nested_task(void *context, int64_t task, int worker) {
    run_counted((og_team){.threads = 3}, 10, 20);
    count_task(context, task, worker);
}

static void nested(void) {
    tally t = {.threads = 3};
    CHECK(og_parallel(&(og_team){.threads = 3}, 20, nested_task, &t) == 0);
    for (int task = 0; task < 20; task++) CHECK(t.runs[task] == 1);
}

static void no_threads(void) {
    threads_allowed = 0;
    run_varied(2, 200);
}

static void few_threads(void) {
    threads_allowed = 2;
    run_varied(3, 500);
    meet(3);
}

static void fork_and_meet(void) {
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        meet(3);
        run_varied(4, 20);
        exit(0);
    }
    expect_success(child);
}

static void fork_after(void) {
    meet(4);
    fork_and_meet();
    meet(4);
}

static atomic_int stop;

static void *endless_caller(void *unused) {
    while (!stop) run_counted((og_team){.threads = 4}, 40, 10);
    return unused;
}

static void fork_during(void) {
    pthread_t caller;
    CHECK(pthread_create(&caller, NULL, endless_caller, NULL) == 0);
    for (int i = 0; i < 20; i++) fork_and_meet();
    stop = 1;
    pthread_join(caller, NULL);
}

static int forking_poll(void *argument) {
    pid_t *child = argument;
    if (*child < 0) *child = fork();
    if (*child == 0) alarm(60);
    return 0;
}

static void fork_in_poll(void) {
    pid_t child = -1;
    run_counted((og_team){.threads = 3, .poll = forking_poll, .poll_argument = &child}, 400, 1000);
    meet(3);
    if (child == 0) exit(0);
    expect_success(child);
}

static pthread_t main_thread;

static int cancel_second_poll(void *polls) {
    CHECK(pthread_equal(pthread_self(), main_thread));
    return ++*(int *)polls == 2;
}

typedef struct {
    og_team team;
    int polls, caller_returns;
    atomic_int started, late;
} cancellation;

static void short_task(void *context, int64_t task, int worker) {
    cancellation *c = context;
    c->started++;
    c->late += __atomic_load_n(&c->team.cancelled, __ATOMIC_RELAXED);
    usleep(200);
}

static void endless_task(void *context, int64_t task, int worker) {
    cancellation *c = context;
    c->started++;
    while (c->started < c->team.threads) usleep(100);
    if (worker == 0 && c->caller_returns) return;
    while (!og_cancelled(&c->team, worker)) usleep(200);
}

static void run_cancelled(int threads, int64_t count, og_task task, int caller_returns) {
    cancellation c = {{threads, cancel_second_poll, &c.polls}, .caller_returns = caller_returns};
    CHECK(og_parallel(&c.team, count, task, &c) != 0);
    /* A worker may have claimed one task just before the cancellation. */
    CHECK(c.polls == 2 && c.late < threads);
    int started = c.started;
    CHECK(og_parallel(&c.team, count, task, &c) != 0 && c.started == started);
    run_varied(5, 50);
}

static void cancel(void) {
    run_cancelled(1, (int64_t)1 << 40, short_task, 0);
    run_cancelled(3, (int64_t)1 << 40, short_task, 0);
    run_cancelled(1, 1, endless_task, 0);
    run_cancelled(3, 3, endless_task, 0);
    run_cancelled(3, 3, endless_task, 1);
}

int main(int argc, char **argv) {
#define SCENARIO(name) {#name, name}
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        SCENARIO(exactly_once), SCENARIO(growth),      SCENARIO(cap),        SCENARIO(worker_state),
        SCENARIO(idle),         SCENARIO(concurrent),  SCENARIO(nested),     SCENARIO(no_threads),
        SCENARIO(few_threads),  SCENARIO(fork_after),  SCENARIO(fork_during), SCENARIO(cancel),
        SCENARIO(fork_in_poll),
    };
    main_thread = pthread_self();
    alarm(60);
    for (size_t i = 0; argc == 2 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) != 0) continue;
        scenarios[i].run();
        return 0;
    }
    return 2;
}
