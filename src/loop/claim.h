/* The bits in a timer's or an object's slab state. One word holds them with the generation, so of
 * the owner starting a call and another thread ending the record, exactly one comes first. */
#ifndef TICKWHEEL_LOOP_CLAIM_H
#define TICKWHEEL_LOOP_CLAIM_H

#include "support/slab.h"

enum {
    TKWI_CLAIM_RUNNING = 1,
    TKWI_CLAIM_DEAD = 2,
    /* The rest are a timer's alone. */
    TKWI_CLAIM_CANCELLED = 4,
    TKWI_CLAIM_BATCHED = 8,   /* its set waits in a batch */
    TKWI_CLAIM_KIND_SHIFT = 4 /* from here up: what a reset on another thread must know */
};

/* The state behind a handle. A stale one reads as dead. */
static inline uint32_t tkwi_claim_state(const tkwi_slab *slab, uint64_t handle) {
    uint32_t state = 0;
    return tkwi_slab_find(slab, handle, &state) != 0 ? state : (uint32_t)TKWI_CLAIM_DEAD;
}

static inline bool tkwi_claim_alive(const tkwi_slab *slab, uint64_t handle) {
    return (tkwi_claim_state(slab, handle) & TKWI_CLAIM_DEAD) == 0;
}

/* Sets bits unless the record is dead, and gives the state before. */
static inline uint32_t tkwi_claim_set(tkwi_slab *slab, uint64_t handle, uint32_t bits) {
    for (;;) {
        const uint32_t state = tkwi_claim_state(slab, handle);
        if ((state & TKWI_CLAIM_DEAD) != 0 || tkwi_slab_change(slab, handle, state, state | bits)) {
            return state;
        }
    }
}

/* Clears and sets bits in one step, dead or not, and gives the state after. The record is taken. */
static inline uint32_t tkwi_claim_swap(tkwi_slab *slab, uint64_t handle, uint32_t clear,
                                       uint32_t set) {
    for (;;) {
        const uint32_t state = tkwi_claim_state(slab, handle);
        if (tkwi_slab_change(slab, handle, state, (state & ~clear) | set)) {
            return (state & ~clear) | set;
        }
    }
}

#endif
