/* Which tickables must run before which, and the order that follows from it. */
#ifndef TICKWHEEL_LOOP_DEPENDENCIES_H
#define TICKWHEEL_LOOP_DEPENDENCIES_H

#include "loop/tickables.h"

/* For two tickables of one group. It answers as tkw_tickable_order does. */
tkw_status tkwi_dependencies_add(tkwi_loop *loop, uint32_t leader, uint32_t follower);

/* Drops all of one tickable's. */
void tkwi_dependencies_drop(tkwi_tickables *all, uint32_t tickable);

/* Puts a group's round in calling order. */
void tkwi_dependencies_sort(tkwi_loop *loop, uint32_t group);

#endif
