/* Traders on threads of their own, around a wheel that keeps ticking. */
#ifndef TICKWHEEL_TESTS_MARKET_H
#define TICKWHEEL_TESTS_MARKET_H

#include "support/trader.h"

enum {
    MARKET_MAX_THREADS = 64
};

typedef void market_progress_fn(void *arg, uint64_t operations);

typedef struct {
    tkw_wheel *wheel; /* unused so far, and owned by the caller */
    uint32_t threads; /* beside the caller's, which trades too */
    uint32_t timers;  /* for each trader */
    uint32_t seed;
    uint64_t operations;          /* in all, at least */
    bool roaming_owner;           /* every thread takes the wheel when it can, and ticks it */
    market_progress_fn *progress; /* called on the caller's thread; may be NULL */
    void *arg;
} market_config;

trade_books market_run(const market_config *config);

#endif
