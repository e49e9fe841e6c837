/* libuv's timers, a binary heap of linked nodes. */
#include "contenders/contenders.h"
#include "contenders/virtual_time.h"

#include <uv.h>

struct bench_timers {
    uv_loop_t loop;
    uv_timer_t *handles;
    uint32_t count;
    bench_tally *tally;
};

static void on_due(uv_timer_t *handle) {
    const bench_timers *const self = handle->loop->data;
    const uint32_t delay = bench_fire(self->tally, (uint32_t)(handle - self->handles));
    if (delay != 0) {
        (void)uv_timer_start(handle, on_due, delay, 0);
    }
}

static bench_timers *create(const bench_setup *setup) {
    bench_timers *const self = bench_allocate(setup, 1, sizeof *self);
    bench_virtual_time_start();
    if (uv_loop_init(&self->loop) != 0) {
        bench_virtual_time_stop();
        bench_release(self);
        return NULL;
    }
    self->loop.data = self;
    self->handles = bench_allocate(setup, setup->timers, sizeof *self->handles);
    self->count = setup->timers;
    self->tally = setup->tally;
    for (uint32_t id = 0; id < self->count && !setup->weighing; id++) {
        (void)uv_timer_init(&self->loop, &self->handles[id]);
    }
    return self;
}

static void destroy(bench_timers *self) {
    for (uint32_t id = self->count; id > 0; id--) {
        if (self->handles[id - 1].loop != NULL) {
            uv_close((uv_handle_t *)&self->handles[id - 1], NULL);
        }
    }
    (void)uv_run(&self->loop, UV_RUN_DEFAULT);
    (void)uv_loop_close(&self->loop);
    bench_virtual_time_stop();
    bench_release(self->handles);
    bench_release(self);
}

static void start(bench_timers *self, uint32_t id, uint32_t delay) {
    uv_timer_t *const handle = &self->handles[id];
    if (handle->loop == NULL) {
        (void)uv_timer_init(&self->loop, handle);
    }
    (void)uv_timer_start(handle, on_due, delay, 0);
}

static void cancel(bench_timers *self, uint32_t id) {
    (void)uv_timer_stop(&self->handles[id]);
}

static void tick(bench_timers *self) {
    bench_virtual_time_tick();
    (void)uv_run(&self->loop, UV_RUN_NOWAIT);
}

const bench_contender bench_libuv = {
    .name = "libuv",
    .most_timers = 1000000,
    .slow = true,
    .create = create,
    .destroy = destroy,
    .set = start,
    .reset = start,
    .cancel = cancel,
    .tick = tick,
};
