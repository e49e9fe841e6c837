/* One named callback of every type, and one named target of every shape. What a callback does
 * follows from its argument, which is a number. They serve one thread. */
#ifndef TICKWHEEL_TESTS_FORGED_CAST_H
#define TICKWHEEL_TESTS_FORGED_CAST_H

#include <tickwheel/action.h>
#include <tickwheel/lens.h>
#include <tickwheel/loop.h>

#include "forged/forgery.h"

typedef struct {
    float floats[TKW_ACTION_MAX_COMPONENTS];
    double real;
    int32_t small;
    int64_t large;
    tkw_actions *store; /* the tree that accessors and curves pause, and that routines await */
    tkw_action victim;
    uint32_t calls; /* after many, callbacks end what called them */
} cast_memory;

extern cast_memory cast;

/* They last until the program ends. */
const tkw_names *cast_names(void);

/* Gives every callback and target in any game's file the cast's name for its type. */
void cast_rename(forgery *forged);

tkw_fn cast_on_timer;
tkw_loop_fn cast_on_loop_timer;
tkw_tickable_fn cast_on_round;
tkw_action_fn cast_on_call;
tkw_routine_fn cast_on_routine;
tkw_lens_fn cast_on_lens;
tkw_getter_fn cast_get;
tkw_setter_fn cast_set;
tkw_number_getter_fn cast_get_number;
tkw_number_setter_fn cast_set_number;
tkw_curve_fn cast_curve;

#endif
