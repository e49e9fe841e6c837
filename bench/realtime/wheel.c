/* The real-time layer, with its blocking wait. */
#include <stdlib.h>
#include <tickwheel/realtime.h>

#include "sleeper.h"

typedef struct {
    tkw_realtime *realtime;
    call_log *seen;
} wheel_sleeper;

static tkw_ticks log_call(void *seen, const tkw_call *call) {
    (void)call;
    call_log_add(seen);
    return TKW_CONTINUE;
}

static void set(void *arg, uint32_t delay, uint32_t period) {
    const wheel_sleeper *self = arg;
    const tkw_spec spec = {.fn = log_call,
                           .arg = self->seen,
                           .delay = tkw_realtime_ticks(self->realtime, delay / 1e3),
                           .period = tkw_realtime_ticks(self->realtime, period / 1e3)};
    require(tkw_set(tkw_realtime_wheel(self->realtime), &spec, NULL) == TKW_OK, "tkw_set");
}

static void set_from_worker(void *self, uint32_t delay) {
    set(self, delay, 0);
}

static void *open_wheel(double tick_length, call_log *seen, uint32_t far_timers) {
    wheel_sleeper *self = malloc(sizeof *self);
    require(self != NULL, "malloc");
    self->realtime = tkw_realtime_create(&(tkw_realtime_config){.tick_length = tick_length});
    self->seen = seen;
    require(self->realtime != NULL, "tkw_realtime_create");
    for (uint32_t i = 0; i < far_timers; i++) {
        set(self, far_delay(i), 0);
    }
    return self;
}

static void *open_1_ms(call_log *seen, uint32_t far_timers) {
    return open_wheel(1e-3, seen, far_timers);
}

static void *open_100_us(call_log *seen, uint32_t far_timers) {
    return open_wheel(1e-4, seen, far_timers);
}

static void sleep_once(void *arg) {
    const wheel_sleeper *self = arg;
    require(tkw_realtime_wait(self->realtime, TKW_NO_TIMEOUT, NULL) == TKW_OK, "tkw_realtime_wait");
}

static void close_wheel(void *arg) {
    wheel_sleeper *self = arg;
    require(tkw_realtime_destroy(self->realtime) == TKW_OK, "tkw_realtime_destroy");
    free(self);
}

const sleeper wheel_of_1_ms = {.name = "tickwheel, 1 ms tick",
                               .open = open_1_ms,
                               .set = set,
                               .set_from_worker = set_from_worker,
                               .sleep_once = sleep_once,
                               .close = close_wheel};

const sleeper wheel_of_100_us = {.name = "tickwheel, 0.1 ms tick",
                                 .open = open_100_us,
                                 .set = set,
                                 .set_from_worker = set_from_worker,
                                 .sleep_once = sleep_once,
                                 .close = close_wheel};
