/* What an entity of `life` is, and what its timers do when they fire.
 *
 * The calls of one tick commute, because few libraries keep an order within a tick. */
#ifndef BENCH_LIFE_RULES_H
#define BENCH_LIFE_RULES_H

#include "contender.h"

enum {
    LIFE_IDLE_TICKS = 900,
    LIFE_POISON_PERIOD = 20,
    LIFE_POISON_COUNT = 5
};

typedef enum {
    LIFE_THINK,
    LIFE_IDLE,
    LIFE_COOLDOWN,
    LIFE_POISON,
    LIFE_TIMERS
} life_timer;

/* The entity's own 64 bytes. */
typedef struct {
    uint64_t history; /* a sum over which of its timers fired on which ticks */
    uint32_t id;
    uint32_t calls;
    uint32_t poison_left;
    bool cooling;
    uint64_t handles[2]; /* for a library that gives handles */
    uint64_t unused[3];
} life_state;

static inline uint32_t life_think_delay(uint64_t hash) {
    return 30 + (uint32_t)(hash >> 32) % 512;
}

static inline uint64_t life_record(void *entity, bench_tally *tally, life_timer timer) {
    life_state *const state = (life_state *)entity;
    const uint64_t hash = bench_mix(tally->stamp + (uint64_t)state->id * LIFE_TIMERS + timer);
    state->history += hash;
    state->calls++;
    tally->calls++;
    return hash;
}

/* The callbacks. Each returns the delay to its next call, or 0. */

static inline uint32_t life_on_think(void *entity, bench_tally *tally) {
    return life_think_delay(life_record(entity, tally, LIFE_THINK));
}

static inline uint32_t life_on_idle(void *entity, bench_tally *tally) {
    (void)life_record(entity, tally, LIFE_IDLE);
    return LIFE_IDLE_TICKS;
}

static inline uint32_t life_on_cooldown(void *entity, bench_tally *tally) {
    (void)life_record(entity, tally, LIFE_COOLDOWN);
    ((life_state *)entity)->cooling = false;
    return 0;
}

static inline uint32_t life_on_poison(void *entity, bench_tally *tally) {
    (void)life_record(entity, tally, LIFE_POISON);
    return --((life_state *)entity)->poison_left != 0 ? LIFE_POISON_PERIOD : 0;
}

static inline bench_callback_fn *life_callback_of(life_timer timer) {
    return timer == LIFE_THINK      ? life_on_think
           : timer == LIFE_IDLE     ? life_on_idle
           : timer == LIFE_COOLDOWN ? life_on_cooldown
                                    : life_on_poison;
}

#endif
