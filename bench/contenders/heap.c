/* A binary heap. Its entries are 8 bytes and hold their keys, so a sift never follows a pointer,
 * and a timer that is set again from its callback is sifted once, in place. */
#include "contenders/contenders.h"

typedef struct {
    uint32_t due;
    uint32_t id;
} entry;

typedef struct {
    bench_callback_fn *fn;
    void *arg;
} callback;

struct bench_timers {
    uint32_t now;
    uint32_t count;
    entry *heap;         /* from index 1, so that siblings share a cache line */
    uint32_t *positions; /* by id; 0 unless it is pending */
    callback *callbacks;
    bench_tally *tally;
};

static inline void put(bench_timers *self, size_t position, entry moved) {
    self->heap[position] = moved;
    self->positions[moved.id] = (uint32_t)position;
}

static inline void sift_up(bench_timers *self, size_t position, entry moved) {
    for (; position > 1 && self->heap[position / 2].due > moved.due; position /= 2) {
        put(self, position, self->heap[position / 2]);
    }
    put(self, position, moved);
}

static inline void sift_down(bench_timers *self, size_t position, entry moved) {
    const entry *const heap = self->heap;
    const size_t count = self->count;
    for (size_t child = 2 * position; child <= count; child = 2 * position) {
        /* The 16 descendants four levels down fill two cache lines. */
        const uintptr_t descendants = (uintptr_t)heap + 16 * position * sizeof *heap;
        __builtin_prefetch((const void *)descendants);
        __builtin_prefetch((const void *)(descendants + 8 * sizeof *heap));
        child += (size_t)((child < count) & (heap[child + 1].due < heap[child].due));
        if (heap[child].due >= moved.due) {
            break;
        }
        put(self, position, heap[child]);
        position = child;
    }
    put(self, position, moved);
}

static inline void replace(bench_timers *self, size_t position, entry moved) {
    if (moved.due < self->heap[position].due) {
        sift_up(self, position, moved);
    } else {
        sift_down(self, position, moved);
    }
}

static bench_timers *create(const bench_setup *setup) {
    bench_timers *const self = bench_allocate(setup, 1, sizeof *self);
    self->heap = bench_allocate(setup, (size_t)setup->timers + 2, sizeof *self->heap);
    self->positions = bench_allocate(setup, setup->timers, sizeof *self->positions);
    self->callbacks = bench_allocate(setup, setup->timers, sizeof *self->callbacks);
    self->tally = setup->tally;
    return self;
}

static void destroy(bench_timers *self) {
    bench_release(self->heap);
    bench_release(self->positions);
    bench_release(self->callbacks);
    bench_release(self);
}

static void set(bench_timers *self, uint32_t id, uint32_t delay) {
    self->callbacks[id] = (callback){bench_callback, bench_arg_of(id)};
    sift_up(self, ++self->count, (entry){self->now + delay, id});
}

static void reset(bench_timers *self, uint32_t id, uint32_t delay) {
    replace(self, self->positions[id], (entry){self->now + delay, id});
}

static void cancel(bench_timers *self, uint32_t id) {
    const uint32_t position = self->positions[id];
    if (position == 0) {
        return;
    }
    self->positions[id] = 0;
    const entry last = self->heap[self->count--];
    if (position <= self->count) {
        replace(self, position, last);
    }
}

static void tick(bench_timers *self) {
    const uint32_t now = ++self->now;
    while (self->count != 0 && self->heap[1].due <= now) {
        /* The next to fire is one of the root's children. */
        if (self->count >= 3) {
            __builtin_prefetch(&self->callbacks[self->heap[2].id]);
            __builtin_prefetch(&self->callbacks[self->heap[3].id]);
        }
        const uint32_t id = self->heap[1].id;
        const uint32_t delay = self->callbacks[id].fn(self->callbacks[id].arg, self->tally);
        if (delay != 0) {
            sift_down(self, 1, (entry){now + delay, id});
            continue;
        }
        self->positions[id] = 0;
        if (--self->count != 0) {
            sift_down(self, 1, self->heap[self->count + 1]);
        }
    }
}

const bench_contender bench_heap = {
    .name = "heap",
    .most_timers = 1000000,
    .create = create,
    .destroy = destroy,
    .set = set,
    .reset = reset,
    .cancel = cancel,
    .tick = tick,
};
