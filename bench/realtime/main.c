/* Measures how late a sleeping thread calls a timer, and what its sleep costs, and prints the two
 * tables of docs/performance.md, which has the method. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#include "sleeper.h"

#define NS_PER_MS UINT64_C(1000000)

enum {
    SLEEPERS = 3,
    ROUNDS = 10, /* the sleepers take turns, so that a noisy moment hits them all */
    DEFAULT_SAMPLES = 1000,
    MAX_SAMPLES = 1000000,
    FAR_TIMERS = 100000,
    HOUR_MS = 3600000,
    MAX_DELAY_MS = 5,
    HEARTBEAT_MS = 10,
    IDLE_MS_PER_SAMPLE = 2
};

static const sleeper *const sleepers[SLEEPERS] = {&wheel_of_1_ms, &wheel_of_100_us, &libuv_timers};

static uint64_t read_ns(clockid_t clock) {
    struct timespec now;
    require(clock_gettime(clock, &now) == 0, "clock_gettime");
    return (uint64_t)now.tv_sec * 1000 * NS_PER_MS + (uint64_t)now.tv_nsec;
}

void call_log_add(call_log *seen) {
    seen->last_call_ns = read_ns(CLOCK_MONOTONIC);
    seen->calls++;
}

static uint32_t draw(uint64_t *seed, uint32_t bound) {
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(((*seed >> 32) * bound) >> 32);
}

uint32_t far_delay(uint32_t index) {
    uint64_t seed = index;
    return HOUR_MS + draw(&seed, HOUR_MS);
}

typedef struct {
    const sleeper *kind;
    void *self;
    call_log seen;
    uint32_t samples;
    uint64_t seed;
    uint64_t deadline_ns;
    sem_t next_sample;
} trial;

static void sleep_until_calls(trial *t, uint64_t calls) {
    while (t->seen.calls < calls) {
        t->kind->sleep_once(t->self);
    }
}

/* ---- Lateness ---- */

/* Spins first, or each set would fall just after the tick that woke the last. Gives the delay. */
static uint32_t choose_deadline(trial *t) {
    const uint64_t start = read_ns(CLOCK_MONOTONIC) + draw(&t->seed, (uint32_t)NS_PER_MS);
    const uint32_t delay = 1 + draw(&t->seed, MAX_DELAY_MS);
    uint64_t now = 0;
    while (now < start) {
        now = read_ns(CLOCK_MONOTONIC);
    }
    t->deadline_ns = now + delay * NS_PER_MS;
    return delay;
}

static void *work(void *arg) {
    trial *t = arg;
    for (uint32_t i = 0; i < t->samples; i++) {
        while (sem_wait(&t->next_sample) != 0) {
            require(errno == EINTR, "sem_wait");
        }
        t->kind->set_from_worker(t->self, choose_deadline(t));
    }
    return NULL;
}

static void sample_lateness(trial *t, bool from_worker, int64_t *late_ns) {
    t->self = t->kind->open(&t->seen, FAR_TIMERS);
    pthread_t worker = {0};
    require(sem_init(&t->next_sample, 0, 0) == 0, "sem_init");
    require(!from_worker || pthread_create(&worker, NULL, work, t) == 0, "pthread_create");
    for (uint32_t i = 0; i < t->samples; i++) {
        if (from_worker) {
            require(sem_post(&t->next_sample) == 0, "sem_post");
        } else {
            t->kind->set(t->self, choose_deadline(t), 0);
        }
        sleep_until_calls(t, i + UINT64_C(1));
        late_ns[i] = (int64_t)t->seen.last_call_ns - (int64_t)t->deadline_ns;
    }
    require(!from_worker || pthread_join(worker, NULL) == 0, "pthread_join");
    require(sem_destroy(&t->next_sample) == 0, "sem_destroy");
    t->kind->close(t->self);
}

static int ascending(const void *one, const void *other) {
    const int64_t a = *(const int64_t *)one;
    const int64_t b = *(const int64_t *)other;
    return (a > b) - (a < b);
}

