/* The handshake that lets the owner sleep and never miss a call.
 *
 * The owner publishes the tick that it will sleep until, and then looks at the queues and the
 * marks once more. A caller pushes or marks, and then reads that tick. All four steps are seq_cst,
 * so the owner finds the call, or the caller finds the sleeper, or both. */
#ifndef TICKWHEEL_KERNEL_SLEEPER_H
#define TICKWHEEL_KERNEL_SLEEPER_H

#include <stdatomic.h>
#include <tickwheel/tickwheel.h>

typedef struct {
    _Atomic(uint64_t) until; /* 0: awake, or being woken */
} tkwi_sleeper;

static inline void tkwi_sleeper_begin(tkwi_sleeper *sleeper, tkw_ticks until) {
    /* Seq_cst, with the load in tkwi_sleeper_claim_wake. */
    atomic_store_explicit(&sleeper->until, until, memory_order_seq_cst);
}

/* The last look found earlier work. Relaxed: a caller that reads the later tick wakes too often,
 * never too seldom. */
static inline void tkwi_sleeper_shorten(tkwi_sleeper *sleeper, tkw_ticks from, tkw_ticks until) {
    (void)atomic_compare_exchange_strong_explicit(&sleeper->until, &from, until,
                                                  memory_order_relaxed, memory_order_relaxed);
}

/* Relaxed, for the same reason. */
static inline void tkwi_sleeper_end(tkwi_sleeper *sleeper) {
    atomic_store_explicit(&sleeper->until, UINT64_C(0), memory_order_relaxed);
}

/* True for the one caller that must wake the owner, who is needed on tick `needed`. */
static inline bool tkwi_sleeper_claim_wake(tkwi_sleeper *sleeper, tkw_ticks needed) {
    /* Seq_cst, with tkwi_sleeper_begin. */
    uint64_t until = atomic_load_explicit(&sleeper->until, memory_order_seq_cst);
    while (needed < until) {
        /* Seq_cst, with tkwi_sleeper_begin: a swap that fails is the load over again. */
        if (atomic_compare_exchange_weak_explicit(&sleeper->until, &until, UINT64_C(0),
                                                  memory_order_seq_cst, memory_order_seq_cst)) {
            return true;
        }
    }
    return false;
}

#endif
