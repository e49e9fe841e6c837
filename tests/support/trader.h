/* A trader makes random calls on a wheel, from one thread at a time, and keeps books on them.
 *
 * It checks that no timer is early or called after a cancel has answered, that each ends once and
 * for the right cause, and that a scope's on_end follows its notices. What the library must order
 * is kept in plain fields, so that ThreadSanitizer checks the ordering too. Trading takes no lock
 * and allocates nothing, so a trader can be frozen anywhere. */
#ifndef TICKWHEEL_TESTS_TRADER_H
#define TICKWHEEL_TESTS_TRADER_H

#include "support/harness.h"

typedef struct trader trader;

typedef struct {
    uint64_t operations; /* sets, changes, opens, closes and submits */
    uint64_t accepted;   /* timers; each becomes one of the next three */
    uint64_t completed, cancelled, closed;
    uint64_t calls;
    uint64_t scopes_opened, scopes_ended;
    const char *fault; /* the first broken rule, or NULL */
} trade_books;

/* `id` is its seed and the high half of its batch keys. It holds up to `timers` at a time. */
trader *trader_create(tkw_wheel *wheel, uint32_t id, uint32_t timers);

/* Makes a few calls. */
void trader_step(trader *t);

/* Makes a few hundred calls and returns true, unless it has done so in this tick already. That
 * bounds the owner's backlog, whatever the scheduler does. */
bool trader_burst(trader *t);

uint64_t trader_operations(const trader *t);

/* On the owner, once all trading has stopped: runs the wheel dry, frees the traders, and checks
 * their books against each other and against the wheel's, which has made `other_calls` too. */
trade_books trader_settle(tkw_wheel *wheel, trader *const *traders, size_t count,
                          uint64_t other_calls);

#endif
