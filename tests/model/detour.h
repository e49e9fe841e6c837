/* Rollbacks, saves and exports amid a run. The model is not told of them, so it holds the wheel to
 * the trace of an unbroken run. */
#ifndef TICKWHEEL_TESTS_MODEL_DETOUR_H
#define TICKWHEEL_TESTS_MODEL_DETOUR_H

#include "model/script.h"

/* Plays the rest of the driver's script, and leaves no batch open. */
typedef void detour_future_fn(driver_state *driver);

/* On the owner, outside callbacks, with the wheel awake and nothing queued. It does nothing in an
 * open tick or while there is a batch. */
void detour_take(driver_state *driver, const script_step *step, detour_future_fn *play_future);

#endif
