/* Entities whose timers set, change and end each other at random, with a checksum of all of it. */
#ifndef TICKWHEEL_TESTS_FIRING_COLONY_H
#define TICKWHEEL_TESTS_FIRING_COLONY_H

#include <tickwheel/tickwheel.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    uint32_t entities;
    uint32_t ticks;
    uint64_t seed;
    /* Calls also change other entities' timers, which may be due in the same pass. Without this the
     * outcome is that of a serial group. */
    bool meddling;
    tkw_parallel_for_fn *parallel_for; /* or NULL */
    void *parallel_arg;
    uint32_t budget; /* for tkw_tick_some; 0: tkw_advance */
} colony_spec;

typedef struct {
    uint64_t checksum;
    uint64_t calls;
} colony_result;

colony_result colony_run(const colony_spec *spec);

#ifdef __cplusplus
}
#endif

#endif
