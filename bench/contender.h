/* What the benchmark asks of a timer library.
 *
 * A contender from outside the tree is a shared object that includes this header and defines
 * `bench_extra`. contenders/heap.c is a short one to start from. */
#ifndef BENCH_CONTENDER_H
#define BENCH_CONTENDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- What a timer does when it fires ---- */

enum {
    BENCH_HOLD_SPAN = 4096,
    BENCH_JOB_ENTITIES = 8192 /* in a job of `life`, so 64 of them act */
};

typedef enum {
    BENCH_REARM_NEVER,
    BENCH_REARM_AT_RANDOM,
    BENCH_REARM_BY_PERIOD
} bench_rearm;

typedef struct {
    uint64_t stamp; /* changes with each tick */
    uint64_t checksum;
    uint64_t calls;
    bench_rearm rearm;
} bench_tally;

static inline uint64_t bench_mix(uint64_t value) {
    value *= UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ (value >> 32)) * UINT64_C(0xd6e8feb86659fd93);
    return value ^ (value >> 32);
}

static inline uint32_t bench_period_of(uint32_t id) {
    return UINT32_C(250) << (id % 4);
}

/* The body of every callback. Returns the delay to set the timer again with, or 0.
 * Neither that nor the checksum depends on the order within a tick, which few libraries keep. */
static inline uint32_t bench_fire(bench_tally *tally, uint32_t id) {
    const uint64_t hash = bench_mix(tally->stamp + id);
    tally->checksum += hash;
    tally->calls++;
    if (tally->rearm == BENCH_REARM_AT_RANDOM) {
        return 1 + (uint32_t)(hash % BENCH_HOLD_SPAN);
    }
    return tally->rearm == BENCH_REARM_BY_PERIOD ? bench_period_of(id) : 0;
}

/* For contenders with no callback type of their own. Each timer holds a function and an
 * argument, as it would in a library. */
typedef uint32_t bench_callback_fn(void *arg, bench_tally *tally);
uint32_t bench_callback(void *id, bench_tally *tally);

static inline void *bench_arg_of(uint32_t id) {
    return (void *)(uintptr_t)id;
}

static inline uint32_t bench_id_of(const void *arg) {
    return (uint32_t)(uintptr_t)arg;
}

/* ---- The contender ---- */

typedef struct {
    uint32_t timers;  /* ids are below this; 0 asks for the library's default */
    uint32_t scopes;  /* likewise; 0 if there are none */
    uint32_t batches; /* the most that can wait for a tick */
    bool cancels;     /* timers will be cancelled or reset, so handles must be kept */
    bool weighing;    /* memory is measured, not time: touch none before it is needed */
    bench_tally *tally;
} bench_setup;

/* Zeroed memory for a contender's arrays, committed and on huge pages unless `weighing`.
 * It ends the program if there is none. */
void *bench_allocate(const bench_setup *setup, size_t count, size_t size);
void *bench_commit(size_t count, size_t size); /* the same, always committed */
void bench_release(void *memory);

typedef enum {
    BENCH_RIVAL, /* a wheel or a heap: the fastest of them is the yardstick for each row */
    BENCH_NAIVE,
    BENCH_OURS
} bench_role;

/* Each contender defines this for itself. */
typedef struct bench_timers bench_timers;

typedef void bench_set_fn(bench_timers *timers, uint32_t id, uint32_t delay);

/* The game of the `life` rows on one library's timers. life/game.h has all but the timers. */
typedef struct life_world life_world;

typedef struct {
    life_world *(*create)(uint32_t entities, bench_tally *tally); /* NULL on failure */
    void (*destroy)(life_world *world);
    /* One job: this tick's acts among these entities. Returns its sets, resets and closes. */
    uint32_t (*act)(life_world *world, uint32_t first, uint32_t end);
    void (*tick)(life_world *world);
    uint64_t (*checksum)(const life_world *world);
    bool alone;      /* it takes part on one thread */
    bool on_threads; /* jobs may run on several threads at once */
} bench_life_engine;

typedef struct {
    const char *name;
    bench_role role;
    uint32_t most_timers; /* the largest size that it finishes in good time; 0: any */
    bool scans;           /* a tick visits every timer, which rules out the longest rows */
    bool slow;            /* it gets fewer runs */

    bench_timers *(*create)(const bench_setup *setup); /* NULL on failure */
    void (*destroy)(bench_timers *timers);             /* timers may be pending */
    bench_set_fn *set;                                 /* it is not pending; delay >= 1 */
    bench_set_fn *reset;                               /* it is pending */
    void (*cancel)(bench_timers *timers, uint32_t id); /* it was set, and may have fired */
    void (*tick)(bench_timers *timers);

    /* The rest may be NULL. With `set_batch`, it and `set` may be called on any thread. */
    void (*set_batch)(bench_timers *timers, uint32_t first_id, const uint32_t *delays,
                      uint32_t count);
    /* Without it, the callback sets the timer again. */
    void (*set_repeating)(bench_timers *timers, uint32_t id, uint32_t delay, uint32_t period);
    /* Without these, a scope is a run of adjacent timers that are cancelled one by one. */
    void (*open_scope)(bench_timers *timers, uint32_t scope);
    void (*set_in_scope)(bench_timers *timers, uint32_t id, uint32_t delay, uint32_t scope);
    void (*close_scope)(bench_timers *timers, uint32_t scope);
    /* How many calls found no room. Any fails the run. */
    uint64_t (*refusals)(bench_timers *timers);
    const bench_life_engine *life;
    uint32_t variant; /* 0, but for the variants in workloads/workloads.h */
} bench_contender;

extern const bench_contender bench_extra;

#ifdef __cplusplus
}
#endif

#endif
