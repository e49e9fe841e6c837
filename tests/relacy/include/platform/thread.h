/* Stands in for src/platform/thread.h: Relacy's threads are fibers of one OS thread. */
#ifndef TICKWHEEL_TESTS_RELACY_THREAD_H
#define TICKWHEEL_TESTS_RELACY_THREAD_H

#include "relacy/simulator.h"

static inline uintptr_t tkwi_thread_id(void) {
    return 1 + sim_thread();
}

#endif
