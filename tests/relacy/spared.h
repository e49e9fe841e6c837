/* The orderings that may be weakened without any scenario failing, each with its reason. */
#ifndef TICKWHEEL_TESTS_RELACY_SPARED_H
#define TICKWHEEL_TESTS_RELACY_SPARED_H

#include "relacy/simulator.h"

/* Why the weakening need not be caught, or NULL if it must be. */
const char *spared_because(const sim_weakening *weakening);

#endif
