/* The tests' view of the wheel's private state. */
#ifndef TICKWHEEL_TESTS_INSIDES_H
#define TICKWHEEL_TESTS_INSIDES_H

#include <tickwheel/tickwheel.h>

/* NULL if every invariant holds, or else the broken one. Call it on the owner, from callbacks
 * too, while no other thread is inside the library. It costs O(the most timers ever held). */
const char *insides_check(tkw_wheel *wheel);

/* A wheel whose storage is used `uses_left` times before its generation would wrap, with 65,536
 * spares, and on which `places_left` sets or resets happen before the place counter would wrap. */
tkw_wheel *insides_create_near_wraps(const tkw_config *config, uint32_t uses_left,
                                     uint32_t places_left);

/* For a new wheel: how many sets, or opens if that is fewer, it takes to use up the spares. */
double insides_uses_before_shrinking(tkw_wheel *wheel);

/* As if this many timers had been set and had ended. */
void insides_skip_places(tkw_wheel *wheel, uint64_t places);

bool insides_has_cache(tkw_wheel *batch);

/* Room for slot entries: that above the lowest level, and all that was ever used. */
uint32_t insides_far_positions(tkw_wheel *wheel);
uint32_t insides_touched_positions(tkw_wheel *wheel);

#endif
