/* Runs a script on a loop. Its lines are calls, and callbacks run some of them again. */
#ifndef TICKWHEEL_TESTS_LOOP_MODEL_DRIVER_H
#define TICKWHEEL_TESTS_LOOP_MODEL_DRIVER_H

#include "loop_model/script.h"

typedef enum {
    RUN_AS_WRITTEN,
    /* The same, but now and then the loop is rolled back over a false future, is replaced by one
     * that loads its save, or has its objects copied and dropped. The model does none of that. */
    RUN_WITH_DETOURS,
    /* The changes outside callbacks all take one route. These three must give one timeline. */
    RUN_BY_OWNER,
    RUN_BY_WORKER,
    RUN_BY_BATCH,
    /* The script's first lines make things on steps, whose callbacks do the rest. These must give
     * one timeline too. */
    RUN_1_STEP_A_FRAME,
    RUN_2_STEPS_A_FRAME,
    RUN_8_STEPS_A_FRAME,
    RUN_SHORT_FRAMES,
    RUN_UNEVEN_FRAMES,
    RUN_KINDS
} loop_run_kind;

loop_trace loop_drive(const loop_script *script, loop_run_kind kind, const loop_subject *subject,
                      relay_pair *relay);

#endif
