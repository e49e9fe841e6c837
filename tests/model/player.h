/* Makes calls on a real wheel, on either of two threads, and writes down what happens. */
#ifndef TICKWHEEL_TESTS_MODEL_PLAYER_H
#define TICKWHEEL_TESTS_MODEL_PLAYER_H

#include "model/relay.h"
#include "model/trace.h"

/* The body of every callback and visitor. It may call player_play. */
typedef tkw_ticks player_react_fn(void *arg, const trace_call *call);

typedef struct {
    uint32_t timers, scopes, batches; /* the last serial numbers */
    uint32_t owner;                   /* the thread that owns the wheel, or last did */
    bool checks_insides;
    uint32_t depth;
    uint32_t wakes;
    uint32_t passes; /* parallel ones */
    uint32_t units;  /* of the parallel-for in progress, or 0 */
    tkw_ticks clock;
    tkw_wheel *wheel;
    trace_log *trace;
    relay_pair *relay;
    player_react_fn *react;
    void *react_arg;
    tkw_timer timer_of[TRACE_MAX_NAMES + 1];
    tkw_scope scope_of[TRACE_MAX_NAMES + 1];
    tkw_wheel *batch_of[TRACE_MAX_NAMES + 1];
} player_state;

/* Makes the wheel that `trace` describes. */
player_state *player_create(trace_log *trace, relay_pair *relay, player_react_fn *react, void *arg);

/* After OP_DESTROY. Checks that no handle was given out twice. */
void player_free(player_state *player);

/* A tkw_parallel_for_fn, given the player. Its ranges take turns on the two threads. */
void player_parallel_for(void *arg, tkw_range_fn *run, void *pass, uint32_t count);

trace_answer player_play(player_state *player, trace_op op);

#endif