static void print_lateness(const sleeper *kind, bool from_worker, int64_t *late_ns, size_t count) {
    qsort(late_ns, count, sizeof *late_ns, ascending);
    size_t early = 0;
    while (early < count && late_ns[early] < 0) {
        early++;
    }
    const int64_t p50 = late_ns[count / 2];
    const int64_t p99 = late_ns[count * 99 / 100];
    printf("| %s | %s | %.0f | %.0f | %zu of %zu |\n", from_worker ? "a worker" : "the owner",
           kind->name, (double)p50 / 1e3, (double)p99 / 1e3, early, count);
    require(early == 0 || kind == &libuv_timers, "the promise that no timer is early");
}

static void report_lateness(bool from_worker, uint32_t samples) {
    const uint32_t in_round = samples / ROUNDS;
    const size_t count = (size_t)in_round * ROUNDS;
    int64_t *late_ns = calloc(SLEEPERS * count, sizeof *late_ns);
    require(late_ns != NULL, "calloc");
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < SLEEPERS; i++) {
            trial t = {.kind = sleepers[i], .samples = in_round, .seed = round};
            sample_lateness(&t, from_worker, late_ns + i * count + round * in_round);
        }
    }
    for (size_t i = 0; i < SLEEPERS; i++) {
        print_lateness(sleepers[i], from_worker, late_ns + i * count, count);
    }
    free(late_ns);
}

/* ---- Idle cost ---- */

static long count_sleeps(void) {
    struct rusage usage;
    require(getrusage(RUSAGE_SELF, &usage) == 0, "getrusage");
    return usage.ru_nvcsw;
}

static void report_idling(const sleeper *kind, uint32_t period, uint32_t span_ms) {
    trial t = {.kind = kind};
    t.self = kind->open(&t.seen, FAR_TIMERS);
    kind->set(t.self, period, period);
    const long sleeps_before = count_sleeps();
    const uint64_t start_ns = read_ns(CLOCK_MONOTONIC);
    const uint64_t cpu_before_ns = read_ns(CLOCK_PROCESS_CPUTIME_ID);
    sleep_until_calls(&t, span_ms / period);
    const double cpu_us = (double)(read_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_before_ns) / 1e3;
    const double seconds = (double)(read_ns(CLOCK_MONOTONIC) - start_ns) / 1e9;
    printf("| every %u ms | %s | %.1f | %.0f |\n", period, kind->name,
           (double)(count_sleeps() - sleeps_before) / seconds, cpu_us / seconds);
    kind->close(t.self);
}

static uint32_t read_samples(int count, char **arguments) {
    if (count == 1) {
        return DEFAULT_SAMPLES;
    }
    char *end = NULL;
    const long samples = strtol(arguments[1], &end, 10);
    if (count > 2 || *end != '\0' || samples < ROUNDS || samples > MAX_SAMPLES) {
        fprintf(stderr, "usage: %s [SAMPLES], from %d to %d; default %d\n", arguments[0], ROUNDS,
                MAX_SAMPLES, DEFAULT_SAMPLES);
        exit(2);
    }
    return (uint32_t)samples;
}

int main(int count, char **arguments) {
    const uint32_t samples = read_samples(count, arguments);
    require(setvbuf(stdout, NULL, _IOLBF, 0) == 0, "setvbuf");
    puts("| set by | timers | p50 late, µs | p99 late, µs | early |\n|---|---|--:|--:|--:|");
    report_lateness(false, samples);
    report_lateness(true, samples);

    puts("\n| one call | timers | wake-ups a second | CPU, µs a second |\n|---|---|--:|--:|");
    const uint32_t span_ms = samples * IDLE_MS_PER_SAMPLE;
    const uint32_t periods[] = {span_ms, HEARTBEAT_MS};
    for (size_t row = 0; row < 2; row++) {
        for (size_t i = 0; i < SLEEPERS; i++) {
            report_idling(sleepers[i], periods[row], span_ms);
        }
    }
    return 0;
}
