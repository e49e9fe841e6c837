/* The classic hierarchical wheel: intrusive doubly linked lists in four levels of 256 slots,
 * and a whole slot cascaded when the level below wraps. It runs alone and behind a mutex. */
#include "contenders/contenders.h"

#include <pthread.h>

enum {
    LEVELS = 4,
    SLOT_BITS = 8,
    SLOTS = 1 << SLOT_BITS
};

typedef struct node {
    struct node *next;
    struct node **link; /* what points to this node; NULL unless it is pending */
    uint64_t due;
    bench_callback_fn *fn;
    void *arg;
} node;

struct bench_timers {
    uint64_t now;
    node *nodes;
    bench_tally *tally;
    pthread_mutex_t mutex;
    node *slots[LEVELS][SLOTS];
};

static inline node **slot_at(bench_timers *self, uint32_t level, uint64_t tick) {
    return &self->slots[level][(tick >> (level * SLOT_BITS)) % SLOTS];
}

static inline void file(bench_timers *self, node *timer, uint64_t due) {
    const uint32_t top_bit = 31 - (uint32_t)__builtin_clz((uint32_t)(due - self->now) | 1);
    node **const slot = slot_at(self, top_bit / SLOT_BITS, due);
    node *const first = *slot;
    timer->next = first;
    timer->link = slot;
    timer->due = due;
    if (first != NULL) {
        first->link = &timer->next;
    }
    *slot = timer;
}

static inline void unfile(const node *timer) {
    *timer->link = timer->next;
    if (timer->next != NULL) {
        timer->next->link = timer->link;
    }
}

/* The list is taken whole, so no node is unlinked and the next is fetched while one is filed. */
static void cascade(bench_timers *self, node **slot) {
    node *timer = *slot;
    *slot = NULL;
    while (timer != NULL) {
        node *const next = timer->next;
        __builtin_prefetch(next, 1);
        file(self, timer, timer->due);
        timer = next;
    }
}

static bench_timers *create(const bench_setup *setup) {
    bench_timers *const self = bench_allocate(setup, 1, sizeof *self);
    self->nodes = bench_allocate(setup, setup->timers, sizeof *self->nodes);
    self->tally = setup->tally;
    (void)pthread_mutex_init(&self->mutex, NULL);
    return self;
}

static void destroy(bench_timers *self) {
    (void)pthread_mutex_destroy(&self->mutex);
    bench_release(self->nodes);
    bench_release(self);
}

static inline void set(bench_timers *self, uint32_t id, uint32_t delay) {
    node *const timer = &self->nodes[id];
    timer->fn = bench_callback;
    timer->arg = bench_arg_of(id);
    file(self, timer, self->now + delay);
}

static inline void reset(bench_timers *self, uint32_t id, uint32_t delay) {
    unfile(&self->nodes[id]);
    file(self, &self->nodes[id], self->now + delay);
}

static inline void cancel(bench_timers *self, uint32_t id) {
    node *const timer = &self->nodes[id];
    if (timer->link != NULL) {
        unfile(timer);
        timer->link = NULL;
    }
}

/* Out of line, so that an empty tick saves no registers. */
__attribute__((noinline)) static void run_tick(bench_timers *self, uint64_t now) {
    for (uint32_t level = 1;
         level < LEVELS && slot_at(self, level - 1, now) == self->slots[level - 1]; level++) {
        cascade(self, slot_at(self, level, now));
    }
    node **const slot = slot_at(self, 0, now);
    for (node *timer = *slot; timer != NULL; timer = *slot) {
        __builtin_prefetch(timer->next, 1);
        unfile(timer);
        timer->link = NULL;
        const uint32_t delay = timer->fn(timer->arg, self->tally);
        if (delay != 0) {
            file(self, timer, now + delay);
        }
    }
}

static inline void tick(bench_timers *self) {
    const uint64_t now = ++self->now;
    if (now % SLOTS == 0 || *slot_at(self, 0, now) != NULL) {
        run_tick(self, now);
    }
}

const bench_contender bench_wheel = {
    .name = "wheel",
    .create = create,
    .destroy = destroy,
    .set = set,
    .reset = reset,
    .cancel = cancel,
    .tick = tick,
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
};
