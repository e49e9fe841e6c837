/* A doubly linked list in order of due tick. A set walks in from the end that seems nearer. */
#include "contenders/contenders.h"

typedef struct item {
    struct item *later;
    struct item *earlier;
    uint64_t due; /* 0 unless it is pending */
    bench_callback_fn *fn;
    void *arg;
} item;

struct bench_timers {
    uint64_t now;
    bench_tally *tally;
    item ends; /* closes the ring */
    item items[];
};

static item *find_earlier(item *ends, uint64_t due) {
    item *at = ends->earlier;
    if (at == ends || due >= at->due) {
        return at;
    }
    if (due > (ends->later->due + at->due) / 2) {
        while (at->due > due) {
            at = at->earlier;
        }
        return at;
    }
    at = ends->later;
    while (at->due <= due) {
        at = at->later;
    }
    return at->earlier;
}

static void insert(bench_timers *self, item *timer, uint32_t delay) {
    timer->due = self->now + delay;
    timer->earlier = find_earlier(&self->ends, timer->due);
    timer->later = timer->earlier->later;
    timer->earlier->later = timer;
    timer->later->earlier = timer;
}

static void take_out(item *timer) {
    if (timer->due != 0) {
        timer->earlier->later = timer->later;
        timer->later->earlier = timer->earlier;
        timer->due = 0;
    }
}

static bench_timers *create(const bench_setup *setup) {
    bench_timers *const self =
        bench_allocate(setup, 1, sizeof *self + setup->timers * sizeof(item));
    self->ends = (item){.later = &self->ends, .earlier = &self->ends, .due = UINT64_MAX};
    self->tally = setup->tally;
    return self;
}

static void destroy(bench_timers *self) {
    bench_release(self);
}

static void set(bench_timers *self, uint32_t id, uint32_t delay) {
    self->items[id] = (item){.fn = bench_callback, .arg = bench_arg_of(id)};
    insert(self, &self->items[id], delay);
}

static void reset(bench_timers *self, uint32_t id, uint32_t delay) {
    take_out(&self->items[id]);
    insert(self, &self->items[id], delay);
}

static void cancel(bench_timers *self, uint32_t id) {
    take_out(&self->items[id]);
}

static void tick(bench_timers *self) {
    self->now++;
    while (self->ends.later->due <= self->now) {
        item *const timer = self->ends.later;
        take_out(timer);
        const uint32_t delay = timer->fn(timer->arg, self->tally);
        if (delay != 0) {
            insert(self, timer, delay);
        }
    }
}

const bench_contender bench_sorted_list = {
    .name = "sorted-list",
    .role = BENCH_NAIVE,
    .most_timers = 10000,
    .slow = true,
    .create = create,
    .destroy = destroy,
    .set = set,
    .reset = reset,
    .cancel = cancel,
    .tick = tick,
};
