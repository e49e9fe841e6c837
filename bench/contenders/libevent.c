/* libevent's timers, a binary heap of pointers, with its locking off. */
#include "contenders/contenders.h"
#include "contenders/virtual_time.h"

#include <event2/event.h>
#include <event2/event_struct.h>

typedef struct {
    struct event event;
    bench_timers *owner;
} timeout;

struct bench_timers {
    struct event_base *base;
    bench_tally *tally;
    timeout timeouts[];
};

static void add(bench_timers *self, uint32_t id, uint32_t delay) {
    const struct timeval after = {.tv_sec = delay / 1000,
                                  .tv_usec = (suseconds_t)(delay % 1000) * 1000};
    (void)event_add(&self->timeouts[id].event, &after);
}

static void on_due(evutil_socket_t socket, short events, void *arg) {
    (void)socket;
    (void)events;
    const timeout *const due = arg;
    const uint32_t id = (uint32_t)(due - due->owner->timeouts);
    const uint32_t delay = bench_fire(due->owner->tally, id);
    if (delay != 0) {
        add(due->owner, id, delay);
    }
}

static void set(bench_timers *self, uint32_t id, uint32_t delay) {
    timeout *const timer = &self->timeouts[id];
    if (timer->owner == NULL) {
        timer->owner = self;
        (void)evtimer_assign(&timer->event, self->base, on_due, timer);
    }
    add(self, id, delay);
}

static void cancel(bench_timers *self, uint32_t id) {
    (void)event_del(&self->timeouts[id].event);
}

static void tick(bench_timers *self) {
    bench_virtual_time_tick();
    (void)event_base_loop(self->base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
}

static struct event_base *new_unlocked_base(void) {
    struct event_config *const config = event_config_new();
    if (config == NULL) {
        return NULL;
    }
    (void)event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV);
    struct event_base *const base = event_base_new_with_config(config);
    event_config_free(config);
    return base;
}

static bench_timers *create(const bench_setup *setup) {
    bench_virtual_time_start();
    struct event_base *const base = new_unlocked_base();
    if (base == NULL) {
        bench_virtual_time_stop();
        return NULL;
    }
    bench_timers *const self =
        bench_allocate(setup, 1, sizeof *self + setup->timers * sizeof(timeout));
    self->base = base;
    self->tally = setup->tally;
    /* Assigns the events and grows libevent's heap before the clock starts. */
    for (uint32_t id = 0; id < setup->timers && !setup->weighing; id++) {
        set(self, id, 1);
    }
    for (uint32_t id = setup->timers; id > 0 && !setup->weighing; id--) {
        cancel(self, id - 1);
    }
    return self;
}

static void destroy(bench_timers *self) {
    event_base_free(self->base);
    bench_virtual_time_stop();
    bench_release(self);
}

const bench_contender bench_libevent = {
    .name = "libevent",
    .most_timers = 1000000,
    .slow = true,
    .create = create,
    .destroy = destroy,
    .set = set,
    .reset = add,
    .cancel = cancel,
    .tick = tick,
};
