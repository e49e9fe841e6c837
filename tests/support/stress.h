/* Random callers on threads of their own, around a wheel that keeps ticking. */
#ifndef TICKWHEEL_TESTS_STRESS_H
#define TICKWHEEL_TESTS_STRESS_H

#include "support/random_caller.h"

enum {
    STRESS_MAX_THREADS = 64
};

typedef void stress_progress_fn(void *arg, uint64_t operations);

typedef struct {
    tkw_wheel *wheel; /* unused so far, and owned by the caller */
    uint32_t threads; /* beside the caller's, which makes calls too */
    uint32_t timers;  /* for each random_caller */
    uint32_t seed;
    uint64_t operations;          /* in all, at least */
    bool moving_owner;            /* every thread takes the wheel when it can, and ticks it */
    stress_progress_fn *progress; /* called on the caller's thread; may be NULL */
    void *arg;
} stress_config;

call_totals stress_run(const stress_config *config);

#endif
