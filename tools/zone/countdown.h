/* The naive way to keep timers: one list in set order, every entry of which is counted down on
 * every tick. It is for one thread at a time, and has what the zone needs and no more: delays of
 * at least 1, periods, counts, groups and scopes. */
#ifndef TICKWHEEL_ZONE_COUNTDOWN_H
#define TICKWHEEL_ZONE_COUNTDOWN_H

#include <tickwheel/tickwheel.h>

/* A handle is a record's generation above its index. Index 0 means none. */
typedef struct {
    uint32_t generation;
    uint32_t next;
    uint32_t previous;
    uint32_t remaining;
    uint32_t period;
    uint32_t calls_left;
    uint32_t group;
    tkw_scope scope;
    tkw_fn *fn;
    void *arg;
} countdown_timer;

typedef struct {
    uint32_t generation;
    uint32_t next_free;
    uint32_t pauses;
} countdown_scope;

typedef struct {
    uint32_t capacity;
    uint32_t used;
    uint32_t first_free;
} countdown_room;

typedef struct {
    countdown_timer *timers; /* timers[0] heads the circular list */
    countdown_scope *scopes;
    tkw_timer *due;
    countdown_room timer_room;
    countdown_room scope_room;
    uint64_t pending;
} countdown;

bool countdown_init(countdown *list, uint32_t max_timers, uint32_t max_scopes);
void countdown_free(countdown *list);

/* Makes a timer, or gives the null handle if there is no room. It runs once it is started. */
tkw_timer countdown_prepare(countdown *list, const tkw_spec *spec);
tkw_status countdown_start(countdown *list, tkw_timer timer);
tkw_status countdown_cancel(countdown *list, tkw_timer timer);
tkw_status countdown_reset(countdown *list, tkw_timer timer, uint32_t delay);
tkw_status countdown_postpone(countdown *list, tkw_timer timer, uint32_t extra);

/* A closed scope's timers are dropped when the next step comes across them. */
tkw_scope countdown_scope_open(countdown *list);
tkw_status countdown_scope_close(countdown *list, tkw_scope scope);
tkw_status countdown_scope_pause(countdown *list, tkw_scope scope);
tkw_status countdown_scope_resume(countdown *list, tkw_scope scope);

/* Counts every timer down, puts those that reach 0 in `list->due`, and returns their number. */
uint32_t countdown_step(countdown *list);

/* The timer, unless an earlier callback has ended or moved it since the step. */
const countdown_timer *countdown_still_due(const countdown *list, tkw_timer timer);

/* Repeats or ends a timer after its call. */
void countdown_called(countdown *list, tkw_timer timer);

#endif
