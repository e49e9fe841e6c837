/* One wheel with every kind of state that the core has. The pinned files hold it, so it is fixed.
 */
#ifndef TICKWHEEL_TESTS_CORE_SCENE_H
#define TICKWHEEL_TESTS_CORE_SCENE_H

#include "state/letters.h"

typedef struct {
    tkw_scope unit; /* it has a rate, a child that is paused twice, and timers in both */
    tkw_scope child;
    tkw_scope closed; /* it waits for its on_end */
    tkw_timer paused;
    tkw_timer far;
    tkw_timer cancelled; /* it waits for its notice */
    tkw_timer fired;
} core_scene_handles;

/* Gives the rig a new wheel with this config, but for its groups, and leaves it on tick 10. */
core_scene_handles core_scene_play(rig *r, tkw_config config);

/* Asserts how the handles answer, and every call from then on. The wheel needs two groups. */
void core_scene_finish(rig *r, const core_scene_handles *scene);

#endif
