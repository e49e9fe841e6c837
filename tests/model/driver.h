/* Turns any string of bytes into a run of a real wheel: settings, then calls. */
#ifndef TICKWHEEL_TESTS_MODEL_DRIVER_H
#define TICKWHEEL_TESTS_MODEL_DRIVER_H

#include "model/relay.h"
#include "model/trace.h"

/* A script is a row of steps of this size. The first holds the settings. Steps name timers by
 * how recent they are, so a script keeps most of its meaning when one is cut out. */
#define DRIVER_STEP_BYTES ((size_t)12)

void driver_run(const uint8_t *script, size_t size, relay_pair *relay, trace_log *trace);

#endif
