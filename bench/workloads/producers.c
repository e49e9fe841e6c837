/* Other threads set the timers while the owner ticks every 100 microseconds. Once they are done
 * it ticks without a pause until all have fired.
 *
 * Reading the clock costs more than a set, so a job makes two passes: one is timed from end to
 * end, and the other call by call. Which tick a timer lands on depends on the scheduler, so the
 * checksum covers only which timers fired. */
#include "workloads/trial.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

enum {
    MOST_PRODUCERS = 16,
    BATCH_TIMERS = 64,
    TICK_NS = 100000,
    PACE_NS = 1000
};

typedef struct {
    bench_trial trial;
    const uint32_t *delays;
    uint32_t *latencies; /* by call; NULL in the pass that is timed whole */
    uint32_t timers_a_call;
    uint32_t calls;
    _Alignas(128) atomic_bool started;
    atomic_uint working;
} pass;

typedef struct {
    pass *shared;
    uint32_t first_call;
    uint32_t end_call;
    uint64_t busy_ns;
    pthread_t thread;
} producer;

static inline void make_call(const pass *shared, uint32_t call) {
    const bench_trial *const trial = &shared->trial;
    if (shared->timers_a_call == 1) {
        trial->contender->set(trial->timers, call, shared->delays[call]);
        return;
    }
    const uint32_t first = call * BATCH_TIMERS;
    const uint32_t left = trial->job->timers - first;
    trial->contender->set_batch(trial->timers, first, shared->delays + first,
                                left < BATCH_TIMERS ? left : BATCH_TIMERS);
}

static void make_timed_calls(const producer *self) {
    const pass *const shared = self->shared;
    const uint64_t pace_ns = shared->trial.job->row->paced ? PACE_NS : 0;
    uint64_t before = bench_now_ns();
    for (uint32_t call = self->first_call; call < self->end_call; call++) {
        make_call(shared, call);
        uint64_t now = bench_now_ns();
        shared->latencies[call] = now - before < UINT32_MAX ? (uint32_t)(now - before) : UINT32_MAX;
        while (now < before + pace_ns) {
            now = bench_now_ns();
        }
        before = now;
    }
}

static void *produce(void *arg) {
    producer *const self = arg;
    pass *const shared = self->shared;
    /* Relaxed: all that a producer reads was written before its thread began. */
    while (!atomic_load_explicit(&shared->started, memory_order_relaxed)) {
        (void)sched_yield();
    }
    const uint64_t start_ns = bench_now_ns();
    if (shared->latencies != NULL) {
        make_timed_calls(self);
    } else {
        for (uint32_t call = self->first_call; call < self->end_call; call++) {
            make_call(shared, call);
        }
    }
    self->busy_ns = bench_now_ns() - start_ns;
    /* Pairs with the acquire in tick_while_working. */
    atomic_fetch_sub_explicit(&shared->working, 1, memory_order_release);
    return NULL;
}

/* With a core for every thread, keeps the producers off the owner's. Returns whether it did. */
static bool spare_this_core(pthread_attr_t *attributes, uint32_t producers) {
    cpu_set_t cores;
    const int here = sched_getcpu();
    if (here < 0 || sched_getaffinity(0, sizeof cores, &cores) != 0 ||
        (uint32_t)CPU_COUNT(&cores) <= producers) {
        return false;
    }
    CPU_CLR((size_t)here, &cores);
    return pthread_attr_setaffinity_np(attributes, sizeof cores, &cores) == 0;
}

/* An owner with a core of its own spins between ticks. One that shares it sleeps. */
static void tick_while_working(pass *shared, bool spinning) {
    /* Pairs with the release in produce. */
    while (atomic_load_explicit(&shared->working, memory_order_acquire) != 0) {
        const uint64_t next_ns = bench_now_ns() + TICK_NS;
        shared->trial.contender->tick(shared->trial.timers);
        for (uint64_t now = bench_now_ns(); now < next_ns; now = bench_now_ns()) {
            if (!spinning) {
                (void)nanosleep(&(struct timespec){.tv_nsec = (long)(next_ns - now)}, NULL);
            }
        }
    }
}

