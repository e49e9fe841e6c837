/* The calls that workers make on a world. Each is one call of the library that changes state. */
#ifndef TICKWHEEL_TESTS_OVERLAP_CALLS_H
#define TICKWHEEL_TESTS_OVERLAP_CALLS_H

#include "overlap/world.h"

typedef struct {
    const char *name;
    void (*make)(overlap_world *world, world_hand *hand);
} overlap_call;

/* Any number picks one. */
const overlap_call *overlap_call_for(world_kind kind, uint32_t number);

#endif
