/* The classic hierarchical wheel: intrusive doubly linked lists in four levels of 256 slots,
 * and a whole slot cascaded when the level below wraps. */
#ifndef BENCH_CLASSIC_H
#define BENCH_CLASSIC_H

#include "contender.h"

enum {
    CLASSIC_LEVELS = 4,
    CLASSIC_SLOT_BITS = 8,
    CLASSIC_SLOTS = 1 << CLASSIC_SLOT_BITS
};

typedef struct classic_node {
    struct classic_node *next;
    struct classic_node **link; /* what points to this node; NULL unless it is pending */
    uint64_t due;
    bench_callback_fn *fn;
    void *arg;
} classic_node;

typedef struct {
    uint64_t now;
    bench_tally *tally;
    classic_node *slots[CLASSIC_LEVELS][CLASSIC_SLOTS];
} classic_wheel;

static inline classic_node **classic_slot(classic_wheel *wheel, uint32_t level, uint64_t tick) {
    return &wheel->slots[level][(tick >> (level * CLASSIC_SLOT_BITS)) % CLASSIC_SLOTS];
}

static inline void classic_file(classic_wheel *wheel, classic_node *timer, uint64_t due) {
    const uint32_t top_bit = 31 - (uint32_t)__builtin_clz((uint32_t)(due - wheel->now) | 1);
    classic_node **const slot = classic_slot(wheel, top_bit / CLASSIC_SLOT_BITS, due);
    classic_node *const first = *slot;
    timer->next = first;
    timer->link = slot;
    timer->due = due;
    if (first != NULL) {
        first->link = &timer->next;
    }
    *slot = timer;
}

static inline void classic_unfile(const classic_node *timer) {
    *timer->link = timer->next;
    if (timer->next != NULL) {
        timer->next->link = timer->link;
    }
}

static inline void classic_set(classic_wheel *wheel, classic_node *timer, uint32_t delay,
                               bench_callback_fn *fn, void *arg) {
    timer->fn = fn;
    timer->arg = arg;
    classic_file(wheel, timer, wheel->now + delay);
}

static inline void classic_reset(classic_wheel *wheel, classic_node *timer, uint32_t delay) {
    classic_unfile(timer);
    classic_file(wheel, timer, wheel->now + delay);
}

static inline void classic_cancel(classic_node *timer) {
    if (timer->link != NULL) {
        classic_unfile(timer);
        timer->link = NULL;
    }
}

/* Out of line, so that an empty tick saves no registers. */
void classic_run_tick(classic_wheel *wheel, uint64_t now);

static inline void classic_tick(classic_wheel *wheel) {
    const uint64_t now = ++wheel->now;
    if (now % CLASSIC_SLOTS == 0 || *classic_slot(wheel, 0, now) != NULL) {
        classic_run_tick(wheel, now);
    }
}

#endif
