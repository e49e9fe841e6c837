#include "support/market.h"

#include <sched.h>
#include <stdatomic.h>

typedef struct {
    const market_config *config;
    atomic_uint_fast64_t *operations; /* relaxed, so that it orders nothing for the library */
    trader *trader;
    uint64_t seed;
    bool is_caller;
    pthread_t thread;
} stall;

static void run_ticks(stall *s) {
    tkw_wheel *wheel = s->config->wheel;
    bool ticked = tkw_advance(wheel, harness_random(&s->seed, 8)) == TKW_OK;
    ticked &= tkw_tick_begin(wheel) == TKW_OK;
    trader_step(s->trader);
    ticked &= tkw_tick_end(wheel) == TKW_OK;
    harness_require(ticked, "the owner's ticks");
}

static void take_turn(stall *s) {
    tkw_wheel *wheel = s->config->wheel;
    const bool roaming = s->config->roaming_owner;
    if (roaming ? tkw_own(wheel) == TKW_OK : s->is_caller) {
        run_ticks(s);
        harness_require(!roaming || tkw_disown(wheel) == TKW_OK, "giving the wheel up");
        if (harness_random(&s->seed, 16) == 0) {
            sched_yield(); /* or an owner that shares a core would do all the trading itself */
        }
        if (!roaming) {
            return;
        }
    }
    if (!trader_burst(s->trader)) {
        sched_yield();
    }
}

/* A fixed owner's own operations do not count, so the other threads cannot be left out. */
static void *trade(void *arg) {
    stall *s = arg;
    const bool counts = !s->is_caller || s->config->roaming_owner;
    for (uint64_t total = 0; total < s->config->operations;) {
        const uint64_t before = trader_operations(s->trader);
        take_turn(s);
        const uint64_t made = counts ? trader_operations(s->trader) - before : 0;
        total = atomic_fetch_add_explicit(s->operations, made, memory_order_relaxed) + made;
        if (s->is_caller && s->config->progress != NULL) {
            s->config->progress(s->config->arg, total);
        }
    }
    return NULL;
}

trade_books market_run(const market_config *config) {
    harness_require(config->threads > 0 && config->threads <= MARKET_MAX_THREADS,
                    "1 to 64 threads");
    atomic_uint_fast64_t operations = 0;
    stall stalls[MARKET_MAX_THREADS + 1] = {0};
    trader *traders[MARKET_MAX_THREADS + 1];
    for (uint32_t i = 0; i <= config->threads; i++) {
        const uint32_t id = config->seed * (MARKET_MAX_THREADS + 1) + i;
        traders[i] = trader_create(config->wheel, id, config->timers);
        stalls[i] = (stall){.config = config,
                            .operations = &operations,
                            .trader = traders[i],
                            .seed = id,
                            .is_caller = i == 0};
        if (i > 0) {
            stalls[i].thread = harness_start(trade, &stalls[i]);
        }
    }
    harness_require(!config->roaming_owner || tkw_disown(config->wheel) == TKW_OK, "a disown");
    trade(&stalls[0]);
    for (uint32_t i = 1; i <= config->threads; i++) {
        harness_join(stalls[i].thread);
    }
    harness_require(tkw_own(config->wheel) == TKW_OK, "taking the wheel back");
    return trader_settle(config->wheel, traders, config->threads + 1, 0);
}
