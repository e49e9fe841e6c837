/* A random caller makes random calls on a wheel, from one thread at a time, and keeps track of
 * them.
 *
 * It checks that no timer is early or called after a cancel has answered, that each ends once and
 * for the right cause, and that a scope's on_end follows its notices and its children's. What the
 * library must order is kept in plain fields, so that ThreadSanitizer checks the ordering too. A
 * step takes no lock and allocates nothing, so a caller can be frozen anywhere. */
#ifndef TICKWHEEL_TESTS_RANDOM_CALLER_H
#define TICKWHEEL_TESTS_RANDOM_CALLER_H

#include "support/harness.h"

typedef struct random_caller random_caller;

typedef struct {
    uint64_t operations; /* sets, changes, opens, closes and submits */
    uint64_t accepted;   /* timers; each becomes one of the next three */
    uint64_t completed, cancelled, closed;
    uint64_t calls;
    uint64_t scopes_opened, scopes_ended;
    const char *fault; /* the first broken rule, or NULL */
} call_totals;

/* `id` is its seed and the high half of its batch keys. It holds up to `timers` at a time. */
random_caller *random_caller_create(tkw_wheel *wheel, uint32_t id, uint32_t timers);

/* Makes a few calls. */
void random_caller_step(random_caller *t);

/* Makes a few hundred calls and returns true, unless it has done so in this tick already. That
 * bounds the owner's backlog, whatever the scheduler does. */
bool random_caller_burst(random_caller *t);

uint64_t random_caller_operations(const random_caller *t);

/* On the owner, once all calling has stopped: runs the wheel dry, frees the callers, and checks
 * their totals against each other and against the wheel's, which has made `other_calls` too. */
call_totals random_callers_finish(tkw_wheel *wheel, random_caller *const *callers, size_t count,
                                  uint64_t other_calls);

#endif
