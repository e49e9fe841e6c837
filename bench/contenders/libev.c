/* libev's timers, a 4-ary heap. */
#include "contenders/contenders.h"
#include "contenders/virtual_time.h"

#include <ev.h>

struct bench_timers {
    struct ev_loop *loop;
    ev_timer *watchers;
    bench_tally *tally;
};

/* Half a tick short, so that rounding never moves a timer to another tick. */
static ev_tstamp seconds_of(uint32_t delay) {
    return (delay - 0.5) * 1e-3;
}

static void on_due(struct ev_loop *loop, ev_timer *watcher, int events) {
    (void)events;
    const bench_timers *const self = watcher->data;
    const uint32_t delay = bench_fire(self->tally, (uint32_t)(watcher - self->watchers));
    if (delay != 0) {
        ev_timer_set(watcher, seconds_of(delay), 0);
        ev_timer_start(loop, watcher);
    }
}

static void set(bench_timers *self, uint32_t id, uint32_t delay) {
    ev_timer *const watcher = &self->watchers[id];
    ev_timer_init(watcher, on_due, seconds_of(delay), 0);
    watcher->data = self;
    ev_timer_start(self->loop, watcher);
}

/* ev_timer_again moves the heap entry in place, which beats a stop and a start. */
static void reset(bench_timers *self, uint32_t id, uint32_t delay) {
    ev_timer *const watcher = &self->watchers[id];
    watcher->repeat = seconds_of(delay);
    ev_timer_again(self->loop, watcher);
    watcher->repeat = 0;
}

static void cancel(bench_timers *self, uint32_t id) {
    ev_timer_stop(self->loop, &self->watchers[id]);
}

static void tick(bench_timers *self) {
    bench_virtual_time_tick();
    (void)ev_run(self->loop, EVRUN_NOWAIT);
}

static bench_timers *create(const bench_setup *setup) {
    bench_virtual_time_start();
    struct ev_loop *const loop = ev_loop_new(EVFLAG_NOENV);
    if (loop == NULL) {
        bench_virtual_time_stop();
        return NULL;
    }
    bench_timers *const self = bench_allocate(setup, 1, sizeof *self);
    *self =
        (bench_timers){loop, bench_allocate(setup, setup->timers, sizeof(ev_timer)), setup->tally};
    /* Grows libev's own array before the clock starts. */
    const uint32_t warmed = setup->weighing ? 0 : setup->timers;
    for (uint32_t id = 0; id < warmed; id++) {
        set(self, id, 1);
    }
    for (uint32_t id = warmed; id > 0; id--) {
        cancel(self, id - 1);
    }
    return self;
}

static void destroy(bench_timers *self) {
    ev_loop_destroy(self->loop);
    bench_virtual_time_stop();
    bench_release(self->watchers);
    bench_release(self);
}

const bench_contender bench_libev = {
    .name = "libev",
    .most_timers = 1000000,
    .slow = true,
    .create = create,
    .destroy = destroy,
    .set = set,
    .reset = reset,
    .cancel = cancel,
    .tick = tick,
};
