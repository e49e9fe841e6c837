/* A timer that is counted down on every tick. */
#ifndef BENCH_COUNTDOWN_H
#define BENCH_COUNTDOWN_H

#include "contender.h"

typedef struct {
    bench_callback_fn *fn;
    void *arg;
    uint32_t remaining; /* 0 unless it is pending */
} countdown;

static inline void countdown_tick(countdown *all, size_t count, bench_tally *tally) {
    for (countdown *timer = all; timer != all + count; timer++) {
        if (__builtin_expect(timer->remaining != 0 && --timer->remaining == 0, 0)) {
            timer->remaining = timer->fn(timer->arg, tally);
        }
    }
}

#endif
