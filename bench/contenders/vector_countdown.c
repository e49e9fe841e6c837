/* The countdown array as someone who had profiled it would write it: due ticks in an array of
 * their own, which a tick only reads, and compares a vector at a time. */
#include "contenders/contenders.h"

#include <string.h>

typedef int32_t lanes __attribute__((vector_size(16)));

enum {
    LANES = sizeof(lanes) / sizeof(int32_t),
    BLOCK = 8 * LANES
};

typedef struct {
    bench_callback_fn *fn;
    void *arg;
} callback;

struct bench_timers {
    uint32_t now;
    size_t padded_count;
    uint32_t *dues; /* in the past unless it is pending */
    callback *callbacks;
    bench_tally *tally;
};

static bench_timers *create(const bench_setup *setup) {
    bench_timers *const self = bench_allocate(setup, 1, sizeof *self);
    self->padded_count = ((size_t)setup->timers + BLOCK - 1) / BLOCK * BLOCK;
    self->dues = bench_allocate(setup, self->padded_count, sizeof *self->dues);
    self->callbacks = bench_allocate(setup, setup->timers, sizeof *self->callbacks);
    self->tally = setup->tally;
    return self;
}

static void destroy(bench_timers *self) {
    bench_release(self->dues);
    bench_release(self->callbacks);
    bench_release(self);
}

static void reset(bench_timers *self, uint32_t id, uint32_t delay) {
    self->dues[id] = self->now + delay;
}

static void set(bench_timers *self, uint32_t id, uint32_t delay) {
    self->callbacks[id] = (callback){bench_callback, bench_arg_of(id)};
    reset(self, id, delay);
}

static void cancel(bench_timers *self, uint32_t id) {
    self->dues[id] = 0;
}

static inline bool any_due(const uint32_t *block, uint32_t now) {
    lanes matches = {0};
#pragma GCC unroll 8
    for (size_t i = 0; i < BLOCK; i += LANES) {
        lanes dues;
        memcpy(&dues, block + i, sizeof dues);
        matches |= dues == (int32_t)now;
    }
    uint64_t halves[2];
    memcpy(halves, &matches, sizeof halves);
    return (halves[0] | halves[1]) != 0;
}

static void tick(bench_timers *self) {
    const uint32_t now = ++self->now;
    uint32_t *const dues = self->dues;
    for (size_t first = 0; first < self->padded_count; first += BLOCK) {
        if (__builtin_expect(!any_due(dues + first, now), 1)) {
            continue;
        }
        for (size_t id = first; id < first + BLOCK; id++) {
            if (dues[id] == now) {
                dues[id] += self->callbacks[id].fn(self->callbacks[id].arg, self->tally);
            }
        }
    }
}

const bench_contender bench_vector_countdown = {
    .name = "simd-array",
    .role = BENCH_NAIVE,
    .most_timers = 1000000,
    .scans = true,
    .slow = true,
    .create = create,
    .destroy = destroy,
    .set = set,
    .reset = reset,
    .cancel = cancel,
    .tick = tick,
};
