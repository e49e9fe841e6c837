/* Judges a script: the library must agree with the model, and with itself by every route and at
 * every frame rate. */
#ifndef TICKWHEEL_TESTS_LOOP_MODEL_VERDICT_H
#define TICKWHEEL_TESTS_LOOP_MODEL_VERDICT_H

#include "loop_model/driver.h"

typedef enum {
    CHECK_MODEL,
    CHECK_DETOURS,
    CHECK_ROUTES,
    CHECK_FRAME_RATES,
    CHECK_KINDS
} loop_check;

/* Prints any failure to `report`, which may be NULL. */
bool loop_passes(const loop_script *script, loop_check check, const loop_subject *subject,
                 const loop_subject *model, relay_pair *relay, FILE *report);

/* The same for the library. A failure is shrunk, and printed to stderr. */
bool loop_verdict(const loop_script *script, loop_check check, relay_pair *relay);

#endif
