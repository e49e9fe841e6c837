/* libuv's own timers. Only the loop's thread may start one, so a worker asks it to. */
#include <stdatomic.h>
#include <stdlib.h>
#include <uv.h>

#include "sleeper.h"

typedef struct {
    uv_loop_t loop;
    uv_timer_t timer;
    uv_async_t request;
    _Atomic(uint32_t) requested_delay;
    call_log *seen;
    uv_timer_t far[];
} uv_sleeper;

/* The stop keeps a turn from going on to sleep after a call that came at its start. */
static void log_call(uv_timer_t *timer) {
    const uv_sleeper *self = timer->loop->data;
    call_log_add(self->seen);
    uv_stop(timer->loop);
}

static void set(void *arg, uint32_t delay, uint32_t period) {
    uv_sleeper *self = arg;
    uv_update_time(&self->loop); /* or it would count from the loop's last turn */
    require(uv_timer_start(&self->timer, log_call, delay, period) == 0, "uv_timer_start");
}

static void on_request(uv_async_t *request) {
    uv_sleeper *self = request->loop->data;
    /* Acquire, with the release in set_from_worker. */
    set(self, atomic_load_explicit(&self->requested_delay, memory_order_acquire), 0);
}

static void set_from_worker(void *arg, uint32_t delay) {
    uv_sleeper *self = arg;
    /* Release, with the acquire in on_request. */
    atomic_store_explicit(&self->requested_delay, delay, memory_order_release);
    require(uv_async_send(&self->request) == 0, "uv_async_send");
}

static void *open_loop(call_log *seen, uint32_t far_timers) {
    uv_sleeper *self = calloc(1, sizeof *self + far_timers * sizeof self->far[0]);
    require(self != NULL, "calloc");
    require(uv_loop_init(&self->loop) == 0 && uv_timer_init(&self->loop, &self->timer) == 0 &&
                uv_async_init(&self->loop, &self->request, on_request) == 0,
            "making a libuv loop");
    self->loop.data = self;
    self->seen = seen;
    for (uint32_t i = 0; i < far_timers; i++) {
        require(uv_timer_init(&self->loop, &self->far[i]) == 0 &&
                    uv_timer_start(&self->far[i], log_call, far_delay(i), 0) == 0,
                "uv_timer_start");
    }
    return self;
}

static void sleep_once(void *arg) {
    uv_sleeper *self = arg;
    (void)uv_run(&self->loop, UV_RUN_ONCE);
}

static void close_handle(uv_handle_t *handle, void *arg) {
    (void)arg;
    uv_close(handle, NULL);
}

static void close_loop(void *arg) {
    uv_sleeper *self = arg;
    uv_walk(&self->loop, close_handle, NULL);
    require(uv_run(&self->loop, UV_RUN_DEFAULT) == 0 && uv_loop_close(&self->loop) == 0,
            "closing a libuv loop");
    free(self);
}

const sleeper libuv_timers = {.name = "libuv",
                              .open = open_loop,
                              .set = set,
                              .set_from_worker = set_from_worker,
                              .sleep_once = sleep_once,
                              .close = close_loop};
