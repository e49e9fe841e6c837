/* What the check of a save hands to the load. */
#ifndef TICKWHEEL_ACTION_LOADING_H
#define TICKWHEEL_ACTION_LOADING_H

#include "action/sections.h"
#include "state/loading.h"

typedef struct {
    tkwi_callback callback; /* of a call or routine; a property's target or setter, and its `arg` */
    uintptr_t getter, curve;
    void *target;
    uint32_t run;    /* a row, or 0 in a tree that is not started */
    uint32_t detail; /* a row of the routines or of the properties */
    uint32_t children;
    uint32_t reached_children;
    bool is_in_branch;
    tree_work work;
} checked_step;

typedef struct {
    tkwi_callback on_finish;
    uint32_t root;
    bool has_ended;
    bool is_held_in_branch, has_passed_branch;
} checked_run;

/* The arrays are by row. */
typedef struct {
    tkwi_input runs, steps, routines, properties;
    checked_step *checked_steps;
    checked_run *checked_runs;
    const uint64_t *step_keys, *run_keys;
    const uint64_t *detail_keys; /* the routines', and then the properties' */
} checked_store;

static inline step_kind kind_in(const checked_store *store, uint32_t row) {
    return (step_kind)tkwi_get(&store->steps, row, STEPS_KIND);
}

static inline int64_t signed_in(const tkwi_input *input, uint32_t row, size_t field) {
    return tkwi_to_signed(tkwi_get(input, row, field));
}

/* Whether a step is a routine that waits for another run, or did before it was exported. */
static inline bool awaits_a_run(const checked_store *store, uint32_t row) {
    const uint32_t detail = store->checked_steps[row].detail;
    return kind_in(store, row) == STEP_ROUTINE &&
           (tkwi_get(&store->routines, detail, ROUTINES_AWAITS) |
            tkwi_get(&store->routines, detail, ROUTINES_LOST_WAIT)) != 0;
}

value_path tkwi_action_read_path(const tkwi_input *properties, uint32_t row);

#endif
