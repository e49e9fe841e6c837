/* The classic wheel with its nodes in an array by id. It runs alone and behind a mutex. */
#include "contenders/classic.h"
#include "contenders/contenders.h"

#include <pthread.h>

struct bench_timers {
    classic_node *nodes;
    pthread_mutex_t mutex;
    classic_wheel wheel;
};

static bench_timers *create(const bench_setup *setup) {
    bench_timers *const self = bench_allocate(setup, 1, sizeof *self);
    self->nodes = bench_allocate(setup, setup->timers, sizeof *self->nodes);
    self->wheel.tally = setup->tally;
    (void)pthread_mutex_init(&self->mutex, NULL);
    return self;
}

static void destroy(bench_timers *self) {
    (void)pthread_mutex_destroy(&self->mutex);
    bench_release(self->nodes);
    bench_release(self);
}

static inline void set(bench_timers *self, uint32_t id, uint32_t delay) {
    classic_set(&self->wheel, &self->nodes[id], delay, bench_callback, bench_arg_of(id));
}

static inline void reset(bench_timers *self, uint32_t id, uint32_t delay) {
    classic_reset(&self->wheel, &self->nodes[id], delay);
}

static inline void cancel(bench_timers *self, uint32_t id) {
    classic_cancel(&self->nodes[id]);
}

static inline void tick(bench_timers *self) {
    classic_tick(&self->wheel);
}

const bench_contender bench_wheel = {
    .name = "wheel",
    .create = create,
    .destroy = destroy,
    .set = set,
    .reset = reset,
    .cancel = cancel,
    .tick = tick,
    .life = &life_on_wheel,
};

/* ---- Behind a mutex, which is taken once for a whole batch or tick ---- */

static void locked_set_batch(bench_timers *self, uint32_t first_id, const uint32_t *delays,
                             uint32_t count) {
    (void)pthread_mutex_lock(&self->mutex);
    for (uint32_t i = 0; i < count; i++) {
        set(self, first_id + i, delays[i]);
    }
    (void)pthread_mutex_unlock(&self->mutex);
}

static void locked_set(bench_timers *self, uint32_t id, uint32_t delay) {
    (void)pthread_mutex_lock(&self->mutex);
    set(self, id, delay);
    (void)pthread_mutex_unlock(&self->mutex);
}

static void locked_reset(bench_timers *self, uint32_t id, uint32_t delay) {
    (void)pthread_mutex_lock(&self->mutex);
    reset(self, id, delay);
    (void)pthread_mutex_unlock(&self->mutex);
}

static void locked_cancel(bench_timers *self, uint32_t id) {
    (void)pthread_mutex_lock(&self->mutex);
    cancel(self, id);
    (void)pthread_mutex_unlock(&self->mutex);
}

static void locked_tick(bench_timers *self) {
    (void)pthread_mutex_lock(&self->mutex);
    tick(self);
    (void)pthread_mutex_unlock(&self->mutex);
}

const bench_contender bench_locked_wheel = {
    .name = "mutex-wheel",
    .most_timers = 1000000,
    .create = create,
    .destroy = destroy,
    .set = locked_set,
    .reset = locked_reset,
    .cancel = locked_cancel,
    .tick = locked_tick,
    .set_batch = locked_set_batch,
    .life = &life_on_locked_wheel,
};
