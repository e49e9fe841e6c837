/* The naive way that most games start with: an array of timers, each counted down every tick. */
#include "contenders/countdown.h"
#include "contenders/contenders.h"

struct bench_timers {
    bench_tally *tally;
    uint32_t count;
    countdown all[];
};

static bench_timers *create(const bench_setup *setup) {
    bench_timers *const self =
        bench_allocate(setup, 1, sizeof *self + setup->timers * sizeof(countdown));
    self->tally = setup->tally;
    self->count = setup->timers;
    return self;
}

static void destroy(bench_timers *self) {
    bench_release(self);
}

static void set(bench_timers *self, uint32_t id, uint32_t delay) {
    self->all[id] = (countdown){bench_callback, bench_arg_of(id), delay};
}

static void reset(bench_timers *self, uint32_t id, uint32_t delay) {
    self->all[id].remaining = delay;
}

static void cancel(bench_timers *self, uint32_t id) {
    self->all[id].remaining = 0;
}

static void tick(bench_timers *self) {
    countdown_tick(self->all, self->count, self->tally);
}

const bench_contender bench_countdown = {
    .name = "countdown",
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
    .life = &life_on_countdown,
};
