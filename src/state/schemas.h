/* The sections of a file itself, of every table, and of a kernel. docs/format.md says what they
 * hold. */
#ifndef TICKWHEEL_STATE_SCHEMAS_H
#define TICKWHEEL_STATE_SCHEMAS_H

#include "state/format.h"

enum {
    TKWI_PARTS_KIND,
    TKWI_PARTS_KERNEL,
    TKWI_PARTS_ID,
    TKWI_PARTS_RANK
};

enum {
    TKWI_TABLES_SALT,
    TKWI_TABLES_FLOOR,
    TKWI_TABLES_WORN,
    TKWI_TABLES_INDEX_BITS
};

enum {
    TKWI_WHEEL_NOW,
    TKWI_WHEEL_HORIZON
};

/* A kernel with a policy leaves the ticks, the period and the pause to its layer. */
enum {
    TKWI_TIMERS_KEY,
    TKWI_TIMERS_NAME,
    TKWI_TIMERS_ARGUMENT,
    TKWI_TIMERS_REMAINING,
    TKWI_TIMERS_PERIOD,
    TKWI_TIMERS_CALLS_LEFT,
    TKWI_TIMERS_GROUP,
    TKWI_TIMERS_FLAGS,
    TKWI_TIMERS_PAUSED,
    TKWI_TIMERS_SCOPE,
    TKWI_TIMERS_OVERSHOOT,
    TKWI_TIMERS_ENDED, /* a tkw_end: it waits for its notice, and has only a callback or layer */
    TKWI_TIMERS_LAYER, /* a tkwi_setter */
    TKWI_TIMERS_DEFERRED
};

enum {
    TKWI_SCOPES_KEY,
    TKWI_SCOPES_NAME,
    TKWI_SCOPES_ARGUMENT,
    TKWI_SCOPES_PARENT,
    TKWI_SCOPES_PAUSES,
    TKWI_SCOPES_NUMERATOR, /* both 0 for a rate of 1 */
    TKWI_SCOPES_DENOMINATOR,
    TKWI_SCOPES_ENDED,
    TKWI_SCOPES_TURN,      /* among those that wait for their on_end */
    TKWI_SCOPES_OWN_ON_END /* see tkwi_subject */
};

/* A scope's TKWI_SCOPES_ENDED. */
enum {
    TKWI_WAITS_FOR_ON_END = 1,
    TKWI_WAITS_FOR_POLICY /* emptied, and the policy has yet to call tkwi_scope_finish */
};

extern const tkwi_schema tkwi_parts_schema;
extern const tkwi_schema tkwi_names_schema;
extern const tkwi_schema tkwi_tables_schema;
extern const tkwi_schema tkwi_worn_schema;
extern const tkwi_schema tkwi_wheel_schema;
extern const tkwi_schema tkwi_timers_schema;
extern const tkwi_schema tkwi_scopes_schema;
extern const tkwi_schema tkwi_notices_schema;

#endif
