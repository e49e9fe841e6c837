/* Makes calls on a real wheel, on either of two threads, and writes down what happens. */
#ifndef TICKWHEEL_TESTS_MODEL_PLAYER_H
#define TICKWHEEL_TESTS_MODEL_PLAYER_H

#include <tickwheel/state.h>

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
    uint32_t passes;          /* parallel ones */
    uint32_t units;           /* of the parallel-for in progress, or 0 */
    uint32_t parallel_groups; /* a bit for each */
    tkw_counters offsets;     /* see detour.c */
    /* The latest handles that a rollback has killed. */
    uint32_t false_timer_count, false_scope_count;
    tkw_timer false_timers[TRACE_FALSE_HANDLES];
    tkw_scope false_scopes[TRACE_FALSE_HANDLES];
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

/* Another such wheel, with the parallel groups that the player's has. */
tkw_wheel *player_make_wheel(player_state *player, tkw_ticks start);

void player_set_parallel_groups(player_state *player, tkw_wheel *wheel);

/* For the callbacks of a player's timers and scopes. */
tkw_names *player_make_names(void);

/* After OP_DESTROY. Checks that no handle was given out twice. */
void player_free(player_state *player);

/* A tkw_parallel_for_fn, given the player. Its ranges take turns on the two threads. */
void player_parallel_for(void *arg, tkw_range_fn *run, void *pass, uint32_t count);

trace_answer player_play(player_state *player, trace_op op);

#endif
