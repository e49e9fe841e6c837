/* An action store's sections in a save. docs/format.md says what they hold.
 *
 * Steps are listed tree by tree, each before its own steps. Times count from the run's last call,
 * so they do not depend on how long it has been running. */
#ifndef TICKWHEEL_ACTION_SECTIONS_H
#define TICKWHEEL_ACTION_SECTIONS_H

#include "action/store.h"
#include "state/subject.h"

/* One row for each started tree, in the order of those trees. */
enum {
    RUNS_TIMER,
    RUNS_NAME,
    RUNS_ARGUMENT,
    RUNS_ONCE_PER_ADVANCE,
    RUNS_NEXT_CALL,
    RUNS_HELD,
    RUNS_DONE,
    RUNS_MAY_BE_DEFERRED,
    RUNS_DEFERRED,
    RUNS_FINISHING,
    RUNS_NOTICE
};

enum {
    STEPS_KEY,
    STEPS_PARENT,
    STEPS_KIND,
    STEPS_PROGRESS,
    STEPS_WAKE,
    STEPS_TURN,
    STEPS_AMOUNT,
    STEPS_ROUNDS_LEFT,
    STEPS_ROUND_BEGAN,
    STEPS_NAME,
    STEPS_ARGUMENT
};

/* STEPS_PROGRESS: this, or one more than the phase of a step that its parent is at. */
#define STEP_NOT_REACHED 0

/* STEPS_TURN, for a waiting branch of a run that is held. */
enum {
    TURN_AS_USUAL,
    TURN_HELD_HERE,
    TURN_PASSED
};

/* The earliest that a step can still be owed its turn is one tick before the last call. */
#define LONG_AGO (-2)

/* One row for each routine, in the order of the steps. */
enum {
    ROUTINES_LABEL, /* plus one */
    ROUTINES_STATUS,
    ROUTINES_AWAITED,
    ROUTINES_CHAIN,
    ROUTINES_AWAITS,
    ROUTINES_LOST_WAIT
};

/* Likewise for each property. */
enum {
    PROPERTIES_TYPE,
    PROPERTIES_COMPONENTS,
    PROPERTIES_EASING,
    PROPERTIES_RELATIVE,
    PROPERTIES_TARGET,
    PROPERTIES_TARGET_ID,
    PROPERTIES_GETTER,
    PROPERTIES_GETTER_ID,
    PROPERTIES_SETTER,
    PROPERTIES_SETTER_ID,
    PROPERTIES_CURVE,
    PROPERTIES_CURVE_ID,
    PROPERTIES_BEGAN,
    PROPERTIES_STAGE,
    PROPERTIES_CURVE_ANSWER,
    PROPERTIES_MADE,
    PROPERTIES_SKIPPED_ROUNDS,
    PROPERTIES_TO_INTEGER,
    PROPERTIES_FROM_INTEGER,
    PROPERTIES_TO_DOUBLE,
    PROPERTIES_FROM_DOUBLE,
    PROPERTIES_TO_FLOATS,
    PROPERTIES_FROM_FLOATS = PROPERTIES_TO_FLOATS + TKW_ACTION_MAX_COMPONENTS,
    PROPERTIES_FIELDS = PROPERTIES_FROM_FLOATS + TKW_ACTION_MAX_COMPONENTS
};

extern const tkwi_schema tkwi_action_runs_schema;
extern const tkwi_schema tkwi_action_steps_schema;
extern const tkwi_schema tkwi_action_routines_schema;
extern const tkwi_schema tkwi_action_properties_schema;

/* What a target's name says of it, so that a load never writes past it. Never 0. */
static inline uintptr_t target_shape(uint32_t type, uint32_t components) {
    return (uintptr_t)type * TKW_ACTION_MAX_COMPONENTS + components;
}

static inline tkw_actions *store_of_layer(tkwi_layer *layer) {
    return TKWI_CONTAINER(tkw_actions, layer, layer);
}

/* What a tree may do within one tick, in steps. A counted repeat of steps that take no time runs
 * all its rounds at once, so a few forged bytes could hold a tick for years. */
#define MOST_EXTRA_STEPS_AT_ONCE (UINT64_C(1) << 20)

typedef struct {
    uint64_t steps;
    uint32_t size;
    bool takes_time;
    bool makes_calls;
} tree_work;

/* sections.c. Completes a step's work, to which all its own steps have been added. `amount` is its
 * ticks or rounds. False if it is too much. */
bool tkwi_action_close_work(tree_work *work, step_kind kind, uint64_t amount, bool is_finishing);
void tkwi_action_add_work(tree_work *parent, const tree_work *child);

/* save.c, check.c and load.c */
void tkwi_action_write_state(tkwi_saving *saving);
void tkwi_action_check_state(tkwi_loading *loading);
void tkwi_action_build_state(tkwi_loading *loading);

#endif