/* Returns the time that the producers spent in all. */
static uint64_t run_threads(pass *shared) {
    bench_trial *const trial = &shared->trial;
    const uint32_t count = trial->job->row->producers;
    producer producers[MOST_PRODUCERS];
    pthread_attr_t attributes;
    (void)pthread_attr_init(&attributes);
    const bool spinning = spare_this_core(&attributes, count);
    uint32_t begun = 0;
    for (; begun < count && begun < MOST_PRODUCERS; begun++) {
        producer *const next = &producers[begun];
        *next = (producer){.shared = shared,
                           .first_call = (uint32_t)((uint64_t)shared->calls * begun / count),
                           .end_call = (uint32_t)((uint64_t)shared->calls * (begun + 1) / count)};
        atomic_fetch_add_explicit(&shared->working, 1, memory_order_relaxed);
        if (pthread_create(&next->thread, &attributes, produce, next) != 0) {
            atomic_fetch_sub_explicit(&shared->working, 1, memory_order_relaxed);
            break;
        }
    }
    (void)pthread_attr_destroy(&attributes);

    bench_start_clock(trial);
    atomic_store_explicit(&shared->started, true, memory_order_relaxed);
    tick_while_working(shared, spinning);
    for (uint32_t tick = 0; tick < BENCH_HOLD_SPAN; tick++) {
        trial->contender->tick(trial->timers);
    }
    if (shared->latencies == NULL) {
        bench_stop_clock(trial, trial->job->timers);
    }
    bench_expect_calls(trial, trial->job->timers);
    if (begun < count) {
        trial->result->failure = "could not start its threads";
    }

    uint64_t busy_ns = 0;
    for (uint32_t i = 0; i < begun; i++) {
        (void)pthread_join(producers[i].thread, NULL);
        busy_ns += producers[i].busy_ns;
    }
    return busy_ns;
}

static int by_value(const void *left, const void *right) {
    const uint32_t a = *(const uint32_t *)left;
    const uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void add_percentiles(bench_result *result, uint32_t *latencies, uint64_t count) {
    static const struct {
        const char *name;
        uint64_t in_ten_thousand;
    } wanted[] = {{"p99.9_ns", 9990}, {"p50_ns", 5000}, {"p99_ns", 9900}, {"p99.99_ns", 9999}};
    qsort(latencies, count, sizeof *latencies, by_value);
    for (size_t i = 0; i < sizeof wanted / sizeof wanted[0]; i++) {
        const uint64_t rank = count * wanted[i].in_ten_thousand / 10000;
        bench_add_figure(result, wanted[i].name, latencies[rank]);
    }
    bench_add_figure(result, "worst_ns", latencies[count - 1]);
}

static void run_pass(const bench_job *job, bench_result *result, bool call_by_call) {
    pass shared = {.timers_a_call = job->row->batched ? BATCH_TIMERS : 1};
    shared.calls = (job->timers + shared.timers_a_call - 1) / shared.timers_a_call;
    const bench_setup setup = {.timers = job->timers,
                               .batches = job->row->batched ? shared.calls : 0};
    if (!bench_open(&shared.trial, job, setup, result)) {
        return;
    }
    uint32_t *const delays = bench_numbers(job->timers);
    for (uint32_t id = 0; id < job->timers; id++) {
        delays[id] = bench_uniform(&shared.trial, BENCH_HOLD_SPAN);
    }
    shared.delays = delays;
    shared.latencies = call_by_call ? bench_numbers(shared.calls) : NULL;

    const uint64_t busy_ns = run_threads(&shared);
    result->checksum += shared.trial.tally.checksum;
    if (call_by_call) {
        bench_close(&shared.trial);
        add_percentiles(result, shared.latencies, shared.calls);
        bench_release(shared.latencies);
    } else {
        bench_finish(&shared.trial);
        bench_add_figure(result, "producer_ns", (double)busy_ns / job->timers);
    }
    bench_release(delays);
}

void bench_producers(const bench_job *job, bench_result *result) {
    if (!job->row->paced) {
        run_pass(job, result, false);
    }
    run_pass(job, result, true);
}
