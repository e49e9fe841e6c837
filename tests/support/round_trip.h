/* The checks that every trip through a save or an export must pass. */
#ifndef TICKWHEEL_TESTS_ROUND_TRIP_H
#define TICKWHEEL_TESTS_ROUND_TRIP_H

#include "state/saved.h"

/* These give NULL, or what went wrong, which may lie in `problem`. */

/* Saves a wheel and loads a new one. The hashes must agree, and so must a second save's bytes. */
const char *trip_copy(tkw_wheel *from, tkw_wheel *to, const tkw_names *names, tkw_problem *problem);

/* Exports a scope and imports it. The export must not change the hash. */
const char *trip_send(tkw_wheel *from, tkw_scope scope, tkw_wheel *to, const tkw_names *names,
                      tkw_arrivals **arrivals, tkw_problem *problem);

/* Empties a wheel and its layers with no callback, so that destroying them runs none either. */
void trip_empty(tkw_wheel *wheel);

/* The detours that a random driver has taken. */
typedef struct {
    uint32_t rollbacks, loads, exports;
} trip_counts;

static inline void trip_add(trip_counts *sum, trip_counts more) {
    sum->rollbacks += more.rollbacks;
    sum->loads += more.loads;
    sum->exports += more.exports;
}

#endif
