/* Rollbacks, saves and exports amid the library's run of a script. They use none of the script's
 * bytes and the model is not told, so the timeline must be that of an unbroken run. */
#ifndef TICKWHEEL_TESTS_ACTION_MODEL_LAYER_DETOUR_H
#define TICKWHEEL_TESTS_ACTION_MODEL_LAYER_DETOUR_H

#include "action_model/layer_driver.h"

/* Takes one now and then, between two of the script's steps. The timeline gets any fault. */
void layer_maybe_detour(layer_driver *driver);

/* ---- From layer_driver.c ---- */

tkw_wheel *layer_make_wheel(layer_driver *driver, tkw_ticks start);
tkw_ticks layer_on_timer(void *driver, const tkw_call *call);

/* Plays the script to its end, and leaves no tick open and no batch waiting. */
void layer_play_false_future(layer_driver *driver);

#endif
