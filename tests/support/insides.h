/* The tests' only view of the wheel's private state. */
#ifndef TICKWHEEL_TESTS_INSIDES_H
#define TICKWHEEL_TESTS_INSIDES_H

#include <tickwheel/tickwheel.h>

/* NULL if every invariant holds, or else the broken one. Call it on the owner, from callbacks
 * too, while no other thread is inside the library. It costs O(the most timers ever held). */
const char *insides_check(tkw_wheel *handle);

/* For a wheel that has had no timer or scope yet: storage is used `uses_left` times before its
 * generation would wrap, and `places_left` sets or resets happen before the place counter would. */
void insides_start_near_wraps(tkw_wheel *handle, uint32_t uses_left, uint32_t places_left);

/* As if this many timers had been set and had ended. */
void insides_skip_places(tkw_wheel *handle, uint64_t places);

bool insides_has_purse(const tkw_wheel *batch);

/* Chunks of 64 slot entries: those above the lowest level, and all that were ever used. */
uint32_t insides_far_chunks(tkw_wheel *handle);
uint32_t insides_touched_chunks(tkw_wheel *handle);

#endif
